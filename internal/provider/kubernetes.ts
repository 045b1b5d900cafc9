// The source that reads a cluster: one reflector for each kind.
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
import { ApiError } from "../kube/api-error.ts";
import type { KubeClient } from "../kube/client.ts";
import type { ApiResource, KubeObject } from "../kube/object.ts";
import { reflect, type ReflectorEvent, type Timing } from "../kube/reflector.ts";
import { CatchUp } from "./catch-up.ts";
import { KIND_NAMES, KINDS } from "./kinds.ts";
import type { KindTrouble, Sink, SourceHealth } from "./source.ts";

/** One watch, and where its objects go. */
export interface Feed {
  readonly resource: ApiResource;
  put(object: KubeObject): void;
  remove(key: string): void;
}

/** The graph that the feeds write to. */
export type Intake = Pick<Graph, "enqueue" | "dequeueAll">;

type KindHealth =
  | { readonly kind: string; readonly state: "current" | "absent" }
  | { readonly kind: string; readonly state: "unsynced" | "stale"; readonly reason: string };

/** A feed for each kind of the table. */
export function tableFeeds(sink: Sink): Feed[] {
  return KIND_NAMES.map((kind) => ({
    resource: KINDS[kind],
    put: (object) => sink.put(kind, object),
    remove: (key) => sink.remove(kind, key),
  }));
}

/** Splits a feed into one per namespace, which needs no right to read any other. */
export function within(namespaces: readonly string[], feed: Feed): Feed[] {
  if (!feed.resource.namespaced) return [feed];
  return [...new Set(namespaces)].map((namespace) => ({ ...feed, resource: { ...feed.resource, namespace } }));
}

/** Runs the feeds while subscribed. Emits at once, then on each change of health, after the objects that go with it. */
export function watchKubernetes(
  client: KubeClient,
  feeds: readonly Feed[],
  intake: Intake,
  log: Logger,
  timing?: Partial<Timing>,
): Observable<SourceHealth> {
  return defer(() => {
    const catchUp = new CatchUp<Feed>();
    const kinds = feeds.map((feed) => {
      const isDefinitions = feed.resource.kind === "CustomResourceDefinition";
      const events = reflect(client, feed.resource, timing).pipe(
        tap(({ type }) => isDefinitions && type === "changes" && client.nudges.next()),
      );
      return follow(events, feed, catchUp, intake, log);
    });
    return combineLatest(kinds).pipe(finalize(() => catchUp.stop()));
  }).pipe(
    map((kinds) => ({ unsynced: troubles(kinds, "unsynced"), stale: troubles(kinds, "stale") })),
    distinctUntilChanged((a, b) => isDeepStrictEqual(a, b)),
  );
}

function follow(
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
      if (event.type !== "changes") return;
      const { changed, removed, watched } = event;
      const write = (): void => {
        for (const key of removed) feed.remove(key);
        for (const object of changed) feed.put(object);
      };
      // A list, or what was missed while a watch was away, is applied whole. Only single changes take turns.
      if (watched && !catchUp.holds(feed) && !coversOtherNamespaces(watched))
        return intake.enqueue(watched.metadata.namespace ?? "", JSON.stringify(watched).length, write);
      catchUp.deliver(feed, () => {
        intake.dequeueAll();
        write();
      });
    }),
    filter((event) => event.type !== "changes"),
    scan((health, event) => nextHealth(health, event, feed.resource), initial as KindHealth),
    distinctUntilChanged((a, b) => isDeepStrictEqual(a, b)),
    tap((health) => {
      if (health.state !== "stale") catchUp.regained(feed);
      else if (logged.state !== "stale") catchUp.lost(feed);
      logTransition(log, logged, health);
      logged = health;
    }),
    startWith(initial),
  );
}

/** A route that is applied after such a policy must not be served before it, so the policy cannot wait for a turn. */
function coversOtherNamespaces({ kind, spec }: KubeObject): boolean {
  const { targetRefs = [] } = kind === "TrafficPolicy" ? (spec as Partial<TrafficPolicySpec>) : {};
  return targetRefs.some((target) => !target.kind.endsWith("Route"));
}

function nextHealth(
  { kind, state }: KindHealth,
  event: Exclude<ReflectorEvent, { type: "changes" }>,
  resource: ApiResource,
): KindHealth {
  if (event.type === "current") return { kind, state: event.served ? "current" : "absent" };
  return { kind, state: state === "unsynced" ? "unsynced" : "stale", reason: explain(event.error, resource) };
}

function troubles(kinds: readonly KindHealth[], state: "unsynced" | "stale"): KindTrouble[] {
  return kinds.flatMap((health) => (health.state === state ? [{ kind: health.kind, reason: health.reason }] : []));
}

function explain(error: NodeJS.ErrnoException, { group, plural, namespace }: ApiResource): string {
  // Failing to connect to each of a host's addresses gives an error with a code and no message.
  if (!(error instanceof ApiError)) return `cannot read from the API server: ${error.message || error.code}`;
  const name = group ? `${plural}.${group}` : plural;
  switch (error.status) {
    case 401:
      return "the API server does not accept Postern's credentials; renew them";
    case 403:
      return `${error.message}; grant list and watch on ${name} with ${namespace ? `a Role in ${namespace}` : "a ClusterRole"}`;
    default:
      return `the API server answered ${error.status}: ${error.message}`;
  }
}

function logTransition(log: Logger, before: KindHealth, now: KindHealth): void {
  const { kind } = now;
  switch (now.state) {
    case "unsynced":
      return log.warn({ kind, reason: now.reason }, "cannot read a kind, and serves nothing until it can");
    case "stale":
      return log.warn({ kind, reason: now.reason }, "cannot follow a kind, and serves what was last read");
    case "absent":
      return log.warn({ kind }, "a kind counts as empty until its CRD is installed");
    case "current":
      return log[before.state === "unsynced" ? "debug" : "info"]({ kind }, "following a kind");
  }
}
