// Finds what the status in a snapshot says about one route, rule or listener on one Gateway.
// `explain` uses it to say why a request fails, or why a route does not take it, in the words of the status.
import { uniq } from "es-toolkit";
import { type Origin, ruleNames } from "../ir/http.ts";
import { isWithin } from "../object/field.ts";
import { partsOf, type Problem } from "../object/problem.ts";
import { isSameObject, keyOf, type ObjectRef, type RouteKindName } from "../object/ref.ts";
import { routesByKind, type Table } from "../table/table.ts";
import type { ParentRef } from "../translator/route/attachment.ts";
import { type Condition, problemIn } from "../translator/status/conditions.ts";
import { sourceOf } from "./ingress-names.ts";
import type { Snapshot } from "./snapshot.ts";

/** One entry of a route's `status.parents`. */
export interface RouteParent {
  /** The key of the Gateway that the parent is, or that it belongs to if it is a ListenerSet. */
  readonly gateway: string;
  readonly conditions: readonly Condition[];
}

/** Returns the entries of a route's `status.parents`, each with the Gateway that it leads to. */
export function routeParents({ table, statuses }: Snapshot, route: ObjectRef): RouteParent[] {
  const gatewayOf = ({ kind, namespace = route.namespace, name }: ParentRef): string => {
    const key = keyOf({ namespace, name });
    const set = kind === "ListenerSet" ? table.listenerSets.get(key) : undefined;
    return set ? keyOf({ namespace, ...set.spec.parentRef }) : key;
  };
  const parents = statuses[route.kind as RouteKindName].get(keyOf(route))?.parents ?? [];
  return parents.map(({ parentRef, conditions }) => ({ gateway: gatewayOf(parentRef), conditions }));
}

/** Returns the conditions of a route for all its parents that lead to one Gateway. */
export function routeConditions(snapshot: Snapshot, route: ObjectRef, gateway: string): Condition[] {
  return routeParents(snapshot, route).flatMap((parent) => (parent.gateway === gateway ? parent.conditions : []));
}

/** These reasons are about a parent that did not take the route, and so not about a rule that is being served. */
const NOT_ATTACHED = ["NoMatchingParent", "NotAllowedByListeners", "NoMatchingListenerHostname"];

/** Returns each message that says what is wrong with a rule or a listener. Those about a route's other rules are left out. */
export function problemMessagesFor(snapshot: Snapshot, origin: Origin, gateway: string): string[] {
  // `section` is the name of the listener, or of the route's rule.
  const { kind, section } = origin;
  if (kind === "Gateway" || kind === "ListenerSet") {
    const listener = snapshot.statuses[kind].get(keyOf(origin))?.listeners.find(({ name }) => name === section);
    return uniq((listener?.conditions ?? []).filter(reportsProblem).map(({ message }) => message));
  }
  // The Ingress's own status has the problems of all that was made from it, in its own terms.
  const source = sourceOf(snapshot.table, origin);
  const ofIngress = source?.kind === "Ingress" ? snapshot.statuses.Ingress.get(keyOf(source))?.problems : undefined;
  if (ofIngress?.length) return ofIngress.map(({ message }) => message);
  const index = ruleIndex(snapshot.table, origin);
  // A rule's field has the path ["spec", "rules", INDEX, ...].
  const isOfAnotherRule = ({ object, field }: Problem): boolean =>
    isSameObject(object, origin) && isWithin(field, ["spec", "rules"]) && field[2] !== index;
  const problems = routeConditions(snapshot, origin, gateway)
    .filter((condition) => reportsProblem(condition) && !NOT_ATTACHED.includes(condition.reason))
    // One condition can sum up several problems. `partsOf` splits it into them.
    .flatMap((condition) => partsOf(problemIn(origin, condition)))
    .filter((problem) => !isOfAnotherRule(problem));
  return uniq(problems.map(({ message }) => message));
}

/** Returns the position of a rule in its route's `spec.rules`, or -1. */
export function ruleIndex(table: Table, origin: Origin): number {
  const rules = routesByKind(table)[origin.kind as RouteKindName].get(keyOf(origin))?.spec.rules ?? [];
  return ruleNames(rules).indexOf(origin.section);
}

function reportsProblem({ type, status }: Condition): boolean {
  return type === "PartiallyInvalid" || (status === "False" && (type === "Accepted" || type === "ResolvedRefs"));
}
