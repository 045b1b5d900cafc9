// The bar above the dashboard's graph: the search box, the filters, and the buttons that turn pages.
import type { JSX } from "preact";
import type { Overview } from "../inspect/overview/model.ts";
import { count } from "../inspect/overview/wording.ts";
import { type Filter, pagesIn } from "./view.ts";

interface Props {
  readonly filter: Filter;
  /** The part of the overview that passes the filter. */
  readonly matching: Overview;
  /** Counts from 0. */
  readonly page: number;
  readonly onFilter: (change: Partial<Filter>) => void;
  readonly onPage: (page: number) => void;
}

export function Toolbar({ filter, matching, page, onFilter, onPage }: Props): JSX.Element {
  const pages = pagesIn(matching);
  return (
    <div class="toolbar">
      <input
        type="search"
        aria-label="Search"
        placeholder="Search names, hosts and paths"
        value={filter.search}
        onInput={({ currentTarget }) => onFilter({ search: currentTarget.value })}
      />
      <label>
        <input
          type="checkbox"
          checked={filter.onlyProblems}
          onChange={({ currentTarget }) => onFilter({ onlyProblems: currentTarget.checked })}
        />
        Only problems
      </label>
      {filter.focus && (
        <button type="button" title="Show everything again" onClick={() => onFilter({ focus: undefined })}>
          Only {filter.focus} ×
        </button>
      )}
      {pages > 1 && (
        <nav aria-label="Pages">
          {count(matching.routes.length, "route")}, page {page + 1} of {pages}
          <button type="button" aria-label="Previous page" disabled={page === 0} onClick={() => onPage(page - 1)}>
            ‹
          </button>
          <button type="button" aria-label="Next page" disabled={page + 1 === pages} onClick={() => onPage(page + 1)}>
            ›
          </button>
        </nav>
      )}
    </div>
  );
}
