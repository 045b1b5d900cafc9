// The dashboard's side panel for the selected item: its problems, its facts, and links to the items that it is
// connected to.
import type { ComponentChildren, JSX } from "preact";
import { backendsOf, type Item, itemsIn, type Overview, type Rule } from "../inspect/overview/model.ts";
import { describeBackend, describeListener, percentOf } from "../inspect/overview/wording.ts";
import { Link, Panel, Rows, type Selecting } from "./panel.tsx";

interface Props extends Selecting {
  readonly overview: Overview;
  /** The id of the selected item, which may have gone since. */
  readonly id: string;
  /** Narrows the graph to what this item is connected to. */
  readonly onFocus: () => void;
  readonly onClose: () => void;
}

export function Details({ overview, id, onSelect, onFocus, onClose }: Props): JSX.Element {
  const item = itemsIn(overview).find((other) => other.id === id);
  const facts = Object.entries(item ? factsOf(overview, item, onSelect) : {}).filter(([, value]) => value);
  return (
    <Panel title="Details" onClose={onClose}>
      <h3>{id}</h3>
      {item?.problems.map((problem) => (
        <p key={problem} class="problem">
          {problem}
        </p>
      ))}
      <dl>{facts.flatMap(([title, value]) => [<dt key={title}>{title}</dt>, <dd key={`${title}:`}>{value}</dd>])}</dl>
      {item ? (
        <button type="button" onClick={onFocus}>
          Show only what it touches
        </button>
      ) : (
        <p>There is no such object.</p>
      )}
    </Panel>
  );
}

/**
 * Returns the rows of the panel, by title. The item is of one kind, so most rows are empty, and those are not shown.
 */
function factsOf(overview: Overview, item: Item, onSelect: Selecting["onSelect"]): Record<string, ComponentChildren> {
  const { id } = item;
  const findIn = <T extends Item>(items: readonly T[]): T | undefined => items.find((other) => other === item);
  const link = (to: string | undefined): ComponentChildren => to && <Link id={to} onSelect={onSelect} />;
  const links = (to: readonly (string | Item)[] = []): ComponentChildren =>
    to.length > 0 && <Rows of={to}>{(other) => link(typeof other === "string" ? other : other.id)}</Rows>;
  const gateway = findIn(overview.gateways);
  const listener = findIn(overview.listeners);
  const route = findIn(overview.routes);
  const backend = findIn(overview.backends);
  const policy = findIn(overview.policies);
  const proxy = findIn(overview.proxies);
  const proxies = overview.proxies.filter((other) => other.gateway === id);
  return {
    File: item.place,
    Class: link(gateway?.class),
    Addresses: gateway?.addresses.join(", "),
    // A listener's `holder` is the Gateway or ListenerSet that defines it.
    "Part of": link(listener?.holder ?? (proxy ?? findIn(overview.listenerSets))?.gateway),
    Serves: listener && describeListener(listener),
    State: backend ? describeBackend(backend) : (listener ?? proxy)?.state,
    Replica: proxy?.replica,
    Parents: links(route?.listeners.length === 0 ? route.parents : []),
    Hostnames: route?.hostnames.join(", "),
    Proxies: proxies.length > 0 && (
      <Rows of={proxies}>
        {(other) => (
          <>
            {link(other.id)} {other.state}
          </>
        )}
      </Rows>
    ),
    Gateways: links(overview.gateways.filter((other) => other.class === id)),
    Listeners: links(
      route?.listeners ?? overview.listeners.filter((other) => [other.gateway, other.holder].includes(id)),
    ),
    Rules: route && <Rows of={route.rules}>{(rule) => <RuleFacts rule={rule} onSelect={onSelect} />}</Rows>,
    Routes: links(overview.routes.filter((other) => (backend ? backendsOf(other) : other.listeners).includes(id))),
    Settings: policy?.settings.join(", "),
    Targets: links(policy?.targets),
    Policies: links(overview.policies.filter(({ targets }) => targets.includes(id))),
  };
}

/**
 * Shows one rule of a route: its matches, the status if the proxy answers by itself, and its backendRefs (`shares`).
 */
function RuleFacts({ rule, onSelect }: Selecting & { readonly rule: Rule }): JSX.Element {
  return (
    <div class="rule">
      <strong>Rule {rule.name}</strong>
      {rule.matches.map((match) => (
        <div key={match} class="detail">
          {match}
        </div>
      ))}
      {rule.answer && <div>answers {rule.answer}</div>}
      {rule.shares.map((share, index) => (
        <div key={index}>
          {percentOf(share, rule)} {rule.answer ? "in place of" : "to"} <Link id={share.backend} onSelect={onSelect} />
          {share.port && `:${share.port}`}
        </div>
      ))}
    </div>
  );
}
