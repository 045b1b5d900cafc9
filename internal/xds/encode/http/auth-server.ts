// The upstream HTTP filters in the cluster of an ExternalAuth server, which stand between Envoy's ext_authz filter and
// that server. If the server is allowed to set a header and does not, their script has ext_authz remove that header
// from the request. Otherwise a backend would take the client's own value for the server's.
import { UPSTREAM_CODEC } from "../cluster-parts.ts";
import type { Extension } from "../common.ts";
import { loneLuaFilter, readLua } from "../lua.ts";

/** The header of an auth server's answer that lists the headers which ext_authz is to take out of the request. */
export const TO_REMOVE = "x-envoy-auth-headers-to-remove";

/** The header by which a check request tells auth-server.lua which headers the server may set. */
export const LISTED = "x-postern-listed";

const SCRIPT = readLua(new URL("auth-server.lua", import.meta.url));

/** Returns the filters for a server's cluster. `scheme` is that of the connection to the server. */
export const authServerFilters = (scheme: "http" | "https"): Extension[] => [
  loneLuaFilter("envoy.filters.http.lua", SCRIPT, { scheme }),
  UPSTREAM_CODEC,
];
