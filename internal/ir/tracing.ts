// The IR of tracing: which of a listener's HTTP requests get spans, what those hold, and which collector gets them.
import type { Header, Origin } from "./http.ts";

/** The settings for spans, which are sent over OTLP and gRPC. */
export interface Tracing {
  /** The policy that asks for tracing. */
  readonly origin: Origin;
  /** The name of the collector's backend. */
  readonly backend: string;
  /** Headers to send to the collector. */
  readonly headers: readonly Header[];
  /** How many in a million of the traces that begin here are sampled. */
  readonly perMillion: number;
  /** Whether a request that is part of a trace is sampled as its parent was. */
  readonly followsParent: boolean;
  readonly serviceName?: string;
  readonly spanName?: string;
  readonly attributes: readonly SpanAttribute[];
}

/** An attribute to add to each span. */
export interface SpanAttribute {
  readonly name: string;
  readonly source: "header" | "literal" | "standard";
  /** By `source`: a header's name, the text itself, or one of `STANDARD_ATTRIBUTES`. */
  readonly value: string;
}

/** The attributes of OpenTelemetry's semantic conventions that a span can have. */
export const STANDARD_ATTRIBUTES = [
  "client.address",
  "http.request.method",
  "http.response.status_code",
  "server.address",
  "url.path",
  "url.scheme",
  "user_agent.original",
] as const;
