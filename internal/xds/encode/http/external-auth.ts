// Encodes the ExternalAuth filters of listeners and rules as Envoy's ext_authz filter. Its own per-route settings
// cannot say which request headers to send, so each ExternalAuth filter, or *check*, is a whole ext_authz filter in a
// *slot*: a composite filter that runs whichever filters a route or a virtual host gives it (composite.ts).
import { ExtAuthzSchema } from "../../../../api/envoy/envoy/extensions/filters/http/ext_authz/v3/ext_authz_pb.ts";
import { consumedCredentialHeaders } from "../../../ir/access.ts";
import { checksOf, type ExternalAuth, MAX_AUTH_CHECKS } from "../../../ir/http.ts";
import { type Extension, extension, httpUri, literal, seconds } from "../common.ts";
import { luaFilter, readLua } from "../lua.ts";
import { LISTED } from "./auth-server.ts";
import { runInSlot, slots } from "./composite.ts";
import type { FilterSettings, HttpFilter } from "./filter.ts";
import { anyOf } from "./matches.ts";

const LISTENER_SLOTS = slots("postern.listener_auth", MAX_AUTH_CHECKS);
const ROUTE_SLOTS = slots("postern.route_auth", MAX_AUTH_CHECKS);

/**
 * A listener's checks. The route is chosen again after each,
 * so a request meets the checks of the route that it ends up on.
 */
export const LISTENER_AUTH: HttpFilter = {
  inGroup: LISTENER_SLOTS,
  onHost: ({ auth }) => auth && authSettings(LISTENER_SLOTS, auth, { matchesAgain: true }),
};

/** A rule's checks. */
export const ROUTE_AUTH: HttpFilter = {
  inGroup: ROUTE_SLOTS,
  onRoute(rule, host) {
    if (!rule.auth) return undefined;
    // The headers with passwords or keys that the access rules of TrafficPolicies have checked by now.
    const credentials = consumedCredentialHeaders(checksOf(rule, host));
    return authSettings(ROUTE_SLOTS, rule.auth, { matchesAgain: false, credentials, removed: rule.removedBeforeAuth });
  },
};

const TIMEOUT = seconds(10);

const REMOVE_HEADERS = readLua(new URL("remove-headers.lua", import.meta.url));

interface AuthOptions {
  /** Envoy chooses the route again after each check, which may have changed the headers. */
  readonly matchesAgain: boolean;
  /**
   * The headers with credentials that a TrafficPolicy has checked. They are kept from each auth server, unless an
   * earlier auth server has replaced the header's value.
   */
  readonly credentials?: readonly string[];
  /** The headers to take out of the request before the first server is asked. */
  readonly removed?: readonly string[];
}

/** Returns the settings that put each check in the next of the slots. */
function authSettings(
  freeSlots: readonly Extension[],
  checks: readonly ExternalAuth[],
  { matchesAgain, credentials = [], removed = [] }: AuthOptions,
): FilterSettings {
  const settings: FilterSettings = {};
  for (const [index, check] of checks.entries()) {
    const slot = freeSlots[index];
    if (!slot) throw new Error("there are more checks than slots");
    const setEarlier = checks.slice(0, index).flatMap(({ responseHeaders }) => responseHeaders);
    const stillCredentials = credentials.filter((name) => !setEarlier.some((set) => set.toLowerCase() === name));
    // `check.withheld` are headers that the server would take for a verified identity,
    // though nothing has verified them.
    const filters = [extAuthz(check, [...stillCredentials, ...(check.withheld ?? [])], matchesAgain)];
    if (index === 0 && removed.length > 0)
      filters.unshift(luaFilter("postern.remove", REMOVE_HEADERS, { names: [...removed] }));
    settings[slot.name] = runInSlot(filters);
  }
  return settings;
}

/** Returns the ext_authz filter for one check. `withheld` names the request headers that the server must not get. */
function extAuthz(
  { backend, protocol, pathPrefix, requestHeaders, responseHeaders, maxBodyBytes }: ExternalAuth,
  withheld: readonly string[],
  matchesAgain: boolean,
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
              // Tells auth-server.lua which headers the server may set. With the first comma, the value is never empty.
              authorizationRequest: { headersToAdd: [{ key: LISTED, value: literal(`,${responseHeaders.join()}`) }] },
              authorizationResponse: { allowedUpstreamHeaders: anyOf(responseHeaders) },
            },
          },
    allowedHeaders: anyOf(requestHeaders),
    disallowedHeaders: anyOf(withheld),
    withRequestBody: maxBodyBytes ? { maxRequestBytes: maxBodyBytes, packAsBytes: protocol === "grpc" } : undefined,
    clearRouteCache: matchesAgain,
    validateMutations: true,
    // A gRPC server's metadata could otherwise replace the user that an access rule has verified.
    enableDynamicMetadataIngestion: protocol === "grpc" ? false : undefined,
    // With these rules set, a gRPC server's changes to the Host are ignored.
    decoderHeaderMutationRules: {},
  });
}
