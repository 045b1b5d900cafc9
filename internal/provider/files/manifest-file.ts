import { workOn } from "../../collection/current-work.ts";
import { keyOf } from "../../table/resources.ts";
import { idOf, type Manifest } from "./admission/admit.ts";
import { Budget, type Cost, countTokens, MAX_COST, OverBudget } from "./budget.ts";
import { type Clues, cluesInFile, cluesInText } from "./clues.ts";
import { entriesOf, type Entry, lineFinder } from "./entries.ts";
import type { FieldPath, Mistake } from "./mistake.ts";
import { splitDocuments } from "./yaml.ts";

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

interface Part {
  readonly entries: readonly Entry[];
  readonly tokens: number;
  readonly cost: Cost;
}

/** What one file defines, over its edits. It gives up an object only when the whole of it can be understood. */
export class ManifestFile {
  definitions: readonly Definition[] = [];
  refusals: readonly Refusal[] = [];
  /** The entries of each part of the last text, so that an edit parses only the documents that it changed. */
  #parts = new Map<string, Part>();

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

  update(text: string): void {
    try {
      workOn("parse", "File", this.file, () => this.#define(text));
    } catch (error) {
      if (!(error instanceof OverBudget)) throw error;
      this.fail(error.message, text);
    }
  }

  #define(text: string): void {
    const { file } = this;
    const definitions: Definition[] = [];
    const refusals: Refusal[] = [];
    const entries = this.#parse(text);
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

  /** Each entry, with the number of lines above its part. A part costs the same whether or not it is parsed again. */
  #parse(text: string): { entry: Entry; above: number; part: string }[] {
    const before = this.#parts;
    const texts = splitDocuments(text, MAX_COST.objects + 1);
    // What can be known without parsing comes first, so that most files that are too much are refused at once.
    const estimate = new Budget();
    estimate.spend("objects", texts.length);
    const counted = texts.map((part) => {
      const tokens = before.get(part)?.tokens ?? countTokens(part);
      estimate.spend("tokens", tokens);
      return { part, tokens };
    });

    const known = [...before.values()].flatMap(({ entries }) => entries);
    const verdicts = new Map(known.map(({ json, verdict }) => [json, verdict]));
    const budget = new Budget();
    const parts = new Map<string, Part>();
    let lines = 0;
    const all = counted.flatMap(({ part, tokens }) => {
      const earlier = before.get(part);
      const cost = new Budget(budget);
      if (earlier) cost.spendAll(earlier.cost);
      const entries = earlier?.entries ?? entriesOf(part, verdicts, cost, this.namespace);
      parts.set(part, { entries, tokens, cost: cost.spent });
      const above = lines;
      lines += part.split("\n").length - 1;
      return entries.map((entry) => ({ entry, above, part }));
    });
    this.#parts = parts;
    return all;
  }
}
