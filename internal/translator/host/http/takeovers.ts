// Keeps a namespace from taking requests, and their cookies, from another namespace's older, protected rule. Say team A
// protects `/` with a login, and team B later adds a rule for `/reports` on the same host. By the Gateway API's
// precedence B's longer path would get those requests, with no login. That is a "takeover",
// and B's rule is the "newcomer".
//
// This step of building a virtual host reorders the rules so that A keeps the requests. takeover-candidates.ts finds
// the rules that each newcomer might take from, and takeover-resolver.ts decides what happens to each newcomer.
import { partition } from "es-toolkit";
import { MatchIndex } from "../match/match-index.ts";
import { matchKeys } from "../match/match-keys.ts";
import { type HostRule, type PositionedRule, withPositions } from "./host-rule.ts";
import { takeoverCandidates } from "./takeover-candidates.ts";
import { type Resolution, type TakeoverContext, TakeoverResolver } from "./takeover-resolver.ts";

/** A rule of the host, after the copies that go just before it. */
interface Placement {
  readonly rules: HostRule[];
  readonly original: PositionedRule;
  readonly goesLast: boolean;
}

/**
 * Takes a host's rules in order of precedence, and returns them in their final order. A newcomer that would take some
 * requests from a protected rule gets a copy of that rule ahead of it, for just the requests that both match. A
 * newcomer that is left with no other requests goes last, and so does one whose namespace has used up its budget for
 * comparing rules or for the memory of copies.
 */
export function preventTakeovers(hostRules: readonly HostRule[], context: TakeoverContext): readonly HostRule[] {
  const hasOneNamespace = hostRules.every(({ route }) => route.namespace === hostRules[0]?.route.namespace);
  if (hasOneNamespace) return hostRules;
  const rules = withPositions(hostRules);
  const index = new MatchIndex(rules, ({ rule }) => matchKeys(rule.match));
  const candidatesByRule = takeoverCandidates(rules, index, context.read, context.policies);
  if (candidatesByRule.size === 0) return hostRules;

  const resolver = new TakeoverResolver(rules, index, context);
  const placements: Placement[] = [];
  /**
   * For each namespace, the position of its first protected rule that is moved last, and whose requests could therefore
   * fall to later rules.
   */
  const firstMovedProtected = new Map<string, number>();

  // From the end, because the resolver must know what has become of the later rules.
  for (const original of rules.toReversed()) {
    const candidates = candidatesByRule.get(original);
    // `copies` is undefined if the rule goes last. `isCovered` means that a protected rule takes all its requests.
    const { rule, copies, isCovered }: Resolution = candidates
      ? resolver.resolve(original, candidates)
      : { rule: original.rule, copies: [] };
    const withoutPosition = hostRules[original.position] as HostRule;
    const resolved = rule === original.rule ? withoutPosition : { ...withoutPosition, rule };
    const goesLast = !copies;
    placements.push({ rules: [...(copies ?? []), resolved], original, goesLast });
    if (goesLast && !isCovered && original.requirements.length > 0)
      firstMovedProtected.set(original.route.namespace, original.position);
  }
  placements.reverse();

  // When a protected rule goes last, its namespace's later rules follow it. Otherwise they would get its requests, and
  // be a way to its backends without its checks.
  const [last, inPlace] = partition(
    placements,
    ({ original: { route, position }, goesLast }) =>
      goesLast || position > (firstMovedProtected.get(route.namespace) ?? Infinity),
  );
  return [...inPlace, ...last].flatMap((placement) => placement.rules);
}
