// A request as a proxy reports it for live traffic, and the classes in which requests are sampled. encode/live-traffic.ts
// has Envoy write these, and server/request-feed.ts reads them.

/** The fields of a report, in the order of its lines. Only the last can hold a line break. */
export const REPORTED_FIELDS = [
  "startMs",
  "client",
  "method",
  "scheme",
  "host",
  "port",
  "path",
  "requestId",
  "status",
  "grpcStatus",
  "durationMs",
  "flags",
  "details",
  "route",
  "cluster",
  "endpoint",
  "refusedBy",
  "backendFailure",
] as const;

export type ReportedField = (typeof REPORTED_FIELDS)[number];

/** A field that Envoy has no value for is empty. */
export interface LoggedRequest extends Readonly<Record<ReportedField, string>> {
  /** The Gateway's key. */
  readonly gateway: string;
  /** The Envoy's node id. */
  readonly proxy: string;
  /** How many requests it stands for: the proxy reported one in so many of its class. */
  readonly weight: number;
}

/** Each class is sampled by itself, so that a rare failure is not lost among many successes. */
export const STATUS_CLASSES = ["successes", "clientErrors", "serverErrors"] as const;

export type StatusClass = (typeof STATUS_CLASSES)[number];

/** The status is 0 if the client went away before an answer began. */
export function classOf(status: number): StatusClass {
  if (status >= 500) return "serverErrors";
  return status >= 400 || status === 0 ? "clientErrors" : "successes";
}

/** For each class, the proxy reports one request in this many. */
export type Sampling = Readonly<Record<StatusClass, number>>;

/** The longest that a proxy holds a report back, to send it with others. */
export const FLUSH_MS = 200;
