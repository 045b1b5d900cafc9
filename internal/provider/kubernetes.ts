// The source that reads a cluster: one reflector for each kind.
import { isDeepStrictEqual } from "node:util";
import type { Logger } from "pino";
import { combineLatest, distinctUntilChanged, filter, map, type Observable, scan, startWith, tap } from "rxjs";
import { ApiError, type KubeClient } from "../kube/client.ts";
import type { ApiResource } from "../kube/object.ts";
import { reflect, type ReflectorEvent, type Timing } from "../kube/reflector.ts";
import { KIND_NAMES, type KindName, KINDS } from "./kinds.ts";
import type { KindTrouble, Sink, SourceHealth } from "./source.ts";

type KindHealth =
  | { readonly kind: KindName; readonly state: "current" | "absent" }
  | { readonly kind: KindName; readonly state: "unsynced" | "stale"; readonly reason: string };

/** Fills the sink while subscribed. Emits at once, then on each change of health, after the objects that go with it. */
export function watchKubernetes(
  client: KubeClient,
  sink: Sink,
  log: Logger,
  timing?: Partial<Timing>,
): Observable<SourceHealth> {
  return combineLatest(
    KIND_NAMES.map((kind) => followKind(reflect(client, KINDS[kind], timing), kind, sink, log)),
  ).pipe(
    map((kinds) => ({ unsynced: troubles(kinds, "unsynced"), stale: troubles(kinds, "stale") })),
    distinctUntilChanged((a, b) => isDeepStrictEqual(a, b)),
  );
}

function followKind(
  events: Observable<ReflectorEvent>,
  kind: KindName,
  sink: Sink,
  log: Logger,
): Observable<KindHealth> {
  const initial: KindHealth = { kind, state: "unsynced", reason: "the first list is under way" };
  let logged: KindHealth = initial;
  return events.pipe(
    tap((event) => {
      if (event.type !== "changes") return;
      for (const key of event.removed) sink.remove(kind, key);
      for (const object of event.changed) sink.put(kind, object);
    }),
    filter((event) => event.type !== "changes"),
    scan(nextHealth, initial),
    distinctUntilChanged((a, b) => isDeepStrictEqual(a, b)),
    tap((health) => {
      logTransition(log, logged, health);
      logged = health;
    }),
    startWith(initial),
  );
}

function nextHealth({ kind, state }: KindHealth, event: Exclude<ReflectorEvent, { type: "changes" }>): KindHealth {
  if (event.type === "current") return { kind, state: event.served ? "current" : "absent" };
  return { kind, state: state === "unsynced" ? "unsynced" : "stale", reason: explain(event.error, KINDS[kind]) };
}

function troubles(kinds: readonly KindHealth[], state: "unsynced" | "stale"): KindTrouble[] {
  return kinds.flatMap((health) => (health.state === state ? [{ kind: health.kind, reason: health.reason }] : []));
}

function explain(error: NodeJS.ErrnoException, { group, plural }: ApiResource): string {
  // Failing to connect to each of a host's addresses gives an error with a code and no message.
  if (!(error instanceof ApiError)) return `cannot read from the API server: ${error.message || error.code}`;
  const name = group ? `${plural}.${group}` : plural;
  switch (error.status) {
    case 401:
      return "the API server does not accept Postern's credentials; renew them";
    case 403:
      return `${error.message}; grant list and watch on ${name} with a ClusterRole`;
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
