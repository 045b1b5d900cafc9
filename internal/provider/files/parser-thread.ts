// The thread that parses and admits large edits. parser.ts starts it.
import { serialize } from "node:v8";
import { parentPort } from "node:worker_threads";
import { OverBudget } from "./budget.ts";
import { type Part, PartCache, parseParts } from "./parts.ts";

export interface Job {
  readonly texts: readonly string[];
  /** The JSON of entries that are known to have no faults. Their verdicts come back empty. */
  readonly admitted: readonly string[];
}

export type Result =
  | { readonly overBudget: string }
  | {
      /** One for each text, with the number of its entries. */
      readonly parts: readonly (Omit<Part, "entries"> & { readonly count: number })[];
      /** All their entries, serialized a few at a time, so that the main thread can pause while it takes them in. */
      readonly chunks: readonly Uint8Array[];
    };

const ENTRIES_IN_CHUNK = 50;

function resultOf({ texts, admitted }: Job): Result {
  const cache = new PartCache();
  for (const json of admitted) cache.verdicts.set(json, { faults: [] });
  try {
    const parts = parseParts(texts, [cache]).map(([, part]) => part);
    const all = parts.flatMap(({ entries }) => entries);
    return {
      parts: parts.map(({ entries, ...rest }) => ({ ...rest, count: entries.length })),
      chunks: Array.from({ length: Math.ceil(all.length / ENTRIES_IN_CHUNK) }, (_, index) =>
        serialize(all.slice(index * ENTRIES_IN_CHUNK, (index + 1) * ENTRIES_IN_CHUNK)),
      ),
    };
  } catch (error) {
    if (error instanceof OverBudget) return { overBudget: error.message };
    throw error;
  }
}

parentPort?.on("message", (job: Job) => parentPort?.postMessage(resultOf(job)));
