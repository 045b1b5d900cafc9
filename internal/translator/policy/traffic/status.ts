// A TrafficPolicy's status. It is in force on all its Gateways, even those that the status has no room for.
import { CLOSING, type IssuerEndpoints } from "../../../../api/v1alpha1/traffic-policy.ts";
import type { ProtectedTraffic } from "../../../../api/v1alpha1/traffic-policy/protected.ts";
import type { Collection } from "../../../collection/collection.ts";
import { derive, type Read } from "../../../collection/derive.ts";
import type { Index } from "../../../collection/index.ts";
import { compareText, keyOf, MAX_POLICY_ANCESTORS, oldestFirst, type RouteKindName } from "../../../table/resources.ts";
import { routesOf, type Table } from "../../../table/table.ts";
import { OVER_BUDGET } from "../../budget/budget.ts";
import { combine, Problem, resolvedRefs, verdict } from "../../conditions.ts";
import { Bypasses } from "../../http/bypasses.ts";
import { type LostPath, lostPathProblem } from "../../http/login-paths.ts";
import { carriesHttp, type Parent } from "../../listeners.ts";
import type { Route } from "../../routes.ts";
import { ancestorEntry, type AncestorStatus } from "../status.ts";
import type { PolicyTarget } from "../targets.ts";
import { canCheck } from "./checkpoints.ts";
import { isProtective, MAX_POLICIES, needsHttps, overriddenBy, protectionOf, TrafficPolicies } from "./layers.ts";
import { type CheckedPolicy, type Field, isAccessRule } from "./policy.ts";
import { bounded, recordOf } from "./protected-traffic.ts";
import { invalid } from "./references.ts";

export interface TrafficPolicyStatus extends AncestorStatus {
  /** Kept here so that a restart during an issuer's outage closes no route. */
  readonly issuers?: readonly IssuerEndpoints[];
  /** Kept here so that a restart after a target's rename opens nothing. */
  readonly protected?: ProtectedTraffic;
}

export interface PolicyFindings {
  readonly table: Table;
  readonly trafficPolicies: TrafficPolicies;
  readonly protectedTraffic: Collection<ProtectedTraffic>;
  readonly parents: Collection<Parent>;
  readonly routes: Readonly<Record<RouteKindName, Collection<Route<unknown>>>>;
  readonly bypasses: Bypasses;
  readonly lostLoginPaths: Index<LostPath>;
}

interface Outcome {
  /** As in "Gateway default/web". */
  readonly ancestors: readonly string[];
  readonly problems: readonly Problem[];
}

const STILL_PROTECTED = "The traffic that it took stays protected until this policy is edited or deleted.";
const RETARGET = "Put its new name in spec.targetRefs, or remove it from there.";

export function trafficPolicyStatuses(findings: PolicyFindings): Collection<TrafficPolicyStatus> {
  return derive("trafficPolicyStatus", findings.trafficPolicies.all, (policy, read): TrafficPolicyStatus => {
    const { metadata, targets, settings } = policy;
    const outcomes = [
      ...targets.map((target) => outcomeOf(findings, read, policy, target)),
      ...read
        .lookup(findings.lostLoginPaths, keyOf(metadata))
        .map((lost) => ({ ancestors: [`Gateway ${lost.gateway}`], problems: [lostPathProblem(lost)] })),
    ];
    const faults = [
      ...(policy.fault ? [withEffect(policy.fault)] : []),
      ...settings.flatMap(({ field, value }) => (value instanceof Problem ? withEffect(value, field) : [])),
    ];
    const unresolved = combine(settings.flatMap((each) => each.unresolved));
    const isSound = (ancestor: string): boolean =>
      outcomes.every(({ ancestors, problems }) => problems.length === 0 || !ancestors.includes(ancestor));
    // `kubectl get` shows the first, and those with a problem must not be the ones left out.
    const listed = [...new Set(outcomes.flatMap(({ ancestors }) => ancestors))]
      .sort((a, b) => Number(isSound(a)) - Number(isSound(b)) || compareText(a, b))
      .slice(0, MAX_POLICY_ANCESTORS);
    const known = settings.flatMap((each) => each.issuers).flatMap(({ endpoints }) => endpoints ?? []);
    const issuers = [...new Map(known.map((each) => [each.issuer, each])).values()];
    const traffic = read.get(findings.protectedTraffic, keyOf(metadata));

    return {
      ancestors: listed.map((ancestor) => {
        const problems = outcomes.flatMap((each) => (each.ancestors.includes(ancestor) ? each.problems : []));
        return ancestorEntry(ancestor, [
          verdict(metadata, "Accepted", combine([...faults, ...problems]), "The policy is in force."),
          resolvedRefs(metadata, unresolved),
          ...findings.bypasses.ofPolicy(read, metadata),
        ]);
      }),
      ...(issuers.length > 0 && { issuers }),
      ...(traffic && { protected: bounded(traffic) }),
    };
  });
}

function withEffect({ reason, message }: Problem, field?: Field): Problem {
  const effect =
    !field || isAccessRule(field) || CLOSING.includes(field) ? "its targets answer 500" : `spec.${field} is left out`;
  return new Problem(reason, `${message} Until then, ${effect}.`);
}

/** If the target exists, the mistake is in its own parents and not in the policy. */
function whyNotServed(table: Table, read: Read, object: string, isProtected: boolean): string {
  const [kind = "", key = ""] = object.split(" ");
  const parents =
    (kind.endsWith("Route") && read.get(routesOf(table)[kind as RouteKindName], key) && "spec.parentRefs") ||
    (kind === "ListenerSet" && read.get(table.listenerSets, key) && "spec.parentRef");
  const effect = isProtected ? ` ${STILL_PROTECTED}` : "";
  if (parents)
    return `${object} is attached to no Gateway that Postern serves.${effect} Check that ${kind}'s ${parents}.`;
  const remedy = isProtected ? RETARGET : "Correct spec.targetRefs.";
  return `${object} does not exist, or belongs to no Gateway that Postern serves.${effect} ${remedy}`;
}

/** A target that leads to no Gateway is its own ancestor, so that a typo shows. */
function outcomeOf(findings: PolicyFindings, read: Read, policy: CheckedPolicy, target: PolicyTarget): Outcome {
  const { object, section } = target;
  const [kind = "", key = ""] = object.split(" ");
  const route = kind.endsWith("Route") ? read.get(findings.routes[kind as RouteKindName], key) : undefined;
  const listeners = (route ?? read.get(findings.parents, object))?.listeners ?? [];
  const traffic = read.get(findings.protectedTraffic, keyOf(policy.metadata));
  const isRemembered = !!recordOf(traffic, target)?.missing;
  if (listeners.length === 0 && route?.refusedOn) {
    const gateways = new Set(route.refusedOn.map(({ listener }) => `Gateway ${listener.gateway}`));
    const message = `${object} is not served, since its namespace's budget has no room for it and its policies. Its status names the limit.`;
    return { ancestors: [...gateways], problems: [new Problem(OVER_BUDGET, message)] };
  }
  if (listeners.length === 0) {
    const isProtected = isRemembered || !!recordOf(traffic, { object })?.missing;
    const message = whyNotServed(findings.table, read, object, isProtected);
    return { ancestors: [object], problems: [new Problem("TargetNotFound", message)] };
  }

  const ancestors = [...new Set(listeners.map(({ gateway }) => `Gateway ${gateway}`))];
  const { winners, firstLeftOut } = read.get(findings.trafficPolicies.standings, object) ?? {};
  if (firstLeftOut && oldestFirst(policy.metadata, firstLeftOut) >= 0) {
    const effect = isProtective(policy) ? "all of it is closed" : "this one is left out";
    const message = `${object} has ${MAX_POLICIES} older TrafficPolicies, which is the limit, so ${effect}. Merge or delete some of them.`;
    return { ancestors, problems: [new Problem("TooManyPolicies", message)] };
  }
  const rules: readonly { readonly name?: string }[] | undefined =
    route && read.get(routesOf(findings.table)[kind as RouteKindName], key)?.spec.rules;
  if (section !== undefined && !(rules ?? listeners).some(({ name }) => name === section)) {
    const effect =
      route && protectionOf(policy, target) ? "this policy protects every rule of it" : "nothing there has this policy";
    const lack = `${object} has no ${route ? "rule" : "listener"} named ${section}`;
    const message =
      isRemembered && !route
        ? `${lack}. ${STILL_PROTECTED} ${RETARGET}`
        : `${lack}, so ${effect}${isRemembered ? ", and the requests that the rule took" : ""}. Correct the sectionName.`;
    return { ancestors, problems: [new Problem("TargetNotFound", message)] };
  }

  const conflicts = policy.settings.flatMap(({ field }) => {
    const winner = overriddenBy(policy, field, winners?.get(section ?? ""));
    if (!winner) return [];
    const which =
      field === "httpsRedirect" && needsHttps(winner)
        ? `TrafficPolicy ${keyOf(winner.metadata)}, which asks for credentials,`
        : `The older policy ${keyOf(winner.metadata)}`;
    const message = `${which} also sets spec.${field} on ${object}, and wins that setting. Remove it from one of the two.`;
    return new Problem("Conflicted", message);
  });
  const reached = route || section === undefined ? listeners : listeners.filter(({ name }) => name === section);
  const keptRedirects = (route ? [route] : reached.map((each) => each.policy))
    .flatMap((each) => each?.keptRedirects ?? [])
    .filter((each) => each.policy === keyOf(policy.metadata))
    .map(
      ({ wider }) =>
        new Problem(
          "Conflicted",
          `spec.httpsRedirect cannot turn the redirect off on ${object}: the credentials that TrafficPolicy ${wider} asks for would travel in the clear. Remove it, or have that policy exempt this namespace.`,
        ),
    );
  const kinds = policy.settings.map(({ field }) => field).filter(isAccessRule);
  const closed = reached
    .filter((each) => !carriesHttp(each) && !canCheck(each.protocol === "UDP", kinds, !!route || section !== undefined))
    .map(({ protocol }) =>
      invalid(
        `Its ${kinds.join(" and ")} cannot be checked on the ${protocol} traffic of ${object}, which is therefore closed. Aim it at other listeners or routes, by name.`,
      ),
    );
  const isIdle =
    policy.settings.some(({ field, value }) => field === "httpsRedirect" && value) &&
    !reached.some(({ protocol }) => protocol === "HTTP");
  const idle = invalid(
    `spec.httpsRedirect does nothing on ${object}, where no listener that it reaches takes plain HTTP. Aim it at the Gateway or its HTTP listener.`,
  );
  return { ancestors, problems: [...conflicts, ...keptRedirects, ...closed, ...(isIdle ? [idle] : [])] };
}
