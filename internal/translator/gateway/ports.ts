// Turns each checked Gateway into the IR of its proxy and of that proxy's Envoy listeners. Envoy has one listener for each
// port. The Gateway API's listeners on that port become its filter chains, which SNI tells apart.
//
// A "stream" is the TCP proxy for a TLSRoute's hostname or for a TCPRoute. A "report" is the observed state of a
// Gateway's running proxy. `derive` is a cached map over a collection, and `expand` a cached flatMap whose items get
// keys of their own. A derived entry is recomputed when its source, or anything that it got through `read`, changes
// (see collection/collection.ts).
import type { Collection } from "../../collection/collection.ts";
import { derive } from "../../collection/derive.ts";
import { expand } from "../../collection/expand.ts";
import { groupBy } from "../../collection/group-by.ts";
import { Index } from "../../collection/index.ts";
import type * as ir from "../../ir/gateway.ts";
import { keyIn, keyInGateway } from "../../ir/keys.ts";
import type { ProxyReport } from "../../ir/report.ts";
import { keyOf, refTo } from "../../object/ref.ts";
import { compareText } from "../../table/resources.ts";
import { poolName } from "../host/stream/forwarding.ts";
import type { Stream } from "../host/stream/streams.ts";
import type { Settings } from "../settings.ts";
import { serviceRequest } from "./addresses.ts";
import { type CheckedListener, isServable } from "./check-listener.ts";
import { translateClientSettings } from "./clients.ts";
import { hostnameOwners } from "./conflicts.ts";
import { allListeners, type CheckedGateway } from "./gateways.ts";
import { carriesHttp, portNameOf, routeConfigurationOf, terminatesTls, transportOf, usesTls } from "./listeners.ts";

/** A port that some accepted listener has. */
interface UsedPort {
  readonly port: ir.Port;
  /** The listeners on it that can be served. */
  readonly listeners: readonly CheckedListener[];
}

/** The route configuration or the TCP proxy to which a filter chain leads, and the hostname that it is for. */
interface ChainTarget {
  readonly name: string;
  readonly hostname: string;
}

/** Gives the TCP proxies of a TLS or TCP listener, or the route of a UDP one. */
type StreamsOf = (listener: CheckedListener) => readonly (ChainTarget & Pick<ir.Listener, "udpRoute">)[];

/** Returns the IR from which a Gateway's proxy is run, as a Deployment or as a process. */
export function proxyOf(gateway: CheckedGateway): ir.Gateway {
  const { metadata, className, labels, annotations, addresses, addressRequests, config, layers, frozen } = gateway;
  const { uid, createdAt } = metadata;
  return {
    name: keyOf(metadata),
    ref: refTo("Gateway", metadata),
    uid,
    createdAt,
    className,
    labels,
    annotations,
    addresses,
    requested: serviceRequest(addressRequests),
    ports: usedPorts(gateway).map(({ port }) => port),
    config,
    // The class's and the Gateway's config before merging, to be saved in case a parametersRef breaks.
    layers,
    // The Gateway's addresses or config are invalid, so a running proxy is left as it is and none is started.
    frozen: !!frozen,
  };
}

/** Lists a Gateway's ports, by number. */
function usedPorts(gateway: CheckedGateway): UsedPort[] {
  const accepted = allListeners(gateway).filter(({ refusal }) => !refusal);
  const ports = Array.from(groupBy(accepted, portNameOf), ([name, onPort]): UsedPort => {
    // Listeners are grouped by transport and port number, so the first speaks for all.
    const first = onPort[0] as CheckedListener;
    const listeners = onPort.filter(isServable);
    return { port: { name, transport: transportOf(first), port: first.port, open: listeners.length > 0 }, listeners };
  });
  return ports.sort((a, b) => a.port.port - b.port.port || compareText(a.port.name, b.port.name));
}

/** Gives the Envoy listeners of every Gateway. `reports` is undefined where Postern does not run the proxies. */
export function listenerCollection(
  gateways: Collection<CheckedGateway>,
  streams: Collection<Stream>,
  reports: Collection<ProxyReport> | undefined,
  settings: Settings,
): Collection<ir.Listener> {
  // Only the names and hostnames of streams are kept, so that a change to a stream's backends recomputes no listener.
  const streamNames = derive("streamNames", streams, ({ listener, name, hostname, origin }) => ({
    listenerKey: keyIn(listener.gateway, listener.id),
    name,
    hostname,
    udpRoute: listener.protocol === "UDP" ? origin : undefined,
  }));
  const streamsByListener = new Index(streamNames, ({ listenerKey }) => listenerKey);
  const listenersByGateway = derive("ports", gateways, (gateway, read, key) => {
    const streamsOf: StreamsOf = ({ id }) => read.lookup(streamsByListener, keyIn(key, id));
    return envoyListeners(gateway, reports && read.get(reports, key), settings, streamsOf);
  });
  return expand("listeners", [listenersByGateway], (listeners) => listeners, keyInGateway);
}

function envoyListeners(
  gateway: CheckedGateway,
  report: ProxyReport | undefined,
  { proxies }: Settings,
  streamsOf: StreamsOf,
): ir.Listener[] {
  // With a bad address there is nowhere to listen, unless a proxy already runs.
  if (gateway.badAddress && !report) return [];
  const key = keyOf(gateway.metadata);
  const clients = translateClientSettings(gateway.config);
  // A listener that cannot be served gets a filter chain that rejects its SNI name. Otherwise its connections would
  // reach a listener with a wildcard hostname.
  const unservable = hostnameOwners(allListeners(gateway)).filter((owner) => usesTls(owner) && !isServable(owner));

  function filterChains({ port, listeners }: UsedPort): ir.FilterChain[] {
    const chains = [
      ...listeners.flatMap((listener) => servingChains(listener, streamsOf)),
      ...unservable.filter((listener) => listener.port === port.port).map(rejectingChain),
    ];
    // The HTTP listeners of a port share one chain. Sorting means that a new order in spec.listeners changes nothing.
    const byName = new Map(chains.map((chain) => [chain.name, chain]));
    return [...byName.values()].sort((a, b) => compareText(a.name, b.name));
  }

  return usedPorts(gateway)
    .filter(({ port }) => port.open && canBind(report, port))
    .map((used) => {
      const { name, transport, port } = used.port;
      return {
        gateway: key,
        name,
        // `binds` is set while the running proxy is bound to other addresses than the Gateway now asks for.
        addresses: report?.binds ?? gateway.addresses,
        port,
        sharesMachine: proxies !== "kubernetes",
        clients,
        accessLog: gateway.accessLog,
        tracing: gateway.tracing,
        chains: transport === "UDP" ? [] : filterChains(used),
        // A UDP listener has no filter chains. It forwards to one cluster, which pools its route's backends.
        udpBackend: transport === "UDP" ? poolName({ gateway: key, port }) : undefined,
        udpRoute: transport === "UDP" ? used.listeners.flatMap(streamsOf)[0]?.udpRoute : undefined,
      };
    });
}

/**
 * Whether a port may be sent to Envoy. Where Postern runs the proxy, the port must first be reported as reserved (found
 * free for this Gateway) or listening.
 */
function canBind(report: ProxyReport | undefined, port: ir.Port): boolean {
  if (!report) return true;
  const state = report.ports[port.name]?.state;
  return state === "reserved" || state === "listening";
}

/** Gives a filter chain that closes every connection for the listener's hostname. */
function rejectingChain({ origin, hostname }: CheckedListener): ir.FilterChain {
  return { type: "closed", name: `closed/${hostname}`, origin, serverName: hostname };
}

/** Returns a listener's filter chains: one for HTTP or HTTPS, and otherwise one for each of its streams. */
function servingChains(listener: CheckedListener, streamsOf: StreamsOf): ir.FilterChain[] {
  const tls = terminatesTls(listener) ? listenerTls(listener) : undefined;
  const isHttp = carriesHttp(listener);
  const targets = isHttp
    ? [{ name: routeConfigurationOf(listener), hostname: listener.hostname }]
    : streamsOf(listener);
  return targets.map(({ name, hostname }) => ({
    type: isHttp ? "http" : "tcp",
    name,
    origin: listener.origin,
    serverName: usesTls(listener) ? hostname : undefined,
    tls,
  }));
}

/**
 * Names the listener's certificates and CA bundle for SDS. Envoy drains a filter chain if a name in it changes, so the names
 * are made from the port and the hostname, and not from the Secret or ConfigMap that has the contents.
 */
function listenerTls(listener: CheckedListener): ir.ListenerTls {
  const { certificates, clientValidation, hostname } = listener;
  const port = portNameOf(listener);
  return {
    certificates: certificates.map((secret, index) => ({ name: `${port}/${hostname}/${index}`, secret })),
    clientValidation: clientValidation && {
      ...clientValidation,
      bundle: { name: port, pems: clientValidation.bundle.pems },
    },
  };
}
