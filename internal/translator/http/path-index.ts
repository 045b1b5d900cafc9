/**
 * Items by the path prefix that all their requests have, so that a host with thousands of rules is not compared pair by
 * pair. `prefixes` are as `prefixesOf` gives them: "", "/a", "/a/b".
 */
export class PathIndex<T> {
  readonly #at = new Map<string, T[]>();
  readonly #below = new Map<string, T[]>();

  add(prefixes: readonly string[], item: T): void {
    for (const [index, prefix] of prefixes.entries()) {
      const items = index === prefixes.length - 1 ? this.#at : this.#below;
      const listed = items.get(prefix);
      if (listed) listed.push(item);
      else items.set(prefix, [item]);
    }
  }

  /** The items with the same prefix, and then those with each shorter one that leads to it. */
  *atOrAbove(prefixes: readonly string[]): Generator<T> {
    for (const prefix of prefixes.toReversed()) yield* this.#at.get(prefix) ?? [];
  }

  /** Those, and the items with a longer one. No other can share a request with it. */
  *related(prefixes: readonly string[]): Generator<T> {
    yield* this.atOrAbove(prefixes);
    yield* this.#below.get(prefixes.at(-1) ?? "") ?? [];
  }
}
