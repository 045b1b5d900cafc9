// The memory through which the main thread tells the watchdog's thread what it is doing (see watchdog.ts). Messages
// would not do, since they cost too much to send for every piece of work. The main thread never waits for the watchdog.

/** The room for one text. Longer text is cut off. */
const TEXT_BYTES = 4096;

/** The indexes of three 32-bit counters. IS_ASLEEP is set while the watchdog waits to be woken by new work. */
const HEARTBEAT = 0;
const IS_WORKING = 1;
const IS_ASLEEP = 2;
const COUNTER_BYTES = 12;

/** A piece of work on the main thread, as collection/current-work.ts announces it. */
export interface Work {
  readonly stage: string;
  readonly collection: string;
  readonly key: string;
  /** False if the work has ended and no other has begun. */
  readonly isUnderWay: boolean;
}

/**
 * A string in shared memory, guarded by a sequence lock: its version is odd during a write, and a reader that sees the
 * version change reads again.
 */
class SharedText {
  static readonly BYTES = 8 + TEXT_BYTES;
  /** The version, and the text's length in bytes. */
  readonly #header: Int32Array;
  readonly #bytes: Buffer;

  constructor(memory: SharedArrayBuffer, offset: number) {
    this.#header = new Int32Array(memory, offset, 2);
    this.#bytes = Buffer.from(memory, offset + 8, TEXT_BYTES);
  }

  get version(): number {
    return Atomics.load(this.#header, 0);
  }

  write(text: string): void {
    Atomics.add(this.#header, 0, 1);
    this.#header[1] = this.#bytes.write(text);
    Atomics.add(this.#header, 0, 1);
  }

  /** Returns the text, or an empty string if every try overlapped with a write. */
  read(): string {
    for (let tries = 0; tries < 1000; tries++) {
      const { version } = this;
      const text = this.#bytes.toString("utf8", 0, this.#header[1]);
      if (version % 2 === 0 && version === this.version) return text;
    }
    return "";
  }
}

/** One thread's view of the shared memory. The main thread creates the memory, and the watchdog's is given it. */
export class SharedState {
  /** The objects whose changes the main thread is now translating, one on each line. */
  readonly changed: SharedText;
  readonly #work: SharedText;
  readonly #counters: Int32Array;

  constructor(readonly memory = new SharedArrayBuffer(COUNTER_BYTES + 2 * SharedText.BYTES)) {
    this.#counters = new Int32Array(memory, 0, COUNTER_BYTES / 4);
    this.#work = new SharedText(memory, COUNTER_BYTES);
    this.changed = new SharedText(memory, COUNTER_BYTES + SharedText.BYTES);
  }

  // For the main thread.

  /** Shows that the event loop is running. */
  beat(): void {
    Atomics.add(this.#counters, HEARTBEAT, 1);
  }

  /** Records the work that is starting, and wakes the watchdog if it is asleep. */
  begin(stage: string, collection: string, key: string): void {
    this.#work.write(`${stage}\n${collection}\n${key}`);
    this.#counters[IS_WORKING] = 1;
    const wasAsleep = Atomics.exchange(this.#counters, IS_ASLEEP, 0);
    if (wasAsleep) Atomics.notify(this.#counters, IS_ASLEEP);
  }

  end(): void {
    this.#counters[IS_WORKING] = 0;
  }

  // For the watchdog.

  get heartbeats(): number {
    return Atomics.load(this.#counters, HEARTBEAT);
  }

  /** The latest piece of work, if there has been any. */
  get work(): Work | undefined {
    // Shared memory holds only bytes, so this decodes the three lines that `begin` wrote.
    const [stage, collection, ...key] = this.#work.read().split("\n");
    if (!stage || !collection) return undefined;
    return { stage, collection, key: key.join("\n"), isUnderWay: this.#isWorking };
  }

  /** Blocks for `busyMs`. If no work was done in that time, blocks until there is some, for up to `idleMs` more. */
  pause(busyMs: number, idleMs: number): void {
    const { version } = this.#work;
    Atomics.store(this.#counters, IS_ASLEEP, 0);
    // A plain sleep: `begin` notifies only while IS_ASLEEP is 1.
    Atomics.wait(this.#counters, IS_ASLEEP, 0, busyMs);
    Atomics.store(this.#counters, IS_ASLEEP, 1);
    if (version === this.#work.version && !this.#isWorking) Atomics.wait(this.#counters, IS_ASLEEP, 1, idleMs);
  }

  get #isWorking(): boolean {
    return Atomics.load(this.#counters, IS_WORKING) === 1;
  }
}
