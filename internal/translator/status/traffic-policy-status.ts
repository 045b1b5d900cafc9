// Works out the status of each TrafficPolicy: an entry of conditions for each Gateway that it affects, and the state
// that Postern keeps there for its own restarts. A policy is in force on all its Gateways, even those that the status
// has no room for. What is wrong with each single target is found in traffic-policy-targets.ts.
import type { IssuerEndpoints } from "../../../api/v1alpha1/traffic-policy.ts";
import type { ProtectedTraffic } from "../../../api/v1alpha1/traffic-policy/protected.ts";
import type { Collection } from "../../collection/collection.ts";
import { derive, type Read } from "../../collection/derive.ts";
import type { Index } from "../../collection/index.ts";
import { combine, Problem } from "../../object/problem.ts";
import { keyOf, type ObjectRef, refTo, titleOf } from "../../object/ref.ts";
import { compareText, MAX_POLICY_ANCESTORS } from "../../table/resources.ts";
import type { BypassConditions } from "../host/http/bypasses.ts";
import { type LoginPathConflict, loginPathProblem } from "../host/http/login-paths.ts";
import { type CheckedPolicy, isAccessRule } from "../policy/traffic/checked-policy.ts";
import { withinStatusLimit } from "../policy/traffic/protected-traffic-limit.ts";
import { failsHttpClosed } from "../policy/traffic/settings/table.ts";
import { resolvedRefs, trueUnless } from "./conditions.ts";
import { ancestorEntry, type AncestorStatus } from "./policy-status.ts";
import { selectorChecker } from "./traffic-policy-selectors.ts";
import { checkTarget, gatewayAncestors, type TargetInputs, type TargetOutcome } from "./traffic-policy-targets.ts";

/** The Gateway API's `ancestors`, and two fields of state that Postern reads back after a restart. */
export interface TrafficPolicyStatus extends AncestorStatus {
  /**
   * The endpoints last discovered for the policy's OIDC issuers. They are kept so that a restart during an issuer's
   * outage does not make the routes fail.
   */
  readonly issuers?: readonly IssuerEndpoints[];
  /**
   * The traffic that the targets take. It is kept so that this traffic stays protected if a target is renamed and
   * Postern then restarts.
   */
  readonly protected?: ProtectedTraffic;
}

/** The results of translation that a TrafficPolicy's status reports on. */
export interface TrafficPolicyStatusInputs extends TargetInputs {
  /** The rules that take requests away from a more protected rule. */
  readonly bypasses: BypassConditions;
  /** By policy, the callback and logout paths of its OIDC login that another policy's login takes. */
  readonly loginPathConflicts: Index<LoginPathConflict>;
}

/**
 * Returns the status of each TrafficPolicy, by its namespace/name. `derive` recomputes one when the policy, or anything
 * that it got through `read`, changes.
 */
export function trafficPolicyStatuses(inputs: TrafficPolicyStatusInputs): Collection<TrafficPolicyStatus> {
  const checkSelectors = selectorChecker(inputs);
  return derive("trafficPolicyStatus", inputs.trafficPolicies.all, (policy, read): TrafficPolicyStatus => {
    const { metadata, targets, settings } = policy;
    const traffic = read.get(inputs.protectedTraffic, keyOf(metadata));
    const stillProtected = describeGoneRoutes(traffic);
    const outcomes = [
      ...targets.map((target) => checkTarget(inputs, read, policy, target)),
      ...checkSelectors(read, policy, stillProtected),
      ...lostLoginPathOutcomes(inputs, read, policy),
    ];
    const ownProblems = settingProblems(policy);
    const unresolved = combine(settings.flatMap((setting) => setting.unresolved));
    const ancestors = ancestorsToList(outcomes).map(({ ancestor, problems }) =>
      ancestorEntry(ancestor, [
        trueUnless(
          metadata,
          "Accepted",
          combine([...ownProblems, ...problems]),
          `The policy is in force.${stillProtected}`,
        ),
        resolvedRefs(metadata, unresolved),
        ...inputs.bypasses.ofPolicy(read, metadata),
      ]),
    );
    const issuers = knownIssuers(policy);
    return {
      ancestors,
      ...(issuers.length > 0 && { issuers }),
      ...(traffic && { protected: withinStatusLimit(traffic) }),
    };
  });
}

/** A selected route that is deleted is no mistake, so the policy stays accepted, and says what it still protects. */
function describeGoneRoutes(traffic: ProtectedTraffic | undefined): string {
  const missing = traffic?.targets.filter(({ selected }) => selected).map(({ target }) => target) ?? [];
  if (missing.length === 0) return "";
  return ` Until it is edited, it also protects the traffic of these routes, which it selected and which are gone: ${missing.join(", ")}.`;
}

/** Reports, on each Gateway, the paths of this policy's OIDC login that another policy's login takes. */
function lostLoginPathOutcomes(
  inputs: TrafficPolicyStatusInputs,
  read: Read,
  { metadata }: CheckedPolicy,
): TargetOutcome[] {
  return read.lookup(inputs.loginPathConflicts, keyOf(metadata)).map((lost) => ({
    ancestors: gatewayAncestors(inputs, read, [lost.gateway]),
    problems: [loginPathProblem(refTo("TrafficPolicy", metadata), lost)],
  }));
}

/**
 * Lists the problems of the policy's own fields, which hold on every Gateway. `fault` is a problem with the policy as a
 * whole. Each message ends with what happens until the problem is corrected.
 */
function settingProblems({ fault, settings, spec }: CheckedPolicy): Problem[] {
  const closesTargets = `its targets answer ${spec.statusCodes?.invalid ?? 500}`;
  const withEffect = (problem: Problem, effect: string): Problem =>
    problem.with({ message: `${problem.message} Until then, ${effect}.` });

  const problems = fault ? [withEffect(fault, closesTargets)] : [];
  for (const { field, value } of settings) {
    if (!(value instanceof Problem)) continue;
    const failsClosed = isAccessRule(field) || failsHttpClosed(field, spec.locked);
    problems.push(withEffect(value, failsClosed ? closesTargets : `spec.${field} is left out`));
  }
  return problems;
}

interface AncestorProblems {
  readonly ancestor: ObjectRef;
  readonly problems: Problem[];
}

/**
 * Groups the problems by ancestor, and keeps as many ancestors as the status has room for. Those with a problem come
 * first, since `kubectl get` shows the first entry and the last ones may be cut off.
 */
function ancestorsToList(outcomes: readonly TargetOutcome[]): AncestorProblems[] {
  const byTitle = new Map<string, AncestorProblems>();
  for (const { ancestors, problems } of outcomes) {
    for (const ancestor of ancestors) {
      const entry = byTitle.get(titleOf(ancestor)) ?? { ancestor, problems: [] };
      entry.problems.push(...problems);
      byTitle.set(titleOf(ancestor), entry);
    }
  }
  const rank = ({ problems }: AncestorProblems): number => (problems.length > 0 ? 0 : 1);
  return [...byTitle.values()]
    .sort((a, b) => rank(a) - rank(b) || compareText(titleOf(a.ancestor), titleOf(b.ancestor)))
    .slice(0, MAX_POLICY_ANCESTORS);
}

/** Lists the discovered endpoints of the policy's OIDC issuers, once for each issuer. */
function knownIssuers({ settings }: CheckedPolicy): IssuerEndpoints[] {
  const answers = settings.flatMap(({ issuers }) => issuers).flatMap(({ endpoints }) => endpoints ?? []);
  return [...new Map(answers.map((endpoints) => [endpoints.issuer, endpoints])).values()];
}
