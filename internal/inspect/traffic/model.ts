// Live traffic as the admin API, `postern top`, `postern logs` and the dashboard have it. These types are JSON. The browser loads
// this file too.

/** Where a request went. Each field is left out if the request did not get that far. */
export interface Destination {
  /** As in "HTTPRoute shop/web". */
  readonly route?: string;
  /** The rule's name, or else its index. */
  readonly rule?: string;
  /** As in "Service shop/web". */
  readonly backend?: string;
}

/** One request, as `postern logs -o json` prints it. */
export interface RequestEntry extends Destination {
  /** When it began, in ISO 8601. */
  readonly time: string;
  readonly gateway: string;
  readonly proxy: string;
  readonly client: string;
  readonly method: string;
  /** It has the Gateway's port, and no query. */
  readonly url: string;
  /** It is 0 if no answer began. */
  readonly status: number;
  readonly durationMs: number;
  readonly endpoint?: string;
  readonly requestId?: string;
  /** Left out for a success. A `clientError` is a 4xx or a client that went away, and any other failure is an `error`. */
  readonly failure?: "error" | "clientError";
  /** Why it failed, in words. */
  readonly cause?: string;
  /** Envoy's response flags and response code details. */
  readonly flags?: string;
  readonly details?: string;
  /** Set while the proxy reports only one in this many requests of its status class. */
  readonly oneIn?: number;
}

/** The requests with one destination. All the numbers are for a second, so that those of several replicas add up. */
export interface Tally extends Destination {
  readonly requests: number;
  readonly errors: number;
  readonly clientErrors: number;
  /** By the duration in milliseconds, rounded to two digits. */
  readonly durations: Readonly<Record<number, number>>;
  /** By cause. */
  readonly errorCauses: Readonly<Record<string, number>>;
  readonly clientErrorCauses: Readonly<Record<string, number>>;
}

/** What every answer of a replica says of its proxies. */
export interface Coverage {
  /** How many of them report. */
  readonly proxies: number;
  /** Whether one has yet to begin. */
  readonly isStarting: boolean;
  /** A sentence for each thing that is missing from the answer. */
  readonly gaps: readonly string[];
}

/** The JSON of a replica's `traffic` endpoint. */
export interface ReplicaTraffic extends Coverage {
  readonly tallies: readonly Tally[];
  /** Whether some tally is estimated from a sample. */
  readonly isSampled: boolean;
  /** The last failures of the route that was asked for. */
  readonly failures: readonly RequestEntry[];
}

/** The JSON of a replica's `requests` endpoint. */
export interface ReplicaRequests extends Coverage {
  readonly requests: readonly RequestEntry[];
  /** The `after` of the next question. */
  readonly cursor: number;
}

/** The figures of a route, a rule or a backend. */
export interface Rates extends Destination {
  readonly requestsPerSecond: number;
  /** From 0 to 1. */
  readonly errorShare: number;
  readonly clientErrorShare: number;
  readonly p50Ms?: number;
  readonly p99Ms?: number;
  /** The most frequent cause of its errors, or if it has none, of its client errors. */
  readonly cause?: string;
}

/** What `postern top -o json` prints. Each list begins with the most errors, and then the most requests. */
export interface Traffic extends Omit<Coverage, "isStarting"> {
  readonly isSampled: boolean;
  readonly total: Rates;
  /** The requests that no route took are in an entry with no `route`. */
  readonly routes: readonly Rates[];
  readonly rules: readonly Rates[];
  readonly backends: readonly Rates[];
}

/** The JSON of the dashboard's `rates` endpoint. It has only the rules of the route that was asked for. */
export interface PageTraffic extends Traffic {
  /** That route's last failures, the newest first. */
  readonly failures: readonly RequestEntry[];
}

/** Rates are averages over this long, or since watching began. */
export const WINDOW_MS = 10_000;
