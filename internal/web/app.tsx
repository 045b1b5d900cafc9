// The root component of the dashboard. It keeps the overview and the traffic up to date, and draws the header, the banner for a
// lost connection, and the workspace below them. The overview is the server's list of Gateways, routes and backends, with
// their problems.
import type { JSX } from "preact";
import { itemsIn, type Overview } from "../inspect/overview/model.ts";
import { count } from "../inspect/overview/wording.ts";
import type { PageTraffic } from "../inspect/traffic/model.ts";
import { useChoices } from "./choices.ts";
import { ExplainForm } from "./explain.tsx";
import { useKeptFocus } from "./focus.ts";
import { useLive } from "./live.ts";
import { usePolled } from "./poll.ts";
import { failingRoutes } from "./traffic.tsx";
import { Workspace } from "./workspace.tsx";

export function App(): JSX.Element {
  const { value: overview, failure } = useLive();
  const [choices, choose] = useChoices();
  const keepsEarlier = true;
  const rates = usePolled<PageTraffic>("rates", [["route", choices.selected ?? ""]], keepsEarlier);
  // Old rates would pass for those of now.
  const traffic = rates.failure ? undefined : rates.value;
  useKeptFocus();
  const connection = overview ? "Live" : "Connecting";
  return (
    <div class={failure ? "app stale" : "app"}>
      <header class="top">
        <h1>
          <img src="icon.svg" alt="" />
          Postern
        </h1>
        <ExplainForm question={choices.question} onAsk={(question) => choose({ question })} />
        <div class="health" role="status">
          {overview && <Health overview={overview} traffic={traffic} />}
          <span class="connection">{failure ? "Disconnected" : connection}</span>
        </div>
      </header>
      {failure && (
        <p class="banner" role="alert">
          <strong>{overview ? "The connection is lost, so this may be out of date." : "No answer yet."}</strong>{" "}
          {failure} Trying again.
        </p>
      )}
      {overview && (
        <Workspace {...{ overview, traffic, choices, choose }} whyNoTraffic={failure ? undefined : rates.failure} />
      )}
    </div>
  );
}

/** The counts of problems and of failing routes in the header. */
function Health({ overview, traffic }: { readonly overview: Overview; readonly traffic?: PageTraffic }): JSX.Element {
  const total = itemsIn(overview).reduce((sum, { problems }) => sum + problems.length, 0);
  const failing = failingRoutes(traffic).length;
  const parts = [total > 0 && count(total, "problem"), failing > 0 && `${count(failing, "route")} failing`].filter(
    Boolean,
  );
  return <span class={parts.length > 0 ? "pill bad" : "pill good"}>{parts.join(", ") || "No problems"}</span>;
}
