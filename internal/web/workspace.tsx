// The dashboard's main area: the toolbar, the graph and the side panel. It holds what the user has chosen, which is the
// filter, the page and the selected item.
import type { JSX } from "preact";
import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import { hasProblems, itemsIn, type Overview, troubledIn } from "../inspect/overview/model.ts";
import { Details } from "./details.tsx";
import { type Answer, Explanation } from "./explain.tsx";
import { Graph } from "./graph.tsx";
import { Problems } from "./panel.tsx";
import { Toolbar } from "./toolbar.tsx";
import { type Filter, filtered, pagesIn, viewOf } from "./view.ts";

interface Props {
  readonly overview: Overview;
  /** The explanation of a request, if the user has asked for one. */
  readonly answer?: Answer;
  /** Called when the user closes the explanation. */
  readonly onDismiss: () => void;
}

export function Workspace({ overview, answer, onDismiss }: Props): JSX.Element {
  const [filter, setFilter] = useState<Filter>({ search: "", onlyProblems: false });
  const [wantedPage, setPage] = useState(0);
  const [selected, setSelected] = useState<string>();
  const canvas = useRef<HTMLDivElement>(null);
  const aside = useRef<HTMLElement>(null);

  // The ids of the items that have a problem, or lead to one.
  const troubled = useMemo(() => troubledIn(overview), [overview]);
  const matching = useMemo(() => filtered(overview, filter), [overview, filter]);
  const page = Math.min(wantedPage, pagesIn(matching) - 1);
  // The ids of the items that the explained request passes.
  const path = useMemo(
    () => (answer instanceof Error ? [] : (answer ?? []).flatMap((journey) => journey.path)),
    [answer],
  );
  const view = useMemo(
    () => viewOf(overview, matching, page, troubled, path),
    [overview, matching, page, troubled, path],
  );

  /** Scrolls the last card that matches into view, and the side panel to its top. */
  const reveal = (selector: string): void => {
    [...(canvas.current?.querySelectorAll(selector) ?? [])].at(-1)?.scrollIntoView({ block: "nearest" });
    aside.current?.scrollTo(0, 0);
  };
  useEffect(() => canvas.current?.scrollTo(0, 0), [filter, page]);
  // The selected card has `aria-pressed`, and the cards on the request's path have `aria-current`.
  useEffect(() => reveal("[aria-pressed=true]"), [selected]);
  useEffect(() => reveal("[aria-current]"), [path.join()]);

  function refine(change: Partial<Filter>): void {
    setFilter({ ...filter, ...change });
    setPage(0);
  }

  return (
    <main onKeyDown={({ key }) => key === "Escape" && setSelected(undefined)}>
      <Toolbar filter={filter} matching={matching} page={page} onFilter={refine} onPage={setPage} />
      <aside ref={aside}>
        {selected && (
          <Details
            overview={overview}
            id={selected}
            onSelect={setSelected}
            onFocus={() => refine({ search: "", focus: selected })}
            onClose={() => setSelected(undefined)}
          />
        )}
        {answer && <Explanation answer={answer} onClose={onDismiss} />}
        <Problems
          items={itemsIn(matching).filter(hasProblems)}
          isFiltered={matching !== overview}
          onSelect={setSelected}
        />
      </aside>
      <div class="canvas" ref={canvas}>
        {view.gateways.length + view.routes.length === 0 ? (
          <p class="empty">{matching === overview ? "No Gateway is served." : "Nothing matches."}</p>
        ) : (
          <Graph overview={overview} view={view} selected={selected} path={path} onSelect={setSelected} />
        )}
      </div>
    </main>
  );
}
