// Reads the .lua files beside the encoders, and makes Envoy's Lua filters of them. A script is sent as it is written, apart
// from comments and indentation. Whatever varies, and so all of users' text, reaches it only as data: its filter context.
import { readFileSync } from "node:fs";
import type { JsonObject } from "@bufbuild/protobuf";
import type { Any } from "@bufbuild/protobuf/wkt";
import { LuaPerRouteSchema, LuaSchema } from "../../../api/envoy/envoy/extensions/filters/http/lua/v3/lua_pb.ts";
import { type Extension, extension, inline, pack } from "./common.ts";

/** The source code of a Lua filter. Only `readLua` makes one, so none can be built from strings. */
export interface LuaScript {
  readonly [SOURCE]: string;
}

const SOURCE = Symbol("source");

/**
 * Reads a script, given as `new URL("name.lua", import.meta.url)`. That URL holds in dist/ too, where scripts/bundle.mjs
 * copies every .lua file beside the code. Several files are joined in order, so a later one can call an earlier one's functions.
 *
 * Envoy gets a copy of a script for each policy that uses it, so indentation and lines of comment are emptied. The line
 * breaks stay, so that a line number in Envoy's log is that of the file, counted on from any file before it.
 */
export function readLua(...files: readonly URL[]): LuaScript {
  const source = files.map((file) => readFileSync(file, "utf8")).join("");
  return { [SOURCE]: source.replaceAll(/^ *(--.*)?/gm, "") };
}

/** Filters that have this id and the same script share one Lua VM in each of Envoy's threads. */
const SHARED_VM = "postern";

/** Makes a filter that runs `script` on every request that reaches it. */
export function luaFilter(name: string, script: LuaScript, filterContext?: JsonObject): Extension {
  return extension(name, LuaSchema, {
    defaultSourceCode: inline(script[SOURCE]),
    filterContext,
    sharedVmId: SHARED_VM,
    clearRouteCache: false,
  });
}

/** Makes a filter like `luaFilter`, but with a VM of its own, for a place where it is the only script. */
export function loneLuaFilter(name: string, script: LuaScript, filterContext?: JsonObject): Extension {
  return extension(name, LuaSchema, { defaultSourceCode: inline(script[SOURCE]), filterContext });
}

/** A Lua filter that is in every filter chain, but runs only for the virtual hosts and routes that ask for it. */
interface OptionalLuaFilter {
  readonly filter: Extension;
  /** Returns the `typed_per_filter_config` with which a virtual host or a route turns the script on. */
  settings(filterContext?: JsonObject): Record<string, Any>;
}

/**
 * Makes an `OptionalLuaFilter`. Routes refer to the script by `scriptName`, so that they need not hold a copy of it. By
 * Envoy's default, a script that changes the request's headers has the route matched again. `clearRouteCache: false`
 * turns that off.
 */
export function optionalLuaFilter(
  name: string,
  scriptName: string,
  script: LuaScript,
  { clearRouteCache }: { readonly clearRouteCache?: boolean } = {},
): OptionalLuaFilter {
  const sourceCodes = { [scriptName]: inline(script[SOURCE]) };
  return {
    filter: extension(name, LuaSchema, { sourceCodes, sharedVmId: SHARED_VM, clearRouteCache }),
    settings: (filterContext) => ({
      [name]: pack(LuaPerRouteSchema, { override: { case: "name", value: scriptName }, filterContext }),
    }),
  };
}
