// An error that a command prints over several lines, such as a failure followed by the command that mends it.

/** An error with more lines after its message. They are kept apart because a line feed in a message is escaped. */
export class DetailedError extends Error {
  constructor(
    message: string,
    readonly details: readonly string[],
    options?: ErrorOptions,
  ) {
    super(message, options);
  }
}
