// Reads Postern's input from a cluster. It runs one reflector (a list and watch, as in client-go) for each kind, passes
// the objects on to the provider, and reports the health of the watches. It also decides when a change is applied.
// Single changes go through a queue in which namespaces take turns, so that a busy one cannot delay the others. What
// was missed during an outage is applied all together (catch-up.ts).
import { isDeepStrictEqual } from "node:util";
import type { Logger } from "pino";
import {
  combineLatest,
  defer,
  distinctUntilChanged,
  filter,
  finalize,
  map,
  type Observable,
  scan,
  startWith,
  tap,
} from "rxjs";
import type { TrafficPolicySpec } from "../../api/v1alpha1/traffic-policy.ts";
import type { Graph } from "../collection/graph.ts";
import type { KubeClient } from "../kube/client.ts";
import type { ApiResource, KubeObject } from "../kube/object.ts";
import { reflect, type ReflectorEvent, type Timing } from "../kube/reflector.ts";
import { isRoute } from "../object/ref.ts";
import { CatchUp } from "./catch-up.ts";
import { KIND_NAMES, KINDS } from "../table/kinds.ts";
import type { Sink, SourceHealth } from "./source.ts";
import { type KindHealth, logTransition, nextHealth, summarizeHealth } from "./watch-health.ts";

/**
 * Something to watch on the API server, with the callbacks that take its objects. They are as in `Sink`, for one kind.
 */
export interface Feed {
  readonly resource: ApiResource;
  put(object: KubeObject): void;
  remove(key: string): void;
  hasGeneration?(object: KubeObject): boolean | undefined;
}

/**
 * The pipeline's fair queue. `enqueue` runs a write in its namespace's turn,
 * and `dequeueAll` runs every queued write now.
 */
export type Intake = Pick<Graph, "enqueue" | "dequeueAll">;

/** Makes a feed into `sink` for each of these kinds. By default, they are those that are always watched. */
export function tableFeeds(sink: Sink, kinds = KIND_NAMES.filter((kind) => !("forIngresses" in KINDS[kind]))): Feed[] {
  return kinds.map((kind) => ({
    resource: KINDS[kind],
    put: (object) => sink.put(kind, object),
    remove: (key) => sink.remove(kind, key),
    hasGeneration: (object) => sink.hasGeneration?.(kind, object),
  }));
}

/** Splits a feed into one for each of these namespaces, so that Postern needs no right to read any other. */
export function perNamespace(namespaces: readonly string[], feed: Feed): Feed[] {
  if (!feed.resource.namespaced) return [feed];
  return [...new Set(namespaces)].map((namespace) => ({ ...feed, resource: { ...feed.resource, namespace } }));
}

/**
 * Runs the feeds for as long as the result is subscribed to. Emits their health at once, and then whenever it changes.
 * A feed has been given its objects before it is reported as synced.
 */
export function watchKubernetes(
  client: KubeClient,
  feeds: readonly Feed[],
  intake: Intake,
  log: Logger,
  timing?: Partial<Timing>,
): Observable<SourceHealth> {
  return defer(() => {
    const catchUp = new CatchUp<Feed>();
    // A change that still waits for its turn when the watches stop is dropped. Nothing would ever remove its object.
    let isStopped = false;
    const untilStopped: Intake = {
      enqueue: (namespace, bytes, write) =>
        intake.enqueue(namespace, bytes, () => {
          if (!isStopped) write();
        }),
      dequeueAll: () => intake.dequeueAll(),
    };
    const healths = feeds.map((feed) => {
      const isDefinitions = feed.resource.kind === "CustomResourceDefinition";
      const events = reflect(client, feed.resource, timing).pipe(
        tap(({ type }) => {
          // A new CRD may be one that another reflector is waiting for.
          if (isDefinitions && type === "changes") client.nudges.next();
        }),
      );
      return runFeed(events, feed, catchUp, untilStopped, log);
    });
    return combineLatest(healths).pipe(
      finalize(() => {
        isStopped = true;
        catchUp.stop();
      }),
    );
  }).pipe(
    map(summarizeHealth),
    distinctUntilChanged((a, b) => isDeepStrictEqual(a, b)),
  );
}

/** Passes one reflector's objects to its feed, and emits and logs the health of that watch. */
function runFeed(
  events: Observable<ReflectorEvent>,
  feed: Feed,
  catchUp: CatchUp<Feed>,
  intake: Intake,
  log: Logger,
): Observable<KindHealth> {
  const { kind } = feed.resource;
  const initial: KindHealth = { kind, state: "unsynced", reason: "the first list is under way" };
  let logged: KindHealth = initial;
  return events.pipe(
    tap((event) => {
      if (event.type === "changes") applyChanges(event, feed, catchUp, intake);
    }),
    filter((event) => event.type !== "changes"),
    scan((health, event) => nextHealth(health, event, feed.resource), initial as KindHealth),
    distinctUntilChanged((a, b) => isDeepStrictEqual(a, b)),
    tap((health) => {
      // A watch is stale while it fails, after it has listed at least once.
      if (health.state !== "stale") catchUp.regained(feed);
      else if (logged.state !== "stale") catchUp.lost(feed);
      logTransition(log, logged, health);
      logged = health;
    }),
    startWith(initial),
  );
}

/** Passes a reflector's changes to its feed: at once, in their namespace's turn, or when an outage is over. */
function applyChanges(
  { changed, removed, watched }: Extract<ReflectorEvent, { type: "changes" }>,
  feed: Feed,
  catchUp: CatchUp<Feed>,
  intake: Intake,
): void {
  const write = (): void => {
    for (const key of removed) feed.remove(key);
    for (const object of changed) feed.put(object);
  };
  // Only single changes take turns. A list, or what was missed while a watch was away, is applied whole.
  if (watched && !catchUp.holds(feed) && !mayCoverOtherNamespaces(watched)) {
    const isStatusOnly = removed.length === 0 && feed.hasGeneration?.(watched);
    intake.enqueue(watched.metadata.namespace ?? "", isStatusOnly ? 0 : costInBytes(watched), write);
    return;
  }
  catchUp.deliver(feed, () => {
    // The queued changes are older, so they must not be applied after these.
    intake.dequeueAll();
    write();
  });
}

/**
 * Whether the object is a TrafficPolicy on something other than a route, such as a Gateway, and so may cover other
 * namespaces' routes. A route that is created after such a policy must not be served before it,
 * so it cannot wait for a turn.
 */
function mayCoverOtherNamespaces(object: KubeObject): boolean {
  return policyTargets(object).some((target) => !isRoute(target));
}

/**
 * Estimates the cost of translating an object by its size. A policy counts once for each target, as each is
 * translated again. One with selectors counts as having the most targets that a policy can name.
 */
function costInBytes(object: KubeObject): number {
  const selects = object.kind === "TrafficPolicy" && !!(object.spec as TrafficPolicySpec).targetSelectors;
  return JSON.stringify(object).length * (selects ? 16 : Math.max(1, policyTargets(object).length));
}

/** The targets of a TrafficPolicy. Other kinds have none. */
function policyTargets({ kind, spec }: KubeObject): TrafficPolicySpec["targetRefs"] {
  if (kind !== "TrafficPolicy") return [];
  return (spec as Partial<TrafficPolicySpec>).targetRefs ?? [];
}
