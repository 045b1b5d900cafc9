// The keys under which collections hold the parts of a Gateway's configuration, such as a listener or a virtual host,
// and how a key is described to a user. Both are here so that the format of a key is known in one place.

/** No Kubernetes name contains this character. */
const SEPARATOR = "|";

/** The key of something that belongs to a Gateway, such as "shop/main|http-80|example.com". */
export function keyIn(gateway: string, ...names: readonly (string | number)[]): string {
  // `join` makes one flat string. A template would make a tree of its parts, which takes three times the memory.
  return [gateway, ...names].join(SEPARATOR);
}

/** The key of a named part of a Gateway's configuration. */
export function keyInGateway({ gateway, name }: { readonly gateway: string; readonly name: string }): string {
  return keyIn(gateway, name);
}

/**
 * Says what a key of the named collection stands for, such as "Gateway shop/main, listener http-80, host example.com".
 *
 * This takes a key apart, which other code must not do. It is for the log of the watchdog, the thread that reports what
 * a hung process was working on. That thread cannot see the main thread's objects, and has only the two strings.
 * Describing every key in advance would slow down all work.
 */
export function describeKey(collection: string, key: string): string {
  // A collection of Kubernetes objects is named for their kind. Other collections' names begin in lower case.
  const isKind = /^[A-Z]/.test(collection);
  if (isKind) return `${collection} ${key}`;
  if (collection === "namedSecrets") return `Secret ${key}`;
  // The rest are keys from `keyIn`, or are printed as they are.
  // A host's key has the listener first and the hostname last.
  const [gateway, ...names] = key.split(SEPARATOR);
  if (names.length === 0) return key;
  if (collection.endsWith("Hosts")) return `Gateway ${gateway}, listener ${names[0]}, host ${names.at(-1)}`;
  return `Gateway ${gateway}, ${names.join(" ")}`;
}
