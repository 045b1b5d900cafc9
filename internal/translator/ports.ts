// From checked Gateways to their proxies, and the ports that those open.
import type * as ir from "../ir/gateway.ts";
import type { Collection } from "../collection/collection.ts";
import { derive } from "../collection/derive.ts";
import { expand } from "../collection/expand.ts";
import { Index } from "../collection/index.ts";
import { keyIn, keyInGateway } from "../ir/gateway.ts";
import type { ProxyReport } from "../ir/report.ts";
import { compareText, keyOf } from "../table/resources.ts";
import { serviceRequest } from "./addresses.ts";
import { type CheckedListener, isServable } from "./check-listener.ts";
import { clientsOf } from "./clients.ts";
import { hostnameOwners } from "./conflicts.ts";
import { allListeners, type CheckedGateway } from "./gateways.ts";
import { carriesHttp, portNameOf, routeConfigurationOf, terminatesTls, transportOf, usesTls } from "./listeners.ts";
import type { Settings } from "./settings.ts";
import { poolName } from "./stream/forwarding.ts";
import type { Stream } from "./stream/streams.ts";

/** The name of a listener's TCP proxy for one hostname. */
interface StreamName {
  readonly name: string;
  readonly hostname: string;
}

export function proxyOf(gateway: CheckedGateway): ir.Gateway {
  const { metadata, className, labels, annotations, addresses, addressRequests, config, layers, frozen } = gateway;
  const { uid, createdAt } = metadata;
  const ports = portsOf(gateway).map(([port]) => port);
  return {
    name: keyOf(metadata),
    uid,
    createdAt,
    className,
    labels,
    annotations,
    addresses,
    requested: serviceRequest(addressRequests),
    ports,
    config,
    layers,
    frozen: !!frozen,
  };
}

/** Each port that an accepted listener has, with those of its listeners that can be served. */
function portsOf(gateway: CheckedGateway): [ir.Port, CheckedListener[]][] {
  const ports = new Map<string, [Omit<ir.Port, "open">, CheckedListener[]]>();
  for (const listener of allListeners(gateway).filter(({ refusal }) => !refusal)) {
    const name = portNameOf(listener);
    const entry = ports.get(name) ?? [{ name, transport: transportOf(listener), port: listener.port }, []];
    if (isServable(listener)) entry[1].push(listener);
    ports.set(name, entry);
  }
  return [...ports.values()]
    .sort(([a], [b]) => a.port - b.port || compareText(a.name, b.name))
    .map(([port, listeners]) => [{ ...port, open: listeners.length > 0 }, listeners]);
}

export function listenerCollection(
  gateways: Collection<CheckedGateway>,
  streams: Collection<Stream>,
  reports: Collection<ProxyReport> | undefined,
  settings: Settings,
): Collection<ir.Listener> {
  // Only the names, so that a stream's backends wake no listener.
  const streamNames = derive("streamNames", streams, ({ listener, name, hostname }) => ({
    of: keyIn(listener.gateway, listener.id),
    name,
    hostname,
  }));
  const streamsByListener = new Index(streamNames, ({ of }) => of);
  const ports = derive("ports", gateways, (gateway, read, key) =>
    listenersOf(gateway, reports && read.get(reports, key), settings, ({ id }) =>
      read.lookup(streamsByListener, keyIn(key, id)),
    ),
  );
  return expand("listeners", [ports], (each) => each, keyInGateway);
}

function listenersOf(
  gateway: CheckedGateway,
  report: ProxyReport | undefined,
  { proxies }: Settings,
  streamsOf: (listener: CheckedListener) => readonly StreamName[],
): ir.Listener[] {
  if (gateway.badAddress && !report) return [];
  const key = keyOf(gateway.metadata);
  const clients = clientsOf(gateway.config);
  // A listener that cannot be served still holds its SNI name, or its connections would reach a wider one.
  const closed = hostnameOwners(allListeners(gateway)).filter((each) => usesTls(each) && !isServable(each));
  return portsOf(gateway)
    .filter(([{ name, open }]) => open && (!report || (report.ports[name]?.state ?? "unavailable") !== "unavailable"))
    .map(([{ name, transport, port }, listeners]) => {
      const chains =
        transport === "UDP"
          ? []
          : [
              ...listeners.flatMap((listener) => chainsOf(listener, streamsOf)),
              ...closed.filter((each) => each.port === port).map(closedChain),
            ];
      return {
        gateway: key,
        name,
        addresses: report?.binds ?? gateway.addresses,
        port,
        sharesMachine: proxies !== "kubernetes",
        clients,
        accessLog: gateway.accessLog,
        tracing: gateway.tracing,
        // Sorted, so that reordering spec.listeners changes nothing.
        chains: [...new Map(chains.map((chain) => [chain.name, chain])).values()].sort((a, b) =>
          compareText(a.name, b.name),
        ),
        udpBackend: transport === "UDP" ? poolName({ gateway: key, port }) : undefined,
      };
    });
}

function closedChain({ origin, hostname }: CheckedListener): ir.FilterChain {
  return { type: "closed", name: `closed/${hostname}`, origin, serverName: hostname };
}

function chainsOf(
  listener: CheckedListener,
  streamsOf: (listener: CheckedListener) => readonly StreamName[],
): ir.FilterChain[] {
  const tls = terminatesTls(listener) ? tlsOf(listener) : undefined;
  const type = carriesHttp(listener) ? "http" : "tcp";
  const targets =
    type === "http" ? [{ name: routeConfigurationOf(listener), hostname: listener.hostname }] : streamsOf(listener);
  return targets.map(({ name, hostname }) => ({
    type,
    name,
    origin: listener.origin,
    serverName: usesTls(listener) ? hostname : undefined,
    tls,
  }));
}

/** A chain drains if a name in it changes, so none of them says which object the contents came from. */
function tlsOf(listener: CheckedListener): ir.ListenerTls {
  const { certificates, clientValidation, hostname } = listener;
  const port = portNameOf(listener);
  return {
    certificates: certificates.map((secret, index) => ({ name: `${port}/${hostname}/${index}`, secret })),
    clientValidation: clientValidation && { ...clientValidation, bundle: { ...clientValidation.bundle, name: port } },
  };
}
