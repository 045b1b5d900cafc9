// `expand` makes a collection of the items inside the values of other collections, each under a key of its own. Later
// steps can then work once per item, however many values contain it. Here, routes that share a backend give one entry:
//
//   const backends = expand("backends", [routes], (route) => route.backends, (backend) => backend.name);
import { type Change, type Collection, Store } from "./collection.ts";
import { workOn } from "./current-work.ts";

/**
 * The collections that another is made from. There is at least one,
 * since a collection joins the graph of its first source.
 */
export type Sources<T> = readonly [Collection<T>, ...Collection<T>[]];

/** Gives a list of collections the type of `Sources`. It throws if the list is empty. */
export function asSources<T>([first, ...others]: readonly Collection<T>[]): Sources<T> {
  if (!first) throw new Error("a collection needs at least one source");
  return [first, ...others];
}

/**
 * Makes a collection of all that `itemsOf` finds in the values of `sources`, keyed by `keyOf`. An item stays for as
 * long as any value contains it. Items with the same key must be equal, since it is not defined which of them is kept.
 */
export function expand<From, To>(
  name: string,
  sources: Sources<From>,
  itemsOf: (value: From) => readonly To[],
  keyOf: (item: To) => string,
): Collection<To> {
  return new Expanded(name, sources, itemsOf, keyOf);
}

class Expanded<From, To> extends Store<To> {
  /** How many times each key occurs in the sources' values. Most occur once, so between passes a count of 1 is left out. */
  readonly #referenceCounts = new Map<string, number>();
  /** The items whose count changed in this pass, to be written or deleted when it reaches this collection. */
  readonly #pending = new Map<string, To>();

  constructor(
    name: string,
    sources: Sources<From>,
    private readonly itemsOf: (value: From) => readonly To[],
    private readonly keyOf: (item: To) => string,
  ) {
    super(sources[0].graph, name);
    for (const source of sources) source.follow((change) => this.#recount(change));
  }

  /** Writes the pending items. Returns false if the time slice ended first, and the graph then calls it again. */
  settle(isLate: () => boolean): boolean {
    for (const [key, item] of this.#pending) {
      this.#pending.delete(key);
      const count = this.#countOf(key);
      if (count <= 1) this.#referenceCounts.delete(key);
      workOn(this.name, this.name, key, () => this.write(key, count > 0 ? item : undefined));
      if (isLate()) return false;
    }
    return true;
  }

  #countOf(key: string): number {
    return this.#referenceCounts.get(key) ?? (this.latest(key) === undefined ? 0 : 1);
  }

  /** Updates the counts for one changed source value: its old items count down, and its new items up. */
  #recount({ previous, value }: Change<From>): void {
    this.runs++;
    for (const item of previous === undefined ? [] : this.itemsOf(previous)) {
      const key = this.keyOf(item);
      this.#referenceCounts.set(key, this.#countOf(key) - 1);
      if (!this.#pending.has(key)) this.#pending.set(key, item);
    }
    for (const item of value === undefined ? [] : this.itemsOf(value)) {
      const key = this.keyOf(item);
      this.#referenceCounts.set(key, this.#countOf(key) + 1);
      this.#pending.set(key, item);
    }
  }
}
