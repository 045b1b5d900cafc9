// Adds to the record of each target the rules or listeners that have precedence over it. If the target goes missing, they
// stay as they are, while a narrower one that comes only then is taken for the target under its new name.
import type { ProtectedTarget } from "../../../../api/v1alpha1/traffic-policy/protected.ts";
import type { Collection } from "../../../collection/collection.ts";
import { derive, type Read } from "../../../collection/derive.ts";
import { expand } from "../../../collection/expand.ts";
import { Index } from "../../../collection/index.ts";
import { keyIn } from "../../../ir/gateway.ts";
import { type HttpRule, objectOf, type VirtualHost } from "../../../ir/http.ts";
import { comparisonsFor } from "../../http/comparisons.ts";
import { MatchIndex, NONE } from "../../http/match-index.ts";
import { keysOf } from "../../http/match-keys.ts";
import { mayOverlap } from "../../http/overlap.ts";
import type { Stream } from "../../stream/streams.ts";
import { type MissingTargets, namespaceOf, neighbourId } from "./missing-targets.ts";
import type { Remembered } from "./protected-traffic.ts";

/** For one target. With more, none is recorded, and all that has precedence stays as it is. */
const MAX_NEIGHBOURS = 500;
/** A neighbour is much more work than a comparison. */
const COMPARISONS_PER_NEIGHBOUR = 4;

interface Neighbour {
  /** The protected route, as in "HTTPRoute default/web". */
  readonly route: string;
  /** Undefined if its neighbours were too many to find. */
  readonly id?: string;
}

export function withNeighbours(
  traffic: Collection<Remembered>,
  missingTargets: MissingTargets,
  hosts: Collection<VirtualHost>,
  streams: Collection<Stream>,
): Collection<Remembered> {
  const protectedRoutes = expand(
    "protectedRoutes",
    [traffic],
    ({ targets }) => targets.filter(({ hostnames, missing }) => hostnames && !missing).map(({ target }) => target),
    String,
  );
  const ofHosts = derive("hostNeighbours", hosts, (host, read) =>
    neighboursIn(host, (route) => !!read.get(protectedRoutes, route)),
  );
  const ofStreams = derive("streamNeighbours", streams, ({ hostname, passedOver }) =>
    passedOver?.map((route): Neighbour => ({ route, id: neighbourId(hostname) })),
  );
  const byRoute = new Index(
    expand(
      "neighbours",
      [ofHosts, ofStreams],
      (each) => each,
      ({ route, id = "" }) => keyIn(route, id),
    ),
    ({ route }) => route,
  );

  function idsOf(read: Read, policy: string, { target, hostnames, listeners }: ProtectedTarget): string[] | undefined {
    if (hostnames && read.count(byRoute, target) > MAX_NEIGHBOURS) return undefined;
    const ids = hostnames
      ? read.lookup(byRoute, target).map(({ id }) => id)
      : listeners.flatMap((old) =>
          missingTargets.narrowerThan(read, old, policy).map(({ hostname }) => neighbourId(hostname)),
        );
    return ids.length <= MAX_NEIGHBOURS && ids.every((id) => id !== undefined) ? [...new Set(ids)] : undefined;
  }

  return derive("protectedTrafficWithNeighbours", traffic, (remembered, read, policy) => ({
    ...remembered,
    targets: remembered.targets.map((record) => {
      const neighbours = record.missing ? undefined : idsOf(read, policy, record);
      return neighbours ? { ...record, neighbours } : record;
    }),
  }));
}

function neighboursIn(
  { hostname, rules: all }: VirtualHost,
  isProtected: (route: string) => boolean,
): Neighbour[] | undefined {
  // Without the copies that Postern adds.
  const written = all.filter(({ match, readAs }) => !readAs && !match.insecure && !match.preflight);
  if (written.length < 2 || !written.some(mayBeProtected)) return undefined;
  const rules = written.map((rule, position) => ({ rule, position, ...ownersOf(rule) }));
  const index = new MatchIndex(rules, ({ rule }) => keysOf(rule.match));
  const byNamespace = index.groupedBy(({ namespace }) => namespace);
  const byRoute = index.groupedBy(({ route }) => route);
  const byProtection = index.groupedBy(({ protection }) => protection);
  const guarded = index.where(({ rule, route }) => mayBeProtected(rule) && isProtected(route));
  const comparisonsOf = comparisonsFor(rules.map(({ namespace }) => namespace));

  const found: Neighbour[] = [];
  let unknown = NONE;
  for (const { rule, position, namespace, protection } of rules) {
    const related = index.related(keysOf(rule.match), guarded & index.after(position));
    // A rule of the same route with the same policies is recorded as part of the target.
    const candidates = related && related & byNamespace(namespace) & ~byProtection(protection);
    if (candidates === NONE) continue;
    const comparisons = comparisonsOf(namespace);
    let id: string | undefined;
    index.scan(comparisons.isSpent ? NONE : candidates, (other) => {
      if (!comparisons.take()) return index.all;
      if (!mayOverlap(rule.match, other.rule.match, comparisons)) return undefined;
      found.push({ route: other.route, id: (id ??= neighbourId(hostname, rule.match)) });
      comparisons.take(COMPARISONS_PER_NEIGHBOUR);
      return byRoute(other.route);
    });
    if (comparisons.isSpent) unknown |= candidates;
  }
  const unknownRoutes = new Set(Array.from(index.in(unknown), ({ route }) => route));
  const neighbours = [
    ...found.filter(({ route }) => !unknownRoutes.has(route)),
    ...Array.from(unknownRoutes, (route) => ({ route })),
  ];
  return neighbours.length > 0 ? neighbours : undefined;
}

function mayBeProtected({ checks, action }: HttpRule): boolean {
  return !!checks || action.type === "respond";
}

interface Owners {
  readonly namespace: string;
  readonly route: string;
  /** Equal for the rules of one route that have the same policies. */
  readonly protection: string;
}

const OWNERS = new WeakMap<HttpRule, Owners>();

function ownersOf(rule: HttpRule): Owners {
  const { origin, policies, lifted } = rule;
  const owners = OWNERS.get(rule) ?? {
    namespace: namespaceOf(origin.object),
    route: objectOf(origin),
    protection: JSON.stringify([objectOf(origin), policies, lifted]),
  };
  OWNERS.set(rule, owners);
  return owners;
}
