// The dashboard's main area: the toolbar, the graph and the side panel. It works out what to draw from the user's choices.
import type { JSX } from "preact";
import { useEffect, useMemo, useRef } from "preact/hooks";
import { hasProblems, itemsIn, type Overview, troubledIn } from "../inspect/overview/model.ts";
import type { PageTraffic } from "../inspect/traffic/model.ts";
import type { Choices, Choose } from "./choices.ts";
import { Details } from "./details.tsx";
import { Explanation, useAnswer } from "./explain.tsx";
import { Graph } from "./graph.tsx";
import { Problems } from "./panel.tsx";
import { usePolled } from "./poll.ts";
import { itemsMatching, urlsOf } from "./search.ts";
import { Toolbar } from "./toolbar.tsx";
import { failingRoutes, TrafficPanel } from "./traffic.tsx";
import { filtered, pagesIn, viewOf } from "./view.ts";

interface Props {
  readonly overview: Overview;
  readonly traffic?: PageTraffic;
  /** Why the traffic cannot be had, although the overview can. */
  readonly whyNoTraffic?: string;
  readonly choices: Choices;
  readonly choose: Choose;
}

export function Workspace({ overview, traffic, whyNoTraffic, choices, choose }: Props): JSX.Element {
  const { search, onlyProblems, focus, selected, question } = choices;
  const canvas = useRef<HTMLDivElement>(null);
  const answer = useAnswer(question);
  const found = useFound(overview, search);

  // The rates change every second, and which routes fail changes seldom. Only the latter lays the graph out again.
  const failingIds = failingRoutes(traffic).flatMap(({ route }) => route ?? []);
  const failing = useMemo(() => new Set(failingIds), [failingIds.toSorted().join()]);
  // The ids of the items that fail, have a problem, or lead to one.
  const troubled = useMemo(() => new Set([...troubledIn(overview), ...failing]), [overview, failing]);
  const matching = useMemo(
    () => filtered(overview, { found, focus, failing: onlyProblems ? failing : undefined }),
    [overview, found, focus, onlyProblems && failing],
  );
  const page = Math.min(choices.page, pagesIn(matching) - 1);
  // The ids of the items that the explained request passes.
  const path = useMemo(() => answer.value?.flatMap((journey) => journey.path) ?? [], [answer.value]);
  const view = useMemo(
    () => viewOf(overview, matching, page, troubled, selected && matching === overview ? [...path, selected] : path),
    [overview, matching, page, troubled, path, selected],
  );

  /** Scrolls the last card that matches into view. */
  const reveal = (selector: string): void =>
    [...(canvas.current?.querySelectorAll(selector) ?? [])].at(-1)?.scrollIntoView({ block: "nearest" });
  useEffect(() => canvas.current?.scrollTo(0, 0), [search, onlyProblems, focus, page]);
  // The selected card has `aria-pressed`, and the cards on the request's path have `aria-current`.
  useEffect(() => reveal("[aria-pressed=true]"), [selected]);
  useEffect(() => reveal("[aria-current]"), [path.join()]);

  const select = (id: string): void => choose({ selected: id });
  function deselect(): void {
    canvas.current?.querySelector<HTMLElement>("[aria-pressed=true]")?.focus();
    choose({ selected: undefined });
  }

  return (
    <main onKeyDown={({ key }) => key === "Escape" && selected && deselect()}>
      <Toolbar choices={choices} matching={matching} page={page} choose={choose} />
      <aside>
        {question && (
          <Explanation question={question} answer={answer} onClose={() => choose({ question: undefined })} />
        )}
        {selected && (
          <Details
            overview={overview}
            id={selected}
            traffic={traffic}
            onSelect={select}
            onAsk={(asked) => choose({ question: asked })}
            onFocus={() => choose({ search: "", focus: selected, page: 0 })}
            onClose={deselect}
          />
        )}
        {whyNoTraffic && <p class="panel warning">The traffic is not shown. {whyNoTraffic}</p>}
        {!!traffic && traffic.proxies + traffic.gaps.length > 0 && <TrafficPanel traffic={traffic} onSelect={select} />}
        <Problems items={itemsIn(matching).filter(hasProblems)} isFiltered={matching !== overview} onSelect={select} />
      </aside>
      <div class="canvas" ref={canvas}>
        {view.gateways.length + view.routes.length === 0 ? (
          <p class="empty">{matching === overview ? "No Gateway is served." : "Nothing matches."}</p>
        ) : (
          <Graph overview={overview} view={view} traffic={traffic} selected={selected} path={path} onSelect={select} />
        )}
      </div>
    </main>
  );
}

/** Returns the ids of the items that match the search, or undefined if there is none. Only the server can route a URL. */
function useFound(overview: Overview, search: string): ReadonlySet<string> | undefined {
  const urls = urlsOf(search, overview);
  const { value: serving } = usePolled<string[]>("serving", urls);
  return useMemo(() => {
    if (urls) return new Set(serving);
    return search.trim() ? itemsMatching(overview, search) : undefined;
  }, [overview, search, serving]);
}
