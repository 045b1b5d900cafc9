// Turns the text of a manifest file into entries, one for each object that it tries to define: each YAML document, and
// each item of a list. An entry holds the result of admitting that object (defaulting and validating it, as an API
// server would), and the lines on which to report what is wrong with it.
import type { FieldPath } from "../../object/field.ts";
import { type Admission, admit, type Manifest } from "./admission/admit.ts";
import { type Fields, isFields } from "./admission/schema.ts";
import { typeOf } from "./admission/types.ts";
import type { Budget } from "./budget.ts";
import { type ContentGuess, guessFromDocument, guessFromText } from "./content-guess.ts";
import { manifestProblem } from "./file-problem.ts";
import { placeholderFor } from "./placeholder.ts";
import { refuseUnrendered } from "./unrendered.ts";
import { parse, type Parsed } from "./yaml.ts";

/** One document, or one item of a list. Its lines count from the start of the text that was parsed. */
export interface Entry {
  readonly line: number;
  /** Which document of the text it is in, and its path there if it is an item of a list. */
  readonly position?: { readonly document: number; readonly at: FieldPath };
  /** The document as JSON, under which its admission is cached. Unset if it has no kind or cannot be parsed. */
  readonly json?: string;
  readonly admission: Admission;
  /** The line of each of the admission's first few problems. The other problems are only counted. */
  readonly problemLines: readonly number[];
  /** Set if it was refused: a guess at what it was meant to be, such as an access policy. */
  readonly guess?: ContentGuess;
  /**
   * Set if it is a refused route or policy whose matches or targets can still be read: an object to serve in its place,
   * which answers 500.
   */
  readonly placeholder?: Manifest;
}

const MAX_PROBLEMS_SHOWN = 10;

/** Yields the objects in a parsed document: the document itself, or the items if it is a list. */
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

/**
 * Parses the text, and admits each object in it. `cachedAdmission` gives the result for a document that has been
 * admitted before. Throws OverBudget if the text has more objects or alias expansion than `budget` allows.
 */
export function entriesOf(
  text: string,
  cachedAdmission: (json: string) => Admission | undefined,
  budget: Budget,
  namespace = "default",
): Entry[] {
  const entries: Entry[] = [];
  let textGuess: ContentGuess | undefined;
  let index = -1;
  for (const parsed of parse(text, (added) => budget.spend("expansion", added))) {
    index++;
    budget.spend("objects", 1);
    if ("error" in parsed) {
      textGuess ??= guessFromText(text);
      const admission = { problems: [manifestProblem([], "InvalidYAML", parsed.error)] };
      entries.push({ line: parsed.line, admission, problemLines: [parsed.line], guess: textGuess });
      continue;
    }
    for (const { document, at } of unwrap(parsed.value, [])) {
      if (at.length > 0) budget.spend("objects", 1);
      const json = document["kind"] ? JSON.stringify(document) : undefined;
      const cached = json ? cachedAdmission(json) : undefined;
      const admission = cached ?? refuseUnrendered(document, admit(document, namespace));
      entries.push({
        line: parsed.lineOf(at),
        position: { document: index, at },
        json,
        ...outcomeOf(document, admission, namespace, (field) => parsed.lineOf([...at, ...field])),
      });
    }
  }
  return entries;
}

/** Returns the fields of an entry that follow from its admission. */
export function outcomeOf(
  document: Fields,
  admission: Admission,
  namespace: string,
  lineOf: (field: FieldPath) => number,
): Pick<Entry, "admission" | "problemLines" | "guess" | "placeholder"> {
  const isRefused = admission.problems.length > 0;
  return {
    admission,
    problemLines: admission.problems.slice(0, MAX_PROBLEMS_SHOWN).map(({ field }) => lineOf(field)),
    guess: isRefused ? guessFromDocument(document, admission.unknownFields) : undefined,
    placeholder: isRefused ? placeholderFor(document, namespace) : undefined,
  };
}

/** Returns the line of a field of an entry, given the text that the entry was parsed from. */
export type LineFinder = (text: string, entry: Entry, field: FieldPath) => number;

/**
 * Returns a function that finds the line of any field of an entry. An entry keeps no syntax tree, so the function parses
 * the entry's text again. It keeps the last text that it parsed, since lookups come in runs.
 */
export function lineFinder(): LineFinder {
  let last: { text: string; documents: Parsed[] } | undefined;
  return (text, { line, position }, field) => {
    if (!position || field.length === 0) return line;
    if (last?.text !== text) last = { text, documents: [...parse(text)] };
    const parsed = last.documents[position.document];
    return parsed && "lineOf" in parsed ? parsed.lineOf([...position.at, ...field]) : line;
  };
}
