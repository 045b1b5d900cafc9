// The bar above the dashboard's graph: the search box, the filters, and the buttons that turn pages.
import type { JSX } from "preact";
import type { Overview } from "../inspect/overview/model.ts";
import { count } from "../inspect/overview/wording.ts";
import type { Choices, Choose } from "./choices.ts";
import { pagesIn } from "./view.ts";

interface Props {
  readonly choices: Choices;
  /** The part of the overview that passes the filter. */
  readonly matching: Overview;
  /** Counts from 0. */
  readonly page: number;
  readonly choose: Choose;
}

export function Toolbar({ choices, matching, page, choose }: Props): JSX.Element {
  const { search, onlyProblems, focus } = choices;
  const pages = pagesIn(matching);
  const refine: Choose = (change, amends) => choose({ ...change, page: 0 }, amends);
  // A button that is really disabled would lose the focus.
  const turner = (label: string, sign: string, to: number): JSX.Element => {
    const exists = to >= 0 && to < pages;
    return (
      <button type="button" aria-label={label} aria-disabled={!exists} onClick={() => exists && choose({ page: to })}>
        {sign}
      </button>
    );
  };
  return (
    <div class="toolbar">
      <input
        type="search"
        aria-label="Search"
        placeholder="Search names, hosts, ports and URLs"
        value={search}
        onInput={({ currentTarget }) => refine({ search: currentTarget.value }, search !== "")}
      />
      <label>
        <input
          type="checkbox"
          checked={onlyProblems}
          onChange={({ currentTarget }) => refine({ onlyProblems: currentTarget.checked })}
        />
        Only problems
      </label>
      {focus && (
        <button type="button" title="Show everything again" onClick={() => refine({ focus: undefined })}>
          Only {focus} ×
        </button>
      )}
      {pages > 1 && (
        <nav aria-label="Pages">
          {count(matching.routes.length, "route")}, page {page + 1} of {pages}
          {turner("Previous page", "‹", page - 1)}
          {turner("Next page", "›", page + 1)}
        </nav>
      )}
    </div>
  );
}
