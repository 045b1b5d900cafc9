// Encodes what three kinds of internal listener share: an *access listener* runs one TrafficPolicy's access rules, a
// *limiter* keeps a policy's rate limit counts, and a *credential store* holds one long list of users or keys. Each
// gets its HTTP filters by ECDS, and is asked about a request as an ext_authz server would be.
import { TypedExtensionConfigSchema } from "../../../../api/envoy/envoy/config/core/v3/extension_pb.ts";
import { ListenerSchema } from "../../../../api/envoy/envoy/config/listener/v3/listener_pb.ts";
import type { RouteSchema } from "../../../../api/envoy/envoy/config/route/v3/route_components_pb.ts";
import { ExtAuthzSchema } from "../../../../api/envoy/envoy/extensions/filters/http/ext_authz/v3/ext_authz_pb.ts";
import { FilterChainConfigSchema } from "../../../../api/envoy/envoy/extensions/filters/http/filter_chain/v3/filter_chain_pb.ts";
import { HttpConnectionManager_ServerHeaderTransformation } from "../../../../api/envoy/envoy/extensions/filters/network/http_connection_manager/v3/http_connection_manager_pb.ts";
import { CustomHeaderConfigSchema } from "../../../../api/envoy/envoy/extensions/http/original_ip_detection/custom_header/v3/custom_header_pb.ts";
import type { ListStringMatcherSchema } from "../../../../api/envoy/envoy/type/matcher/v3/string_pb.ts";
import { StatusCode } from "../../../../api/envoy/envoy/type/v3/http_status_pb.ts";
import { LIMIT_STATE_HEADER } from "../../../ir/shared-limits.ts";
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
import { filterChain } from "../http/filter-group.ts";
import { anyOf } from "../http/matches.ts";
import { INNER_LISTENER_OPTIONS } from "../http/message-options.ts";
import { plainConnectionManager } from "../http/plain.ts";
import { ANY_CONTENT_TYPE, CLIENT_HEADER } from "./headers.ts";
import { DETAILS_HEADER } from "./refusal-details.ts";
import { TO_STAND_IN } from "./unavailable-status.ts";
import { USER_HEADER } from "./verified-user.ts";

/**
 * Encodes the LDS resource. `filters` are the names of ECDS resources, and `lastFilters` or `routes` answer a request that
 * all of those let pass. The filters see the address in `CLIENT_HEADER` as the client's.
 */
export function encodeInternalListener(
  name: string,
  filters: readonly string[],
  routes: Init<typeof RouteSchema>[],
  lastFilters: readonly Extension[] = [],
): Uint8Array {
  const manager = plainConnectionManager({
    statPrefix: "policy",
    httpFilters: [...filters.map((filter) => discovered(filter, FilterChainConfigSchema)), ...lastFilters],
    routeSpecifier: {
      case: "routeConfig",
      value: { virtualHosts: [{ name: "policy", domains: ["*"], routes }], validateClusters: false },
    },
    originalIpDetectionExtensions: [
      typedExtension(
        extension("client", CustomHeaderConfigSchema, {
          headerName: CLIENT_HEADER,
          rejectWithStatus: { code: StatusCode.InternalServerError },
        }),
      ),
    ],
    serverHeaderTransformation: HttpConnectionManager_ServerHeaderTransformation.PASS_THROUGH,
    localReplyConfig: { mappers: [TO_STAND_IN] },
    ...INNER_LISTENER_OPTIONS,
  });
  return encode(ListenerSchema, {
    name,
    statPrefix: "policy",
    listenerSpecifier: { case: "internalListener", value: {} },
    filterChains: [{ filters: [manager] }],
  });
}

/**
 * Encodes filters as one ECDS resource, so that Envoy replaces them all atomically. `attempt` counts the retries after
 * a NACK. It changes only the filters' names, so that a proxy which rejected the resource builds it again.
 */
export function encodeFilters(name: string, filters: readonly Extension[], attempt?: number): Uint8Array {
  const named = attempt ? filters.map((filter) => ({ ...filter, name: `${filter.name}_${attempt}` })) : filters;
  return encode(TypedExtensionConfigSchema, typedExtension(filterChain(name, named)));
}

/** What one internal listener sends to another, and takes from its answer. */
interface ListenerCall {
  /** The cluster that leads to the listener that is asked. */
  readonly cluster: string;
  /** Which of the request's headers the listener gets. They must include `CLIENT_HEADER`. */
  readonly sent: Init<typeof ListStringMatcherSchema> | undefined;
  /** Further headers for the listener. The values are Envoy's format strings. */
  readonly added: { key: string; value: string }[];
  /** The header that is copied from the listener's answer to the request. */
  readonly identityHeader?: string;
}

/** The filter with which an access listener asks another internal listener. Only a 200 lets the request go on. */
export function askListener(name: string, { cluster, sent, added, identityHeader }: ListenerCall): Extension {
  const service = {
    // The URL is a placeholder. Only the cluster decides where the call goes.
    serverUri: httpUri("http://checkpoint", cluster, seconds(10)),
    authorizationRequest: { headersToAdd: [ANY_CONTENT_TYPE, ...added] },
    authorizationResponse: {
      allowedUpstreamHeaders: anyOf(identityHeader ? [identityHeader] : []),
      allowedClientHeaders: anyOf(["content-type", "retry-after", LIMIT_STATE_HEADER, DETAILS_HEADER]),
      allowedClientHeadersOnSuccess: anyOf([LIMIT_STATE_HEADER]),
      dynamicMetadataFromHeaders: anyOf([USER_HEADER]),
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
