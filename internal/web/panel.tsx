// The components that the dashboard's side panel is made of: a titled box, a link to an item, a list that is cut short,
// and the list of all problems.
import type { ComponentChildren, JSX } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import type { Item } from "../inspect/overview/model.ts";

interface PanelProps {
  readonly title: string;
  /** What the panel is about, if the user chose that. It is brought into view whenever this changes. */
  readonly subject?: string;
  readonly onClose?: () => void;
  readonly children: ComponentChildren;
}

/** A box with a title, and a close button if `onClose` is given. */
export function Panel({ title, subject, onClose, children }: PanelProps): JSX.Element {
  const section = useRef<HTMLElement>(null);
  useEffect(() => {
    if (!subject) return;
    section.current?.scrollIntoView({ block: "start" });
    // Someone who is typing stays where they are.
    if (!document.activeElement?.closest("form, [type=search]")) section.current?.focus({ preventScroll: true });
  }, [subject]);
  return (
    <section class="panel" aria-label={title} tabIndex={-1} ref={section}>
      <header>
        <h2>{title}</h2>
        {onClose && (
          <button type="button" class="close" aria-label={`Close ${title}`} onClick={onClose}>
            ×
          </button>
        )}
      </header>
      {children}
    </section>
  );
}

/** The props of a component in which the user can select an item. */
export interface Selecting {
  readonly onSelect: (id: string) => void;
}

/** Shows an item's id, and selects the item when clicked. */
export function Link({ id, onSelect }: Selecting & { readonly id: string }): JSX.Element {
  return (
    <button type="button" class="link" onClick={() => onSelect(id)}>
      {id}
    </button>
  );
}

/** How many entries a list shows at first, and how many more for each click. */
const ROWS = { first: 30, more: 500 };

interface RowsProps<T> {
  readonly of: readonly T[];
  /** Tells the entries apart, for a list whose order changes. */
  readonly keyOf?: (entry: T) => string | undefined;
  readonly children: (entry: T) => ComponentChildren;
}

/** A list that shows its first entries, and has a button for the rest. */
export function Rows<T>({ of, keyOf, children }: RowsProps<T>): JSX.Element {
  const [shown, setShown] = useState(ROWS.first);
  const list = useRef<HTMLUListElement>(null);
  // The focus goes to the first of the entries that the button has added.
  useEffect(() => {
    if (shown > ROWS.first) list.current?.children[shown - ROWS.more]?.querySelector("button")?.focus();
  }, [shown]);
  return (
    <ul ref={list}>
      {of.slice(0, shown).map((entry, index) => (
        <li key={keyOf?.(entry) ?? index}>{children(entry)}</li>
      ))}
      {of.length > shown && (
        <li key="more">
          <button type="button" class="link" onClick={() => setShown(shown + ROWS.more)}>
            and {(of.length - shown).toLocaleString("en")} more
          </button>
        </li>
      )}
    </ul>
  );
}

interface ProblemsProps extends Selecting {
  readonly items: readonly Item[];
  readonly isFiltered: boolean;
}

/** Lists the problems of `items`. `isFiltered` says that the filters may hide others. */
export function Problems({ items, isFiltered, onSelect }: ProblemsProps): JSX.Element {
  return (
    <Panel title="Problems">
      {items.length === 0 && (
        <p class="good">{isFiltered ? "None in what matches." : "✓ Nothing is wrong in the configuration."}</p>
      )}
      <Rows of={items} keyOf={({ id }) => id}>
        {({ id, problems }) => (
          <div class="problem">
            <Link id={id} onSelect={onSelect} />
            {problems.map((problem) => (
              <p key={problem}>{problem}</p>
            ))}
          </div>
        )}
      </Rows>
    </Panel>
  );
}
