// The components that the dashboard's side panel is made of: a titled box, a link to an item, a list that is cut short,
// and the list of all problems.
import type { ComponentChildren, JSX } from "preact";
import type { Item } from "../inspect/overview/model.ts";

interface PanelProps {
  readonly title: string;
  readonly onClose?: () => void;
  readonly children: ComponentChildren;
}

/** A box with a title, and a close button if `onClose` is given. */
export function Panel({ title, onClose, children }: PanelProps): JSX.Element {
  return (
    <section class="panel" aria-label={title}>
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

const MAX_ROWS = 30;

/** A list that shows its first entries and counts the rest. */
export function Rows<T>({
  of,
  children,
}: {
  of: readonly T[];
  children: (entry: T) => ComponentChildren;
}): JSX.Element {
  return (
    <ul>
      {of.slice(0, MAX_ROWS).map((entry, index) => (
        <li key={index}>{children(entry)}</li>
      ))}
      {of.length > MAX_ROWS && <li class="detail">and {(of.length - MAX_ROWS).toLocaleString("en")} more</li>}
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
      {items.length === 0 && <p class="good">{isFiltered ? "None in what matches." : "✓ Nothing is wrong."}</p>}
      <Rows of={items}>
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
