// Follows one kind on the API server: list it, then watch from where the list stood, and list again only when the
// server no longer has that position.
import { setTimeout as sleep } from "node:timers/promises";
import { Observable } from "rxjs";
import { hasStatus, retryAfterMs } from "./api-error.ts";
import { type BackoffLimits, backoffMs, jitter } from "./backoff.ts";
import type { KubeClient, WatchEvent } from "./client.ts";
import { type ApiResource, apiVersionsOf, type KubeObject } from "./object.ts";

export type ReflectorEvent =
  /** To be applied together. A removed key is "namespace/name", or the name alone if the kind is cluster-scoped. */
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

/** Never errors or completes. Unsubscribing ends its request or wait at once. */
export function reflect(
  client: KubeClient,
  resource: ApiResource,
  timing: Partial<Timing> = {},
): Observable<ReflectorEvent> {
  return new Observable((subscriber) => {
    const stop = new AbortController();
    const emit = (event: ReflectorEvent): void => subscriber.next(event);
    const reflector = new Reflector(client, resource, { ...TIMING, ...timing }, emit, stop.signal);
    subscriber.add(client.nudges.subscribe(() => reflector.hurry()));
    void reflector.run();
    return () => stop.abort();
  });
}

/** Where the next watch starts. */
interface Position {
  readonly apiVersion: string;
  resourceVersion: string;
  /** Whether a watch has worked since the list. */
  followed: boolean;
}

class Reflector {
  /** The stamp of each object that the subscriber holds, by key. */
  private known = new Map<string, string>();
  private position?: Position;
  private health?: "served" | "absent" | "failed";
  private failures = 0;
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
        const retryInMs = backoffMs(this.timing.backoff, ++this.failures, error);
        this.health = "failed";
        this.emit({ type: "failed", error: error as Error, retryInMs });
        await this.wait(retryInMs, retryAfterMs(error));
      }
    }
  }

  /** Starts the backoff afresh, though a pause that the server asked for is kept. */
  hurry(): void {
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

    // A proxy on the way can say 404 too, and believing it would delete every object. Discovery has to agree.
    for (const apiVersion of apiVersions) {
      if (await this.client.serves(this.resource, apiVersion, this.signal)) {
        throw new Error(`the list was not found, though the server has the kind at ${apiVersion}`);
      }
    }
    this.replaceKnown(new Map(), []);
    this.report("absent");
    this.failures = 0;
    await this.wait(jitter(this.timing.pollMs * Math.min(2 ** this.absences++, 20)), 0);
  }

  /**
   * Emits nothing until the last page is in, so a list that fails halfway changes nothing. But nobody acts on the very
   * first until it is reported current, so that goes page by page, and is never in memory whole.
   */
  private async listVersion(apiVersion: string): Promise<Position> {
    const position = { apiVersion, resourceVersion: "", followed: false };
    const listed = new Map<string, string>();
    const changed: KubeObject[] = [];
    for await (const page of this.client.list(this.resource, apiVersion, this.signal)) {
      position.resourceVersion = page.resourceVersion;
      for (const item of page.items) {
        const key = keyOf(item);
        const stamp = stampOf(item, apiVersion);
        listed.set(key, stamp);
        if (this.known.get(key) !== stamp) changed.push(this.tidy(item, apiVersion));
        if (!this.health) this.known.set(key, stamp);
      }
      if (!this.health && changed.length > 0) this.emit({ type: "changes", changed: changed.splice(0), removed: [] });
    }
    this.replaceKnown(listed, changed);
    return position;
  }

  private replaceKnown(listed: Map<string, string>, changed: readonly KubeObject[]): void {
    const removed = [...this.known.keys()].filter((key) => !listed.has(key));
    this.known = listed;
    if (changed.length > 0 || removed.length > 0) this.emit({ type: "changes", changed, removed });
  }

  private async watch(position: Position): Promise<void> {
    try {
      await this.follow(position);
    } catch (error) {
      if (isPositionLost(error)) this.position = undefined;
      // Positions expire and CRDs go in the normal course of things, but straight after a list it could be a loop.
      const isRoutine = hasStatus(error, 404, 410) && position.followed;
      if (!isRoutine) throw error;
    }
  }

  /** Runs one watch until the server closes it. */
  private async follow(position: Position): Promise<void> {
    const timeoutSeconds = Math.ceil(jitter(this.timing.watchSeconds));
    // Nothing in a watch marks the end of the events that were missed. So after a failure, a short one comes first.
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
      worked = position.followed = true;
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
    const key = keyOf(object);
    const watched = this.tidy(object, apiVersion);
    if (type === "DELETED") {
      this.known.delete(key);
      this.emit({ type: "changes", changed: [], removed: [key], watched });
    } else {
      this.known.set(key, stampOf(object, apiVersion));
      this.emit({ type: "changes", changed: [watched], removed: [], watched });
    }
  }

  /** The items of a built-in list lack their type, and a metadata-only object has the wrong one. */
  private tidy(object: KubeObject, apiVersion: string): KubeObject {
    const { managedFields: _, ...metadata } = object.metadata;
    return { ...object, apiVersion, kind: this.resource.kind, metadata };
  }

  private report(health: "served" | "absent"): void {
    if (this.health === health) return;
    this.health = health;
    this.emit({ type: "current", served: health === "served" });
  }

  /** Ends early on a stop, which `run` then sees. */
  private async wait(ms: number, atLeastMs = ms): Promise<void> {
    const skipped = new AbortController();
    const skip = (this.skipWait = (): void => skipped.abort());
    this.signal.addEventListener("abort", skip);
    await sleep(atLeastMs, undefined, { signal: this.signal })
      .then(() => sleep(ms - atLeastMs, undefined, { signal: skipped.signal }))
      .catch(() => {});
    this.signal.removeEventListener("abort", skip);
  }
}

/**
 * 404: the version is no longer served. 410: the position has expired. 500: the next event cannot be produced.
 * 504: the position is ahead of the server, as after a restore from backup.
 */
function isPositionLost(error: unknown): boolean {
  return hasStatus(error, 404, 410, 500, 504);
}

function keyOf({ metadata: { namespace, name } }: KubeObject): string {
  return namespace ? `${namespace}/${name}` : name;
}

/** Differs whenever the subscriber's copy would: after an edit, a replacement, or a change of the version served. */
function stampOf({ metadata: { uid, resourceVersion } }: KubeObject, apiVersion: string): string {
  return `${apiVersion} ${uid} ${resourceVersion}`;
}
