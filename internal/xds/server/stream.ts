import { Lane } from "../../collection/lane.ts";
import { filterNamesOf } from "../build/checkpoint/limiter.ts";
import { FILTER_GROUP } from "../build/http/filters.ts";
import { READINESS } from "../build/pod-resources.ts";
import { type Resource, RESOURCE_TYPES, type ResourceType, TYPE_URLS } from "../resource.ts";
import type { Cache, View } from "./cache.ts";
import { Channel, type Outcome } from "./channel.ts";
import type { Rejection } from "./delivery.ts";
import { Progress } from "./progress.ts";
import type { Protocol, Request } from "./protocol.ts";
import { hasAcceptedAll, withReadiness } from "./readiness.ts";
import { Subscription, type Update } from "./subscription.ts";

export interface Timing {
  /** How long routes wait for a proxy to ask for clusters. One that reconnects while a cluster warms asks up to 15 s late. */
  readonly clustersMs: number;
  /** What retires while a proxy does not answer is kept for it, so past this its stream is ended. */
  readonly stallMs: number;
  /** How long a resource stays once nothing refers to it, for the requests that were routed before. */
  readonly graceMs: number;
  /** How long new clusters may wait for their first health checks, which holds up all else on the stream. */
  readonly probesMs: number;
  /** How long it is kept for a state-of-the-world proxy that is between two streams. */
  readonly rememberMs: number;
}

export interface StreamOptions extends Timing {
  readonly protocol: Protocol;
  /** Whether the proxy's bootstrap is from a release of Postern with another filter group. */
  readonly isOtherRelease?: boolean;
  readonly turn: () => Promise<void>;
  readonly write: (bytes: Uint8Array) => Promise<void>;
  readonly onOutcome: (type: ResourceType, outcome: Outcome, seconds: number) => void;
  readonly onNack: (type: ResourceType, message: string) => void;
  readonly onRejection: (type: ResourceType, rejection: Rejection) => void;
  /** Is to end the stream. */
  readonly onStall: () => void;
  readonly onError: (error: unknown) => void;
}

/**
 * Of what a proxy from another release holds, what it keeps until its pod is replaced or an edit changes it. Envoy cannot
 * replace these under traffic. With a filter group, it frees the names by which requests in flight find their routes'
 * settings. With a cluster, it resets the calls that filters have open, such as those to an auth server.
 */
function keptAcrossReleases(type: ResourceType, held: readonly string[]): readonly string[] {
  if (type === "clusters") return held;
  // In state of the world, one empty name stands for all that the proxy holds.
  return type === "extensions" && (held.includes("") || held.includes(FILTER_GROUP.name)) ? [FILTER_GROUP.name] : [];
}

/**
 * One proxy's ADS stream. It makes before it breaks: no route names a cluster that is not yet warm, and no cluster
 * goes while a route may name it. Endpoints and secrets have lanes of their own, since warming waits for them.
 */
export class Stream {
  readonly progress: Progress;
  readonly #channels: Record<ResourceType, Channel>;
  readonly #rounds: Lane;
  readonly #quickLanes: Partial<Record<ResourceType, Lane>>;
  readonly #timers = new Set<NodeJS.Timeout>();
  readonly #unwatch: () => void;
  /** The clusters that are to warm without their health checks. */
  readonly #unprobed = new Set<string>();
  #zone: string | undefined;
  #expectsClusters = true;
  #closed = false;

  constructor(
    private readonly cache: Cache,
    readonly gateway: string,
    private readonly options: StreamOptions,
  ) {
    const viewOf = (type: ResourceType): View => {
      const view = cache.view(gateway, type);
      if (type === "endpoints") return { ...view, get: (name) => this.#variantOf(view.get(name)) };
      return type === "routes" ? withReadiness(gateway, view) : view;
    };
    const channelOf = (type: ResourceType): Channel =>
      new Channel(new Subscription(type, viewOf(type)), {
        ...options,
        onSent: (changed) => type === "clusters" && this.#resendEndpoints(changed),
        onOutcome: (outcome, seconds) => options.onOutcome(type, outcome, seconds),
        onRejection: (rejection) => options.onRejection(type, rejection),
      });
    this.#channels = Object.fromEntries(RESOURCE_TYPES.map((type) => [type, channelOf(type)])) as Record<
      ResourceType,
      Channel
    >;

    this.#channels.routes.subscription.withhold(READINESS);
    const quickLane = (channel: Channel): Lane => new Lane(() => channel.send(channel.prepare()), options.onError);
    this.#quickLanes = { endpoints: quickLane(this.#channels.endpoints), secrets: quickLane(this.#channels.secrets) };
    this.#rounds = new Lane(() => this.#round(), options.onError);
    this.progress = new Progress(cache, () => this.#catchUp(), options.onError);

    this.#unwatch = cache.watch(gateway, (type, resource, gone) => {
      const { subscription } = this.#channels[type];
      if (gone) subscription.resourceGone(resource.name, this.#variantOf(resource));
      else subscription.resourceChanged(resource.name);
      this.progress.fallBehind();
      this.#wake();
    });
    this.#after(options.clustersMs, () => (this.#expectsClusters = false));
  }

  receive(request: Request): void {
    const type = RESOURCE_TYPES.find((each) => TYPE_URLS[each] === request.typeUrl);
    if (!type) return;
    if (request.errorDetail) this.options.onNack(type, request.errorDetail.message);
    const { subscription } = this.#channels[type];
    const held = subscription.started ? [] : request.held.map(([name]) => name);
    if (held.includes("")) this.#keepDeparted(type);
    this.#channels[type].receive(request);
    if (this.options.isOtherRelease) for (const name of keptAcrossReleases(type, held)) subscription.skip(name);
    this.#wake();
  }

  /** A pod leaves its EndpointSlice before it has drained, so it keeps the last zone that was known. */
  locate(zone: string | undefined): void {
    if (!zone || zone === this.#zone) return;
    this.#zone = zone;
    this.#resendEndpoints(
      this.cache
        .view(this.gateway, "endpoints")
        .all()
        .filter(({ variants }) => variants),
    );
  }

  rejections(): (Rejection & { type: ResourceType })[] {
    return RESOURCE_TYPES.flatMap((type) =>
      this.#channels[type].delivery.rejections().map((rejection) => ({ ...rejection, type })),
    );
  }

  close(): void {
    this.#closed = true;
    this.#unwatch();
    for (const timer of this.#timers) clearTimeout(timer);
    for (const channel of Object.values(this.#channels)) channel.close();
  }

  /** Takes the proxy from one consistent state to the next. What changes meanwhile waits for the next round. */
  async #round(): Promise<void> {
    const { clusters, extensions, listeners, routes } = this.#channels;
    // A proxy that reconnects may ask for routes before clusters.
    if (this.#expectsClusters && !clusters.subscription.started) return;

    const cds = clusters.prepare();
    const ecds = extensions.prepare();
    const lds = listeners.prepare();
    const ofCheckpoints = (lds?.changed ?? [])
      .flatMap(({ name }) => filterNamesOf(name))
      .flatMap((name) => extensions.subscription.find(name) ?? []);
    const rds = routes.prepare();
    const removals = Object.values(this.#channels).flatMap(({ subscription }) => subscription.takeRetired() ?? []);

    await this.#warm(cds);
    await extensions.send(ecds);
    if (lds) await listeners.send(lds);
    // A checkpoint asks for its filters only once it has come, and must have them before a route names it.
    if (ofCheckpoints.length > 0) await extensions.send({ changed: ofCheckpoints, removed: [] });
    await routes.send(rds);
    if (removals.length > 0) this.#after(this.options.graceMs, () => removals.forEach((remove) => remove()));

    if (
      routes.subscription.awaits(READINESS) &&
      hasAcceptedAll(this.#channels, (type) => this.cache.view(this.gateway, type))
    ) {
      routes.subscription.release(READINESS);
      this.#wake();
    }
  }

  /** Envoy holds back its answer while any cluster warms, and one with a health check warms until every probe has ended. */
  async #warm(update: Update | undefined): Promise<void> {
    const endpoints = this.cache.view(this.gateway, "endpoints");
    const varying = update?.changed.filter(({ name }) => endpoints.get(name)?.variants) ?? [];
    const impatience =
      varying.length > 0
        ? setTimeout(() => {
            for (const { name } of varying) this.#unprobed.add(name);
            this.#resendEndpoints(varying);
          }, this.options.probesMs)
        : undefined;
    await this.#channels.clusters.send(update).finally(() => clearTimeout(impatience));
    if (this.#unprobed.size === 0) return;
    this.#unprobed.clear();
    this.#resendEndpoints(varying);
  }

  #variantOf(resource: Resource | undefined): Resource | undefined {
    const variant = resource?.variants?.for({ zone: this.#zone, unprobed: this.#unprobed.has(resource.name) });
    return resource && variant ? { ...resource, ...variant } : resource;
  }

  /** Envoy asks for what a resource names before it acknowledges that resource, so each step finds the next one's work due. */
  async #catchUp(): Promise<void> {
    await this.#rounds.run();
    // For the routes and filters of new listeners.
    await this.#rounds.run();
    await Promise.all(Object.values(this.#quickLanes).map((lane) => lane.run()));
  }

  /** A changed cluster warms until its endpoints come again. */
  #resendEndpoints(clusters: readonly Resource[]): void {
    for (const { name } of clusters) this.#channels.endpoints.subscription.touch(name);
    this.#quickLanes.endpoints?.wake();
  }

  /** A proxy that reconnects without saying what it holds may have routes that still name what left while it was away. */
  #keepDeparted(type: ResourceType): void {
    for (const departure of this.cache.departures(this.gateway)) {
      if (departure.type === type)
        this.#channels[type].subscription.resourceGone(departure.resource.name, departure.resource);
    }
  }

  #wake(): void {
    this.#rounds.wake();
    for (const lane of Object.values(this.#quickLanes)) lane.wake();
    // A proxy that starts asks for listeners only when its clusters are warm. One that reconnects may ask for clusters last.
    const { clusters, listeners } = this.#channels;
    if (clusters.subscription.started && listeners.subscription.started) this.progress.wake();
  }

  #after(milliseconds: number, action: () => void): void {
    if (this.#closed) return;
    const timer = setTimeout(() => {
      this.#timers.delete(timer);
      action();
      this.#wake();
    }, milliseconds);
    this.#timers.add(timer);
  }
}
