import { type Change, type Collection, Store } from "./collection.ts";
import { workOn } from "./current-work.ts";

/** At least one, since a collection joins the graph of its first source. */
export type Sources<T> = readonly [Collection<T>, ...Collection<T>[]];

/**
 * A collection of the items inside the values of `sources`, under keys of their own. An item stays for as long as any
 * value holds it, so values that name the same key must agree on the item.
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
  readonly #holders = new Map<string, number>();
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

  settle(isLate: () => boolean): boolean {
    for (const [key, item] of this.#pending) {
      this.#pending.delete(key);
      const held = this.#holders.get(key) !== 0;
      if (!held) this.#holders.delete(key);
      workOn(this.name, this.name, key, () => this.write(key, held ? item : undefined));
      if (isLate()) return false;
    }
    return true;
  }

  #recount({ previous, value }: Change<From>): void {
    this.runs++;
    for (const item of previous === undefined ? [] : this.itemsOf(previous)) {
      const key = this.keyOf(item);
      this.#holders.set(key, (this.#holders.get(key) ?? 0) - 1);
      if (!this.#pending.has(key)) this.#pending.set(key, item);
    }
    for (const item of value === undefined ? [] : this.itemsOf(value)) {
      const key = this.keyOf(item);
      this.#holders.set(key, (this.#holders.get(key) ?? 0) + 1);
      this.#pending.set(key, item);
    }
  }
}
