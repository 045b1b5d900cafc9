import type { Check } from "./checkpoint.ts";
import type { GatewayWide, Shaping } from "./shaping.ts";

export const MILLION = 1_000_000;

export interface VirtualHost {
  readonly gateway: string;
  readonly routeConfiguration: string;
  /** Its listener. */
  readonly origin: Origin;
  /** A hostname, a wildcard such as `*.example.com`, or `*`. A request goes to the most specific, and to no other. */
  readonly hostname: string;
  /** Whether each rule has metrics of its own. */
  readonly ruleMetrics: boolean;
  /** Checks that run before a rule is chosen. */
  readonly auth?: readonly ExternalAuth[];
  readonly gatewayWide?: GatewayWide;
  /**
   * A narrower HTTPS listener has this hostname, so requests get 421. The exception is a connection that was made for
   * the hostname before that listener came: it is served once more as it was, and then closed.
   */
  readonly ceded?: boolean;
  /** Browsers may send it the cookies of a login, its own or another host's. Only the logins get to see them. */
  readonly getsLoginCookies?: boolean;
  /** The first that matches takes the request. With none, it gets 404. */
  readonly rules: readonly HttpRule[];
}

/** The object that a rule came from, and the part of it. */
export interface Origin {
  readonly kind: string;
  readonly object: string;
  /** A listener's name, or what `ruleNames` gives a rule. */
  readonly section: string;
}

/** Its `Shaping` is only what differs from the Gateway's. */
export interface HttpRule extends Shaping {
  readonly origin: Origin;
  readonly match: HttpMatch;
  /** The match that gives it its precedence, where `match` has been widened from that. */
  readonly ranksAs?: HttpMatch;
  readonly action: Forward | Redirect | Respond | Disown;
  readonly requestHeaders?: HeaderChanges;
  readonly responseHeaders?: HeaderChanges;
  readonly cors?: Cors;
  readonly session?: Session;
  /** Empty if the rule has checks but is refused. */
  readonly auth?: readonly ExternalAuth[];
  /** The policies whose checks it would have, if it is refused and cannot run them. Their exemptions still hold. */
  readonly closedUnder?: readonly string[];
  /** Headers that are removed before `auth` runs, since a server there may set them. */
  readonly removedBeforeAuth?: readonly string[];
  /** The TrafficPolicies that apply to it, widest first. */
  readonly policies?: readonly string[];
  /** Those of them that apply only because their own target, which is missing, used to take these requests. */
  readonly inherited?: readonly string[];
  /** All that it has, the Gateway's included. Left out if those are all. They run before `auth`. */
  readonly checks?: readonly Check[];
  /** The checks that it skips, with their owners' leave. */
  readonly lifted?: readonly string[];
  /** It takes only requests that a backend could read as those of this stricter rule, and has that rule's checks or refuses. */
  readonly readAs?: Origin;
  /** It refuses the other spellings of that rule's requests because there was no room for copies that would check them. */
  readonly insteadOfCopy?: boolean;
  /** The older rules of other namespaces that keep their requests from it, each with a policy that it lacks, if that is why. */
  readonly yieldsTo?: readonly { readonly origin: Origin; readonly policy?: string }[];
  /** Where its host has HTTPS. */
  readonly httpsRedirect?: HttpsRedirect;
}

export interface HttpsRedirect {
  readonly status: Redirect["status"];
  /** By default, the HTTPS listener's. */
  readonly port?: number;
}

export const ACME_PREFIX = "/.well-known/acme-challenge/";

export interface HttpMatch {
  /** A prefix matches whole segments and has no final slash, so the empty one matches every path. */
  readonly path: { readonly type: "exact" | "prefix" | "regex"; readonly value: string };
  readonly method?: string;
  readonly headers?: readonly ValueMatch[];
  readonly queryParams?: readonly ValueMatch[];
  /** Conditions of Postern's own, on headers or on `:path`, which has the query too. They do not count for precedence. */
  readonly also?: readonly ValueMatch[];
  /** Matches only gRPC requests. The lengths give its precedence. */
  readonly grpc?: { readonly serviceLength: number; readonly methodLength: number };
  /** Matches not the requests that the rest describes, but the CORS preflights that announce them. */
  readonly preflight?: boolean;
  /** Matches only if the client used plain HTTP, and the path does not begin with `ACME_PREFIX`. */
  readonly insecure?: boolean;
  /** Each request draws one number below a million, for all rules. This matches those that drew less. */
  readonly upTo?: number;
}

export interface ValueMatch {
  readonly name: string;
  readonly type: "exact" | "regex";
  readonly value: string;
  /** For a header that every request has: it holds if the value does not match. */
  readonly inverted?: boolean;
}

export interface Forward {
  readonly type: "forward";
  /** A share with no backend gets 500, or UNAVAILABLE if it is gRPC. */
  readonly shares: readonly Share[];
  readonly hostname?: string;
  readonly path?: PathChange;
  readonly mirrors?: readonly Mirror[];
  readonly timeoutMs?: number;
  /** 0 for no limit. */
  readonly idleMs?: number;
  readonly hashKey?: HashKey;
  readonly retry?: Retry;
  /** A backend has a retry budget. A request that it denies a retry gets 503. */
  readonly budgeted?: boolean;
}

/** What chooses the endpoint, for backends that hash. */
export type HashKey =
  | { readonly type: "client" }
  | { readonly type: "header" | "cookie" | "queryParam"; readonly name: string };

export interface Share {
  readonly backend?: string;
  /** Positive. */
  readonly weight: number;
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

export interface Mirror {
  readonly backend: string;
  readonly perMillion: number;
}

export interface Retry {
  /** After the first try. */
  readonly attempts: number;
  readonly codes: readonly number[];
  readonly backoffMs?: number;
  readonly perTryMs?: number;
}

/** For a listener, and again for a rule. Each takes a place in every request's filter chain, used or not. */
export const MAX_AUTH_CHECKS = 2;

/** A request goes on only if this backend allows it. */
export interface ExternalAuth {
  readonly backend: string;
  readonly protocol: "http" | "grpc";
  readonly pathPrefix: string;
  /** What the backend gets beyond Host and Authorization. Over gRPC, an empty list means every header. */
  readonly requestHeaders: readonly string[];
  /** What is copied from its answer into the request. */
  readonly responseHeaders: readonly string[];
  /** Headers that the backend would take for a verified identity, and that nothing has verified here. It does not get them. */
  readonly withheld?: readonly string[];
  /** The body is sent too, and a larger one gets 413. */
  readonly maxBodyBytes?: number;
}

/** Keeps a client on one endpoint. */
export type Session =
  | { readonly type: "header"; readonly name: string }
  | { readonly type: "cookie"; readonly name: string; readonly path: string; readonly lifetimeMs?: number };

export interface Cors {
  /** `*` stands for any text. */
  readonly origins: readonly string[];
  readonly methods: readonly string[];
  readonly headers: readonly string[];
  readonly exposeHeaders: readonly string[];
  readonly credentials: boolean;
  readonly maxAgeSeconds: number;
}

export interface Respond {
  readonly type: "respond";
  readonly status: number;
  readonly body?: string;
  /** Left out if it stands in for a rule that cannot be served, or for no rule at all. */
  readonly why?: "fixed" | "ambiguous-path" | "login" | "lost-guard" | "not-copied" | "unguardable";
  /** The TrafficPolicy whose login has this path. */
  readonly login?: string;
}

/** For a Host outside an HTTPS listener's hostname: 421 if another listener on the port has it, and otherwise 404. */
export interface Disown {
  readonly type: "disown";
  readonly port: number;
}

export type PathChange =
  /** Replaces the whole path, or the prefix that matched. A prefix's replacement has no final slash either. */
  | { readonly type: "full" | "prefix"; readonly value: string }
  /** Replaces a path that the whole pattern matches. `\1` in the value is its first group. */
  | { readonly type: "regex"; readonly value: string; readonly pattern: string };

export interface Header {
  readonly name: string;
  readonly value: string;
  /** Stands in for the value. */
  readonly from?: "ClientAddress" | "Host" | "Port" | "Scheme" | "RequestID";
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

/** As in "HTTPRoute default/web". */
export function objectOf({ kind, object }: Origin): string {
  return `${kind} ${object}`;
}

/** As in "HTTPRoute default/web, rule admin". */
export function describeOrigin({ kind, object, section }: Origin): string {
  return `${kind} ${object}, ${kind.endsWith("Route") ? "rule" : "listener"} ${section}`;
}

/** Each rule's name, or else its index. An index is in brackets where it is another rule's name, so that no two are alike. */
export function ruleNames(rules: readonly { readonly name?: string }[] = []): string[] {
  const given = rules.map(({ name }) => name);
  return given.map((name, index) => {
    // The standard CRDs admit two rules with one name.
    if (name !== undefined) return given.indexOf(name) === index ? name : `[${index}]`;
    return given.includes(String(index)) ? `[${index}]` : String(index);
  });
}

/** How a rule is known in Envoy's configuration, logs and metrics. */
export function nameOf({ kind, object, section }: Origin): string {
  return `${kind}/${object}/${section}`;
}

export function checksOf(rule: HttpRule, { gatewayWide }: Pick<VirtualHost, "gatewayWide">): readonly Check[] {
  return rule.checks ?? gatewayWide?.checks ?? [];
}
