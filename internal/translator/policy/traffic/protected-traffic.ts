// Records which traffic each target of a TrafficPolicy takes, so that the policy can go on protecting that traffic
// after the route, rule, listener or ListenerSet is renamed or deleted. The record comes back as an input: from this
// process's memory, or after a restart from the policy's status. missing-targets.ts applies the records of targets that
// are gone. A *title* is an object's kind and key, such as "HTTPRoute default/web".
import { uniq, uniqBy } from "es-toolkit";
import type { ProtectedTarget, ProtectedTraffic } from "../../../../api/v1alpha1/traffic-policy/protected.ts";
import type { Collection } from "../../../collection/collection.ts";
import { derive, type Read } from "../../../collection/derive.ts";
import { onceEach } from "../../../collection/once-each.ts";
import type { HttpMatch, HttpRule } from "../../../ir/http.ts";
import { keyIn } from "../../../ir/keys.ts";
import { isRoute, keyOf, type ObjectRef, type RouteKindName, titleOf, wholeObject } from "../../../object/ref.ts";
import { routesByKind, type Table } from "../../../table/table.ts";
import { carriesHttp, type ListenerRef, type Parent, portNameOf } from "../../gateway/listeners.ts";
import type { HostnameOwner } from "../../host/hosts.ts";
import { type Route, servedOn } from "../../route/routes.ts";
import type { CheckedPolicy } from "./checked-policy.ts";
import type { TargetPolicy } from "./effective-policy.ts";
import { protectionOf } from "./target-policy.ts";

/** One policy's record, or that of one route which it selects (selected-traffic.ts), as it is kept in memory. */
export interface ProtectedTrafficRecord extends ProtectedTraffic {
  /** The record's key. For a policy's own record, it equals `policy`. */
  readonly key: string;
  /** The key of the policy. */
  readonly policy: string;
  /** The policy's uid, which tells it from an earlier policy of the same name. */
  readonly uid: string;
  readonly namespace: string;
}

/** The collections from which the records are made. */
export interface ProtectedInputs {
  readonly table: Table;
  readonly policies: Collection<CheckedPolicy>;
  /** Gateways and ListenerSets, by title. */
  readonly parents: Collection<Parent>;
  /** The listener that has each hostname on each port of a Gateway. */
  readonly owners: Collection<HostnameOwner>;
  readonly routes: Readonly<Record<RouteKindName, Collection<Route<unknown>>>>;
  /** The records as they were after the last batch, by their `key`. */
  readonly memory: Collection<ProtectedTrafficRecord>;
}

type RecordedMatch = NonNullable<ProtectedTarget["matches"]>[number];
type Traffic = Omit<ProtectedTarget, "target" | "sectionName" | "missing">;

/**
 * Returns the record of each policy that keeps some requests out, by "namespace/name". `derive` is a cached map (see
 * collection/collection.ts): a record is made again when its policy changes, or anything that it got through `read`.
 * The earlier record is read only for a missing target. `missingSelected` gives the records of the routes that the
 * policy selected, and that are gone.
 */
export function protectedTrafficCollection(
  inputs: ProtectedInputs,
  missingSelected: (read: Read, policy: CheckedPolicy) => ProtectedTarget[],
): Collection<ProtectedTrafficRecord> {
  return derive("protectedTraffic", inputs.policies, (policy, read, key) => {
    const records = [
      ...policy.targets.flatMap((target) => recordTarget(inputs, read, policy, target)),
      ...missingSelected(read, policy),
    ];
    if (records.length === 0) return undefined;
    // Several missing rules of one route each bring a record of the whole route.
    const distinct = uniqBy(records, ({ target, sectionName = "" }) => keyIn(target, sectionName));
    const { uid, namespace, generation } = policy.metadata;
    return { key, policy: key, uid, namespace, observedGeneration: generation, targets: distinct.map(asStored) };
  });
}

/** The record of this target, if the policy has one. */
export function findTargetRecord(traffic: ProtectedTraffic | undefined, ref: ObjectRef): ProtectedTarget | undefined {
  const title = titleOf(ref);
  return traffic?.targets.find(({ target, sectionName }) => target === title && sectionName === ref.section);
}

/**
 * Returns the object or section that a record is about: one of the policy's targets, the whole route of a targeted
 * rule, or a selected route. The stored title is compared, not parsed.
 */
export function findRecordedTarget(
  { metadata, targets }: CheckedPolicy,
  record: ProtectedTarget,
): ObjectRef | undefined {
  if (record.selected) return { ...record.selected, namespace: metadata.namespace };
  const target = targets.find((ref) => titleOf(ref) === record.target);
  return target && { ...target, section: record.sectionName };
}

/** Whether the target is a route that exists, and has a rule with the name in `section`. */
export function hasRuleNamed(table: Table, read: Read, target: ObjectRef): boolean {
  if (!isRoute(target)) return false;
  const route = read.get(routesByKind(table)[target.kind], keyOf(target));
  const rules: readonly { readonly name?: string }[] = route?.spec.rules ?? [];
  return rules.some(({ name }) => name === target.section);
}

/** The Services and XBackends of a route, each once, as in "Service default/web". */
export function backendTitles({ backends }: Route<unknown>): string[] {
  const titles = backends.flatMap(({ target }) =>
    target.type === "pool" || target.type === "accessListener" ? [] : titleOf(target.ref),
  );
  return uniq(titles);
}

/**
 * Passes a record through JSON, which drops undefined fields, so that it equals what the status gives back. The matches
 * are not copied: `recordMatch` has already done this for them, and records share them.
 */
export function asStored(record: ProtectedTarget): ProtectedTarget {
  const { matches } = record;
  const stored = JSON.parse(JSON.stringify({ ...record, matches: matches && [] })) as ProtectedTarget;
  return matches ? { ...stored, matches } : stored;
}

/**
 * Returns the records for one of a policy's targets: its current traffic if it exists, or else its last known traffic,
 * marked `missing`. Returns none if the policy keeps no request out.
 */
function recordTarget(
  inputs: ProtectedInputs,
  read: Read,
  policy: CheckedPolicy,
  target: ObjectRef,
): ProtectedTarget[] {
  const { kind, section } = target;
  // A renamed Gateway is a new one, and inherits no protection.
  if (kind === "Gateway" && section === undefined) return [];
  const protection = protectionOf(policy, target);
  if (!protection) return [];

  const traffic = isRoute(target)
    ? routeTraffic(inputs, read, target, protection)
    : listenerTraffic(inputs, read, target);
  if (traffic) return [{ target: titleOf(target), sectionName: section, ...traffic }];

  const earlier = earlierRecord(inputs, read, policy, target);
  const records: ProtectedTarget[] = earlier ? [{ ...earlier, missing: true }] : [];
  // While a rule is missing its policy covers the whole route, and that must outlast a rename of the route too.
  if (isRoute(target) && section !== undefined)
    records.push(...recordTarget(inputs, read, policy, wholeObject(target)));
  return records;
}

/**
 * Returns a target's previous record, from memory or else from the policy's status. Editing a policy is how a user ends
 * the protection of a missing target, so a record that was already `missing` at an earlier generation is dropped. A
 * target that goes missing together with the edit keeps its record.
 */
function earlierRecord(
  { table, memory }: ProtectedInputs,
  read: Read,
  { metadata }: CheckedPolicy,
  target: ObjectRef,
): ProtectedTarget | undefined {
  const inMemory = read.get(memory, keyOf(metadata));
  const inStatus = read.get(table.trafficPolicies, keyOf(metadata))?.savedProtected;
  const sources = inMemory?.uid === metadata.uid ? [inMemory, inStatus] : [inStatus];
  for (const source of sources) {
    const record = findTargetRecord(source, target);
    if (!record) continue;
    const isReleased = record.missing && source?.observedGeneration !== metadata.generation;
    return isReleased ? undefined : record;
  }
  return undefined;
}

/** Describes the traffic of a route or a rule. Undefined if it does not exist, or is attached to no listener. */
export function routeTraffic(
  { table, routes }: ProtectedInputs,
  read: Read,
  target: ObjectRef & { readonly kind: RouteKindName },
  protection: TargetPolicy,
): Traffic | undefined {
  const { section } = target;
  const route = read.get(routes[target.kind], keyOf(target));
  if (!route?.listeners.length) return undefined;
  if (section !== undefined && !hasRuleNamed(table, read, target)) return undefined;
  const isHttp = route.listeners.some(carriesHttp);
  return {
    listeners: route.listeners.map(recordListener),
    hostnames: [...route.hostnames],
    createdAt: new Date(route.metadata.createdAt).toISOString(),
    matches: isHttp ? protectedMatches(route as Route<HttpRule>, protection, section) : undefined,
    backends: backendTitles(route),
  };
}

/**
 * Describes the traffic of a ListenerSet, or of one listener of a ListenerSet or a Gateway. Undefined if there is no
 * such listener.
 */
function listenerTraffic({ parents, owners }: ProtectedInputs, read: Read, target: ObjectRef): Traffic | undefined {
  const allListeners = read.get(parents, titleOf(target))?.listeners ?? [];
  const listeners = allListeners.filter(({ name }) => target.section === undefined || name === target.section);
  if (listeners.length === 0) return undefined;
  // A listener takes no traffic if another, valid listener owns its hostname on that port, so it is not recorded.
  const serving = listeners.filter((listener) => {
    const owner = read.get(owners, keyIn(listener.gateway, portNameOf(listener), listener.hostname));
    return !owner || owner.refused || owner.id === listener.id;
  });
  return { listeners: serving.map(recordListener) };
}

/** Identifies a listener by its Gateway, port and hostname. Its name is left out, since that may be what changes. */
function recordListener(listener: ListenerRef): ProtectedTarget["listeners"][number] {
  return { gateway: listener.gateway, port: portNameOf(listener), hostname: listener.hostname };
}

/** The matches of the rule named `section`, or else of all the route's rules, except those that skip the policy. */
function protectedMatches(
  route: Route<HttpRule>,
  { guards: policyChecks }: TargetPolicy,
  section: string | undefined,
): RecordedMatch[] {
  const accessListeners = policyChecks.map(({ check }) => check.name);
  // The rules that Postern adds for CORS preflights and for an OIDC login's callback and logout paths are left out.
  const rules = uniq(route.listeners.map((listener) => servedOn(route, listener)))
    .flatMap((served) => served.rules)
    .filter(({ match, action }) => !match.preflight && !(action.type === "respond" && action.login));
  const named = rules.filter(({ origin }) => origin.section === section);
  const recorded = (named.length > 0 ? named : rules)
    .filter(({ skippedChecks = [] }) => !skippedChecks.some((name) => accessListeners.includes(name)))
    .map(({ match }) => recordMatch(match));
  return uniqBy(recorded, ({ json }) => json).map(({ match }) => match);
}

/** The stored form of a match. It is memoized by identity, since a large route may be the target of many policies. */
const recordMatch = onceEach(({ path, method, headers, queryParams, grpc }: HttpMatch) => {
  const json = JSON.stringify({ path, method, headers, queryParams, grpc });
  return { json, match: JSON.parse(json) as RecordedMatch };
});
