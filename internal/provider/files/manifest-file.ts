import { workOn } from "../../collection/current-work.ts";
import { keyOf } from "../../table/resources.ts";
import { idOf, type Manifest, type Verdict } from "./admission/admit.ts";
import { OverBudget } from "./budget.ts";
import { type Clues, cluesInFile, cluesInText } from "./clues.ts";
import { type Entry, lineFinder } from "./entries.ts";
import type { FieldPath, Mistake } from "./mistake.ts";
import { PartCache, parseParts, splitParts } from "./parts.ts";

/** One place where an object is written. */
export interface Definition {
  readonly id: string;
  readonly file: string;
  readonly line: number;
  /** That of a field, or of its nearest parent that is written out. */
  lineOf(field: FieldPath): number;
  /** Unset if what is written there was refused. */
  readonly object?: Manifest;
}

/** A document, or a whole file, that cannot be used. */
export interface Refusal {
  readonly id?: string;
  readonly clues: Clues;
  readonly standIn?: Manifest;
  /** Why not. */
  readonly mistakes: readonly Mistake[];
}

/** What an edit would change, as far as that can be told without parsing. */
export interface Preview {
  /** The texts of the documents that are new or changed. */
  readonly added: readonly string[];
  /** Those of the documents that change or go, and the objects in them. */
  readonly replaced: readonly string[];
  readonly replacedIds: readonly string[];
  /** On the documents as they are now. */
  readonly verdicts: ReadonlyMap<string, Verdict>;
}

/** What one file defines, over its edits. It gives up an object only when the whole of it can be understood. */
export class ManifestFile {
  definitions: readonly Definition[] = [];
  refusals: readonly Refusal[] = [];
  /** The parts of the last text, so that an edit parses only the documents that it changed. */
  #cache = new PartCache();

  readonly #findLine = lineFinder();

  constructor(
    readonly file: string,
    private readonly namespace?: string,
  ) {}

  /** Reports that the file cannot be used as it is now. `text` is what can be seen of it. */
  fail(reason: string, text?: string): void {
    const kept = this.definitions.length > 0 ? " (its last good content stays in use)" : "";
    this.refusals = [{ clues: cluesInFile(text), mistakes: [{ file: this.file, message: reason + kept }] }];
  }

  preview(text: string): Preview {
    const { parts, verdicts } = this.#cache;
    const texts = new Set(text ? splitParts(text) : []);
    const replaced = [...parts].filter(([each]) => !texts.has(each));
    return {
      added: [...texts].filter((each) => !parts.has(each)),
      replaced: replaced.map(([each]) => each),
      replacedIds: replaced.flatMap(([, { entries }]) => entries.flatMap(({ verdict }) => verdict.id ?? [])),
      verdicts,
    };
  }

  /** It takes what it can from `shared`, and adds its own parts to it. */
  update(text: string, shared?: PartCache): void {
    try {
      workOn("parse", "File", this.file, () => this.#define(text, shared));
    } catch (error) {
      if (!(error instanceof OverBudget)) throw error;
      this.fail(error.message, text);
    }
  }

  #define(text: string, shared?: PartCache): void {
    const { file } = this;
    const definitions: Definition[] = [];
    const refusals: Refusal[] = [];
    const entries = this.#parse(text, shared);
    for (const { entry, above, part } of entries) {
      const lineOf = (field: FieldPath): number => above + this.#findLine(part, entry, field);
      const { clues, standIn } = entry;
      const { id = standIn && idOf(standIn.kind, keyOf(standIn.metadata)), object } = entry.verdict;
      if (id) definitions.push({ id, file, line: above + entry.line, lineOf, object });
      const mistakes = entry.faults.map((fault) => ({ ...fault, file, line: above + fault.line, object: id }));
      if (clues) refusals.push({ id, clues, standIn, mistakes });
    }

    const isBlank = text.trim() === "";
    const isStump = entries.length > 0 && entries.every(({ entry }) => entry.json === undefined);
    if (this.definitions.length > 0 && refusals.length === 0 && (isBlank || isStump)) {
      const state = isBlank ? "is empty" : "holds no manifest";
      const remedy = "to remove its objects, delete it or leave only a comment in it";
      const message = `${state}, as if half-written; ${remedy} (its last good content stays in use)`;
      this.refusals = [{ clues: cluesInText(text), mistakes: [{ file, message }] }];
      return;
    }

    // A document that cannot be named may be any of the objects that seem to have gone, and a last one that is
    // refused may be where the file was cut off.
    const named = new Set(definitions.map(({ id }) => id));
    const mayBeCut = Boolean(entries.at(-1)?.entry.faults.length);
    const kept = mayBeCut || refusals.some(({ id }) => !id) ? this.definitions.filter(({ id }) => !named.has(id)) : [];
    this.definitions = [...definitions, ...kept];
    // A refused object may be a kept one under a new name. A stand-in would then lose its requests to the kept one.
    this.refusals = refusals.map((each) =>
      kept.length > 0 && !each.clues.mayBePolicy ? { ...each, standIn: undefined } : each,
    );
  }

  /** Each entry, with the number of lines above its part. */
  #parse(text: string, shared?: PartCache): { entry: Entry; above: number; part: string }[] {
    const parts = parseParts(splitParts(text), shared ? [this.#cache, shared] : [this.#cache], this.namespace);
    this.#cache = new PartCache();
    let lines = 0;
    return parts.flatMap(([partText, part]) => {
      this.#cache.add(partText, part);
      shared?.add(partText, part);
      const above = lines;
      lines += part.lines;
      return part.entries.map((entry) => ({ entry, above, part: partText }));
    });
  }
}
