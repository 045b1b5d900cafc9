/** Runs a job whenever it is woken, never twice at once. Wake-ups during a run collapse into one more run. */
export class Lane {
  #woken = false;
  #running: Promise<void> | undefined;

  constructor(
    private readonly job: () => Promise<void>,
    private readonly onError: (error: unknown) => void,
  ) {}

  wake(): void {
    this.#woken = true;
    // Not at once, so that the job sees the whole of the batch that woke it.
    this.#running ??= Promise.resolve()
      .then(() => this.#run())
      .catch(this.onError);
  }

  /** Resolves when no run is under way or due. */
  async idle(): Promise<void> {
    await this.#running;
  }

  async #run(): Promise<void> {
    while (this.#woken) {
      this.#woken = false;
      await this.job();
    }
    this.#running = undefined;
  }
}
