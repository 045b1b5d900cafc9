// Records which traffic each of a policy's routes, rules, listeners and ListenerSets takes, so that the policy can go on
// protecting that traffic once the target is renamed or deleted. The record comes back as an input: from this process's
// memory, or after a restart from the policy's status.
import type { ProtectedTarget, ProtectedTraffic } from "../../../../api/v1alpha1/traffic-policy/protected.ts";
import type { Collection } from "../../../collection/collection.ts";
import { derive, type Read } from "../../../collection/derive.ts";
import { keyIn } from "../../../ir/gateway.ts";
import type { HttpMatch, HttpRule } from "../../../ir/http.ts";
import { keyOf, type RouteKindName } from "../../../table/resources.ts";
import { routesOf, type Table } from "../../../table/table.ts";
import type { Owner } from "../../hosts.ts";
import { carriesHttp, type Parent, type Place, portNameOf } from "../../listeners.ts";
import { type Route, servedOn } from "../../routes.ts";
import type { PolicyTarget } from "../targets.ts";
import { type Layer, protectionOf } from "./layers.ts";
import type { CheckedPolicy } from "./policy.ts";

/** The `uid` tells a policy from an earlier one of the same name. */
export interface Remembered extends ProtectedTraffic {
  readonly uid: string;
}

export interface ProtectedInputs {
  readonly table: Table;
  readonly policies: Collection<CheckedPolicy>;
  readonly parents: Collection<Parent>;
  readonly owners: Collection<Owner>;
  readonly routes: Readonly<Record<RouteKindName, Collection<Route<unknown>>>>;
  /** What this collection held after the last batch. */
  readonly memory: Collection<Remembered>;
}

type Match = NonNullable<ProtectedTarget["matches"]>[number];
type Traffic = Omit<ProtectedTarget, "target" | "sectionName" | "missing">;

/** By policy. It reads the earlier record only for a target that is missing. */
export function protectedTrafficCollection(inputs: ProtectedInputs): Collection<Remembered> {
  return derive("protectedTraffic", inputs.policies, (policy, read) => {
    const records = policy.targets.flatMap((target) => recordsFor(inputs, read, policy, target));
    const targets = [...new Map(records.map((each) => [keyIn(each.target, each.sectionName ?? ""), each])).values()];
    const { uid, generation } = policy.metadata;
    return targets.length > 0 ? { uid, observedGeneration: generation, targets: targets.map(asStored) } : undefined;
  });
}

/** Through JSON, so that it equals what the status gives back. The matches have been, and stay shared. */
function asStored(record: ProtectedTarget): ProtectedTarget {
  const { matches } = record;
  const stored = JSON.parse(JSON.stringify({ ...record, matches: matches && [] })) as ProtectedTarget;
  return matches ? { ...stored, matches } : stored;
}

function recordsFor(
  inputs: ProtectedInputs,
  read: Read,
  policy: CheckedPolicy,
  target: PolicyTarget,
): ProtectedTarget[] {
  const protection = !isWholeGateway(target) && protectionOf(policy, target);
  if (!protection) return [];
  const { object, section } = target;
  const traffic = trafficOf(inputs, read, protection, target);
  if (traffic) return [{ target: object, sectionName: section, ...traffic }];
  const earlier = recall(inputs, read, policy, target);
  // While a rule is missing its policy covers the whole route, and that must outlast a rename of the route too.
  const isRule = section !== undefined && object.includes("Route ");
  return [
    ...(earlier ? [{ ...earlier, missing: true }] : []),
    ...(isRule ? recordsFor(inputs, read, policy, { object }) : []),
  ];
}

export function recordOf(
  traffic: ProtectedTraffic | undefined,
  { object, section }: PolicyTarget,
): ProtectedTarget | undefined {
  return traffic?.targets.find(({ target, sectionName }) => target === object && sectionName === section);
}

function isWholeGateway({ object, section }: PolicyTarget): boolean {
  return object.startsWith("Gateway ") && section === undefined;
}

/** An edit of the policy releases the targets that were missing before it. One that goes with the edit is kept. */
function recall(
  { table, memory }: ProtectedInputs,
  read: Read,
  { metadata }: CheckedPolicy,
  target: PolicyTarget,
): ProtectedTarget | undefined {
  const key = keyOf(metadata);
  const remembered = read.get(memory, key);
  const sources = [
    remembered?.uid === metadata.uid ? remembered : undefined,
    read.get(table.trafficPolicies, key)?.savedProtected,
  ];
  const source = sources.find((each) => recordOf(each, target));
  const record = recordOf(source, target);
  return record?.missing && source?.observedGeneration !== metadata.generation ? undefined : record;
}

/** Undefined if the target does not exist, or no listener takes it. */
function trafficOf(
  { table, routes, parents, owners }: ProtectedInputs,
  read: Read,
  protection: Layer,
  { object, section }: PolicyTarget,
): Traffic | undefined {
  const [kind = "", key = ""] = object.split(" ");
  if (kind.endsWith("Route")) {
    const route = read.get(routes[kind as RouteKindName], key);
    if (!route?.listeners.length) return undefined;
    const rules: readonly { readonly name?: string }[] | undefined = read.get(
      routesOf(table)[kind as RouteKindName],
      key,
    )?.spec.rules;
    if (section !== undefined && !rules?.some(({ name }) => name === section)) return undefined;
    return {
      listeners: route.listeners.map(addressOf),
      hostnames: [...route.hostnames],
      createdAt: new Date(route.metadata.createdAt).toISOString(),
      matches: route.listeners.some(carriesHttp) ? matchesOf(route as Route<HttpRule>, protection, section) : undefined,
      backends: backendsOf(route),
    };
  }
  const listeners = read.get(parents, object)?.listeners.filter(({ name }) => (section ?? name) === name);
  if (!listeners?.length) return undefined;
  // A listener that has lost its hostname to another protects nothing.
  const serving = listeners.filter((listener) => {
    const owner = read.get(owners, keyIn(listener.gateway, portNameOf(listener), listener.hostname));
    return !owner || owner.refused || owner.id === listener.id;
  });
  return { listeners: serving.map(addressOf) };
}

/** As in "Service default/web". */
export function backendsOf({ backends }: Route<unknown>): string[] {
  const named = backends.flatMap(({ target }) =>
    target.type === "pool" || target.type === "checkpoint" ? [] : target,
  );
  return [...new Set(named.map(({ object }) => object))];
}

/** Without the listener's name, which may change too. */
function addressOf(listener: Place): ProtectedTarget["listeners"][number] {
  return { gateway: listener.gateway, port: portNameOf(listener), hostname: listener.hostname };
}

/** The matches of the rule with that name, or else of all the route's rules, except those that skip the policy. */
function matchesOf(route: Route<HttpRule>, { guards }: Layer, section: string | undefined): Match[] {
  const checkpoints = guards.map(({ check }) => check.name);
  const rules = [...new Set(route.listeners.map((listener) => servedOn(route, listener)))]
    .flatMap((served) => served.rules)
    .filter(({ match, action }) => !match.preflight && !(action.type === "respond" && action.login));
  const named = rules.filter(({ origin }) => origin.section === section);
  const matches = (named.length > 0 ? named : rules)
    .filter(({ lifted = [] }) => !lifted.some((name) => checkpoints.includes(name)))
    .map(({ match }) => recordedMatch(match));
  return [...new Map(matches.map(({ text, match }) => [text, match])).values()];
}

/** A large route may be the target of many policies. */
const RECORDED_MATCHES = new WeakMap<HttpMatch, { readonly text: string; readonly match: Match }>();

function recordedMatch(match: HttpMatch): { readonly text: string; readonly match: Match } {
  const known = RECORDED_MATCHES.get(match);
  if (known) return known;
  const { path, method, headers, queryParams, grpc } = match;
  const text = JSON.stringify({ path, method, headers, queryParams, grpc });
  const recorded = { text, match: JSON.parse(text) as Match };
  RECORDED_MATCHES.set(match, recorded);
  return recorded;
}

/** A policy has at most 32 records, and an API server stores no object above 1.5 MiB. */
const MAX_TARGET_BYTES = 32 * 1024;

/** For the status. A record that is too large loses its neighbours, then its matches, and then its last listeners. */
export function bounded({ observedGeneration, targets }: ProtectedTraffic): ProtectedTraffic {
  return { observedGeneration, targets: targets.map(shrunk) };
}

function shrunk(record: ProtectedTarget): ProtectedTarget {
  if (fits(record)) return record;
  const { neighbours, backends, ...withMatches } = record;
  if (neighbours ?? backends) return shrunk(withMatches);
  const { matches, listeners, ...rest } = withMatches;
  return shrunk({ ...rest, listeners: matches ? listeners : listeners.slice(0, listeners.length >> 1) });
}

/** The matches of a route can take a megabyte, so they are measured only until they are known to be too many. */
function fits({ matches, ...rest }: ProtectedTarget): boolean {
  let bytes = Buffer.byteLength(JSON.stringify({ ...rest, matches: matches && [] })) - Number(!!matches?.length);
  return (
    bytes <= MAX_TARGET_BYTES &&
    (matches ?? []).every((each) => (bytes += Buffer.byteLength(JSON.stringify(each)) + 1) <= MAX_TARGET_BYTES)
  );
}
