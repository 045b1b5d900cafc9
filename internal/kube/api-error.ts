// The error that the Kubernetes client throws when the API server refuses a request, and helpers for telling refusals
// apart. A failure to reach the server is an ordinary `Error`.

/** Kubernetes' Status object: the body of a refusal, or of a watch's ERROR event. */
export interface Status {
  readonly code?: number;
  readonly message?: string;
  readonly details?: { readonly retryAfterSeconds?: number };
}

/** The longest Retry-After that is obeyed. A longer one is more likely a mistake. */
const MAX_RETRY_AFTER_SECONDS = 600;

/** An answer from the API server, or from a proxy before it, with a status that is not a success. */
export class ApiError extends Error {
  override readonly name = "ApiError";
  /** The HTTP status code. */
  readonly status: number;
  /** The pause that the server asked for, or 0. */
  readonly retryAfterMs: number;

  constructor(status: number, message: string, retryAfterSeconds = 0) {
    super(message);
    this.status = status;
    this.retryAfterMs = Math.min(retryAfterSeconds, MAX_RETRY_AFTER_SECONDS) * 1000;
  }

  /** Makes the error for a watch's ERROR event. */
  static fromStatus({ code = 500, message = `status ${code}`, details }: Status): ApiError {
    return new ApiError(code, message, details?.retryAfterSeconds);
  }

  /** Makes the error for an HTTP response, from its status, body and Retry-After header. */
  static fromResponse(status: number, body: string, retryAfter: string | undefined): ApiError {
    return new ApiError(status, messageIn(body) || `status ${status}`, Number(retryAfter) || 0);
  }
}

/** Whether `error` is a refusal with one of these HTTP status codes. */
export function hasStatus(error: unknown, ...codes: readonly number[]): error is ApiError {
  return error instanceof ApiError && codes.includes(error.status);
}

/** The pause that the server asked for with this error, or 0. */
export function retryAfterMs(error: unknown): number {
  return error instanceof ApiError ? error.retryAfterMs : 0;
}

/** The message of a refusal. The body is a Status, except that an unknown path or a proxy answers in plain text. */
function messageIn(body: string): string | undefined {
  try {
    return (JSON.parse(body) as Status).message;
  } catch {
    return body.trim().slice(0, 200);
  }
}

/** A handler for `catch` that turns a 404 into undefined, and rethrows any other error. */
export function ignoreNotFound(error: unknown): undefined {
  if (!hasStatus(error, 404)) throw error;
  return undefined;
}
