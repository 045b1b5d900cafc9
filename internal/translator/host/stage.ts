// The translator's stage for hosts, which comes after routes and before backends (see translator.ts). It gathers the
// rules of all the routes for one hostname into a virtual host, and picks the route for each "stream", which is a TCP
// port, an SNI name or a UDP port. It only wires collections together. They are keyed sets of values that update
// incrementally (see collection/collection.ts).
import type { Collection } from "../../collection/collection.ts";
import { expand } from "../../collection/expand.ts";
import { keyInGateway } from "../../ir/keys.ts";
import type { TcpProxy } from "../../ir/stream.ts";
import type { GatewayStage } from "../gateway/stage.ts";
import type { PolicyStage } from "../policy/stage.ts";
import { MissingTargets } from "../policy/traffic/missing-targets.ts";
import { withNeighbours } from "../policy/traffic/neighbours.ts";
import { protectedTrafficCollection, type ProtectedTrafficRecord } from "../policy/traffic/protected-traffic.ts";
import { SelectedTraffic } from "../policy/traffic/selected-traffic.ts";
import type { RouteStage } from "../route/stage.ts";
import { hostnameOwnerCollection } from "./hosts.ts";
import { virtualHostCollection } from "./http/virtual-hosts.ts";
import { tcpProxyOf } from "./stream/forwarding.ts";
import { type Stream, streamCollection } from "./stream/streams.ts";

/** The collections of this stage. */
export interface HostStage {
  /** Each virtual host, with its rules in the order in which Envoy tries them. */
  readonly virtualHosts: ReturnType<typeof virtualHostCollection>;
  /** Where the TLS, TCP or UDP traffic for each port and SNI name goes. */
  readonly streams: Collection<Stream>;
  /** The IR of the streams that are not UDP. */
  readonly tcpProxies: Collection<TcpProxy>;
  /** The TrafficPolicy targets that have gone. Their policies still apply to the traffic that they took. */
  readonly missingTargets: MissingTargets;
  /** The traffic that each TrafficPolicy's target takes, to be remembered in case that target goes. */
  readonly protectedTraffic: Collection<ProtectedTrafficRecord>;
}

/**
 * Builds the stage's collections. `memory` is this stage's own `protectedTraffic`, fed back from earlier batches of
 * changes, so that it still describes targets that have since been deleted.
 */
export function hostStage(
  { table, trafficPolicies }: PolicyStage,
  gateways: GatewayStage,
  routes: RouteStage,
  memory: Collection<ProtectedTrafficRecord>,
): HostStage {
  // The listener that has each hostname on each port.
  const owners = hostnameOwnerCollection(gateways.checked);
  const targetInputs = {
    table,
    policies: trafficPolicies.all,
    // The merged TrafficPolicies on each targeted object.
    targetPolicies: trafficPolicies.layers,
    parents: gateways.parents,
    owners,
    routes: routes.byKind,
    memory,
  };
  const selectedTraffic = new SelectedTraffic(targetInputs, trafficPolicies.selection);
  const targetTraffic = protectedTrafficCollection(targetInputs, selectedTraffic.missingRoutes);
  const missingTargets = new MissingTargets(targetInputs, targetTraffic);

  const { ofListeners, redirects, budgets, copies } = routes;
  const virtualHosts = virtualHostCollection(
    { owners, ofListeners, redirects, budgets, copies, missingTargets, policies: table.trafficPolicies },
    routes.http,
  );
  const streams = streamCollection(
    gateways.checked,
    owners,
    trafficPolicies.accessListeners,
    missingTargets,
    table.trafficPolicies,
    routes.streams,
  );
  const tcpProxies = expand("tcpProxies", [streams], tcpProxyOf, keyInGateway);
  // Each record also gets the target's "neighbours":
  // the rules or listeners of its namespace that have precedence over it.
  const records = expand(
    "trafficRecords",
    [targetTraffic, selectedTraffic.current],
    (record) => [record],
    ({ key }) => key,
  );
  const protectedTraffic = withNeighbours(records, missingTargets, virtualHosts, streams);
  return { virtualHosts, streams, tcpProxies, missingTargets, protectedTraffic };
}
