// What Postern has made of one object, read from the status that it wants for it.
import type { RouteStatus } from "../../translator/route-status.ts";
import { HOSTNAMES_LEFT_OUT } from "../../translator/budget/copies.ts";
import type { Condition } from "../../translator/conditions.ts";
import { type ListenerStatus, STARTING } from "../../translator/listener-status.ts";
import type { ParentRef } from "../../translator/attachment.ts";
import { routesOf } from "../../table/table.ts";
import type { RouteKindName } from "../../table/resources.ts";
import type { Translating } from "../inputs.ts";
import { referent } from "./reach.ts";
import { type Target, titleOf } from "./targets.ts";

export interface Verdict {
  /** Why it is refused, in whole or in part, or is not Postern's. */
  readonly faults: readonly string[];
  /** What has to happen, by itself, before its configuration is complete. */
  readonly pending: readonly string[];
}

export function verdictOn(world: Translating, target: Target): Verdict {
  const status = world.statuses[target.kind].get(target.key);
  if (status && "listeners" in status) {
    const ofListeners = status.listeners.flatMap(({ conditions }) => conditions);
    return { faults: faultsIn([...status.conditions, ...ofListeners]), pending: starting(target, status.listeners) };
  }
  if (status && "parents" in status && status.parents.length > 0) return verdictOnRoute(world, target, status);
  if (status && "ancestors" in status && status.ancestors.length > 0) {
    const conditions = status.ancestors.flatMap((each) => each.conditions);
    return { faults: faultsIn(conditions), pending: conditions.filter(isPending).map(({ message }) => message) };
  }
  return { faults: [`It is not Postern's: ${whyForeign(world, target)}`], pending: [] };
}

/** A route can be accepted by a listener that is not served. */
function verdictOnRoute(world: Translating, { key }: Target, { parents }: RouteStatus): Verdict {
  const conditions = parents.flatMap((each) => each.conditions);
  const faults = faultsIn(conditions);
  const pending = conditions.filter(isPending).map(({ message }) => message);
  for (const { parentRef } of parents) {
    const parent = referent(key, parentRef);
    const listeners = listenersNamed(world, parent, parentRef);
    const states = listeners.flatMap((each) => each.conditions.filter(({ type }) => type === "Programmed"));
    const [first] = states;
    if (first && states.every((each) => each.status === "False" && each.reason !== "Pending"))
      faults.push(`${titleOf(parent)} serves no listener for it. ${first.message}`);
    pending.push(...starting(parent, listeners));
  }
  return { faults, pending };
}

function listenersNamed({ table, statuses }: Translating, parent: Target, ref: ParentRef): ListenerStatus[] {
  const [specs, all] =
    parent.kind === "Gateway" ? [table.gateways, statuses.Gateway] : [table.listenerSets, statuses.ListenerSet];
  const named = specs
    .get(parent.key)
    ?.spec.listeners.filter(({ name, port }) => (ref.sectionName ?? name) === name && (ref.port ?? port) === port);
  return all.get(parent.key)?.listeners.filter(({ name }) => named?.some((each) => each.name === name)) ?? [];
}

/** Only for a port that is being opened. A load balancer's address may never come, and no proxy waits for it. */
function starting(holder: Target, listeners: readonly ListenerStatus[]): string[] {
  return listeners
    .filter(({ conditions }) => conditions.some(({ message }) => message === STARTING.message))
    .map(({ name }) => `Listener ${name} of ${titleOf(holder)} is not open yet.`);
}

function isPending({ status, reason }: Condition): boolean {
  return reason === "PolicyPending" || (reason === "Pending" && status === "False");
}

function faultsIn(conditions: readonly Condition[]): string[] {
  const messages = conditions
    .filter(({ type, status, reason }) =>
      type === "Accepted" || type === "ResolvedRefs"
        ? status !== "True" || reason === "ListenersNotValid"
        : type === "PartiallyInvalid" || type === HOSTNAMES_LEFT_OUT || reason === "PolicyInvalid",
    )
    .filter((each) => !isPending(each))
    .map(({ message }) => message);
  // A Gateway's conditions repeat its listeners'.
  return [...new Set(messages)].filter((each, _, all) => !all.some((other) => other !== each && other.includes(each)));
}

function whyForeign({ provider, table }: Translating, { kind, key }: Target): string {
  function classOf(gateway: string): string {
    const name = provider.allGateways.get(gateway)?.spec.gatewayClassName ?? "";
    return `has GatewayClass ${name}, which ${provider.inputs.GatewayClass.get(name) ? "Postern does not serve" : "does not exist"}`;
  }
  if (kind === "Gateway") return `it ${classOf(key)}.`;
  const set = kind === "ListenerSet" ? table.listenerSets.get(key) : undefined;
  const route = kind.endsWith("Route") ? routesOf(table)[kind as RouteKindName].get(key) : undefined;
  if (!set && !route) return "none of Postern's Gateways uses it.";
  const parents = (set ? [set.spec.parentRef] : (route?.spec.parentRefs ?? [])).map((ref) => referent(key, ref));
  const exists = (parent: Target): boolean =>
    parent.kind === "Gateway"
      ? !!provider.allGateways.get(parent.key)
      : parent.kind !== "ListenerSet" || !!table.listenerSets.get(parent.key);
  const reasons = parents.map(
    (each) =>
      `${titleOf(each)} ${!exists(each) ? "does not exist" : each.kind === "Gateway" ? classOf(each.key) : "is another controller's"}`,
  );
  return `${reasons.join(", and ") || "it names no parent"}.`;
}
