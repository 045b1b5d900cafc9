// The dependency records of `derive`, which computes a collection key by key and reruns a key when something that it
// read changes. A record says that one derived key has read one key of a collection, or one group of an index.
//
// One route causes about forty records, so as objects and strings they would outweigh the routes themselves. They are
// rows of integers instead, in one hash table for the whole graph, which the garbage collector need not look into. A
// row holds a hash of 64 bits in place of the key that was read. Should two keys ever have the same hash, a change to one
// would also rerun the readers of the other, and those would give the same results as before.
import { randomInt } from "node:crypto";

/** The number of a row. Row 0 is never used, so that `NONE` can end a list. */
export type Row = number;
export const NONE: Row = 0;

// The columns of a row.
/** The two halves of the hash of what was read. The first one picks the bucket. */
const HASH = 0;
const CHECK = 1;
/** The neighbours in the bucket's list. In a free row, `NEXT` is the next free row. */
const NEXT = 2;
const PREVIOUS = 3;
/** The row of the read that the same run made before this one. */
const EARLIER = 4;
/** The number that `addReader` gave the collection that has read. */
const READER = 5;
const COLUMNS = 6;

const ROWS_PER_BUCKET = 2;
/** The table grows by a page of 1,024 rows at a time. One array would have to be copied, and be in memory twice. */
const PAGE_BITS = 10;
const PAGE_ROWS = 1 << PAGE_BITS;

/** All the records of one graph. The table grows as needed, and reuses the rows that are freed. */
export class ReadTable {
  readonly #pages = [new Int32Array(PAGE_ROWS * COLUMNS)];
  /** The first row of each bucket. Their number is a power of two. */
  #buckets = new Int32Array(PAGE_ROWS / ROWS_PER_BUCKET);
  /** For each row, the derived key that has read. It is undefined in a free row. */
  readonly #readerKeys: (string | undefined)[] = [undefined];
  /** For each derived collection, the keys that it must recompute. */
  readonly #dirtySets: Set<string>[] = [];
  #firstFree = NONE;

  /** Registers a derived collection, whose keys `wake` then adds to `dirty`. Returns its number. */
  addReader(dirty: Set<string>): number {
    return this.#dirtySets.push(dirty) - 1;
  }

  /**
   * Records that `readerKey` of the collection `reader` has read what has this hash. `earlier` is the result of the
   * same run's previous call, so the result of its last call leads to all of its rows.
   */
  add(hash: number, check: number, reader: number, readerKey: string, earlier: Row): Row {
    // New rows go first in their bucket, so that is where a run finds a read that it repeats.
    for (let row = this.#firstIn(hash); this.#belongsTo(row, reader, readerKey); row = this.#get(row, NEXT)) {
      if (this.#hasHash(row, hash, check)) return earlier;
    }
    const row = this.#allocate();
    this.#set(row, HASH, hash);
    this.#set(row, CHECK, check);
    this.#set(row, EARLIER, earlier);
    this.#set(row, READER, reader);
    this.#readerKeys[row] = readerKey;
    this.#link(row);
    return row;
  }

  /** Removes all the records of one run, given its last row, so that no change wakes it any more. */
  forget(last: Row): void {
    for (let row = last; row !== NONE; row = this.#get(row, EARLIER)) {
      this.#unlink(row);
      this.#readerKeys[row] = undefined;
      this.#set(row, NEXT, this.#firstFree);
      this.#firstFree = row;
    }
  }

  /** Marks as dirty every key that has read what has this hash. */
  wake(hash: number, check: number): void {
    for (let row = this.#firstIn(hash); row !== NONE; row = this.#get(row, NEXT)) {
      if (this.#hasHash(row, hash, check))
        this.#dirtySets[this.#get(row, READER)]?.add(this.#readerKeys[row] as string);
    }
  }

  #allocate(): Row {
    const free = this.#firstFree;
    if (free !== NONE) {
      this.#firstFree = this.#get(free, NEXT);
      return free;
    }
    const row = this.#readerKeys.length;
    if (row % PAGE_ROWS === 0) this.#pages.push(new Int32Array(PAGE_ROWS * COLUMNS));
    if (row === this.#buckets.length * ROWS_PER_BUCKET) this.#doubleBuckets();
    return row;
  }

  /** It is called only when no row is free. */
  #doubleBuckets(): void {
    this.#buckets = new Int32Array(this.#buckets.length * 2);
    for (let row = 1; row < this.#readerKeys.length; row++) this.#link(row);
  }

  #link(row: Row): void {
    const hash = this.#get(row, HASH);
    const next = this.#firstIn(hash);
    this.#set(row, PREVIOUS, NONE);
    this.#set(row, NEXT, next);
    if (next !== NONE) this.#set(next, PREVIOUS, row);
    this.#buckets[this.#bucketOf(hash)] = row;
  }

  #unlink(row: Row): void {
    const previous = this.#get(row, PREVIOUS);
    const next = this.#get(row, NEXT);
    if (next !== NONE) this.#set(next, PREVIOUS, previous);
    if (previous !== NONE) this.#set(previous, NEXT, next);
    else this.#buckets[this.#bucketOf(this.#get(row, HASH))] = next;
  }

  #belongsTo(row: Row, reader: number, readerKey: string): boolean {
    return this.#get(row, READER) === reader && this.#readerKeys[row] === readerKey;
  }

  #hasHash(row: Row, hash: number, check: number): boolean {
    return this.#get(row, HASH) === hash && this.#get(row, CHECK) === check;
  }

  #firstIn(hash: number): Row {
    return this.#buckets[this.#bucketOf(hash)] as Row;
  }

  #bucketOf(hash: number): number {
    return hash & (this.#buckets.length - 1);
  }

  #pageOf(row: Row): Int32Array {
    return this.#pages[row >> PAGE_BITS] as Int32Array;
  }

  #get(row: Row, column: number): number {
    return this.#pageOf(row)[(row % PAGE_ROWS) * COLUMNS + column] as number;
  }

  #set(row: Row, column: number, value: number): void {
    this.#pageOf(row)[(row % PAGE_ROWS) * COLUMNS + column] = value;
  }
}

/** The derived keys that have read each key of one collection or index, whether or not anything was there. */
export class Readers {
  /** These make the same key hash differently in each collection. They are random, so nobody can pick names that collide. */
  readonly #hashSeed = randomInt(2 ** 30);
  readonly #checkSeed = randomInt(2 ** 30);
  #wasEverRead = false;

  constructor(private readonly table: ReadTable) {}

  /** Records a read of `key`. The other arguments and the result are those of `ReadTable.add`. */
  add(key: string, reader: number, readerKey: string, earlier: Row): Row {
    this.#wasEverRead = true;
    return this.table.add(hashKey(key, this.#hashSeed), hashKey(key, this.#checkSeed), reader, readerKey, earlier);
  }

  /** Marks every reader of `key` as dirty, so that it runs again when the pass reaches its collection. */
  wake(key: string): void {
    if (this.#wasEverRead) this.table.wake(hashKey(key, this.#hashSeed), hashKey(key, this.#checkSeed));
  }
}

/** A hash of 32 bits. The multiplication carries each character into the higher bits, and the shift back into the lower. */
function hashKey(key: string, seed: number): number {
  let hash = seed;
  for (let at = 0; at < key.length; at++) {
    hash = Math.imul(hash ^ key.charCodeAt(at), 0x9e3779b1);
    hash ^= hash >>> 15;
  }
  return hash;
}
