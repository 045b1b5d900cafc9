// Adds to the record of each protected target (protected-traffic.ts) its *neighbours*: the rules or listeners of the
// same namespace that have precedence over it. A *protected target* is a route, rule or listener with a TrafficPolicy
// that keeps requests out. If it goes missing, its recorded neighbours do not inherit the policy, but a more specific
// rule or listener that appears only then is taken for the renamed target, and does.
//
// For example, a protected route for /admin is deleted. A rule for /admin/help that was already there stays
// unprotected. One that is created along with the deletion, and has the same backend, is protected.
import { uniq } from "es-toolkit";
import type { ProtectedTarget } from "../../../../api/v1alpha1/traffic-policy/protected.ts";
import type { Collection } from "../../../collection/collection.ts";
import { derive, type Read } from "../../../collection/derive.ts";
import { expand } from "../../../collection/expand.ts";
import { Index } from "../../../collection/index.ts";
import { onceEach } from "../../../collection/once-each.ts";
import type { HttpRule, VirtualHost } from "../../../ir/http.ts";
import { keyIn } from "../../../ir/keys.ts";
import { titleOf } from "../../../object/ref.ts";
import { comparisonBudgets } from "../../host/match/comparisons.ts";
import { MatchIndex } from "../../host/match/match-index.ts";
import { matchKeys } from "../../host/match/match-keys.ts";
import { mayOverlap } from "../../host/match/overlap.ts";
import { NONE } from "../../host/match/selection.ts";
import type { Stream } from "../../host/stream/streams.ts";
import type { MissingTargets } from "./missing-targets.ts";
import { neighbourId } from "./neighbour-ids.ts";
import type { ProtectedTrafficRecord } from "./protected-traffic.ts";

/**
 * The most neighbours of one target. With more, none is recorded, and nothing that has precedence inherits the policy.
 */
const MAX_NEIGHBOURS = 500;
/** Recording a neighbour is much more work than comparing two rules, and counts as this many comparisons. */
const COMPARISONS_PER_NEIGHBOUR = 4;

/** One neighbour of a protected route. */
interface Neighbour {
  /** The protected route, as in "HTTPRoute default/web". */
  readonly route: string;
  /** Undefined if the route's neighbours were too many to find. */
  readonly id?: string;
}

/**
 * Returns the records of `traffic`, by policy, with `neighbours` set for each target that exists. A missing target
 * keeps the neighbours that it had. `derive` is a cached map (see collection/collection.ts), so a record is updated
 * only when it or its neighbours change.
 */
export function withNeighbours(
  traffic: Collection<ProtectedTrafficRecord>,
  missingTargets: MissingTargets,
  hosts: Collection<VirtualHost>,
  streams: Collection<Stream>,
): Collection<ProtectedTrafficRecord> {
  const byRoute = neighboursByRoute(traffic, hosts, streams);

  /** Returns the ids of a target's neighbours, or undefined if there are too many. */
  function findIds(read: Read, namespace: string, record: ProtectedTarget): string[] | undefined {
    if (isRouteRecord(record)) {
      if (read.count(byRoute, record.target) > MAX_NEIGHBOURS) return undefined;
      const ids = read.lookup(byRoute, record.target).map(({ id }) => id);
      return ids.every((id) => id !== undefined) ? uniq(ids) : undefined;
    }
    const narrower = record.listeners.flatMap((listener) => missingTargets.narrowerThan(read, listener, namespace));
    return narrower.length > MAX_NEIGHBOURS ? undefined : uniq(narrower.map(({ hostname }) => neighbourId(hostname)));
  }

  return derive("protectedTrafficWithNeighbours", traffic, (policyRecord, read) => ({
    ...policyRecord,
    targets: policyRecord.targets.map((record) => {
      const neighbours = record.missing ? undefined : findIds(read, policyRecord.namespace, record);
      return neighbours ? { ...record, neighbours } : record;
    }),
  }));
}

function isRouteRecord({ hostnames }: ProtectedTarget): boolean {
  return hostnames !== undefined;
}

/** Indexes the neighbours on all virtual hosts and TCP, TLS and UDP streams by the title of the protected route. */
function neighboursByRoute(
  traffic: Collection<ProtectedTrafficRecord>,
  hosts: Collection<VirtualHost>,
  streams: Collection<Stream>,
): Index<Neighbour> {
  const protectedRoutes = expand(
    "protectedRoutes",
    [traffic],
    ({ targets }) => targets.filter((record) => isRouteRecord(record) && !record.missing).map(({ target }) => target),
    (title) => title,
  );
  const onHosts = derive("hostNeighbours", hosts, (host, read) =>
    neighboursOnHost(host, (route) => !!read.get(protectedRoutes, route)),
  );
  // One route takes all of a stream's connections. It is the neighbour of the routes in `passedOver`: those of its
  // namespace that cover the same hostname and lost to it.
  const onStreams = derive("streamNeighbours", streams, ({ hostname, passedOver }) =>
    passedOver?.map((route): Neighbour => ({ route, id: neighbourId(hostname) })),
  );
  const neighbours = expand(
    "neighbours",
    [onHosts, onStreams],
    (list) => list,
    ({ route, id = "" }) => keyIn(route, id),
  );
  return new Index(neighbours, ({ route }) => route);
}

/**
 * Finds each rule that comes before a protected rule of its own namespace, and may match some of the same requests. The
 * host's rules are in order of precedence. `MatchIndex` gives sets of rules as bit sets, so `&` intersects them, `& ~`
 * subtracts, and `NONE` is empty.
 */
function neighboursOnHost(host: VirtualHost, isProtected: (route: string) => boolean): Neighbour[] | undefined {
  // Leave out the rules that Postern generates: for other spellings of a path (`readAs`), for redirects to HTTPS
  // (`insecure`), and for CORS preflights.
  const written = host.rules.filter(({ match, readAs }) => !readAs && !match.insecure && !match.preflight);
  if (written.length < 2 || !written.some(mayBeProtected)) return undefined;
  const rules = written.map((rule, position) => ({ rule, position, ...groupKeys(rule) }));
  const index = new MatchIndex(rules, ({ rule }) => matchKeys(rule.match));
  const byNamespace = index.groupedBy(({ namespace }) => namespace);
  const byRoute = index.groupedBy(({ route }) => route);
  const byProtection = index.groupedBy(({ protection }) => protection);
  const protectedRules = index.where(({ rule, route }) => mayBeProtected(rule) && isProtected(route));
  // Each namespace may cause only so many comparisons on a host, which bounds the time that this takes.
  const comparisonsOf = comparisonBudgets(rules.map(({ namespace }) => namespace));

  const neighbours: Neighbour[] = [];
  // The protected rules whose search was cut short by the limit on comparisons.
  let unsearched = NONE;
  for (const { rule, position, namespace, protection } of rules) {
    // The protected rules that come after this one, and may share requests with it.
    const related = index.related(matchKeys(rule.match), protectedRules & index.after(position));
    if (related === NONE) continue;
    // A rule of the same route with the same policies is recorded as part of the target.
    const candidates = related & byNamespace(namespace) & ~byProtection(protection);
    if (candidates === NONE) continue;

    const comparisons = comparisonsOf(namespace);
    let id: string | undefined;
    // The visitor returns the rules to skip: all that are left once the limit is reached, or the rest of a route once
    // it is listed.
    index.scan(comparisons.isSpent ? NONE : candidates, (candidate) => {
      if (!comparisons.take()) return index.all;
      if (!mayOverlap(rule.match, candidate.rule.match, comparisons)) return undefined;
      id ??= neighbourId(host.hostname, rule.match);
      neighbours.push({ route: candidate.route, id });
      comparisons.take(COMPARISONS_PER_NEIGHBOUR);
      return byRoute(candidate.route);
    });
    if (comparisons.isSpent) unsearched |= candidates;
  }

  // A route whose search is incomplete gets one entry with no id, in place of a partial list.
  const unsearchedRoutes = new Set(Array.from(index.in(unsearched), ({ route }) => route));
  const entries = [
    ...neighbours.filter(({ route }) => !unsearchedRoutes.has(route)),
    ...Array.from(unsearchedRoutes, (route) => ({ route })),
  ];
  return entries.length > 0 ? entries : undefined;
}

/** A policy on a route protects a rule with a check, or with a fixed response. */
function mayBeProtected({ checks, action }: HttpRule): boolean {
  return !!checks || action.type === "respond";
}

/**
 * The keys by which a host's rules are grouped, memoized per rule. `protection` is equal for the rules of one route
 * that have the same policies.
 */
const groupKeys = onceEach(({ origin, policies, skippedChecks }: HttpRule) => ({
  namespace: origin.namespace,
  route: titleOf(origin),
  protection: JSON.stringify([titleOf(origin), policies, skippedChecks]),
}));
