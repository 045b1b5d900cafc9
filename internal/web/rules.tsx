// Shows the rules of the selected route: for each its matches, where it sends requests, its traffic, and what applies to it.
import type { JSX } from "preact";
import type { RouteItem, Rule, RuleDetails } from "../inspect/overview/model.ts";
import { percentOf } from "../inspect/overview/wording.ts";
import type { Rates, Traffic } from "../inspect/traffic/model.ts";
import { Link, Rows, type Selecting } from "./panel.tsx";
import { usePolled } from "./poll.ts";
import { Figures } from "./traffic.tsx";

export function Rules({ route, traffic, onSelect }: Selecting & { route: RouteItem; traffic?: Traffic }): JSX.Element {
  const { value: details = [], failure } = usePolled<RuleDetails[]>("details", [["route", route.id]]);
  // A route with one rule has that rule's figures already.
  const ratesOf = ({ name }: Rule): Rates | undefined =>
    traffic?.rules.find((rates) => route.rules.length > 1 && rates.route === route.id && rates.rule === name);
  return (
    <>
      {failure && <p class="warning">What applies to them may be missing or out of date. {failure}</p>}
      <Rows of={route.rules}>
        {(rule) => (
          <div class="rule">
            <Written rule={rule} rates={ratesOf(rule)} onSelect={onSelect} />
            {details
              .filter(({ name }) => name === rule.name)
              .map((each, index) => (
                <Applied key={index} details={each} onSelect={onSelect} />
              ))}
          </div>
        )}
      </Rows>
    </>
  );
}

/** A rule's matches, the status if the proxy answers by itself, and its backendRefs (`shares`). */
function Written({ rule, rates, onSelect }: Selecting & { rule: Rule; rates?: Rates }): JSX.Element {
  return (
    <>
      <strong>Rule {rule.name}</strong>
      {rule.matches.map((match) => (
        <div key={match} class="detail">
          {match}
        </div>
      ))}
      {rates && <Figures rates={rates} />}
      {rule.answer && <div>answers {rule.answer}</div>}
      {rule.shares.map((share, index) => (
        <div key={index}>
          {percentOf(share, rule)} {rule.answer ? "in place of" : "to"} <Link id={share.backend} onSelect={onSelect} />
          {share.port && `:${share.port}`}
        </div>
      ))}
    </>
  );
}

function Applied({ details, onSelect }: Selecting & { details: RuleDetails }): JSX.Element | null {
  const { listeners, policies, facts } = details;
  if (policies.length + facts.length === 0) return null;
  return (
    <div class="applied">
      {listeners && <div class="detail">On {listeners.join("; ")}:</div>}
      {policies.map(({ id, isInherited }) => (
        <div key={id}>
          under <Link id={id} onSelect={onSelect} />
          {isInherited && ", whose own target is missing"}
        </div>
      ))}
      {facts.map((fact) => (
        <div key={fact}>{fact}</div>
      ))}
    </div>
  );
}
