import { type Collection, Store } from "./collection.ts";
import { workOn } from "./current-work.ts";
import type { Index } from "./index.ts";
import { Reader } from "./readers.ts";

/** A derivation's only way to see beyond its own value. Whatever it reads this way reruns it when that changes. */
export interface Read {
  get<T>(collection: Collection<T>, key: string): T | undefined;
  lookup<T>(index: Index<T>, group: string): T[];
  count<T>(index: Index<T>, group: string): number;
}

/** Pure and synchronous. Undefined leaves the key out. */
export type Derivation<From, To> = (value: From, read: Read, key: string) => To | undefined;

/**
 * A collection with the keys of `source`, and the values that `derivation` makes of its values.
 * If that throws for a key, the graph reports it and `fallback` has a try; failing that, the key is left out.
 */
export function derive<From, To>(
  name: string,
  source: Collection<From>,
  derivation: Derivation<From, To>,
  fallback?: Derivation<From, To>,
): Collection<To> {
  return new Derived(name, source, fallback ? [derivation, fallback] : [derivation]);
}

class Derived<From, To> extends Store<To> {
  readonly #dirty = new Set<string>();
  readonly #lastRuns = new Map<string, Reader>();
  /** The name of the collection that the keys come from. */
  readonly #origin: string;

  constructor(
    name: string,
    private readonly source: Collection<From>,
    private readonly attempts: readonly Derivation<From, To>[],
  ) {
    super(source.graph, name);
    this.#origin = source instanceof Derived ? source.#origin : source.name;
    source.follow(({ key }) => this.#dirty.add(key));
  }

  settle(isLate: () => boolean): boolean {
    for (const key of this.#dirty) {
      this.#dirty.delete(key);
      this.#lastRuns.get(key)?.forget();
      this.#lastRuns.delete(key);
      const value = this.source.latest(key);
      workOn(this.name, this.#origin, key, () =>
        this.write(key, value === undefined ? undefined : this.#run(key, value)),
      );
      if (isLate()) return false;
    }
    return true;
  }

  #run(key: string, value: From): To | undefined {
    this.runs++;
    const reader = new Reader(key, this.#dirty);
    const result = this.#attempt(value, new Recorder(reader, this.rank), key);
    if (reader.hasRead) this.#lastRuns.set(key, reader.shrink());
    return result;
  }

  #attempt(value: From, read: Read, key: string): To | undefined {
    for (const attempt of this.attempts) {
      try {
        return attempt(value, read, key);
      } catch (error) {
        this.graph.failures.next({ stage: this.name, key, error });
      }
    }
    return undefined;
  }
}

class Recorder implements Read {
  constructor(
    private readonly reader: Reader,
    private readonly rank: number,
  ) {}

  get<T>(collection: Collection<T>, key: string): T | undefined {
    this.#requireSettled(collection);
    this.reader.record(collection.readers, key);
    return collection.latest(key);
  }

  lookup<T>(index: Index<T>, group: string): T[] {
    this.#requireSettled(index.source);
    this.reader.record(index.readers, group);
    return index.lookup(group);
  }

  count<T>(index: Index<T>, group: string): number {
    this.#requireSettled(index.source);
    this.reader.record(index.readers, group);
    return index.count(group);
  }

  #requireSettled({ name, rank }: Collection<unknown>): void {
    if (rank >= this.rank) throw new Error(`${name} must be made before the collections that read it`);
  }
}
