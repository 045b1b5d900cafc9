// Translates one rule of a route, of any kind. A `RouteKind` supplies what is particular to its rules. This file does the
// rest: it resolves the rule's backends, collects its problems, makes it fail closed if it has to, and applies its policies.
//
// A rule that cannot be served as it is written is "refused".
// To "close" it is to replace it with rules that reject its traffic.
import type { Read } from "../../collection/derive.ts";
import type { Backend } from "../../ir/backend.ts";
import type { Origin } from "../../ir/http.ts";
import type { Field } from "../../object/field.ts";
import { Problem } from "../../object/problem.ts";
import { type BackendInputs, type BackendRef, invalidBackendTlsPolicy, resolveBackend } from "../backend/backends.ts";
import { headersTrustedBy, type TrustedHeader } from "../backend/trusted-headers.ts";
import type { ParentListener } from "../gateway/listeners.ts";
import { type EffectivePolicy, verifiedIdentityHeaders } from "../policy/traffic/effective-policy.ts";
import { withPolicyTuning } from "../policy/traffic/settings/apply.ts";

/** How the rules of one kind of route are translated. `SpecRule` is an entry of `spec.rules`, and `Rule` what it becomes. */
export interface RouteKind<SpecRule, Rule> {
  /** The kind, such as "HTTPRoute". */
  readonly name: string;
  /** What the proxy speaks to this kind's backends, unless the Service's port says otherwise. */
  readonly protocol: Backend["protocol"];
  /** Translates a rule, which may become several. It reports problems through `context`. */
  translateRule(rule: SpecRule, context: RuleContext): Rule[];
  /**
   * Returns rules that reject the traffic of a refused rule, so that it does not fall through to a less protected one.
   */
  closeRule(rule: SpecRule, context: RuleContext): Rule[];
  /** What messages call a rule, if its route has no `spec.rules` for a user to look at. */
  describeRule?(rule: SpecRule): string;
  /** Lists the headers in which the rule's access checks tell its backends who the client is. */
  identityHeaders?(rule: SpecRule, policy: EffectivePolicy | undefined): string[];
  /** Returns a problem for each thing that a TrafficPolicy's lock overrides in a rule, which has become `translated`. */
  overriddenByLocks?(rule: SpecRule, translated: readonly Rule[], location: RuleLocation): Problem[];
  /** Applies the rule's TrafficPolicies to the result of `translateRule` or `closeRule`. */
  applyPolicy(rules: Rule[], policy: EffectivePolicy, context: RuleContext): Rule[];
}

/** Which rule is being translated, and under which policies. */
export interface RuleLocation {
  readonly origin: Origin;
  /** The rule's index in `spec.rules`. */
  readonly index: number;
  readonly field: Field;
  /** All the listeners that the route is attached to. */
  readonly listeners: readonly ParentListener[];
  /** Whether Postern made the route from an Ingress. */
  readonly isGenerated?: boolean;
  /** The TrafficPolicies that apply to the rule, merged from its Gateway down to the rule itself. */
  readonly policy?: EffectivePolicy;
}

/** Makes a variant of a resolved backend, such as the one for mirrored requests. */
type AdaptBackend = (backend: Backend) => Backend;

/** What a `RouteKind` is given with each rule, to resolve the rule's backends and to report what is wrong with it. */
export interface RuleContext extends RuleLocation {
  /** Resolves the backendRef of a filter. It gives undefined for an invalid one, which then shows in ResolvedRefs. */
  readonly backend: (
    ref: BackendRef,
    field: Field,
    protocol?: Backend["protocol"],
    adapt?: AdaptBackend,
  ) => Backend | undefined;
  /** Resolves one of the rule's own backendRefs in the same way, and applies the policies' settings for backends to it. */
  readonly destination: (ref: BackendRef, field: Field, adapt?: AdaptBackend) => Backend | undefined;
  /** Whether a backend has a ready endpoint. The route is then translated again whenever its endpoints change. */
  hasEndpoints(backend: Backend): boolean;
  /** Records that the rule needs a backend which no backendRef names, such as a pool of several. */
  use(backend: Backend): void;
  /** Reports an invalid reference in ResolvedRefs. The rule is still served. */
  unresolved(problem: Problem): void;
  /** Reports that the rule cannot be served as it is written. `closeRule` then replaces what `translateRule` returns. */
  refuse(problem: Problem): void;
}

/** What a route's status needs to know about one rule. */
export interface RuleOutcome {
  /** Why the rule cannot be served. It is empty if it can. */
  readonly refusals: readonly Problem[];
  /** The rule's invalid references. */
  readonly unresolved: readonly Problem[];
  /** What a TrafficPolicy's lock overrides in the rule. */
  readonly overridden: readonly Problem[];
  readonly policy?: EffectivePolicy;
}

/** All that one entry of `spec.rules` became. */
export interface TranslatedRule<Rule> extends RuleOutcome {
  readonly rules: readonly Rule[];
  /** The backends that a proxy must have for `rules`. */
  readonly backends: readonly Backend[];
  /** The identity headers that the rule sends to each of its backends. */
  readonly trustedHeaders: readonly TrustedHeader[];
}

/** Whether a route with these rules is accepted, which it is unless it has rules and all are refused. */
export function isValid(rules: readonly RuleOutcome[]): boolean {
  return rules.length === 0 || rules.some(({ refusals }) => refusals.length === 0);
}

/** Translates one entry of `spec.rules`. A rule whose policies are invalid is refused like one that is invalid itself. */
export function translateRule<SpecRule, Rule>(
  inputs: BackendInputs,
  read: Read,
  kind: RouteKind<SpecRule, Rule>,
  rule: SpecRule,
  location: RuleLocation,
): TranslatedRule<Rule> {
  const { origin, policy } = location;
  const routeAsReferrer = { kind: origin.kind, namespace: origin.namespace, isGenerated: location.isGenerated };
  const backends: Backend[] = [];
  const refusals = policy?.refusal ? [policy.refusal] : [];
  const unresolved: Problem[] = [];

  /** Adds a resolved backend to `backends`, or its problem to `unresolved`. */
  function record(resolved: Backend | Problem, field: Field, adapt?: AdaptBackend): Backend | undefined {
    if (resolved instanceof Problem) {
      unresolved.push(resolved);
      return undefined;
    }
    // A backend whose BackendTLSPolicy is invalid gets no traffic. It is still recorded, so that the policy's status
    // lists this Gateway as an ancestor and can report the problem there.
    if (resolved.tls === "refused") unresolved.push(invalidBackendTlsPolicy(field));
    const backend = adapt ? adapt(resolved) : resolved;
    backends.push(backend);
    return backend;
  }

  const context: RuleContext = {
    ...location,
    backend(ref, field, protocol = kind.protocol, adapt) {
      return record(resolveBackend(inputs, read, { ...routeAsReferrer, protocol }, ref, field), field, adapt);
    },
    destination(ref, field, adapt) {
      const { unverifiedTLS: unverifiedTls, backendTLS: tls, useClusterIP, backendProtocol } = policy?.settings ?? {};
      const protocol = backendProtocol === "HTTP2" && kind.protocol === "http1" ? "h2c" : kind.protocol;
      const referrer = { ...routeAsReferrer, protocol, unverifiedTls, tls, useClusterIP };
      const resolved = resolveBackend(inputs, read, referrer, ref, field);
      const withSettings =
        policy && !(resolved instanceof Problem) ? withPolicyTuning(resolved, policy.settings) : resolved;
      return record(withSettings, field, adapt);
    },
    hasEndpoints({ target }) {
      if (target.type !== "service") return true;
      const slices = read.lookup(inputs.table.slicesByService, target.service);
      return slices.some(({ endpoints }) => endpoints.some(({ ready }) => ready));
    },
    use(backend) {
      backends.push(backend);
    },
    unresolved(problem) {
      unresolved.push(problem);
    },
    refuse(problem) {
      refusals.push(problem);
    },
  };

  let rules = kind.translateRule(rule, context);
  // A backend still trusts these headers while the rule is refused, so other rules must go on removing them. They are
  // therefore listed here, before a refusal empties `backends`.
  const trustedHeaders = backends.flatMap(({ protocol, target }) => {
    // An authorization server gets only the headers that are set before the rule's own filters run.
    const isAuthServer = protocol === "auth" || protocol === "auth-h2c";
    const headers = isAuthServer ? verifiedIdentityHeaders(policy) : (kind.identityHeaders?.(rule, policy) ?? []);
    return headersTrustedBy([target], headers);
  });
  if (refusals.length > 0) {
    rules = kind.closeRule(rule, context);
    backends.length = 0;
  }
  if (policy) rules = kind.applyPolicy(rules, policy, context);
  const overridden = kind.overriddenByLocks?.(rule, rules, location) ?? [];
  return { rules, backends, trustedHeaders, refusals, unresolved, overridden, policy };
}
