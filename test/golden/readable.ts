// Makes the output of `postern translate` short enough to review.
import { Document, visit } from "yaml";
import { isFields } from "./difference.ts";

interface Condition {
  readonly type: string;
  readonly status: string;
  readonly reason: string;
  readonly message: string;
  readonly observedGeneration?: number;
}

/** A map or list that takes fewer characters than this, as JSON, is written on one line. */
const ONE_LINE = 110;

/** Puts each condition and origin on one line, and drops the prefix of type URLs and the text of Lua scripts. */
export function shorten(output: unknown): unknown {
  return JSON.parse(JSON.stringify(output, shortenField));
}

function shortenField(key: string, value: unknown): unknown {
  if (typeof value === "string") return value.replace(/^type\.googleapis\.com\//, "");
  if (key === "conditions" && Array.isArray(value)) return value.map(conditionLine);
  if (!isFields(value)) return value;
  if (key === "origin") return Object.values(value).join(" ");
  if (key === "default_source_code") return "<lua>";
  if (key === "source_codes") return Object.fromEntries(Object.keys(value).map((name) => [name, "<lua>"]));
  return value;
}

function conditionLine({ type, status, reason, message, observedGeneration }: Condition): string {
  const generation = observedGeneration === 1 ? "" : ` (generation ${observedGeneration})`;
  return `${type}=${status} ${reason}${generation} - ${message}`;
}

export function toYaml(value: unknown): string {
  const document = new Document(value, { aliasDuplicateObjects: false });
  visit(document, {
    Collection(_, node, path) {
      const isRoot = path.length === 1;
      node.flow = !isRoot && JSON.stringify(node).length < ONE_LINE;
    },
    Pair(_, pair) {
      // However many items are unchanged, they take one line.
      if (String(pair.key) !== "<same>") return undefined;
      Object.assign(pair.value as object, { flow: true });
      return visit.SKIP;
    },
  });
  return document.toString({ lineWidth: 0 });
}
