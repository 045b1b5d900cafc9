// Keeps a request's Host and path from before its rule rewrites them, so that logs show what the client asked for. Envoy would
// keep them in x-envoy-original-* headers, but those reach the backend, and are turned off.
import { ConfigSchema as SetFilterStateSchema } from "../../../../api/envoy/envoy/extensions/filters/http/set_filter_state/v3/set_filter_state_pb.ts";
import type { HttpRule } from "../../../ir/http.ts";
import { matchesAgain } from "../access/inline.ts";
import { extension } from "../common.ts";
import { filterState } from "../filter-state.ts";
import { ENABLED } from "./filter-group.ts";
import type { HttpFilter } from "./filter.ts";

const HOST = "postern.host";
const PATH = "postern.path";

/** It is disabled except where a rule rewrites. */
export const BEFORE_REWRITE_FILTER = extension("postern.before_rewrite", SetFilterStateSchema, {
  onRequestHeaders: [
    filterState(HOST, "%REQ(:AUTHORITY)%", "envoy.string"),
    filterState(PATH, "%PATH(NQ:PATH)%", "envoy.string"),
  ],
});

const SETTINGS = { [BEFORE_REWRITE_FILTER.name]: ENABLED };

export const BEFORE_REWRITE: HttpFilter = {
  inGroup: [],
  onRoute: (rule) => (rewrites(rule) ? SETTINGS : undefined),
  // Envoy decides which filters run at the first match.
  onHost: (host) => (matchesAgain(host) && host.rules.some(rewrites) ? SETTINGS : undefined),
};

function rewrites({ action }: HttpRule): boolean {
  return action.type === "forward" && !!(action.path ?? action.hostname ?? action.backendHost);
}

/** Returns the format string for the Host as it came, cut to `length` if that is given. */
export function hostFormat(length?: number): string {
  return keptOr(HOST, { command: "REQ", param: ":AUTHORITY" }, length);
}

/** The same for the path, without the query. */
export function pathFormat(length?: number): string {
  return keptOr(PATH, { command: "PATH", param: "NQ:PATH" }, length);
}

function keptOr(key: string, current: object, length: number | undefined): string {
  const operators = [{ command: "FILTER_STATE", param: `${key}:PLAIN` }, current];
  return `%COALESCE(${JSON.stringify({ operators })})${length ? `:${length}` : ""}%`;
}
