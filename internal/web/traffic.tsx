// The dashboard's live traffic: the figures on a card, the panel of failing routes, and a route's last failures.
import type { JSX } from "preact";
import { count } from "../inspect/overview/wording.ts";
import type { Rates, RequestEntry, Traffic } from "../inspect/traffic/model.ts";
import { formatDuration, formatRate, formatShare } from "../inspect/traffic/wording.ts";
import type { Question } from "./choices.ts";
import { Link, Panel, Rows, type Selecting } from "./panel.tsx";

/** Lists the routes that have errors, the one with the most first. */
export function failingRoutes(traffic: Traffic | undefined): Rates[] {
  return traffic?.routes.filter(({ route, errorShare }) => route && errorShare > 0) ?? [];
}

/** Returns the figures of the routes and the backends that get requests, by id. */
export function ratesById(traffic: Traffic | undefined): Map<string, Rates> {
  const all = [...(traffic?.routes ?? []), ...(traffic?.backends ?? [])];
  return new Map(all.map((rates) => [rates.route ?? rates.backend ?? "", rates]));
}

/** Returns text such as "12/s, 3% errors". Where there are no errors, it has the latency instead. */
export function briefly({ requestsPerSecond, errorShare, p99Ms }: Rates): string {
  const rest = errorShare > 0 ? `${formatShare(errorShare)} errors` : `p99 ${formatDuration(p99Ms)}`;
  return `${formatRate(requestsPerSecond)}/s, ${rest}`;
}

/** All the figures of a route, a rule or a backend. */
export function Figures({ rates }: { readonly rates: Rates }): JSX.Element {
  const { requestsPerSecond, errorShare, clientErrorShare, p50Ms, p99Ms } = rates;
  return (
    <div>
      {formatRate(requestsPerSecond)}/s,{" "}
      <span class={errorShare > 0 ? "bad" : ""}>{formatShare(errorShare)} errors</span>, {formatShare(clientErrorShare)}{" "}
      4xx, p50 {formatDuration(p50Ms)}, p99 {formatDuration(p99Ms)}
    </div>
  );
}

/** The figures of all requests, and each failing route with its cause. */
export function TrafficPanel({ traffic, onSelect }: Selecting & { readonly traffic: Traffic }): JSX.Element {
  const { total, proxies, isSampled, gaps } = traffic;
  return (
    <Panel title="Traffic">
      <div>
        {total.requestsPerSecond > 0 ? <Figures rates={total} /> : "No requests."}
        <div class="detail">
          The last 10 s, on {count(proxies, "proxy")}
          {isSampled && ", estimated from a sample"}
        </div>
      </div>
      {gaps.map((gap) => (
        <p key={gap} class="warning">
          {gap}
        </p>
      ))}
      <Rows of={failingRoutes(traffic)} keyOf={({ route }) => route}>
        {(rates) => (
          <div class="problem">
            <Link id={rates.route ?? ""} onSelect={onSelect} />
            <p>
              {briefly(rates)}: {rates.cause}
            </p>
          </div>
        )}
      </Rows>
    </Panel>
  );
}

interface FailuresProps {
  readonly failures: readonly RequestEntry[];
  readonly onAsk: (question: Question) => void;
}

/** A route's last failures. Those that are alike share a line, so that the list keeps still while it is read. */
export function Failures({ failures, onAsk }: FailuresProps): JSX.Element {
  const keyOf = ({ method, url, status, cause }: RequestEntry): string => [url, method, status, cause].join(" ");
  const newest = new Map(failures.toReversed().map((failure) => [keyOf(failure), failure]));
  return (
    <Rows of={[...newest.values()].sort((a, b) => keyOf(a).localeCompare(keyOf(b)))} keyOf={keyOf}>
      {({ time, status, method, url, client, gateway, cause, failure }) => (
        <div class="failure">
          <button
            type="button"
            class="link"
            title="Explain this request"
            onClick={() => onAsk({ method, url, headers: [], from: client, gateway })}
          >
            {method} {url}
          </button>
          <div>
            <strong class={failure === "error" ? "bad" : "warning"}>{status || "No answer"}</strong> {cause}
          </div>
          <div class="detail">
            from {client}, at {new Date(time).toLocaleTimeString("en-GB")}
          </div>
        </div>
      )}
    </Rows>
  );
}
