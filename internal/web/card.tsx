// One card in the dashboard's graph: a button for a Gateway, a listener, a route or a backend, with its kind, its name
// and one line about it. A route or a backend that gets requests has their figures too.
import type { JSX } from "preact";
import { hasProblems, type Item } from "../inspect/overview/model.ts";
import { count } from "../inspect/overview/wording.ts";
import { parseReceivedKey } from "../inspect/received-key.ts";
import type { Rates } from "../inspect/traffic/model.ts";
import { CARD_HEIGHT, CARD_WIDTH, type Point } from "./layout.ts";
import { briefly } from "./traffic.tsx";

/** What a card says. */
export interface CardContent {
  readonly item: Item;
  /** A short text beside the kind. */
  readonly tag?: string;
  /** The line below the name. */
  readonly fact: string;
  /** Set for a backend that does not exist or is not in use. */
  readonly isAbsent?: boolean;
}

interface Props extends CardContent {
  readonly rates?: Rates;
  readonly at: Point;
  readonly isSelected: boolean;
  /** Whether the request that is being explained passes it. */
  readonly isOnPath: boolean;
  readonly onSelect: (id: string) => void;
}

export function Card({ item, tag, fact, isAbsent, rates, at, isSelected, isOnPath, onSelect }: Props): JSX.Element {
  const { id, kind, key, problems } = item;
  const { namespace, name } = parseReceivedKey(key);
  const isBad = hasProblems(item) || !!rates?.errorShare;
  const classes = ["card", isBad && "bad", isAbsent && "absent", isOnPath && "taken"];
  return (
    <button
      type="button"
      class={classes.filter(Boolean).join(" ")}
      style={{ left: `${at.left}%`, top: `${at.top}px`, width: `${CARD_WIDTH}%`, height: `${CARD_HEIGHT}px` }}
      title={id}
      aria-label={[id, fact, rates && briefly(rates), hasProblems(item) && count(problems.length, "problem")]
        .filter(Boolean)
        .join(". ")}
      aria-pressed={isSelected}
      aria-current={isOnPath ? "step" : undefined}
      onClick={() => onSelect(id)}
    >
      <span class="kind">
        {kind}
        {tag && <span class="tag">{tag}</span>}
      </span>
      <span class="name">
        {namespace && <span class="namespace">{namespace}</span>}
        <span>{name}</span>
      </span>
      <span class="fact">{fact}</span>
      {rates && <span class={rates.errorShare > 0 ? "rates bad" : "rates"}>{briefly(rates)}</span>}
      {isBad && <span class="alarm">!</span>}
    </button>
  );
}
