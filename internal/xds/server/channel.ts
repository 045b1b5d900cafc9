// Carries one resource type, such as clusters, on one xDS stream. It sends a response, matches the proxy's ACK or NACK to
// it by its nonce, and only then sends the next. What changes meanwhile is merged, so a slow proxy gets fewer responses
// and delays no other. stream.ts says when to send, and delivery.ts what to do about a NACK.
import type { Resource, ResourceType } from "../resource.ts";
import { parseRoutesName } from "../shards.ts";
import type { Protocol, Request } from "./protocol.ts";
import { releaseResponse, takeResponse } from "./responses.ts";
import type { Subscription, Update } from "./subscription.ts";
import { type Answer, Delivery, type NewRejection, type Outcome } from "./delivery.ts";

interface ChannelOptions {
  readonly protocol: Protocol;
  /** How long the proxy may take to read and answer a response. */
  readonly stallMs: number;
  /** Yields to the event loop and to other streams. It resolves when this stream may encode its next response. */
  readonly turn: () => Promise<void>;
  /** Sends a response, and resolves once the transport has room for more. */
  readonly write: (bytes: Uint8Array) => Promise<void>;
  /**
   * Is called if a response is still unanswered after `stallMs`, and must end the stream. Going on without an answer
   * could send routes ahead of their clusters.
   */
  readonly onStall: () => void;
  readonly onSent: (changed: readonly Resource[]) => void;
  readonly onOutcome: (outcome: Outcome, seconds: number) => void;
  readonly onRejection: (rejection: NewRejection) => void;
}

/**
 * The most resources in one response, so that encoding it does not block the event loop for long. A state-of-the-world
 * LDS or CDS response is exempt, since it must list them all.
 */
const MAX_RESOURCES = 2000;

/**
 * An EDS response is full at this size, which is about 10,000 endpoints. Envoy needs fifty times the response's size in
 * memory to read it, and does nothing else meanwhile.
 */
const MAX_ENDPOINT_BYTES = 256 * 1024;

export class Channel {
  readonly delivery: Delivery;
  #lastNonce = 0;
  #closed = false;
  #stallTimer: NodeJS.Timeout | undefined;
  /** The response that awaits its answer. */
  #inFlight: { readonly nonce: string; readonly end: (answer: Answer) => void } | undefined;

  constructor(
    readonly subscription: Subscription,
    private readonly options: ChannelOptions,
  ) {
    this.delivery = new Delivery({
      // To trace a NACK to one Kubernetes object, `Delivery` compares a resource with its last accepted version. Only
      // listeners and route configurations combine many objects, so only they need that version kept.
      keepsAccepted: subscription.type === "listeners" || subscription.type === "routes",
      exists: (name) => isInUse(subscription, name),
      transmit: (update, versionSuffix) => this.#transmit(update, versionSuffix),
      onRejection: options.onRejection,
    });
  }

  /**
   * Takes a request of this type: applies its subscription changes, and ends the response in flight if it answers that.
   */
  receive(request: Request): void {
    const { responseNonce, errorDetail, held } = request;
    const isFirst = !this.subscription.started;
    // Subscription changes count even under a stale nonce.
    request.applyTo(this.subscription);
    // The proxy drops a route configuration that it gives up, and may ask for it again before the next update.
    if (this.subscription.type === "routes") this.delivery.forgetUnusedResources();
    if (isFirst) {
      // `held` has the versions that a reconnecting proxy got on its earlier stream.
      for (const [name, version] of held) this.delivery.resume(version, this.subscription.find(name));
    }

    if (responseNonce === this.#inFlight?.nonce) {
      this.#inFlight.end(errorDetail ? { outcome: "nack", reason: errorDetail.message } : { outcome: "ack" });
    } else if (this.subscription.isEmpty) {
      // Envoy does not acknowledge a type of which it wants nothing.
      this.#inFlight?.end({ outcome: "abandoned" });
    }
  }

  /** Snapshots the resources that the proxy lacks now, for `send` to send later. Undefined if it lacks none. */
  prepare(): Update | undefined {
    const update = this.subscription.takeUpdate();
    return update && this.options.protocol.adaptUpdate(this.subscription, update);
  }

  /** Sends the update, in several responses if it is large. Resolves when the proxy has accepted as much as it will. */
  async send(update: Update | undefined): Promise<void> {
    if (!update) return;
    const { changed, removed, complete } = update;
    // `complete` is set for state-of-the-world LDS and CDS, where a response lists every resource and cannot be split.
    // Otherwise the removals go with the last response.
    const responses = complete ? [changed] : splitIntoResponses(this.subscription.type, changed);
    for (const resources of responses.slice(0, -1)) await this.delivery.deliver({ changed: resources, removed: [] });
    await this.delivery.deliver({ changed: responses.at(-1) ?? [], removed, complete });
  }

  close(): void {
    this.#closed = true;
    clearTimeout(this.#stallTimer);
    this.#inFlight?.end({ outcome: "abandoned" });
  }

  /**
   * Sends one response, and resolves with the proxy's ACK or NACK. `versionSuffix` is appended to its version, and
   * lists the objects that fail closed after an earlier NACK (closed-objects.ts).
   */
  async #transmit(update: Update, versionSuffix: string): Promise<Answer> {
    await this.options.turn();
    if (this.#closed || this.subscription.isEmpty) return { outcome: "abandoned" };
    const { protocol, stallMs, onStall, write, onSent, onOutcome } = this.options;
    const began = performance.now();
    const response = takeResponse({ protocol, type: this.subscription.type, update, versionSuffix }, this.#lastNonce);
    this.#lastNonce = response.nonce;
    const nonce = String(response.nonce);
    const answered = new Promise<Answer>((end) => (this.#inFlight = { nonce, end }));
    this.#stallTimer = setTimeout(onStall, stallMs);
    const written = write(response.bytes);
    onSent(update.changed);

    const answer = await answered;
    releaseResponse(response);
    this.#inFlight = undefined;
    onOutcome(answer.outcome, (performance.now() - began) / 1000);
    // A proxy that does not even read gets nothing more until it does.
    await written;
    clearTimeout(this.#stallTimer);
    return answer;
  }
}

/**
 * Whether the proxy has a use for a resource. A route configuration exists both whole and in shards, and a proxy uses
 * the form that it subscribes to. It goes on using a shard that is gone, until it has been moved to the whole.
 */
function isInUse(subscription: Subscription, name: string): boolean {
  if (subscription.type !== "routes") return subscription.find(name) !== undefined;
  return subscription.wants(name) && subscription.find(parseRoutesName(name).routeConfiguration) !== undefined;
}

/** Splits the resources so that no response passes the limits above. */
function splitIntoResponses(type: ResourceType, resources: readonly Resource[]): Resource[][] {
  const responses: Resource[][] = [];
  let current: Resource[] = [];
  let bytes = 0;
  for (const resource of resources) {
    if (current.length === 0) responses.push(current);
    current.push(resource);
    bytes += resource.body.length;
    if (current.length === MAX_RESOURCES || (type === "endpoints" && bytes >= MAX_ENDPOINT_BYTES)) {
      current = [];
      bytes = 0;
    }
  }
  return responses;
}
