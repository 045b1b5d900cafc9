// From checked Gateways to their proxies, and the ports that those open.
import type * as ir from "../ir/gateway.ts";
import type { ProxyReport } from "../ir/report.ts";
import { compareText, keyOf } from "../table/resources.ts";
import { type CheckedGateway, type CheckedListener, isServable } from "./gateways.ts";
import { routeConfigurationOf } from "./listeners.ts";
import type { Settings } from "./settings.ts";

export function proxyOf(gateway: CheckedGateway): ir.Gateway {
  const { metadata, className, labels, annotations, addresses, requestedAddresses, config, frozen } = gateway;
  const { uid, createdAt } = metadata;
  const ports = portsOf(gateway);
  return {
    name: keyOf(metadata),
    uid,
    createdAt,
    className,
    labels,
    annotations,
    addresses,
    requestedAddresses,
    ports,
    config,
    frozen: !!frozen,
  };
}

function portsOf({ listeners }: CheckedGateway): ir.Port[] {
  const accepted = listeners.filter(({ refusal }) => !refusal);
  return [...new Set(accepted.map(({ port }) => port))]
    .sort((a, b) => a - b)
    .map((port) => ({ port, open: accepted.some((listener) => listener.port === port && isServable(listener)) }));
}

export function listenersOf(
  gateway: CheckedGateway,
  report: ProxyReport | undefined,
  { proxies }: Settings,
): ir.Listener[] {
  if (gateway.badAddress && !report) return [];
  return portsOf(gateway)
    .filter(({ port, open }) => open && (!report || (report.ports[port]?.state ?? "unavailable") !== "unavailable"))
    .map(({ port }) => {
      const chains = gateway.listeners
        .filter((listener) => listener.port === port && isServable(listener))
        .map(chainOf);
      // Sorted, so that reordering spec.listeners changes nothing.
      const distinct = new Map(chains.map((chain) => [chain.routeConfiguration, chain]));
      return {
        gateway: keyOf(gateway.metadata),
        name: `tcp-${port}`,
        addresses: report?.binds ?? gateway.addresses,
        port,
        sharesMachine: proxies !== "kubernetes",
        accessLog: gateway.config.accessLog?.enabled ?? proxies === "kubernetes",
        chains: [...distinct.values()].sort((a, b) => compareText(a.routeConfiguration, b.routeConfiguration)),
      };
    });
}

function chainOf(listener: CheckedListener): ir.FilterChain {
  const { protocol, hostname: serverName, certificates } = listener;
  const routeConfiguration = routeConfigurationOf(listener);
  return protocol === "HTTPS" ? { routeConfiguration, tls: { serverName, certificates } } : { routeConfiguration };
}
