// Tracks how far one proxy has caught up, as the last revision of the xDS cache whose changes it has all ACKed or
// NACKed. The revision is a counter that rises with every change. `postern wait` notes the cache's revision once an
// object is translated, and then waits for every stream to reach it.
//
// Under steady changes a stream is never idle, so "nothing is left to send" might never be true. Instead this notes the
// current revision, waits until all that was due at that moment is answered, takes that revision as reached, and
// repeats. One such cycle is a catch-up.
import { SerialJob } from "../../collection/serial-job.ts";
import type { Cache } from "./cache.ts";

export class Progress {
  /** Runs one catch-up whenever it is woken, and never two at once. */
  readonly #catchUpJob: SerialJob;
  #reachedRevision = -1;
  /** The time of the oldest change that still waits for a catch-up to start. A new stream is behind from the start. */
  #waitingSince: number | undefined = performance.now();
  /** The time of the oldest change that the running catch-up covers. Undefined if none is running. */
  #catchingUpSince: number | undefined;

  /** `catchUp` resolves once the proxy has answered for all that was due when it was called. */
  constructor(
    private readonly cache: Pick<Cache, "revision">,
    private readonly catchUp: () => Promise<void>,
    onError: (error: unknown) => void,
  ) {
    this.#catchUpJob = new SerialJob(() => this.#advance(), onError);
  }

  /** The revision up to which the proxy has answered for everything. It is -1 until it has done so once. */
  get revision(): number {
    return this.behindSince === undefined ? this.cache.revision : this.#reachedRevision;
  }

  /** When the oldest unanswered change came, on the clock of `performance.now()`. Undefined if there is none. */
  get behindSince(): number | undefined {
    return this.#catchingUpSince ?? this.#waitingSince;
  }

  /** Notes that the cache's newest revision changes something for this stream. */
  fallBehind(): void {
    if (this.behindSince === undefined) this.#reachedRevision = this.cache.revision - 1;
    this.#waitingSince ??= performance.now();
  }

  /** Starts a catch-up, if a change is waiting for one. */
  wake(): void {
    if (this.#waitingSince !== undefined) this.#catchUpJob.wake();
  }

  async #advance(): Promise<void> {
    if (this.#waitingSince === undefined) return;
    const { revision } = this.cache;
    this.#catchingUpSince = this.#waitingSince;
    this.#waitingSince = undefined;
    await this.catchUp();
    this.#reachedRevision = revision;
    this.#catchingUpSince = undefined;
  }
}
