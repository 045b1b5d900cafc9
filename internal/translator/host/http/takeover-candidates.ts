// The first half of preventing "takeovers", in which a namespace's newer rule (the "newcomer") gets requests that
// another namespace's older rule protects with access control (see takeovers.ts). For each rule of a host, it selects
// the rules that it might take protected requests from: those that come later in precedence, are older and stricter,
// belong to another namespace, and may share requests with it. It compares no pairs of rules, but only combines bit
// sets (see ../match/selection.ts), so the result is a superset that takeover-resolver.ts then checks.
//
// A rule is "stricter" if it has an access requirement, such as a login, that the "lenient" rule lacks. A rule's
// `restrictionsKey` identifies its requirements that keep clients out, and is empty if it has none.
import type { Collection } from "../../../collection/collection.ts";
import type { Read } from "../../../collection/derive.ts";
import { isRoute } from "../../../object/ref.ts";
import type { TrafficPolicy } from "../../../table/resources.ts";
import { MatchIndex } from "../match/match-index.ts";
import { matchKeys } from "../match/match-keys.ts";
import { NONE, type Selection } from "../match/selection.ts";
import type { HostRule, PositionedRule } from "./host-rule.ts";
import { noStricterSelector } from "./requirements.ts";

/** Returns the candidates of each rule that has any. `index` is over `rules`, which are in order of precedence. */
export function takeoverCandidates(
  rules: readonly PositionedRule[],
  index: MatchIndex<PositionedRule>,
  read: Read,
  policies: Collection<TrafficPolicy>,
): Map<PositionedRule, Selection> {
  const byNamespace = index.groupedBy(({ route }) => route.namespace);
  const noStricterThan = noStricterSelector(index, ({ restrictionsKey }) => restrictionsKey);
  const withHostname = index.where(({ isFallback }) => !isFallback);
  // ingress-nginx lets any namespace add a longer path beside a protected one, and teams that share a host rely on
  // that.
  const protectedRules = rules.filter(({ restrictionsKey, route }) => restrictionsKey && !route.source);
  const createdBy = ageSelector(index, protectedRules, ({ route }) => route.createdAt);
  const protectedBy = ageSelector(index, protectedRules, (rule) => protectedSince(rule, read, policies));

  const candidatesByRule = new Map<PositionedRule, Selection>();
  for (const newcomer of rules.toSorted((a, b) => a.route.createdAt - b.route.createdAt)) {
    const { route, position, isFallback } = newcomer;
    // Against an unprotected newcomer, a rule counts as being as old as its policy. Between two protected rules only
    // the ages of the routes count. Otherwise a new route under an old policy could take requests
    // that are already protected.
    const older = hasOwnProtection(newcomer) ? createdBy(route.createdAt) : protectedBy(route.createdAt);
    // A fallback route, which has no hostname on itself or its listener, never overrides a route that names a hostname.
    // Otherwise it would get the traffic of each team that came after it.
    const eligible = isFallback ? index.all : withHostname;
    const ofOtherNamespaces = older & index.after(position) & ~byNamespace(route.namespace) & eligible;
    if (ofOtherNamespaces === NONE) continue;
    const candidates = index.related(matchKeys(newcomer.rule.match), ofOtherNamespaces & ~noStricterThan(newcomer));
    if (candidates !== NONE) candidatesByRule.set(newcomer, candidates);
  }
  return candidatesByRule;
}

/**
 * Returns a function that selects those of `rules` whose `timeOf` is no later than a given time. Call it with rising
 * times, since each call only adds to the previous result.
 */
function ageSelector(
  index: MatchIndex<PositionedRule>,
  rules: readonly PositionedRule[],
  timeOf: (rule: PositionedRule) => number,
): (time: number) => Selection {
  /** The rules that are not selected yet, with the oldest at the end. */
  let waiting: { since: number; position: number }[] | undefined;
  let selected = NONE;
  return (time) => {
    waiting ??= rules
      .map((rule) => ({ since: timeOf(rule), position: rule.position }))
      .sort((a, b) => b.since - a.since);
    for (let oldest = waiting.at(-1); oldest && oldest.since <= time; oldest = waiting.at(-1)) {
      selected |= index.only(oldest.position);
      waiting.pop();
    }
    return selected;
  };
}

/** Whether the rule's own namespace protects it, and not only a listener's policy from another namespace. */
function hasOwnProtection({ requirements, route }: HostRule): boolean {
  return requirements.some((requirement) => requirement.restricts && requirement.namespace === route.namespace);
}

/**
 * Returns when the route was created, or when a policy on it was, if that is earlier. A route that is renamed or
 * created again is a new object, and must not lose its requests by that.
 */
function protectedSince({ route, requirements }: HostRule, read: Read, policies: Collection<TrafficPolicy>): number {
  let since = route.createdAt;
  for (const requirement of requirements) {
    if (!requirement.policy || !requirement.restricts) continue;
    const policy = read.get(policies, requirement.policy);
    if (policy?.spec.targetRefs.every(isRoute)) since = Math.min(since, policy.metadata.createdAt);
  }
  return since;
}
