// Decides what one proxy is sent over its ADS stream, and in which order, so that no change fails a request.
//
// Envoy applies each type as it arrives, so a route that came ahead of its cluster would answer 503. The stream therefore
// works in rounds. A round takes all that the proxy lacks at one moment, and sends it in this order, waiting for the
// answer to each step:
//
// 1. Clusters (CDS). Envoy holds back its ACK until they are warm.
// 2. Filter settings (ECDS).
// 3. Listeners (LDS), and then the connection managers and the access listeners' filter settings that they name.
// 4. Route configurations (RDS).
// 5. The scopes (SRDS) of the filter chains whose routes are in shards (sharding.ts).
//
// What was deleted stays in the proxy until `graceMs` after the round, when nothing refers to it any more. What changes
// during a round waits for the next. Endpoints (EDS) and secrets (SDS) are sent outside the rounds, as soon as they are
// due, because clusters and listeners cannot finish warming without them. So is the runtime (RTDS), which nothing refers to.
//
// An access listener is an Envoy internal listener that runs a TrafficPolicy's access checks, such as JWT validation. A
// rejection is what a NACK was traced to (delivery.ts).
import { SerialJob } from "../../collection/serial-job.ts";
import { DISCOVERED_FILTERS } from "../encode/http/filters.ts";
import { LIVE_TRAFFIC } from "../encode/live-traffic.ts";
import { READINESS } from "../encode/pod-resources.ts";
import { type Resource, RESOURCE_TYPES, type ResourceType, TYPE_URLS } from "../resource.ts";
import type { Cache, View } from "./cache.ts";
import { Channel } from "./channel.ts";
import type { NewRejection, Outcome, Rejection } from "./delivery.ts";
import { Progress } from "./progress.ts";
import { DELTA, type Protocol, type Request, WHOLE_TYPE } from "./protocol.ts";
import { hasAcceptedAll, withReadiness } from "./readiness.ts";
import type { RequestFeed } from "./request-feed.ts";
import { Sharding, shardsFirst } from "./sharding.ts";
import { Subscription, type Update } from "./subscription.ts";
import type { Timing } from "./timing.ts";

interface StreamOptions extends Timing {
  readonly protocol: Protocol;
  /** Has this proxy's own resources for live traffic. */
  readonly feed?: RequestFeed;
  /** Whether the proxy's bootstrap is from a release of Postern whose group of HTTP filters differs from this one's. */
  readonly isOtherRelease?: boolean;
  /** Resolves when this stream may put its next response together. The server gives streams one turn at a time. */
  readonly turn: () => Promise<void>;
  /** Sends a response, and resolves once the transport has room for more. */
  readonly write: (bytes: Uint8Array) => Promise<void>;
  /** Hears how each response ended, and how long that took. */
  readonly onOutcome: (type: ResourceType, outcome: Outcome, seconds: number) => void;
  /** Hears of every NACK, including those during the search for the object at fault. */
  readonly onNack: (type: ResourceType, message: string) => void;
  /** Hears what that search came to. */
  readonly onRejection: (type: ResourceType, rejection: NewRejection) => void;
  /** Is called when the proxy has not answered within `stallMs`, and must end the stream. */
  readonly onStall: () => void;
  readonly onError: (error: unknown) => void;
}

/** One proxy's ADS stream. It has a `Channel` for each resource type. */
export class Stream {
  readonly progress: Progress;
  readonly #channels: Record<ResourceType, Channel>;
  readonly #sharding: Sharding;
  /** Runs the rounds. A `SerialJob` runs its function whenever it is woken, and never twice at once. */
  readonly #rounds: SerialJob;
  /** These send EDS, SDS and RTDS updates, outside the rounds. */
  readonly #endpointsSender: SerialJob;
  readonly #secretsSender: SerialJob;
  readonly #runtimeSender: SerialJob;
  readonly #timers = new Set<NodeJS.Timeout>();
  readonly #unwatch: () => void;
  /** The clusters that are to warm without waiting for their health checks. */
  readonly #skippingHealthChecks = new Set<string>();
  #zone: string | undefined;
  /** While this is set, no round starts until the proxy has asked for clusters. */
  #waitsForClusters = true;
  #closed = false;

  /** `gateway` is the key of the Gateway whose resources the proxy gets. */
  constructor(
    private readonly cache: Cache,
    readonly gateway: string,
    private readonly options: StreamOptions,
  ) {
    this.#sharding = new Sharding({
      listeners: cache.view(gateway, "listeners"),
      routes: cache.view(gateway, "routes"),
      // Only delta xDS lets each chain subscribe to its own scopes. A pod of another release is about to be replaced.
      canStart: options.protocol === DELTA && !options.isOtherRelease,
      channel: (type) => this.#channels[type],
    });
    const channels = RESOURCE_TYPES.map((type) => [type, this.#createChannel(type)]);
    this.#channels = Object.fromEntries(channels) as Record<ResourceType, Channel>;
    // This route configuration answers the pod's readiness probe, so it is sent only once Envoy has accepted the rest.
    this.#channels.routes.subscription.withhold(READINESS);

    const sendWhenDue = (channel: Channel): SerialJob =>
      new SerialJob(() => channel.send(channel.prepare()), options.onError);
    this.#endpointsSender = sendWhenDue(this.#channels.endpoints);
    this.#secretsSender = sendWhenDue(this.#channels.secrets);
    const { runtime } = this.#channels;
    this.#runtimeSender = new SerialJob(
      async () => options.feed?.deliver(() => runtime.send(runtime.prepare())),
      options.onError,
    );
    if (options.feed) options.feed.onChange = () => this.#resendRuntime();
    this.#rounds = new SerialJob(() => this.#round(), options.onError);
    this.progress = new Progress(cache, () => this.#catchUp(), options.onError);

    this.#unwatch = cache.watch(gateway, (type, resource, isDeleted) => {
      const { subscription } = this.#channels[type];
      if (isDeleted) subscription.resourceDeleted(resource.name, this.#variantForProxy(resource));
      else subscription.resourceChanged(resource.name);
      if (type === "routes") this.#sharding.routesChanged(resource.name);
      this.progress.fallBehind();
      this.#wake();
    });
    this.#after(options.firstCdsRequestMs, () => (this.#waitsForClusters = false));
  }

  /** Takes a request from the proxy. It may change a subscription, answer a response, or both. */
  receive(request: Request): void {
    const type = RESOURCE_TYPES.find((candidate) => TYPE_URLS[candidate] === request.typeUrl);
    if (!type) return;
    if (request.errorDetail) this.options.onNack(type, request.errorDetail.message);

    const channel = this.#channels[type];
    const { subscription } = channel;
    // Only the first request of a type says what the proxy holds from an earlier stream.
    const heldNames = subscription.started ? [] : request.held.map(([name]) => name);
    // `WHOLE_TYPE` marks a state-of-the-world proxy, which gives one version for the type and no names.
    if (heldNames.includes(WHOLE_TYPE)) this.#keepRecentlyDeleted(type);
    this.#sharding.receive(type, request);
    channel.receive(request);
    if (this.options.isOtherRelease && heldNames.length > 0) {
      for (const name of keptAcrossReleases(type, heldNames)) subscription.skip(name);
      // What only the other release has is never removed, since that release's listeners use it while they drain.
      subscription.takeRemovals();
    }
    if (type === "runtime") this.#runtimeSender.wake();
    this.#wake();
  }

  /**
   * Sets the proxy's zone, and sends again the endpoints that may depend on it. An unknown zone is ignored: a pod leaves
   * its EndpointSlice before it has drained, and should keep the last zone that was known.
   */
  setZone(zone: string | undefined): void {
    if (!zone || zone === this.#zone) return;
    this.#zone = zone;
    const endpoints = this.cache.view(this.gateway, "endpoints").all();
    // Only the EDS resources with `variants` differ from one proxy to another.
    this.#resendEndpoints(endpoints.filter(({ variants }) => variants));
  }

  /** Lists the rejections that are still in effect, of all types. */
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

  #createChannel(type: ResourceType): Channel {
    const { options } = this;
    return new Channel(new Subscription(type, this.#viewForProxy(type)), {
      ...options,
      onSent: (changed) => {
        // Envoy warms a changed cluster until its endpoints come again, whether or not those have changed.
        if (type === "clusters") this.#resendEndpoints(changed);
      },
      onOutcome: (outcome, seconds) => options.onOutcome(type, outcome, seconds),
      onRejection: (rejection) => options.onRejection(type, rejection),
    });
  }

  /** Returns the Gateway's resources of one type, as this proxy is to get them. */
  #viewForProxy(type: ResourceType): View {
    const view = this.cache.view(this.gateway, type);
    const { feed } = this.options;
    if (type === "runtime") return { ...view, get: (name) => (name === LIVE_TRAFFIC ? feed?.runtime : undefined) };
    if (type === "endpoints")
      return {
        ...view,
        get: (name) => (name === LIVE_TRAFFIC ? feed?.endpoint : this.#variantForProxy(view.get(name))),
      };
    if (type === "listeners") return this.#sharding.listeners;
    if (type === "routes") return withReadiness(this.gateway, this.#sharding.routes);
    return view;
  }

  /**
   * Returns the resource as this proxy is to get it. An EDS resource has `variants` if its bytes depend on the proxy:
   * on its zone, or on whether its cluster is to warm without health checks (`unprobed`). Other resources are the same
   * for every proxy.
   */
  #variantForProxy(resource: Resource | undefined): Resource | undefined {
    if (!resource?.variants) return resource;
    const unprobed = this.#skippingHealthChecks.has(resource.name);
    return { ...resource, ...resource.variants.for({ zone: this.#zone, unprobed }) };
  }

  /** Takes the proxy from one consistent state to the next, in the steps that the top of this file lists. */
  async #round(): Promise<void> {
    const { clusters, extensions, listeners, routes, scopes } = this.#channels;
    // A proxy that reconnects may ask for routes before clusters.
    if (this.#waitsForClusters && !clusters.subscription.started) return;

    // Everything is taken before the first await, so that it all belongs to one state of the cache.
    const cds = clusters.prepare();
    const awaitedManagers = extensions.subscription.takeManagers();
    const ecds = extensions.prepare();
    const lds = listeners.prepare();
    const accessListenerFilters = (lds?.changed ?? [])
      .flatMap(({ filterNames = [] }) => filterNames)
      .flatMap((name) => extensions.subscription.find(name) ?? []);
    const rds = routes.prepare();
    const srds = this.#sharding.prepareScopes();
    const removals = Object.values(this.#channels).flatMap(({ subscription }) => subscription.takeRemovals() ?? []);

    await this.#sendAndWarmClusters(cds);
    // Connection managers go alone, and ahead of other filters. If Envoy rejects any ECDS response, it stops waiting
    // for all the rest, and would use the listener without them.
    await extensions.send(awaitedManagers);
    await extensions.send(ecds);
    if (lds) {
      await listeners.send(lds);
      await extensions.send(extensions.subscription.takeManagers());
    }
    // An access listener asks for its filters only once it has come, and must have them before a route names it.
    if (accessListenerFilters.length > 0) await extensions.send({ changed: accessListenerFilters, removed: [] });
    for (const part of shardsFirst(rds)) await routes.send(part);
    if (srds) await scopes.send(srds);

    if (removals.length > 0) this.#after(this.options.graceMs, () => removals.forEach((remove) => remove()));
    this.#releaseReadinessIfDue();
  }

  /**
   * Sends the CDS update, and resolves when it is answered. Envoy holds back its ACK while any cluster warms, and one
   * with a health check warms until every first probe has ended. If that takes longer than `firstHealthChecksMs`, the
   * clusters get endpoints that are exempt from the check, so that they finish warming. They get the real ones after
   * the ACK.
   */
  async #sendAndWarmClusters(update: Update | undefined): Promise<void> {
    const endpoints = this.cache.view(this.gateway, "endpoints");
    // A cluster's endpoints have `variants` if it has zones or a health check.
    const clustersWithVariants = update?.changed.filter(({ name }) => endpoints.get(name)?.variants) ?? [];
    const skipHealthChecks = (): void => {
      for (const { name } of clustersWithVariants) this.#skippingHealthChecks.add(name);
      this.#resendEndpoints(clustersWithVariants);
    };
    const timer =
      clustersWithVariants.length > 0 ? setTimeout(skipHealthChecks, this.options.firstHealthChecksMs) : undefined;
    await this.#channels.clusters.send(update).finally(() => clearTimeout(timer));

    if (this.#skippingHealthChecks.size === 0) return;
    this.#skippingHealthChecks.clear();
    this.#resendEndpoints(clustersWithVariants);
  }

  /** Lets the next round send the routes of a new pod's readiness probe, once the pod has accepted all else. */
  #releaseReadinessIfDue(): void {
    const { subscription } = this.#channels.routes;
    if (!subscription.awaits(READINESS)) return;
    if (!hasAcceptedAll(this.#channels, (type) => this.cache.view(this.gateway, type))) return;
    subscription.release(READINESS);
    this.#wake();
  }

  /**
   * Resolves once the proxy has answered for all that is due now. Envoy asks for what a resource names before it ACKs
   * that resource, so each step here finds the work that the step before it caused.
   */
  async #catchUp(): Promise<void> {
    await this.#rounds.run();
    // A second round sends the routes and filters that new listeners have asked for.
    await this.#rounds.run();
    // A filter chain's scopes name more routes, and then change again (sharding.ts). Each of those steps is a round.
    for (let round = 0; round < 3 && !this.#channels.scopes.subscription.isEmpty; round++) await this.#rounds.run();
    await Promise.all([this.#endpointsSender.run(), this.#secretsSender.run()]);
  }

  /** Sends the endpoints of these clusters, changed or not. A cluster and its endpoints have the same name. */
  #resendEndpoints(clusters: readonly Resource[]): void {
    for (const { name } of clusters) this.#channels.endpoints.subscription.markDue(name);
    this.#endpointsSender.wake();
  }

  #resendRuntime(): void {
    const { subscription } = this.#channels.runtime;
    subscription.markDue(LIVE_TRAFFIC);
    if (subscription.started) this.#runtimeSender.wake();
  }

  /**
   * A state-of-the-world proxy does not say which resources it holds when it reconnects, and its routes may still name
   * a cluster that was deleted while it was away. So a resource that was deleted recently is
   * treated as deleted just now.
   */
  #keepRecentlyDeleted(type: ResourceType): void {
    const { subscription } = this.#channels[type];
    for (const deletion of this.cache.recentlyDeleted(this.gateway)) {
      if (deletion.type === type) subscription.resourceDeleted(deletion.resource.name, deletion.resource);
    }
  }

  /** Wakes the jobs that send whatever is due. */
  #wake(): void {
    this.#rounds.wake();
    this.#endpointsSender.wake();
    this.#secretsSender.wake();
    // The proxy cannot have caught up until it has asked for both. One that starts asks for listeners only when its
    // clusters are warm, and one that reconnects may ask for clusters last.
    const { clusters, listeners } = this.#channels;
    if (clusters.subscription.started && listeners.subscription.started) this.progress.wake();
  }

  /** Runs the action later, unless the stream closes first, and then sends what it made due. */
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

/**
 * Returns the resources that a proxy from another release keeps as it has them, until its pod is replaced or an edit
 * changes them. Envoy cannot replace these under traffic. Replacing the group of HTTP filters frees the names by which
 * requests in flight find their routes' settings. Replacing a cluster resets the calls that filters have open to it,
 * such as those to an auth server.
 */
function keptAcrossReleases(type: ResourceType, heldNames: readonly string[]): readonly string[] {
  if (type === "clusters") return heldNames;
  if (type !== "extensions") return [];
  return DISCOVERED_FILTERS.map(({ name }) => name).filter(
    (name) => heldNames.includes(WHOLE_TYPE) || heldNames.includes(name),
  );
}
