// Keeps a namespace from taking requests, and their cookies, from another namespace's older rule with more access control.
// The Gateway API would give them to whichever rule has the narrower match or hostname.
import type { Collection } from "../../collection/collection.ts";
import type { Read } from "../../collection/derive.ts";
import { headerConditions } from "../../ir/header-conditions.ts";
import { ACME_PREFIX, type HttpRule, type ValueMatch } from "../../ir/http.ts";
import type { TrafficPolicy } from "../../table/resources.ts";
import { hasPriorClaim } from "../hosts.ts";
import type { Place } from "../listeners.ts";
import { namespaceOf } from "../policy/traffic/missing-targets.ts";
import { type HostRule, lacking, narrowed, type PlacedRule, type Requirement } from "./host-rule.ts";
import { trimSlash } from "./matches.ts";
import { covers, coversPath, mayOverlap, prefixesOf } from "./overlap.ts";
import { PathIndex } from "./path-index.ts";
import { exactly } from "./spellings/patterns.ts";

/** A rule that overlaps with more protected rules, or would have to be compared with more, goes last on the host. */
const MOST = { copies: 16, comparisons: 64 };

export interface TakeoverContext {
  readonly read: Read;
  readonly policies: Collection<TrafficPolicy>;
  readonly listener: Place;
}

interface ProtectedRule extends PlacedRule {
  /** Milliseconds since the epoch. */
  readonly since: number;
}

/** A protected rule that comes after the newcomer, and the first thing that it demands and the newcomer does not. */
interface Owner {
  readonly owner: PlacedRule;
  readonly unmet: Requirement;
}

/**
 * Takes a host's rules in order of precedence. A rule that would take some requests from a protected one gets a copy of
 * that one ahead of it, for just the requests that both match. A rule that is left with no others goes last.
 */
export function preventTakeovers(rules: readonly HostRule[], context: TakeoverContext): readonly HostRule[] {
  if (rules.every(({ route }) => route.namespace === rules[0]?.route.namespace)) return rules;
  const protectedRules = new PathIndex<ProtectedRule>();
  const unhindered = new PathIndex<PlacedRule>();
  const kept: HostRule[][] = [];
  const last: HostRule[] = [];

  // From the end, so that the indexes hold just the rules that come later.
  for (const [position, each] of [...rules.entries()].toReversed()) {
    const { rule } = each;
    const prefixes = prefixesOf(rule.match);
    const { candidates, exempted } = stricterThan(each, protectedRules.related(prefixes), context);
    const owners = candidates.length > MOST.comparisons ? candidates : overlapping(rule, candidates, unhindered);

    const lifted = exempted.length > 0 ? [...(rule.lifted ?? []), ...exempted] : rule.lifted;
    const yieldsTo = owners
      .slice(0, MOST.copies)
      .map(({ owner, unmet }) => ({ origin: owner.rule.origin, policy: unmet.policy }));
    const self = owners.length + exempted.length > 0 ? { ...each, rule: { ...rule, lifted, yieldsTo } } : each;
    if (owners.length > MOST.copies || owners.some(({ owner }) => covers(owner.rule.match, rule.match)))
      last.push(self);
    else kept.push([...owners.map(({ owner }) => sharedPart(owner, rule)), self]);

    const placed = { ...each, position };
    if (owners.length === 0) unhindered.add(prefixes, placed);
    if (isProtected(each)) protectedRules.add(prefixes, { ...placed, since: protectedSince(each, context) });
  }
  return [...kept.reverse().flat(), ...last.reverse()];
}

function isProtected({ requirements }: HostRule): boolean {
  return requirements.some(({ restricts }) => restricts);
}

/** The creation of the route, or of an older policy on it: a route that is renamed or made again is a new object. */
function protectedSince({ route, requirements }: HostRule, { read, policies }: TakeoverContext): number {
  const ages = requirements
    .flatMap(({ policy, restricts }) => (policy && restricts ? (read.get(policies, policy) ?? []) : []))
    .filter(({ spec }) => spec.targetRefs.every(({ kind }) => kind.endsWith("Route")))
    .map(({ metadata }) => metadata.createdAt);
  return Math.min(route.createdAt, ...ages);
}

/** The rules that the newcomer may take nothing from, and the checks whose policies exempt it. Stops past the limit. */
function stricterThan(
  newcomer: HostRule,
  rules: Iterable<ProtectedRule>,
  context: TakeoverContext,
): { candidates: Owner[]; exempted: string[] } {
  const candidates: Owner[] = [];
  const exempted = new Set<string>();
  // An old policy must not let a new route take what is protected already, so between two such rules only the routes count.
  const hasOwnProtection = newcomer.requirements.some(
    ({ policy, restricts }) => restricts && (!policy || namespaceOf(policy) === newcomer.route.namespace),
  );
  for (const owner of rules) {
    if (!hasPriorClaim(owner, newcomer, hasOwnProtection ? owner.route.createdAt : owner.since)) continue;
    const lacked = lacking(newcomer, owner).filter(
      ({ id, restricts }) => restricts && !exempted.has(id) && !newcomer.rule.lifted?.includes(id),
    );
    const unmet = lacked.find((requirement) => !isExempt(newcomer, requirement, context));
    if (!unmet) for (const { id } of lacked) exempted.add(id);
    else if (candidates.push({ owner, unmet }) > MOST.comparisons) break;
  }
  return { candidates, exempted: [...exempted] };
}

/** Those that the newcomer would take requests from, in order. None does that comes after a rule that has all of them anyway. */
function overlapping({ match }: HttpRule, candidates: readonly Owner[], later: PathIndex<PlacedRule>): Owner[] {
  const owners = candidates.filter(({ owner }) => mayOverlap(match, owner.rule.match));
  if (owners.length === 0) return owners;
  let end = Infinity;
  let comparisons = 0;
  for (const { position, rule } of later.atOrAbove(prefixesOf(match))) {
    if (position < end && covers(rule.match, match)) end = position;
    if (++comparisons > MOST.comparisons) break;
  }
  return owners.filter(({ owner }) => owner.position <= end).sort((a, b) => a.owner.position - b.owner.position);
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
