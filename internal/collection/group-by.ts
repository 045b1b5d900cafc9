// Groups a plain list by a key, as `Map.groupBy` does in the versions of Node after 20.
//
// Do not use es-toolkit's `groupBy` on users' names. It returns a plain object, which moves a namespace named "10"
// ahead of the others, and has a function under "constructor" when no item has that key.

/** The groups are in the order in which they first appear, and so are the items of each group. */
export function groupBy<T, Key>(items: Iterable<T>, keyOf: (item: T) => Key): Map<Key, T[]> {
  const groups = new Map<Key, T[]>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}
