// The Lua filter that repairs three response headers which Envoy's own features get wrong, whatever their settings:
// - The CORS filter echoes the request's origin without `Vary: Origin`, so a cache would give one site another's
//   answer.
// - A session cookie has fixed attributes, but one rule serves both HTTP and HTTPS, and only HTTPS may set `Secure`.
// - A redirect drops the Host's port only by naming another, even if that is the scheme's default. It also cannot
//   drop a final slash from just the URLs that have no query.
//
// `optionalLuaFilter` gives a `filter` that is in every chain but idle, and `settings`, which makes the
// `typed_per_filter_config` that turns it on.
import { optionalLuaFilter, readLua } from "../lua.ts";
import type { HttpFilter } from "./filter.ts";

const SCRIPT = readLua(new URL("response-repairs.lua", import.meta.url));

const { filter, settings } = optionalLuaFilter("postern.response_repairs", "repair", SCRIPT, {
  clearRouteCache: false,
});

export const RESPONSE_REPAIRS: HttpFilter = {
  inGroup: [filter],
  onRoute({ cors, session, action }) {
    // The script's filter context. `isPortImplied` means that the redirect's port is its scheme's default.
    const repairs = {
      ...(cors && { cors: true }),
      ...(session?.type === "cookie" && !session.secure && { cookie: session.name }),
      ...(action.type === "redirect" && action.isPortImplied && { port: String(action.port) }),
      ...("dropsTrailingSlash" in action && action.dropsTrailingSlash && { dropSlash: true }),
    };
    return Object.keys(repairs).length > 0 ? settings(repairs) : undefined;
  },
};
