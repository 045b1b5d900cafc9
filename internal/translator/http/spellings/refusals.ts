// The spellings that get 400, because no one set of checks is known to be enough for them.
import type { HttpMatch, HttpRule, Origin } from "../../../ir/http.ts";
import { comparisonGroups, narrowed, type PlacedRule } from "../host-rule.ts";
import type { PathSpellings } from "./patterns.ts";
import { decodedPrefixesOf, departuresFrom, onPath, readingsAs } from "./readings.ts";

const ANY_REQUEST: HttpMatch = { path: { type: "prefix", value: "" } };

/** With more protected paths than this, a hidden `..` is refused whatever else the path has. */
const MOST_SEGMENTS = 32;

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
): { position: number; rule: HttpRule } | undefined {
  // For the whole host and for each group: the first rule that demands each thing, in the rules' order.
  const WHOLE_HOST = "";
  const demands = new Map<string, Map<string, PlacedRule>>();
  for (const each of demanding) {
    for (const group of [WHOLE_HOST, ...comparisonGroups(each)]) {
      const firsts = demands.get(group) ?? new Map<string, PlacedRule>();
      for (const { id } of each.requirements) firsts.set(id, firsts.get(id) ?? each);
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
    const lastSegments = demanding.map(({ rule }) => decodedPrefixesOf(rule.match).at(-1)?.split("/").at(-1) ?? "");
    const segments = [...new Set(lastSegments)];
    // A rewrite can supply the segments itself.
    const isRewritten = lenient.some(({ rule: { action } }) => "path" in action && action.path);
    const isNamed = !isRewritten && !segments.includes("") && segments.length <= MOST_SEGMENTS;
    const patterns = [paths.withHiddenParent(), ...(isNamed ? [paths.withSegment(segments)] : [])];
    return { position: each.position, rule: narrowed(refusal(stricter.rule.origin), patterns.map(onPath)) };
  }
  return undefined;
}

/**
 * For a host with too many rules to compare them in pairs. Each protected rule is followed by a refusal of its other
 * spellings, and each lenient rule refuses what could be read as outside its match. By the position that they go before.
 */
export function blanketRefusals(
  lenient: readonly PlacedRule[],
  demanding: readonly PlacedRule[],
  paths: PathSpellings,
): Map<number, HttpRule[]> {
  const refusals = new Map<number, HttpRule[]>();
  const add = (position: number, rules: readonly HttpRule[]): unknown =>
    refusals.set(position, [...(refusals.get(position) ?? []), ...rules]);

  // A rule with `upTo` has another branch after it.
  for (const { rule, position } of demanding.filter((each) => !each.rule.match.upTo)) {
    const readings = readingsAs(rule.match, ANY_REQUEST, paths);
    add(
      position + 1,
      readings.map((each) => narrowed(refusal(rule.origin), each)),
    );
  }
  const last = demanding.at(-1);
  for (const { rule, position } of lenient) {
    if (!last || last.position < position) break;
    const departures = departuresFrom(rule.match, ANY_REQUEST, paths);
    add(
      position,
      departures.map((each) => narrowed(refusal(last.rule.origin, rule.match), each)),
    );
  }
  return refusals;
}
