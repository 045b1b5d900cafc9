// The core of Postern's incremental engine, which knows nothing of Kubernetes or Envoy. A collection maps string keys
// to immutable values. Inputs are written from outside, and every other collection is computed from earlier ones. After
// a write, the engine recomputes only the keys that depend on it, and the result is the same as that of a fresh start.
//
//   const graph = new Graph();
//   const services = new Input<{ port: number }>(graph, "services");
//   const routes = new Input<{ service: string }>(graph, "routes");
//   const ports = derive("ports", routes, (route, read) => read.get(services, route.service)?.port);
//
//   routes.set("a", { service: "web" });
//   routes.set("b", { service: "api" });
//   graph.flush(); // Runs the function for "a" and "b". Neither finds its service, so `ports` is empty.
//   services.set("web", { port: 80 });
//   graph.flush(); // Runs it for "a" alone, since only "a" asked for "web". Now ports.get("a") is 80.
//
// A program calls `graph.start()` once in place of `flush`, and then writes take effect by themselves, in batches.
//
// Read on in this order: input.ts and derive.ts, which make most collections; index.ts, which searches one; expand.ts
// and sum.ts, which make collections with new keys; and graph.ts, which runs them all.
import { defer, type Observable, startWith, Subject } from "rxjs";
import { isEqual } from "./equal.ts";
import type { Graph, Stage } from "./graph.ts";
import { Readers } from "./readers.ts";

/** What happened to one key. `previous` is undefined for a key that is new, and `value` for one that is gone. */
export interface Change<T> {
  readonly key: string;
  readonly previous: T | undefined;
  readonly value: T | undefined;
}

/** The changes to one collection that became visible together. It has at most one change per key. */
export type Batch<T> = readonly Change<T>[];

/**
 * A read-only view of a collection.
 *
 * There are two kinds of reader. Code outside the graph uses `get`, `entries`, `changes` and `watch`, which never show
 * a batch that is only partly computed. The engine itself uses `rank`, `readers`, `latest` and `follow`. A function
 * given to `derive` uses neither set: it goes through its `Read`, so that its dependencies are recorded.
 */
export interface Collection<T> {
  readonly graph: Graph;
  /** Identifies the collection in logs and metrics. */
  readonly name: string;
  /** The collection's place in the graph's order. It may read only collections of a lower rank. */
  readonly rank: number;
  /** Records which derived keys have read which keys of this collection. */
  readonly readers: Readers;
  /** The number of keys, including what the batch under way has written. */
  readonly size: number;
  /** Emits each batch from now on that changes this collection, once the whole graph is up to date. */
  readonly changes: Observable<Batch<T>>;
  /** The value as of the last complete batch. */
  get(key: string): T | undefined;
  /** The value including what the batch under way has written. It is for collections of a higher rank. */
  latest(key: string): T | undefined;
  /** All keys and values as of the last complete batch, in no fixed order. */
  entries(): Iterable<[string, T]>;
  /** Emits everything that is there now as one batch, and then `changes`, like a list followed by a watch. */
  watch(): Observable<Batch<T>>;
  /**
   * Calls `follower` for each key that is there now, and then for each change at the moment that it is written, in the
   * middle of its batch. This is how indexes and collections of a higher rank learn what to update.
   */
  follow(follower: (change: Change<T>) => void): void;
}

/**
 * The base class of all collections. It holds the values, and tells readers of changes. A subclass implements `settle`,
 * which works out the new values and passes them to `write`.
 */
export abstract class Store<T> implements Collection<T>, Stage {
  readonly rank: number;
  readonly readers: Readers;
  readonly changes = new Subject<Batch<T>>();
  runs = 0;
  readonly #values = new Map<string, T>();
  readonly #followers: ((change: Change<T>) => void)[] = [];
  /** The keys that the batch under way has changed, with their old values, which code outside the graph still sees. */
  readonly #replaced = new Map<string, T | undefined>();
  /**
   * Whether the last complete batch left the collection empty. Every key is then new, and `#replaced` stays empty.
   * Otherwise a start would list every key of every collection twice.
   */
  #wasEmpty = true;

  constructor(
    readonly graph: Graph,
    readonly name: string,
  ) {
    this.rank = graph.add(this);
    this.readers = new Readers(graph.reads);
  }

  get size(): number {
    return this.#values.size;
  }

  get(key: string): T | undefined {
    if (this.#wasEmpty) return undefined;
    return this.#replaced.has(key) ? this.#replaced.get(key) : this.#values.get(key);
  }

  latest(key: string): T | undefined {
    return this.#values.get(key);
  }

  *entries(): Iterable<[string, T]> {
    if (this.#wasEmpty) return;
    for (const entry of this.#values) if (!this.#replaced.has(entry[0])) yield entry;
    for (const [key, previous] of this.#replaced) if (previous !== undefined) yield [key, previous];
  }

  watch(): Observable<Batch<T>> {
    return defer(() => this.changes.pipe(startWith(this.#snapshot())));
  }

  follow(follower: (change: Change<T>) => void): void {
    this.#followers.push(follower);
    for (const change of this.#snapshot()) follower(change);
  }

  /** Computes the new values. Returns false if it stopped early because `isLate` said that the time slice is over. */
  abstract settle(isLate: () => boolean): boolean;

  /** Makes the batch visible outside the graph. Returns a function that tells the subscribers, if anything changed. */
  commit(): (() => void) | undefined {
    const changed = this.#wasEmpty ? this.#values : this.#replaced;
    if (changed.size === 0) return undefined;
    const batch = this.changes.observed
      ? Array.from(changed.keys(), (key) => ({ key, previous: this.get(key), value: this.latest(key) }))
      : undefined;
    this.#replaced.clear();
    this.#wasEmpty = this.#values.size === 0;
    return batch && (() => this.changes.next(batch));
  }

  /**
   * Sets a key, or deletes it if `value` is undefined, and marks everything that depends on it for an update. A value
   * that is deeply equal to the old one is dropped, and the old reference kept: this is where a change stops spreading.
   */
  protected write(key: string, value: T | undefined): void {
    const previous = this.#values.get(key);
    if (isEqual(previous, value)) return;
    if (value === undefined) this.#values.delete(key);
    else this.#values.set(key, value);

    if (!this.#wasEmpty) this.#noteReplaced(key, previous, value);
    this.readers.wake(key);
    const change = { key, previous, value };
    for (const follower of this.#followers) follower(change);
  }

  /** A batch may take two passes (see graph.ts) and write a key in both. Subscribers get only the net change. */
  #noteReplaced(key: string, previous: T | undefined, value: T | undefined): void {
    if (!this.#replaced.has(key)) this.#replaced.set(key, previous);
    else if (isEqual(this.#replaced.get(key), value)) this.#replaced.delete(key);
  }

  /** The present contents, as a batch in which every key is new. */
  #snapshot(): Batch<T> {
    return Array.from(this.entries(), ([key, value]) => ({ key, previous: undefined, value }));
  }
}
