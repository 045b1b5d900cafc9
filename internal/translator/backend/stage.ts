// The translator's stage for backends, which comes after hosts (see translator.ts). It gathers the backends that each
// Gateway's listeners, routes and policies name, which become Envoy's clusters, and lists the endpoints of each.
//
// A collection is a keyed map that recomputes only the affected entries when its inputs change
// (collection/collection.ts).
import type { Collection } from "../../collection/collection.ts";
import type { AccessListener } from "../../ir/access.ts";
import type { Endpoints, GatewayBackend } from "../../ir/backend.ts";
import type { Feedback, GatewayStage } from "../gateway/stage.ts";
import type { HostStage } from "../host/stage.ts";
import { PolicyAncestors } from "../policy/ancestors.ts";
import type { PolicyStage } from "../policy/stage.ts";
import type { RouteStage } from "../route/stage.ts";
import { endpointCollection } from "./endpoints.ts";
import { accessListenerCollection, backendCollection, namedBackends } from "./gateway-backends.ts";

/** The collections of this stage. */
export interface BackendStage {
  /**
   * The backends that each Gateway's listeners, routes and policies name, before the Gateway's own settings are added.
   */
  readonly named: Collection<GatewayBackend>;
  /** Which Gateways each BackendTLSPolicy and XBackendTrafficPolicy affects. */
  readonly policyAncestors: PolicyAncestors;
  /**
   * The backends of `named` with those settings added, such as the Gateway's client certificate. These go in the IR.
   */
  readonly backends: Collection<GatewayBackend>;
  /** The listeners inside Envoy that check TrafficPolicies' access rules. Routes call them as they would a backend. */
  readonly accessListeners: Collection<AccessListener>;
  /** The addresses of each backend that uses EDS, by the backend's name. */
  readonly endpoints: Collection<Endpoints>;
}

/** Makes this stage's collections. */
export function backendStage(
  { table, settings, tlsPolicies, xBackendTraffic, trafficPolicies }: PolicyStage,
  gateways: GatewayStage,
  routes: RouteStage,
  hosts: HostStage,
  { policyService }: Feedback,
): BackendStage {
  // A TrafficPolicy whose target is missing goes on protecting that target's traffic, so it still needs its backends.
  const named = namedBackends(gateways.checked, hosts.streams, hosts.missingTargets.all, routes.http);
  const policyAncestors = new PolicyAncestors(table, named, {
    BackendTLSPolicy: tlsPolicies,
    XBackendTrafficPolicy: xBackendTraffic,
  });
  const backends = backendCollection(named, gateways.checked, policyAncestors, policyService);
  const accessListeners = accessListenerCollection(named, trafficPolicies.accessListeners, policyService);
  const endpoints = endpointCollection(table, backends, settings.onlyFamily);
  return { named, policyAncestors, backends, accessListeners, endpoints };
}
