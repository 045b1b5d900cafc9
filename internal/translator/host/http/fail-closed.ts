// Builds the rule that answers 500 in place of a route rule which cannot be served safely. Simply leaving the rule out
// would hand its requests to the next matching rule, which may lead to the same backend without its access control.
import type { HttpRule, Respond } from "../../../ir/http.ts";

/**
 * Returns a rule with only the given fields, which answers with an error. `why` is the cause that status and `explain`
 * report. The order of the fields shows in printed JSON, and `action` comes last.
 */
export function failClosed(kept: Omit<HttpRule, "action">, why?: Respond["why"], status = 500): HttpRule {
  return { ...kept, action: why ? { type: "respond", status, why } : { type: "respond", status } };
}
