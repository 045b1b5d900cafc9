// Collects the requests that this replica's proxies report while someone watches their Gateway. It shares an allowance of
// reports among those proxies, so that watching costs the replica little however many there are.
import { BinaryReader, WireType } from "@bufbuild/protobuf/wire";
import { status } from "@grpc/grpc-js";
import { Subject } from "rxjs";
import { KEY_HEADER } from "../encode/live-traffic.ts";
import type { LoggedRequest } from "../logged-request.ts";
import { endCall, type ReportCall } from "./ads-service.ts";
import type { RequestFeed } from "./request-feed.ts";

/** The most reports in a second. */
const ALLOWANCE = { replica: 4000, proxy: 2000 };

/** No proxy has a batch this large, since each sends one as soon as it has 64 KiB. */
const MAX_BATCH_BYTES = 1024 * 1024;

export class LiveTraffic {
  /** Emits each batch of reports. All the requests in one are of the same proxy. */
  readonly requests = new Subject<readonly LoggedRequest[]>();
  /** By key. */
  readonly #feeds = new Map<string, RequestFeed>();
  #watched: ReadonlySet<string> = new Set();
  #allowance = ALLOWANCE.proxy;
  #timer: NodeJS.Timeout | undefined;

  /** Has the proxies of these Gateways report, and no others. */
  watch(gateways: ReadonlySet<string>): void {
    this.#watched = gateways;
    clearInterval(this.#timer);
    // A proxy whose traffic has stopped sends nothing that would get its sampling adjusted.
    if (gateways.size > 0) this.#timer = setInterval(() => this.#adjustAll(), 500).unref();
    this.#startAndStop();
  }

  /** Lists the feeds of the proxies that are watched. */
  watchedFeeds(): RequestFeed[] {
    return [...this.#feeds.values()].filter(({ gateway }) => this.#watched.has(gateway));
  }

  add(feed: RequestFeed): void {
    this.#feeds.set(feed.key, feed);
    if (this.#watched.has(feed.gateway)) this.#startAndStop();
  }

  remove(feed: RequestFeed): void {
    this.#feeds.delete(feed.key);
  }

  /** Takes one batch, if the call has the key of an open stream. `markAuthenticated` is that of the TLS port. */
  receive(call: ReportCall, markAuthenticated?: (peer: string) => () => void): void {
    const feed = this.#feeds.get(String(call.metadata.get(KEY_HEADER)));
    if (!feed) return endCall(call, status.UNAUTHENTICATED, "no xDS stream has this key");
    const release = markAuthenticated?.(call.getPeer());
    if (release) call.once("close", release);
    call.once("data", (batch: Uint8Array) => {
      try {
        if (batch.length > MAX_BATCH_BYTES) throw new Error("it is too large");
        this.requests.next(feed.read(textsAt(batch, BODY_PATH)));
      } catch (error) {
        return endCall(call, status.INVALID_ARGUMENT, `cannot read the batch: ${(error as Error).message}`);
      }
      feed.adjust(this.#allowance);
      call.write(new Uint8Array());
      call.end();
    });
  }

  #startAndStop(): void {
    const count = this.watchedFeeds().length;
    this.#allowance = Math.min(ALLOWANCE.proxy, ALLOWANCE.replica / count);
    for (const feed of this.#feeds.values()) {
      const isWatched = this.#watched.has(feed.gateway);
      // Until its first batches have come, a proxy may send any number. So the more there are, the fewer each begins with.
      if (isWatched && !feed.isWatched) feed.start(count / 8);
      if (!isWatched && feed.isWatched) feed.stop();
    }
  }

  #adjustAll(): void {
    this.#startAndStop();
    for (const feed of this.watchedFeeds()) feed.adjust(this.#allowance);
  }
}

/** The numbers of the fields `resource_logs`, `scope_logs`, `log_records`, `body` and `string_value` in OTLP's request. */
const BODY_PATH = [1, 2, 2, 5, 1];

/**
 * Yields the strings at a path of protobuf fields. The library's decoder would refuse a whole batch for one request whose path is not
 * UTF-8.
 */
function* textsAt(message: Uint8Array, [field, ...rest]: readonly number[]): Iterable<string> {
  const reader = new BinaryReader(message);
  while (reader.pos < reader.len) {
    const [number, type] = reader.tag();
    if (number !== field || type !== WireType.LengthDelimited) reader.skip(type, number);
    else if (rest.length > 0) yield* textsAt(reader.bytes(), rest);
    else yield Buffer.from(reader.bytes()).toString();
  }
}
