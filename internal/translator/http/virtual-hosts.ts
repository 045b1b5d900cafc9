// Gathers the rules of many routes into one ordered list per host. A change reruns only the hosts that it covers.
import type { Collection } from "../../collection/collection.ts";
import { derive, type Read } from "../../collection/derive.ts";
import { expand } from "../../collection/expand.ts";
import { Index } from "../../collection/index.ts";
import { keyIn } from "../../ir/gateway.ts";
import { answerAll, type HttpRule, type Origin, type VirtualHost } from "../../ir/http.ts";
import { keyOf, type ObjectMeta, oldestFirst } from "../../table/resources.ts";
import type { CheckedGateway } from "../gateways.ts";
import { covering, intersect } from "../hostnames.ts";
import { type Parent, type ParentListener, routeConfigurationOf } from "../listeners.ts";
import type { Route } from "../routes.ts";
import { byPrecedence } from "./matches.ts";
import { redirectsFrom } from "./redirect.ts";

/** A hostname that needs a virtual host in a listener's route configuration. */
interface Host {
  readonly listener: ParentListener;
  readonly hostname: string;
}

/** A listener's claim to its hostname on its port. It holds even if the listener is refused. */
interface Owner extends Pick<ParentListener, "gateway" | "port" | "hostname" | "name"> {
  readonly refused: boolean;
  readonly ruleMetrics: boolean;
}

/** A route's rules on one listener, under one of the route's own hostnames. */
interface Entry {
  readonly group: string;
  readonly id: string;
  readonly route: ObjectMeta;
  readonly rules: readonly HttpRule[];
}

export function virtualHostCollection(
  gateways: Collection<CheckedGateway>,
  parents: Collection<Parent>,
  routes: Collection<Route<HttpRule>>,
): Collection<VirtualHost> {
  const owners = expand("hostOwners", [gateways], ownersOf, ({ gateway, port, hostname }) =>
    keyIn(gateway, port, hostname),
  );
  const entries = expand("hostEntries", [routes], entriesOf, ({ group, id }) => keyIn(group, id));
  const entriesByHostname = new Index(entries, ({ group }) => group);
  const hosts = expand<Parent | Route<HttpRule>, Host>(
    "hosts",
    [parents, routes],
    (each) => ("rules" in each ? routeHosts(each) : listenerHosts(each)),
    ({ listener, hostname }) => keyIn(listener.gateway, listener.name, hostname),
  );

  function build({ listener, hostname }: Host, read: Read, rulesOf: () => HttpRule[]): VirtualHost | undefined {
    const { gateway, port } = listener;
    const owner = covering(hostname)
      .map((each) => read.get(owners, keyIn(gateway, port, each)))
      .find((each) => each !== undefined);
    if (!owner) return undefined;
    const host = {
      gateway,
      routeConfiguration: routeConfigurationOf(listener),
      hostname,
      ruleMetrics: owner.ruleMetrics,
    };

    if (owner.name !== listener.name) {
      // Over HTTP the owner has this host in the same route configuration. Over HTTPS the client has reused a
      // connection that was made for another name, and 421 tells it to open a new one.
      return listener.protocol === "HTTPS" ? { ...host, rules: [answerAll(originOf(owner), 421)] } : undefined;
    }
    return { ...host, rules: owner.refused ? [answerAll(originOf(listener), 500)] : rulesOf() };
  }

  return derive(
    "virtualHosts",
    hosts,
    (host, read) => build(host, read, () => gatherRules(host, read, entriesByHostname)),
    (host, read) => build(host, read, () => [answerAll(originOf(host.listener), 500)]),
  );
}

/**
 * Envoy picks one virtual host and never falls back, so each also gets the rules of the wider hostnames that cover it.
 * The spec ranks by the route's own hostname first, then by match, then by the route's age.
 */
function gatherRules({ listener, hostname }: Host, read: Read, entriesByHostname: Index<Entry>): HttpRule[] {
  const seen = new Set<string>();
  return covering(hostname)
    .flatMap((each) =>
      read
        .lookup(entriesByHostname, keyIn(listener.gateway, listener.name, each))
        // A route with several hostnames that cover this one counts under the most specific.
        .filter(({ id }) => !seen.has(id) && seen.add(id))
        .sort((a, b) => oldestFirst(a.route, b.route))
        .flatMap((entry) => entry.rules)
        .sort((a, b) => byPrecedence(a.match, b.match)),
    )
    .flatMap((rule) => (rule.action.type === "redirect" ? redirectsFrom(listener, rule, rule.action) : rule));
}

function carriesHttp({ protocol }: ParentListener): boolean {
  return protocol === "HTTP" || protocol === "HTTPS";
}

function ownersOf({ listeners, config }: CheckedGateway): Owner[] {
  return listeners
    .filter((listener) => carriesHttp(listener) && !listener.conflict)
    .map(({ gateway, port, hostname, name, refusal }) => ({
      gateway,
      port,
      hostname,
      name,
      refused: !!refusal,
      ruleMetrics: !!config.metrics?.perRoute,
    }));
}

/** A listener holds its own hostname even with no routes, so that its requests never reach another listener's. */
function listenerHosts({ listeners }: Parent): Host[] {
  return listeners
    .filter(carriesHttp)
    .flatMap((listener) =>
      listeners
        .filter((other) => other === listener || (listener.protocol === "HTTPS" && other.port === listener.port))
        .map(({ hostname }) => ({ listener, hostname })),
    );
}

function routeHosts({ listeners, hostnames }: Route<HttpRule>): Host[] {
  return listeners.flatMap((listener) =>
    hostnames.flatMap((each) => intersect(each, listener.hostname) ?? []).map((hostname) => ({ listener, hostname })),
  );
}

function entriesOf({ kind, metadata, listeners, hostnames, rules }: Route<HttpRule>): Entry[] {
  const id = `${kind}/${keyOf(metadata)}`;
  return listeners.flatMap(({ gateway, name }) =>
    hostnames.map((hostname) => ({ group: keyIn(gateway, name, hostname), id, route: metadata, rules })),
  );
}

function originOf({ gateway, name }: Pick<Owner, "gateway" | "name">): Origin {
  return { kind: "Gateway", object: gateway, section: name };
}
