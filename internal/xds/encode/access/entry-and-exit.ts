// Makes the first and the last filter of an *access listener*, the internal listener that a route calls by ext_authz to
// run one TrafficPolicy's access rules. *Identity headers* are those in which the rules tell the backend who the client
// is. The first filter strips any that the client sent, so that they hold only what a rule puts there. The last filter
// returns them to the route.
import type { AccessListener } from "../../../ir/access.ts";
import { type AccessRules, pathsAnsweredBy } from "../../../ir/access-rules.ts";
import type { Extension } from "../common.ts";
import { luaFilter, readLua } from "../lua.ts";
import { verifiedHeaders } from "./counted-claims.ts";

const SCRIPT = readLua(new URL("exempt-paths.lua", import.meta.url), new URL("entry-and-exit.lua", import.meta.url));

/**
 * The filter that removes any identity that the client claims, admits exempt paths, and refuses plain HTTP if the route
 * requires HTTPS.
 */
export function entryFilter(
  listener: AccessRules & Pick<AccessListener, "identityHeaders" | "exemptPaths">,
): Extension {
  return luaFilter("postern.entrance", SCRIPT, {
    identity: [...listener.identityHeaders],
    exempt: [...listener.exemptPaths],
    // The callback and logout paths of an OIDC login, which must reach its filter even under an exempt prefix.
    loginPaths: pathsAnsweredBy(listener),
  });
}

/**
 * The filter that answers 200, with the identity headers to set and those to remove. `asks` names the scripts that must
 * have recorded their consent.
 */
export function exitFilter(listener: AccessListener, asks: string[]): Extension {
  return luaFilter("postern.exit", SCRIPT, { identity: verifiedHeaders(listener), asks });
}

const REFUSAL_SCRIPT = readLua(new URL("refusal.lua", import.meta.url));

/** A filter that answers every request with this status. */
export function refusalFilter(status = 500): Extension {
  return luaFilter("postern.refusal", REFUSAL_SCRIPT, { status: String(status) });
}
