// The two filters for a TrafficPolicy's `errorPages`, which replace the body of an error response. They run a Lua
// script, because Envoy's own filter would drop the response's headers, such as WWW-Authenticate and Retry-After.
import type { JsonValue } from "@bufbuild/protobuf";
import type { ErrorPage } from "../../../ir/shaping.ts";
import { omitBy } from "es-toolkit";
import { TEMPLATE_LUA } from "../template.ts";
import { optionalLuaFilter, readLua } from "../lua.ts";
import type { FilterSettings, HttpFilter } from "./filter.ts";

const SCRIPT = readLua(TEMPLATE_LUA, new URL("error-pages.lua", import.meta.url));

const OUTER = optionalLuaFilter("postern.error_pages", "pages", SCRIPT, { clearRouteCache: false });
const INNER = optionalLuaFilter("postern.error_bodies", "pages", SCRIPT, { clearRouteCache: false });

/**
 * The outer filter, which runs before the access checks and replaces the body. It has no `onRoute`: a rule's own pages
 * can be large, so shared-fields.ts encodes them once for all the rule's routes.
 */
export const ERROR_PAGES: HttpFilter = {
  inGroup: [OUTER.filter],
  onGateway: ({ errorPages }) => errorPages && errorPageSettings(errorPages),
};

/**
 * The inner filter, which runs after the access checks. It notes that a request has passed them, and empties an error's
 * body that is too large for the outer filter to buffer.
 */
export const ERROR_BODIES: HttpFilter = { inGroup: [INNER.filter] };

/** Returns the settings of both filters. */
export function errorPageSettings(errorPages: readonly ErrorPage[]): FilterSettings {
  const pages = errorPages.map(({ behindChecks, ...page }) => ({
    ...omitBy(page, (value) => value === undefined),
    codes: page.codes,
    // `behindChecks` means that a request which the access checks refuse must not reach the page's server. An inline
    // page, whose body is a string, has no server, so any request may get it.
    onlyIfPassed: !!behindChecks && typeof page.body !== "string",
  }));
  return {
    ...OUTER.settings({ pages: pages as unknown as JsonValue }),
    ...INNER.settings({
      // This tells the script that it is the inner filter.
      drops: true,
      pages: pages.map(({ codes, onlyIfPassed }) => ({ codes: [...codes], onlyIfPassed })),
    }),
  };
}
