import type { Manifest } from "./admission/admit.ts";
import { entriesOf, type Entry } from "./entries.ts";
import type { Mistake } from "./mistake.ts";
import { splitDocuments } from "./yaml.ts";

/** One place where an object is written. */
export interface Definition {
  readonly id: string;
  readonly file: string;
  readonly line: number;
  /** Unset if what is written there was refused. */
  readonly object?: Manifest;
}

/** What one file defines, over its edits. It gives up an object only when the whole of it can be understood. */
export class ManifestFile {
  definitions: readonly Definition[] = [];
  mistakes: readonly Mistake[] = [];
  /** The entries of each part of the last text, so that an edit parses only the documents that it changed. */
  #parts = new Map<string, readonly Entry[]>();

  constructor(readonly file: string) {}

  /** Reports that the file cannot be used as it is now. */
  fail(reason: string): void {
    const kept = this.definitions.length > 0 ? " (its last good content stays in use)" : "";
    this.mistakes = [{ file: this.file, message: reason + kept }];
  }

  update(text: string): void {
    const { file } = this;
    const definitions: Definition[] = [];
    const mistakes: Mistake[] = [];
    const entries = this.#parse(text);
    for (const { entry, above } of entries) {
      const { id, object } = entry.verdict;
      if (id) definitions.push({ id, file, line: above + entry.line, object });
      for (const fault of entry.faults) mistakes.push({ ...fault, file, line: above + fault.line, object: id });
    }

    const isBlank = text.trim() === "";
    const isStump = entries.length > 0 && entries.every(({ entry }) => entry.json === undefined);
    if (this.definitions.length > 0 && mistakes.length === 0 && (isBlank || isStump)) {
      const state = isBlank ? "is empty" : "holds no manifest";
      this.fail(`${state}, as if half-written; to remove its objects, delete it or leave only a comment in it`);
      return;
    }

    // A document that cannot be named may be any of the objects that seem to have gone, and a last one that is
    // refused may be where the file was cut off.
    const named = new Set(definitions.map(({ id }) => id));
    const mayBeCut = Boolean(entries.at(-1)?.entry.faults.length);
    const kept =
      mayBeCut || mistakes.some(({ object }) => !object) ? this.definitions.filter(({ id }) => !named.has(id)) : [];
    this.definitions = [...definitions, ...kept];
    this.mistakes = mistakes;
  }

  /** Each entry, with the number of lines above its part. */
  #parse(text: string): { entry: Entry; above: number }[] {
    const before = this.#parts;
    const verdicts = new Map([...before.values()].flat().map(({ json, verdict }) => [json, verdict]));
    this.#parts = new Map();
    let lines = 0;
    return splitDocuments(text).flatMap((part) => {
      const entries = before.get(part) ?? entriesOf(part, verdicts);
      this.#parts.set(part, entries);
      const above = lines;
      lines += part.split("\n").length - 1;
      return entries.map((entry) => ({ entry, above }));
    });
  }
}
