// `postern policy-service`, which the pods of the chart's Deployment `postern-policy` run: serves the policy service over
// TLS, with the keys in a mounted Secret. It needs neither the controller nor the API server.
import { once } from "node:events";
import { readFileSync } from "node:fs";
import type { Server } from "node:http";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { listenForHttp } from "../controller/listen.ts";
import { createLog } from "../controller/log.ts";
import { KEY_FILES, readKeys, type ServiceKeys, tokenOf } from "../policy-service/keys.ts";
import { createPolicyServer } from "../policy-service/server.ts";

/** How often to look whether the kubelet has brought other keys. */
const RELOAD_MS = 1000;

export interface PolicyServiceOptions {
  /** The directory that holds the keys. */
  readonly keys: string;
  readonly address: string;
  readonly port: number;
  /** How long to go on after a signal, since new connections come until every node knows that the pod is stopping. */
  readonly drainSeconds: number;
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

  let { port } = options;
  async function listen(withKeys: ServiceKeys): Promise<Server> {
    const listening = createPolicyServer(tokenOf(withKeys), withKeys);
    port = await listenForHttp(listening, port, options.address, "--port");
    log.info({ port }, "listening");
    return listening;
  }

  let server = await listen(keys);
  for (;;) {
    await sleep(RELOAD_MS);
    if (isStopping) break;
    const latest = mountedKeys();
    if (!latest || isDeepStrictEqual(latest, keys)) continue;
    // The old token may have leaked, so the connections that were made with the old keys end too.
    server.close().closeAllConnections();
    keys = latest;
    server = await listen(keys);
  }

  // Each answer now ends its connection, so that proxies move to the other pods.
  server.prependListener("request", (_, response) => response.setHeader("connection", "close"));
  await sleep(options.drainSeconds * 1000);
  await once(server.close(), "close");
}
