import { Document, isPair, isScalar, Scalar, visit } from "yaml";
import type { Section } from "../../internal/explain/text.ts";
import { printableJson, printableLine } from "../../internal/text/escape.ts";
import type { Format } from "./flags.ts";
import { type Row, writeRows } from "./terminal.ts";

export function serialize(value: unknown, format: Format): string {
  return printableJson(format === "json" ? `${JSON.stringify(value, undefined, 2)}\n` : toYaml(value));
}

/** Only double quotes can hold escapes. */
function toYaml(value: unknown): string {
  // Envoy and kubectl read YAML 1.1, where more words need quotes.
  const document = new Document(value, { aliasDuplicateObjects: false, version: "1.1" });
  visit(document, {
    Scalar(_, node, path) {
      if (typeof node.value !== "string") return;
      const lines = isEnvoyScript(path.at(-1)) ? node.value.split("\n") : [node.value];
      if (lines.some((line) => printableLine(line) !== line)) node.type = Scalar.QUOTE_DOUBLE;
    },
  });
  return document.toString({ lineWidth: 0, doubleQuotedAsJSON: true });
}

/** The field of xDS that holds Lua and certificates, which are easier to read in a block of lines. */
function isEnvoyScript(parent: unknown): boolean {
  return isPair(parent) && isScalar(parent.key) && parent.key.value === "inline_string";
}

/** Prints `value` in the format that was asked for, or else what `forPeople` makes of it. */
export function print<T>(value: T, format: Format | undefined, forPeople: (value: T) => readonly Row[]): void {
  if (format) process.stdout.write(serialize(value, format));
  else writeRows(forPeople(value));
}

/** Each title beside its lines. */
export function renderSections(sections: readonly Section[]): Row[] {
  const width = Math.max(...sections.map(({ title }) => title.length)) + 2;
  return sections.flatMap(({ title, lines }) =>
    lines.map((line, index): Row => [
      { text: (index === 0 ? title : "").padEnd(width), tone: "title" },
      { text: line.tone === "detail" ? "  " : "" },
      line,
    ]),
  );
}
