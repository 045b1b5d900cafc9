// The Lua filter that answers 503 when a backend's retry budget denies a retry, as the Gateway API requires. Envoy by
// itself passes on the last try's answer. Only its response flags tell of the denial, and a script can see those only
// in a header.
//
// `optionalLuaFilter` gives a `filter` that is in every chain but idle, and `settings`, which makes the
// `typed_per_filter_config` that turns it on.
import { HeaderValueOption_HeaderAppendAction } from "../../../../api/envoy/envoy/config/core/v3/base_pb.ts";
import type { HttpRule } from "../../../ir/http.ts";
import { optionalLuaFilter, readLua } from "../lua.ts";
import type { HttpFilter } from "./filter.ts";

const SCRIPT = readLua(new URL("retry-budget.lua", import.meta.url));

const { filter, settings } = optionalLuaFilter("postern.retry_budget", "spent", SCRIPT);

const SETTINGS = settings();

/** Has the router copy the response flags into a header, which the script reads and removes. */
export const RESPONSE_FLAGS_HEADER = {
  header: { key: "x-postern-flags", value: "%RESPONSE_FLAGS%" },
  appendAction: HeaderValueOption_HeaderAppendAction.OVERWRITE_IF_EXISTS_OR_ADD,
};

export const RETRY_BUDGET: HttpFilter = {
  inGroup: [filter],
  onRoute: (rule) => (retriesWithinBudget(rule) ? SETTINGS : undefined),
  routeFields: (rule) => (retriesWithinBudget(rule) ? { responseHeadersToAdd: [RESPONSE_FLAGS_HEADER] } : undefined),
};

/** Whether the rule asks for retries, and one of its backends has a budget. */
function retriesWithinBudget({ action }: HttpRule): boolean {
  return action.type === "forward" && !action.retry.isDefault && !!action.budgeted;
}
