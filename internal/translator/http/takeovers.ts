// Keeps a namespace from taking requests, and their cookies, from another namespace's older rule with more access control.
// The Gateway API would give them to whichever rule has the narrower match or hostname.
import type { Collection } from "../../collection/collection.ts";
import type { Read } from "../../collection/derive.ts";
import { headerConditions } from "../../ir/header-conditions.ts";
import { ACME_PREFIX, type HttpRule, type ValueMatch } from "../../ir/http.ts";
import type { TrafficPolicy } from "../../table/resources.ts";
import { ANY_HOST } from "../hostnames.ts";
import type { Place } from "../listeners.ts";
import { type HostRule, lacking, narrowed, type PlacedRule, type Requirement } from "./host-rule.ts";
import { trimSlash } from "./matches.ts";
import { covers, coversPath, mayOverlap, prefixesOf } from "./overlap.ts";
import { PathIndex } from "./path-index.ts";
import { exactly } from "./spellings/patterns.ts";

/** A rule that overlaps with more protected ones goes last on the host, so that the copies stay few. */
const MOST_COPIES = 16;

export interface TakeoverContext {
  readonly read: Read;
  readonly policies: Collection<TrafficPolicy>;
  readonly listener: Place;
}

/**
 * Takes a host's rules in order of precedence. A rule that would take some requests from a protected one gets a copy of
 * that one ahead of it, for just the requests that both match. A rule that is left with no others goes last.
 */
export function preventTakeovers(rules: readonly HostRule[], context: TakeoverContext): readonly HostRule[] {
  if (rules.every(({ route }) => route.namespace === rules[0]?.route.namespace)) return rules;
  const protectedByNamespace = new Map<string, PathIndex<PlacedRule>>();
  const unhindered = new PathIndex<PlacedRule>();
  const kept: HostRule[][] = [];
  const last: HostRule[] = [];

  // From the end, so that the indexes hold just the rules that come later.
  for (const [position, each] of [...rules.entries()].toReversed()) {
    const prefixes = prefixesOf(each.rule.match);
    const others = [...protectedByNamespace].filter(([namespace]) => namespace !== each.route.namespace);
    const rivals = others.flatMap(([, index]) => rivalsOf(each, index.related(prefixes), context.listener));
    const { owners, exempted } = ownersAmong(each, reachable(each, rivals, unhindered), context);

    const lifted = exempted.length > 0 ? [...(each.rule.lifted ?? []), ...exempted] : each.rule.lifted;
    const yieldsTo = owners.slice(0, MOST_COPIES).map(({ owner, policy }) => ({ origin: owner.rule.origin, policy }));
    const self = owners.length + exempted.length > 0 ? { ...each, rule: { ...each.rule, lifted, yieldsTo } } : each;
    if (owners.length > MOST_COPIES || owners.some(({ owner }) => covers(owner.rule.match, each.rule.match)))
      last.push(self);
    else kept.push([...owners.map(({ owner }) => sharedPart(owner, each.rule)), self]);

    if (owners.length === 0) unhindered.add(prefixes, { ...each, position });
    if (each.requirements.some(({ restricts }) => restricts)) {
      const index = protectedByNamespace.get(each.route.namespace) ?? new PathIndex<PlacedRule>();
      protectedByNamespace.set(each.route.namespace, index);
      index.add(prefixes, { ...each, position });
    }
  }
  return [...kept.reverse().flat(), ...last.reverse()];
}

/** Of two routes of one age, either may be the newcomer, so protection wins. */
function rivalsOf(newcomer: HostRule, candidates: Iterable<PlacedRule>, listener: Place): PlacedRule[] {
  // A route for every host would otherwise get the requests of each team that came after it.
  const isFallback = ({ hostname }: HostRule): boolean => hostname === ANY_HOST && listener.hostname === ANY_HOST;
  return [...candidates].filter(
    (each) =>
      each.route.createdAt <= newcomer.route.createdAt &&
      (!isFallback(each) || isFallback(newcomer)) &&
      lacking(newcomer, each).some(({ restricts }) => restricts) &&
      mayOverlap(newcomer.rule.match, each.rule.match),
  );
}

/** In order, up to the first rule that would take all of the newcomer's requests anyway. */
function reachable({ rule }: HostRule, rivals: PlacedRule[], later: PathIndex<PlacedRule>): PlacedRule[] {
  if (rivals.length === 0) return rivals;
  let end = Infinity;
  for (const { position, rule: other } of later.atOrAbove(prefixesOf(rule.match)))
    if (position < end && covers(other.match, rule.match)) end = position;
  return rivals.filter(({ position }) => position <= end).sort((a, b) => a.position - b.position);
}

/** The rivals that keep their requests, and the checks whose policies let the newcomer have them. */
function ownersAmong(
  newcomer: HostRule,
  rivals: readonly PlacedRule[],
  context: TakeoverContext,
): { owners: { owner: HostRule; policy?: string }[]; exempted: string[] } {
  const exempted = new Set<string>();
  const owners = rivals.flatMap((owner) => {
    const lacked = lacking(newcomer, owner).filter(
      ({ id, restricts }) => restricts && !newcomer.rule.lifted?.includes(id),
    );
    const unmet = lacked.find((requirement) => !isExempt(newcomer, requirement, context));
    if (unmet) return { owner, policy: unmet.policy };
    for (const { id } of lacked) exempted.add(id);
    return [];
  });
  return { owners, exempted: [...exempted] };
}

function isExempt({ rule, route }: HostRule, { policy }: Requirement, context: TakeoverContext): boolean {
  const { read, policies, listener } = context;
  const prefixes = prefixesOf(rule.match);
  // cert-manager answers challenges from the namespace of the listener's certificate, which can read all traffic anyway.
  const holdsListener = [listener.gateway, listener.origin.object].some((key) => key.startsWith(`${route.namespace}/`));
  if (holdsListener && prefixes.includes(trimSlash(ACME_PREFIX))) return true;
  const { exemptPaths = [], exemptNamespaces = [] } = (policy ? read.get(policies, policy)?.spec : undefined) ?? {};
  return exemptNamespaces.includes(route.namespace) || exemptPaths.some((path) => prefixes.includes(trimSlash(path)));
}

/** The protected rule, for the requests that the newcomer matches too. */
function sharedPart(owner: HostRule, { match }: HttpRule): HostRule {
  const path: ValueMatch = { name: ":path", type: "regex", value: exactly(match.path) };
  const conditions = [...(coversPath(match.path, owner.rule.match.path) ? [] : [path]), ...headerConditions(match)];
  function copy(rule: HttpRule): HttpRule {
    const { match: own } = narrowed(rule, conditions);
    const queryParams = [...(own.queryParams ?? []), ...(match.queryParams ?? [])];
    return { ...rule, match: { ...own, queryParams, grpc: own.grpc ?? match.grpc } };
  }
  return { ...owner, rule: copy(owner.rule), httpsRedirect: owner.httpsRedirect && copy(owner.httpsRedirect) };
}
