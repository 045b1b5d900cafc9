// The dashboard's side panel for the selected item: its problems, its traffic, its facts, and links to the items that it is
// connected to.
import type { ComponentChildren, JSX } from "preact";
import { backendsOf, hasProblems, type Item, itemsIn, type Overview } from "../inspect/overview/model.ts";
import { describeBackend, describeListener, describeRulesNamed } from "../inspect/overview/wording.ts";
import type { PageTraffic } from "../inspect/traffic/model.ts";
import type { Question } from "./choices.ts";
import { Link, Panel, Rows, type Selecting } from "./panel.tsx";
import { Rules } from "./rules.tsx";
import { Failures, Figures, ratesById } from "./traffic.tsx";

interface Props extends Selecting {
  readonly overview: Overview;
  /** The id of the selected item, which may have gone since. */
  readonly id: string;
  readonly traffic?: PageTraffic;
  readonly onAsk: (question: Question) => void;
  /** Narrows the graph to what this item is connected to. */
  readonly onFocus: () => void;
  readonly onClose: () => void;
}

export function Details(props: Props): JSX.Element {
  const { overview, id, onFocus, onClose } = props;
  const item = itemsIn(overview).find((other) => other.id === id);
  const facts = Object.entries(item ? factsOf(props, item) : {}).filter(([, value]) => value);
  return (
    <Panel title="Details" subject={id} onClose={onClose}>
      <h3>{id}</h3>
      {item?.problems.map((problem) => (
        <p key={problem} class="problem">
          {problem}
        </p>
      ))}
      <dl key={id}>
        {facts.flatMap(([title, value]) => [<dt key={title}>{title}</dt>, <dd key={`${title}:`}>{value}</dd>])}
      </dl>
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
function factsOf({ overview, traffic, onSelect, onAsk }: Props, item: Item): Record<string, ComponentChildren> {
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
  const rates = ratesById(traffic).get(id);
  // The traffic may still be that of the route that was selected before.
  const failures = traffic?.failures.filter((failure) => failure.route === id) ?? [];
  const policies = overview.policies.filter(({ targets }) => targets.includes(id));
  // The rules of such a route say which TrafficPolicies really apply.
  const hasRuleDetails = !!route && ["HTTPRoute", "GRPCRoute"].includes(route.kind);
  return {
    Traffic: rates && <Figures rates={rates} />,
    Failures: failures.length > 0 && <Failures failures={failures} onAsk={onAsk} />,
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
    Rules: route && <Rules route={route} traffic={traffic} onSelect={onSelect} />,
    Routes: links(overview.routes.filter((other) => (backend ? backendsOf(other) : other.listeners).includes(id))),
    Settings: policy?.settings.join(", "),
    Targets: policy && (
      <Rows of={policy.targets}>
        {(target) => (
          <>
            {link(target)}
            {describeRulesNamed(policy, target)}
          </>
        )}
      </Rows>
    ),
    Policies: !hasRuleDetails && links(policies.filter((each) => !hasProblems(each))),
    "Policies with problems": links(policies.filter(hasProblems)),
  };
}
