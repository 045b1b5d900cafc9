// The documents of a text, and the items of its lists, each with its verdict.
import { admit, type Manifest, type Verdict } from "./admission/admit.ts";
import { type Fields, isFields } from "./admission/schema.ts";
import { typeOf } from "./admission/types.ts";
import type { Budget } from "./budget.ts";
import { type FieldPath, formatField, type Mistake } from "./mistake.ts";
import { type Clues, cluesInDocument, cluesInText } from "./clues.ts";
import { standInFor } from "./stand-in.ts";
import { parse, type Parsed } from "./yaml.ts";

/** Lines count from the start of the text that was parsed. */
export interface Entry {
  readonly line: number;
  /** Which document of the text it is in, and where in that. */
  readonly position?: { readonly document: number; readonly at: FieldPath };
  /** The document as JSON, by which its verdict is found again. Unset if it has no kind or cannot be parsed. */
  readonly json?: string;
  readonly verdict: Verdict;
  /** Set if it was refused. */
  readonly clues?: Clues;
  /** Set if it was refused, and what it covers can still be read. */
  readonly standIn?: Manifest;
  readonly faults: readonly (Pick<Mistake, "field" | "message"> & { readonly line: number })[];
}

/** Past this many faults in one object, the rest are only counted. */
const MAX_FAULTS = 10;

function* unwrap(value: unknown, at: FieldPath): Generator<{ document: Fields; at: FieldPath }> {
  if (Array.isArray(value)) {
    for (const [index, item] of value.entries()) yield* unwrap(item, [...at, index]);
    return;
  }
  if (value === null) return;
  const document = isFields(value) ? value : {};
  const { apiVersion, kind, items } = document;
  // As for kubectl, it is the items that make a list, and not its kind.
  if (typeof kind !== "string" || !(Array.isArray(items) || items === null) || typeOf(document)) {
    yield { document, at };
    return;
  }
  // The items of a typed list, such as a ServiceList, may leave their type out.
  const implied = /.List$/.test(kind) ? { apiVersion, kind: kind.slice(0, -"List".length) } : {};
  for (const [index, item] of (items ?? []).entries()) {
    yield* unwrap(isFields(item) ? { ...implied, ...item } : item, [...at, "items", index]);
  }
}

/** `verdictOf` gives the verdict on a document that has been admitted before. */
export function entriesOf(
  text: string,
  verdictOf: (json: string) => Verdict | undefined,
  budget: Budget,
  namespace = "default",
): Entry[] {
  let ofText: Clues | undefined;
  return Array.from(
    parse(text, (added) => budget.spend("expansion", added)),
    (parsed, index): Entry[] => {
      budget.spend("objects", 1);
      if ("error" in parsed) {
        return [
          {
            line: parsed.line,
            verdict: { faults: [] },
            clues: (ofText ??= cluesInText(text)),
            faults: [{ line: parsed.line, message: parsed.error }],
          },
        ];
      }
      return Array.from(unwrap(parsed.value, []), ({ document, at }) => {
        if (at.length > 0) budget.spend("objects", 1);
        const line = parsed.lineOf(at);
        const json = document["kind"] ? JSON.stringify(document) : undefined;
        const verdict = (json && verdictOf(json)) || admit(document, namespace);
        const clues = verdict.faults.length > 0 ? cluesInDocument(document, verdict.faults) : undefined;
        const standIn = clues && standInFor(document, namespace);
        const faults = verdict.faults.slice(0, MAX_FAULTS).map(({ path, message }) => ({
          line: parsed.lineOf([...at, ...path]),
          field: formatField(path),
          message,
        }));
        const more = verdict.faults.length - faults.length;
        const rest = more > 0 ? [{ line, message: `has ${more} more faults; fix the others to see them` }] : [];
        const position = { document: index, at };
        return { line, position, json, verdict, clues, standIn, faults: [...faults, ...rest] };
      });
    },
  ).flat();
}

/** An entry keeps no syntax tree, so this parses its text again. Fields are looked up in runs, so it keeps the last. */
export function lineFinder(): (text: string, entry: Entry, field: FieldPath) => number {
  let last: { text: string; documents: Parsed[] } | undefined;
  return (text, { line, position }, field) => {
    if (!position || field.length === 0) return line;
    if (last?.text !== text) last = { text, documents: [...parse(text)] };
    const parsed = last.documents[position.document];
    return parsed && "lineOf" in parsed ? parsed.lineOf([...position.at, ...field]) : line;
  };
}
