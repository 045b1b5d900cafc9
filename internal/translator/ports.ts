// From checked Gateways to the ports that their proxies open.
import type * as ir from "../ir/gateway.ts";
import type { ProxyReport } from "../ir/report.ts";
import { compareText, keyOf } from "../table/resources.ts";
import { type CheckedGateway, type CheckedListener, isServable } from "./gateways.ts";
import { routeConfigurationOf } from "./listeners.ts";

export function proxyOf({
  metadata,
  addresses,
  listeners,
  badAddress,
  badParameters,
}: CheckedGateway): ir.Gateway | undefined {
  if (badAddress) return undefined;
  const ports = [...new Set(listeners.filter(isServable).map(({ port }) => port))].sort((a, b) => a - b);
  return {
    name: keyOf(metadata),
    createdAt: metadata.createdAt,
    addresses,
    ports,
    frozen: badParameters !== undefined,
  };
}

export function listenersOf(gateway: CheckedGateway, report: ProxyReport | undefined): ir.Listener[] {
  const proxy = proxyOf(gateway);
  if (!proxy) return [];
  return proxy.ports
    .filter((port) => !report || (report.ports[port]?.state ?? "unavailable") !== "unavailable")
    .map((port) => {
      const chains = gateway.listeners
        .filter((listener) => listener.port === port && isServable(listener))
        .map(chainOf);
      // Sorted, so that reordering spec.listeners changes nothing.
      const distinct = new Map(chains.map((chain) => [chain.routeConfiguration, chain]));
      return {
        gateway: proxy.name,
        name: `tcp-${port}`,
        addresses: proxy.addresses,
        port,
        chains: [...distinct.values()].sort((a, b) => compareText(a.routeConfiguration, b.routeConfiguration)),
      };
    });
}

function chainOf(listener: CheckedListener): ir.FilterChain {
  const { protocol, hostname: serverName, certificates } = listener;
  const routeConfiguration = routeConfigurationOf(listener);
  return protocol === "HTTPS" ? { routeConfiguration, tls: { serverName, certificates } } : { routeConfiguration };
}
