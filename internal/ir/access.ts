// How access rules reach a proxy. One policy's rules make an *access listener*, an internal Envoy listener that routes
// can call for each request, as an ext_authz server. A route has only a `Check`, which names it. The xDS encoder then
// saves that call where it can, by putting the rules in the route itself (xds/encode/access/placement.ts). The rules
// are in access-rules.ts.
import type { NamespacedName, ObjectRef } from "../object/ref.ts";
import { ACCESS_RULE_TRAITS, type AccessRuleKind, type AccessRules } from "./access-rules.ts";

/**
 * The most checks that one route rule can have, from all the policies above it.
 */
export const MAX_CHECKS = 6;

/** Begins the name of each policy's access listener, and of nothing else. */
export const ACCESS_LISTENER_PREFIX = "policy:";

/** Begins the name of an access listener that has only a policy's IP list, whose requests the policy's metrics count elsewhere. */
export const IP_LIST_PREFIX = "ip-list:";

/** Begins the name of an access listener that runs one alternative of a policy with `satisfy: Any`. */
export const ALTERNATIVE_PREFIX = "alternative:";
/** Begins the name of each credential store. */
export const STORE_PREFIX = "credentials:";

/**
 * One policy's access rules on one Gateway. They are kept apart from the routes, so that an edit of the rules or their
 * Secrets translates no route again.
 *
 * A *credential store* has this type too. It holds one long list of users or keys,
 * and only other access listeners ask it.
 */
export interface AccessListener extends AccessRules {
  readonly gateway: string;
  /** The name of the listener, and of the backend that leads to it. */
  readonly name: string;
  /** The key of the TrafficPolicy. It is empty for a credential store, which many policies may share. */
  readonly policy: string;
  /** The TrafficPolicy, or for a credential store the Secret. It is named if a proxy rejects the access listener. */
  readonly owner: ObjectRef;
  /** Set for a credential store: the Secret whose list it holds. */
  readonly secret?: NamespacedName;
  /**
   * By kind of rule, the name of the credential store that checks it. The proxies then do not get this listener's copy
   * of the list.
   */
  readonly stores?: { readonly [Kind in AccessRuleKind]?: string };
  /**
   * Set with `rateLimits`: the name of the *limiter*, the listener that keeps their counts. It stays the same whichever
   * other rules the policy has. If the policy has no others, the limiter is this listener itself.
   */
  readonly limiter?: string;
  /** Set if a rule is invalid, so that the listener fails closed. Every request that is not exempt then gets 500. */
  readonly closed?: boolean;
  /** The status to answer with instead while it is closed. */
  readonly closedStatus?: number;
  /**
   * Set if one of several rules is enough: by kind, the name of the access listener that runs that rule alone. This one
   * then asks those in turn.
   */
  readonly alternatives?: { readonly [Kind in AccessRuleKind]?: string };
  /** Set if a rule needs the policy service: the token that shows the service who is asking. */
  readonly serviceToken?: string;
  /** Set if a rate limit is shared: the token that lets this Gateway's proxies use the counts of the policy's namespace. */
  readonly limitToken?: string;
  /** Set with that token: the longest that a request waits for one shared limit's answer. */
  readonly limitTimeoutMs?: number;
  /** The claims that the policy's rate limits count by, which the rule that verifies a token must pass on. */
  readonly countedClaims?: readonly (readonly string[])[];
  /** The paths that skip the rules, as prefixes of whole segments, without a final slash. */
  readonly exemptPaths: readonly string[];
  /** The headers in which the rules pass on who the client is, in lower case. A client's own copies are removed. */
  readonly identityHeaders: readonly string[];
}

/** Whether the access listener has only rate limits, so that its limiter does all its work. */
export function isOnlyLimiter({ name, limiter }: Pick<AccessListener, "name" | "limiter">): boolean {
  return name === limiter;
}

/** What a route rule knows of an access listener that its requests must pass. It holds no secret and no limit. */
export interface Check {
  /** The name of the access listener. */
  readonly name: string;
  /** The key of the TrafficPolicy. */
  readonly policy: string;
  readonly policyNamespace: string;
  /** The kinds of rule that the policy has, including any that cannot be used. */
  readonly kinds: readonly AccessRuleKind[];
  /**
   * The headers that say who the client is, in lower case.
   * The backend gets the access listener's value for each, or none.
   */
  readonly identityHeaders: readonly string[];
  /**
   * The headers that hold the passwords and keys that are checked, in lower case. No server behind the check gets them.
   */
  readonly credentialHeaders: readonly string[];
  /** The forward auth server, with the identity headers that the policy's other rules set before it is asked. */
  readonly authServer?: {
    readonly backend: string;
    /** The Service or XBackend that the policy's backendRef names. */
    readonly object: NamespacedName;
    readonly identityHeaders: readonly string[];
  };
  /**
   * Headers that are not sent to `authServer`, because it would take them for a verified identity and nothing has
   * verified them on this rule.
   */
  readonly withheld?: readonly string[];
  /** Set if the policy has a shared rate limit, whose state the response is to describe. */
  readonly sharesLimits?: boolean;
  /** Set if a request need pass only one of the rules of `ALTERNATIVE_KINDS`. */
  readonly satisfiedByAny?: boolean;
  /** The domain to whose hosts a browser sends the cookies of the policy's OIDC login. */
  readonly cookieDomain?: string;
  /**
   * How many characters at the start of the path the route rule rewrites. An exempt path must be longer, or the backend
   * could not tell it from another.
   */
  readonly rewritten?: number;
  /**
   * If set, plain HTTP gets 403, except on an exempt path, so that no credential is asked for or accepted in the clear.
   */
  readonly httpsOnly?: boolean;
}

/** Whether the check keeps some clients out altogether, which a rate limit does not. */
export function restricts({ kinds }: Check): boolean {
  return kinds.some((kind) => ACCESS_RULE_TRAITS[kind].restricts);
}

/** Whether clients send a password, key, token or session cookie to pass rules of these kinds. */
export function takesCredentials(kinds: Check["kinds"]): boolean {
  return kinds.some((kind) => ACCESS_RULE_TRAITS[kind].takesCredentials);
}

/** Whether the check has an OIDC login, whose cookies must be kept from backends. */
export function isLogin({ kinds }: Check): boolean {
  return kinds.includes("oidc");
}

/**
 * Returns the headers that hold a password or a key after these checks have run. A header that a check overwrites with
 * the client's identity is not among them.
 */
export function consumedCredentialHeaders(checks: readonly Check[]): string[] {
  const consumed = new Set<string>();
  for (const { credentialHeaders, identityHeaders } of checks) {
    for (const name of credentialHeaders) consumed.add(name);
    for (const name of identityHeaders) consumed.delete(name);
  }
  return [...consumed];
}
