// Encodes how a listener finds the client's address, which logs, IP lists and rate limits then read: from the connection, from
// the PROXY protocol, or from the X-Forwarded-For of trusted proxies. It also removes the headers in which an untrusted client
// could describe itself to a backend. The HTTP connection manager and the listener take their settings from here.
import type { HeaderMutationSchema as MutationSchema } from "../../../api/envoy/envoy/config/common/mutation_rules/v3/mutation_rules_pb.ts";
import {
  HeaderValueOption_HeaderAppendAction as AppendAction,
  type HeaderValueOptionSchema,
} from "../../../api/envoy/envoy/config/core/v3/base_pb.ts";
import { ProxyProtocolSchema } from "../../../api/envoy/envoy/extensions/filters/listener/proxy_protocol/v3/proxy_protocol_pb.ts";
import type { HttpConnectionManagerSchema } from "../../../api/envoy/envoy/extensions/filters/network/http_connection_manager/v3/http_connection_manager_pb.ts";
import { HeaderMutationSchema } from "../../../api/envoy/envoy/extensions/http/early_header_mutation/header_mutation/v3/header_mutation_pb.ts";
import { CustomHeaderConfigSchema } from "../../../api/envoy/envoy/extensions/http/original_ip_detection/custom_header/v3/custom_header_pb.ts";
import { XffConfigSchema } from "../../../api/envoy/envoy/extensions/http/original_ip_detection/xff/v3/xff_pb.ts";
import { type ClientSettings, UNKNOWN_CLIENT } from "../../ir/clients.ts";
import { ENTRIES_KEPT, FORWARDING_HEADERS, MOST_ENTRIES, PORTS_STRIPPED } from "../../ir/forwarding-headers.ts";
import { cidrRanges } from "./address-ranges.ts";
import { type Extension, extension, type Init, pack } from "./common.ts";

type Mutation = Init<typeof MutationSchema>;

type Detection = Pick<
  Init<typeof HttpConnectionManagerSchema>,
  "useRemoteAddress" | "originalIpDetectionExtensions" | "earlyHeaderMutationExtensions"
>;

/**
 * Headers that no client may set. Envoy drops or replaces them only with `use_remote_address`, which is off behind trusted
 * proxies, and those pass on what their client sent.
 */
const EDGE_HEADERS = [
  "x-envoy-decorator-operation",
  "x-envoy-downstream-service-cluster",
  "x-envoy-downstream-service-node",
  "x-envoy-external-address",
  "x-envoy-original-host",
  "x-envoy-original-path",
];

/** Holds the address to use if X-Forwarded-For gives none. Envoy removes this header as soon as it knows the client. */
const FALLBACK_HEADER = "x-envoy-ip-tags";

/** Envoy removes a client's own copy of this header, but not when it is spelled with underscores. */
const CLIENT_CERT_HEADER = "x-forwarded-client-cert";

/** X-Forwarded-For in CEL, the language of the header mutations below. */
const FORWARDED_FOR = "request.headers['x-forwarded-for']";

/**
 * Finds the last entry of X-Forwarded-For that has a port or brackets, such as 192.0.2.1:80 or [2001:db8::1]:80, which Envoy
 * cannot read. The groups are what is before the entry, its address as IPv4, its address as IPv6, and what is after it.
 * \C is any byte, since a client can begin the header with what is not UTF-8.
 */
const ENTRY_WITH_PORT = String.raw`^(\C*,)?\s*(?:([\d.:fF]+\.\d+):\d+|\[([\w.:]+)\](?::\d+)?)\s*(,\C*)?$`;

/**
 * Returns the fields of an HTTP connection manager that decide who the client is. A Gateway trusts the proxies in front
 * either by address (`trustedRanges`) or by number (`trustedHops`). With `trustedRanges`, Envoy believes anyone's
 * X-Forwarded-Proto, so the caller must use the result only for connections from those ranges.
 */
export function addressDetection(clients: ClientSettings): Detection {
  const { trustedRanges, trustedHops, underscoreHeaders } = clients;
  const recording = clients.recordsForwardedFor ? recordForwardedFor() : [];
  const keepsUnderscores = underscoreHeaders.value === "Keep";
  if (!trustedRanges && !trustedHops) {
    // No proxy is in front, so the client is the one that connected, and what it says of itself is removed.
    const names = keepsUnderscores ? [...FORWARDING_HEADERS, CLIENT_CERT_HEADER] : FORWARDING_HEADERS;
    return { useRemoteAddress: true, ...earlyMutations([...recording, removeAll(names, keepsUnderscores)]) };
  }

  // The xff extension counts the entries to skip from the right,
  // so with one trusted proxy the last entry is the client.
  const trust = trustedHops
    ? { xffNumTrustedHops: trustedHops - 1 }
    : { xffTrustedCidrs: { cidrs: cidrRanges(trustedRanges) } };
  return {
    useRemoteAddress: false,
    // The first to find an address decides. If neither does, the client is the one that connected.
    originalIpDetectionExtensions: [
      {
        name: "envoy.http.original_ip_detection.xff",
        typedConfig: pack(XffConfigSchema, { ...trust, skipXffAppend: false }),
      },
      {
        name: "envoy.http.original_ip_detection.custom_header",
        typedConfig: pack(CustomHeaderConfigSchema, { headerName: FALLBACK_HEADER }),
      },
    ],
    ...earlyMutations([
      ...recording,
      ...[...EDGE_HEADERS, FALLBACK_HEADER].map((value): Mutation => ({ action: { case: "remove", value } })),
      ...(keepsUnderscores ? [removeAll([CLIENT_CERT_HEADER], true)] : []),
      ...(trustedHops ? [] : [shortenIfTooLong()]),
      // One mutation for each entry, since Envoy's CEL has no loops, and cannot replace all matches.
      ...Array.from({ length: trustedHops ?? PORTS_STRIPPED }, stripOnePort),
      fallBackToUnknown(trustedHops ?? 1),
    ]),
  };
}

/**
 * Sets the header in which Envoy tells backends the client's address. Behind trusted proxies, where `use_remote_address` is
 * off, Envoy does not set it itself.
 */
export const EXTERNAL_ADDRESS: Init<typeof HeaderValueOptionSchema> = {
  header: { key: "x-envoy-external-address", value: "%DOWNSTREAM_REMOTE_ADDRESS_WITHOUT_PORT%" },
  appendAction: AppendAction.ADD_IF_ABSENT,
};

/** Holds X-Forwarded-For as it arrived, for templates. No backend gets it. */
export const RECEIVED_FORWARDED_FOR_HEADER = "x-postern-received-for";
/** Holds the same, followed by the address of whoever connected. */
export const FULL_FORWARDED_FOR_HEADER = "x-postern-full-for";

function recordForwardedFor(): Mutation[] {
  const received = `%REQ(x-forwarded-for)%`;
  const beforePeer = `${received}%CEL('x-forwarded-for' in request.headers ? ', ' : '')%`;
  const values = {
    [RECEIVED_FORWARDED_FOR_HEADER]: received,
    [FULL_FORWARDED_FOR_HEADER]: `${beforePeer}%DOWNSTREAM_REMOTE_ADDRESS_WITHOUT_PORT%`,
  };
  const appendAction = AppendAction.OVERWRITE_IF_EXISTS_OR_ADD;
  return [
    // An empty value would leave the client's own header in place.
    { action: { case: "remove", value: RECEIVED_FORWARDED_FOR_HEADER } },
    ...Object.entries(values).map(([key, value]): Mutation => ({
      action: { case: "append", value: { header: { key, value }, appendAction } },
    })),
  ];
}

/** Header mutations that run before routing, so a route's own changes come after them and win. */
function earlyMutations(mutations: Mutation[]): Pick<Detection, "earlyHeaderMutationExtensions"> {
  const typedConfig = pack(HeaderMutationSchema, { mutations });
  return { earlyHeaderMutationExtensions: [{ name: "envoy.http.early_header_mutation.header_mutation", typedConfig }] };
}

/**
 * Removes the headers by one pattern, which costs a request less than a removal for each name. Where underscores are
 * allowed it removes those spellings too, since CGI reads X_Real_IP as X-Real-IP.
 */
function removeAll(names: readonly string[], keepsUnderscores: boolean): Mutation {
  const regex = names.join("|").replaceAll("-", keepsUnderscores ? "[-_]" : "-");
  const keyMatcher = { matchPattern: { case: "safeRegex", value: { regex } } } as const;
  return { action: { case: "removeOnMatch", value: { keyMatcher } } };
}

/**
 * Cuts an X-Forwarded-For that is too long for Envoy down to its last entries. Otherwise a client could hide its address by
 * sending many entries of its own.
 */
function shortenIfTooLong(): Mutation {
  const end = String.raw`re.extract(${FORWARDED_FOR}, r'^\C*,(\C*(?:,\C*){${ENTRIES_KEPT - 1}})$', r'\1')`;
  return setIf(hasAtLeastEntries(MOST_ENTRIES + 1), "x-forwarded-for", end);
}

/** Strips the port from one entry of X-Forwarded-For. It tests with `matches` first, since `re.extract` compiles its pattern on each call. */
function stripOnePort(): Mutation {
  const stripped = String.raw`re.extract(${FORWARDED_FOR}, r'${ENTRY_WITH_PORT}', r'\1\2\3\4')`;
  return setIf(`${FORWARDED_FOR}.matches(r'${ENTRY_WITH_PORT}')`, "x-forwarded-for", stripped);
}

/**
 * Makes the client `UNKNOWN_CLIENT` if X-Forwarded-For is long enough to hold the client's entry and Envoy still finds no
 * address in it. That entry is then unreadable, and the trusted proxy must not be taken for the client.
 */
function fallBackToUnknown(entries: number): Mutation {
  return setIf(hasAtLeastEntries(entries), FALLBACK_HEADER, `'${UNKNOWN_CLIENT}'`);
}

/** A CEL condition on the number of entries in X-Forwarded-For. */
function hasAtLeastEntries(least: number): string {
  return String.raw`${FORWARDED_FOR}.matches(r'^\C*(?:,\C*){${least - 1}}')`;
}

/**
 * Sets the header `key` if `condition` holds. That and `value` are in CEL. Envoy leaves the header alone if the result is
 * empty, or an error such as a missing header.
 */
function setIf(condition: string, key: string, value: string): Mutation {
  const header = { key, value: `%CEL(${condition} ? ${value} : '')%` };
  return { action: { case: "append", value: { header, appendAction: AppendAction.OVERWRITE_IF_EXISTS_OR_ADD } } };
}

/** Returns the listener filter that reads the client's address from a PROXY header. If `optional`, a connection may lack one. */
export function proxyProtocolFilter(optional: boolean): Extension {
  return extension("envoy.filters.listener.proxy_protocol", ProxyProtocolSchema, {
    allowRequestsWithoutProxyProtocol: optional,
  });
}
