// Decides, for one proxy, which filter chains use the shards of their route configuration (xds/shards.ts), and moves a
// chain between the whole and the shards without failing a request. The resources offer both forms, and depend on no
// history. What does depend on it is here: between the two thresholds, a proxy keeps the form that it has.
//
// A chain that uses scoped RDS is *scoped*. It subscribes to its scopes (SRDS), and then to the route configurations
// that those name. When a chain becomes scoped or stops, its listener changes. Envoy warms the new chain and drains the
// old one, and both get every change for as long as they subscribe.
//
// The shards go away if the hosts become too few or the wildcard hosts too heavy, and may come back. The scopes then
// have to name the other form. Envoy does not warm a changed scope, which would answer 404 until its routes came. So
// each chain has a second set of scopes, with keys that no request has. These *preloading* scopes change first, and the
// *serving* scopes follow once the proxy has accepted the routes.
import { partition } from "es-toolkit";
import { encodeScope, routeConfigurationOfScope, scopeName } from "../encode/http/scoped-routes.ts";
import { type Resource, type ResourceType, scopedTag } from "../resource.ts";
import { parseRoutesName, shardName, SHARDS } from "../shards.ts";
import type { View } from "./cache.ts";
import type { Channel } from "./channel.ts";
import type { Request } from "./protocol.ts";
import type { Update } from "./subscription.ts";

/** What a chain's scopes name: each its own shard, or all the whole route configuration. It is also their version. */
type Form = "shards" | "whole";

/** The scopes that a proxy has for one chain. */
interface Scopes {
  readonly serving: Form;
  readonly preloading: Form;
}

const servingKey = (shard: number): string => String(shard);
const preloadingKey = (shard: number): string => `preload-${shard}`;

interface ShardingOptions {
  /** The Gateway's resources as they are in the cache: no listener is scoped, and only whole routes have a name. */
  readonly listeners: View;
  readonly routes: View;
  /** Whether a chain may become scoped on this proxy. */
  readonly canStart: boolean;
  readonly channel: (type: "listeners" | "scopes" | "routes") => Channel;
}

/** A filter chain goes by the name of its route configuration. */
export class Sharding {
  /** The Gateway's listeners, as this proxy is to get them. */
  readonly listeners: View;
  /** The Gateway's route configurations, in which `get` also finds a shard. */
  readonly routes: View;
  readonly #scopedChains = new Set<string>();
  /** The shards of each chain as of its last change, to tell which of them the next one changes. */
  readonly #lastShards = new Map<string, readonly Resource[]>();
  readonly #scopes = new Map<string, Scopes>();
  /** The route configurations that the proxy had from an earlier stream, in any version. */
  #routesAtConnect: ReadonlySet<string> = new Set();
  /** Envoy sends its first request of every type before it answers anything, so `#routesAtConnect` is known by then. */
  #hasAnswered = false;

  constructor(private readonly options: ShardingOptions) {
    const { listeners, routes } = options;
    this.listeners = {
      get: (name) => this.#forProxy(listeners.get(name)),
      all: () => listeners.all().flatMap((listener) => this.#forProxy(listener) ?? []),
    };
    this.routes = {
      ...routes,
      get(name) {
        const { routeConfiguration, shard } = parseRoutesName(name);
        const whole = routes.get(routeConfiguration);
        return shard === undefined ? whole : whole?.sharding?.shards[shard];
      },
    };
    for (const { name, sharding } of routes.all()) {
      if (sharding) this.#lastShards.set(name, sharding.shards);
      if (sharding?.starts && options.canStart) this.#scopedChains.add(name);
    }
  }

  /** Learns from a request which forms a reconnecting proxy has. Call this before the request's channel takes it. */
  receive(type: ResourceType, { held, responseNonce }: Request): void {
    if (responseNonce) this.#hasAnswered = true;
    if (type !== "routes" && type !== "listeners") return;
    if (this.options.channel(type).subscription.started) return;
    if (type === "routes") this.#routesAtConnect = new Set(held.map(([name]) => name));
    else {
      for (const chain of this.#lastShards.keys())
        if (held.some(([, version]) => version.includes(scopedTag(chain)))) this.#scopedChains.add(chain);
    }
  }

  /** Notes that a whole route configuration has changed or gone, and marks the shards and the listener that are due. */
  routesChanged(chain: string): void {
    const { routes, listeners, canStart, channel } = this.options;
    const sharding = routes.get(chain)?.sharding;
    const before = this.#lastShards.get(chain);
    for (const [shard, { name, version }] of sharding?.shards.entries() ?? []) {
      if (version !== before?.[shard]?.version) channel("routes").subscription.resourceChanged(name);
    }
    if (sharding) this.#lastShards.set(chain, sharding.shards);
    else this.#lastShards.delete(chain);

    const wasScoped = this.#scopedChains.has(chain);
    const isScoped = !!sharding && (wasScoped || (sharding.starts && canStart));
    if (isScoped === wasScoped) return;
    if (isScoped) this.#scopedChains.add(chain);
    else this.#scopedChains.delete(chain);
    for (const { name, scoping } of listeners.all()) {
      if (scoping?.hasChain(chain)) channel("listeners").subscription.markDue(name);
    }
  }

  /**
   * Returns the scopes that the proxy lacks, which takes each chain one step towards the form that it should have. Call
   * this at the start of a round, and send the result after that round's routes.
   */
  prepareScopes(): Update | undefined {
    const { subscription } = this.options.channel("scopes");
    if (!this.#hasAnswered) return undefined;
    const newGlobs = new Set(subscription.takeDueNames());
    for (const chain of this.#scopes.keys()) if (!subscription.wants(scopeName(chain, "*"))) this.#scopes.delete(chain);

    const changed = [...subscription.names].flatMap((glob) => {
      const chain = routeConfigurationOfScope(glob);
      const whole = this.options.routes.get(chain);
      if (!whole) return [];
      const current = this.#scopes.get(chain);
      const next = this.#nextScopes(whole, current);
      this.#scopes.set(chain, next);
      return next !== current || newGlobs.has(glob) ? scopeResources(whole, next) : [];
    });
    return changed.length > 0 ? { changed, removed: [] } : undefined;
  }

  #nextScopes({ name: chain, sharding }: Resource, current: Scopes | undefined): Scopes {
    const [wanted, other]: [Form, Form] = sharding?.shards.length ? ["shards", "whole"] : ["whole", "shards"];
    const { delivery, subscription } = this.options.channel("routes");
    const allOf = (form: Form, test: (name: string) => boolean): boolean =>
      SHARDS.every((shard) => test(routesName(chain, form, shard)));
    const isAccepted = (name: string): boolean => delivery.hasAccepted(name);

    if (!current) {
      // A reconnecting proxy does not say which scopes it has, so these must name routes that it has. If it has neither
      // form, the chain is still warming, and Envoy waits for the routes.
      const isHeld = (name: string): boolean =>
        isAccepted(name) || (this.#routesAtConnect.has(name) && subscription.wants(name));
      return { serving: !allOf(wanted, isHeld) && allOf(other, isHeld) ? other : wanted, preloading: wanted };
    }
    if (current.preloading !== wanted) return { ...current, preloading: wanted };
    return current.serving !== wanted && allOf(wanted, isAccepted) ? { ...current, serving: wanted } : current;
  }

  #forProxy(listener: Resource | undefined): Resource | undefined {
    const scoping = listener?.scoping;
    const chains = [...this.#scopedChains].filter((chain) => scoping?.hasChain(chain));
    return scoping && chains.length > 0 ? { ...listener, ...scoping.withScoped(chains) } : listener;
  }
}

/**
 * Splits an RDS update so that shards go ahead of whole route configurations. While the old chain drains, a proxy has
 * both forms, and the new chain should not wait for the slow one.
 */
export function shardsFirst(update: Update | undefined): Update[] {
  if (!update) return [];
  const [wholes, shards] = partition(update.changed, ({ name }) => parseRoutesName(name).shard === undefined);
  if (wholes.length === 0 || shards.length === 0) return [update];
  return [
    { changed: shards, removed: [] },
    { ...update, changed: wholes },
  ];
}

function routesName(chain: string, form: Form, shard: number): string {
  return form === "shards" ? shardName(chain, shard) : chain;
}

function scopeResources({ gateway, name: chain }: Resource, { serving, preloading }: Scopes): Resource[] {
  return SHARDS.flatMap((shard) => {
    const scope = (key: string, form: Form): Resource => {
      const name = scopeName(chain, key);
      return { gateway, name, version: form, body: encodeScope(name, key, routesName(chain, form, shard)) };
    };
    return [scope(servingKey(shard), serving), scope(preloadingKey(shard), preloading)];
  });
}
