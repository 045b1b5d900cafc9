// Adds to the record of each target the rules or listeners that have precedence over it. If the target goes missing, they
// stay as they are, while a narrower one that comes only then is taken for the target under its new name.
import { isDeepStrictEqual } from "node:util";
import type { ProtectedTarget } from "../../../../api/v1alpha1/traffic-policy/protected.ts";
import type { Collection } from "../../../collection/collection.ts";
import { derive, type Read } from "../../../collection/derive.ts";
import { expand } from "../../../collection/expand.ts";
import { Index } from "../../../collection/index.ts";
import { keyIn } from "../../../ir/gateway.ts";
import { type HttpRule, objectOf, type VirtualHost } from "../../../ir/http.ts";
import { mayOverlap, prefixesOf } from "../../http/overlap.ts";
import { PathIndex } from "../../http/path-index.ts";
import type { Stream } from "../../stream/streams.ts";
import { type MissingTargets, namespaceOf, neighbourId } from "./missing-targets.ts";
import type { Remembered } from "./protected-traffic.ts";

/** For one target. With more, none is recorded, and all that has precedence stays as it is. */
const MAX_NEIGHBOURS = 500;
/** For one host, whose rules may be thousands that differ only in a header. */
const MAX_COMPARISONS = 100_000;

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
  { hostname, rules }: VirtualHost,
  isProtected: (route: string) => boolean,
): Neighbour[] | undefined {
  // Without the copies that Postern adds.
  const written = rules.filter(({ match, readAs }) => !readAs && !match.insecure && !match.preflight);
  const guarded = new Set(
    written.filter(
      ({ origin, checks, action }) => (checks ?? action.type === "respond") && isProtected(objectOf(origin)),
    ),
  );
  if (guarded.size === 0) return undefined;

  const found: Neighbour[] = [];
  const later = new PathIndex<HttpRule>();
  let comparisons = 0;
  for (const rule of written.toReversed()) {
    const prefixes = prefixesOf(rule.match);
    for (const other of later.related(prefixes)) {
      if (++comparisons > MAX_COMPARISONS) return [...guarded].map(({ origin }) => ({ route: objectOf(origin) }));
      if (isNeighbour(rule, other))
        found.push({ route: objectOf(other.origin), id: neighbourId(hostname, rule.match) });
    }
    if (guarded.has(rule)) later.add(prefixes, rule);
  }
  return found.length > 0 ? found : undefined;
}

/** A rule of the same route with the same policies is recorded as part of the target. */
function isNeighbour(rule: HttpRule, guarded: HttpRule): boolean {
  const protection = ({ origin, policies, lifted }: HttpRule): unknown => [objectOf(origin), policies, lifted];
  return (
    namespaceOf(rule.origin.object) === namespaceOf(guarded.origin.object) &&
    mayOverlap(rule.match, guarded.match) &&
    !isDeepStrictEqual(protection(rule), protection(guarded))
  );
}
