// The memory that the main thread writes and the watchdog's thread reads. Neither ever waits for the other.

/** Longer text is cut off. */
const TEXT_BYTES = 4096;

/** Indexes into the counters. */
const HEARTBEAT = 0;
const IS_WORKING = 1;
const IS_ASLEEP = 2;
const COUNTER_BYTES = 12;

export interface Work {
  readonly stage: string;
  readonly collection: string;
  readonly key: string;
  readonly isUnderWay: boolean;
}

/** A string with a version, which is odd during a write. A reader that sees the version change reads again. */
class SharedText {
  static readonly BYTES = 8 + TEXT_BYTES;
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

  /** Empty if every try met a write. */
  read(): string {
    for (let tries = 0; tries < 1000; tries++) {
      const { version } = this;
      const text = this.#bytes.toString("utf8", 0, this.#header[1]);
      if (version % 2 === 0 && version === this.version) return text;
    }
    return "";
  }
}

export class SharedState {
  /** The objects whose change began the batch that is under way, one on each line. */
  readonly changed: SharedText;
  readonly #work: SharedText;
  readonly #counters: Int32Array;

  constructor(readonly memory = new SharedArrayBuffer(COUNTER_BYTES + 2 * SharedText.BYTES)) {
    this.#counters = new Int32Array(memory, 0, COUNTER_BYTES / 4);
    this.#work = new SharedText(memory, COUNTER_BYTES);
    this.changed = new SharedText(memory, COUNTER_BYTES + SharedText.BYTES);
  }

  // For the main thread.

  beat(): void {
    Atomics.add(this.#counters, HEARTBEAT, 1);
  }

  begin(stage: string, collection: string, key: string): void {
    this.#work.write(`${stage}\n${collection}\n${key}`);
    this.#counters[IS_WORKING] = 1;
    if (Atomics.exchange(this.#counters, IS_ASLEEP, 0)) Atomics.notify(this.#counters, IS_ASLEEP);
  }

  end(): void {
    this.#counters[IS_WORKING] = 0;
  }

  // For the watchdog.

  get heartbeats(): number {
    return Atomics.load(this.#counters, HEARTBEAT);
  }

  /** The latest, if there has been any. */
  get work(): Work | undefined {
    const [stage, collection, ...key] = this.#work.read().split("\n");
    if (!stage || !collection) return undefined;
    return { stage, collection, key: key.join("\n"), isUnderWay: this.#isWorking };
  }

  /** Blocks for `busyMs`. If no work was done in that time, blocks until there is some, for up to `idleMs` more. */
  pause(busyMs: number, idleMs: number): void {
    const { version } = this.#work;
    Atomics.store(this.#counters, IS_ASLEEP, 0);
    Atomics.wait(this.#counters, IS_ASLEEP, 0, busyMs);
    Atomics.store(this.#counters, IS_ASLEEP, 1);
    if (version === this.#work.version && !this.#isWorking) Atomics.wait(this.#counters, IS_ASLEEP, 1, idleMs);
  }

  get #isWorking(): boolean {
    return Atomics.load(this.#counters, IS_WORKING) === 1;
  }
}
