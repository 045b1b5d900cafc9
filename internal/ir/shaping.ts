// The IR of the TrafficPolicy settings that act on the bodies of requests and responses. Envoy's HTTP filters carry
// them out, and a route inherits a filter's per-route configuration unless it has its own. So the settings are held
// once for a whole Gateway, and a rule has only those in which it differs.
import type { Check } from "./access.ts";
import type { TemplatedHeader } from "./template.ts";
import type { Fetch } from "./access-rules.ts";

/** The settings that a Gateway and a rule can both have. In a rule, zero or an empty list undoes the Gateway's. */
export interface Shaping {
  /** The largest request body. A larger one gets 413. */
  readonly maxRequestBytes?: number;
  readonly compression?: Compression;
  readonly errorPages?: readonly ErrorPage[];
}

/** Which responses are compressed, and how. */
export interface Compression {
  /** The encodings, in order of preference. */
  readonly encodings: readonly ("br" | "gzip" | "zstd")[];
  /** The types to compress, or none for Envoy's list of the common kinds of text. */
  readonly contentTypes: readonly string[];
}

/** A body that replaces that of every response with one of these status codes. */
export interface ErrorPage {
  readonly codes: readonly number[];
  readonly contentType: string;
  /** The page itself, or where the proxy fetches it. */
  readonly body: string | Fetch;
  /** Further headers for the page's server. */
  readonly headers?: readonly TemplatedHeader[];
  /** The server gets the request's query too, and its status replaces the error's. */
  readonly proxied?: boolean;
  /** Replaces the error's status. */
  readonly status?: number;
  /**
   * Set if a listener's ExternalAuth filter or another namespace's access rules run before the page's policy. A request
   * that those refuse must then not reach the page's server.
   */
  readonly behindChecks?: boolean;
}

/** What the policies on a whole Gateway ask of every request. It is the same in all the Gateway's virtual hosts. */
export interface GatewayWide extends Shaping {
  /** The access checks, one for each policy on the Gateway that has access rules. */
  readonly checks: readonly Check[];
}
