// Limits a list that many routes of one namespace add to, and that must then be scanned for many other routes. One such
// list is the identity headers that a backend trusts, which every route to it must strip. Another is the TLSRoutes for
// one wildcard. No single route's estimated cost shows that work, so each list has a size limit. The oldest routes are
// admitted first, and a route whose items do not fit is refused.
//
// `derive` is a cached map over a collection, and `expand` a cached flatMap with new keys (see
// collection/collection.ts). `sum` keeps running totals by key.
import { uniqBy } from "es-toolkit";
import type { Collection } from "../../collection/collection.ts";
import { derive, type Read } from "../../collection/derive.ts";
import { expand, type Sources } from "../../collection/expand.ts";
import { Index } from "../../collection/index.ts";
import { sum } from "../../collection/sum.ts";
import { keyIn } from "../../ir/keys.ts";
import type { FieldPath } from "../../object/field.ts";
import { Problem } from "../../object/problem.ts";
import { routeKeyOf, type Route } from "../route/routes.ts";
import { type ChargedRoute, oldestRoutesFirst, overBudget } from "./budget.ts";

/** Something that a route adds to a list. */
export interface ListItem {
  /** The list's name, as a message should give it. Each namespace has its own list of that name. */
  readonly list: string;
  /** Routes that add the same item share its place in the list. */
  readonly item: string;
  readonly size: number;
}

/** Describes one kind of list. */
interface ListDefinition<Rule> {
  /** The most that the sizes of one list's items may add up to. */
  readonly limit: number;
  itemsOf(route: Route<Rule>): readonly ListItem[];
  /** Returns the message for the status of a route whose items do not fit in the list. */
  messageFor(list: string, namespace: string): string;
  /** The field of the route that the problem points to. By default it is about the whole route. */
  readonly field?: FieldPath;
}

/** The distinct items that one route adds. */
interface RouteItems extends ChargedRoute {
  readonly items: readonly ListItem[];
}

interface RefusedRoute {
  /** The route's id. */
  readonly route: string;
  readonly problem: Problem;
}

/** Keeps the size of every list of one kind, and finds the routes that do not fit. */
export class SharedListLimit<Rule> {
  /** The size of each list, keyed by namespace and list. The items that do not fit count too. */
  readonly sizes: Collection<number>;
  readonly #refused: Collection<RefusedRoute>;

  /** `name` begins the names of the collections that this makes. */
  constructor(name: string, routes: Sources<Route<Rule>>, definition: ListDefinition<Rule>) {
    // By route id: the items that the route adds.
    const itemsByRoute = expand(
      `${name}Additions`,
      routes,
      (route): RouteItems[] => {
        const items = uniqBy(definition.itemsOf(route), itemKey);
        return items.length > 0
          ? [{ route: routeKeyOf(route), kind: route.kind, metadata: route.metadata, items }]
          : [];
      },
      ({ route }) => route,
    );
    // By namespace, list and item: each item once, however many routes add it.
    const distinctItems = expand(
      `${name}Items`,
      [itemsByRoute],
      ({ metadata: { namespace }, items }) =>
        items.map((item) => ({ ...item, namespace, list: keyIn(namespace, item.list) })),
      itemKey,
    );
    this.sizes = sum(`${name}Sizes`, [distinctItems], ({ list, size }) => [[list, size]]);

    // The collections below find the namespaces that have a list over the limit. Only their routes are walked one by
    // one, again whenever the items of one of those routes change.
    const lists = expand(
      `${name}Lists`,
      [distinctItems],
      ({ list, namespace }) => [{ list, namespace }],
      ({ list }) => list,
    );
    const overfull = derive(`${name}Overfull`, this.sizes, (size, read, list) =>
      size > definition.limit ? read.get(lists, list)?.namespace : undefined,
    );
    const namespaces = expand(`${name}Namespaces`, [overfull], (namespace) => [namespace], String);
    const byNamespace = new Index(itemsByRoute, ({ metadata }) => metadata.namespace);
    const refusedByNamespace = derive(`${name}Refused`, namespaces, (namespace, read) =>
      routesThatDoNotFit(read.lookup(byNamespace, namespace), definition),
    );
    this.#refused = expand(
      `${name}Refusals`,
      [refusedByNamespace],
      (refused) => refused,
      ({ route }) => route,
    );
  }

  /** Returns why the route is refused, or undefined if its items fit. */
  problemOf(read: Read, route: Route<Rule>): Problem | undefined {
    return read.get(this.#refused, routeKeyOf(route))?.problem;
  }
}

function itemKey({ list, item }: ListItem): string {
  return keyIn(list, item);
}

/**
 * Admits one namespace's routes, oldest first, and returns those that would overfill a list. A route adds all its items
 * or none.
 */
function routesThatDoNotFit<Rule>(
  routes: readonly RouteItems[],
  { limit, messageFor, field }: ListDefinition<Rule>,
): RefusedRoute[] {
  const listed = new Set<string>();
  const sizes = new Map<string, number>();
  const refused: RefusedRoute[] = [];
  for (const ofRoute of oldestRoutesFirst(routes)) {
    const newItems = ofRoute.items.filter((item) => !listed.has(itemKey(item)));
    const newSizes = new Map<string, number>();
    for (const { list, size } of newItems) newSizes.set(list, (newSizes.get(list) ?? sizes.get(list) ?? 0) + size);

    const [fullList] = [...newSizes].find(([, size]) => size > limit) ?? [];
    if (fullList !== undefined) {
      const problem = overBudget(ofRoute, messageFor(fullList, ofRoute.metadata.namespace), field);
      refused.push({ route: ofRoute.route, problem });
      continue;
    }
    for (const [list, size] of newSizes) sizes.set(list, size);
    for (const item of newItems) listed.add(itemKey(item));
  }
  return refused;
}
