// Refuses, with 400, the paths that a backend can read as a path far from the one that Envoy matched. There are two
// kinds: `/public/..%2Fadmin` hides a `..`, and in `//public/admin` a URL parser takes `public` for a host. Either can
// lead from any open rule to `/admin`, so copies for pairs of rules would not help.
// One refusal of each kind serves the host.
//
// A rule is "stricter" if it has an access requirement, such as a login, that the "lenient" rule lacks. A rule's
// "comparison groups" are its route's hostname and its namespaces. A later stricter rule counts only against rules that
// share a group with it.
import { Reused } from "../../../collection/reused.ts";
import type { HttpRule } from "../../../ir/http.ts";
import { AddedRuleBudget } from "../../budget/added-rules.ts";
import { ruleWeight } from "../../budget/rule-weight.ts";
import { comparisonGroups, type PositionedRule, withConditions } from "../http/host-rule.ts";
import { pathCondition } from "./ambiguous-requests.ts";
import { decodedKeysOf } from "./decoded-keys.ts";
import { PathSpellings } from "./patterns.ts";
import { refusalRule } from "./refusal-rule.ts";

// A refusal can be limited to paths that contain the last segment of some protected path, such as `admin`. Beyond these
// limits on those segments, every path of the two kinds is refused.
const MAX_SEGMENTS = 32;
const MAX_SEGMENT_LENGTH = 100;

/** One of the two kinds of path. */
interface Traversal {
  /** The lenient rules that can get such a path. */
  readonly lenient: readonly PositionedRule[];
  /**
   * Set if such a path can lead to a protected rule only by having one of these segments. Other paths are let through.
   */
  readonly segments: readonly string[] | undefined;
  /** Returns regular expressions that all match such a path, with one of the segments if any are given. */
  readonly patterns: (segments?: readonly string[]) => string[];
  readonly cache: Reused<HttpRule>;
}

// `Reused` memoizes by object identity, so that an unchanged rule stays the same object and is
// not encoded for Envoy again.
const HIDDEN_PARENTS = new Reused<HttpRule>();
const HIDDEN_HOSTS = new Reused<HttpRule>();

/**
 * Returns at most two refusals, each with the position of the rule that it goes before. That is the first lenient rule
 * which lacks a requirement of an earlier rule, or of a rule in one of its comparison groups. `strict` are the rules
 * that require more than what all forwarding rules do.
 */
export function traversalRefusals(
  lenient: readonly PositionedRule[],
  strict: readonly PositionedRule[],
  paths: PathSpellings,
  ruleBudget: AddedRuleBudget,
): { position: number; rule: HttpRule }[] {
  const findStricter = stricterRuleFinder(strict);
  const protectedSegments = lastSegments(strict);
  // A rewrite can supply the protected segments itself, so the request need not have them.
  const anyRewrites = lenient.some(({ rule: { action } }) => "path" in action && action.path);
  const traversals: Traversal[] = [
    {
      lenient,
      segments: anyRewrites ? undefined : protectedSegments,
      patterns: (segments) => [paths.withHiddenParent(), ...(segments ? [paths.withSegment(segments)] : [])],
      cache: HIDDEN_PARENTS,
    },
    {
      lenient: lenient.filter(({ rule }) => forwardsLeadingSlashes(rule)),
      segments: protectedSegments,
      patterns: (segments) => [paths.withHiddenHost(segments)],
      cache: HIDDEN_HOSTS,
    },
  ];

  return traversals.flatMap((traversal) => {
    const first = traversal.lenient.find(findStricter);
    const stricter = first && findStricter(first);
    if (!stricter) return [];
    return { position: first.position, rule: refusalOfTraversal(traversal, stricter, paths, ruleBudget) };
  });
}

/**
 * Returns the rule that refuses one kind of path. The refusal names the protected segments only if the stricter rule's
 * namespace has room in its memory budget for the longer patterns.
 */
function refusalOfTraversal(
  { segments, patterns, cache }: Traversal,
  stricter: PositionedRule,
  paths: PathSpellings,
  ruleBudget: AddedRuleBudget,
): HttpRule {
  const { origin } = stricter.rule;
  const build = (named?: readonly string[]): HttpRule =>
    withConditions(refusalRule(origin), patterns(named).map(pathCondition));
  // The second key differs, so that the cache keeps both forms.
  const broad = cache.get(origin, origin, [paths], () => build());
  if (!segments) return broad;
  const precise = cache.get(origin, paths, [paths, ...segments], () => build(segments));
  return ruleBudget.trySpend(stricter.chargedTo, "spellings", ruleWeight(precise) - ruleWeight(broad))
    ? precise
    : broad;
}

/** Whether the rule can match a path that begins with `//`, and sends it to the backend as it is. */
function forwardsLeadingSlashes({ match, slashes }: HttpRule): boolean {
  return match.path.type !== "exact" && !decodedKeysOf(match).prefix && (slashes?.repeated ?? "Keep") === "Keep";
}

/**
 * Returns a function that finds, for a rule, one that requires more and is earlier or in one of its comparison groups.
 */
function stricterRuleFinder(strict: readonly PositionedRule[]): (rule: PositionedRule) => PositionedRule | undefined {
  const WHOLE_HOST = "";
  /**
   * For the whole host and for each comparison group: the first rule with each requirement, in the order of the rules.
   */
  const firstRulesByGroup = new Map<string, Map<string, PositionedRule>>();
  for (const rule of strict) {
    for (const group of [WHOLE_HOST, ...comparisonGroups(rule)]) {
      const byRequirement = firstRulesByGroup.get(group) ?? new Map<string, PositionedRule>();
      for (const { id } of rule.requirements) if (!byRequirement.has(id)) byRequirement.set(id, rule);
      firstRulesByGroup.set(group, byRequirement);
    }
  }
  function firstStricterIn(group: string, { requirements }: PositionedRule): PositionedRule | undefined {
    for (const [id, rule] of firstRulesByGroup.get(group) ?? [])
      if (!requirements.some((requirement) => requirement.id === id)) return rule;
    return undefined;
  }

  return (rule) => {
    const onHost = firstStricterIn(WHOLE_HOST, rule);
    if (onHost && onHost.position < rule.position) return onHost;
    for (const group of comparisonGroups(rule)) {
      const inGroup = firstStricterIn(group, rule);
      if (inGroup) return inGroup;
    }
    return undefined;
  };
}

/**
 * Returns the last segment of each rule's decoded prefix, or undefined if a rule has none or they are past the limits.
 */
function lastSegments(rules: readonly PositionedRule[]): string[] | undefined {
  const segments = new Set<string>();
  for (const { rule } of rules) {
    const segment = decodedKeysOf(rule.match).prefix.split("/").at(-1) ?? "";
    segments.add(segment);
    if (!segment || segment.length > MAX_SEGMENT_LENGTH || segments.size > MAX_SEGMENTS) return undefined;
  }
  return [...segments];
}
