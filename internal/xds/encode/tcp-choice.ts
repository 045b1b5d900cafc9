// Encodes the network filter that chooses the backend of each connection of a TCP or TLS route, by the route's weights, and
// chooses none if the IP lists refuse the client. It is Envoy's set_filter_state, which names the cluster for the TCP proxy
// that follows it. Envoy's RBAC filter would decide only at the client's first byte, and by then a server that speaks first
// has been heard. Lists and backends are one ECDS resource, so no update can pair a backend with another route's lists.
import { isIPv4, SocketAddress } from "node:net";
import { sumBy, uniq } from "es-toolkit";
import { TypedExtensionConfigSchema } from "../../../api/envoy/envoy/config/core/v3/extension_pb.ts";
import type { FilterSchema } from "../../../api/envoy/envoy/config/listener/v3/listener_components_pb.ts";
import { ConfigSchema as SetFilterStateSchema } from "../../../api/envoy/envoy/extensions/filters/network/set_filter_state/v3/set_filter_state_pb.ts";
import type { AddressRange } from "../../ir/clients.ts";
import type { WeightedBackend } from "../../ir/http.ts";
import type { TcpProxy } from "../../ir/stream.ts";
import { withIpv4MappedForms } from "./address-ranges.ts";
import { discovered, encode, type Init, pack } from "./common.ts";
import { filterState, type FilterStateValue } from "./filter-state.ts";
import { INVALID_BACKEND } from "./http/forward.ts";

/**
 * What decides where a TCP proxy's connections go: its IP lists (`ipRules`),
 * and its backends with their weights (`shares`).
 */
export type TcpChoice = Pick<TcpProxy, "gateway" | "name" | "origin" | "ipRules" | "shares">;

/** An allow list or a deny list, with the key of the filter state that says whether the client is in it. */
interface IpList {
  readonly key: string;
  readonly ranges: readonly AddressRange[];
  readonly isAllowList: boolean;
}

/** The filter state from which Envoy's TCP proxy takes its cluster. */
const CLUSTER_KEY = "envoy.tcp_proxy.cluster";

function choiceName(tcpProxyName: string): string {
  return `choice:${tcpProxyName}`;
}

/** Returns the choice of a TCP proxy, under the name of its own ECDS resource. */
export function tcpChoiceFor({ gateway, name, origin, ipRules, shares }: TcpProxy): TcpChoice {
  return { gateway, name: choiceName(name), origin, ipRules, shares };
}

/** Returns the filter for a listener's chain. It only names the resource that `encodeTcpChoice` makes. */
export function tcpChoiceFilter(tcpProxyName: string): Init<typeof FilterSchema> {
  return discovered(choiceName(tcpProxyName), SetFilterStateSchema);
}

/**
 * Encodes the filter's settings: values that Envoy works out in order for each new connection. Each is a format string
 * that may read the earlier ones, and one that fails gives "-", which lets nobody in. For an allow list of 10.0.0.0/8, in short:
 *
 *     network8 = the client's address, masked to 8 bits
 *     list0    = network8 in ["10.0.0.0/8"]
 *     cluster  = list0 == "true" ? "default/db/5432" : a cluster that does not exist
 *
 * `attempt` changes the bytes and nothing else: see `RecoveryStrategy.reencode`.
 */
export function encodeTcpChoice({ name, ipRules, shares }: TcpChoice, attempt?: number): Uint8Array {
  const lists = ipLists(ipRules);
  const onNewConnection = [
    ...(attempt ? [store("attempt", String(attempt))] : []),
    // The client is whom the PROXY header names, if there is one.
    ...prefixLengths(lists.flatMap(({ ranges }) => ranges)).map((length) =>
      store(`network${length}`, `%DOWNSTREAM_REMOTE_ADDRESS_WITHOUT_PORT(${length})%`),
    ),
    ...lists.map(({ key, ranges }) => store(key, `%CEL(${celClientIsIn(ranges)})%`)),
    // The random value by which `celWeightedBackend` picks a backend.
    ...(shares.length > 1 ? [store("draw", "%UNIQUE_ID%")] : []),
    filterState(CLUSTER_KEY, clusterFormat(lists, shares)),
  ];
  return encode(TypedExtensionConfigSchema, { name, typedConfig: pack(SetFilterStateSchema, { onNewConnection }) });
}

function ipLists(ipRules: TcpChoice["ipRules"]): IpList[] {
  const lists: IpList[] = [];
  function add(ranges: readonly AddressRange[], isAllowList: boolean): void {
    lists.push({ key: `list${lists.length}`, ranges: withIpv4MappedForms(ranges).map(asEnvoyWritesIt), isAllowList });
  }
  for (const { allow, deny } of ipRules) {
    if (allow) add(allow, true);
    if (deny.length > 0) add(deny, false);
  }
  return lists;
}

/** Networks are compared as text, so each must be in its shortest form. */
function asEnvoyWritesIt({ address, length }: AddressRange): AddressRange {
  return { address: new SocketAddress({ address, family: isIPv4(address) ? "ipv4" : "ipv6" }).address, length };
}

function prefixLengths(ranges: readonly AddressRange[]): number[] {
  return uniq(ranges.map(({ length }) => length));
}

/** The format string that gives the cluster's name. */
function clusterFormat(lists: readonly IpList[], shares: readonly WeightedBackend[]): string {
  if (lists.length > 0) {
    const isAdmitted = lists.map(({ key, isAllowList }) => `${celStored(key)} == b'${isAllowList}'`).join(" && ");
    return `%CEL(${isAdmitted} ? (${celWeightedBackend(shares)}) : '${INVALID_BACKEND}')%`;
  }
  if (shares.length > 1) return `%CEL(${celWeightedBackend(shares)})%`;
  return shares[0]?.backend ?? INVALID_BACKEND;
}

/** A CEL condition: for some prefix length, the client's network is among the ranges of that length. */
function celClientIsIn(ranges: readonly AddressRange[]): string {
  const conditions = prefixLengths(ranges).map((length) => {
    const networks = ranges.filter((range) => range.length === length).map(({ address }) => `b'${address}/${length}'`);
    return `${celStored(`network${length}`)} in [${networks.join()}]`;
  });
  return conditions.join(" || ");
}

/**
 * A CEL expression that picks a backend by weight, since a TCP proxy with weights of its own would ignore the choice made here.
 * `draw` is a UUID, whose first eight hexadecimal digits are random. For weights of 1 and 3: `draw < "40000000" ? first : second`.
 */
function celWeightedBackend(shares: readonly WeightedBackend[]): string {
  if (shares.length === 0) return `'${INVALID_BACKEND}'`;
  const totalWeight = sumBy(shares, ({ weight }) => weight);
  let weightSoFar = 0;
  let expression = "";
  for (const { backend = INVALID_BACKEND, weight } of shares) {
    weightSoFar += weight;
    const bound = Math.floor((weightSoFar / totalWeight) * 2 ** 32);
    const isDrawn = `${celStored("draw")} < b'${bound.toString(16).padStart(8, "0")}'`;
    expression += weightSoFar < totalWeight ? `${isDrawn} ? '${backend}' : ` : `'${backend}'`;
  }
  return expression;
}

/** Keeps the result of `format` as a string, which a later value can read with `celStored`. */
function store(key: string, format: string): FilterStateValue {
  return filterState(`postern.${key}`, format, "envoy.string");
}

function celStored(key: string): string {
  return `filter_state['postern.${key}']`;
}
