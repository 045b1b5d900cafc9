// Works out the `EffectivePolicy` of a Gateway, a listener, a route or a rule: its own TrafficPolicies together with
// all that it inherits from the less specific ("wider") of those levels. Envoy uses only the most specific settings of
// a filter and merges nothing, so each rule's whole policy has to be worked out here.
//
// A *check* is a route's reference to the access rules of one policy, such as `jwt` or `ip`; the field `guards` lists
// them. An *identity header* is one in which a check tells the backend who the client is.
import { partition } from "es-toolkit";
import type { GatewayListener } from "../../../../api/gateway/types.ts";
import { MAX_CHECKS, takesCredentials } from "../../../ir/access.ts";
import type { Backend } from "../../../ir/backend.ts";
import type { GatewayWide } from "../../../ir/shaping.ts";
import { Field } from "../../../object/field.ts";
import { type Problem, unsupported } from "../../../object/problem.ts";
import type { ObjectRef } from "../../../object/ref.ts";
import type { AttachedCheck } from "./access-listeners.ts";
import type { Lock } from "./locks.ts";
import { mergeSettings, shapingFields } from "./settings/apply.ts";
import type { PolicySettings } from "./settings/table.ts";
import { withinLocks } from "./within-locks.ts";

/**
 * What is wrong with a policy. An `Incomplete` one is applied without its broken setting. The targets of an `Invalid`
 * one fail closed, as do those of a `Pending` one, which waits for OIDC discovery.
 */
export type PolicyFault = "Invalid" | "Pending" | "Incomplete";

/** A policy's `httpsRedirect: { enabled: false }` that has no effect, since a wider policy asks for credentials. */
export interface KeptRedirect {
  /** The key of the policy that tried to turn the redirect off. */
  readonly policy: string;
  /** The key of the policy that asks for credentials. */
  readonly wider: string;
}

/**
 * Everything that TrafficPolicies apply to one Gateway, listener, route or rule. Code passes undefined if none applies.
 */
export interface EffectivePolicy {
  /** The policies that apply, widest first. */
  readonly policies: readonly { readonly key: string; readonly namespace: string; readonly fault?: PolicyFault }[];
  /** The access checks that requests must pass, in order: one for each policy with access rules. */
  readonly guards: readonly AttachedCheck[];
  /** The checks of wider policies that `skipInheritedAccess` took away. */
  readonly skippedChecks?: readonly AttachedCheck[];
  /**
   * Headers that are removed if a client sends them: those that a broken `requestHeaders` was to replace, and the
   * identity headers of the checks on the route's other rules and listeners.
   */
  readonly forbiddenHeaders?: readonly string[];
  /** Set if the listener has ExternalAuth filters: the headers that their servers may set, in lower case. */
  readonly listenerIdentityHeaders?: readonly string[];
  /** The settings other than access rules. */
  readonly settings: PolicySettings;
  /**
   * Set if the idle timeout comes from a policy on the route or rule itself.
   * A rule's own timeouts then do not raise it.
   */
  readonly routeSetsIdle?: boolean;
  /** The attempts to turn the HTTPS redirect off that were ignored. */
  readonly keptRedirects?: readonly KeptRedirect[];
  /** The settings that narrower policies and routes cannot loosen, widest first. */
  readonly locks?: readonly Lock[];
  /** A problem for each setting of these policies that a wider one's lock overrides. */
  readonly overridden?: readonly Problem[];
  /** The backends that `settings` name, such as the server of an error page. */
  readonly backends: readonly Backend[];
  /** Why no rule of any kind of route can be served under these policies. */
  readonly refusal?: Problem;
  /** Why no rule of an HTTPRoute or a GRPCRoute can be served under these policies. */
  readonly httpRefusal?: Problem;
  /** What the policies on the whole Gateway ask for. A rule's IR holds only how it differs from this. */
  readonly gatewayWide?: GatewayWide;
}

/** The merged policies that name one target, without anything that it inherits. */
export interface TargetPolicy extends EffectivePolicy {
  readonly target: ObjectRef;
  /**
   * Set to the policies' namespace if one of them has `skipInheritedAccess`. The target then skips the checks of the
   * wider policies that list this namespace in `exemptNamespaces`.
   */
  readonly skipsAs?: string;
  /** The policy that each of `settings` comes from. */
  readonly setBy?: Readonly<Record<string, ObjectRef>>;
  /** The key of the policy that turns the HTTPS redirect off, if one does. */
  readonly redirectDisabledBy?: string;
  /**
   * Set if the target is a rule: the parts of its policies that keep requests out (see `protectionOf`). While the route
   * has no rule of that name, they apply to the whole route.
   */
  readonly protections?: readonly TargetPolicy[];
}

/** The merged policies on one object, by the name of a listener or a rule. The empty name is for the whole object. */
export type TargetPolicies = ReadonlyMap<string, TargetPolicy>;

export const NO_POLICY: EffectivePolicy = { policies: [], guards: [], settings: {}, backends: [] };

/** Returns the effective policy of a Gateway, which inherits nothing. */
export function effectivePolicyOfGateway(own: TargetPolicy | undefined): EffectivePolicy | undefined {
  const policy = withNarrowerPolicy(undefined, own);
  if (!policy) return undefined;
  const checks = policy.guards.map(({ check }) => check);
  return { ...policy, gatewayWide: { checks, ...shapingFields(policy.settings) } };
}

/**
 * Returns the effective policy of a listener. It also notes the headers that the listener's ExternalAuth filters set.
 */
export function effectivePolicyOfListener(
  inherited: EffectivePolicy | undefined,
  own: TargetPolicy | undefined,
  { filters }: GatewayListener,
): EffectivePolicy | undefined {
  const policy = withNarrowerPolicy(inherited, own);
  if (!filters?.requests?.length) return policy;
  const headers = filters.requests.flatMap(({ externalAuth }) => externalAuth?.http?.allowedResponseHeaders ?? []);
  return { ...(policy ?? NO_POLICY), listenerIdentityHeaders: headers.map((name) => name.toLowerCase()) };
}

/**
 * Returns what applies to every rule of a route on one listener. `inherited` is the effective policy of that listener,
 * `ofAllListeners` has that of each listener of the route, and `own` has the policies on the route and on its rules.
 *
 * A backend cannot tell by which rule or listener a request came. So where only some of them have a check that sets an
 * identity header, the others must not pass that header on from a client.
 */
export function effectivePolicyOfRoute(
  inherited: EffectivePolicy | undefined,
  ofAllListeners: readonly (EffectivePolicy | undefined)[],
  own: TargetPolicies | undefined,
): EffectivePolicy | undefined {
  const policy = withNarrowerPolicy(inherited, own?.get(""));
  const ofRules = [...(own ?? [])].filter(([section]) => section !== "").map(([, ofRule]) => ofRule);
  const ofOtherListeners = ofAllListeners.filter((ofListener) => ofListener !== inherited);
  const identityHeaders = [...ofRules, ...ofOtherListeners]
    .flatMap((other) => other?.guards ?? [])
    .flatMap(({ check }) => check.identityHeaders)
    // These two headers are let through, since they also carry a client's own credentials.
    .filter((name) => name !== "authorization" && name !== "cookie");
  if (identityHeaders.length === 0) return policy;
  return { ...(policy ?? NO_POLICY), forbiddenHeaders: [...(policy?.forbiddenHeaders ?? []), ...identityHeaders] };
}

/**
 * Goes one level down: adds a target's own policies to what it inherits. Access checks add up, and each other setting
 * merges as its definition in settings/ says, as far as the inherited locks allow.
 */
export function withNarrowerPolicy(
  inherited: EffectivePolicy | undefined,
  own: TargetPolicy | undefined,
): EffectivePolicy | undefined {
  if (!own) return inherited;
  const wider = inherited ?? NO_POLICY;
  const [skippedChecks, keptChecks] = partition(wider.guards, ({ exemptNamespaces }) =>
    exemptNamespaces.includes(own.skipsAs ?? ""),
  );

  const keptRedirect = redirectToKeep(keptChecks, own);
  const namespace = own.policies[0]?.namespace;
  const listenerHasExternalAuth = wider.listenerIdentityHeaders !== undefined;
  const permitted = withinLocks(wider.locks ?? [], own);
  const settings = mergeSettings(wider.settings, permitted.settings, {
    isBehindOthersChecks:
      listenerHasExternalAuth || keptChecks.some(({ check }) => check.policyNamespace !== namespace),
    mustKeepRedirect: !!keptRedirect,
  });

  // One policy may target two levels, and its check then runs once.
  const byName = new Map([...keptChecks, ...own.guards].map((attached) => [attached.check.name, attached]));
  const checks = [...byName.values()].map((attached) => {
    // A check on a route or a rule requires HTTPS only under a redirect of this level, and not an inherited one. So a
    // route that asks for credentials of its own may still turn a wider policy's redirect off.
    const redirect = attached.ofRoute ? own.settings.httpsRedirect : settings.httpsRedirect;
    return redirect ? requiringHttps(attached) : attached;
  });

  return {
    policies: [...wider.policies, ...own.policies],
    guards: checks.slice(0, MAX_CHECKS),
    skippedChecks: [...(wider.skippedChecks ?? []), ...skippedChecks],
    forbiddenHeaders: [...(wider.forbiddenHeaders ?? []), ...(own.forbiddenHeaders ?? [])],
    listenerIdentityHeaders: wider.listenerIdentityHeaders,
    settings,
    routeSetsIdle: own.routeSetsIdle ?? wider.routeSetsIdle,
    keptRedirects: keptRedirect ? [...(wider.keptRedirects ?? []), keptRedirect] : wider.keptRedirects,
    locks: appended(wider.locks, permitted.locks),
    overridden: appended(wider.overridden, permitted.overridden),
    backends: [...wider.backends, ...own.backends],
    refusal: wider.refusal ?? own.refusal ?? (checks.length > MAX_CHECKS ? tooManyChecks(own) : undefined),
    httpRefusal: wider.httpRefusal ?? own.httpRefusal,
    gatewayWide: wider.gatewayWide,
  };
}

function appended<T>(list: readonly T[] | undefined, more: readonly T[]): readonly T[] | undefined {
  return more.length > 0 ? [...(list ?? []), ...more] : list;
}

function redirectToKeep(
  inheritedChecks: readonly AttachedCheck[],
  { redirectDisabledBy }: TargetPolicy,
): KeptRedirect | undefined {
  const needingHttps = inheritedChecks.find(({ check }) => check.httpsOnly);
  if (!needingHttps || !redirectDisabledBy) return undefined;
  return { policy: redirectDisabledBy, wider: needingHttps.check.policy };
}

/** Returns the check as it runs under an HTTPS redirect: if it takes credentials, it refuses plain HTTP. */
function requiringHttps(attached: AttachedCheck): AttachedCheck {
  return takesCredentials(attached.check.kinds)
    ? { ...attached, check: { ...attached.check, httpsOnly: true } }
    : attached;
}

function tooManyChecks({ target }: TargetPolicy): Problem {
  return unsupported(
    Field.of(target),
    `A rule under more than ${MAX_CHECKS} TrafficPolicies with access rules or rate limits`,
    "Merge some of them.",
  );
}

/**
 * Returns the identity headers that the listener's filters and the policies' checks set before
 * a rule's own filters run.
 */
export function verifiedIdentityHeaders(policy: EffectivePolicy | undefined): string[] {
  const ofChecks = (policy?.guards ?? []).flatMap(({ check }) => check.identityHeaders);
  return [...(policy?.listenerIdentityHeaders ?? []), ...ofChecks];
}

/** Returns the backends that a proxy must have to serve HTTP under this policy. */
export function backendsNeededBy(policy: EffectivePolicy | undefined): Backend[] {
  return policy ? [...policy.guards.flatMap(({ backends }) => backends), ...policy.backends] : [];
}
