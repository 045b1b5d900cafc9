// Tracks which resources of one type a proxy has subscribed to, and which of those are due to be sent to it. It keeps
// only names, and reads the resources from the cache when an update is taken, so a proxy costs little memory. The
// exception is a deleted resource, which is kept here until the stream says that the proxy can do without it.
import { ACCESS_LISTENER_PREFIX, ALTERNATIVE_PREFIX, IP_LIST_PREFIX, STORE_PREFIX } from "../../ir/access.ts";
import { JWKS_CACHE } from "../encode/access/jwks-cache.ts";
import { isManagerName } from "../encode/http/discovered-manager.ts";
import type { Resource, ResourceType } from "../resource.ts";
import { Refusal } from "./authentication.ts";
import { ServerNameSpellings } from "./server-name-spellings.ts";
import type { View } from "./cache.ts";

const WILDCARD = "*";

/**
 * The memory that a proxy's names of one type may take: about 200,000 of the usual length. Past it, the stream ends.
 */
const MAX_NAME_BYTES = 32 * 1024 * 1024;
/** Estimates the memory that one name takes, with the overhead of the sets that hold it. */
const bytesFor = (name: string): number => name.length + 100;

/** What is to be sent for one type, fixed at the moment that it was taken. */
export interface Update {
  readonly changed: readonly Resource[];
  readonly removed: readonly string[];
  /**
   * Everything that the proxy is to hold. Set for the listeners and clusters of state of the world,
   * which must list it all.
   */
  readonly complete?: readonly Resource[];
}

/** A resource that has been deleted from the cache, but that the proxy may still be using. */
interface PendingRemoval {
  /** Its last version. Unknown if the proxy got it on an earlier stream. */
  readonly resource?: Resource;
}

export class Subscription {
  /** The names that the proxy has subscribed to, which may include the wildcard. */
  readonly #names = new Set<string>();
  /** The names for which the next update has something to say: a new version, or a removal. */
  readonly #due = new Set<string>();
  readonly #pendingRemovals = new Map<string, PendingRemoval>();
  /** The pending removals that `takeRemovals` has not returned yet. */
  #newRemovals: [string, PendingRemoval][] = [];
  /** The names that are not sent for now, even if the proxy asks. */
  readonly #withheld = new Set<string>();
  #nameBytes = 0;
  readonly #spellings = new ServerNameSpellings();
  /**
   * The part of `#nameBytes` for names that were given up. They count until the next update, as `#due` may hold them.
   */
  #bytesToFree = 0;
  #started = false;
  /** Whether a state-of-the-world request has ever named a resource. */
  #hasNamedAny = false;
  /** A wildcard is answered even if it matches nothing: Envoy waits for that before it starts. */
  #owesAnswer = false;

  constructor(
    readonly type: ResourceType,
    private readonly view: View,
  ) {}

  /** Whether the proxy has asked for this type at all. */
  get started(): boolean {
    return this.#started;
  }

  get isEmpty(): boolean {
    return this.#names.size === 0;
  }

  /**
   * Whether Envoy asks for all resources of this type, as it does for listeners and clusters.
   * It asks for others by name.
   */
  get isWildcardType(): boolean {
    return this.type === "listeners" || this.type === "clusters";
  }

  /** The names that the proxy has subscribed to. */
  get names(): ReadonlySet<string> {
    return this.#names;
  }

  wants(name: string): boolean {
    return this.#names.has(name) || (this.isWildcardType && this.#names.has(WILDCARD));
  }

  /** Applies a delta request. `held` has the versions that a reconnecting proxy already has, by name. */
  applyDelta(
    subscribe: readonly string[],
    unsubscribe: readonly string[],
    held: Readonly<Record<string, string>> = {},
  ): void {
    // A first request that names nothing is the older way to subscribe to everything.
    const legacyWildcard = this.isWildcardType && !this.#started && subscribe.length === 0;
    // The protocol gives `held` a meaning only in the first request.
    const versions = this.#started ? [] : Object.entries(held);
    this.#started = true;
    for (const name of unsubscribe) {
      if (!this.#names.delete(name)) continue;
      this.#spellings.delete(name);
      this.#bytesToFree += bytesFor(name);
      // Under a wildcard, the proxy cannot tell whether to keep the resource until it is told.
      if (this.wants(name)) this.#due.add(name);
    }
    for (const name of legacyWildcard ? [WILDCARD] : subscribe) this.#subscribe(name);
    for (const [name, version] of versions) {
      if (!this.#names.has(name)) this.#bytesToFree += this.#countName(name);
      this.#noteHeldVersion(name, version);
    }
  }

  /** Applies a state-of-the-world request. No names means all of them, until the proxy has named one. */
  replaceNames(names: readonly string[]): void {
    this.#hasNamedAny ||= names.length > 0;
    const wanted = new Set(this.isWildcardType && !this.#hasNamedAny ? [WILDCARD] : names);
    this.applyDelta(
      [...wanted].filter((name) => !this.#names.has(name)),
      [...this.#names].filter((name) => !wanted.has(name)),
    );
  }

  /** Marks the resource to be sent with the next update, changed or not, if the proxy is subscribed to it. */
  markDue(name: string): void {
    if (this.wants(name)) this.#due.add(name);
  }

  /** Leaves the proxy with the version that it has, until the resource next changes. */
  skip(name: string): void {
    this.#due.delete(name);
  }

  /** Notes that the cache has a new version of the resource. That cancels a pending removal. */
  resourceChanged(name: string): void {
    this.#pendingRemovals.delete(name);
    this.markDue(name);
    for (const spelling of this.#spellings.of(name)) this.markDue(spelling);
  }

  /**
   * Notes that the resource has left the cache. Nothing refers to a port's listener, so that is removed at once.
   * Anything else, including an internal listener, stays in the proxy until what referred to it has been replaced.
   */
  resourceDeleted(name: string, resource?: Resource): void {
    // Postern's internal listeners, which run access checks or hold credentials, are told by their names, since a
    // reconnecting proxy gives nothing else of what it holds.
    const isInternal = [ACCESS_LISTENER_PREFIX, ALTERNATIVE_PREFIX, IP_LIST_PREFIX, STORE_PREFIX].some((prefix) =>
      name.startsWith(prefix),
    );
    if (this.type === "listeners" && !isInternal) return this.markDue(name);
    const removal = { resource };
    this.#pendingRemovals.set(name, removal);
    // This cluster is never removed. It serves cached JWKS documents. A JWT filter polls it until Envoy frees the
    // filter, and a draining listener or a request can put that off.
    if (this.type === "clusters" && name === JWKS_CACHE) return;
    this.#newRemovals.push([name, removal]);
  }

  /**
   * Collects the deletions since the last call, and returns a function that makes their removal due, except for
   * resources that have come back by then. The stream calls that function once nothing in the proxy refers to them.
   * Undefined if there were none.
   */
  takeRemovals(): (() => void) | undefined {
    const removals = this.#newRemovals;
    if (removals.length === 0) return undefined;
    this.#newRemovals = [];
    return () => {
      for (const [name, removal] of removals) {
        if (this.#pendingRemovals.get(name) === removal) this.resourceChanged(name);
      }
    };
  }

  /** Keeps the resource from being sent until `release` is called. */
  withhold(name: string): void {
    this.#withheld.add(name);
  }

  /** Whether the proxy has asked for a resource that is withheld. */
  awaits(name: string): boolean {
    return this.#withheld.has(name) && this.wants(name);
  }

  release(name: string): void {
    this.#withheld.delete(name);
    this.markDue(name);
  }

  /** Returns what is due, and counts it as sent. Undefined if there is nothing to say. */
  takeUpdate(): Update | undefined {
    const names = this.takeDueNames();
    const changed = names.flatMap((name) => this.find(name) ?? []);
    // A connection manager is left to Envoy, which unsubscribes when its filter chain has drained.
    const removed = names.filter(
      (name) => !this.find(name) && !this.#pendingRemovals.has(name) && !isManagerName(name),
    );
    const isDue = this.#owesAnswer || changed.length + removed.length > 0;
    this.#owesAnswer = false;
    return isDue ? { changed, removed } : undefined;
  }

  /** Returns the names that are due, and counts them as sent. */
  takeDueNames(): string[] {
    const names = [...this.#due].filter((name) => this.wants(name) && !this.#withheld.has(name));
    this.#due.clear();
    this.#nameBytes -= this.#bytesToFree;
    this.#bytesToFree = 0;
    return names;
  }

  /** Returns the connection managers that are due, and counts them as sent. All else stays due. */
  takeManagers(): Update | undefined {
    const names = [...this.#due].filter((name) => isManagerName(name) && this.#names.has(name));
    for (const name of names) this.#due.delete(name);
    const changed = names.flatMap((name) => this.find(name) ?? []);
    return changed.length > 0 ? { changed, removed: [] } : undefined;
  }

  /** Returns the current resource, or the last version of one whose removal is pending. */
  find(name: string): Resource | undefined {
    return this.view.get(name) ?? this.#pendingRemovals.get(name)?.resource ?? this.#spellings.find(name, this.view);
  }

  /** Lists everything that the proxy should hold now. */
  everything(): Resource[] {
    const deleted = [...this.#pendingRemovals.values()].flatMap(({ resource }) => resource ?? []);
    return [...this.view.all(), ...deleted].filter(({ name }) => this.wants(name));
  }

  /** Counts a name against the limit, and returns its size. */
  #countName(name: string): number {
    this.#nameBytes += bytesFor(name);
    if (this.#nameBytes > MAX_NAME_BYTES) throw new Refusal("too-many-names");
    return bytesFor(name);
  }

  #subscribe(name: string): void {
    if (!this.#names.has(name)) this.#countName(name);
    this.#names.add(name);
    const evicted = this.type === "secrets" && this.#spellings.add(name);
    if (evicted) this.markDue(evicted);
    if (!this.isWildcardType || name !== WILDCARD) return this.markDue(name);
    this.#owesAnswer = true;
    for (const resource of this.everything()) this.markDue(resource.name);
  }

  /** Spares a reconnecting proxy what it already has, and plans the removal of what it should no longer have. */
  #noteHeldVersion(name: string, heldVersion: string): void {
    const current = this.find(name);
    if (!current) return this.resourceDeleted(name);
    // A cluster that was warming when the last stream broke is still waiting for its endpoints, changed or not.
    if (current.version === heldVersion && this.type !== "endpoints") this.#due.delete(name);
  }
}
