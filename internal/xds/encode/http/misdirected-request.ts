// The Lua filter that answers 421 on a wildcard HTTPS listener for a host that a more specific listener has, such as
// shop.test beside *.test. A fixed 421 would fail good requests: a new listener's filter chain and the wider listener's
// routes cannot change in one step, and connections outlive both. So a connection whose SNI is shop.test can still be
// on the wider listener, and is served once more. Only a script can compare the Host with the SNI.
//
// `optionalLuaFilter` gives a `filter` that is in every chain but idle, and `settings`, which makes the
// `typed_per_filter_config` that turns it on. The translator sets `misdirected` on the virtual hosts that need it.
import { optionalLuaFilter, readLua } from "../lua.ts";
import type { HttpFilter } from "./filter.ts";

const SCRIPT = readLua(new URL("misdirected-request.lua", import.meta.url));

const { filter, settings } = optionalLuaFilter("postern.ceded", "check", SCRIPT);

const SETTINGS = settings();

export const MISDIRECTED_REQUEST: HttpFilter = {
  inGroup: [filter],
  onHost: ({ misdirected }) => (misdirected ? SETTINGS : undefined),
};
