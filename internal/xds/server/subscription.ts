import { CHECKPOINT_PREFIX, STORE_PREFIX } from "../../ir/checkpoint.ts";
import { JWKS_CACHE } from "../build/checkpoint/jwks-cache.ts";
import type { Resource, ResourceType } from "../resource.ts";
import type { View } from "./cache.ts";
import { Refusal } from "./gatekeeper.ts";

const WILDCARD = "*";

/** What a proxy's names of one type may weigh: about 200,000 of the usual length. */
const MAX_WEIGHT = 32 * 1024 * 1024;
const weightOf = (name: string): number => name.length + 100;

/** What is to be sent for one type, fixed at the moment that it was taken. */
export interface Update {
  readonly changed: readonly Resource[];
  readonly removed: readonly string[];
  /** Everything that the proxy is to hold, where a response must list that. */
  readonly complete?: readonly Resource[];
}

/** A resource that has left the cache, but that the proxy may still be using. */
interface Retiree {
  /** Unknown if the proxy got it on an earlier stream. */
  readonly resource?: Resource;
}

/** What one proxy wants of one type, and which of those it lacks. It holds no copy of what the proxy has. */
export class Subscription {
  readonly #names = new Set<string>();
  readonly #dirty = new Set<string>();
  readonly #retired = new Map<string, Retiree>();
  #newlyRetired: [string, Retiree][] = [];
  readonly #withheld = new Set<string>();
  #weight = 0;
  /** The weight of names that were given up, and may still be dirty. */
  #freed = 0;
  #started = false;
  #named = false;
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

  /** Envoy asks for all the listeners and clusters there are, and for everything else by name. */
  get isRoot(): boolean {
    return this.type === "listeners" || this.type === "clusters";
  }

  /** A delta request. `held` has the versions that a reconnecting proxy already has. */
  amend(
    subscribe: readonly string[],
    unsubscribe: readonly string[],
    held: Readonly<Record<string, string>> = {},
  ): void {
    const legacyWildcard = this.isRoot && !this.#started && subscribe.length === 0;
    // The protocol gives `held` a meaning only in the first request.
    const versions = this.#started ? [] : Object.entries(held);
    this.#started = true;
    for (const name of unsubscribe) {
      if (!this.#names.delete(name)) continue;
      this.#freed += weightOf(name);
      // Under a wildcard, the proxy cannot tell whether to keep the resource until it is told.
      if (this.#wants(name)) this.#dirty.add(name);
    }
    for (const name of legacyWildcard ? [WILDCARD] : subscribe) this.#subscribe(name);
    for (const [name, version] of versions) {
      if (!this.#names.has(name)) this.#freed += this.#weigh(name);
      this.#compare(name, version);
    }
  }

  /** A state-of-the-world request. No names means all of them, until the proxy has named one. */
  replace(names: readonly string[]): void {
    this.#named ||= names.length > 0;
    const wanted = new Set(this.isRoot && !this.#named ? [WILDCARD] : names);
    this.amend(
      [...wanted].filter((name) => !this.#names.has(name)),
      [...this.#names].filter((name) => !wanted.has(name)),
    );
  }

  /** Has the resource sent, changed or not, if the proxy wants it. */
  touch(name: string): void {
    if (this.#wants(name)) this.#dirty.add(name);
  }

  /** Leaves the proxy with the version that it has. */
  skip(name: string): void {
    this.#dirty.delete(name);
  }

  resourceChanged(name: string): void {
    this.#retired.delete(name);
    this.touch(name);
  }

  /** Nothing refers to a port's listener, so it goes at once. Anything else stays until what referred to it has moved on. */
  resourceGone(name: string, resource?: Resource): void {
    const isInternal = name.startsWith(CHECKPOINT_PREFIX) || name.startsWith(STORE_PREFIX);
    if (this.type === "listeners" && !isInternal) return this.touch(name);
    const retiree = { resource };
    this.#retired.set(name, retiree);
    // A JWT filter polls this cluster until Envoy frees the filter. A draining listener or a request can put that off.
    if (this.type === "clusters" && name === JWKS_CACHE) return;
    this.#newlyRetired.push([name, retiree]);
  }

  /** Returns the function that removes, from the proxy, what has retired since the last call and not come back. */
  takeRetired(): (() => void) | undefined {
    const retirees = this.#newlyRetired;
    if (retirees.length === 0) return undefined;
    this.#newlyRetired = [];
    return () => {
      for (const [name, retiree] of retirees) {
        if (this.#retired.get(name) === retiree) this.resourceChanged(name);
      }
    };
  }

  withhold(name: string): void {
    this.#withheld.add(name);
  }

  /** Whether the proxy has asked for a resource that is withheld. */
  awaits(name: string): boolean {
    return this.#withheld.has(name) && this.#wants(name);
  }

  release(name: string): void {
    this.#withheld.delete(name);
    this.touch(name);
  }

  takeUpdate(): Update | undefined {
    const names = [...this.#dirty].filter((name) => this.#wants(name) && !this.#withheld.has(name));
    const changed = names.flatMap((name) => this.find(name) ?? []);
    const removed = names.filter((name) => !this.view.get(name) && !this.#retired.has(name));
    const owed = this.#owesAnswer || changed.length + removed.length > 0;
    this.#dirty.clear();
    this.#weight -= this.#freed;
    this.#freed = 0;
    this.#owesAnswer = false;
    return owed ? { changed, removed } : undefined;
  }

  find(name: string): Resource | undefined {
    return this.view.get(name) ?? this.#retired.get(name)?.resource;
  }

  /** Everything that the proxy should hold now. */
  everything(): Resource[] {
    const retired = [...this.#retired.values()].flatMap(({ resource }) => resource ?? []);
    return [...this.view.all(), ...retired].filter(({ name }) => this.#wants(name));
  }

  #weigh(name: string): number {
    this.#weight += weightOf(name);
    if (this.#weight > MAX_WEIGHT) throw new Refusal("too-many-names");
    return weightOf(name);
  }

  #subscribe(name: string): void {
    if (!this.#names.has(name)) this.#weigh(name);
    this.#names.add(name);
    if (!this.isRoot || name !== WILDCARD) return this.touch(name);
    this.#owesAnswer = true;
    for (const resource of this.everything()) this.touch(resource.name);
  }

  #compare(name: string, heldVersion: string): void {
    const current = this.find(name);
    if (!current) this.resourceGone(name);
    // A cluster that was warming when the last stream broke is still waiting for its endpoints, changed or not.
    else if (current.version === heldVersion && this.type !== "endpoints") this.#dirty.delete(name);
  }

  #wants(name: string): boolean {
    return this.#names.has(name) || (this.isRoot && this.#names.has(WILDCARD));
  }
}
