// Finds the routes that take requests from another namespace's route, on a Gateway whose hostnames are `Shared`. The Gateway API
// allows that and has no status for it, so `check`, `diff` and `status` warn of it. It is worked out only when they ask.
import { partition, uniq, uniqBy } from "es-toolkit";
import { groupBy } from "../../collection/group-by.ts";
import { ACME_PREFIX, type HttpRule, nameOf, type Origin, type VirtualHost } from "../../ir/http.ts";
import { keyIn } from "../../ir/keys.ts";
import { Field } from "../../object/field.ts";
import { Problem } from "../../object/problem.ts";
import { type ObjectRef, refTo, titleOf } from "../../object/ref.ts";
import { DELEGATE_ANNOTATION } from "../../table/resources.ts";
import { carriesHttp, type ListenerRef, portNameOf, routeConfigurationOf } from "../../translator/gateway/listeners.ts";
import { ANY_HOST, coveringHostnames, intersect } from "../../translator/host/hostnames.ts";
import { MatchIndex } from "../../translator/host/match/match-index.ts";
import { matchKeys } from "../../translator/host/match/match-keys.ts";
import { mayOverlap, pathPrefixes } from "../../translator/host/match/overlap.ts";
import { delegationsIn, isWithin } from "../../translator/ownership/delegations.ts";
import { type Route, servedOn } from "../../translator/route/routes.ts";
import type { Translation } from "../../translator/translator.ts";
import { type Snapshot, valuesIn } from "../snapshot.ts";
import type { ProblemNote } from "./notes.ts";

/** The routes are those that users wrote, so one that was made from an Ingress is given as that Ingress. */
export interface Taking {
  readonly taker: ObjectRef;
  readonly from: ObjectRef;
  readonly hostname: string;
  /** The path prefix of the rule that takes them. Left out for a stream, whose connections cannot be delegated. */
  readonly prefix?: string;
}

/** A route on one listener, under one hostname that both have. */
interface Placement {
  readonly route: Route<unknown>;
  readonly listener: ListenerRef;
  readonly hostname: string;
  /** It is meant for the hosts that have no routes: it names no hostname, and is the Gateway owner's or its listener names none. */
  readonly isFallback: boolean;
}

type Subject = Snapshot & { readonly routes: Translation["routes"] };

export const TAKES_REQUESTS = "TakesRequests";

/** Returns a warning for each route that takes requests. It names the route that loses them. */
export function takenRequestNotes(subject: Subject): ProblemNote[] {
  return takings(subject).map((taking) => {
    const { taker, from, hostname } = taking;
    const message = `It takes requests for ${hostname === ANY_HOST ? "all hostnames" : hostname} from ${titleOf(from)}, which is in another namespace. ${remedyFor(taking)}`;
    return {
      ref: taker,
      problem: new Problem(Field.of(taker, "spec", "hostnames"), TAKES_REQUESTS, message, "warning"),
    };
  });
}

/** Says how to end the warning. */
export function remedyFor({ taker, prefix }: Taking): string {
  if (!prefix) return "Use another hostname, unless that is meant.";
  return `If that is meant, have that route's owner give it the annotation ${DELEGATE_ANNOTATION}: ${prefix}=${taker.namespace}. Otherwise use another hostname.`;
}

/** Returns one taking for each pair of routes. */
export function takings({ ir, routes }: Subject): Taking[] {
  const isShared = (gateway: string): boolean =>
    (ir.gateways.get(gateway)?.config.hostnames?.ownership ?? "Shared") === "Shared";
  const placements = Object.values(routes)
    .flatMap((ofKind) => valuesIn<Route<unknown>>(ofKind))
    // The routes that Postern adds for an Ingress controller are no tenant's.
    .filter(({ metadata }) => metadata.source?.kind !== "ProxyConfig")
    .flatMap(placementsOf)
    .filter(({ listener }) => isShared(listener.gateway));
  const placeOf = ({ gateway, port }: ListenerRef, hostname: string): string => keyIn(gateway, port, hostname);
  const byPlace = groupBy(placements, ({ listener, hostname }) => placeOf(listener, hostname));
  const hosts = new Map(
    valuesIn(ir.virtualHosts).map((host) => [keyIn(host.gateway, host.routeConfiguration, host.hostname), host]),
  );

  const found = [...byPlace.values()].flatMap((here): Taking[] => {
    const { listener, hostname } = here[0] as Placement;
    // Without the routes here, the requests would go to those of a wider hostname, on any listener of the port.
    const covering = coveringHostnames(hostname)
      .flatMap((wider) => byPlace.get(placeOf(listener, wider)) ?? [])
      .filter((each) => !each.isFallback || each.hostname === hostname);
    if (covering.every(({ route }) => route.metadata.namespace === here[0]?.route.metadata.namespace)) return [];

    const [http, streams] = partition(covering, (each) => carriesHttp(each.listener));
    const routeConfigurations = uniq(here.map((each) => routeConfigurationOf(each.listener)));
    const chosen = ir.tcpProxies.get(keyIn(listener.gateway, `${portNameOf(listener)}/${hostname}`))?.origin;
    return [
      ...routeConfigurations
        .flatMap((name) => hosts.get(keyIn(listener.gateway, name, hostname)) ?? [])
        .flatMap((host) => (host.misdirected ? [] : takenOnHost(host, here, http, streams))),
      ...takenByStream(chosen, here, covering),
    ];
  });
  return uniqBy(found, ({ taker, from }) => `${titleOf(taker)} ${titleOf(from)}`);
}

function placementsOf(route: Route<unknown>): Placement[] {
  return route.listeners.flatMap((listener) =>
    route.hostnames.flatMap((written) => {
      const hostname = intersect(written, listener.hostname);
      const isFallback =
        hostname === ANY_HOST || (written === ANY_HOST && route.metadata.namespace === listener.gatewayNamespace);
      return hostname ? { route, listener, hostname, isFallback } : [];
    }),
  );
}

function asWritten({ kind, metadata }: Route<unknown>): ObjectRef {
  return metadata.source ?? refTo(kind, metadata);
}

function placementsByTitle(placements: readonly Placement[]): (origin: Origin | undefined) => Placement | undefined {
  const byTitle = new Map(placements.map((each) => [titleOf(refTo(each.route.kind, each.route.metadata)), each]));
  return (origin) => origin && byTitle.get(titleOf(origin));
}

/** A stream has one route, which takes all its connections. */
function takenByStream(
  chosen: Origin | undefined,
  here: readonly Placement[],
  covering: readonly Placement[],
): Taking[] {
  const taker = placementsByTitle(here)(chosen);
  const loser = covering.find(({ route }) => route.metadata.namespace !== chosen?.namespace);
  return taker && loser
    ? [{ taker: asWritten(taker.route), from: asWritten(loser.route), hostname: taker.hostname }]
    : [];
}

/** Compares each rule of the host with the other namespaces' rules that do not come before it. */
function takenOnHost(
  { rules, hostname }: VirtualHost,
  here: readonly Placement[],
  http: readonly Placement[],
  streams: readonly Placement[],
): Taking[] {
  const others = http.flatMap(({ route, listener }) =>
    (servedOn(route, listener).rules as readonly HttpRule[])
      // An Ingress answers for the paths of its host that nobody has.
      .filter(({ action }) => !route.metadata.source || action.type !== "respond")
      .map(({ origin, match, ranksAs = match }) => ({ route, rule: { origin, match: ranksAs } })),
  );
  const index = new MatchIndex(others, ({ rule }) => matchKeys(rule.match));
  const inNamespace = index.groupedBy(({ route }) => route.metadata.namespace);
  const ofRule = index.groupedBy(({ rule }) => nameOf(rule.origin));
  const placementOf = placementsByTitle(here);

  // A protected rule that keeps its requests from a newer one takes nothing.
  const kept = new Set(
    rules.flatMap(({ origin, yieldsTo = [] }) => yieldsTo.map((older) => keyIn(nameOf(older.origin), nameOf(origin)))),
  );

  let later = index.all;
  return rules.flatMap(({ origin, match: widened, ranksAs: match = widened, readAs }) => {
    later &= ~ofRule(nameOf(origin));
    const taker = placementOf(origin);
    // A rule with `readAs` is a copy that Postern made for the spellings of another rule's path.
    if (!taker || readAs || match.path.value.startsWith(ACME_PREFIX)) return [];
    const loses = ({ route, rule }: (typeof others)[number]): boolean => {
      if (kept.has(keyIn(nameOf(origin), nameOf(rule.origin)))) return false;
      const delegated = delegationsIn(route.metadata.delegations).filter(
        ({ namespace }) => namespace === origin.namespace,
      );
      return (
        mayOverlap(match, rule.match) &&
        !isWithin(
          delegated.map(({ prefix }) => prefix),
          match.path,
        )
      );
    };
    const loser =
      [...index.in(index.related(matchKeys(match), later & ~inNamespace(origin.namespace)))].find(loses) ??
      streams.find(({ route }) => route.metadata.namespace !== origin.namespace);
    return loser
      ? {
          taker: asWritten(taker.route),
          from: asWritten(loser.route),
          hostname,
          prefix: pathPrefixes(match).at(-1) || "/",
        }
      : [];
  });
}
