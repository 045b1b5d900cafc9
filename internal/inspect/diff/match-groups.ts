// Reduces the rules of a virtual host to what `postern diff` compares: one group for each distinct match, in order of
// precedence, with a fingerprint of what its rules do. It then tells which groups changed between the old and the new host,
// and which pairs of an old and a new group could take the same request.
import { onceEach } from "../../collection/once-each.ts";
import type { HttpMatch, HttpRule, VirtualHost } from "../../ir/http.ts";
import { matchesAll } from "../../translator/route/http/matches.ts";
import type { Automata } from "../explain/automaton.ts";
import { MatchIndex } from "../explain/match-index.ts";
import { pathMatches } from "../explain/matching.ts";
import type { TextMatch } from "./samples.ts";
import type { BeforeAndAfter, DiffSide } from "./side.ts";

/** The rules of a host that have one match. There are several if they split its requests by weight. */
export interface MatchGroup {
  /** The first of them. Unset in the last group of a host, which stands for the requests that no rule takes. */
  readonly rule?: HttpRule;
  readonly match: HttpMatch;
  /** Equal for equal matches, in either version. */
  readonly key: string;
  /** Its position among the host's groups. */
  readonly rank: number;
  /** Equal for groups that have the same match and treat every request alike. */
  fingerprint: string;
}

const ANY_PATH: TextMatch = { type: "prefix", value: "" };

/**
 * Returns the key of a match, memoized by identity since many hosts share a rule. It leaves out `upTo`, which limits a
 * rule to a random share of its requests, so the rules of one weighted split get one key.
 */
const keyOfMatch = onceEach(({ upTo: _, ...match }: HttpMatch): string => JSON.stringify(match));

/** Returns the host's groups in order of precedence, with a last one for the requests that no rule takes. */
export function matchGroupsOf(side: DiffSide, host: VirtualHost | undefined): MatchGroup[] {
  const groups = new Map<string, MatchGroup>();
  /** The matches whose requests are all taken, so that a later rule with the same match gets none. */
  const exhausted = new Set<string>();
  for (const rule of host?.rules ?? []) {
    // A rule with `readAs` is a generated copy for other spellings of a path, such as /%61dmin. Copies are derived from
    // the other rules, so they differ only where those do.
    if (!host || rule.readAs) continue;
    const key = keyOfMatch(rule.match);
    if (exhausted.has(key)) continue;
    const { upTo, ...match } = rule.match;
    if (!upTo) exhausted.add(key);
    const group = groups.get(key) ?? { rule, match, key, rank: groups.size, fingerprint: "" };
    group.fingerprint += side.fingerprintOf(host, rule);
    groups.set(key, group);
  }
  return [...groups.values(), { match: { path: ANY_PATH }, key: "", rank: groups.size, fingerprint: "" }];
}

/**
 * Returns the groups that the other version lacks, or has in another order. A request that meets no such group of either
 * version fares the same in both.
 */
export function changedGroups(groups: readonly MatchGroup[], others: readonly MatchGroup[]): MatchGroup[] {
  const fingerprints = new Set(groups.map(({ fingerprint }) => fingerprint));
  const otherFingerprints = new Set(others.map(({ fingerprint }) => fingerprint));
  const commonInOtherOrder = others.filter(({ fingerprint }) => fingerprints.has(fingerprint));
  let position = 0;
  return groups.filter(({ fingerprint }) => {
    if (!otherFingerprints.has(fingerprint)) return true;
    return commonInOtherOrder[position++]?.fingerprint !== fingerprint;
  });
}

/** Returns a function that lists the groups that a path meets, up to the first that asks for nothing besides the path. */
export function groupsByPath(groups: readonly MatchGroup[], automata: Automata): (path: string) => MatchGroup[] {
  const index = new MatchIndex(groups, automata);
  return (path) => {
    const met: MatchGroup[] = [];
    for (const group of index.atPath(path)) {
      if (!pathMatches(group.match.path, path)) continue;
      met.push(group);
      if (matchesAll({ ...group.match, path: ANY_PATH })) return met;
    }
    return [];
  };
}

/**
 * Yields each pair of an old and a new group that could both take one request. A pair cannot if the match of one is also
 * in the other version, and comes before its partner there: that match would take the request first.
 */
export function* possiblePairs(
  before: readonly MatchGroup[],
  after: readonly MatchGroup[],
): Generator<BeforeAndAfter<MatchGroup>> {
  const oldRanks = new Map(before.map(({ key, rank }) => [key, rank]));
  const newRanks = new Map(after.map(({ key, rank }) => [key, rank]));
  const remaining = new Set(after);
  for (const oldGroup of before) {
    const lastPossibleRank = newRanks.get(oldGroup.key) ?? Infinity;
    for (const newGroup of remaining) {
      if (newGroup.rank > lastPossibleRank) break;
      if ((oldRanks.get(newGroup.key) ?? Infinity) >= oldGroup.rank) yield [oldGroup, newGroup];
      else remaining.delete(newGroup);
    }
  }
}
