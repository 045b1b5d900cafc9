export interface VirtualHost {
  readonly gateway: string;
  readonly routeConfiguration: string;
  /** A hostname, a wildcard such as `*.example.com`, or `*`. A request goes to the most specific, and to no other. */
  readonly hostname: string;
  /** Whether each rule has metrics of its own. */
  readonly ruleMetrics: boolean;
  /** The first that matches takes the request. With none, it gets 404. */
  readonly rules: readonly HttpRule[];
}

/** The object that a rule came from, and the part of it. */
export interface Origin {
  readonly kind: string;
  readonly object: string;
  /** A rule's name or else its index, or a listener's name. */
  readonly section: string;
}

export interface HttpRule {
  readonly origin: Origin;
  readonly match: HttpMatch;
  readonly action: Forward | Redirect | Respond;
  readonly requestHeaders?: HeaderChanges;
  readonly responseHeaders?: HeaderChanges;
}

export interface HttpMatch {
  /** A prefix matches whole segments and has no final slash, so the empty one matches every path. */
  readonly path: { readonly type: "exact" | "prefix" | "regex"; readonly value: string };
  readonly method?: string;
  readonly headers?: readonly ValueMatch[];
  readonly queryParams?: readonly ValueMatch[];
}

export interface ValueMatch {
  readonly name: string;
  readonly type: "exact" | "regex";
  readonly value: string;
}

export interface Forward {
  readonly type: "forward";
  /** Weights are positive. A share with no backend gets 500. */
  readonly shares: readonly { readonly backend?: string; readonly weight: number }[];
  readonly hostname?: string;
  readonly path?: PathChange;
}

/** What is left out stays as it is in the request. */
export interface Redirect {
  readonly type: "redirect";
  readonly status: 301 | 302 | 303 | 307 | 308;
  readonly scheme?: "http" | "https";
  readonly hostname?: string;
  readonly port?: number;
  readonly path?: PathChange;
}

export interface Respond {
  readonly type: "respond";
  readonly status: number;
}

/** Replaces the whole path, or the prefix that matched. A prefix's replacement has no final slash either. */
export interface PathChange {
  readonly type: "full" | "prefix";
  readonly value: string;
}

export interface Header {
  readonly name: string;
  readonly value: string;
}

export interface HeaderChanges {
  readonly set: readonly Header[];
  readonly add: readonly Header[];
  readonly remove: readonly string[];
}

/** A rule that gives every request the same status. */
export function answerAll(origin: Origin, status: number): HttpRule {
  return { origin, match: { path: { type: "prefix", value: "" } }, action: { type: "respond", status } };
}
