// How Envoy comes to know the client's address, which logs, IP lists and rate limits then read, and what it does with
// the headers in which a client or a proxy in front describes the request.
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
import { type Clients, UNKNOWN_CLIENT } from "../../ir/clients.ts";
import { ENTRIES_KEPT, FORWARDING_HEADERS, MOST_ENTRIES, PORTS_STRIPPED } from "../../ir/forwarding-headers.ts";
import { cidrRanges } from "./address-ranges.ts";
import { type Extension, extension, type Init, pack } from "./common.ts";

type Mutation = Init<typeof MutationSchema>;

type Detection = Pick<
  Init<typeof HttpConnectionManagerSchema>,
  "useRemoteAddress" | "originalIpDetectionExtensions" | "earlyHeaderMutationExtensions"
>;

/** Envoy drops or replaces these only with `use_remote_address`, and a proxy in front passes on what its client sent. */
const EDGE_HEADERS = [
  "x-envoy-decorator-operation",
  "x-envoy-downstream-service-cluster",
  "x-envoy-downstream-service-node",
  "x-envoy-external-address",
  "x-envoy-original-host",
  "x-envoy-original-path",
  "x-request-id",
];

/** Holds the address to use if X-Forwarded-For gives none. Envoy removes this header as soon as it knows the client. */
const FALLBACK_HEADER = "x-envoy-ip-tags";

const FORWARDED_FOR = "request.headers['x-forwarded-for']";

/**
 * Finds the last entry such as 192.0.2.1:80 or [2001:db8::1]:80. The groups are what is before it, its address in
 * either form, and what is after it. \C is any byte, since a client can begin the header with what is not UTF-8.
 */
const ENTRY_WITH_PORT = String.raw`^(\C*,)?\s*(?:([\d.:fF]+\.\d+):\d+|\[([\w.:]+)\](?::\d+)?)\s*(,\C*)?$`;

/** With `trustedRanges`, Envoy believes anyone's X-Forwarded-Proto, so only connections from them may get this. */
export function addressDetection({ trustedRanges, trustedHops, underscoreHeaders }: Clients): Detection {
  if (!trustedRanges && !trustedHops)
    return { useRemoteAddress: true, ...mutating([removeForwardingHeaders(underscoreHeaders === "Keep")]) };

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
    ...mutating([
      ...[...EDGE_HEADERS, FALLBACK_HEADER].map((value): Mutation => ({ action: { case: "remove", value } })),
      ...(trustedHops ? [] : [shortenIfTooLong()]),
      // Envoy's CEL has no loops, and cannot replace all matches.
      ...Array.from({ length: trustedHops ?? PORTS_STRIPPED }, stripOnePort),
      fallBackToUnknown(trustedHops ?? 1),
    ]),
  };
}

/** Without `use_remote_address`, Envoy does not set this itself. */
export const EXTERNAL_ADDRESS: Init<typeof HeaderValueOptionSchema> = {
  header: { key: "x-envoy-external-address", value: "%DOWNSTREAM_REMOTE_ADDRESS_WITHOUT_PORT%" },
  appendAction: AppendAction.ADD_IF_ABSENT,
};

/** These run before routing, so a route's own changes come after them and win. */
function mutating(mutations: Mutation[]): Pick<Detection, "earlyHeaderMutationExtensions"> {
  const typedConfig = pack(HeaderMutationSchema, { mutations });
  return { earlyHeaderMutationExtensions: [{ name: "envoy.http.early_header_mutation.header_mutation", typedConfig }] };
}

/** One pattern costs a request less than a removal for each name. CGI reads X_Real_IP as X-Real-IP. */
function removeForwardingHeaders(keepsUnderscores: boolean): Mutation {
  const regex = FORWARDING_HEADERS.join("|").replaceAll("-", keepsUnderscores ? "[-_]" : "-");
  const keyMatcher = { matchPattern: { case: "safeRegex", value: { regex } } } as const;
  return { action: { case: "removeOnMatch", value: { keyMatcher } } };
}

/** Otherwise a client could hide its address by sending many entries of its own. */
function shortenIfTooLong(): Mutation {
  const end = String.raw`re.extract(${FORWARDED_FOR}, r'^\C*,(\C*(?:,\C*){${ENTRIES_KEPT - 1}})$', r'\1')`;
  return setIf(hasEntries(MOST_ENTRIES + 1), "x-forwarded-for", end);
}

/** `re.extract` compiles its pattern on each call, and `matches` does not. */
function stripOnePort(): Mutation {
  const stripped = String.raw`re.extract(${FORWARDED_FOR}, r'${ENTRY_WITH_PORT}', r'\1\2\3\4')`;
  return setIf(`${FORWARDED_FOR}.matches(r'${ENTRY_WITH_PORT}')`, "x-forwarded-for", stripped);
}

/** If the header has the client's entry and Envoy finds no address, then that entry is unreadable. */
function fallBackToUnknown(entries: number): Mutation {
  return setIf(hasEntries(entries), FALLBACK_HEADER, `'${UNKNOWN_CLIENT}'`);
}

function hasEntries(least: number): string {
  return String.raw`${FORWARDED_FOR}.matches(r'^\C*(?:,\C*){${least - 1}}')`;
}

/** Both are in CEL. Envoy leaves the header alone if the result is empty, or an error such as a missing header. */
function setIf(condition: string, key: string, value: string): Mutation {
  const header = { key, value: `%CEL(${condition} ? ${value} : '')%` };
  return { action: { case: "append", value: { header, appendAction: AppendAction.OVERWRITE_IF_EXISTS_OR_ADD } } };
}

export function proxyProtocolFilter(optional: boolean): Extension {
  return extension("envoy.filters.listener.proxy_protocol", ProxyProtocolSchema, {
    allowRequestsWithoutProxyProtocol: optional,
  });
}
