// Narrows a rule to those of its requests that also meet another match.
import type { HttpMatch, HttpRule, PathChange, ValueMatch } from "../../ir/http.ts";
import type { Comparisons } from "./comparisons.ts";
import { coversPath, isSameCondition } from "./overlap.ts";
import { exactly } from "./spellings/patterns.ts";

/** The path becomes the narrower of the two where it can, so that its other spellings are guarded too. */
export function narrowedTo(rule: HttpRule, other: HttpMatch, comparisons: Comparisons): HttpRule {
  const { match, action } = rule;
  const { path } = other;
  const both: HttpMatch = {
    ...match,
    method: match.method ?? other.method,
    headers: union(match.headers, other.headers),
    queryParams: union(match.queryParams, other.queryParams),
    grpc: match.grpc ?? other.grpc,
  };
  if (coversPath(path, match.path, comparisons)) return { ...rule, match: both };

  const replacement = "path" in action && action.path?.type === "prefix" ? action.path.value : undefined;
  if (!coversPath(match.path, path, comparisons) || (replacement !== undefined && path.type === "regex"))
    return { ...rule, match: { ...both, also: [{ name: ":path", type: "regex", value: exactly(path) }] } };
  if (!("path" in action) || replacement === undefined) return { ...rule, match: { ...both, path } };
  // Envoy replaces all that matched, so the replacement gains what the match has gained.
  const value = replacement + path.value.slice(match.path.value.length);
  const change: PathChange = path.type === "exact" ? { type: "full", value: value || "/" } : { type: "prefix", value };
  return { ...rule, match: { ...both, path }, action: { ...action, path: change } };
}

function union(ours: readonly ValueMatch[] = [], theirs: readonly ValueMatch[] = []): ValueMatch[] | undefined {
  const all = [...ours, ...theirs.filter((each) => !ours.some((own) => isSameCondition(own, each)))];
  return all.length > 0 ? all : undefined;
}
