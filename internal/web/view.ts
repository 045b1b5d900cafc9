// Chooses which items of the overview the dashboard draws: it applies the search and the filters, and takes one page of
// what is left. The number of cards is bounded, whatever the overview holds.
import {
  type BackendItem,
  backendsOf,
  type GatewayItem,
  hasProblems,
  type Item,
  type ListenerItem,
  type Overview,
  problemsFirst,
  type RouteItem,
} from "../inspect/overview/model.ts";
import { narrow } from "../inspect/overview/narrow.ts";

/** What the user has asked to see. */
export interface Filter {
  /** The ids of the items that match the search, if there is one. */
  readonly found?: ReadonlySet<string>;
  /** Set if only the items with problems are wanted: the ids of those whose requests fail, which count too. */
  readonly failing?: ReadonlySet<string>;
  /** The id of an item. Only what it is connected to is drawn. */
  readonly focus?: string;
}

/** The items to draw in each column, from the top down. */
export interface View {
  readonly gateways: readonly GatewayItem[];
  readonly listeners: readonly ListenerItem[];
  readonly routes: readonly RouteItem[];
  readonly backends: readonly BackendItem[];
}

/** How many routes a page has. */
const PAGE_SIZE = 40;
/**
 * With no more routes than this, all are in sight. They are then grouped by listener, and those with problems are not
 * moved up.
 */
const AT_A_GLANCE = 8;
const MAX_BACKENDS = 3 * PAGE_SIZE;

/** Applies the filter. If none is set, it returns the same object, which callers test for by identity. */
export function filtered(overview: Overview, { found, failing, focus }: Filter): Overview {
  let matching = overview;
  if (focus) matching = narrow(matching, ({ id }) => id === focus);
  if (found) matching = narrow(matching, ({ id }) => found.has(id));
  // A Gateway with a problem does not bring in its healthy routes.
  const withRoutes = false;
  return failing ? narrow(matching, (item) => hasProblems(item) || failing.has(item.id), withRoutes) : matching;
}

/** Returns how many pages the longest column needs. */
export function pagesIn({ gateways, listeners, routes }: Overview): number {
  return Math.max(1, Math.ceil(Math.max(gateways.length, listeners.length, routes.length) / PAGE_SIZE));
}

/**
 * Returns one page of `matching`, with the items that lead to it. `troubled` has the ids of the items that have a
 * problem or lead to one, which come first. `pinned` items, those on an explained request's path,
 * are drawn on any page.
 */
export function viewOf(
  overview: Overview,
  matching: Overview,
  page: number,
  troubled: ReadonlySet<string>,
  pinned: readonly string[],
): View {
  const pageOf = (items: readonly Item[]): string[] =>
    problemsFirst(items, troubled)
      .slice(page * PAGE_SIZE, (page + 1) * PAGE_SIZE)
      .map(({ id }) => id);
  /** Returns up to `limit` items in the order of `ids`. Pinned items that are not among those come before them. */
  function pick<T extends Item>(items: readonly T[], ids: readonly string[], limit: number): T[] {
    const byId = new Map(items.map((item) => [item.id, item]));
    const onPage = [...new Set(ids)].filter((id) => byId.has(id)).slice(0, limit);
    return [...new Set([...pinned.filter((id) => !onPage.includes(id)), ...onPage])].flatMap(
      (id) => byId.get(id) ?? [],
    );
  }

  // Routes that share a Gateway and a listener lie together, so that fewer lines cross.
  const gatewayOrder = positions(problemsFirst(overview.gateways, troubled));
  const listenerOrder = positions(
    problemsFirst(overview.listeners, troubled).sort((a, b) => gatewayOrder(a.gateway) - gatewayOrder(b.gateway)),
  );
  const byListener = (a: RouteItem, b: RouteItem): number =>
    listenerOrder(a.listeners[0]) - listenerOrder(b.listeners[0]);
  const routes = pick(overview.routes, pageOf(matching.routes.toSorted(byListener)), PAGE_SIZE);
  if (routes.length <= AT_A_GLANCE) routes.sort(byListener);

  const listenersOfRoutes = routes.flatMap((route) => route.listeners);
  const listeners = pick(overview.listeners, [...listenersOfRoutes, ...pageOf(matching.listeners)], 2 * PAGE_SIZE);
  const gatewayIds = [...listeners.map(({ gateway }) => gateway), ...pageOf(matching.gateways)];
  const gateways = pick(overview.gateways, gatewayIds, 3 * PAGE_SIZE);
  const drawnOrder = positions(gateways);
  return {
    gateways,
    listeners: listeners.toSorted((a, b) => drawnOrder(a.gateway) - drawnOrder(b.gateway)),
    routes,
    backends: pick(overview.backends, routes.flatMap(backendsOf), MAX_BACKENDS),
  };
}

/** Returns a function that gives an item's index in the list, or -1. */
function positions(items: readonly Item[]): (id?: string) => number {
  const indexes = new Map(items.map(({ id }, index) => [id, index]));
  return (id = "") => indexes.get(id) ?? -1;
}
