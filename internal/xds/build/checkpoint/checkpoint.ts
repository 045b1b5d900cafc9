// A checkpoint is a listener inside Envoy. The listener never changes. Its filters travel by ECDS as one group, so an edit
// takes hold at once and whole, and their counts and keys outlast every other change.
import { TypedExtensionConfigSchema } from "../../../../api/envoy/envoy/config/core/v3/extension_pb.ts";
import { ListenerSchema } from "../../../../api/envoy/envoy/config/listener/v3/listener_pb.ts";
import { FilterChainConfigSchema } from "../../../../api/envoy/envoy/extensions/filters/http/filter_chain/v3/filter_chain_pb.ts";
import { HttpConnectionManager_ServerHeaderTransformation } from "../../../../api/envoy/envoy/extensions/filters/network/http_connection_manager/v3/http_connection_manager_pb.ts";
import { CustomHeaderConfigSchema } from "../../../../api/envoy/envoy/extensions/http/original_ip_detection/custom_header/v3/custom_header_pb.ts";
import { StatusCode } from "../../../../api/envoy/envoy/type/v3/http_status_pb.ts";
import type { Checkpoint, RateLimit } from "../../../ir/checkpoint.ts";
import { discovered, encode, type Extension, extension, typedExtension } from "../common.ts";
import { filterGroup } from "../http/composite.ts";
import { fixedRoute, plainConnectionManager } from "../http/plain.ts";
import { CLIENT_HEADER } from "./checks.ts";
import { apiKeyFilter, basicAuthFilter } from "./credentials.ts";
import { forwardAuthFilter } from "./forward-auth.ts";
import { entrance, exit } from "./gates.ts";
import { jwtFilters } from "./jwt.ts";
import { oidcFilters } from "./oidc.ts";
import { rateLimitFilters } from "./rate-limit.ts";
import { ipFilter } from "./rbac.ts";

export function encodeCheckpointListener({ name }: Pick<Checkpoint, "name">): Uint8Array {
  // The last filter gives the answer, so a request gets this far only if a script has failed.
  const closed = fixedRoute(500);
  const manager = plainConnectionManager({
    statPrefix: "policy",
    httpFilters: [discovered(name, FilterChainConfigSchema)],
    routeSpecifier: {
      case: "routeConfig",
      value: { virtualHosts: [{ name: "policy", domains: ["*"], routes: [closed] }] },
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

/** `attempt` changes the bytes and nothing else. */
export function encodeCheckpoint(checkpoint: Checkpoint, attempt?: number): Uint8Array {
  const { name, closed } = checkpoint;
  const first = entrance(checkpoint);
  const filters = [
    attempt ? { ...first, name: `${first.name}_${attempt}` } : first,
    ...(closed ? [] : filtersOf(checkpoint)),
  ];
  return encode(TypedExtensionConfigSchema, typedExtension(filterGroup(name, filters)));
}

/** A limit by address guards what follows it. One by header may need an identity that only a later filter establishes. */
function filtersOf(checkpoint: Checkpoint): Extension[] {
  const { name, ip, rateLimits = [], basicAuth, apiKeys, oidc, jwt, forwardAuth, identityHeaders } = checkpoint;
  const limitFilters = (limit: RateLimit): Extension[] => rateLimitFilters(limit, identityHeaders);
  return [
    ...(ip ? [ipFilter(ip)] : []),
    ...rateLimits.filter(({ header }) => !header).flatMap(limitFilters),
    ...(basicAuth ? [basicAuthFilter(basicAuth)] : []),
    ...(apiKeys ? [apiKeyFilter(apiKeys)] : []),
    ...(oidc ? oidcFilters(name, oidc) : []),
    ...(jwt ? jwtFilters("jwt", jwt) : []),
    ...(forwardAuth ? [forwardAuthFilter(forwardAuth)] : []),
    ...rateLimits.filter(({ header }) => header).flatMap(limitFilters),
    exit(identityHeaders, !!forwardAuth),
  ];
}
