// Reads an object's key where it arrives as text from another process: in the admin API's JSON, or in a query.
// That API has "namespace/name" strings and must keep them. Code within one process is handed an `ObjectRef` instead.
// The browser loads this file too.
import type { NamespacedName } from "../object/ref.ts";

/** Splits "namespace/name". A key with no slash gets the empty namespace. */
export function parseReceivedKey(key: string): NamespacedName {
  const slash = key.indexOf("/");
  return slash > 0 ? { namespace: key.slice(0, slash), name: key.slice(slash + 1) } : { namespace: "", name: key };
}

/** Returns the key in a title such as "HTTPRoute default/web". */
export function parseReceivedTitleKey(title: string): string {
  return title.slice(title.indexOf(" ") + 1);
}
