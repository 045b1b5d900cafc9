import { type Change, type Collection, Store } from "./collection.ts";
import type { Sources } from "./expand.ts";

/** A whole number to add under a key. Fractions would make the total depend on the order of the changes. */
export type Amount = readonly [key: string, amount: number];

/** A collection of the totals of what the values of `sources` add under each key. A total of zero is left out. */
export function sum<From>(
  name: string,
  sources: Sources<From>,
  amountsOf: (value: From) => readonly Amount[],
): Collection<number> {
  return new Summed(name, sources, amountsOf);
}

class Summed<From> extends Store<number> {
  readonly #pending = new Map<string, number>();

  constructor(
    name: string,
    sources: Sources<From>,
    private readonly amountsOf: (value: From) => readonly Amount[],
  ) {
    super(sources[0].graph, name);
    for (const source of sources) source.follow((change) => this.#recount(change));
  }

  settle(isLate: () => boolean): boolean {
    for (const [key, total] of this.#pending) {
      this.#pending.delete(key);
      this.write(key, total === 0 ? undefined : total);
      if (isLate()) return false;
    }
    return true;
  }

  #recount({ previous, value }: Change<From>): void {
    this.runs++;
    for (const [key, amount] of previous === undefined ? [] : this.amountsOf(previous)) this.#add(key, -amount);
    for (const [key, amount] of value === undefined ? [] : this.amountsOf(value)) this.#add(key, amount);
  }

  #add(key: string, amount: number): void {
    this.#pending.set(key, (this.#pending.get(key) ?? this.latest(key) ?? 0) + amount);
  }
}
