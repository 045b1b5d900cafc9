// Lets code outside the incremental engine, such as a command that answers one question, call a function that was
// written for `derive` and so expects a `Read`, the object through which such a function looks up other collections and
// has its dependencies recorded.
import type { Read } from "./derive.ts";

/** A `Read` that gives the current values and records no dependency, so nothing runs again when they change. */
export const UNTRACKED_READ: Read = {
  get: (collection, key) => collection.get(key),
  lookup: (index, group) => index.lookup(group),
  count: (index, group) => index.count(group),
};
