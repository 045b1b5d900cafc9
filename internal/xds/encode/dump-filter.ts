// Makes the filter that redacts Envoy's configuration dump before it leaves a proxy pod. The filter is part of the pod's
// bootstrap. With it, asking the pod with curl shows no more of any Secret than `postern proxy` does.
import { HIDDEN_FIELDS } from "../dump/redact.ts";
import type { Extension } from "./common.ts";
import { loneLuaFilter, readLua } from "./lua.ts";

const SCRIPT = readLua(new URL("dump-filter.lua", import.meta.url));

/** Makes the HTTP filter that replaces the values of `HIDDEN_FIELDS` in a JSON response. */
export function dumpFilter(): Extension {
  return loneLuaFilter("postern.dump", SCRIPT, { hiddenFields: [...HIDDEN_FIELDS] });
}
