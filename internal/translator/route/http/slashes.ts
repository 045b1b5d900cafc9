// Applies a TrafficPolicy's `slashes` setting, which merges, decodes or rejects `//` and `%2F` in paths, to one rule.
import type { HttpMatch, HttpRule } from "../../../ir/http.ts";
import { changesPath, type Slashes } from "../../../ir/slashes.ts";
import type { TrafficPolicySpec } from "../../../../api/v1alpha1/traffic-policy.ts";
import { withSlashesAs } from "../../host/spellings/as-sent.ts";

type Setting = NonNullable<TrafficPolicySpec["slashes"]>;

/**
 * Returns the setting as it holds for one rule. `MatchMerged` and `MatchDecoded` become `Merge` and `Decode` where a
 * looser pattern cannot do their work: a rewrite of part of the path needs the clean path, and a pattern that excludes
 * `/metrics`, by a negated class or a lookahead that became one, would take `//metrics`.
 */
export function slashSettingOf({ match, action }: HttpRule, setting: Setting = {}): Setting {
  const rewritesPart = "path" in action && !!action.path && action.path.type !== "full";
  const excludes = match.path.type === "regex" && match.path.value.includes("[^");
  if (matchesEveryPath(match) || !(rewritesPart || excludes)) return setting;
  const { repeated, escaped } = setting;
  return {
    repeated: repeated === "MatchMerged" ? "Merge" : repeated,
    escaped: escaped === "MatchDecoded" ? "Decode" : escaped,
  };
}

export function matchesEveryPath({ path }: HttpMatch): boolean {
  return path.type === "prefix" && path.value === "";
}

/**
 * Returns the slash handling for a rule, or undefined if it keeps all slashes as they are. If it
 * changes them, `paths` is a pattern for the paths that will match once they are changed: with merging, a rule for
 * `/a/b` must be given `/a//b` too.
 */
export function slashesFor(rule: HttpRule, setting?: Setting): Slashes | undefined {
  const spec = slashSettingOf(rule, setting);
  // MatchMerged and MatchDecoded leave the path as it is. policy-copies.ts adds rules for them.
  const repeated = spec.repeated === "Merge" || spec.repeated === "Reject" ? spec.repeated : "Keep";
  const escaped = spec.escaped === "Decode" || spec.escaped === "Reject" ? spec.escaped : "Keep";
  if (repeated === "Keep" && escaped === "Keep") return undefined;
  const slashes: Slashes = { repeated, escaped };
  if (!changesPath(slashes) || matchesEveryPath(rule.match)) return slashes;
  // Decoding turns both %2F and %5C (a backslash) into a slash.
  const slash = escaped === "Decode" ? "(?:/|%2[fF]|%5[cC])" : "/";
  const separator = repeated === "Merge" ? `(?:${slash}+)` : slash;
  return { ...slashes, paths: withSlashesAs(separator, rule.match.path) };
}
