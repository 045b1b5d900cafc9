import { once } from "node:events";
import { type AddressInfo, connect, createServer } from "node:net";
import { pipeline } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { send } from "./traffic.ts";

const HEALTH_PORT = 19003;

/**
 * A TCP load balancer that sends straight to pods, as a cloud's does. It finds a pod by its health check, and goes on
 * sending to it for `lateMs` after that has begun to fail.
 */
export async function startBalancer(listPods: () => Promise<string[]>, ports: readonly number[], lateMs: number) {
  /** When each target is to be dropped. */
  const targets = new Map<string, number>();
  let stopped = false;
  let turn = 0;

  async function check(): Promise<void> {
    for (const host of new Set([...targets.keys(), ...(await listPods())])) {
      const { status } = await send(HEALTH_PORT, "/ready", { host, signal: AbortSignal.timeout(2000) });
      if (status === 200) targets.set(host, Infinity);
      else if (targets.get(host) === Infinity) targets.set(host, performance.now() + lateMs);
      else if ((targets.get(host) ?? 0) < performance.now()) targets.delete(host);
    }
  }
  await check();
  const checking = (async () => {
    for (let count = 0; count < 2000 && !stopped; count++) await sleep(500).then(check);
  })();

  const servers = ports.map((port) =>
    createServer((client) => {
      const live = [...targets].filter(([, until]) => until > performance.now());
      const host = live[turn++ % live.length]?.[0];
      if (host) pipeline(client, connect(port, host), client, () => {});
      else client.destroy();
    }).listen(0, "127.0.0.1"),
  );
  await Promise.all(servers.map((server) => once(server, "listening")));

  return {
    ports: servers.map((server) => (server.address() as AddressInfo).port),
    async stop() {
      stopped = true;
      for (const server of servers) server.close();
      await checking;
    },
  };
}
