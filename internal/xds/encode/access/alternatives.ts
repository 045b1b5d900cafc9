// Encodes a policy's `satisfy: Any`. An Envoy filter that refuses a request ends it, so each of the rules runs in an
// internal listener of its own, and a script asks those in turn.
import type { AccessListener } from "../../../ir/access.ts";
import type { Extension } from "../common.ts";
import { luaFilter, readLua } from "../lua.ts";
import { verifiedHeaders } from "./counted-claims.ts";
import { CONSENT_LUA } from "./rule-encoder.ts";
import { USER_LUA } from "./verified-user.ts";

const SCRIPT = readLua(CONSENT_LUA, USER_LUA, new URL("alternatives.lua", import.meta.url));

/** The name under which the script records its consent. */
export const ALTERNATIVES_CONSENT = "alternatives";

export function alternativesFilter(listener: AccessListener): Extension {
  return luaFilter("postern.alternatives", SCRIPT, {
    listeners: Object.values(listener.alternatives ?? {}),
    identity: verifiedHeaders(listener),
  });
}
