// Lists the addresses behind each backend, from EndpointSlices or, for an XBackend with a selector, from Pods. The result
// is encoded as EDS and nothing else reads it, so pod churn changes no route and no cluster.
//
// A backend's `target` says where its addresses come from. A "pool" is a target that puts several weighted backends
// into one cluster.
import { isIP } from "node:net";
import { sumBy } from "es-toolkit";
import type { Collection } from "../../collection/collection.ts";
import { derive, type Read } from "../../collection/derive.ts";
import { expand } from "../../collection/expand.ts";
import { onceEach } from "../../collection/once-each.ts";
import type { Backend, Endpoint, Endpoints, PodsTarget, PoolTarget, ServiceTarget, Target } from "../../ir/backend.ts";
import { MILLION } from "../../ir/http.ts";
import { selects } from "../../ir/label-selector.ts";
import { keyOf } from "../../object/ref.ts";
import { compareText, type EndpointSlice, type IpFamily, type Pod } from "../../table/resources.ts";
import type { Table } from "../../table/table.ts";
import { type Candidate, mergeDualStackPods, reachableAddresses } from "./ip-families.ts";

/**
 * The discard port on loopback. A member of a pool that has no endpoints keeps its share of the traffic, which is sent
 * here so that it fails, and does not move to the other members.
 */
export const DISCARD_ENDPOINT = { address: "127.0.0.1", port: 9 };

/**
 * Lists the endpoints of each backend that uses EDS, in four steps. Each step is a collection, whose entries are
 * recomputed only when something that they read changes. `expand` with a key function keeps one entry for each key.
 */
export function endpointCollection(
  table: Table,
  backends: Collection<Backend>,
  onlyFamily?: IpFamily,
): Collection<Endpoints> {
  // 1. Gateways share endpoints, so keep each backend once, however many Gateways use it.
  const uniqueBackends = expand(
    "targets",
    [backends],
    ({ name, target, tuning }) => [{ name, target, tuning }],
    ({ name }) => name,
  );
  // 2. Backends that differ only in settings such as timeouts have the same addresses, so keep each source of those once.
  const sources = expand("addressSources", [uniqueBackends], (backend) => [addressSourceOf(backend)], keyOfSource);
  // 3. List each source's addresses. Only this step reads EndpointSlices and Pods.
  const addresses = derive("addresses", sources, ({ target, preferZone }, read) =>
    addressesOf(table, read, target, { preferZone, onlyFamily }),
  );
  // 4. Give each backend its source's list. A list that backends share is also encoded once.
  return derive("endpoints", uniqueBackends, ({ name, target, tuning }, read) => {
    // These two need no EDS. Envoy resolves a DNS name itself, and the listener that checks a TrafficPolicy's access
    // rules is inside Envoy.
    if (target.type === "dns" || target.type === "accessListener") return undefined;
    return {
      name,
      service: target.type === "service" ? target.ref : undefined,
      // Whether the cluster has active health checks, which changes how its endpoints are encoded.
      probed: tuning?.healthCheck ? true : undefined,
      addresses: read.get(addresses, keyOfSource(addressSourceOf({ target, tuning }))) ?? [],
    };
  });
}

/** The part of a backend on which its addresses depend. */
interface AddressSource {
  readonly target: Target;
  readonly preferZone: boolean;
}

function addressSourceOf({ target, tuning }: Pick<Backend, "target" | "tuning">): AddressSource {
  return { target, preferZone: !!tuning?.preferZone };
}

function keyOfSource(source: AddressSource): string {
  return JSON.stringify(source);
}

/**
 * Returns the IP address for an ExternalName that a UDPRoute uses. UDP backends get their endpoints by EDS, which takes
 * only addresses. So only `localhost` and IP addresses work, and any other name gives undefined.
 */
export function udpAddress(hostname: string): string | undefined {
  if (hostname === "localhost") return "127.0.0.1";
  return isIP(hostname) ? hostname : undefined;
}

interface AddressOptions {
  /** Whether to keep the EndpointSlices' zone hints. */
  readonly preferZone?: boolean;
  /** The one IP family that the proxies have. */
  readonly onlyFamily?: IpFamily;
}

/** Lists the addresses to which a proxy sends the traffic for a target. */
export function addressesOf(
  table: Table,
  read: Read,
  target: Target,
  options: AddressOptions = {},
): readonly Endpoint[] {
  switch (target.type) {
    case "service":
      return serviceAddresses(table, read, target, options);
    case "pods":
      return podAddresses(table, read, target, options.onlyFamily);
    case "pool":
      return poolAddresses(table, read, target, options.onlyFamily);
    case "dns":
      // This is for a member of a UDP pool. A DNS backend with a cluster of its own does not use EDS.
      return [{ address: udpAddress(target.hostname) ?? DISCARD_ENDPOINT.address, port: target.port }];
    case "accessListener":
      return [];
  }
}

function serviceAddresses(table: Table, read: Read, target: ServiceTarget, options: AddressOptions): Endpoint[] {
  const slices = read.lookup(table.slicesByService, target.service);
  const listed = slices.flatMap((slice) => candidatesInSlice(slice, target.portName));
  const usable = readyOrServing(reachableAddresses(listed, options.onlyFamily));
  const primaryFamily = (): IpFamily | undefined => read.get(table.services, target.service)?.primaryFamily;
  return toEndpoints(mergeDualStackPods(usable, primaryFamily), options.preferZone);
}

function podAddresses(table: Table, read: Read, target: PodsTarget, onlyFamily: IpFamily | undefined): Endpoint[] {
  // The index narrows the pods down to those that may match. The selector then decides.
  const pods = table.podsByLabel
    .candidates(read, keyOf(target.ref))
    .filter(({ labels }) => selects({ matchLabels: target.labels }, labels));
  return toEndpoints(readyOrServing(pods.flatMap((pod) => candidateForPod(pod, target.port, onlyFamily) ?? [])));
}

/** Spreads each member's weight over its addresses. A member that has none keeps its share, which is discarded. */
function poolAddresses(table: Table, read: Read, pool: PoolTarget, onlyFamily: IpFamily | undefined): Endpoint[] {
  const totalWeight = sumBy(pool.members, ({ weight }) => weight);
  const byAddress = new Map<string, Endpoint>();
  for (const member of pool.members) {
    const listed = member.target ? addressesOf(table, read, member.target, { onlyFamily }) : [];
    const endpoints = listed.length > 0 ? listed : [DISCARD_ENDPOINT];
    // Weights are in parts per million, and are rounded up so that none is 0.
    const weightOfEach = Math.ceil((member.weight / totalWeight / endpoints.length) * MILLION);
    for (const endpoint of endpoints) {
      // An address that is in several members gets the sum of its weights.
      const key = `${endpoint.address} ${endpoint.port}`;
      const weight = weightOfEach + (byAddress.get(key)?.weight ?? 0);
      // `probeHost` is the Host header for health checks of this member.
      byAddress.set(key, { ...endpoint, weight, probeHost: member.probeHost });
    }
  }
  return [...byAddress.values()];
}

/** Maps a slice's port names to their numbers, memoized by the identity of the list, which many slices share. */
const portsByName = onceEach((ports: EndpointSlice["ports"]) => new Map(ports.map(({ name, port }) => [name, port])));

/**
 * Lists a slice's addresses with their port. A named target port can be a different number on each pod, so the number
 * comes from the slice.
 */
function candidatesInSlice(slice: EndpointSlice, portName: string): Candidate[] {
  const port = portsByName(slice.ports).get(portName);
  return port ? slice.endpoints.map((endpoint) => ({ ...endpoint, port })) : [];
}

/** Returns a pod's address. A dual-stack pod is one endpoint, with its second address as the fallback. */
function candidateForPod(pod: Pod, port: number, onlyFamily: IpFamily | undefined): Candidate | undefined {
  const addresses = pod.addresses.map((address) => ({ address, port }));
  const [first, second] = reachableAddresses(addresses, onlyFamily);
  return first && { ...first, fallback: second, ready: pod.ready, serving: pod.serving };
}

/** Keeps the ready candidates. While none is ready, those that are terminating but still serve are better than a 503. */
function readyOrServing(candidates: readonly Candidate[]): Candidate[] {
  // Older API servers admit addresses with leading zeros, which Envoy rejects.
  const valid = candidates.filter(({ address }) => isIP(address));
  const ready = valid.filter((candidate) => candidate.ready);
  return ready.length > 0 ? ready : valid.filter((candidate) => candidate.serving);
}

/** Gives each address once, and sorts them. */
function toEndpoints(candidates: readonly Candidate[], preferZone = false): Endpoint[] {
  // `forZones` holds an endpoint's topology hints. As in kube-proxy, hints count only if every ready endpoint has one.
  // Otherwise the endpoints without would get no traffic.
  const usesHints = preferZone && candidates.every((candidate) => candidate.ready && candidate.forZones);
  // A pod shows in two slices while it moves between them.
  const byAddress = new Map(
    candidates.map(({ address, port, fallback, forZones }) => [
      `${address} ${port}`,
      { address, port, ...(fallback && { fallback }), ...(usesHints && { forZones }) },
    ]),
  );
  return [...byAddress].sort(([a], [b]) => compareText(a, b)).map(([, endpoint]) => endpoint);
}
