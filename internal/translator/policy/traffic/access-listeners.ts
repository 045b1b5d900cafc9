// Turns the translated access rules of one TrafficPolicy (`ip`, `jwt`, `rateLimits` and so on) into two things. The
// *access listener* is an internal Envoy listener that runs the rules, and that routes call as an ext_authz server. The
// *check* is what a route holds to name that listener. What differs by kind of rule is in access/rules.ts.
import { uniq } from "es-toolkit";
import type { TrafficPolicySpec } from "../../../../api/v1alpha1/traffic-policy.ts";
import { ACCESS_LISTENER_PREFIX, type AccessListener, type Check } from "../../../ir/access.ts";
import { type AccessRuleKind, type AccessRules, pathsAnsweredBy } from "../../../ir/access-rules.ts";
import { type Backend, withoutDots } from "../../../ir/backend.ts";
import { Problem } from "../../../object/problem.ts";
import { isRoute, keyOf, type NamespacedName, type ObjectRef, refTo } from "../../../object/ref.ts";
import { trimSlash } from "../../route/http/matches.ts";
import { type CredentialStore, credentialStores, secretInName } from "../access/credential-stores.ts";
import { alternativeKinds, alternativeListener } from "../access/alternatives.ts";
import { RESERVED_HEADER } from "../access/headers.ts";
import { ACCESS_RULES } from "../access/rules.ts";
import { type CheckedPolicy, isAccessRule, type Setting } from "./checked-policy.ts";

/** The part of a listener's name that says that it has valid rate limits. */
const LIMITS = "limits";

/** An access listener, before it is placed on the Gateways whose routes use it. */
export type AccessListenerDefinition = Omit<AccessListener, "gateway">;

/**
 * A policy's check on one target, with what the translator needs to apply it to the routes there. It holds no secret
 * and no limit, so that editing those translates no route again.
 */
export interface AttachedCheck {
  readonly check: Check;
  /** The namespaces whose policies may skip the check, with `skipInheritedAccess`. */
  readonly exemptNamespaces: readonly string[];
  /** The backend that leads to the access listener, and the backends that the listener calls. */
  readonly backends: readonly Backend[];
  /** The paths that the access listener answers itself, which must therefore be routed to it. */
  readonly ownPaths: readonly string[];
  /**
   * Whether a rate limit counts by a header or by the user. Another policy on the target may verify that,
   * so this check comes later.
   */
  readonly countsByHeader: boolean;
  /** Whether the policy's target is a listener, a route or a rule, and not a whole Gateway or ListenerSet. */
  readonly namesTarget: boolean;
  /** Whether the target is a route or a rule, and not a Gateway, a ListenerSet or a listener. */
  readonly ofRoute: boolean;
}

/**
 * Builds a policy's access listener, and its check on `target`. `settings` are the policy's access rules in the order
 * in which they run, including the invalid ones, whose value is a `Problem`.
 *
 * In the result, the policy's access listener is followed by its *credential stores*: further internal listeners, each
 * of which holds one long list of users or API keys for all the policies that name the same Secret.
 */
export function translateAccessListener(
  policy: CheckedPolicy,
  settings: readonly Setting[],
  target: ObjectRef,
): { accessListeners: AccessListenerDefinition[]; attachedCheck: AttachedCheck } {
  const { metadata, spec } = policy;
  const kinds = settings.map(({ field }) => field).filter(isAccessRule);
  const usable = settings.filter(({ value }) => !(value instanceof Problem));
  const rules: AccessRules = Object.fromEntries(usable.map(({ field, value }) => [field, value]));
  const stores = credentialStores(policy, rules);
  const isClosed = usable.length < settings.length;
  const eitherOf = alternativeKinds(spec.satisfy, kinds);
  const name = accessListenerName(metadata, kinds, rules, stores) + (eitherOf.length > 0 ? "+any" : "");
  const identityHeaders = listHeaders("identityHeaders", spec, kinds);
  const calledBackends = usable.flatMap((setting) => setting.backends);

  const countedClaims = rules.rateLimits?.flatMap(({ claim }) => (claim ? [claim] : [])) ?? [];

  const whole: AccessListenerDefinition = {
    name,
    policy: keyOf(metadata),
    owner: refTo("TrafficPolicy", metadata),
    ...(stores.size > 0 && { stores: Object.fromEntries([...stores].map(([kind, store]) => [kind, store.name])) }),
    // The limiter is the internal listener that keeps the rate limits' counters.
    ...(rules.rateLimits && { limiter: `${namePrefix(metadata)}+${LIMITS}` }),
    ...(countedClaims.length > 0 && { countedClaims }),
    // If any rule is invalid, the listener fails closed: it answers 500 to every request that is not exempt.
    closed: isClosed || undefined,
    closedStatus: isClosed ? closedStatus(spec, rules) : undefined,
    exemptPaths: spec.exemptPaths?.map(trimSlash) ?? [],
    identityHeaders,
    ...rules,
  };
  const alternatives = new Map(
    (isClosed ? [] : eitherOf).map((kind) => [
      kind,
      alternativeListener(whole, kind, listHeaders("identityHeaders", spec, [kind])),
    ]),
  );
  const accessListener =
    alternatives.size > 0
      ? {
          ...whole,
          alternatives: Object.fromEntries([...alternatives].map(([kind, listener]) => [kind, listener.name])),
        }
      : whole;

  const check: Check = {
    name,
    policy: accessListener.policy,
    policyNamespace: metadata.namespace,
    kinds,
    identityHeaders,
    credentialHeaders: listHeaders("credentialHeaders", spec, kinds),
    authServer: forwardAuthServer(spec, kinds, rules, calledBackends),
    sharesLimits: rules.rateLimits?.some(({ shared }) => shared) || undefined,
    satisfiedByAny: eitherOf.length > 0 || undefined,
    cookieDomain: spec.oidc?.cookieDomain,
  };
  const backends = [
    internalBackend(name, refTo("TrafficPolicy", metadata)),
    ...[...stores.values()].map((store) => internalBackend(store.name, refTo("Secret", store.secret))),
    ...[...alternatives.values()].map((listener) => internalBackend(listener.name, listener.owner)),
    ...calledBackends,
  ];
  return {
    accessListeners: [accessListener, ...stores.values(), ...alternatives.values()],
    attachedCheck: {
      check,
      exemptNamespaces: spec.exemptNamespaces ?? [],
      backends,
      ownPaths: pathsAnsweredBy(rules),
      countsByHeader: (spec.rateLimits ?? []).some(({ header, user }) => header ?? user),
      namesTarget: isRoute(target) || target.section !== undefined,
      ofRoute: isRoute(target),
    },
  };
}

/**
 * Returns the access listener's name, such as "policy:default:staff+ip-limits-jwt".
 *
 * The name lists the kinds of rule, so a change of kinds makes a new listener. Otherwise, when a rule moves to another
 * policy, LDS would remove it from this listener before RDS made the routes call the other one. The name also says
 * whether the listener calls a limiter or a credential store, so that it is never updated in place to call a listener
 * that the proxy does not have yet.
 */
function accessListenerName(
  policy: NamespacedName,
  kinds: readonly AccessRuleKind[],
  rules: AccessRules,
  stores: ReadonlyMap<AccessRuleKind, CredentialStore>,
): string {
  const parts = kinds.map((kind) => {
    // If the policy has only rate limits, the name equals the limiter's, and one listener does both jobs.
    if (kind === "rateLimits" && rules.rateLimits) return LIMITS;
    const store = stores.get(kind);
    return store ? `${kind}@${secretInName(store.secret)}` : kind;
  });
  // A colon cannot take the place of "+": Envoy's stats turn it into the underscore that stands for a dot in the
  // policy's name.
  return `${namePrefix(policy)}+${parts.join("-")}`;
}

/** The status of a closed listener, if it is not 500. Without its CAs, no client's certificate can be valid. */
function closedStatus(spec: TrafficPolicySpec, usable: AccessRules): number | undefined {
  if (spec.clientCertificate && !usable.clientCertificate) return 403;
  return spec.statusCodes?.invalid === 503 ? 503 : undefined;
}

function namePrefix({ namespace, name }: NamespacedName): string {
  return `${ACCESS_LISTENER_PREFIX}${namespace}:${withoutDots(name)}`;
}

/**
 * Returns the identity headers (which tell the backend who the client is) or the credential headers (which carry
 * passwords and keys) of the rules of these kinds, each once and in lower case. Reserved headers are left out.
 */
function listHeaders(
  list: "identityHeaders" | "credentialHeaders",
  spec: TrafficPolicySpec,
  kinds: readonly AccessRuleKind[],
): string[] {
  const names = kinds.flatMap(<Kind extends AccessRuleKind>(kind: Kind) => {
    const ruleSpec = spec[kind];
    return ruleSpec ? (ACCESS_RULES[kind][list]?.(ruleSpec) ?? []) : [];
  });
  return uniq(names.flatMap((name) => (name && !RESERVED_HEADER.test(name) ? name.toLowerCase() : [])));
}

/** Describes the server of a valid `forwardAuth` rule, with the identity headers that the rules before it set. */
function forwardAuthServer(
  spec: TrafficPolicySpec,
  kinds: readonly AccessRuleKind[],
  { forwardAuth }: AccessRules,
  calledBackends: readonly Backend[],
): Check["authServer"] {
  const server = calledBackends.find(({ name }) => name === forwardAuth?.server.backend);
  if (!server || !("ref" in server.target)) return undefined;
  const earlierKinds = kinds.slice(0, kinds.indexOf("forwardAuth"));
  return {
    backend: server.name,
    object: server.target.ref,
    identityHeaders: listHeaders("identityHeaders", spec, earlierKinds),
  };
}

/** Returns the backend (Envoy cluster) that leads to the internal listener of the same name. */
function internalBackend(name: string, ref: ObjectRef): Backend {
  return { name, protocol: "http1", target: { type: "accessListener", ref } };
}

/**
 * Whether TCP, TLS or UDP traffic may be served under a policy with rules of these kinds. If not, the traffic is
 * refused. Only `ip` can be enforced there, and not on UDP. Every other kind needs HTTP: a policy for a whole Gateway
 * is taken to mean such a rule for HTTP alone, but under one that names the listener or the route (`namesTarget`) the
 * traffic is refused.
 */
export function canServeStream(isUdp: boolean, kinds: Check["kinds"], namesTarget: boolean): boolean {
  return kinds.every((kind) => (kind === "ip" ? !isUdp : !namesTarget));
}
