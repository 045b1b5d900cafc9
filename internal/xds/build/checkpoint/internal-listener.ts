// What checkpoints and limiters share: a listener inside Envoy whose filters travel by ECDS.
import { TypedExtensionConfigSchema } from "../../../../api/envoy/envoy/config/core/v3/extension_pb.ts";
import { ListenerSchema } from "../../../../api/envoy/envoy/config/listener/v3/listener_pb.ts";
import type { RouteSchema } from "../../../../api/envoy/envoy/config/route/v3/route_components_pb.ts";
import { ExtAuthzSchema } from "../../../../api/envoy/envoy/extensions/filters/http/ext_authz/v3/ext_authz_pb.ts";
import { FilterChainConfigSchema } from "../../../../api/envoy/envoy/extensions/filters/http/filter_chain/v3/filter_chain_pb.ts";
import { HttpConnectionManager_ServerHeaderTransformation } from "../../../../api/envoy/envoy/extensions/filters/network/http_connection_manager/v3/http_connection_manager_pb.ts";
import { CustomHeaderConfigSchema } from "../../../../api/envoy/envoy/extensions/http/original_ip_detection/custom_header/v3/custom_header_pb.ts";
import type { ListStringMatcherSchema } from "../../../../api/envoy/envoy/type/matcher/v3/string_pb.ts";
import { StatusCode } from "../../../../api/envoy/envoy/type/v3/http_status_pb.ts";
import {
  discovered,
  encode,
  type Extension,
  extension,
  httpUri,
  type Init,
  seconds,
  typedExtension,
} from "../common.ts";
import { filterGroup } from "../http/composite.ts";
import { anyOf } from "../http/matches.ts";
import { plainConnectionManager } from "../http/plain.ts";
import { CLIENT_HEADER } from "./checks.ts";

/** `filters` are the names of ECDS resources. `routes` answer a request that all of those let pass. */
export function encodeInternalListener(
  name: string,
  filters: readonly string[],
  routes: Init<typeof RouteSchema>[],
): Uint8Array {
  const manager = plainConnectionManager({
    statPrefix: "policy",
    httpFilters: filters.map((each) => discovered(each, FilterChainConfigSchema)),
    routeSpecifier: { case: "routeConfig", value: { virtualHosts: [{ name: "policy", domains: ["*"], routes }] } },
    originalIpDetectionExtensions: [
      typedExtension(
        extension("client", CustomHeaderConfigSchema, {
          headerName: CLIENT_HEADER,
          rejectWithStatus: { code: StatusCode.InternalServerError },
        }),
      ),
    ],
    serverHeaderTransformation: HttpConnectionManager_ServerHeaderTransformation.PASS_THROUGH,
    generateRequestId: false,
    preserveExternalRequestId: true,
    // The port has applied its own limits already.
    maxRequestHeadersKb: 8192,
    commonHttpProtocolOptions: { maxHeadersCount: 10_000 },
    httpProtocolOptions: { allowCustomMethods: true },
  });
  return encode(ListenerSchema, {
    name,
    statPrefix: "policy",
    listenerSpecifier: { case: "internalListener", value: {} },
    filterChains: [{ filters: [manager] }],
  });
}

/** One ECDS resource, which takes hold at once and whole. `attempt` changes the bytes and nothing else. */
export function encodeFilters(name: string, filters: readonly Extension[], attempt?: number): Uint8Array {
  const named = attempt ? filters.map((each) => ({ ...each, name: `${each.name}_${attempt}` })) : filters;
  const group = named.length > 0 ? filterGroup(name, named) : extension(name, FilterChainConfigSchema, {});
  return encode(TypedExtensionConfigSchema, typedExtension(group));
}

interface Call {
  readonly cluster: string;
  /** Which of the request's headers the listener gets. It needs CLIENT_HEADER. */
  readonly sent: Init<typeof ListStringMatcherSchema> | undefined;
  /** The values are format strings. */
  readonly added: { key: string; value: string }[];
  /** Is copied from the listener's answer to the request. */
  readonly identityHeader?: string;
}

/** The filter with which a checkpoint asks another internal listener. Only a 200 lets the request go on. */
export function askListener(name: string, { cluster, sent, added, identityHeader }: Call): Extension {
  const service = {
    serverUri: httpUri("http://checkpoint", cluster, seconds(10)),
    authorizationRequest: { headersToAdd: added },
    authorizationResponse: {
      allowedUpstreamHeaders: anyOf(identityHeader ? [identityHeader] : []),
      allowedClientHeaders: anyOf(["content-type", "retry-after"]),
    },
  };
  return extension(name, ExtAuthzSchema, {
    services: { case: "httpService", value: service },
    allowedHeaders: sent,
    statusOnError: { code: StatusCode.InternalServerError },
    chargeClusterResponseStats: false,
    emitClientSpan: false,
  });
}
