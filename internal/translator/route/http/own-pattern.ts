// Carries out a TrafficPolicy's `rewrite` that has no pattern, and so takes its groups from each rule's own path match.
import type { HttpRule, PathChange } from "../../../ir/http.ts";
import type { Field } from "../../../object/field.ts";
import { Problem } from "../../../object/problem.ts";
import { groupCount } from "../../regex/regex.ts";

/** Stands in a `PathChange` for the pattern of the match that it will belong to. */
export const OWN_PATTERN = "";

/**
 * Returns the rule with the rewrite fitted to its match. `rewrite` is the policy's, which a redirect does not have yet.
 */
export function withOwnPattern(rule: HttpRule, rewrite: PathChange | undefined, field: Field): HttpRule | Problem {
  const { action, match } = rule;
  if (rewrite?.type !== "regex" || rewrite.pattern !== OWN_PATTERN) return rule;
  if (action.type !== "forward" && action.type !== "redirect") return rule;
  const hasOwnPath = action.path && action.path !== rewrite;
  if (hasOwnPath) return rule;

  const pattern = match.path.type === "regex" ? match.path.value : ".*";
  const groups = groupCount(pattern);
  const unknown = rewrite.value.match(/(?<=\\)\d/g)?.find((group) => group === "0" || Number(group) > groups);
  if (unknown) {
    const message = `${field} has a path with ${groups} groups, and its TrafficPolicy's rewrite uses $${unknown}. Correct either.`;
    return new Problem(field, "IncompatibleFilters", message);
  }
  return { ...rule, action: { ...action, path: { ...rewrite, pattern: `^(?:${pattern})$` } } };
}
