import type { Collection } from "../collection/collection.ts";
import { type Origin, ruleNames } from "../ir/http.ts";
import { keyOf, type RouteKindName } from "../table/resources.ts";
import { routesOf, type Table } from "../table/table.ts";
import type { ParentRef } from "../translator/attachment.ts";
import type { Condition } from "../translator/conditions.ts";
import type { Statuses } from "../translator/statuses.ts";
import type { Translation } from "../translator/translator.ts";

/** All that Postern has made of its input. */
export interface World {
  readonly table: Table;
  readonly ir: Translation["ir"];
  readonly statuses: Statuses;
}

export function valuesIn<T>(collection: Collection<T>): T[] {
  return Array.from(collection.entries(), ([, value]) => value);
}

/** The conditions of a route for the parents that lead to one Gateway. */
export function routeConditions(world: World, route: Omit<Origin, "section">, gateway: string): Condition[] {
  return parentsOf(world, route).flatMap((parent) => (parent.gateway === gateway ? parent.conditions : []));
}

/** The parents in a route's status, each with the Gateway that it leads to. */
export function parentsOf(
  { table, statuses }: World,
  { kind, object }: Omit<Origin, "section">,
): { gateway: string; conditions: readonly Condition[] }[] {
  const gatewayOf = ({ kind: parentKind, namespace = object.split("/")[0], name }: ParentRef): string => {
    const key = keyOf({ namespace, name });
    const set = parentKind === "ListenerSet" ? table.listenerSets.get(key) : undefined;
    return set ? keyOf({ namespace, ...set.spec.parentRef }) : key;
  };
  const parents = statuses[kind as RouteKindName].get(object)?.parents ?? [];
  return parents.map(({ parentRef, conditions }) => ({ gateway: gatewayOf(parentRef), conditions }));
}

/** What status says is wrong with a rule or a listener. */
export function complaintsAbout(world: World, origin: Origin, gateway: string): string[] {
  const { kind, object, section } = origin;
  const isFault = ({ type, status }: Condition): boolean =>
    type === "PartiallyInvalid" || (status === "False" && ["Accepted", "ResolvedRefs"].includes(type));
  if (kind === "Gateway" || kind === "ListenerSet") {
    const { conditions = [] } = world.statuses[kind].get(object)?.listeners.find(({ name }) => name === section) ?? {};
    return [...new Set(conditions.filter(isFault).map(({ message }) => message))];
  }
  const own = `spec.rules[${ruleIndex(world.table, origin)}]`;
  const parts = routeConditions(world, origin, gateway)
    .filter(({ type, reason }) => type !== "Accepted" || !/^No(t?Allowed|Matching)/.test(reason))
    .filter(isFault)
    .flatMap(({ message }) => partsOf(message));
  return [...new Set(parts.filter((part) => part.includes(own) || !part.includes("spec.rules[")))];
}

/** A condition speaks for all of its object, and each part of its message begins with the field that it is about. */
export function partsOf(message: string): string[] {
  return message.replace(/^Dropped Rule.*?: /, "").split(/(?<=\.) (?=(?:In )?spec\.)/);
}

export function ruleIndex(table: Table, { kind, object, section }: Origin): number {
  const rules = routesOf(table)[kind as RouteKindName].get(object)?.spec.rules ?? [];
  return ruleNames(rules).indexOf(section);
}
