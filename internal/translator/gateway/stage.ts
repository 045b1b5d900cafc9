// The translator's stage for Gateways and ListenerSets, which comes after policies and before routes (see translator.ts).
// It decides which listeners can be served, what proxy each Gateway needs, and what a route's parentRef can attach to.
//
// A budget is the limit on what one namespace may put on a Gateway's proxy. `derive` is a cached map over a collection:
// an entry is recomputed when its source, or anything that it got through `read`, changes (see
// collection/collection.ts).
import type { Collection } from "../../collection/collection.ts";
import { derive } from "../../collection/derive.ts";
import type { ConfigLayers, Gateway } from "../../ir/gateway.ts";
import type { ProxyReport } from "../../ir/report.ts";
import type { PolicyServiceAddress } from "../../ir/policy-service.ts";
import { BackendWeigher } from "../budget/backend-cost.ts";
import type { ClaimMemory } from "../ownership/first-claim.ts";
import type { Ownership } from "../ownership/ownership.ts";
import type { PolicyStage } from "../policy/stage.ts";
import { frontendCollection } from "../tls/frontend.ts";
import { type CheckedGateway, gatewayCollection } from "./gateways.ts";
import { type CandidateSet, listenerSetCollection } from "./listener-sets.ts";
import type { Parent, RouteKindsByProtocol } from "./listeners.ts";
import { parentCollection } from "./parents.ts";
import { proxyOf } from "./ports.ts";

/**
 * What the code that runs the proxies tells the translator. The collections about Gateways are keyed by
 * namespace/name.
 */
export interface Feedback {
  /** The claims to hostnames that have been granted, and those that have expired. */
  readonly claims: ClaimMemory;
  /** Where the policy service listens, under `POLICY_SERVICE_KEY`. */
  readonly policyService?: Collection<PolicyServiceAddress>;
  /** The last valid settings of each Gateway, which stay in force while one of its parametersRefs is bad. */
  readonly savedConfigs?: Collection<ConfigLayers>;
  /**
   * Returns the observed state of each proxy. It is called once, at startup. The result may be derived from `gateways`,
   * so that a Gateway and its report change in the same batch.
   */
  reportsOn?(gateways: Collection<Gateway>): Collection<ProxyReport>;
  /** Gives the versions of Envoy that a Gateway's proxies run and Postern does not support. It is called once too. */
  unsupportedVersionsOf?(gateways: Collection<Gateway>): Collection<readonly string[]>;
}

/** The collections of this stage. */
export interface GatewayStage {
  /** Every Gateway of ours, with its own listeners and those of its ListenerSets. */
  readonly checked: Collection<CheckedGateway>;
  /** The ListenerSets that name a Gateway of ours, whether or not it allows them. */
  readonly sets: Collection<CandidateSet>;
  /** The Gateways and ListenerSets that a parentRef can name, by a key such as "Gateway default/web". */
  readonly parents: Collection<Parent>;
  /** The IR of each Gateway's proxy. */
  readonly proxies: Collection<Gateway>;
  /** The state of each proxy. It is undefined where Postern does not run the proxies. */
  readonly reports: Collection<ProxyReport> | undefined;
  readonly unsupportedVersions: Collection<readonly string[]> | undefined;
  /** Estimates what backends cost a proxy, for the budgets of listeners and routes. */
  readonly backendWeigher: BackendWeigher;
}

/** Makes this stage's collections. `routeKinds` says which kinds of route a listener of each protocol can carry. */
export function gatewayStage(
  policies: PolicyStage,
  routeKinds: RouteKindsByProtocol,
  ownership: Ownership,
  feedback: Feedback,
): GatewayStage {
  const { table, trafficPolicies, telemetry } = policies;
  // For each object, the TrafficPolicies that target it or its listeners.
  const targetPolicies = trafficPolicies.layers;
  const sets = listenerSetCollection(table, targetPolicies);
  const allowedSets = derive("allowedListenerSets", sets, (set) => (set.allowed ? set : undefined));
  const backendWeigher = new BackendWeigher(table, trafficPolicies.accessListeners);
  const listenerInputs = { ...policies, targetPolicies, routeKinds, frontends: frontendCollection(table) };
  const checked = gatewayCollection(
    listenerInputs,
    allowedSets,
    ownership,
    telemetry,
    backendWeigher,
    feedback.savedConfigs,
  );

  const proxies = derive("gateways", checked, proxyOf);
  const reports = feedback.reportsOn?.(proxies);
  const unsupportedVersions = feedback.unsupportedVersionsOf?.(proxies);
  const parents = parentCollection(listenerInputs, sets, checked);
  return { checked, sets, parents, proxies, reports, unsupportedVersions, backendWeigher };
}
