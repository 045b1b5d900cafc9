// The IR of what a TrafficPolicy has the proxy do to responses, beyond setting headers on all of them.
import type { Template, TemplatedHeader } from "./template.ts";

/** A TrafficPolicy's `cors`. Unlike the CORS filter of a route, it sends the same headers with every response. */
export interface CorsHeaders {
  /** In lower case. `*` alone allows all, and within an origin it stands for one label. */
  readonly origins: readonly string[];
  /** The headers besides Access-Control-Allow-Origin, by their names in lower case. */
  readonly headers: Readonly<Record<string, string>>;
}

/** Text to find in a response's header, and what to put in its place. */
export interface Replacement {
  readonly from: string;
  readonly to: Template;
}

/** Changes to the addresses in a backend's response. In each list, the first replacement that fits is used. */
export interface ResponseRewrites {
  readonly location: readonly Replacement[];
  readonly cookieDomain: readonly Replacement[];
  readonly cookiePath: readonly Replacement[];
}

/** The fields of a rule that a script carries out on its responses. */
export interface ResponseChanges {
  readonly corsHeaders?: CorsHeaders;
  readonly responseRewrites?: ResponseRewrites;
  /** Headers that only successes and redirects get. */
  readonly successHeaders?: readonly TemplatedHeader[];
}
