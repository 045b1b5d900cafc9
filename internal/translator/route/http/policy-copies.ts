// Makes the extra rules that two TrafficPolicy settings need beside each of a route's own. Each extra rule is a copy
// with the same precedence, so it stays next to the original when a host's rules are sorted.
import type { HttpRule, ValueMatch } from "../../../ir/http.ts";
import { withSlashesAs } from "../../host/spellings/as-sent.ts";
import type { PolicySettings } from "../../policy/traffic/settings/table.ts";
import { matchesEveryPath, slashSettingOf } from "./slashes.ts";

/**
 * For `MatchMerged` and `MatchDecoded` in `slashes`: returns the rule, and then a copy for the paths that would match
 * it if their slashes were merged or decoded.
 */
export function withOtherSlashes(rule: HttpRule, setting: PolicySettings["slashes"]): HttpRule[] {
  const { match } = rule;
  const { repeated, escaped } = slashSettingOf(rule, setting);
  if ((repeated !== "MatchMerged" && escaped !== "MatchDecoded") || matchesEveryPath(match)) return [rule];
  const slash = escaped === "MatchDecoded" ? "(?:/|%2[fF])" : "/";
  const keepsAnchors = true;
  const value = withSlashesAs(repeated === "MatchMerged" ? `(?:${slash}+)` : slash, match.path, keepsAnchors);
  return [rule, { ...rule, match: { ...match, path: { type: "regex", value } }, ranksAs: rule.ranksAs ?? match }];
}

const NOT_IDEMPOTENT: ValueMatch = { name: ":method", type: "regex", value: "POST|PATCH|LOCK" };

/**
 * For `retry`: returns a copy for the methods that must not be repeated, and then the rule. The copy retries only what
 * no backend has received.
 */
export function withSafeRetries(rule: HttpRule, retry: PolicySettings["retry"]): HttpRule[] {
  const { match, action } = rule;
  if (!retry || retry.anyMethod || (!retry.codes && !retry.onReset) || action.type !== "forward") return [rule];
  const safeRetry = { value: { attempts: retry.attempts, codes: [] }, isDefault: false };
  const also = [...(match.also ?? []), NOT_IDEMPOTENT];
  return [{ ...rule, match: { ...match, also }, action: { ...action, retry: safeRetry } }, rule];
}
