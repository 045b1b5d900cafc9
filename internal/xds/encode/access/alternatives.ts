// Encodes a policy's `satisfy: Any`. An Envoy filter that refuses a request ends it, so each of the rules runs in an
// internal listener of its own, and a script asks those in turn.
import type { AccessListener } from "../../../ir/access.ts";
import type { Extension } from "../common.ts";
import { luaFilter, readLua } from "../lua.ts";
import { CONSENT_LUA } from "./rule-encoder.ts";

const SCRIPT = readLua(CONSENT_LUA, new URL("alternatives.lua", import.meta.url));

/** The name under which the script records its consent. */
export const ALTERNATIVES_CONSENT = "alternatives";

export function alternativesFilter({ alternatives = {}, identityHeaders }: AccessListener): Extension {
  return luaFilter("postern.alternatives", SCRIPT, {
    listeners: Object.values(alternatives),
    identity: [...identityHeaders],
  });
}
