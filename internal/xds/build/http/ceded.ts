// A listener's filter chain and the wider listener's routes cannot change in one step, and connections outlive both.
// So a connection can be on the wider listener though its SNI is the narrower one's. Only a script can compare the two.
import { optionalLuaFilter } from "../lua.ts";

const SCRIPT = `function envoy_on_request(handle)
  local host = handle:headers():get(":authority"):lower():gsub(":[^:]*$", ""):gsub("%.$", "")
  local serverName = handle:streamInfo():requestedServerName():gsub("%.$", "")
  if host ~= serverName then return handle:respond({[":status"] = "421"}, nil) end
  handle:streamInfo():drainConnectionUponCompletion()
end`;

const { filter, settings } = optionalLuaFilter("postern.ceded", "check", SCRIPT);

/** First in the chain. Without a host's settings it does nothing. */
export const CEDED_FILTER = filter;
export const CEDED_SETTINGS = settings();
