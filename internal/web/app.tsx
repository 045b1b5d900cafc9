// The root component of the dashboard. It keeps the overview up to date, and draws the header, the banner for a lost
// connection, and the workspace below them. The overview is the server's list of Gateways, routes and backends, with
// their problems.
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { itemsIn, type Overview } from "../inspect/overview/model.ts";
import { count } from "../inspect/overview/wording.ts";
import { ExplainForm, type Question, useAnswer } from "./explain.tsx";
import { useLive } from "./live.ts";
import { Workspace } from "./workspace.tsx";

export function App(): JSX.Element {
  const { overview, version, failure } = useLive();
  // The request that the user has asked to have explained. It is explained again whenever `version` changes.
  const [question, setQuestion] = useState<Question>();
  const answer = useAnswer(question, version);
  const connection = overview ? "Live" : "Connecting";
  return (
    <div class={failure ? "app stale" : "app"}>
      <header class="top">
        <h1>
          <img src="icon.svg" alt="" />
          Postern
        </h1>
        <ExplainForm onAsk={setQuestion} />
        <div class="health" role="status">
          {overview && <Health overview={overview} />}
          <span class="connection">{failure ? "Disconnected" : connection}</span>
        </div>
      </header>
      {failure && (
        <p class="banner" role="alert">
          <strong>{overview ? "The connection is lost, so this may be out of date." : "No answer yet."}</strong>{" "}
          {failure} Trying again.
        </p>
      )}
      {overview && <Workspace overview={overview} answer={answer} onDismiss={() => setQuestion(undefined)} />}
    </div>
  );
}

/** The count of problems in the header. */
function Health({ overview }: { readonly overview: Overview }): JSX.Element {
  const total = itemsIn(overview).reduce((sum, { problems }) => sum + problems.length, 0);
  return (
    <span class={total > 0 ? "pill bad" : "pill good"}>{total > 0 ? count(total, "problem") : "No problems"}</span>
  );
}
