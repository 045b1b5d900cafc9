// Runs OIDC discovery in the background for the issuers that TrafficPolicies name, so that translation makes no network
// call. The translator says which issuers it wants, and the answers come back to it as one more input, `table.issuers`.
import type { Logger } from "pino";
import { groupBy, mergeMap, Subject, type Subscription } from "rxjs";
import type { Collection } from "../collection/collection.ts";
import type { Input } from "../collection/input.ts";
import { backoffMs, jitter } from "../kube/backoff.ts";
import { type Issuer, issuerKey, type IssuerRequest, type WantedIssuer } from "../table/resources.ts";
import { discover } from "./discovery.ts";

/** The limit on one request, how often a good answer is refreshed, and the limits of the backoff after a failure. */
export const ISSUER_TIMING = { timeoutMs: 10_000, refreshMs: 15 * 60_000, firstMs: 1000, maxMs: 60_000 };

/**
 * How many requests one namespace may have in flight. Each has its own queue, so one namespace's unresponsive issuers
 * do not delay another's.
 */
export const PER_NAMESPACE = 4;

/** An issuer that some policy wants. Namespaces that make the same request share one. */
interface TrackedIssuer extends IssuerRequest {
  /** The namespaces whose policies want it. */
  readonly namespaces: Set<string>;
  /** The namespaces in whose queues it waits. The first queue to reach it makes the request for all. */
  readonly queuedIn: Set<string>;
  /** Aborted once no policy wants the issuer any more. */
  readonly dropped: AbortController;
  /** Whether a request should be made and has not been started yet. */
  isDue: boolean;
  /** How many requests in a row have failed. */
  failures: number;
  /** The last result: the endpoints that were last discovered, and the failure if the latest request failed. */
  last?: Issuer;
  /** Makes the issuer due again, for a refresh or a retry. */
  timer?: NodeJS.Timeout;
}

/**
 * Keeps `issuers` up to date for every issuer in `wanted`, until the result is unsubscribed.
 * A failure keeps the last endpoints.
 */
export function watchIssuers(
  wanted: Collection<WantedIssuer>,
  issuers: Input<Issuer>,
  log: Logger,
  timing = ISSUER_TIMING,
): Subscription {
  const tracked = new Map<string, TrackedIssuer>();
  const due = new Subject<{ namespace: string; issuer: TrackedIssuer }>();

  function enqueue(issuer: TrackedIssuer): void {
    for (const namespace of issuer.namespaces) {
      if (!issuer.isDue || issuer.queuedIn.has(namespace)) continue;
      issuer.queuedIn.add(namespace);
      due.next({ namespace, issuer });
    }
  }

  async function ask({ namespace, issuer }: { namespace: string; issuer: TrackedIssuer }): Promise<void> {
    const { url, dropped, last } = issuer;
    issuer.queuedIn.delete(namespace);
    if (!issuer.isDue || dropped.signal.aborted) return;
    issuer.isDue = false;
    const { endpoints = last?.endpoints, failure } = await discover(issuer, dropped.signal, timing.timeoutMs);
    if (dropped.signal.aborted) return;
    if (failure && failure !== last?.failure)
      log.warn({ issuer: url, failure }, "cannot ask an issuer, and will retry");
    issuer.last = { endpoints, failure };
    issuers.set(issuerKey(issuer), issuer.last);
    issuer.failures = failure ? issuer.failures + 1 : 0;
    const waitMs = failure ? backoffMs(timing, issuer.failures, undefined) : jitter(timing.refreshMs);
    issuer.timer = setTimeout(() => {
      issuer.isDue = true;
      enqueue(issuer);
    }, waitMs);
  }

  function drop(issuer: TrackedIssuer): void {
    issuer.dropped.abort();
    clearTimeout(issuer.timer);
    tracked.delete(issuerKey(issuer));
  }

  const subscription = due
    .pipe(
      groupBy(({ namespace }) => namespace),
      mergeMap((queue) => queue.pipe(mergeMap(ask, PER_NAMESPACE))),
    )
    .subscribe();
  subscription.add(
    wanted.watch().subscribe((batch) => {
      // A change's `value` is a wanted issuer that was added, and its `previous` one that was removed. Additions come
      // first, so an issuer that moves between namespaces is not forgotten.
      for (const { namespace, ...request } of batch.flatMap(({ value }) => value ?? [])) {
        const issuer = tracked.get(issuerKey(request)) ?? newTrackedIssuer(request);
        tracked.set(issuerKey(request), issuer);
        issuer.namespaces.add(namespace);
        enqueue(issuer);
      }
      for (const { namespace, ...request } of batch.flatMap(({ previous }) => previous ?? [])) {
        const issuer = tracked.get(issuerKey(request));
        issuer?.namespaces.delete(namespace);
        if (issuer?.namespaces.size !== 0) continue;
        drop(issuer);
        issuers.set(issuerKey(request), undefined);
      }
    }),
  );
  subscription.add(() => tracked.forEach(drop));
  return subscription;
}

function newTrackedIssuer(request: IssuerRequest): TrackedIssuer {
  return {
    ...request,
    namespaces: new Set(),
    queuedIn: new Set(),
    dropped: new AbortController(),
    isDue: true,
    failures: 0,
  };
}
