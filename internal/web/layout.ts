// Decides where each card of the dashboard's graph goes, and which cards are joined. Heights are in pixels and widths
// in percent of the window, so nothing needs to be measured.
import { backendsOf, type RouteItem } from "../inspect/overview/model.ts";
import { percentOf } from "../inspect/overview/wording.ts";
import type { View } from "./view.ts";

/** In pixels. */
export const CARD_HEIGHT = 72;
/** From the top of one card to the top of the next. */
const PITCH = CARD_HEIGHT + 14;
/** In percent. */
export const CARD_WIDTH = 20.5;
/** The left edge of each column, in percent. */
export const COLUMNS = { gateways: 0, listeners: 25, routes: 51, backends: 79.5 } as const;

/** A card is centred on this many of its neighbours at most, so that it stays near the first of thousands. */
const MAX_NEIGHBOURS = 5;

/** A card's top left corner. `left` is in percent, and `top` in pixels. */
export interface Point {
  readonly left: number;
  readonly top: number;
}

/** A curve between two items, which are given by their ids. */
export interface Edge {
  readonly from: string;
  readonly to: string;
  readonly label?: string;
}

export interface Layout {
  /** By the item's id. */
  readonly positions: ReadonlyMap<string, Point>;
  readonly edges: readonly Edge[];
  readonly height: number;
}

/** Places the routes first, and then each other column beside the cards that it is joined to. */
export function layOut(view: View): Layout {
  const { listeners, routes } = view;
  const edges: Edge[] = [
    ...listeners.map(({ gateway, id }) => ({ from: gateway, to: id })),
    ...routes.flatMap((route) => [
      ...route.listeners.map((from) => ({ from, to: route.id })),
      ...backendsOf(route).map((to) => ({ from: route.id, to, label: percentLabel(route, to) })),
    ]),
  ];
  const positions = new Map<string, Point>();

  /** Places one column from the top down. `rowsOf` says how many rows a card takes up. */
  function place(column: keyof View, rowsOf: (index: number) => number = () => 1): void {
    let firstFreeTop = 0;
    for (const [index, { id }] of view[column].entries()) {
      const tops = edges
        .filter(({ from, to }) => from === id || to === id)
        .flatMap(({ from, to }) => positions.get(from === id ? to : from)?.top ?? [])
        .slice(0, MAX_NEIGHBOURS);
      const top = Math.max(firstFreeTop, preferredTop(column, tops));
      positions.set(id, { left: COLUMNS[column], top });
      firstFreeTop = top + PITCH * rowsOf(index);
    }
  }

  // A route leaves room beside it for the backends that no earlier one has.
  const seen = new Set<string>();
  const rows = routes.map((route) => {
    const unseen = backendsOf(route).filter((id) => !seen.has(id));
    for (const id of unseen) seen.add(id);
    return Math.max(1, unseen.length);
  });
  // However many backends a route has, it takes up four rows at most.
  place("routes", (index) => Math.min(rows[index] ?? 1, 4));
  for (const column of ["backends", "listeners", "gateways"] as const) place(column);

  return {
    positions,
    edges: edges.filter(({ from, to }) => positions.has(from) && positions.has(to)),
    height: Math.max(0, ...Array.from(positions.values(), ({ top }) => top + CARD_HEIGHT)),
  };
}

/** Backends fan out downwards from their first route. Any other card is centred on its neighbours. */
function preferredTop(column: keyof View, neighbourTops: readonly number[]): number {
  if (neighbourTops.length === 0) return 0;
  const highest = Math.min(...neighbourTops);
  return column === "backends" ? highest : (highest + Math.max(...neighbourTops)) / 2;
}

/** Returns a backend's percentage of a route's traffic, if the rules that split their traffic agree on one. */
function percentLabel({ rules }: RouteItem, backend: string): string | undefined {
  const percents = rules.flatMap((rule) =>
    rule.shares.filter((share) => share.backend === backend).flatMap((share) => percentOf(share, rule) ?? []),
  );
  return new Set(percents).size === 1 ? percents[0] : undefined;
}
