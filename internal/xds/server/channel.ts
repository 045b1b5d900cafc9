import type { Resource } from "../resource.ts";
import type { Protocol, Request } from "./protocol.ts";
import type { Subscription } from "./subscription.ts";

export interface Response {
  readonly nonce: string;
  readonly bytes: Uint8Array;
  readonly changed: readonly Resource[];
}

/** How a response ended. It is `moot` if the proxy stopped caring, or went away, before it answered. */
export type Outcome = "ack" | "nack" | "timeout" | "moot";

export interface ChannelOptions {
  readonly protocol: Protocol;
  readonly ackTimeoutMs: number;
  /** Resolves once the transport has room for more. */
  readonly write: (bytes: Uint8Array) => Promise<void>;
  readonly onOutcome: (outcome: Outcome, seconds: number) => void;
}

/** One type's conversation on a stream. It has at most one response in flight, so a slow proxy gets fewer of them. */
export class Channel {
  #sent = 0;
  #closed = false;
  #inFlight: { readonly nonce: string; readonly end: (outcome: Outcome) => void } | undefined;

  constructor(
    readonly subscription: Subscription,
    private readonly options: ChannelOptions,
  ) {}

  receive(request: Request): void {
    // Subscription changes count even under a stale nonce.
    request.applyTo(this.subscription);
    if (request.responseNonce === this.#inFlight?.nonce) this.#inFlight.end(request.errorDetail ? "nack" : "ack");
    // Envoy does not acknowledge a type of which it wants nothing.
    else if (this.subscription.isEmpty) this.#inFlight?.end("moot");
  }

  /** Encodes what the proxy lacks as it is now, to be sent when its turn comes. */
  prepare(): Response | undefined {
    const update = this.subscription.takeUpdate();
    if (!update) return undefined;
    const nonce = String(++this.#sent);
    const bytes = this.options.protocol.encode(this.subscription, update, nonce);
    return bytes && { nonce, bytes, changed: update.changed };
  }

  /** Writes before it returns, and resolves when the proxy has answered or the wait is over. */
  async send(response: Response | undefined): Promise<void> {
    if (!response || this.#closed || this.subscription.isEmpty) return;
    const began = performance.now();
    const answered = new Promise<Outcome>((end) => (this.#inFlight = { nonce: response.nonce, end }));
    const timer = setTimeout(() => this.#inFlight?.end("timeout"), this.options.ackTimeoutMs);
    const written = this.options.write(response.bytes);
    const outcome = await answered;
    clearTimeout(timer);
    this.#inFlight = undefined;
    if (outcome === "nack") this.subscription.rejected(response.changed);
    this.options.onOutcome(outcome, (performance.now() - began) / 1000);
    // A proxy that does not even read gets nothing more until it does.
    await written;
  }

  close(): void {
    this.#closed = true;
    this.#inFlight?.end("moot");
  }
}
