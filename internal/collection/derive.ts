// `derive` makes a collection by running a function for each key of another (collection.ts has an example). The engine
// records what each run reads from other collections,
// and runs the function again for just that key when any of it changes.
import { type Collection, Store } from "./collection.ts";
import { workOn } from "./current-work.ts";
import type { Index } from "./index.ts";
import { NONE, type Readers, type Row } from "./readers.ts";

/**
 * How a derivation reads other collections. Each read is recorded as a dependency, even one that finds nothing, so an
 * object that arrives late reruns the keys that looked for it. A read that bypasses this is not recorded,
 * and goes stale.
 */
export interface Read {
  /** The value of one key. */
  get<T>(collection: Collection<T>, key: string): T | undefined;
  /** The values in one group of an index, in the order of their keys. */
  lookup<T>(index: Index<T>, group: string): T[];
  /** The size of one group of an index, without the cost of listing it. */
  count<T>(index: Index<T>, group: string): number;
}

/** Computes the value for one key. It must be pure and synchronous. Returning undefined leaves the key out. */
export type Derivation<From, To> = (value: From, read: Read, key: string) => To | undefined;

/**
 * Makes a collection with the keys of `source`, and the values that `derivation` computes from its values.
 *
 * If `derivation` throws for a key, the error goes to `graph.failures` and `fallback` is tried in its place. If there
 * is none, or it throws too, the key is left out. Other keys are not affected.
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
  /** The keys to compute again, because their source value or something that they read has changed. */
  readonly #dirty = new Set<string>();
  /** This collection's number in the graph's table of reads. */
  readonly #reader: number;
  /** Where in that table to find what the last run for each key read. A key that read nothing has no entry. */
  readonly #lastReads = new Map<string, Row>();
  /** The name of the collection that the keys first came from, by which the watchdog says what a key stands for. */
  readonly #origin: string;

  constructor(
    name: string,
    private readonly source: Collection<From>,
    private readonly attempts: readonly Derivation<From, To>[],
  ) {
    super(source.graph, name);
    this.#reader = source.graph.reads.addReader(this.#dirty);
    this.#origin = source instanceof Derived ? source.#origin : source.name;
    source.follow(({ key }) => this.#dirty.add(key));
  }

  /** Recomputes the dirty keys. Returns false if the time slice ended first, and the graph then calls it again. */
  settle(isLate: () => boolean): boolean {
    for (const key of this.#dirty) {
      this.#dirty.delete(key);
      // The new run may read other things than the last one did.
      this.graph.reads.forget(this.#lastReads.get(key) ?? NONE);
      this.#lastReads.delete(key);
      const value = this.source.latest(key);
      // `workOn` tells the watchdog which key is being computed.
      workOn(this.name, this.#origin, key, () =>
        this.write(key, value === undefined ? undefined : this.#run(key, value)),
      );
      if (isLate()) return false;
    }
    return true;
  }

  #run(key: string, value: From): To | undefined {
    this.runs++;
    const recorder = new Recorder(this.#reader, key, this.rank);
    const result = this.#attempt(value, recorder, key);
    if (recorder.lastRead !== NONE) this.#lastReads.set(key, recorder.lastRead);
    return result;
  }

  /** Tries the derivation and then its fallback, and returns the first result that was not an exception. */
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

/** The `Read` that one run of a derivation gets. */
class Recorder implements Read {
  lastRead = NONE;

  constructor(
    private readonly reader: number,
    private readonly readerKey: string,
    private readonly rank: number,
  ) {}

  get<T>(collection: Collection<T>, key: string): T | undefined {
    this.#requireSettled(collection);
    this.#record(collection.readers, key);
    return collection.latest(key);
  }

  lookup<T>(index: Index<T>, group: string): T[] {
    this.#requireSettled(index.source);
    this.#record(index.readers, group);
    return index.lookup(group);
  }

  count<T>(index: Index<T>, group: string): number {
    this.#requireSettled(index.source);
    this.#record(index.readers, group);
    return index.count(group);
  }

  #record(readers: Readers, key: string): void {
    this.lastRead = readers.add(key, this.reader, this.readerKey, this.lastRead);
  }

  /**
   * Throws if the collection was made after the one that reads it. The graph updates collections in the order in which
   * they were made (their `rank`), so it would not be up to date yet. This rule also makes cycles impossible.
   */
  #requireSettled({ name, rank }: Collection<unknown>): void {
    if (rank >= this.rank) throw new Error(`${name} must be made before the collections that read it`);
  }
}
