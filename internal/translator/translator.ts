// The translator's graph, in the order in which it runs. The work of each step is in the file that it comes from.
import type { Collection } from "../collection/collection.ts";
import { derive } from "../collection/derive.ts";
import { expand } from "../collection/expand.ts";
import { type ConfigLayers, type Gateway, keyInGateway } from "../ir/gateway.ts";
import type { HttpRule } from "../ir/http.ts";
import type { Parts } from "../ir/ir.ts";
import type { ProxyReport } from "../ir/report.ts";
import type { RouteKindName, WantedIssuer } from "../table/resources.ts";
import type { Table } from "../table/table.ts";
import { withinBudget, withRefusals } from "./budget/admission.ts";
import { budgetCollection } from "./budget/budget.ts";
import { BackendScale } from "./budget/claims.ts";
import { Copies } from "./budget/copies.ts";
import { namespacesWithRoutePolicies } from "./budget/copy-claims.ts";
import { defaultGatewayIndex } from "./default-gateways.ts";
import { endpointCollection } from "./endpoints.ts";
import { backendCollection, checkpointCollection, namedBackends } from "./gateway-backends.ts";
import { gatewayCollection } from "./gateways.ts";
import { ownerCollection } from "./hosts.ts";
import { Bypasses } from "./http/bypasses.ts";
import { markLoginCookies } from "./http/login-cookies.ts";
import { lostLoginPaths } from "./http/login-paths.ts";
import { GRPC_ROUTE } from "./http/grpc-route.ts";
import { HTTP_ROUTE } from "./http/http-route.ts";
import { HttpsRedirects } from "./http/https-redirect.ts";
import { withoutForgedIdentities } from "./http/identity-headers.ts";
import { listenerHosts } from "./http/listener-hosts.ts";
import { virtualHostCollection } from "./http/virtual-hosts.ts";
import { listenerSetCollection } from "./listener-sets.ts";
import { parentCollection } from "./parents.ts";
import { tlsPolicies } from "./policy/backend-tls.ts";
import { Reach } from "./policy/reach.ts";
import { telemetryPolicies } from "./policy/telemetry.ts";
import { inheritances } from "./policy/traffic/inheritance.ts";
import { TrafficPolicies } from "./policy/traffic/layers.ts";
import { MissingTargets } from "./policy/traffic/missing-targets.ts";
import { withNeighbours } from "./policy/traffic/neighbours.ts";
import { protectedTrafficCollection, type Remembered } from "./policy/traffic/protected-traffic.ts";
import { wantedIssuers } from "./policy/traffic/tokens.ts";
import { xBackendTrafficPolicies } from "./policy/xbackend-traffic.ts";
import { listenerCollection, proxyOf } from "./ports.ts";
import { type Route, routeCollection } from "./routes.ts";
import type { Settings } from "./settings.ts";
import { statusCollections, type Statuses } from "./statuses.ts";
import { tcpProxyOf } from "./stream/forwarding.ts";
import { type StreamRule, TCP_ROUTE, TLS_ROUTE, UDP_ROUTE } from "./stream/stream-route.ts";
import { streamCollection } from "./stream/streams.ts";
import { frontendCollection } from "./tls/frontend.ts";
import { certificateCollection, secretCollection } from "./tls/secrets.ts";
import { xBackendCollection } from "./xbackends.ts";

export type { Statuses };

export interface Translation {
  readonly ir: { readonly [Part in keyof Parts]: Collection<Parts[Part]> };
  readonly status: Statuses;
  /** Which listeners took each route, and what it became. */
  readonly routes: Readonly<Record<RouteKindName, Collection<Route<HttpRule | StreamRule>>>>;
  /** For whoever fills the table's issuers. */
  readonly wantedIssuers: Collection<WantedIssuer>;
  /** To be copied into `memory` after each batch. */
  readonly protectedTraffic: Collection<Remembered>;
}

/** What comes back from whatever runs the proxies. */
export interface Feedback {
  /** Each Gateway's last valid settings. */
  readonly savedConfigs?: Collection<ConfigLayers>;
  /** Called once. It may derive its reports from the Gateways, so that both are part of one batch. */
  reportsOn?(gateways: Collection<Gateway>): Collection<ProxyReport>;
}

/** There are no reports where Postern does not run the proxies. */
export function translate(
  table: Table,
  settings: Settings,
  memory: Collection<Remembered>,
  feedback?: Feedback,
): Translation {
  const secrets = secretCollection(table);
  const xBackends = xBackendCollection(table, secrets, settings);
  const forBackends = {
    table,
    settings,
    xBackends,
    tlsPolicies: tlsPolicies(table),
    xBackendTraffic: xBackendTrafficPolicies(table),
  };
  const telemetry = telemetryPolicies(forBackends);
  const trafficPolicies = new TrafficPolicies(forBackends);
  const { layers: policyLayers } = trafficPolicies;
  const sets = listenerSetCollection(table, policyLayers);
  const allowedSets = derive("allowedListenerSets", sets, (set) => (set.allowed ? set : undefined));
  const scale = new BackendScale(table, trafficPolicies.checkpoints);
  const gateways = gatewayCollection(
    { ...forBackends, secrets, policyLayers, frontends: frontendCollection(table) },
    allowedSets,
    telemetry,
    scale,
    feedback?.savedConfigs,
  );
  const proxies = derive("gateways", gateways, proxyOf);
  const reports = feedback?.reportsOn?.(proxies);

  const parents = parentCollection(table, sets, policyLayers, gateways);
  const inputs = {
    ...forBackends,
    parents,
    policyLayers,
    defaultGateways: defaultGatewayIndex(table),
    namespacesWithRoutePolicies: namespacesWithRoutePolicies(table),
  };
  const budgets = budgetCollection(gateways);
  const { http: budgeted, streams: streamRoutes } = withinBudget(
    { gateways, budgets, checkpoints: trafficPolicies.checkpoints, scale },
    {
      http: [
        routeCollection(inputs, table.httpRoutes, HTTP_ROUTE),
        routeCollection(inputs, table.grpcRoutes, GRPC_ROUTE),
      ],
      streams: [
        routeCollection(inputs, table.tlsRoutes, TLS_ROUTE),
        routeCollection(inputs, table.tcpRoutes, TCP_ROUTE),
        routeCollection(inputs, table.udpRoutes, UDP_ROUTE),
      ],
    },
  );
  const ofListeners = derive("httpListenerHosts", gateways, listenerHosts);
  const redirects = new HttpsRedirects(gateways, secrets, budgeted);
  const copies = new Copies(budgets, [ofListeners, ...redirects.hosts], budgeted);
  const httpRoutes = withRefusals("fitted", copies.refusals, budgeted);
  const routes = {
    HTTPRoute: httpRoutes[0],
    GRPCRoute: httpRoutes[1],
    TLSRoute: streamRoutes[0],
    TCPRoute: streamRoutes[1],
    UDPRoute: streamRoutes[2],
  };

  const owners = ownerCollection(gateways);
  const forTargets = { table, policies: trafficPolicies.all, policyLayers, parents, owners, routes, memory };
  const targetTraffic = protectedTrafficCollection(forTargets);
  const missingTargets = new MissingTargets(forTargets, targetTraffic);
  const virtualHosts = virtualHostCollection(
    { owners, ofListeners, redirects, budgets, copies, missingTargets, policies: table.trafficPolicies },
    httpRoutes,
  );
  const streams = streamCollection(
    gateways,
    owners,
    trafficPolicies.checkpoints,
    missingTargets,
    table.trafficPolicies,
    streamRoutes,
  );
  const tcpProxies = expand("tcpProxies", [streams], tcpProxyOf, keyInGateway);
  const protectedTraffic = withNeighbours(targetTraffic, missingTargets, virtualHosts, streams);

  const listeners = listenerCollection(gateways, streams, reports, settings);
  const named = namedBackends(gateways, streams, missingTargets.all, httpRoutes);
  const reach = new Reach(table, named, {
    BackendTLSPolicy: forBackends.tlsPolicies,
    XBackendTrafficPolicy: forBackends.xBackendTraffic,
  });
  const backends = backendCollection(named, gateways, reach);
  const checkpoints = checkpointCollection(named, trafficPolicies.checkpoints);
  const findings = {
    trafficPolicies,
    protectedTraffic,
    parents,
    bypasses: new Bypasses(virtualHosts, streams),
    inheritances: inheritances(virtualHosts, streams),
    lostLoginPaths: lostLoginPaths(virtualHosts),
    telemetry,
    gateways,
    sets,
    routes,
    copies,
    reach,
    reports,
  };

  return {
    ir: {
      gateways: proxies,
      listeners,
      virtualHosts: markLoginCookies(withoutForgedIdentities(virtualHosts, named, httpRoutes)),
      tcpProxies,
      checkpoints,
      backends,
      endpoints: endpointCollection(table, backends),
      certificates: certificateCollection(secrets, listeners, backends),
    },
    status: statusCollections({ ...forBackends, ...findings }),
    routes,
    wantedIssuers: wantedIssuers(trafficPolicies.all),
    protectedTraffic,
  };
}
