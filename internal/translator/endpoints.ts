import { isIP } from "node:net";
import type { Collection } from "../collection/collection.ts";
import { derive, type Read } from "../collection/derive.ts";
import { expand } from "../collection/expand.ts";
import type { Backend, Endpoint, Endpoints, Target } from "../ir/backend.ts";
import { MILLION } from "../ir/http.ts";
import { compareText, type Endpoint as SliceEndpoint, type EndpointSlice } from "../table/resources.ts";
import type { Table } from "../table/table.ts";
import { selects } from "../ir/label-selector.ts";
import { onceEach } from "./once-each.ts";

/** The discard port. Envoy cannot drop a pool's share of the traffic, but it can send them here. */
export const NOWHERE = { address: "127.0.0.1", port: 9 };

/** The addresses behind each backend, found once for all the Gateways that use it. Only EDS reads this. */
export function endpointCollection(table: Table, backends: Collection<Backend>): Collection<Endpoints> {
  const targets = expand(
    "targets",
    [backends],
    ({ name, target, tuning }) => [{ name, target, tuning }],
    ({ name }) => name,
  );
  return derive("endpoints", targets, ({ name, target, tuning }, read) => {
    if (target.type === "dns" || target.type === "checkpoint") return undefined;
    return {
      name,
      service: target.type === "service" ? target.service : undefined,
      probed: tuning?.healthCheck && true,
      addresses: addressesOf(table, read, target, tuning?.preferZone),
    };
  });
}

/** Envoy resolves no name in a pool. */
export function udpAddress(hostname: string): string | undefined {
  return hostname === "localhost" ? "127.0.0.1" : isIP(hostname) ? hostname : undefined;
}

export function addressesOf(table: Table, read: Read, target: Target, preferZone = false): readonly Endpoint[] {
  if (target.type === "service")
    return usable(
      read.lookup(table.slicesByService, target.service).flatMap((slice) => onPort(slice, target.portName)),
      preferZone,
    );
  if (target.type === "pods") {
    const selected = table.podsByLabel
      .candidates(read, target.object.replace("XBackend ", ""))
      .filter(({ labels }) => selects({ matchLabels: target.labels }, labels));
    return usable(selected.map((pod) => ({ ...pod, port: target.port })));
  }
  if (target.type === "dns") return [{ address: udpAddress(target.hostname) ?? NOWHERE.address, port: target.port }];

  if (target.type === "checkpoint") return [];

  // Each member's weight is spread over its addresses.
  const total = target.members.reduce((sum, { weight }) => sum + weight, 0);
  const pooled = new Map<string, Endpoint>();
  for (const member of target.members) {
    const found = member.target ? addressesOf(table, read, member.target) : [];
    for (const { address, port } of found.length > 0 ? found : [NOWHERE]) {
      const key = `${address} ${port}`;
      const weight = Math.ceil((member.weight / total / (found.length || 1)) * MILLION);
      pooled.set(key, { address, port, weight: weight + (pooled.get(key)?.weight ?? 0), probeHost: member.probeHost });
    }
  }
  return [...pooled.values()];
}

type Candidate = SliceEndpoint & { readonly port: number };

const portsByName = onceEach(({ ports }: EndpointSlice) => new Map(ports.map(({ name, port }) => [name, port])));

/** A named target port can be a different number on each pod, so each slice gives its own. */
function onPort(slice: EndpointSlice, portName: string): Candidate[] {
  const port = portsByName(slice).get(portName);
  return port ? slice.endpoints.map((endpoint) => ({ ...endpoint, port })) : [];
}

function usable(candidates: readonly Candidate[], preferZone = false): Endpoint[] {
  // Older API servers admit addresses with leading zeros, which Envoy rejects.
  const all = candidates.filter(({ address }) => isIP(address));
  // While no pod is ready, those that are terminating but still serve are better than a 503.
  const ready = all.filter((endpoint) => endpoint.ready);
  const chosen = ready.length > 0 ? ready : all.filter((endpoint) => endpoint.serving);
  // As in kube-proxy, hints count only if every ready endpoint has one. Otherwise some would get no traffic.
  const isZoned = preferZone && chosen.every((endpoint) => endpoint.ready && endpoint.forZones);
  // A pod shows in two slices while it moves between them.
  const distinct = new Map(
    chosen.map(({ address, port, forZones }) => [
      `${address} ${port}`,
      isZoned ? { address, port, forZones } : { address, port },
    ]),
  );
  return [...distinct].sort(([a], [b]) => compareText(a, b)).map(([, endpoint]) => endpoint);
}
