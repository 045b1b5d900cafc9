// Lets the requests for a policy's `exemptPaths` through its inline IP list and rate limits. A script marks such a request
// in its dynamic metadata. If the script fails, the request is not exempt.
import type { Check } from "../../../ir/access.ts";
import type { Extension } from "../common.ts";
import { luaFilter, readLua } from "../lua.ts";
import { limitHeaders } from "./chain-limits.ts";
import type { InlinePolicy } from "./inline.ts";
import { metadataMatches, type Principal } from "./rbac.ts";

/** The namespace of the metadata, which has `true` under the name of each policy that exempts the request. */
export const EXEMPT_METADATA = "postern.exempt";

const SCRIPT = readLua(new URL("exempt-paths.lua", import.meta.url), new URL("exemption.lua", import.meta.url));

/** Returns the filter that marks an exempt request. For a closed policy, it also refuses every other request. */
export function exemptionFilter(policy: InlinePolicy, { rewritten }: Check): Extension {
  return luaFilter("postern.exemption", SCRIPT, {
    policy: policy.name,
    exempt: [...policy.exemptPaths],
    loginPaths: [...policy.ownPaths],
    limits: (policy.rateLimits ?? []).map(({ seconds }) => limitHeaders(seconds).limit),
    ...(policy.closed && { closed: true }),
    ...(rewritten && { rewritten }),
  });
}

/** Returns the condition that the filter has marked the request. */
export function isMarkedExempt({ name }: InlinePolicy): Principal {
  return metadataMatches(EXEMPT_METADATA, [name], { matchPattern: { case: "boolMatch", value: true } });
}
