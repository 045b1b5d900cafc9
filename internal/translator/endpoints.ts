import { isIP } from "node:net";
import type { Collection } from "../collection/collection.ts";
import { derive } from "../collection/derive.ts";
import type { Backend, Endpoints } from "../ir/backend.ts";
import { compareText, type EndpointSlice } from "../table/resources.ts";
import type { Table } from "../table/table.ts";

/** The addresses behind each backend. Only EDS reads this. */
export function endpointCollection(table: Table, backends: Collection<Backend>): Collection<Endpoints> {
  return derive("endpoints", backends, ({ name, target }, read) => {
    if (target.type !== "service") return undefined;
    return {
      name,
      service: target.service,
      addresses: usableAddresses(read.lookup(table.slicesByService, target.service), target.portName),
    };
  });
}

function usableAddresses(slices: readonly EndpointSlice[], portName: string): Endpoints["addresses"] {
  const all = slices.flatMap((slice) => {
    // A named target port can be a different number on each pod, so each slice gives its own.
    const port = slice.ports.find(({ name }) => name === portName)?.port;
    // Older API servers admit addresses with leading zeros, which Envoy rejects.
    return port
      ? slice.endpoints.filter(({ address }) => isIP(address)).map((endpoint) => ({ ...endpoint, port }))
      : [];
  });
  // While no pod is ready, those that are terminating but still serve are better than a 503.
  const ready = all.filter((endpoint) => endpoint.ready);
  const usable = ready.length > 0 ? ready : all.filter((endpoint) => endpoint.serving);
  // A pod shows in two slices while it moves between them.
  const distinct = new Map(usable.map(({ address, port }) => [`${address} ${port}`, { address, port }]));
  return [...distinct].sort(([a], [b]) => compareText(a, b)).map(([, endpoint]) => endpoint);
}
