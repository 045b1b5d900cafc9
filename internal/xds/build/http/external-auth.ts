import type { Any } from "@bufbuild/protobuf/wkt";
import { ExtAuthzSchema } from "../../../../api/envoy/envoy/extensions/filters/http/ext_authz/v3/ext_authz_pb.ts";
import { type ExternalAuth, MAX_AUTH_CHECKS } from "../../../ir/http.ts";
import { type Extension, extension, httpUri, literal, seconds } from "../common.ts";
import { luaFilter } from "../lua.ts";
import { LISTED } from "./auth-server.ts";
import { run, slots } from "./composite.ts";
import { anyOf } from "./matches.ts";

/** Set on a virtual host. The route is chosen again after each, so a request meets the checks of the route that it ends up on. */
export const LISTENER_AUTH = slots("postern.listener_auth", MAX_AUTH_CHECKS);
export const ROUTE_AUTH = slots("postern.route_auth", MAX_AUTH_CHECKS);

const TIMEOUT = seconds(10);

/** It must never wait, or the slot would skip the check that follows it. */
const REMOVE = `function envoy_on_request(handle)
  for _, name in ipairs(handle:filterContext():get("names")) do handle:headers():remove(name) end
end`;

/**
 * Envoy's own per-route settings for ext_authz cannot say which request headers to send. `consumed` names those with
 * credentials that a policy has checked. No server gets them, until one has put a value of its own there.
 * The headers in `removed` are taken out of the request before the first server is asked.
 */
export function authSettings(
  filters: readonly Extension[],
  checks: readonly ExternalAuth[] = [],
  consumed: readonly string[] = [],
  removed: readonly string[] = [],
): Record<string, Any> {
  const settings = checks.map((check, index): [string, Any] => {
    const filter = filters[index];
    if (!filter) throw new Error("there are more checks than slots");
    const replaced = checks.slice(0, index).flatMap(({ responseHeaders }) => responseHeaders);
    const credentials = consumed.filter((name) => !replaced.some((each) => each.toLowerCase() === name));
    const withheld = [...credentials, ...(check.withheld ?? [])];
    const first =
      index === 0 && removed.length > 0 ? [luaFilter("postern.remove", REMOVE, { names: [...removed] })] : [];
    return [filter.name, run([...first, extAuthz(check, withheld, filters === LISTENER_AUTH)])];
  });
  return Object.fromEntries(settings);
}

function extAuthz(
  { backend, protocol, pathPrefix, requestHeaders, responseHeaders, maxBodyBytes }: ExternalAuth,
  withheld: readonly string[],
  reroutes: boolean,
): Extension {
  return extension("envoy.filters.http.ext_authz", ExtAuthzSchema, {
    services:
      protocol === "grpc"
        ? {
            case: "grpcService",
            value: {
              targetSpecifier: { case: "envoyGrpc", value: { clusterName: backend, authority: "authorization" } },
              timeout: TIMEOUT,
            },
          }
        : {
            case: "httpService",
            value: {
              serverUri: httpUri("http://authorization", backend, TIMEOUT),
              pathPrefix,
              authorizationRequest: { headersToAdd: [{ key: LISTED, value: literal(`,${responseHeaders.join()}`) }] },
              authorizationResponse: { allowedUpstreamHeaders: anyOf(responseHeaders) },
            },
          },
    allowedHeaders: anyOf(requestHeaders),
    disallowedHeaders: anyOf(withheld),
    withRequestBody: maxBodyBytes ? { maxRequestBytes: maxBodyBytes, packAsBytes: protocol === "grpc" } : undefined,
    clearRouteCache: reroutes,
    validateMutations: true,
    // With these rules set, a gRPC server's changes to the Host are ignored.
    decoderHeaderMutationRules: {},
  });
}
