/** What a collection's key stands for, as a user knows it. A collection of objects is named for their kind. */
export function objectName(collection: string, key: string): string {
  if (/^[A-Z]/.test(collection)) return `${collection} ${key}`;
  if (collection === "namedSecrets") return `Secret ${key}`;
  // The key of a part of a Gateway's configuration begins with the Gateway.
  const [gateway, ...names] = key.split("|");
  if (names.length === 0) return key;
  if (collection.endsWith("Hosts")) return `Gateway ${gateway}, listener ${names[0]}, host ${names.at(-1)}`;
  return `Gateway ${gateway}, ${names.join(" ")}`;
}
