// Draws the dashboard's graph: four columns of cards, from Gateways to backends, with curves between them. view.ts has
// chosen the items, and layout.ts places them.
import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { hasProblems, type Overview } from "../inspect/overview/model.ts";
import type { Traffic } from "../inspect/traffic/model.ts";
import { cardContents } from "./card-contents.ts";
import { Card } from "./card.tsx";
import { CARD_HEIGHT, CARD_WIDTH, COLUMNS, type Edge, layOut, type Point } from "./layout.ts";
import { ratesById } from "./traffic.tsx";
import type { View } from "./view.ts";

interface Props {
  readonly overview: Overview;
  readonly view: View;
  readonly traffic?: Traffic;
  readonly selected?: string;
  /** The ids of the items that the explained request passes. */
  readonly path: readonly string[];
  readonly onSelect: (id: string) => void;
}

const TITLES = { gateways: "Gateways", listeners: "Listeners", routes: "Routes", backends: "Backends" } as const;
const NOWHERE = { left: 0, top: 0 };

export function Graph({ overview, view, traffic, selected, path, onSelect }: Props): JSX.Element {
  const { positions, edges, height } = useMemo(() => layOut(view), [view]);
  const contents = useMemo(() => cardContents(overview, view), [overview, view]);
  const at = (id: string): Point => positions.get(id) ?? NOWHERE;
  const rates = useMemo(() => ratesById(traffic), [traffic]);
  const deadEnds = view.backends
    .filter((backend) => hasProblems(backend) || backend.state !== "resolved" || rates.get(backend.id)?.errorShare)
    .map(({ id }) => id);

  /**
   * Returns an edge's CSS classes: "taken" by the explained request, "near" the selected item, or to a "bad" backend.
   */
  function classOf({ from, to }: Edge): string {
    const isTaken = path.includes(from) && path.includes(to);
    const nearness = selected === from || selected === to ? "near" : "";
    const emphasis = isTaken ? "taken" : nearness;
    return `${emphasis} ${deadEnds.includes(to) ? "bad" : ""}`.trim();
  }

  return (
    <div class="graph" style={{ height: `${height}px` }}>
      <svg viewBox={`0 0 100 ${height || 1}`} preserveAspectRatio="none" aria-hidden="true">
        {edges
          // Highlighted edges are drawn last, so that they lie on top.
          .toSorted((a, b) => Number(!!classOf(a)) - Number(!!classOf(b)))
          .map((edge) => (
            <path key={`${edge.from}>${edge.to}`} class={classOf(edge)} d={curve(at(edge.from), at(edge.to))} />
          ))}
      </svg>
      {edges
        .filter(({ label }) => label)
        .map(({ from, to, label }) => (
          <span key={`${from}>${to}`} class="weight" style={nearEnd(at(from), at(to))}>
            {label}
          </span>
        ))}
      {(Object.keys(TITLES) as (keyof View)[]).map((column) => (
        <section key={column} aria-label={TITLES[column]}>
          <h2 style={{ left: `${COLUMNS[column]}%` }}>
            {TITLES[column]} <span class="total">{overview[column].length.toLocaleString("en")}</span>
          </h2>
          {contents[column].map((content) => (
            <Card
              key={content.item.id}
              {...content}
              rates={rates.get(content.item.id)}
              at={at(content.item.id)}
              isSelected={content.item.id === selected}
              isOnPath={path.includes(content.item.id)}
              onSelect={onSelect}
            />
          ))}
        </section>
      ))}
    </div>
  );
}

/** Returns the SVG path from the right edge of one card to the left edge of another. */
function curve(from: Point, to: Point): string {
  const left = from.left + CARD_WIDTH;
  const start = from.top + CARD_HEIGHT / 2;
  const end = to.top + CARD_HEIGHT / 2;
  const middle = (left + to.left) / 2;
  return `M${left} ${start}C${middle} ${start} ${middle} ${end} ${to.left} ${end}`;
}

/** Returns where an edge's label goes: three quarters along its curve, since edges cross in the middle. */
function nearEnd(from: Point, to: Point): Record<keyof Point, string> {
  const left = from.left + CARD_WIDTH;
  // The two factors are the x and y of the cubic Bézier of `curve` at t = 0.75.
  return {
    left: `${left + 0.703 * (to.left - left)}%`,
    top: `${from.top + CARD_HEIGHT / 2 + 0.844 * (to.top - from.top)}px`,
  };
}
