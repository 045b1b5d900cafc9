// Keeps the counts of shared rate limits in Valkey or Redis, so that they outlast the service and its replicas share them.
// While the store cannot be reached, every count fails at once, and the proxies fall back on their own.
import { readFileSync } from "node:fs";
import { Valkey } from "iovalkey";
import type { Logger } from "pino";
import type { Rate } from "../../ir/shared-limits.ts";
import { type Counts, MAX_BUCKETS_PER_OWNER, type Usage } from "./counts.ts";
import { connectionOptions, type StoreOptions } from "./store-options.ts";

const SCRIPT = readFileSync(new URL("take-from-bucket.lua", import.meta.url), "utf8");

/** How long the store may leave a command unanswered before the connection counts as dead. */
const TIMEOUT_MS = 2000;
const RECONNECT_MS = 500;

/** A store that answers with errors is logged this often. */
const QUIET_MS = 10_000;

/** The client, with the method that `defineCommand` gives it. */
type Client = Valkey & { take(...keysAndArguments: (string | number)[]): Promise<[admitted: number, used: string]> };

export class StoreCounts implements Counts {
  readonly #client: Client;
  #quietUntil = 0;

  constructor(
    store: StoreOptions,
    private readonly log: Logger,
    private readonly maxPerOwner = MAX_BUCKETS_PER_OWNER,
  ) {
    const client = new Valkey({
      ...connectionOptions(store),
      connectTimeout: TIMEOUT_MS,
      socketTimeout: TIMEOUT_MS,
      retryStrategy: () => RECONNECT_MS,
      // A request that has gone on without an answer must not be counted later, or twice.
      enableOfflineQueue: false,
      autoResendUnfulfilledCommands: false,
      maxRetriesPerRequest: 0,
      // After a failover, the store's name leads to the new primary.
      reconnectOnError: ({ message }) => message.includes("READONLY"),
    });
    client.defineCommand("take", { numberOfKeys: 2, lua: SCRIPT });
    client.on("ready", () => log.info("connected to the store of rate limits"));
    client.on("error", (error: unknown) => this.#warn(error));
    client.on("reconnecting", () => {
      try {
        // The password or the certificates may have been renewed.
        Object.assign(client.options, connectionOptions(store));
      } catch (error) {
        this.#warn(error);
      }
    });
    this.#client = client as Client;
  }

  async take(owner: string, bucket: string, { requests, seconds, burst }: Rate): Promise<Usage> {
    const keys = [`postern:{${owner}}:buckets`, `postern:{${owner}}:expiries`];
    try {
      const [admitted, used] = await this.#client.take(...keys, bucket, requests, seconds, burst, this.maxPerOwner);
      return { isAdmitted: admitted === 1, used: Number(used) };
    } catch (error) {
      // Without a connection, the reason for that is logged instead.
      if (this.#client.status === "ready") this.#warn(error);
      throw error;
    }
  }

  close(): void {
    this.#client.disconnect();
  }

  #warn(error: unknown): void {
    if (performance.now() < this.#quietUntil) return;
    this.#quietUntil = performance.now() + QUIET_MS;
    // The error's other fields quote the command, which may hold the password.
    const reason = error instanceof Error ? error.message || (error as NodeJS.ErrnoException).code : String(error);
    this.log.warn({ reason }, "cannot use the store of rate limits, so each proxy counts by itself");
  }
}
