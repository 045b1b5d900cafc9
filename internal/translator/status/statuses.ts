// Derives the status that each object should have, as one collection for each kind. internal/status writes it to the
// API server, and the commands print it. Nothing in the translator reads it, so a change in a count such as
// `attachedRoutes` translates no route again.
//
// `derive` is a cached map over a collection, and `expand` a cached flatMap whose items get keys of their own. A
// derived entry is recomputed when its source, or anything that it got through `read`, changes (see
// collection/collection.ts). An `Index` groups a collection by a second key.
import { mapValues } from "es-toolkit";
import type { Collection } from "../../collection/collection.ts";
import { derive, type Read } from "../../collection/derive.ts";
import { expand } from "../../collection/expand.ts";
import { Index } from "../../collection/index.ts";
import { type Amount, sum } from "../../collection/sum.ts";
import { keyIn } from "../../ir/keys.ts";
import type { ProxyReport } from "../../ir/report.ts";
import { Problem } from "../../object/problem.ts";
import { keyOf, refTo, type RouteKindName, titleOf } from "../../object/ref.ts";
import { GATEWAY_GROUP } from "../../table/resources.ts";
import type { RouteCopies } from "../budget/copies.ts";
import type { CheckedGateway } from "../gateway/gateways.ts";
import type { CandidateSet } from "../gateway/listener-sets.ts";
import { classConfig } from "../gateway/parameters.ts";
import { exclusionProblem } from "../policy/ancestors.ts";
import type { InheritedPolicy } from "../policy/traffic/inheritance.ts";
import { routeCollections } from "../route/routes.ts";
import { type AncestorStatusInputs, type AncestorStatuses, ancestorStatuses } from "./ancestor-statuses.ts";
import type { IngressStatus } from "./ingress-status.ts";
import { classStatus, type GatewayClassStatus } from "./class-status.ts";
import { findOutage, gatewayStatus, type GatewayStatus, unmanagedReport } from "./gateway-status.ts";
import { detachedStatus, type ListenerSetStatus, listenerSetStatus, notAllowedStatus } from "./listener-set-status.ts";
import { type RouteStatus, withInheritedPolicies, withWarnings } from "./route-status.ts";
import {
  type TrafficPolicyStatusInputs,
  type TrafficPolicyStatus,
  trafficPolicyStatuses,
} from "./traffic-policy-status.ts";

/** The wanted status of every object of ours, by kind and then by the object's key. */
export interface Statuses extends AncestorStatuses, RouteStatuses {
  readonly GatewayClass: Collection<GatewayClassStatus>;
  readonly Gateway: Collection<GatewayStatus>;
  readonly ListenerSet: Collection<ListenerSetStatus>;
  readonly TrafficPolicy: Collection<TrafficPolicyStatus>;
  readonly Ingress: Collection<IngressStatus>;
}

type RouteStatuses = Readonly<Record<RouteKindName, Collection<RouteStatus>>>;

/** The results of the translator's stages that status reports on. */
export interface StatusInputs extends AncestorStatusInputs, TrafficPolicyStatusInputs {
  readonly gateways: Collection<CheckedGateway>;
  readonly sets: Collection<CandidateSet>;
  /**
   * The policies that apply to a route only because their own target is missing,
   * by a key such as "HTTPRoute default/shop".
   */
  readonly inheritances: Index<InheritedPolicy>;
  /** Gives the warnings about the copies of a wildcard route's rules in more specific virtual hosts. */
  readonly copies: RouteCopies;
  /** The state of each Gateway's proxy. It is undefined where Postern does not run the proxies. */
  readonly reports: Collection<ProxyReport> | undefined;
  /** The versions of Envoy that a Gateway's proxies run and Postern does not support. */
  readonly unsupportedVersions: Collection<readonly string[]> | undefined;
}

/** The name of the CRD for Gateways. */
export const GATEWAYS_CRD = `gateways.${GATEWAY_GROUP}`;

/** Gives a function that counts the routes attached to one of a Gateway's listeners, by the listener's `id`. */
type RouteCounter = (read: Read, gateway: string) => (listenerId: string) => number;

/** Makes the collection of statuses for every kind. */
export function statusCollections(inputs: StatusInputs): Statuses {
  // Where Postern does not run the proxies, it cannot observe them, and assumes that they listen.
  const reports = inputs.reports ?? derive("unmanagedReports", inputs.gateways, unmanagedReport);
  const routeCounter = attachedRouteCounter(inputs);
  return {
    GatewayClass: classStatuses(inputs),
    Gateway: gatewayStatuses(inputs, reports, routeCounter),
    ListenerSet: listenerSetStatuses(inputs, reports, routeCounter),
    ...routeStatuses(inputs),
    ...ancestorStatuses(inputs),
    TrafficPolicy: trafficPolicyStatuses(inputs),
  };
}

/** Keeps a count of each listener's accepted routes. */
function attachedRouteCounter({ routes }: StatusInputs): RouteCounter {
  const counts = sum("attachments", routeCollections(routes), ({ valid, listeners }) =>
    valid ? listeners.map(({ gateway, id }): Amount => [keyIn(gateway, id), 1]) : [],
  );
  return (read, gateway) => (listenerId) => read.get(counts, keyIn(gateway, listenerId)) ?? 0;
}

function classStatuses({ table, settings }: StatusInputs): Collection<GatewayClassStatus> {
  return derive("classStatus", table.gatewayClasses, (gatewayClass, read) => {
    const config = classConfig(table, settings, read, gatewayClass);
    const badParameters = config instanceof Problem ? config : undefined;
    return classStatus(gatewayClass, badParameters, read.lookup(table.definitionsByGroup, GATEWAY_GROUP));
  });
}

function gatewayStatuses(
  { table, gateways, policyAncestors, unsupportedVersions }: StatusInputs,
  reports: Collection<ProxyReport>,
  routeCounter: RouteCounter,
): Collection<GatewayStatus> {
  return derive("gatewayStatus", gateways, (gateway, read, key) =>
    gatewayStatus(gateway, {
      report: read.get(reports, key),
      countRoutes: routeCounter(read, key),
      excludedPolicies: read.lookup(policyAncestors.exclusions, key).map(exclusionProblem),
      // The standard channel's CRD prunes `routability`. If it were written, the stored status would never equal the
      // wanted one, and would be rewritten forever.
      showsRoutability: read.get(table.definitions, GATEWAYS_CRD)?.channel !== "standard",
      unsupportedVersions: unsupportedVersions && read.get(unsupportedVersions, key),
    }),
  );
}

function listenerSetStatuses(
  { gateways, sets }: StatusInputs,
  reports: Collection<ProxyReport>,
  routeCounter: RouteCounter,
): Collection<ListenerSetStatus> {
  // Each ListenerSet gets an entry with only its own part of its Gateway, so that an edit of one ListenerSet does not
  // recompute the status of all.
  const mergedSets = expand(
    "mergedListenerSets",
    [gateways],
    (gateway) => gateway.sets.map((set) => ({ ...set, parentAccepted: !gateway.badAddress && !gateway.badParameters })),
    ({ metadata }) => keyOf(metadata),
  );
  // The ListenerSets whose namespace is over its resource budget on the Gateway.
  const setsLeftOut = expand(
    "listenerSetsLeftOut",
    [gateways],
    (gateway) => gateway.setsLeftOut,
    ({ metadata }) => keyOf(metadata),
  );
  // For each Gateway that serves no listener at all, the reason.
  const outages = derive("outages", gateways, (gateway, read, key) => findOutage(gateway, read.get(reports, key)));

  return derive("listenerSetStatus", sets, ({ metadata, gateway, parent, allowed }, read, key) => {
    if (!allowed) return notAllowedStatus(metadata, parent);
    const leftOut = read.get(setsLeftOut, key);
    if (leftOut) return detachedStatus(metadata, leftOut.problem);
    const set = read.get(mergedSets, key);
    if (!set) return undefined;
    return listenerSetStatus(set, read.get(reports, gateway), read.get(outages, gateway), routeCounter(read, gateway));
  });
}

/**
 * Completes the status that each route got when it was translated, with what is known only once the virtual hosts are
 * built: inherited policies, and warnings such as that one of its rules bypasses a more protected rule.
 */
function routeStatuses({ routes, inheritances, bypasses, copies }: StatusInputs): RouteStatuses {
  return mapValues(routes, (routesOfKind, kind) =>
    derive(`${kind}Status`, routesOfKind, (route, read) => {
      const inherited = read.lookup(inheritances, titleOf(refTo(kind, route.metadata)));
      const warnings = [...bypasses.byRoute(read, kind, route.metadata), ...copies.warnings(read, route)];
      return withWarnings(withInheritedPolicies(route, inherited), warnings);
    }),
  );
}
