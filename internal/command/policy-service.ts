// `postern policy-service`, which the pods of the chart's Deployments `postern-policy` and `postern-limits` run: serves one
// of the policy service's servers over TLS, with the keys in a mounted Secret. It needs neither the controller nor the API
// server.
import { once } from "node:events";
import { readFileSync } from "node:fs";
import type { Server } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { createServer as createTlsServer } from "node:tls";
import { isDeepStrictEqual } from "node:util";
import { listenForHttp } from "../controller/listen.ts";
import { createLog } from "../controller/log.ts";
import { KEY_FILES, limitKeyOf, readKeys, type ServiceKeys, tokenOf } from "../policy-service/keys.ts";
import type { Counts } from "../policy-service/limits/counts.ts";
import { openCounts } from "../policy-service/limits/open-counts.ts";
import type { StoreOptions } from "../policy-service/limits/store-options.ts";
import { createPolicyServer } from "../policy-service/server.ts";

/** How often to look whether the kubelet has brought other keys. */
const RELOAD_MS = 1000;

export interface PolicyServiceOptions extends StoreOptions {
  readonly serve: "passwords" | "limits";
  /** The directory that holds the keys. */
  readonly keys: string;
  readonly address: string;
  readonly port: number;
  /** How long to go on after a signal, since new connections come until every node knows that the pod is stopping. */
  readonly drainSeconds: number;
}

/** One of the servers, with one set of keys. */
interface KeyedServer {
  readonly listener: Server;
  /** Ends its connections at once. */
  close(): void;
  /** Serves for so many milliseconds more, and resolves once the last check has been answered. */
  drain(ms: number): Promise<void>;
}

/** Resolves once a signal has come and the last check has been answered. */
export async function servePolicyService(options: PolicyServiceOptions): Promise<void> {
  const log = createLog("info");
  let isStopping = false;
  for (const signal of ["SIGTERM", "SIGINT"]) process.on(signal, () => (isStopping = true));

  const mountedKeys = (): ServiceKeys | undefined => readKeys((name) => readFileSync(join(options.keys, name), "utf8"));
  let keys = mountedKeys();
  if (!keys) {
    const names = Object.values(KEY_FILES).join(", ");
    throw new Error(`${options.keys} must hold ${names}, as the controller writes them to the Secret postern-policy.`);
  }

  // The counts outlast a change of keys.
  const counts = options.serve === "limits" ? await openCounts(options, log) : undefined;
  let { port } = options;
  async function listen(withKeys: ServiceKeys): Promise<KeyedServer> {
    const server = counts ? await limitServer(withKeys, counts) : passwordServer(withKeys);
    port = await listenForHttp(server.listener, port, options.address, "--port");
    log.info({ port }, "listening");
    return server;
  }

  try {
    let server = await listen(keys);
    for (;;) {
      await sleep(RELOAD_MS);
      if (isStopping) break;
      const latest = mountedKeys();
      if (!latest || isDeepStrictEqual(latest, keys)) continue;
      // The old token may have leaked, so the connections that were made with the old keys end too.
      server.close();
      keys = latest;
      server = await listen(keys);
    }
    await server.drain(options.drainSeconds * 1000);
  } finally {
    counts?.close();
  }
}

function passwordServer(keys: ServiceKeys): KeyedServer {
  const listener = createPolicyServer(tokenOf(keys), keys);
  return {
    listener,
    close: () => listener.close().closeAllConnections(),
    async drain(ms) {
      // Each answer now ends its connection, so that proxies move to the other pods.
      listener.prependListener("request", (_, response) => response.setHeader("connection", "close"));
      await sleep(ms);
      await once(listener.close(), "close");
    },
  };
}

async function limitServer(keys: ServiceKeys, counts: Counts): Promise<KeyedServer> {
  // The pods for passwords need not load gRPC.
  const { createLimitServer } = await import("../policy-service/limits/server.ts");
  const server = createLimitServer(limitKeyOf(keys), counts);
  const tls = { cert: keys.cert, key: keys.key, ALPNProtocols: ["h2"], noDelay: true };
  const listener = createTlsServer(tls, server.accept);
  return {
    listener,
    close() {
      listener.close();
      server.close();
    },
    async drain(ms) {
      await sleep(ms);
      listener.close();
      await server.drain();
    },
  };
}
