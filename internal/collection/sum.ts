// `sum` makes a collection of totals, which it keeps up to date by subtracting a changed value's old amounts and adding
// its new ones. A change therefore costs the same however many values there are.
// This counts the rules in each namespace:
//
//   const ruleCounts = sum("ruleCounts", [routes], (route) => [[route.namespace, route.rules.length]]);
import { type Change, type Collection, Store } from "./collection.ts";
import type { Sources } from "./expand.ts";

/** A whole number to add under a key. Fractions would make the total depend on the order of the changes. */
export type Amount = readonly [key: string, amount: number];

/**
 * Makes a collection of the totals of the amounts that `amountsOf` gives for all values. A total of zero is left out.
 */
export function sum<From>(
  name: string,
  sources: Sources<From>,
  amountsOf: (value: From) => readonly Amount[],
): Collection<number> {
  return new Summed(name, sources, amountsOf);
}

class Summed<From> extends Store<number> {
  /** The new totals of this pass, to be written when it reaches this collection. */
  readonly #pending = new Map<string, number>();

  constructor(
    name: string,
    sources: Sources<From>,
    private readonly amountsOf: (value: From) => readonly Amount[],
  ) {
    super(sources[0].graph, name);
    for (const source of sources) source.follow((change) => this.#recount(change));
  }

  /** Writes the new totals. Returns false if the time slice ended first, and the graph then calls it again. */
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
