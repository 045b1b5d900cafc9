// The fields of a route that can be large, and that all the matches of a rule have in common. Each is encoded once, and
// those bytes go into every route: a message is the merger of whatever is concatenated for it.
import { RouteSchema } from "../../../../api/envoy/envoy/config/route/v3/route_components_pb.ts";
import type { HeaderChanges, HttpRule, Respond } from "../../../ir/http.ts";
import type { ErrorPage } from "../../../ir/shaping.ts";
import { encode, type Init, inline } from "../common.ts";
import { errorPageSettings } from "./error-pages.ts";
import { switchedOn } from "./filters.ts";
import { headersToAdd } from "./header-modifier.ts";

function encodedOnce<T extends object>(fieldsOf: (value: T) => Init<typeof RouteSchema>): (value?: T) => Uint8Array[] {
  const known = new WeakMap<T, Uint8Array[]>();
  return (value) => {
    if (!value) return [];
    const bytes = known.get(value) ?? [encode(RouteSchema, fieldsOf(value))];
    known.set(value, bytes);
    return bytes;
  };
}

const requestHeaders = encodedOnce((changes: HeaderChanges) => ({
  requestHeadersToAdd: headersToAdd(changes),
  requestHeadersToRemove: [...changes.remove],
}));
const responseHeaders = encodedOnce((changes: HeaderChanges) => ({
  responseHeadersToAdd: headersToAdd(changes),
  responseHeadersToRemove: [...changes.remove],
}));
const errorPages = encodedOnce((pages: readonly ErrorPage[]) => ({
  typedPerFilterConfig: switchedOn(errorPageSettings(pages)),
}));
const responseBody = encodedOnce(({ body = "" }: Respond) => ({
  action: { case: "directResponse", value: { body: inline(body) } },
}));

export function sharedFields({ action, ...rule }: HttpRule): Uint8Array[] {
  return [
    ...requestHeaders(rule.requestHeaders),
    ...responseHeaders(rule.responseHeaders),
    ...errorPages(rule.errorPages),
    ...responseBody(action.type === "respond" && action.body ? action : undefined),
  ];
}
