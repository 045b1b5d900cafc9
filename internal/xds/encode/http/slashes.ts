// The Lua filter for a TrafficPolicy's `slashes`. It merges or decodes the slashes of a path, and has Envoy match the
// request again. It runs before every filter that a rule can configure, so those filters use the settings of the rule
// that finally matches.
//
// `optionalLuaFilter` gives a `filter` that is in every chain but idle, and `settings`, which makes the
// `typed_per_filter_config` that turns it on.
import { changesPath, type Slashes } from "../../../ir/slashes.ts";
import { optionalLuaFilter, readLua } from "../lua.ts";
import type { FilterSettings, HttpFilter } from "./filter.ts";

const SCRIPT = readLua(new URL("slashes.lua", import.meta.url));

const { filter, settings } = optionalLuaFilter("postern.slashes", "clean", SCRIPT, { clearRouteCache: false });

/**
 * The filter has no `onRoute`, because its settings do not go on a rule's own route. They go on an extra route before
 * that one, which matches only paths with repeated or escaped slashes (route.ts).
 */
export const SLASHES: HttpFilter = { inGroup: [filter] };

/** Returns the settings for that earlier route. There are none if the slashes are only to be rejected. */
export function slashSettings(slashes: Slashes): FilterSettings {
  if (!changesPath(slashes)) return {};
  return settings({ merge: slashes.repeated === "Merge", decode: slashes.escaped === "Decode" });
}
