// The IR of HTTP and gRPC routing: virtual hosts and their rules. The translator has already put each host's rules in
// order and applied all policies to them, so Envoy and `postern explain` only need to take the first rule that matches.
import type { Lockable } from "../../api/v1alpha1/traffic-policy/locks.ts";
import { isRoute, keyOf, type ObjectRef, titleOf } from "../object/ref.ts";
import type { Check } from "./access.ts";
import type { Defaulted } from "./defaulted.ts";
import type { GatewayWide, Shaping } from "./shaping.ts";
import type { ResponseChanges } from "./responses.ts";
import type { Template } from "./template.ts";
import type { Slashes } from "./slashes.ts";

/** Shares of requests are counted in parts per million, as Envoy counts them. */
export const MILLION = 1_000_000;

/** The rules for one hostname on one filter chain. It becomes an Envoy VirtualHost. */
export interface VirtualHost {
  readonly gateway: string;
  /** The name of the route configuration that it is in, which is that of its filter chain. */
  readonly routeConfiguration: string;
  /** The Gateway API listener that it belongs to. */
  readonly origin: Origin;
  /** A hostname, a wildcard such as `*.example.com`, or `*`. A request goes to the most specific, and to no other. */
  readonly hostname: string;
  /** Whether each rule has metrics of its own. */
  readonly ruleMetrics: boolean;
  /** The listener's ExternalAuth filters, which run before a rule is chosen. */
  readonly auth?: readonly ExternalAuth[];
  readonly gatewayWide?: GatewayWide;
  /** The response headers that policies lock on its listener. They are set or removed after every other change. */
  readonly lockedHeaders?: HeaderChanges;
  /**
   * A more specific HTTPS listener has this hostname, so requests get 421. The exception is a connection that was made
   * for the hostname before that listener came: one more request on it is served by this host's rules,
   * and then it is closed.
   */
  readonly misdirected?: boolean;
  /** Browsers may send it the cookies of an OIDC login, its own or another host's. They are kept from its backends. */
  readonly getsLoginCookies?: boolean;
  /** The first rule that matches takes the request. If none does, it gets 404. */
  readonly rules: readonly HttpRule[];
}

/** The object that a part of the IR came from, and the rule or listener in that object. */
export interface Origin extends ObjectRef {
  /** A listener's name, or what `ruleNames` gives a rule. */
  readonly section: string;
}

/**
 * One match, and what to do with its requests. A route's rule gives one for each of its matches, and the translator
 * adds others, such as redirects to HTTPS. Of the fields of `Shaping`,
 * it has only those that differ from the Gateway's.
 */
export interface HttpRule extends Shaping, ResponseChanges {
  readonly origin: Origin;
  readonly match: HttpMatch;
  /** The original match, which decides the rule's precedence. It is set only if Postern has widened `match`. */
  readonly ranksAs?: HttpMatch;
  readonly action: Forward | Redirect | Respond | RejectHost;
  readonly requestHeaders?: HeaderChanges;
  readonly responseHeaders?: HeaderChanges;
  readonly cors?: Cors;
  readonly session?: Session;
  readonly slashes?: Slashes;
  /** The value of Strict-Transport-Security. The translator also puts it in `responseHeaders` on HTTPS listeners. */
  readonly hsts?: string;
  /**
   * The rule's ExternalAuth filters. The list is empty for a protected rule that cannot be served and only answers with
   * an error: that keeps it counting as protected.
   */
  readonly auth?: readonly ExternalAuth[];
  /**
   * Set on a rule of a route that is over its namespace's budget, and so answers with an error and runs no access
   * check: the keys of the policies whose checks it had. Their exemptions still hold.
   */
  readonly unenforcedPolicies?: readonly string[];
  /** Headers that are removed before `auth` runs, since a server there may set them. */
  readonly removedBeforeAuth?: readonly string[];
  /** The keys of the TrafficPolicies that apply to it, widest first. */
  readonly policies?: readonly string[];
  /** For each locked setting, the key of the widest policy that locks it. The other fields already keep to the locks. */
  readonly locks?: { readonly [Setting in Lockable]?: string };
  /**
   * The `policies` that do not target this rule. They apply because their own target, now renamed or deleted, used to
   * take these requests.
   */
  readonly inherited?: readonly string[];
  /** All its access checks, the Gateway's included, which run before `auth`. Left out if it has just the Gateway's. */
  readonly checks?: readonly Check[];
  /** The names of the inherited checks that it skips, which their policies' `exemptNamespaces` allow. */
  readonly skippedChecks?: readonly string[];
  /**
   * Set on a rule that takes only requests which a backend could read as those of this stricter rule, such as
   * `/%61dmin` for `/admin`. It has that rule's checks, or refuses the requests.
   */
  readonly readAs?: Origin;
  /**
   * Set on a rule that answers 400 to other spellings of a stricter rule's paths. It is used when the namespace's
   * memory budget has no room for the `readAs` rules that would check those requests.
   */
  readonly insteadOfCopy?: boolean;
  /**
   * The older, protected rules of other namespaces that keep their requests although this rule would have precedence.
   * `policy` is set if the reason is a policy that the older rule has and this one lacks.
   */
  readonly yieldsTo?: readonly { readonly origin: Origin; readonly policy?: string }[];
  /**
   * The redirect that a policy asks for. The translator adds a rule for it wherever the host is also served over HTTPS.
   */
  readonly httpsRedirect?: HttpsRedirect;
}

/** A TrafficPolicy's redirect from plain HTTP to HTTPS. */
export interface HttpsRedirect {
  readonly status: Redirect["status"];
  /** The port to send clients to, if it is not the HTTPS listener's. */
  readonly port?: number;
  readonly dropsTrailingSlash?: boolean;
  /** The paths under `ACME_PREFIX` are redirected too. */
  readonly includesAcme?: boolean;
}

/**
 * The paths on which a certificate authority checks a hostname over plain HTTP,
 * and which are never redirected to HTTPS.
 */
export const ACME_PREFIX = "/.well-known/acme-challenge/";

/** The conditions that a request must all meet. */
export interface HttpMatch {
  /** A prefix matches whole segments and has no final slash, so the empty one matches every path. */
  readonly path: { readonly type: "exact" | "prefix" | "regex"; readonly value: string };
  readonly method?: string;
  readonly headers?: readonly ValueMatch[];
  readonly queryParams?: readonly ValueMatch[];
  /**
   * Conditions that Postern adds, on headers or on `:path`, which has the query too. They do not count for precedence.
   */
  readonly also?: readonly ValueMatch[];
  /** It matches only gRPC requests. The lengths of the service and the method give its precedence. */
  readonly grpc?: { readonly serviceLength: number; readonly methodLength: number };
  /** `also` limits it to gRPC-Web calls, which its backends get as gRPC. */
  readonly grpcWeb?: boolean;
  /**
   * If set, this matches the CORS preflights for the requests that the other fields describe, and not those requests.
   */
  readonly preflight?: boolean;
  /** It matches only if the client used plain HTTP, and the path does not begin with `ACME_PREFIX`. */
  readonly insecure?: boolean;
  /** With `insecure`, it matches the paths under `ACME_PREFIX` too. */
  readonly includesAcme?: boolean;
  /**
   * Envoy draws one random number below a million for each request. This matches only if that number is below `upTo`,
   * which splits the requests of one match among several rules by weight.
   */
  readonly upTo?: number;
}

/** A condition on one header or query parameter. */
export interface ValueMatch {
  readonly name: string;
  readonly type: "exact" | "regex";
  readonly value: string;
  /** The condition holds if the value does not match. It is only for a header that every request has. */
  readonly inverted?: boolean;
}

/** The action that sends a request to a backend. */
export interface Forward {
  readonly type: "forward";
  /** The weighted backends. A request for one that is invalid gets 500, or UNAVAILABLE if it is gRPC. */
  readonly shares: readonly WeightedBackend[];
  /** Replaces the request's Host. */
  readonly hostname?: string;
  /** A policy's `backendHost`: the Host for the backend, unless `hostname` is set. */
  readonly backendHost?: Template;
  /** The status for the share of an invalid backend, if it is not the route kind's. */
  readonly invalidStatus?: 503;
  /** The status for a backend that refuses or closes the connection, if it is not 503. */
  readonly unreachableStatus?: 502;
  readonly path?: PathChange;
  readonly mirrors?: readonly Mirror[];
  /** How long the whole request may take. Left out for no limit. */
  readonly timeoutMs?: number;
  /** How long the request may pass no data, or 0 for no limit. Left out for the listener's `requestIdleMs`. */
  readonly idleMs?: number;
  /**
   * The shortest idle timeout that fits the rule's own timeouts. Only the translator sees it: when the rule is put on a
   * host, a shorter `idleMs` is raised to it, and this field is removed.
   */
  readonly leastIdleMs?: number;
  readonly hashKey?: HashKey;
  readonly retry: Defaulted<Retry>;
  /** One of its backends has a retry budget. A request that the budget denies a retry gets 503. */
  readonly budgeted?: boolean;
}

/** The part of a request whose hash chooses the endpoint, for backends with consistent hashing. */
export type HashKey =
  | { readonly type: "client" }
  | { readonly type: "header" | "cookie" | "queryParam"; readonly name: string };

/** One of the backends among which a rule splits its traffic. */
export interface WeightedBackend {
  /** The backend's name. Left out if its backendRef is invalid. */
  readonly backend?: string;
  /** The backend's `baseName`, or its name if it has none. Rules that have the same one reach the same servers. */
  readonly baseName?: string;
  /** Set if `backend` speaks HTTP/2: the two backends that an upgrade tries in turn, one for each version of HTTP. */
  readonly upgrades?: readonly string[];
  /** The backend's share of the traffic, relative to the others. It is always positive. */
  readonly weight: number;
}

/** The action that redirects. Each part of the URL that is left out stays as it is in the request. */
export interface Redirect {
  readonly type: "redirect";
  readonly status: 301 | 302 | 303 | 307 | 308;
  readonly scheme?: "http" | "https";
  readonly hostname?: string;
  readonly port?: number;
  /** `port` is the scheme's default. It replaces the port of the Host, and is left out of Location. */
  readonly isPortImplied?: boolean;
  /** Location loses a slash at its very end. */
  readonly dropsTrailingSlash?: boolean;
  readonly path?: PathChange;
}

/** A backend that gets copies of some of a rule's requests. Its answers are ignored. */
export interface Mirror {
  readonly backend: string;
  readonly perMillion: number;
}

/** When a request is retried. One that no backend received is always retried. */
export interface Retry {
  /** The most tries after the first. */
  readonly attempts: number;
  /** The backend's status codes that are retried too. */
  readonly codes: readonly number[];
  /** A request is also retried if the backend closes the connection without an answer. */
  readonly onReset?: boolean;
  readonly backoffMs?: number;
  /** How long each try may take. One that takes longer is retried too. */
  readonly perTryMs?: number;
}

/**
 * The most ExternalAuth filters of a listener, and again of a rule.
 * Each needs a slot in the HTTP filter chain, used or not.
 */
export const MAX_AUTH_CHECKS = 2;

/** An ExternalAuth filter: a request goes on only if the server at this backend allows it. */
export interface ExternalAuth {
  readonly backend: string;
  readonly protocol: "http" | "grpc";
  /** It is put before the request's path when an HTTP server is asked. */
  readonly pathPrefix: string;
  /** The headers that the server gets beyond Host and Authorization. Over gRPC, an empty list means every header. */
  readonly requestHeaders: readonly string[];
  /** The headers that are copied from the server's answer into the request. */
  readonly responseHeaders: readonly string[];
  /**
   * Headers that are not sent to the server, because it would take them for a verified identity and nothing has
   * verified them on this rule.
   */
  readonly withheld?: readonly string[];
  /** Set if the server gets the request's body too. A larger body gets 413. */
  readonly maxBodyBytes?: number;
}

/** The header or cookie that keeps a client on one endpoint. */
export type Session =
  | { readonly type: "header"; readonly name: string }
  | ({ readonly type: "cookie"; readonly name: string; readonly path: string } & CookieAttributes);

/** The optional attributes of a session's cookie. It is always HttpOnly, and Secure over HTTPS. */
export interface CookieAttributes {
  readonly lifetimeMs?: number;
  readonly domain?: string;
  readonly sameSite?: string;
  readonly secure?: boolean;
}

/** Which pages of other origins may call a rule, and how. */
export interface Cors {
  /** The allowed origins, in which `*` stands for any text. */
  readonly origins: readonly string[];
  readonly methods: readonly string[];
  readonly headers: readonly string[];
  readonly exposeHeaders: readonly string[];
  readonly credentials: boolean;
  readonly maxAgeSeconds: number;
}

/** The action by which the proxy answers by itself. */
export interface Respond {
  readonly type: "respond";
  readonly status: number;
  readonly body?: string;
  /** Where it redirects to, as the policy has it. The rule's `responseHeaders` set the header. */
  readonly location?: string;
  /** Location loses a slash at its very end. */
  readonly dropsTrailingSlash?: boolean;
  /**
   * Why the proxy answers, which commands print. Left out for a rule that cannot be served, and where no rule matches.
   * - `fixed`: a TrafficPolicy's `respond`.
   * - `last-resort`: the same, for the requests that no other rule for the hostname takes.
   * - `ambiguous-path`: a backend could read the path as that of a stricter rule.
   * - `https-only`: a policy locks the redirect to HTTPS, and the host has no HTTPS to redirect to.
   * - `login`: the path belongs to an OIDC login, whose check answers first.
   * - `lost-guard`: the budget has no room for a route that kept requests out, and this rule would get them.
   * - `not-copied`: the rule keeps requests out, and the budget has no room to copy it into this host.
   * - `unguardable`: the budget has no room for the rules that would keep a stricter rule's requests from this one.
   */
  readonly why?:
    | "fixed"
    | "last-resort"
    | "ambiguous-path"
    | "https-only"
    | "login"
    | "lost-guard"
    | "not-copied"
    | "unguardable";
  /** The TrafficPolicy whose login has this path. */
  readonly login?: string;
}

/**
 * The action for a Host outside an HTTPS listener's hostname: 421 if another listener on the port has it,
 * and otherwise 404.
 */
interface RejectHost {
  readonly type: "disown";
  readonly port: number;
}

/** How a rewrite or a redirect changes the path. */
export type PathChange =
  /** Replaces the whole path, or the prefix that matched. A prefix's replacement has no final slash either. */
  | { readonly type: "full" | "prefix"; readonly value: string }
  /** Replaces a path that the whole pattern matches. `\1` in the value is its first group. */
  | { readonly type: "regex"; readonly value: string; readonly pattern: string };

/** A header to set or to add. */
export interface Header {
  readonly name: string;
  readonly value: string;
  /** Takes the value from the request. `value` is then only a placeholder for printing. */
  readonly from?: "ClientAddress" | "Host" | "Port" | "Scheme" | "RequestID";
  /** Set if `value` is a template: its parts. */
  readonly template?: Template;
  /** A header of this name that is there already stays. */
  readonly ifAbsent?: boolean;
}

/** Changes to the headers of a request or a response. `set` replaces any of that name, and `add` keeps them. */
export interface HeaderChanges {
  readonly set: readonly Header[];
  readonly add: readonly Header[];
  readonly remove: readonly string[];
}

/** Returns a rule that gives every request the same status. */
export function answerAll(origin: Origin, status: number): HttpRule {
  return { origin, match: { path: { type: "prefix", value: "" } }, action: { type: "respond", status } };
}

/** Returns an origin as people read it, such as "HTTPRoute default/web, rule admin". */
export function describeOrigin(origin: Origin): string {
  return `${titleOf(origin)}, ${isRoute(origin) ? "rule" : "listener"} ${origin.section}`;
}

/**
 * Returns a distinct name for each of a route's rules: its own name, or else its index. The index is in brackets if the
 * name is taken, so the rules named "1" and nothing become `1` and `[1]`.
 */
export function ruleNames(rules: readonly { readonly name?: string }[] = []): string[] {
  const given = rules.map(({ name }) => name);
  return given.map((name, index) => {
    // The standard CRDs admit two rules with one name.
    if (name !== undefined) return given.indexOf(name) === index ? name : `[${index}]`;
    return given.includes(String(index)) ? `[${index}]` : String(index);
  });
}

/** Returns the name of a rule in Envoy's configuration, logs and metrics, such as "HTTPRoute/default/web/admin". */
export function nameOf(origin: Origin): string {
  return `${origin.kind}/${keyOf(origin)}/${origin.section}`;
}

/** Returns the access checks that a rule's requests must pass on a host. */
export function checksOf(rule: HttpRule, { gatewayWide }: Pick<VirtualHost, "gatewayWide">): readonly Check[] {
  return rule.checks ?? gatewayWide?.checks ?? [];
}

/** A route configuration with so many hosts that a proxy may hold it in shards, which changes nothing in its routing. */
export interface LargeRouteConfiguration {
  /** False if its wildcard hosts are too heavy for every shard to have a copy. */
  readonly hasShards: boolean;
  /** Whether a proxy that has it whole should switch to the shards. If not, each proxy keeps the form that it has. */
  readonly startsSharding: boolean;
}
