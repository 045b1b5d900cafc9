// The status of each kind. It is derived downstream of everything else, so no count ever wakes a route.
import type { Collection } from "../collection/collection.ts";
import { derive, type Read } from "../collection/derive.ts";
import { expand } from "../collection/expand.ts";
import { Index } from "../collection/index.ts";
import { keyIn } from "../ir/gateway.ts";
import type { ProxyReport } from "../ir/report.ts";
import { GATEWAY_GROUP, keyOf, type RouteKindName, titleOf } from "../table/resources.ts";
import type { Copies } from "./budget/copies.ts";
import { classStatus, type GatewayClassStatus } from "./class-status.ts";
import { Problem } from "./conditions.ts";
import { gatewayStatus, type GatewayStatus, outageOf, unmanagedReport } from "./gateway-status.ts";
import type { CheckedGateway } from "./gateways.ts";
import { detachedStatus, type ListenerSetStatus, listenerSetStatus, notAllowedStatus } from "./listener-set-status.ts";
import type { OfferedSet } from "./listener-sets.ts";
import { classConfig } from "./parameters.ts";
import { type AncestorFindings, type AncestorStatuses, ancestorStatuses } from "./policy/ancestors.ts";
import { exclusionProblem } from "./policy/reach.ts";
import type { Inheritance } from "./policy/traffic/inheritance.ts";
import { type PolicyFindings, type TrafficPolicyStatus, trafficPolicyStatuses } from "./policy/traffic/status.ts";
import { type RouteStatus, withInherited, withWarnings } from "./route-status.ts";
import { idOf } from "./routes.ts";

export interface Statuses extends AncestorStatuses, Readonly<Record<RouteKindName, Collection<RouteStatus>>> {
  readonly GatewayClass: Collection<GatewayClassStatus>;
  readonly Gateway: Collection<GatewayStatus>;
  readonly ListenerSet: Collection<ListenerSetStatus>;
  readonly TrafficPolicy: Collection<TrafficPolicyStatus>;
}

export interface Findings extends AncestorFindings, PolicyFindings {
  readonly gateways: Collection<CheckedGateway>;
  readonly sets: Collection<OfferedSet>;
  readonly inheritances: Index<Inheritance>;
  readonly copies: Copies;
  readonly reports: Collection<ProxyReport> | undefined;
}

/** Its standard channel drops `routability`, and a status that is never stored as it was wanted would be written again. */
export const GATEWAYS_CRD = `gateways.${GATEWAY_GROUP}`;

export function statusCollections(findings: Findings): Statuses {
  const { table, settings, gateways, sets, routes, reach, bypasses } = findings;
  const reports = findings.reports ?? derive("unmanagedReports", gateways, unmanagedReport);

  const { HTTPRoute, ...otherRoutes } = routes;
  const attachments = expand(
    "attachments",
    [HTTPRoute, ...Object.values(otherRoutes)],
    (route) =>
      (route.valid ? route.listeners : []).map(({ gateway, id }) => ({
        listener: keyIn(gateway, id),
        route: idOf(route),
      })),
    ({ listener, route }) => keyIn(listener, route),
  );
  const attachmentsByListener = new Index(attachments, ({ listener }) => listener);
  const counter =
    (read: Read, gateway: string) =>
    (listener: string): number =>
      read.count(attachmentsByListener, keyIn(gateway, listener));

  const mergedSets = expand(
    "mergedListenerSets",
    [gateways],
    ({ sets: merged, badAddress, badParameters }) =>
      merged.map((set) => ({ ...set, parentAccepted: !badAddress && !badParameters })),
    ({ metadata }) => keyOf(metadata),
  );
  const setsLeftOut = expand(
    "listenerSetsLeftOut",
    [gateways],
    (gateway) => gateway.setsLeftOut,
    ({ metadata }) => keyOf(metadata),
  );
  const outages = derive("outages", gateways, (gateway, read, key) => outageOf(gateway, read.get(reports, key)));
  const routeStatuses = Object.entries(routes).map(([kind, each]) => [
    kind,
    derive(`${kind}Status`, each, (route, read) =>
      withWarnings(withInherited(route, read.lookup(findings.inheritances, titleOf(kind, route.metadata))), [
        ...bypasses.byRoute(read, kind, route.metadata),
        ...findings.copies.warnings(read, route),
      ]),
    ),
  ]);

  return {
    GatewayClass: derive("classStatus", table.gatewayClasses, (gatewayClass, read) => {
      const config = classConfig(table, settings, read, gatewayClass);
      return classStatus(
        gatewayClass,
        config instanceof Problem ? config : undefined,
        read.lookup(table.definitionsByGroup, GATEWAY_GROUP),
      );
    }),
    Gateway: derive("gatewayStatus", gateways, (gateway, read, key) =>
      gatewayStatus(
        gateway,
        read.get(reports, key),
        counter(read, key),
        read.lookup(reach.exclusions, key).map(exclusionProblem),
        read.get(table.definitions, GATEWAYS_CRD)?.channel !== "standard",
      ),
    ),
    ListenerSet: derive("listenerSetStatus", sets, ({ metadata, gateway, allowed }, read, key) => {
      if (!allowed) return notAllowedStatus(metadata, gateway);
      const leftOut = read.get(setsLeftOut, key);
      if (leftOut) return detachedStatus(metadata, leftOut.problem);
      const set = read.get(mergedSets, key);
      return (
        set && listenerSetStatus(set, read.get(reports, gateway), read.get(outages, gateway), counter(read, gateway))
      );
    }),
    ...(Object.fromEntries(routeStatuses) as Record<RouteKindName, Collection<RouteStatus>>),
    ...ancestorStatuses(findings),
    TrafficPolicy: trafficPolicyStatuses(findings),
  };
}
