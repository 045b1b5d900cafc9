// Chooses the backend of each connection of a TCP or TLS route as it is accepted, and none if the IP lists refuse it.
// Envoy's RBAC filter decides only at the client's first byte, and by then a server that speaks first has been heard.
// Lists and backends are one resource, so no update can pair a backend with another route's lists.
import { isIPv4, SocketAddress } from "node:net";
import { TypedExtensionConfigSchema } from "../../../api/envoy/envoy/config/core/v3/extension_pb.ts";
import type { FilterSchema } from "../../../api/envoy/envoy/config/listener/v3/listener_components_pb.ts";
import type { FilterStateValueSchema } from "../../../api/envoy/envoy/extensions/filters/common/set_filter_state/v3/value_pb.ts";
import { ConfigSchema as SetFilterStateSchema } from "../../../api/envoy/envoy/extensions/filters/network/set_filter_state/v3/set_filter_state_pb.ts";
import type { AddressRange } from "../../ir/clients.ts";
import type { Share } from "../../ir/http.ts";
import type { TcpProxy } from "../../ir/stream.ts";
import { inBothForms } from "./address-ranges.ts";
import { discovered, encode, type Init, inline, pack } from "./common.ts";
import { INVALID_BACKEND } from "./http/forward.ts";

export type TcpChoice = Pick<TcpProxy, "gateway" | "name" | "origin" | "ipRules" | "shares">;

type Value = Init<typeof FilterStateValueSchema>;

const choiceName = (proxy: string): string => `choice:${proxy}`;

export function choiceOf({ gateway, name, origin, ipRules, shares }: TcpProxy): TcpChoice {
  return { gateway, name: choiceName(name), origin, ipRules, shares };
}

export function choiceFilter(proxy: string): Init<typeof FilterSchema> {
  return discovered(choiceName(proxy), SetFilterStateSchema);
}

/** Each value is a format string that may read the earlier ones. One that fails gives "-", which lets nobody in. */
export function encodeChoice({ name, ipRules, shares }: TcpChoice, attempt?: number): Uint8Array {
  const lists = ipRules
    .flatMap(({ allow, deny }) => [
      ...(allow ? [{ ranges: inBothForms(allow).map(shortened), admits: true }] : []),
      ...(deny.length > 0 ? [{ ranges: inBothForms(deny).map(shortened), admits: false }] : []),
    ])
    .map((list, index) => ({ ...list, key: `list${index}` }));
  const passes = lists.map(({ key, admits }) => `${stored(key)} == b'${admits}'`).join(" && ");
  const backend = passes ? `${passes} ? (${drawn(shares)}) : '${INVALID_BACKEND}'` : drawn(shares);

  const onNewConnection = [
    // Nothing reads it. It only makes the bytes differ.
    ...(attempt ? [store("attempt", String(attempt))] : []),
    // The client's network, as in 10.0.0.0/8. The client is whom the PROXY header names, if there is one.
    ...lengthsOf(lists.flatMap(({ ranges }) => ranges)).map((length) =>
      store(`network${length}`, `%DOWNSTREAM_REMOTE_ADDRESS_WITHOUT_PORT(${length})%`),
    ),
    ...lists.map(({ key, ranges }) => store(key, `%CEL(${within(ranges)})%`)),
    ...(shares.length > 1 ? [store("draw", "%UNIQUE_ID%")] : []),
    value(
      "envoy.tcp_proxy.cluster",
      passes || shares.length > 1 ? `%CEL(${backend})%` : (shares[0]?.backend ?? INVALID_BACKEND),
    ),
  ];
  return encode(TypedExtensionConfigSchema, { name, typedConfig: pack(SetFilterStateSchema, { onNewConnection }) });
}

function value(key: string, format: string, factoryKey = ""): Value {
  return {
    factoryKey,
    key: { case: "objectKey", value: key },
    value: { case: "formatString", value: { format: { case: "textFormatSource", value: inline(format) } } },
  };
}

const store = (key: string, format: string): Value => value(`postern.${key}`, format, "envoy.string");
const stored = (key: string): string => `filter_state['postern.${key}']`;
const lengthsOf = (ranges: readonly AddressRange[]): number[] => [...new Set(ranges.map(({ length }) => length))];

function within(ranges: readonly AddressRange[]): string {
  return lengthsOf(ranges)
    .map((length) => {
      const networks = ranges.filter((each) => each.length === length).map(({ address }) => `b'${address}/${length}'`);
      return `${stored(`network${length}`)} in [${networks.join()}]`;
    })
    .join(" || ");
}

/** The draw is a UUID, whose first eight digits are random. A TCP proxy with weights of its own would ignore the choice. */
function drawn(shares: readonly Share[]): string {
  const total = shares.reduce((sum, { weight }) => sum + weight, 0);
  let taken = 0;
  const branches = shares.map(({ backend = INVALID_BACKEND, weight }) => {
    taken += weight;
    const upTo = Math.floor((taken / total) * 2 ** 32)
      .toString(16)
      .padStart(8, "0");
    return taken < total ? `${stored("draw")} < b'${upTo}' ? '${backend}' : ` : `'${backend}'`;
  });
  return branches.join("") || `'${INVALID_BACKEND}'`;
}

/** In the shortest form, as Envoy writes it. */
function shortened({ address, length }: AddressRange): AddressRange {
  return { address: new SocketAddress({ address, family: isIPv4(address) ? "ipv4" : "ipv6" }).address, length };
}
