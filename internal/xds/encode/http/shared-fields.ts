// Encodes the fields of an Envoy route that can be large and that all the matches of a rule have in common: header
// changes, error pages and a fixed body. Each is encoded once, and those bytes go into every route. That works because
// protobuf merges messages that are concatenated.
//
// `onceEach` memoizes a function by its argument's identity. The IR has one `HttpRule` for each match, and those of one
// Gateway API rule share these objects.
import { RouteSchema } from "../../../../api/envoy/envoy/config/route/v3/route_components_pb.ts";
import { onceEach } from "../../../collection/once-each.ts";
import type { HeaderChanges, HttpRule, Respond } from "../../../ir/http.ts";
import type { ErrorPage } from "../../../ir/shaping.ts";
import { encode, inline } from "../common.ts";
import { errorPageSettings } from "./error-pages.ts";
import { withGroupsEnabled } from "./filters.ts";
import { headersToAdd, headersToRemove } from "./header-modifier.ts";

const encodeRequestHeaders = onceEach((changes: HeaderChanges) =>
  encode(RouteSchema, { requestHeadersToAdd: headersToAdd(changes), requestHeadersToRemove: headersToRemove(changes) }),
);

const encodeResponseHeaders = onceEach((changes: HeaderChanges) =>
  encode(RouteSchema, {
    responseHeadersToAdd: headersToAdd(changes),
    responseHeadersToRemove: headersToRemove(changes),
  }),
);

const encodeErrorPages = onceEach((pages: readonly ErrorPage[]) =>
  encode(RouteSchema, { typedPerFilterConfig: withGroupsEnabled(errorPageSettings(pages)) }),
);

const encodeBody = onceEach(({ body = "" }: Respond) =>
  encode(RouteSchema, { action: { case: "directResponse", value: { body: inline(body) } } }),
);

/** Returns the parts to put before the rest of each of the rule's routes. */
export function sharedFields({ action, requestHeaders, responseHeaders, errorPages }: HttpRule): Uint8Array[] {
  const parts: Uint8Array[] = [];
  if (requestHeaders) parts.push(encodeRequestHeaders(requestHeaders));
  if (responseHeaders) parts.push(encodeResponseHeaders(responseHeaders));
  if (errorPages) parts.push(encodeErrorPages(errorPages));
  if (action.type === "respond" && action.body) parts.push(encodeBody(action));
  return parts;
}
