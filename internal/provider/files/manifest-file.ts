// Follows one manifest file over its edits: which objects it defines, and which of its documents are refused. An edit
// parses only the documents that it changed. An object counts as removed only if the whole file can be understood,
// since a file that is broken or half-written may still be meant to have it.
//
// A part is the text of one YAML document, with what was parsed from it. An entry is one object in a part, and its
// `admission` is the result of defaulting and validating it. A document is refused if that fails,
// or if it cannot be parsed.
import { workOn } from "../../collection/current-work.ts";
import type { FieldPath } from "../../object/field.ts";
import { type ObjectRef, titleOf } from "../../object/ref.ts";
import type { Admission, Manifest } from "./admission/admit.ts";
import { OverBudget } from "./budget.ts";
import { type ContentGuess, guessFromFile, guessFromText } from "./content-guess.ts";
import { type Entry, type LineFinder, lineFinder } from "./entries.ts";
import { type FileLocation, FileProblem, manifestProblem } from "./file-problem.ts";
import type { ForeignPolicy } from "./foreign-policy.ts";
import { parseParts, type Part, PartCache, splitParts } from "./parts.ts";

/** One place where an object is written. */
export interface Definition {
  readonly ref: ObjectRef;
  /** The title of `ref`, which is the object's key among all the files' objects. */
  readonly id: string;
  readonly file: string;
  readonly line: number;
  /** Returns the line of a field, or of its nearest parent that is written out. */
  lineOf(field: FieldPath): number;
  /** Unset if what is written there was refused. */
  readonly object?: Manifest;
}

/**
 * A document, or a whole file, that cannot be used, with what fail-closed.ts needs to keep its loss from leaving
 * requests unprotected.
 */
export interface RefusedDocument {
  /** The object that it defines, if that much is clear. */
  readonly ref?: ObjectRef;
  /** What its raw text suggests that it was meant to be, such as an access policy. */
  readonly guess: ContentGuess;
  /** An object that could be served in its place, and answers 500. */
  readonly placeholder?: Manifest;
  readonly problems: readonly FileProblem[];
}

/** Another controller's policy. It has no location if it is in a cluster. */
export interface LocatedPolicy extends ForeignPolicy {
  readonly location?: FileLocation;
}

/** All that one file has for Postern. */
export interface FileContents {
  readonly file: string;
  readonly definitions: readonly Definition[];
  readonly refused: readonly RefusedDocument[];
  readonly foreignPolicies: readonly LocatedPolicy[];
}

/** What an edit would change, as far as that can be told without parsing. */
export interface Preview {
  /** The texts of the documents that are new or changed. */
  readonly added: readonly string[];
  /** The old texts of the documents that change or go. */
  readonly replaced: readonly string[];
  /** The ids of the objects in `replaced`. */
  readonly replacedIds: readonly string[];
  /** The admissions of the file's documents as they are now, by their JSON. */
  readonly admissions: ReadonlyMap<string, Admission>;
}

/** An entry, with the part of the file that it was parsed from. */
export interface EntryInFile {
  readonly entry: Entry;
  readonly partText: string;
  /** How many lines of the file come before that part. */
  readonly linesAbove: number;
}

export function refToManifest({ kind, metadata: { namespace = "", name } }: Manifest): ObjectRef {
  return { kind, namespace, name };
}

export class ManifestFile implements FileContents {
  definitions: readonly Definition[] = [];
  refused: readonly RefusedDocument[] = [];
  foreignPolicies: readonly LocatedPolicy[] = [];
  /** The parts of the file's last text. */
  #cache = new PartCache();

  readonly #findLine = lineFinder();

  constructor(
    readonly file: string,
    /** The namespace of the objects that name none. */
    private readonly namespace?: string,
  ) {}

  /** Records that the file cannot be used as it is now. Its definitions stay. `text` is what can be seen of it. */
  fail(message: string, text?: string): void {
    this.#refuseWholeFile(message, guessFromFile(text));
  }

  /** Says which documents a new text would add and replace, without parsing or applying it. */
  preview(text: string): Preview {
    const { parts, admissions } = this.#cache;
    const newTexts = new Set(text ? splitParts(text) : []);
    const replaced = [...parts].filter(([partText]) => !newTexts.has(partText));
    const replacedRefs = replaced.flatMap(([, { entries }]) => entries.flatMap(({ admission }) => admission.ref ?? []));
    return {
      added: [...newTexts].filter((partText) => !parts.has(partText)),
      replaced: replaced.map(([partText]) => partText),
      replacedIds: replacedRefs.map(titleOf),
      admissions,
    };
  }

  /** Takes the file's new text. Parts that `shared` has are not parsed again, and the others are added to it. */
  update(text: string, shared?: PartCache): void {
    try {
      // `workOn` tells the watchdog which file is being parsed, in case that blocks the event loop.
      workOn("parse", "File", this.file, () => this.#define(text, shared));
    } catch (error) {
      if (!(error instanceof OverBudget)) throw error;
      this.fail(error.message, text);
    }
  }

  #refuseWholeFile(message: string, guess: ContentGuess): void {
    const note = this.definitions.length > 0 ? " (its last good content stays in use)" : "";
    this.refused = [unusableFile(this.file, message + note, guess)];
  }

  /** Sets `definitions` and `refused` from the file's new text. */
  #define(text: string, shared?: PartCache): void {
    const entries = this.#parse(text, shared);
    const { definitions, refused, foreignPolicies } = contentsOf(this.file, entries, this.#findLine);

    const isBlank = text.trim() === "";
    const hasNoManifest = entries.length > 0 && entries.every(({ entry }) => entry.json === undefined);
    if (this.definitions.length > 0 && refused.length === 0 && (isBlank || hasNoManifest)) {
      const state = isBlank ? "is empty" : "holds no manifest";
      const remedy = "to remove its objects, delete it or leave only a comment in it";
      this.#refuseWholeFile(`${state}, as if half-written; ${remedy}`, guessFromText(text));
      return;
    }

    // Objects that seem to have gone are kept in two cases. A refused document with no name may be any of them, and a
    // refused last document may be where the file was cut off.
    const mayBeCutOff = Boolean(entries.at(-1)?.entry.admission.problems.length);
    const keepsMissing = mayBeCutOff || refused.some(({ ref }) => !ref);
    const defined = new Set(definitions.map(({ id }) => id));
    const kept = keepsMissing ? this.definitions.filter(({ id }) => !defined.has(id)) : [];
    this.definitions = [...definitions, ...kept];
    this.foreignPolicies = foreignPolicies;
    // A refused route may be a renamed version of one that was just kept. The kept route would win their matches, so a
    // placeholder would cover nothing, and is dropped.
    this.refused = refused.map((document) =>
      kept.length > 0 && !document.guess.mayBePolicy ? { ...document, placeholder: undefined } : document,
    );
  }

  #parse(text: string, shared?: PartCache): EntryInFile[] {
    const parts = parseParts(splitParts(text), shared ? [this.#cache, shared] : [this.#cache], this.namespace);
    this.#cache = new PartCache();
    for (const [partText, part] of parts) {
      this.#cache.add(partText, part);
      shared?.add(partText, part);
    }
    return entriesIn(parts);
  }
}

/** Returns the entries of a file, given all its parts with their texts. */
export function entriesIn(parts: readonly (readonly [string, Part])[]): EntryInFile[] {
  const entries: EntryInFile[] = [];
  let linesAbove = 0;
  for (const [partText, part] of parts) {
    for (const entry of part.entries) entries.push({ entry, partText, linesAbove });
    linesAbove += part.lines;
  }
  return entries;
}

/** Sorts a file's entries into definitions, refused documents and other controllers' policies. */
export function contentsOf(file: string, entries: readonly EntryInFile[], findLine: LineFinder): FileContents {
  const definitions: Definition[] = [];
  const refused: RefusedDocument[] = [];
  const foreignPolicies: LocatedPolicy[] = [];
  for (const { entry, linesAbove, partText } of entries) {
    const { admission, guess, placeholder } = entry;
    const line = linesAbove + entry.line;
    const ref = admission.ref ?? (placeholder && refToManifest(placeholder));
    if (ref) {
      const lineOf = (field: FieldPath): number => linesAbove + findLine(partText, entry, field);
      definitions.push({ ref, id: titleOf(ref), file, line, lineOf, object: admission.object });
    }
    if (guess) refused.push({ ref, guess, placeholder, problems: locateProblems(entry, ref, file, linesAbove) });
    if (admission.foreignPolicy) foreignPolicies.push({ ...admission.foreignPolicy, location: { file, line } });
  }
  return { file, definitions, refused, foreignPolicies };
}

/** Refuses a file as a whole. */
export function unusableFile(file: string, message: string, guess: ContentGuess): RefusedDocument {
  return { guess, problems: [new FileProblem(manifestProblem([], "UnusableFile", message), { file })] };
}

/** Gives an entry's first few problems their lines in the file, and adds one that counts the rest. */
function locateProblems(entry: Entry, object: ObjectRef | undefined, file: string, linesAbove: number): FileProblem[] {
  const { admission, problemLines } = entry;
  const at = (line = entry.line): { file: string; line: number } => ({ file, line: linesAbove + line });
  const shown = admission.problems
    .slice(0, problemLines.length)
    .map(
      ({ field, reason, message }, index) =>
        new FileProblem({ object, field, reason, message }, at(problemLines[index])),
    );
  const more = admission.problems.length - shown.length;
  if (more === 0) return shown;
  const message = `has ${more} more faults; fix the others to see them`;
  return [...shown, new FileProblem(manifestProblem([], "TooManyProblems", message, object), at())];
}
