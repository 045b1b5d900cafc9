// Prints a command's result on standard output: as JSON or YAML for scripts, or as rows for people. Control characters
// from users' objects are escaped in every format, so that no terminal or CI log acts on them.
import { Document, isPair, isScalar, Scalar, visit } from "yaml";
import type { Section } from "../../internal/inspect/explain/text.ts";
import { printableJson, printableLine } from "../../internal/text/escape.ts";
import type { Format } from "./flags.ts";
import { type Row, writeRows } from "./terminal.ts";

/** Returns the value as JSON or YAML, with a final line feed. */
export function serialize(value: unknown, format: Format): string {
  return printableJson(format === "json" ? `${JSON.stringify(value, undefined, 2)}\n` : toYaml(value));
}

/** Returns manifests as YAML documents for people to keep, in which what is short stands on one line. */
export function manifestsYaml(objects: readonly object[], comments: readonly string[] = []): string {
  const head = comments.map((comment) => `# ${printableLine(comment)}\n`).join("");
  return printableJson(
    objects.map((object, index) => `---\n${index === 0 ? head : ""}${toYaml(object, MAX_FLOW_LENGTH)}`).join(""),
  );
}

/** The most characters of a map or a list that is written on one line. */
const MAX_FLOW_LENGTH = 80;

/**
 * Serializes to YAML. A string with characters that need escapes is put in double quotes, the only YAML style that can
 * hold them.
 */
function toYaml(value: unknown, maxFlowLength = 0): string {
  // Envoy and kubectl read YAML 1.1, where more words need quotes.
  const document = new Document(value, { aliasDuplicateObjects: false, version: "1.1" });
  visit(document, {
    Collection(_, node, path) {
      // The first four steps lead to the fields of `spec`.
      node.flow = maxFlowLength > 0 && path.length > 3 && JSON.stringify(node).length <= maxFlowLength;
    },
    Scalar(_, node, path) {
      if (typeof node.value !== "string") return;
      // `printableLine` escapes line feeds too, so a multi-line script is checked line by line, and stays a block.
      const lines = isEnvoyScript(path.at(-1)) ? node.value.split("\n") : [node.value];
      if (lines.some((line) => printableLine(line) !== line)) node.type = Scalar.QUOTE_DOUBLE;
      // Between brackets, kubectl takes a question mark or a leading colon for syntax.
      else if (maxFlowLength > 0 && /\?|^:/.test(node.value)) node.type = Scalar.QUOTE_SINGLE;
    },
  });
  return document.toString({ lineWidth: 0, doubleQuotedAsJSON: true });
}

/** Whether this is the xDS field that holds Lua and certificates, which are easier to read as a block of lines. */
function isEnvoyScript(parent: unknown): boolean {
  return isPair(parent) && isScalar(parent.key) && parent.key.value === "inline_string";
}

/** Prints `value` in the format that was asked for, or else what `forPeople` makes of it. */
export function print<T>(value: T, format: Format | undefined, forPeople: (value: T) => readonly Row[]): void {
  if (format) process.stdout.write(serialize(value, format));
  else writeRows(forPeople(value));
}

/** Lays out sections in two columns: each section's title on the left, and its lines on the right. */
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
