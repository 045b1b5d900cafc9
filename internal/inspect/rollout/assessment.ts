// Decides for `postern wait` whether Postern has accepted an object as it is written, from the status that Postern has
// computed, which may not be stored yet. Whether the proxies have the result yet is a later question,
// which rollout.ts answers.
import { uniqBy } from "es-toolkit";
import { runAtOnce } from "../../collection/slices.ts";
import { Field } from "../../object/field.ts";
import { Problem } from "../../object/problem.ts";
import { isRoute, keyOf, type ObjectRef, titleOf } from "../../object/ref.ts";
import { routesByKind } from "../../table/table.ts";
import { HOSTNAMES_LEFT_OUT } from "../../translator/budget/copies.ts";
import { LOCKED } from "../../translator/policy/traffic/locks.ts";
import type { ParentRef } from "../../translator/route/attachment.ts";
import { type Condition, problemIn } from "../../translator/status/conditions.ts";
import type { IngressStatus } from "../../translator/status/ingress-status.ts";
import type { ListenerStatus } from "../../translator/status/listener-status.ts";
import { whyNotServed } from "../ingress-names.ts";
import type { Translating } from "../inputs.ts";
import { unreachableRules } from "../summary/unreachable-rules.ts";
import { type Reference, resolveReference } from "./gateways.ts";
import type { Target } from "./targets.ts";

/**
 * What Postern makes of one object. An object with no problems and nothing pending is in the
 * configuration as it is written.
 */
export interface Assessment {
  /** Why it is refused, in whole or in part, or is not Postern's. */
  readonly problems: readonly Problem[];
  /** Sentences about what has yet to happen, by itself, before its configuration is complete. */
  readonly pending: readonly string[];
}

/**
 * Assesses an object that exists. The shape of its status tells its kind: a Gateway or a ListenerSet has `listeners`, a
 * route has `parents`, and a policy or an XBackend has `ancestors`.
 */
export function assessObject(snapshot: Translating, target: Target): Assessment {
  const status = snapshot.statuses[target.kind].get(keyOf(target));
  if (status && "listeners" in status) {
    const conditions = [...status.conditions, ...status.listeners.flatMap((listener) => listener.conditions)];
    return { problems: problemsIn(target, conditions), pending: unopenedListeners(target, status.listeners) };
  }
  if (status && "parents" in status && status.parents.length > 0) return assessRoute(snapshot, target, status);
  if (status && "ancestors" in status && status.ancestors.length > 0) {
    const conditions = status.ancestors.flatMap((ancestor) => ancestor.conditions);
    return { problems: problemsIn(target, conditions), pending: pendingIn(conditions) };
  }
  const message = `It is not Postern's: ${whyNotOurs(snapshot, target)}`;
  return { problems: [new Problem(Field.of(target), "NotOurs", message)], pending: [] };
}

/** Assesses a route. A route can be accepted by a listener that is not served, so its listeners' status counts too. */
function assessRoute(
  snapshot: Translating,
  route: Target,
  { parents, problems: ofIngress }: IngressStatus,
): Assessment {
  const conditions = parents.flatMap((parent) => parent.conditions);
  // An Ingress's status has the problems of all that was made from it, in its own terms.
  const problems = ofIngress?.filter(({ severity }) => severity === "error") ?? problemsIn(route, conditions);
  const pending = pendingIn(conditions);
  for (const { parentRef } of parents) {
    const parent = resolveReference(route, parentRef);
    const listeners = listenersNamed(snapshot, parent, parentRef);
    const programmed = listeners.flatMap((listener) => listener.conditions.filter(({ type }) => type === "Programmed"));
    const [first] = programmed;
    if (first && programmed.every(({ status, reason }) => status === "False" && reason !== "Pending")) {
      const message = `${titleOf(parent)} serves no listener for it. ${first.message}`;
      problems.push(new Problem(Field.of(route, "spec", "parentRefs"), "ListenersNotServed", message));
    }
    pending.push(...unopenedListeners(parent, listeners));
  }
  // While a listener is being opened, its hosts are not all there yet.
  if (problems.length === 0 && pending.length === 0) problems.push(...rulesWithoutRequests(snapshot, route));
  return { problems, pending };
}

/** A route is not live while a rule of it gets no requests, unless another of its own rules serves those. */
function rulesWithoutRequests(snapshot: Translating, route: Target): Problem[] {
  const unreachable = runAtOnce(unreachableRules(snapshot, route));
  return unreachable.filter(({ isTakenByOwnRoute }) => !isTakenByOwnRoute).map(({ problem }) => problem);
}

/** Returns the status of each listener of `parent` that a parentRef's `sectionName` and `port` select. */
function listenersNamed({ table, statuses }: Translating, parent: ObjectRef, ref: ParentRef): ListenerStatus[] {
  const key = keyOf(parent);
  const isGateway = parent.kind === "Gateway";
  const specs = (isGateway ? table.gateways : table.listenerSets).get(key)?.spec.listeners ?? [];
  const selected = specs.filter(({ name, port }) => (ref.sectionName ?? name) === name && (ref.port ?? port) === port);
  const listeners = (isGateway ? statuses.Gateway : statuses.ListenerSet).get(key)?.listeners ?? [];
  return listeners.filter(({ name }) => selected.some((spec) => spec.name === name));
}

/**
 * Names the listeners whose port is being opened. Those are pending with no problem. One that is pending because of a
 * problem does not count: a load balancer's address, for example, may never come, and no proxy waits for it.
 */
function unopenedListeners(owner: ObjectRef, listeners: readonly ListenerStatus[]): string[] {
  const isOpening = ({ type, reason, problem }: Condition): boolean =>
    type === "Programmed" && reason === "Pending" && !problem;
  return listeners
    .filter(({ conditions }) => conditions.some(isOpening))
    .map(({ name }) => `Listener ${name} of ${titleOf(owner)} is not open yet.`);
}

function pendingIn(conditions: readonly Condition[]): string[] {
  return conditions.filter(isPending).map(({ message }) => message);
}

function isPending({ status, reason }: Condition): boolean {
  return reason === "PolicyPending" || (reason === "Pending" && status === "False");
}

function reportsRefusal({ type, status, reason, problem }: Condition): boolean {
  if (reason === LOCKED) return problem?.severity === "error";
  if (type === "Accepted" || type === "ResolvedRefs") return status !== "True" || reason === "ListenersNotValid";
  return type === "PartiallyInvalid" || type === HOSTNAMES_LEFT_OUT || reason === "PolicyInvalid";
}

function problemsIn(object: ObjectRef, conditions: readonly Condition[]): Problem[] {
  const refusals = conditions.filter((condition) => reportsRefusal(condition) && !isPending(condition));
  return withoutRepeatedText(refusals.map((condition) => problemIn(object, condition)));
}

/**
 * Drops each problem whose message is contained in another's, as when a Gateway's condition quotes its listeners'. It
 * compares text, and not the sub-problems that `partsOf` gives, which would drop too much: listeners with equal
 * problems give one part, and a truncated message still has all its parts.
 */
function withoutRepeatedText(problems: readonly Problem[]): Problem[] {
  const distinct = uniqBy(problems, ({ message }) => message);
  return distinct.filter(
    (problem) => !distinct.some((other) => other !== problem && other.message.includes(problem.message)),
  );
}

/** Completes the sentence "It is not Postern's: ..." for an object to which Postern gives no status. */
function whyNotOurs(snapshot: Translating, target: Target): string {
  if (target.kind === "Gateway") return `it ${describeClass(snapshot, target)}.`;
  if (target.kind === "Ingress") return whyNotServed(snapshot.table, target);
  const parentRefs = writtenParentRefs(snapshot, target);
  if (!parentRefs) return "none of Postern's Gateways uses it.";
  const reasons = parentRefs
    .map((ref) => resolveReference(target, ref))
    .map((parent) => `${titleOf(parent)} ${whyParentNotOurs(snapshot, parent)}`);
  return `${reasons.join(", and ") || "it names no parent"}.`;
}

/** Returns undefined for an object that is neither a route nor a ListenerSet. */
function writtenParentRefs({ table }: Translating, target: Target): readonly Reference[] | undefined {
  if (isRoute(target)) {
    const route = routesByKind(table)[target.kind].get(keyOf(target));
    return route && (route.spec.parentRefs ?? []);
  }
  const set = target.kind === "ListenerSet" ? table.listenerSets.get(keyOf(target)) : undefined;
  return set && [set.spec.parentRef];
}

function whyParentNotOurs(snapshot: Translating, parent: ObjectRef): string {
  const key = keyOf(parent);
  if (parent.kind === "Gateway")
    return snapshot.provider.allGateways.get(key) ? describeClass(snapshot, parent) : "does not exist";
  const isMissing = parent.kind === "ListenerSet" && !snapshot.table.listenerSets.get(key);
  return isMissing ? "does not exist" : "is another controller's";
}

function describeClass({ provider }: Translating, gateway: ObjectRef): string {
  const name = provider.allGateways.get(keyOf(gateway))?.spec.gatewayClassName ?? "";
  const state = provider.inputs.GatewayClass.get(name) ? "Postern does not serve" : "does not exist";
  return `has GatewayClass ${name}, which ${state}`;
}
