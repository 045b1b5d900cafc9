// The spellings that get 400, because no one set of checks is known to be enough for them.
import type { HttpMatch, HttpRule, Origin } from "../../../ir/http.ts";
import type { Allowance } from "../../budget/added-rules.ts";
import { ruleWeight } from "../../budget/rule-weight.ts";
import { comparisonGroups, narrowed, type PlacedRule } from "../host-rule.ts";
import { Reused } from "../reused.ts";
import { decodedKeysOf } from "./decoded-keys.ts";
import type { PathSpellings } from "./patterns.ts";
import { onPath } from "./readings.ts";

const ANY_REQUEST: HttpMatch = { path: { type: "prefix", value: "" } };

/** With more protected paths than this, a hidden `..` is refused whatever else the path has. */
const MOST_SEGMENTS = 32;
const LONGEST_SEGMENT = 100;

/** It has no checks, which would ask for credentials ahead of a redirect to HTTPS. */
export function refusal(readAs: Origin, match: HttpMatch = ANY_REQUEST): HttpRule {
  return { origin: readAs, readAs, match, action: { type: "respond", status: 400, why: "ambiguous-path" }, checks: [] };
}

/**
 * `/public/..%2Fadmin` can lead from any rule to any other whose segments it has. So one refusal serves the whole host. It
 * goes before the first rule that lacks what an earlier rule demands, or a rule of one of its comparison groups.
 */
export function hiddenParentRefusal(
  lenient: readonly PlacedRule[],
  demanding: readonly PlacedRule[],
  paths: PathSpellings,
  allowance: Allowance,
): { position: number; rule: HttpRule } | undefined {
  // For the whole host and for each group: the first rule that demands each thing, in the rules' order.
  const WHOLE_HOST = "";
  const demands = new Map<string, Map<string, PlacedRule>>();
  for (const each of demanding) {
    for (const group of [WHOLE_HOST, ...comparisonGroups(each)]) {
      const firsts = demands.get(group) ?? new Map<string, PlacedRule>();
      for (const { id } of each.requirements) if (!firsts.has(id)) firsts.set(id, each);
      demands.set(group, firsts);
    }
  }
  function firstStricter({ requirements }: PlacedRule, group: string): PlacedRule | undefined {
    for (const [id, rule] of demands.get(group) ?? []) if (!requirements.some((each) => each.id === id)) return rule;
    return undefined;
  }

  for (const each of lenient) {
    const ofHost = firstStricter(each, WHOLE_HOST);
    const [ofGroups] = comparisonGroups(each).flatMap((group) => firstStricter(each, group) ?? []);
    const stricter = ofHost && ofHost.position < each.position ? ofHost : ofGroups;
    if (!stricter) continue;
    const { origin } = stricter.rule;
    const refusalWith = (segments?: readonly string[]): HttpRule =>
      HIDDEN_PARENTS.get(origin, segments ? paths : origin, [paths, ...(segments ?? [])], () => {
        const patterns = [paths.withHiddenParent(), ...(segments ? [paths.withSegment(segments)] : [])];
        return narrowed(refusal(origin), patterns.map(onPath));
      });
    // A rewrite can supply the segments itself.
    const isRewritten = lenient.some(({ rule: { action } }) => "path" in action && action.path);
    const segments = isRewritten ? undefined : lastSegmentsOf(demanding);
    const named = segments && refusalWith(segments);
    const isNamed = named && allowance.take(stricter.payer, "spellings", ruleWeight(named) - ruleWeight(refusalWith()));
    return { position: each.position, rule: isNamed ? named : refusalWith() };
  }
  return undefined;
}

const HIDDEN_PARENTS = new Reused<HttpRule>();

/** Undefined if a rule has none, or if they are too many. */
function lastSegmentsOf(rules: readonly PlacedRule[]): string[] | undefined {
  const segments = new Set<string>();
  for (const { rule } of rules) {
    const segment = decodedKeysOf(rule.match).prefix.split("/").at(-1) ?? "";
    if (!segment || segment.length > LONGEST_SEGMENT || segments.add(segment).size > MOST_SEGMENTS) return undefined;
  }
  return [...segments];
}
