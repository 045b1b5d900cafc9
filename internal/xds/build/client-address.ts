// How Envoy comes to know the client's address, which logs, IP lists and rate limits then read.
import { ProxyProtocolSchema } from "../../../api/envoy/envoy/extensions/filters/listener/proxy_protocol/v3/proxy_protocol_pb.ts";
import type { HttpConnectionManagerSchema } from "../../../api/envoy/envoy/extensions/filters/network/http_connection_manager/v3/http_connection_manager_pb.ts";
import { HeaderMutationSchema } from "../../../api/envoy/envoy/extensions/http/early_header_mutation/header_mutation/v3/header_mutation_pb.ts";
import { XffConfigSchema } from "../../../api/envoy/envoy/extensions/http/original_ip_detection/xff/v3/xff_pb.ts";
import type { Clients } from "../../ir/clients.ts";
import { cidrRanges } from "./address-ranges.ts";
import { type Extension, extension, type Init, pack } from "./common.ts";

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

type Detection = Pick<
  Init<typeof HttpConnectionManagerSchema>,
  "useRemoteAddress" | "xffNumTrustedHops" | "originalIpDetectionExtensions" | "earlyHeaderMutationExtensions"
>;

/** With `trustedRanges`, Envoy believes anyone's X-Forwarded-Proto, so only connections from them may get this. */
export function addressDetection({ trustedRanges, trustedHops }: Clients): Detection {
  if (!trustedRanges) return { useRemoteAddress: true, xffNumTrustedHops: trustedHops };
  const xff = { xffTrustedCidrs: { cidrs: cidrRanges(trustedRanges) }, skipXffAppend: false };
  const mutations = EDGE_HEADERS.map((value) => ({ action: { case: "remove", value } }) as const);
  return {
    useRemoteAddress: false,
    originalIpDetectionExtensions: [
      { name: "envoy.http.original_ip_detection.xff", typedConfig: pack(XffConfigSchema, xff) },
    ],
    earlyHeaderMutationExtensions: [
      {
        name: "envoy.http.early_header_mutation.header_mutation",
        typedConfig: pack(HeaderMutationSchema, { mutations }),
      },
    ],
  };
}

export function proxyProtocolFilter(optional: boolean): Extension {
  return extension("envoy.filters.listener.proxy_protocol", ProxyProtocolSchema, {
    allowRequestsWithoutProxyProtocol: optional,
  });
}
