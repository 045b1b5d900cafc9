// Chooses where the counts of shared rate limits are kept.
import type { Logger } from "pino";
import type { Counts } from "./counts.ts";
import { MemoryCounts } from "./memory-counts.ts";
import type { StoreOptions } from "./store-options.ts";

/** Resolves without waiting for the store, since the service is of use only once that answers, and does no harm until then. */
export async function openCounts(options: StoreOptions, log: Logger): Promise<Counts> {
  if (!options.limitStore) {
    if (options.limitStoreSecret) throw new Error("--limit-store-secret does nothing without --limit-store.");
    return new MemoryCounts();
  }
  // The store's client is loaded only by those who use it.
  const { StoreCounts } = await import("./store-counts.ts");
  return new StoreCounts(options, log);
}
