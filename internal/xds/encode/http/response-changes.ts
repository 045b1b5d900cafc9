// The Lua filters for a TrafficPolicy's `cors`, `responseRewrites` and `successHeaders`, none of which Envoy has a
// filter for. They run before the access rules, so that a preflight needs no credentials and a refusal gets the CORS
// headers too.
import type { JsonValue } from "@bufbuild/protobuf";
import type { Replacement } from "../../../ir/responses.ts";
import { optionalLuaFilter, readLua } from "../lua.ts";
import { forScript, headersForScript, TEMPLATE_LUA } from "../template.ts";
import type { HttpFilter } from "./filter.ts";

const KEEP_ROUTE = { clearRouteCache: false };
const CORS = optionalLuaFilter(
  "postern.cors",
  "cors",
  readLua(new URL("cors-headers.lua", import.meta.url)),
  KEEP_ROUTE,
);
const REWRITES = optionalLuaFilter(
  "postern.response_rewrites",
  "rewrite",
  readLua(TEMPLATE_LUA, new URL("response-rewrites.lua", import.meta.url)),
  KEEP_ROUTE,
);

export const RESPONSE_CHANGES: HttpFilter = {
  inGroup: [CORS.filter, REWRITES.filter],
  onRoute: ({ corsHeaders, responseRewrites, successHeaders }) => ({
    ...(corsHeaders && CORS.settings({ origins: [...corsHeaders.origins], headers: { ...corsHeaders.headers } })),
    ...((responseRewrites ?? successHeaders) &&
      REWRITES.settings({
        location: replacements(responseRewrites?.location),
        cookieDomain: replacements(responseRewrites?.cookieDomain),
        cookiePath: replacements(responseRewrites?.cookiePath),
        successHeaders: headersForScript(successHeaders),
      })),
  }),
};

function replacements(list: readonly Replacement[] = []): JsonValue {
  return list.map(({ from, to }) => ({ from, template: forScript(to) }));
}
