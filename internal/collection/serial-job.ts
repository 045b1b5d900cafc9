// Runs one asynchronous job on demand, and never twice at once. It suits reconcile loops, which read the latest state
// each time that they run, so that any number of requests during a run need only one more.

/** Runs `job` whenever it is woken. If the job rejects, `onError` is called and the job never runs again. */
export class SerialJob {
  #woken = false;
  #running: Promise<void> | undefined;
  /** Resolves the calls of `run` that wait for the next run. */
  readonly #waiting: (() => void)[] = [];

  constructor(
    private readonly job: () => Promise<void>,
    private readonly onError: (error: unknown) => void,
  ) {}

  /** Asks for a run. Requests made before that run begins collapse into it. */
  wake(): void {
    this.#woken = true;
    // The job starts in a microtask, so that it sees all the changes that the caller makes synchronously after this.
    this.#running ??= Promise.resolve()
      .then(() => this.#run())
      .catch(this.onError);
  }

  /** Resolves after a run that begins later than this call, whether or not more are due by then. */
  run(): Promise<void> {
    this.wake();
    return new Promise((resolve) => this.#waiting.push(resolve));
  }

  /** Resolves when no run is under way or due. */
  async idle(): Promise<void> {
    await this.#running;
  }

  async #run(): Promise<void> {
    while (this.#woken) {
      this.#woken = false;
      const waiting = this.#waiting.splice(0);
      await this.job();
      for (const resolve of waiting) resolve();
    }
    this.#running = undefined;
  }
}
