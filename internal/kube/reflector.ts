// Follows one kind on the API server, like client-go's Reflector: it lists the kind, watches from the list's
// resourceVersion, and lists again only when the server no longer has that version. It keeps no objects itself, but
// emits their changes, and says whether it is up to date. It retries every failure,
// and copes with a CRD that comes and goes.
import { setTimeout as sleep } from "node:timers/promises";
import { Observable } from "rxjs";
import { keyOf } from "../object/ref.ts";
import { hasStatus, retryAfterMs } from "./api-error.ts";
import { type BackoffLimits, backoffMs, jitter } from "./backoff.ts";
import type { KubeClient, WatchEvent } from "./client.ts";
import { type ApiResource, apiVersionsOf, type KubeObject } from "./object.ts";

/** What a reflector emits. */
export type ReflectorEvent =
  /** Objects that were added or changed, and the `keyOf` of those that were removed. Apply them together. */
  | {
      readonly type: "changes";
      readonly changed: readonly KubeObject[];
      readonly removed: readonly string[];
      /** The one object that was changed or removed, if this comes from a watch and not from a list. */
      readonly watched?: KubeObject;
    }
  /** The changes so far add up to the server's state. A kind that is not served has no objects. */
  | { readonly type: "current"; readonly served: boolean }
  /** An attempt failed, and what was emitted may be out of date until the next "current". */
  | { readonly type: "failed"; readonly error: Error; readonly retryInMs: number };

/** A reflector's waits and deadlines. Tests shorten them. */
export interface Timing {
  readonly backoff: BackoffLimits;
  /** The server is asked to end each watch after half to all of this. */
  readonly watchSeconds: number;
  /** A watch that outlives its time by this much is on a dead connection. */
  readonly graceMs: number;
  /** A watch that brings no news counts as working once it has been open this long. */
  readonly settleMs: number;
  /** How soon to look again for a kind that is not served. The wait grows to twenty times this. */
  readonly pollMs: number;
}

const TIMING: Timing = {
  backoff: { firstMs: 500, maxMs: 30_000 },
  watchSeconds: 60,
  graceMs: 10_000,
  settleMs: 1000,
  pollMs: 3000,
};

/**
 * Follows a resource for as long as the result is subscribed to. It never errors or completes. Unsubscribing ends its
 * request or wait at once.
 */
export function reflect(
  client: KubeClient,
  resource: ApiResource,
  timing: Partial<Timing> = {},
): Observable<ReflectorEvent> {
  return new Observable((subscriber) => {
    const stop = new AbortController();
    const emit = (event: ReflectorEvent): void => subscriber.next(event);
    const reflector = new Reflector(client, resource, { ...TIMING, ...timing }, emit, stop.signal);
    subscriber.add(client.nudges.subscribe(() => reflector.retrySoon()));
    void reflector.run();
    return () => stop.abort();
  });
}

/** Where the next watch starts. */
interface Position {
  readonly apiVersion: string;
  resourceVersion: string;
  /** Whether a watch has worked since the list. */
  hasWatched: boolean;
}

class Reflector {
  /** The `objectVersion` of each object that the subscriber has been given, by key. A new list is compared with it. */
  private known = new Map<string, string>();
  /** Undefined if a list must come before the next watch. */
  private position?: Position;
  /** What was last reported. Undefined until the first attempt has ended. */
  private health?: "served" | "absent" | "failed";
  /** How many attempts in a row have failed. */
  private failures = 0;
  /** How many times the kind was found not to be served. The wait between looks grows with it. */
  private absences = 0;
  private skipWait?: () => void;

  constructor(
    private readonly client: KubeClient,
    private readonly resource: ApiResource,
    private readonly timing: Timing,
    private readonly emit: (event: ReflectorEvent) => void,
    private readonly signal: AbortSignal,
  ) {}

  async run(): Promise<void> {
    while (!this.signal.aborted) {
      try {
        await (this.position ? this.watch(this.position) : this.list());
      } catch (error) {
        this.failures++;
        const retryInMs = backoffMs(this.timing.backoff, this.failures, error);
        this.health = "failed";
        this.emit({ type: "failed", error: error as Error, retryInMs });
        await this.wait(retryInMs, retryAfterMs(error));
      }
    }
  }

  /** Starts the backoff afresh, though a pause that the server asked for is kept. */
  retrySoon(): void {
    this.failures = Math.min(this.failures, 1);
    this.absences = 0;
    this.skipWait?.();
  }

  /** Lists the first version that is served. A list does not reset the backoff: its watch may be what keeps failing. */
  private async list(): Promise<void> {
    const apiVersions = apiVersionsOf(this.resource);
    for (const apiVersion of apiVersions) {
      try {
        this.position = await this.listVersion(apiVersion);
        this.report("served");
        return;
      } catch (error) {
        if (!hasStatus(error, 404)) throw error;
      }
    }

    // An HTTP proxy before the API server can answer 404 too, and believing it would delete every object. Discovery has
    // to agree.
    for (const apiVersion of apiVersions) {
      if (await this.client.serves(this.resource, apiVersion, this.signal)) {
        throw new Error(`the list was not found, though the server has the kind at ${apiVersion}`);
      }
    }
    this.replaceKnown(new Map(), []);
    this.report("absent");
    this.failures = 0;
    const pollMs = this.timing.pollMs * Math.min(2 ** this.absences, 20);
    this.absences++;
    await this.wait(jitter(pollMs), 0);
  }

  /**
   * Lists one API version, and emits the difference from what the subscriber has. Nothing is emitted until the last
   * page is in, so a list that fails halfway changes nothing. The very first list is the exception: nobody acts on it
   * until it is reported current, so it goes out page by page, and is never in memory whole.
   */
  private async listVersion(apiVersion: string): Promise<Position> {
    const position = { apiVersion, resourceVersion: "", hasWatched: false };
    const isFirstAttempt = this.health === undefined;
    const listed = new Map<string, string>();
    const changed: KubeObject[] = [];
    for await (const page of this.client.list(this.resource, apiVersion, this.signal)) {
      position.resourceVersion = page.resourceVersion;
      for (const item of page.items) {
        const key = keyOf(item.metadata);
        const version = objectVersion(item, apiVersion);
        listed.set(key, version);
        if (this.known.get(key) !== version) changed.push(this.normalize(item, apiVersion));
        if (isFirstAttempt) this.known.set(key, version);
      }
      if (isFirstAttempt && changed.length > 0) this.emit({ type: "changes", changed: changed.splice(0), removed: [] });
    }
    this.replaceKnown(listed, changed);
    return position;
  }

  /** Takes a complete list as the new state, and emits the changed objects with the keys that the list lacks. */
  private replaceKnown(listed: Map<string, string>, changed: readonly KubeObject[]): void {
    const removed = [...this.known.keys()].filter((key) => !listed.has(key));
    this.known = listed;
    if (changed.length > 0 || removed.length > 0) this.emit({ type: "changes", changed, removed });
  }

  /** Runs one watch. If its position turns out to be of no more use, the next attempt is a list. */
  private async watch(position: Position): Promise<void> {
    try {
      await this.watchOnce(position);
    } catch (error) {
      if (isPositionLost(error)) this.position = undefined;
      // An expired resourceVersion (410) or a deleted CRD (404) is routine, and leads straight to a new list. If no
      // watch has worked since the last list, it counts as a failure, so that the backoff prevents a tight loop.
      const isRoutine = hasStatus(error, 404, 410) && position.hasWatched;
      if (!isRoutine) throw error;
    }
  }

  /** Runs one watch until the server closes it. */
  private async watchOnce(position: Position): Promise<void> {
    const timeoutSeconds = Math.ceil(jitter(this.timing.watchSeconds));
    // A watch does not say when it has replayed the events that were missed. So the first watch after a failure is a
    // short one, and the kind is reported as current when that ends.
    const isCatchingUp = this.health === "failed";
    const began = performance.now();
    const events = await this.client.watch(this.resource, position.apiVersion, {
      resourceVersion: position.resourceVersion,
      timeoutSeconds: isCatchingUp ? Math.ceil(this.timing.settleMs / 1000) : timeoutSeconds,
      deadlineMs: timeoutSeconds * 1000 + this.timing.graceMs,
      signal: this.signal,
    });

    // Being accepted proves little, since the server sends most refusals as the first event.
    let worked = false;
    const markWorking = (): void => {
      worked = true;
      position.hasWatched = true;
      // The server is back, so the client's other reflectors can retry now.
      if (this.failures > 0) this.client.nudges.next();
      this.failures = 0;
    };
    const settled = setTimeout(markWorking, this.timing.settleMs);
    try {
      for await (const event of events) {
        this.apply(event, position.apiVersion);
        const { resourceVersion = position.resourceVersion } = event.object.metadata;
        if (resourceVersion !== position.resourceVersion) markWorking();
        position.resourceVersion = resourceVersion;
      }
    } finally {
      clearTimeout(settled);
    }
    if (!worked && performance.now() - began < this.timing.settleMs) {
      throw new Error("the watch was closed as soon as it opened");
    }
    markWorking();
    this.report("served");
  }

  private apply({ type, object }: WatchEvent, apiVersion: string): void {
    if (type === "BOOKMARK") return;
    const key = keyOf(object.metadata);
    const watched = this.normalize(object, apiVersion);
    if (type === "DELETED") {
      this.known.delete(key);
      this.emit({ type: "changes", changed: [], removed: [key], watched });
    } else {
      this.known.set(key, objectVersion(object, apiVersion));
      this.emit({ type: "changes", changed: [watched], removed: [], watched });
    }
  }

  /**
   * Drops `managedFields`, and sets `apiVersion` and `kind`, which the items of a built-in list lack and a
   * metadata-only object has wrong.
   */
  private normalize(object: KubeObject, apiVersion: string): KubeObject {
    const { managedFields: _, ...metadata } = object.metadata;
    return { ...object, apiVersion, kind: this.resource.kind, metadata };
  }

  private report(health: "served" | "absent"): void {
    if (this.health === health) return;
    this.health = health;
    this.emit({ type: "current", served: health === "served" });
  }

  /** Waits for `ms`. `retrySoon` can cut that to `atLeastMs`, and a stop ends it at once. */
  private async wait(ms: number, atLeastMs = ms): Promise<void> {
    const skipped = new AbortController();
    const skip = (): void => skipped.abort();
    this.skipWait = skip;
    this.signal.addEventListener("abort", skip);
    await sleep(atLeastMs, undefined, { signal: this.signal })
      .then(() => sleep(ms - atLeastMs, undefined, { signal: skipped.signal }))
      .catch(() => {});
    this.signal.removeEventListener("abort", skip);
  }
}

/**
 * Whether a watch's error means that it cannot be resumed from its position.
 * 404: the version is no longer served. 410: the position has expired. 500: the next event cannot be produced. 504: the
 * position is ahead of the server, as after a restore from backup.
 */
function isPositionLost(error: unknown): boolean {
  return hasStatus(error, 404, 410, 500, 504);
}

/**
 * A string that changes whenever the subscriber's copy would: on an edit, a replacement, or a change of API version.
 */
function objectVersion({ metadata: { uid, resourceVersion } }: KubeObject, apiVersion: string): string {
  // One is kept for every object, and `join` makes a flat string, which is smaller than a template's tree of parts.
  return [apiVersion, uid, resourceVersion].join(" ");
}
