// The entry point of the worker thread that parses and validates (admits) large edits of manifest files. parser.ts
// starts it, sends it a `Job` for each file, and gets a `Result` back.
import { serialize } from "node:v8";
import { parentPort } from "node:worker_threads";
import { chunk } from "es-toolkit";
import { OverBudget } from "./budget.ts";
import { type Part, PartCache, parseParts } from "./parts.ts";

export interface Job {
  /** The texts of the YAML documents of one file that need parsing. */
  readonly texts: readonly string[];
  /**
   * The JSON of documents that were admitted before. They are not admitted again, and their admissions come back empty.
   */
  readonly admitted: readonly string[];
}

export type Result =
  | { readonly overBudget: string }
  | {
      /** One for each text, with the number of its entries. An entry is one object that the text defines. */
      readonly parts: readonly (Omit<Part, "entries"> & { readonly count: number })[];
      /**
       * All their entries, serialized a few at a time, so that the main thread can yield to the event loop while it
       * deserializes them.
       */
      readonly chunks: readonly Uint8Array[];
    };

const ENTRIES_IN_CHUNK = 50;

function runJob({ texts, admitted }: Job): Result {
  const cache = new PartCache();
  for (const json of admitted) cache.admissions.set(json, { problems: [] });
  try {
    const parts = parseParts(texts, [cache]).map(([, part]) => part);
    const allEntries = parts.flatMap(({ entries }) => entries);
    return {
      parts: parts.map(({ entries, ...rest }) => ({ ...rest, count: entries.length })),
      chunks: chunk(allEntries, ENTRIES_IN_CHUNK).map((entries) => serialize(entries)),
    };
  } catch (error) {
    if (error instanceof OverBudget) return { overBudget: error.message };
    throw error;
  }
}

parentPort?.on("message", (job: Job) => parentPort?.postMessage(runJob(job)));
