// Keeps the last seconds of a replica's requests while someone asks for them. Asking about a Gateway has its proxies report, and
// they stop soon after the last question. Nothing is kept after that.
import { FLUSH_MS, type LoggedRequest } from "../../xds/logged-request.ts";
import type { LiveTraffic } from "../../xds/server/live-traffic.ts";
import { failureOf } from "./causes.ts";
import { type Coverage, WINDOW_MS } from "./model.ts";

/** How long a Gateway stays watched after a question. It is longer than any client's pause. */
const WATCH_MS = 15_000;

/** A rule's last failures outlast the window, so that rare ones can be looked at. */
const FAILURES_KEPT = { perRule: 10, rules: 2000 };

/** The most requests in the window. Proxies that keep to their sampling send less than half of this. */
const MAX_REQUESTS = 100_000;

/** The requests that came together from one proxy. */
export interface Batch {
  /** When they came, in milliseconds since the epoch, on a clock that never goes back. */
  readonly at: number;
  readonly requests: readonly LoggedRequest[];
}

interface Watch {
  readonly since: number;
  until: number;
  /** By Envoy's name for the rule, the one that failed last at the end. */
  readonly failures: Map<string, LoggedRequest[]>;
}

export const now = (): number => performance.timeOrigin + performance.now();

export class Recorder {
  /** By the Gateway's key. */
  readonly #watches = new Map<string, Watch>();
  /** The oldest first. */
  readonly #batches = new Set<Batch>();
  #requestCount = 0;
  #timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly traffic: LiveTraffic,
    private readonly watchMs = WATCH_MS,
  ) {
    traffic.requests.subscribe((requests) => this.#record(requests));
  }

  /** Has the proxies of these Gateways report, or go on reporting. Returns how far they do. */
  watch(gateways: ReadonlySet<string>): Coverage {
    const [time, count] = [now(), this.#watches.size];
    for (const gateway of gateways) {
      const watch = this.#watches.get(gateway) ?? { since: time, until: time, failures: new Map() };
      watch.until = time + this.watchMs;
      this.#watches.set(gateway, watch);
    }
    if (this.#watches.size > count) this.#announce();

    const feeds = this.traffic.watchedFeeds().filter(({ gateway }) => gateways.has(gateway));
    const unable = feeds.filter(({ canReport }) => !canReport);
    return {
      proxies: feeds.length - unable.length,
      isStarting: feeds.some(({ isStarting }) => isStarting),
      gaps: unable.map(
        ({ proxy }) => `Proxy ${proxy} is left out, since it has the bootstrap of an older Postern. Replace it.`,
      ),
    };
  }

  /** Lists the batches of these Gateways that came after a time, the oldest first. */
  batchesAfter(time: number, gateways: ReadonlySet<string>): Batch[] {
    return [...this.#batches].filter(({ at, requests }) => at > time && gateways.has(requests[0]?.gateway ?? ""));
  }

  /** Returns for how many seconds the window has a Gateway's requests. The proxies still hold the newest. */
  secondsOf(gateway: string): number {
    const since = this.#watches.get(gateway)?.since ?? 0;
    return Math.min(WINDOW_MS, Math.max(now() - since - FLUSH_MS / 2, FLUSH_MS)) / 1000;
  }

  /** Lists the last failures of each rule of these Gateways. */
  failures(gateways: ReadonlySet<string>): (readonly LoggedRequest[])[] {
    return [...gateways].flatMap((gateway) => [...(this.#watches.get(gateway)?.failures.values() ?? [])]);
  }

  #record(requests: readonly LoggedRequest[]): void {
    const failures = this.#watches.get(requests[0]?.gateway ?? "")?.failures;
    if (!failures) return;
    this.#batches.add({ at: now(), requests });
    this.#requestCount += requests.length;
    this.#dropOldBatches();

    for (const request of requests.filter(failureOf)) {
      const earlier = failures.get(request.route) ?? [];
      failures.delete(request.route);
      failures.set(request.route, [...earlier.slice(1 - FAILURES_KEPT.perRule), request]);
    }
    for (const rule of failures.keys()) {
      if (failures.size <= FAILURES_KEPT.rules) break;
      failures.delete(rule);
    }
  }

  #dropOldBatches(): void {
    const oldest = this.#watches.size > 0 ? now() - WINDOW_MS : Infinity;
    for (const batch of this.#batches) {
      if (batch.at > oldest && this.#requestCount <= MAX_REQUESTS) break;
      this.#batches.delete(batch);
      this.#requestCount -= batch.requests.length;
    }
  }

  #endUnaskedWatches(): void {
    const [time, count] = [now(), this.#watches.size];
    for (const [gateway, { until }] of this.#watches) if (until < time) this.#watches.delete(gateway);
    if (this.#watches.size < count) this.#announce();
    this.#dropOldBatches();
  }

  #announce(): void {
    this.traffic.watch(new Set(this.#watches.keys()));
    clearInterval(this.#timer);
    if (this.#watches.size > 0) this.#timer = setInterval(() => this.#endUnaskedWatches(), 1000).unref();
  }
}
