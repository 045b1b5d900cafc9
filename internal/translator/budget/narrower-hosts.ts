// The hosts under each wildcard on each listener: those that would get a copy of a route with that wildcard.
import type { Collection } from "../../collection/collection.ts";
import { derive, type Read } from "../../collection/derive.ts";
import { expand, type Sources } from "../../collection/expand.ts";
import { Index } from "../../collection/index.ts";
import { type Amount, sum } from "../../collection/sum.ts";
import type { HttpRule } from "../../ir/http.ts";
import { compareText, type ObjectMeta } from "../../table/resources.ts";
import { covering, intersect } from "../hostnames.ts";
import { groupOf, type Host, routeHosts, rulesByListener } from "../hosts.ts";
import { matchesAll } from "../http/matches.ts";
import type { Route } from "../routes.ts";

export interface NarrowerHost {
  /** From `groupOf`, as are the wildcards. */
  readonly key: string;
  readonly wildcards: readonly string[];
  /** One of its own rules takes every request. It then needs copies only of protected routes, which may keep some from it. */
  readonly hasCatchAll: boolean;
  /** The creation of the oldest route that names its hostname, in milliseconds. */
  readonly since: number;
  /** That route's namespace, and how many older hostnames it has. */
  readonly namespace: string;
  readonly older: number;
  /** The same time among the routes that were never edited, since an edit may have added the hostname at any time. */
  readonly certainSince: number;
}

/** What of a route tells the age of its hostnames. Most edits leave it as it is. */
interface Naming extends Pick<ObjectMeta, "namespace" | "createdAt"> {
  readonly hostnames: readonly string[];
  readonly gateways: Route<HttpRule>["gateways"];
  readonly isEdited: boolean;
}

/** Later than any time. Unlike Infinity, it can be subtracted from itself. */
const NEVER = Number.MAX_SAFE_INTEGER;
const ALL = "";

export class NarrowerHosts {
  readonly #byGateway: Index<Host>;
  readonly #catchAlls: Collection<Host>;
  readonly #counts: Collection<number>;
  readonly #catchAllCounts: Collection<number>;
  readonly #routes: readonly Index<Naming>[];

  constructor(otherHosts: Sources<readonly Host[]>, routes: Sources<Route<HttpRule>>) {
    const all = expand<readonly Host[] | Route<HttpRule>, Host>(
      "requestedHosts",
      [...otherHosts, ...routes],
      (each) => ("rules" in each ? routeHosts(each) : each),
      keyOf,
    );
    const ones = (host: Host): Amount[] => wildcardsOver(host).map((wildcard) => [wildcard, 1]);
    this.#byGateway = new Index(all, ({ listener }) => listener.gateway);
    this.#catchAlls = expand("catchAllHosts", routes, catchAllHosts, keyOf);
    this.#counts = sum("narrowerHostCounts", [all], ones);
    this.#catchAllCounts = sum("catchAllCounts", [this.#catchAlls], ones);
    this.#routes = routes.map((source) => new Index(derive(`${source.name}Namings`, source, namingOf), () => ALL));
  }

  /** How many copies a route with that wildcard needs. */
  count(read: Read, wildcard: string, isProtected: boolean): number {
    return (
      (read.get(this.#counts, wildcard) ?? 0) - (isProtected ? 0 : (read.get(this.#catchAllCounts, wildcard) ?? 0))
    );
  }

  /** This reads every route, so it is only for a Gateway on which some copies do not fit. */
  list(read: Read, gateway: string): NarrowerHost[] {
    const oldest = new Map<string, Naming>();
    const certainSince = new Map<string, number>();
    for (const route of this.#routes.flatMap((index) => read.lookup(index, ALL))) {
      for (const hostname of route.gateways.includes(gateway) ? route.hostnames : []) {
        if (route.createdAt < (oldest.get(hostname)?.createdAt ?? NEVER)) oldest.set(hostname, route);
        if (!route.isEdited) certainSince.set(hostname, Math.min(certainSince.get(hostname) ?? NEVER, route.createdAt));
      }
    }
    const counts = new Map<string, number>();
    const owners = new Map<string, Pick<NarrowerHost, "since" | "namespace" | "older">>();
    for (const [hostname, { namespace, createdAt }] of [...oldest].sort(
      ([a, ofA], [b, ofB]) => ofA.createdAt - ofB.createdAt || compareText(a, b),
    )) {
      const older = counts.get(namespace) ?? 0;
      counts.set(namespace, older + 1);
      owners.set(hostname, { since: createdAt, namespace, older });
    }
    return read.lookup(this.#byGateway, gateway).map((host) => ({
      key: keyOf(host),
      wildcards: wildcardsOver(host),
      hasCatchAll: !!read.get(this.#catchAlls, keyOf(host)),
      ...(owners.get(host.hostname) ?? { since: NEVER, namespace: "", older: NEVER }),
      certainSince: certainSince.get(host.hostname) ?? NEVER,
    }));
  }
}

function namingOf({ metadata: { namespace, createdAt, generation }, hostnames, gateways }: Route<HttpRule>): Naming {
  return { namespace, createdAt, hostnames, gateways, isEdited: generation > 1 };
}

function keyOf({ listener, hostname }: Host): string {
  return groupOf(listener, hostname);
}

/** Up to the listener's own hostname, which stands for all wider ones. */
function wildcardsOver({ listener, hostname }: Host): string[] {
  const wider = covering(hostname).slice(1);
  return wider.slice(0, wider.indexOf(listener.hostname) + 1).map((wildcard) => groupOf(listener, wildcard));
}

function catchAllHosts(route: Route<HttpRule>): Host[] {
  return rulesByListener(route)
    .filter(({ rules }) => rules.some(({ match }) => matchesAll(match)))
    .flatMap(({ listener }) =>
      route.hostnames
        .filter((each) => intersect(each, listener.hostname) === each)
        .map((hostname) => ({ listener, hostname })),
    );
}
