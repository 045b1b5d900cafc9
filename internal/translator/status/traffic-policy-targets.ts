// Checks one entry of a TrafficPolicy's `targetRefs`, for the policy's status. It finds the Gateways that the target
// leads to, and what keeps the policy from working there: a target that is missing, a conflict with another policy, or
// a setting that cannot apply to the target's protocol.
//
// An "ancestor" is the Gateway API's word for the object that an entry of a policy's status is about. A policy is
// "protective" if it denies some requests. `read` looks a value up, and makes the caller run again when that changes.
import { uniq } from "es-toolkit";
import type { ProtectedTraffic } from "../../../api/v1alpha1/traffic-policy/protected.ts";
import type { Collection } from "../../collection/collection.ts";
import type { Read } from "../../collection/derive.ts";
import { Field } from "../../object/field.ts";
import { invalid, Problem } from "../../object/problem.ts";
import {
  isRoute,
  isSameObject,
  keyOf,
  type ObjectRef,
  refTo,
  type RouteKindName,
  titleOf,
  wholeObject,
} from "../../object/ref.ts";
import { oldestFirst } from "../../table/resources.ts";
import { routesByKind, type Table } from "../../table/table.ts";
import { OVER_BUDGET } from "../budget/budget.ts";
import { carriesHttp, type Parent, type ParentListener } from "../gateway/listeners.ts";
import { canServeStream } from "../policy/traffic/access-listeners.ts";
import { type CheckedPolicy, isAccessRule, isLockedBy, type SettingName } from "../policy/traffic/checked-policy.ts";
import { needsHttps, overriddenBy, type Winners } from "../policy/traffic/conflicts.ts";
import { findTargetRecord, hasRuleNamed } from "../policy/traffic/protected-traffic.ts";
import { isProtective, isUnsafeToLeaveOut } from "../policy/traffic/target-policy.ts";
import { MAX_POLICIES, type TrafficPolicies } from "../policy/traffic/traffic-policies.ts";
import type { Route } from "../route/routes.ts";

/** The results of translation that `checkTarget` reads. */
export interface TargetInputs {
  readonly table: Table;
  /** A reference to each of Postern's Gateways, by its key. */
  readonly gatewayRefs: Collection<ObjectRef>;
  readonly trafficPolicies: TrafficPolicies;
  /** By policy, the traffic that its targets take, or took before they went missing. */
  readonly protectedTraffic: Collection<ProtectedTraffic>;
  /** Gateways and ListenerSets, by a key such as "Gateway default/web". */
  readonly parents: Collection<Parent>;
  readonly routes: Readonly<Record<RouteKindName, Collection<Route<unknown>>>>;
}

/** Some problems of a policy, and the ancestors in whose status entries they are reported. */
export interface TargetOutcome {
  readonly ancestors: readonly ObjectRef[];
  readonly problems: readonly Problem[];
}

/** One policy on one of its targets. */
interface Attachment {
  readonly policy: CheckedPolicy;
  readonly target: ObjectRef;
  /** Set if the target is a route that exists, or a rule of one. */
  readonly route: Route<unknown> | undefined;
}

const STILL_PROTECTED = "The traffic that it took stays protected until this policy is edited or deleted.";
const RETARGET = "Put its new name in spec.targetRefs, or remove it from there.";

/**
 * Returns the Gateways that one target leads to, and the policy's problems there. A target that leads to no Gateway is
 * listed as the ancestor itself, so that a typo shows in the status.
 */
export function checkTarget(inputs: TargetInputs, read: Read, policy: CheckedPolicy, target: ObjectRef): TargetOutcome {
  const route = isRoute(target) ? read.get(inputs.routes[target.kind], keyOf(target)) : undefined;
  const attachment = { policy, target, route };
  const routeOrParent = route ?? read.get(inputs.parents, titleOf(target));
  const listeners = routeOrParent?.listeners ?? [];
  if (listeners.length > 0) {
    const gateways = listeners.map(({ gateway }) => gateway);
    return {
      ancestors: gatewayAncestors(inputs, read, gateways),
      problems: problemsOnServedObject(inputs, read, attachment, listeners),
    };
  }
  // The route was taken off all its listeners, because its namespace is over its resource budget on their Gateways.
  if (route?.refusedOn) {
    const gateways = route.refusedOn.map(({ listener }) => listener.gateway);
    return { ancestors: gatewayAncestors(inputs, read, gateways), problems: [overBudget(target)] };
  }
  return { ancestors: [wholeObject(target)], problems: [notServed(inputs, read, attachment)] };
}

/** References to the Gateways with these keys, each once. */
export function gatewayAncestors({ gatewayRefs }: TargetInputs, read: Read, keys: readonly string[]): ObjectRef[] {
  return uniq(keys).flatMap((key) => read.get(gatewayRefs, key) ?? []);
}

/**
 * Lists the policy's problems on a target whose object is served. `listeners` are all those of the Gateway or
 * ListenerSet, or those that the route is attached to.
 */
function problemsOnServedObject(
  inputs: TargetInputs,
  read: Read,
  attachment: Attachment,
  listeners: readonly ParentListener[],
): Problem[] {
  const { policy, target, route } = attachment;
  const { section } = target;
  // An object takes at most MAX_POLICIES policies, oldest first, and `firstLeftOut` is the oldest that did not fit.
  // `winners` says, for each section, which policy's value of each setting is in force.
  const { winners, firstLeftOut } = read.get(inputs.trafficPolicies.conflictOutcomes, titleOf(target)) ?? {};
  if (firstLeftOut && oldestFirst(policy.metadata, firstLeftOut) >= 0) return [tooManyPolicies(attachment)];

  const targetedListeners =
    route || section === undefined ? listeners : listeners.filter(({ name }) => name === section);
  const hasSection =
    section === undefined || (route ? hasRuleNamed(inputs.table, read, target) : targetedListeners.length > 0);
  if (!hasSection) return [missingSection(attachment, isRecordedAsMissing(inputs, read, policy, target))];

  return [
    ...conflicts(attachment, winners?.get(section ?? "")),
    ...keptRedirects(attachment, targetedListeners),
    ...overriddenSettings(attachment, targetedListeners),
    ...unenforceableRules(attachment, targetedListeners),
    // A selector takes many routes, and the redirect need not have work to do on each.
    ...(policy.targets.includes(target) ? uselessRedirect(attachment, targetedListeners) : []),
  ];
}

function policyField({ metadata }: CheckedPolicy, ...path: string[]): Field {
  return Field.of(refTo("TrafficPolicy", metadata), ...path);
}

/** Whether the policy still protects the traffic that this target took before it went missing. */
function isRecordedAsMissing(inputs: TargetInputs, read: Read, policy: CheckedPolicy, target: ObjectRef): boolean {
  const traffic = read.get(inputs.protectedTraffic, keyOf(policy.metadata));
  return !!findTargetRecord(traffic, target)?.missing;
}

/** Makes a TargetNotFound problem. It is only a warning, since the target may be applied later, or from other files. */
function targetNotFound(field: Field, message: string): Problem {
  return new Problem(field, "TargetNotFound", message, "warning");
}

function overBudget(target: ObjectRef): Problem {
  const message = `${titleOf(target)} is not served, since its namespace's budget has no room for it and its policies. Its status names the limit.`;
  return new Problem(Field.of(wholeObject(target)), OVER_BUDGET, message);
}

/**
 * Returns the problem for a target that leads to no Gateway. If the target exists, the mistake is in its own
 * parentRefs, so the problem points there and not at the policy.
 */
function notServed(inputs: TargetInputs, read: Read, { policy, target }: Attachment): Problem {
  const isProtected = [target, wholeObject(target)].some((ref) => isRecordedAsMissing(inputs, read, policy, ref));
  const effect = isProtected ? ` ${STILL_PROTECTED}` : "";
  const parents = parentsField(inputs.table, read, target);
  if (parents)
    return targetNotFound(
      parents,
      `${titleOf(target)} is attached to no Gateway that Postern serves.${effect} Check that ${target.kind}'s ${parents}.`,
    );
  const remedy = isProtected ? RETARGET : "Correct spec.targetRefs.";
  return targetNotFound(
    policyField(policy, "spec", "targetRefs"),
    `${titleOf(target)} does not exist, or belongs to no Gateway that Postern serves.${effect} ${remedy}`,
  );
}

/** The field in which the target names its parents, if it is a route or a ListenerSet that exists. */
function parentsField(table: Table, read: Read, target: ObjectRef): Field | undefined {
  const spec = Field.of(wholeObject(target), "spec");
  if (isRoute(target) && read.get(routesByKind(table)[target.kind], keyOf(target))) return spec.child("parentRefs");
  if (target.kind === "ListenerSet" && read.get(table.listenerSets, keyOf(target))) return spec.child("parentRef");
  return undefined;
}

function tooManyPolicies({ policy, target }: Attachment): Problem {
  const effect = isUnsafeToLeaveOut(policy) ? "all of it is closed" : "this one is left out";
  const message = `${titleOf(target)} has ${MAX_POLICIES} older TrafficPolicies, which is the limit, so ${effect}. Merge or delete some of them.`;
  return new Problem(policyField(policy), "TooManyPolicies", message);
}

/**
 * Returns the problem for a `sectionName` that matches no rule or listener. `isRecorded` says that it once matched, so
 * that the traffic which it took is still protected.
 */
function missingSection({ policy, target, route }: Attachment, isRecorded: boolean): Problem {
  const field = policyField(policy, "spec", "targetRefs");
  const missing = `${titleOf(target)} has no ${route ? "rule" : "listener"} named ${target.section}`;
  if (isRecorded && !route) return targetNotFound(field, `${missing}. ${STILL_PROTECTED} ${RETARGET}`);

  const effect =
    route && isProtective(policy) ? "this policy protects every rule of it" : "nothing there has this policy";
  const oldRequests = isRecorded ? ", and the requests that the rule took" : "";
  return targetNotFound(field, `${missing}, so ${effect}${oldRequests}. Correct the sectionName.`);
}

/** Returns a problem for each setting in which another policy on the same target wins. */
function conflicts({ policy, target }: Attachment, winners: Winners | undefined): Problem[] {
  return policy.settings.flatMap(({ field }) => {
    const winner = overriddenBy(policy, field, winners);
    if (!winner) return [];
    const message = `${describeWinner(winner, field)} also sets spec.${field} on ${titleOf(target)}, and wins that setting. Remove it from one of the two.`;
    return new Problem(policyField(policy, "spec", field), "Conflicted", message);
  });
}

function describeWinner(winner: CheckedPolicy, field: SettingName): string {
  const key = keyOf(winner.metadata);
  if (isLockedBy(winner, field)) return `TrafficPolicy ${key}, which locks it,`;
  if (field === "httpsRedirect" && needsHttps(winner)) return `TrafficPolicy ${key}, which asks for credentials,`;
  return `The older policy ${key}`;
}

/** Returns a problem for each of the policy's settings that a wider policy's lock overrides. */
function overriddenSettings({ policy, route }: Attachment, listeners: readonly ParentListener[]): Problem[] {
  const ofAllPolicies = route ? route.overridden : listeners.flatMap((listener) => listener.policy?.overridden ?? []);
  return (ofAllPolicies ?? []).filter(({ object }) => isSameObject(object, policyField(policy).object));
}

/**
 * Returns a problem if the policy turns the HTTPS redirect off, and a less specific policy that asks for credentials
 * keeps it on.
 */
function keptRedirects({ policy, target, route }: Attachment, listeners: readonly ParentListener[]): Problem[] {
  const kept = route
    ? (route.keptRedirects ?? [])
    : listeners.flatMap((listener) => listener.policy?.keptRedirects ?? []);
  return kept
    .filter((redirect) => redirect.policy === keyOf(policy.metadata))
    .map(({ wider }) => {
      const message = `spec.httpsRedirect cannot turn the redirect off on ${titleOf(target)}: the credentials that TrafficPolicy ${wider} asks for would travel in the clear. Remove it, or have that policy exempt this namespace.`;
      return new Problem(policyField(policy, "spec", "httpsRedirect"), "Conflicted", message);
    });
}

/** Returns a problem for each TCP, TLS or UDP listener on which the policy's access rules cannot be enforced. */
function unenforceableRules({ policy, target, route }: Attachment, listeners: readonly ParentListener[]): Problem[] {
  const kinds = policy.settings.map(({ field }) => field).filter(isAccessRule);
  const namesTarget = !!route || target.section !== undefined;
  return listeners
    .filter((listener) => !carriesHttp(listener) && !canServeStream(listener.protocol === "UDP", kinds, namesTarget))
    .map(({ protocol }) => {
      const message = `Its ${kinds.join(" and ")} cannot be checked on the ${protocol} traffic of ${titleOf(target)}, which is therefore closed. Aim it at other listeners or routes, by name.`;
      return new Problem(policyField(policy), "Invalid", message);
    });
}

/** Returns a problem if the policy asks for a redirect to HTTPS where no plain HTTP arrives. */
function uselessRedirect({ policy, target }: Attachment, listeners: readonly ParentListener[]): Problem[] {
  const redirects = policy.settings.some(({ field, value }) => field === "httpsRedirect" && value);
  if (!redirects || listeners.some(({ protocol }) => protocol === "HTTP")) return [];
  const fault = `does nothing on ${titleOf(target)}, where no listener that it reaches takes plain HTTP. Aim it at the Gateway or its HTTP listener.`;
  return [invalid(policyField(policy, "spec", "httpsRedirect"), fault)];
}
