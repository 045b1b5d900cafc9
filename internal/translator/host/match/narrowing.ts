// Makes a copy of a rule that takes only those of its requests that also meet another match. For example, when the
// protected route for `/admin` is deleted, the rule for `/` gets a copy narrowed to `/admin`, and the copy is then
// given the old route's policy (see ../http/split-rules.ts).
import type { HttpMatch, HttpRule, PathChange, ValueMatch } from "../../../ir/http.ts";
import { pathAsSent } from "../spellings/as-sent.ts";
import { ComparisonBudget } from "./comparisons.ts";
import { coversPath, isSameCondition } from "./overlap.ts";

/**
 * Returns `rule`, narrowed to the requests that also meet `other`. Where it can, the copy uses the narrower path as its
 * own path match, and not as an extra condition on `:path`. The later step that protects other spellings, such as
 * `/Admin` for `/admin`, works from the path match. `comparisons` limits the work of running regular expressions.
 */
export function narrowedTo(rule: HttpRule, other: HttpMatch, comparisons: ComparisonBudget): HttpRule {
  const { match, action } = rule;
  const { path } = other;
  const combined: HttpMatch = {
    ...match,
    method: match.method ?? other.method,
    headers: allConditions(match.headers, other.headers),
    queryParams: allConditions(match.queryParams, other.queryParams),
    grpc: match.grpc ?? other.grpc,
  };
  // The rule's own path is the narrower one.
  if (coversPath(path, match.path, comparisons)) return { ...rule, match: combined };

  const prefixReplacement = "path" in action && action.path?.type === "prefix" ? action.path.value : undefined;
  const isOtherNarrower = coversPath(match.path, path, comparisons);
  // A regular expression has no prefix that could be replaced.
  const wouldBreakRewrite = prefixReplacement !== undefined && path.type === "regex";
  // Keep the rule's own path, and require the other path too, in `also`, the conditions that Postern adds.
  if (!isOtherNarrower || wouldBreakRewrite)
    return { ...rule, match: { ...combined, also: [{ name: ":path", type: "regex", value: pathAsSent(path) }] } };
  if (!("path" in action) || prefixReplacement === undefined) return { ...rule, match: { ...combined, path } };

  // Envoy replaces all that matched. So if a rule that rewrites `/v1` to `/app` is narrowed to `/v1/admin`, the copy
  // must rewrite that to `/app/admin`.
  const value = prefixReplacement + path.value.slice(match.path.value.length);
  const change: PathChange = path.type === "exact" ? { type: "full", value: value || "/" } : { type: "prefix", value };
  return { ...rule, match: { ...combined, path }, action: { ...action, path: change } };
}

/** Returns the conditions of both lists, each once, or undefined if there are none. */
function allConditions(a: readonly ValueMatch[] = [], b: readonly ValueMatch[] = []): ValueMatch[] | undefined {
  const onlyInB = b.filter((condition) => !a.some((other) => isSameCondition(other, condition)));
  const conditions = [...a, ...onlyInB];
  return conditions.length > 0 ? conditions : undefined;
}
