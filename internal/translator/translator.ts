// The translator turns the table (Postern's cache of Kubernetes objects) into the IR (the intermediate representation
// from which xDS is encoded) and into the status of each object. This file wires its stages together, once, at startup.
//
// Each stage makes collections: keyed maps that recompute only the affected entries when their inputs change (see
// collection/collection.ts). A collection can read only those made before it, so the order of the stages matters.
import type { Collection } from "../collection/collection.ts";
import type { Index } from "../collection/index.ts";
import type { Parts } from "../ir/ir.ts";
import type { WantedIssuer } from "../table/resources.ts";
import { certificatesWithinBudget } from "./budget/ingress-certificates.ts";
import { type IngressStage, ingressStage } from "./ingress/stage.ts";
import type { ProvidedTable } from "../table/table.ts";
import { backendStage } from "./backend/stage.ts";
import { withHostnameChains } from "./gateway/hostname-chains.ts";
import { type HostnameCertificate, hostnameCertificates } from "./tls/hostname-certificates.ts";
import { listenerCollection } from "./gateway/ports.ts";
import { type Feedback, gatewayStage } from "./gateway/stage.ts";
import { withoutForgedIdentities } from "./host/http/identity-headers.ts";
import { largeRouteConfigurations } from "./host/http/large-route-configurations.ts";
import { markLoginCookies } from "./host/http/login-cookies.ts";
import { hostStage } from "./host/stage.ts";
import { parseIngresses } from "./ingress/parsed-ingress.ts";
import type { FirstClaims } from "./ownership/first-claim.ts";
import { ownershipStage } from "./ownership/stage.ts";
import { defaultGatewayIndex } from "./route/default-gateways.ts";
import { policyStage } from "./policy/stage.ts";
import type { ProtectedTrafficRecord } from "./policy/traffic/protected-traffic.ts";
import { ROUTE_KINDS_BY_PROTOCOL } from "./route/sources.ts";
import { type RouteStage, routeStage } from "./route/stage.ts";
import type { Settings } from "./settings.ts";
import { statusStage } from "./status/stage.ts";
import type { Statuses } from "./status/statuses.ts";
import { certificateCollection } from "./tls/secrets.ts";

export type { Feedback, Statuses };

/** The translator's output. */
export interface Translation {
  readonly ir: { readonly [Part in keyof Parts]: Collection<Parts[Part]> };
  readonly status: Statuses;
  /** The routes and policies that were made from Ingresses, and the table with those objects in it. */
  readonly ingresses: IngressStage;
  /** The certificates of single hostnames, by Gateway. */
  readonly hostnameCertificates: Index<HostnameCertificate>;
  /** The translated routes of each kind, which say what listeners they are attached to. */
  readonly routes: RouteStage["byKind"];
  /** Says how much of its budget each namespace uses. */
  readonly budgetMeter: RouteStage["budgetMeter"];
  /** The OIDC issuers that policies name. The provider fetches their discovery documents into the table. */
  readonly wantedIssuers: Collection<WantedIssuer>;
  /**
   * A record of the traffic that each TrafficPolicy's target takes. The caller feeds it back as `earlierTraffic` after
   * each batch of changes.
   */
  readonly protectedTraffic: Collection<ProtectedTrafficRecord>;
  /** Who holds the hostnames and ports that go to their first user. The caller feeds that back too. */
  readonly claims: FirstClaims;
}

/**
 * Builds the graph of collections. `earlierTraffic` is the `protectedTraffic` of earlier batches, which lets a policy
 * go on protecting traffic after its target is renamed. `feedback` is the observed state of the proxies, and the
 * claims to hostnames that earlier batches granted.
 */
export function translate(
  provided: ProvidedTable,
  settings: Settings,
  earlierTraffic: Collection<ProtectedTrafficRecord>,
  feedback: Feedback,
): Translation {
  const parsedIngresses = parseIngresses(provided, settings.operatorNamespace);
  const defaultGateways = defaultGatewayIndex(provided);
  const ownership = ownershipStage(provided, settings, parsedIngresses, defaultGateways, feedback);
  const ingresses = ingressStage(provided, parsedIngresses, ownership);
  const { table } = ingresses;
  const policies = policyStage(table, settings);
  const gateways = gatewayStage(policies, ROUTE_KINDS_BY_PROTOCOL, ownership, feedback);
  const routes = routeStage(policies, gateways, defaultGateways, ownership);
  const hosts = hostStage(policies, gateways, routes, earlierTraffic);
  const ofIngresses = certificatesWithinBudget(table.ingressCertificates, policies.secrets, routes.budgets);
  const certificates = hostnameCertificates(gateways.checked, ofIngresses.admitted, policies.secrets);
  const listeners = withHostnameChains(
    listenerCollection(gateways.checked, hosts.streams, gateways.reports, settings),
    certificates,
    hosts.virtualHosts,
    policies.trafficPolicies.accessListeners,
  );
  const backends = backendStage(policies, gateways, routes, hosts, feedback);

  // A client must not forge a header, such as X-User, that a backend trusts as its identity. Which headers a rule has
  // to remove depends on its backends, so this step comes after them.
  const hostsWithoutForgery = withoutForgedIdentities(hosts.virtualHosts, backends.named, routes.http);

  return {
    ir: {
      gateways: gateways.proxies,
      listeners,
      virtualHosts: markLoginCookies(hostsWithoutForgery),
      largeRouteConfigurations: largeRouteConfigurations(hostsWithoutForgery),
      tcpProxies: hosts.tcpProxies,
      accessListeners: backends.accessListeners,
      backends: backends.backends,
      endpoints: backends.endpoints,
      certificates: certificateCollection(policies.secrets, listeners, backends.backends),
    },
    status: statusStage(ingresses, ofIngresses.refused, policies, gateways, routes, hosts, backends),
    ingresses,
    hostnameCertificates: certificates,
    routes: routes.byKind,
    budgetMeter: routes.budgetMeter,
    wantedIssuers: policies.wantedIssuers,
    protectedTraffic: hosts.protectedTraffic,
    claims: ownership.claims,
  };
}
