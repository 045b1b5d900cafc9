// Searches one entry point for requests that the old and the new rules treat differently, for `postern diff`. It
// samples the paths that meet a changed rule. At each, it tries to make a request for every pair of an old and a new
// rule that could both take it. The search only proposes requests: tracing them decides what differs. An entry point is
// a scheme, a port and a set of hostnames on one Gateway. A `MatchGroup` is the rules of a host that share one match,
// and groups with equal fingerprints treat every request alike.
import { ACME_PREFIX, type VirtualHost } from "../../ir/http.ts";
import { trimSlash } from "../../translator/route/http/matches.ts";
import { MatchIndex } from "../explain/match-index.ts";
import { describeMatch, pathMatches } from "../explain/matching.ts";
import type { Question } from "../explain/request.ts";
import type { Trace } from "../explain/trace.ts";
import { describeAsWritten } from "../ingress-names.ts";
import type { EntryPoint } from "./entry-points.ts";
import { conditionsOf, exampleRequests, samplesByPart, shapeOf } from "./example-requests.ts";
import { changedGroups, groupsByPath, type MatchGroup, matchGroupsOf, possiblePairs } from "./match-groups.ts";
import type { Sampler, Shape, TextMatch } from "./samples.ts";
import type { BeforeAndAfter, DiffSide } from "./side.ts";

/** What a search works with, and where its results go. */
export interface Search {
  readonly sides: BeforeAndAfter<DiffSide>;
  readonly sampler: Sampler;
  /** Traces the request on both sides, and records how they differ. */
  probe(question: Question): BeforeAndAfter<Trace | undefined>;
  /** Records that a difference may have been missed, and why. */
  doubt(message: string): void;
}

const MAX_TRIES = { forPair: 200, forEntryPoint: 50_000 };

const TOO_MANY = "The matches overlap in more ways than were tried, so other requests may differ too.";

/**
 * Calls `search.probe` with each request that may differ. `isSameUpToRules` says that nothing has changed before route
 * matching, such as client certificates, so that unchanged rules can be skipped.
 */
export function searchEntryPoint(
  search: Search,
  entryPoint: EntryPoint,
  hosts: BeforeAndAfter<VirtualHost | undefined>,
  isSameUpToRules: boolean,
): void {
  const { sides, sampler } = search;
  const oldGroups = matchGroupsOf(sides[0], hosts[0]);
  const newGroups = matchGroupsOf(sides[1], hosts[1]);
  const areSame = (a: readonly MatchGroup[], b: readonly MatchGroup[]): boolean =>
    isSameUpToRules &&
    a.length === b.length &&
    a.every(({ fingerprint }, index) => fingerprint === b[index]?.fingerprint);
  if (areSame(oldGroups, newGroups)) return;
  doubtUnmetPatterns(search, sides[0], oldGroups, newGroups);
  doubtUnmetPatterns(search, sides[1], newGroups, oldGroups);

  const groups = [...oldGroups, ...newGroups];
  const changed = isSameUpToRules
    ? [...changedGroups(oldGroups, newGroups), ...changedGroups(newGroups, oldGroups)]
    : groups;
  const samplePaths = sampler.among("path", [
    ...groups.map(({ match }) => match.path),
    ...exemptPrefixes(sides, hosts, groups),
  ]);
  const paths = samplePaths(changed.map(({ match }) => match.path));
  const onIncomplete = (): void => search.doubt(TOO_MANY);
  if (!paths.isComplete) onIncomplete();

  const changedIndex = new MatchIndex(changed, sampler.automata);
  const oldGroupsAt = groupsByPath(oldGroups, sampler.automata);
  const newGroupsAt = groupsByPath(newGroups, sampler.automata);
  let tries = 0;
  for (const path of paths.texts) {
    const meetsNoChange = changedIndex.atPath(path).next().done;
    if (meetsNoChange) continue;
    const before = oldGroupsAt(path);
    const after = newGroupsAt(path);
    if (areSame(before, after)) continue;
    const samples = samplesByPart(
      [...before, ...after].map(({ match }) => match),
      sampler,
    );
    for (const pair of possiblePairs(before, after)) {
      if (isSameUpToRules && pair[0].fingerprint === pair[1].fingerprint) continue;
      const matches = pair.map(({ match }) => match);
      let triesForPair = 0;
      for (const question of exampleRequests({ entryPoint, path, matches, samples, onIncomplete })) {
        if (++tries > MAX_TRIES.forEntryPoint) return onIncomplete();
        const rulesReached = search.probe(question).map((trace) => trace?.branches[0]?.rule);
        // One request that reaches both rules is enough. A rule with `readAs`, a generated copy for another spelling of
        // a path, counts as reached too.
        if (rulesReached.every((rule, index) => rule === pair[index]?.rule || rule?.readAs)) break;
        if (++triesForPair < MAX_TRIES.forPair) continue;
        onIncomplete();
        break;
      }
    }
  }
}

/**
 * Returns the path prefixes that behave differently within one rule: the `exemptPaths` of its TrafficPolicies, and the
 * ACME challenge path, which the redirect to HTTPS (`match.insecure`) leaves alone.
 */
function exemptPrefixes(
  sides: BeforeAndAfter<DiffSide>,
  hosts: BeforeAndAfter<VirtualHost | undefined>,
  groups: readonly MatchGroup[],
): TextMatch[] {
  const ofChecks = hosts.flatMap(
    (host, index) => host?.rules.flatMap((rule) => sides[index]?.exemptPathsOf(host, rule) ?? []) ?? [],
  );
  const ofRedirects = groups.some(({ match }) => match.insecure) ? [trimSlash(ACME_PREFIX)] : [];
  return [...ofChecks, ...ofRedirects].map((value) => ({ type: "prefix", value }));
}

/** Reports each changed rule with a pattern for which no example can be made. It would otherwise change unseen. */
function doubtUnmetPatterns(
  { sampler, doubt }: Search,
  side: DiffSide,
  groups: readonly MatchGroup[],
  others: readonly MatchGroup[],
): void {
  function isUnmet(shape: Shape, textMatch: TextMatch): boolean {
    if (textMatch.type !== "regex") return false;
    const { texts } = sampler.among(shape, [textMatch])([textMatch]);
    return !texts.some((text) => pathMatches(textMatch, text));
  }
  const unchanged = new Set(others.map(({ fingerprint }) => fingerprint));
  for (const { rule, match, fingerprint } of groups) {
    if (!rule || unchanged.has(fingerprint)) continue;
    if (
      isUnmet("path", match.path) ||
      conditionsOf(match).some((condition) => isUnmet(shapeOf(condition.part), condition))
    )
      doubt(
        `${describeAsWritten(side.snapshot.table, rule.origin)} differs, but no request was found that meets its match: ${describeMatch(match)}`,
      );
  }
}
