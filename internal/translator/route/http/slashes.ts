// Applies a TrafficPolicy's `slashes` setting, which merges, decodes or rejects `//` and `%2F` in paths, to one match.
import type { HttpMatch } from "../../../ir/http.ts";
import { changesPath, type Slashes } from "../../../ir/slashes.ts";
import type { TrafficPolicySpec } from "../../../../api/v1alpha1/traffic-policy.ts";
import { withSlashesAs } from "../../host/spellings/as-sent.ts";

/**
 * Returns the slash handling for a rule with this match, or undefined if it keeps all slashes as they are. If it
 * changes them, `paths` is a pattern for the paths that will match once they are changed: with merging, a rule for
 * `/a/b` must be given `/a//b` too.
 */
export function slashesFor({ path }: HttpMatch, spec: TrafficPolicySpec["slashes"] = {}): Slashes | undefined {
  // MatchMerged and MatchDecoded leave the path as it is. policy-copies.ts adds rules for them.
  const repeated = spec.repeated === "Merge" || spec.repeated === "Reject" ? spec.repeated : "Keep";
  const escaped = spec.escaped === "Decode" || spec.escaped === "Reject" ? spec.escaped : "Keep";
  if (repeated === "Keep" && escaped === "Keep") return undefined;
  const slashes: Slashes = { repeated, escaped };
  const matchesEveryPath = path.type === "prefix" && path.value === "";
  if (!changesPath(slashes) || matchesEveryPath) return slashes;
  // Decoding turns both %2F and %5C (a backslash) into a slash.
  const slash = escaped === "Decode" ? "(?:/|%2[fF]|%5[cC])" : "/";
  const separator = repeated === "Merge" ? `(?:${slash}+)` : slash;
  return { ...slashes, paths: withSlashesAs(separator, path) };
}
