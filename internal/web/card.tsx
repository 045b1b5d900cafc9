// One card in the dashboard's graph: a button for a Gateway, a listener, a route or a backend, with its kind, its name
// and one line about it.
import type { JSX } from "preact";
import { hasProblems, type Item } from "../inspect/overview/model.ts";
import { count } from "../inspect/overview/wording.ts";
import { parseReceivedKey } from "../inspect/received-key.ts";
import { CARD_HEIGHT, CARD_WIDTH, type Point } from "./layout.ts";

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
  readonly at: Point;
  readonly isSelected: boolean;
  /** Whether the request that is being explained passes it. */
  readonly isOnPath: boolean;
  readonly onSelect: (id: string) => void;
}

export function Card({ item, tag, fact, isAbsent, at, isSelected, isOnPath, onSelect }: Props): JSX.Element {
  const { id, kind, key, problems } = item;
  const { namespace, name } = parseReceivedKey(key);
  const classes = ["card", hasProblems(item) && "bad", isAbsent && "absent", isOnPath && "taken"];
  return (
    <button
      type="button"
      class={classes.filter(Boolean).join(" ")}
      style={{ left: `${at.left}%`, top: `${at.top}px`, width: `${CARD_WIDTH}%`, height: `${CARD_HEIGHT}px` }}
      title={id}
      aria-label={[id, fact, hasProblems(item) && count(problems.length, "problem")].filter(Boolean).join(". ")}
      aria-pressed={isSelected}
      aria-current={isOnPath ? "step" : undefined}
      onClick={() => onSelect(id)}
    >
      <span class="kind">
        {kind}
        {tag && <span class="tag">{tag}</span>}
      </span>
      <span class="name">
        <span class="namespace">{namespace && `${namespace}/`}</span>
        {name}
      </span>
      <span class="fact">{fact}</span>
      {hasProblems(item) && <span class="alarm">!</span>}
    </button>
  );
}
