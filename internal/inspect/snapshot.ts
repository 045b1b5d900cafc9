// The input of every question that Postern answers about itself: `check`, `explain`, `diff`, `status` and `wait`.
// A snapshot is a view of live collections and not a copy, so it can change whenever its reader lets other work run.
import type { Collection } from "../collection/collection.ts";
import type { Table } from "../table/table.ts";
import type { Statuses } from "../translator/status/statuses.ts";
import type { Translation } from "../translator/translator.ts";

/**
 * The watched Kubernetes objects (`table`), and what they are translated to: the intermediate representation from which
 * Envoy's configuration is encoded (`ir`), and each object's status. All are maps by key, called collections.
 */
export interface Snapshot {
  readonly table: Table;
  readonly ir: Translation["ir"];
  readonly statuses: Statuses;
  /** Set if the snapshot is narrowed to what one namespace may see: that namespace, and the whole IR. */
  readonly tenant?: { readonly namespace: string; readonly ir: Translation["ir"] };
}

/** Lists a whole collection. That is fine for answering a question, but not for work that is done on every change. */
export function valuesIn<T>(collection: Collection<T>): T[] {
  return Array.from(collection.entries(), ([, value]) => value);
}
