// Works out what an HTTPRoute or a GRPCRoute would take from its namespace's budget on each of its Gateways.
// over-budget-routes.ts adds these costs up, and decides which routes fit. Only the hostnames that the route names
// itself count here. The copies of a wildcard route in narrower hosts have a budget of their own (copies.ts).
//
// A "weight" is an estimate of what something costs Envoy, in bytes of memory.
// A "host" is one hostname on one listener.
import { uniq } from "es-toolkit";
import type { Collection } from "../../collection/collection.ts";
import type { Read } from "../../collection/derive.ts";
import { onceEach } from "../../collection/once-each.ts";
import type { Backend } from "../../ir/backend.ts";
import type { HttpRule } from "../../ir/http.ts";
import { Problem } from "../../object/problem.ts";
import type { ParentListener } from "../gateway/listeners.ts";
import { intersect } from "../host/hostnames.ts";
import type { AccessListenerDefinition } from "../policy/traffic/access-listeners.ts";
import { backendsNeededBy } from "../policy/traffic/effective-policy.ts";
import { routeKeyOf, type Route, type Served, servedOn } from "../route/routes.ts";
import { type BackendCost, BackendWeigher } from "./backend-cost.ts";
import { bundleWeight } from "./backend-weight.ts";
import type { Account, ChargedRoute } from "./budget.ts";
import { closedRules } from "./closed-rules.ts";
import { depthWeight } from "./hostname-depth.ts";
import { HOSTNAME_CHAIN_WEIGHT } from "./listener-weight.ts";
import { HOST_WEIGHT, weightOfRules } from "./rule-weight.ts";
import { TrustedHeaderLimit } from "./trusted-headers.ts";

/** What one route of any kind would take from its namespace's budget on one Gateway. */
export interface RouteCost extends Account, ChargedRoute {
  /** The weight of its rules on all its hosts, and of those hosts. */
  readonly rulesWeight: number;
  /** What that weight becomes if the route is refused, and its matches answer 500. */
  readonly refusedWeight: number;
  /**
   * Its backends and the access listeners (internal Envoy listeners that enforce access rules) of its policies. Other
   * routes may share them.
   */
  readonly backends: readonly BackendCost[];
  /** Set if the route is past another limit, and so is refused whatever room there is. */
  readonly problem?: Problem;
}

/** Returns the route's cost on each Gateway that it is attached to. */
export function httpRouteCosts(
  route: Route<HttpRule>,
  backendWeigher: BackendWeigher,
  headerLimit: TrustedHeaderLimit,
  accessListeners: Collection<AccessListenerDefinition>,
  read: Read,
): RouteCost[] {
  const { kind, metadata, hostnames } = route;
  // Listeners with the same policies share one translation of the rules (`Served`), so its weight is memoized by
  // identity. It includes the identity headers that each rule must strip.
  const weightOnOneHost = onceEach(
    (served: Served<HttpRule>) =>
      weightOfRules(served.rules) + headerLimit.removalWeight(read, metadata.namespace, served),
  );
  return uniq(route.listeners.map(({ gateway }) => gateway)).map((gateway) => {
    const listeners = route.listeners.filter((listener) => listener.gateway === gateway);
    let rulesWeight = 0;
    let refusedWeight = 0;
    // Envoy builds the rules again for every hostname on every listener.
    for (const listener of listeners) {
      const hosts = new Set(hostnames.flatMap((hostname) => intersect(hostname, listener.hostname) ?? []));
      const chainWeight =
        listener.protocol === "HTTPS" ? clientCertificateWeight(servedOn(route, listener), accessListeners, read) : 0;
      for (const host of hosts) {
        const hostWeight = HOST_WEIGHT + depthWeight(host);
        rulesWeight += hostWeight + chainWeight + weightOnOneHost(servedOn(route, listener));
        // `closedRules` are the rules that would answer 500 in the route's place.
        refusedWeight += hostWeight + weightOfRules(closedRules(route, listener));
      }
    }
    return {
      gateway,
      namespace: metadata.namespace,
      route: routeKeyOf(route),
      kind,
      metadata,
      rulesWeight,
      refusedWeight,
      backends: backendWeigher.weigh(read, ownBackends(route, listeners)),
      problem: headerLimit.problemOf(read, route),
    };
  });
}

/**
 * Each hostname whose rules ask for client certificates may get a filter chain of its own, which parses the CAs again. The
 * Gateway's own checks are not in a rule's `checks` unless it has others too, and need no such chain.
 */
function clientCertificateWeight(
  { rules }: Served<HttpRule>,
  accessListeners: Collection<AccessListenerDefinition>,
  read: Read,
): number {
  const names = rules.flatMap(({ checks = [] }) =>
    checks.filter(({ kinds }) => kinds.includes("clientCertificate")).map(({ name }) => name),
  );
  const bundles = uniq(names).flatMap((name) => read.get(accessListeners, name)?.clientCertificate?.bundle ?? []);
  return bundles.length > 0 ? HOSTNAME_CHAIN_WEIGHT + Math.max(...bundles.map(bundleWeight)) : 0;
}

/**
 * Returns the backends that the route is charged for. It leaves out the backends of the listeners' policies, which are
 * charged to the listeners.
 */
function ownBackends(route: Route<HttpRule>, listeners: readonly ParentListener[]): Backend[] {
  const listenerPolicies = uniq(listeners.map(({ policy }) => policy));
  const ofListeners = new Set(listenerPolicies.flatMap(backendsNeededBy).map(({ name }) => name));
  const translations = uniq(listeners.map((listener) => servedOn(route, listener)));
  return translations.flatMap(({ backends }) => backends).filter(({ name }) => !ofListeners.has(name));
}
