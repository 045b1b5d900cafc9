// What a shared rate limit adds to a request's latency, and how many checks one replica of the policy service answers.
// The client, Envoy, the service and Valkey share the machine, so the service's capacity is also given per second of its own CPU.
import { once } from "node:events";
import { connect } from "node:net";
import { loadavg } from "node:os";
import { test } from "vitest";
import { guarded } from "../support/policy-proxy.ts";
import { freePort } from "../support/ports.ts";
import { limitService, startSharingProxy, startValkey } from "../support/shared-limits.ts";
import { IMAGE_NODE } from "./image.ts";
import { memoryMiB, quantile, report, round, threadsMs } from "./measure.ts";

const LATENCY_REQUESTS = 1000;
const CONNECTIONS = 64;
const REQUESTS_EACH = 160;

const LIMIT = { requests: 1_000_000, per: "Day", header: "X-Client" };
const MANIFESTS = [
  ...guarded("none", {}),
  ...guarded("local", { rateLimits: [LIMIT] }),
  ...guarded("shared", { rateLimits: [{ ...LIMIT, shared: true }] }),
];

let clients = 0;

/** Sends requests one after another, each as a new client, and returns their microseconds. Bare sockets cost the least. */
async function ask(port: number, name: string, count: number): Promise<number[]> {
  const socket = connect({ port, host: "127.0.0.1", noDelay: true });
  const times: number[] = [];
  while (times.length < count) {
    const start = performance.now();
    socket.write(`GET / HTTP/1.1\r\nhost: ${name}.test\r\nx-client: ${clients++}\r\n\r\n`);
    const [reply] = await once(socket, "data");
    times.push((performance.now() - start) * 1000);
    const wasCounted = name !== "shared" || reply.includes("ratelimit-remaining");
    if (!reply.includes("200 OK") || !wasCounted) throw new Error(String(reply));
  }
  socket.destroy();
  return times;
}

test.each(["memory", "Valkey"])("shared limits, counted in %s", async (counts) => {
  const [service, port, storePort] = [await limitService(), await freePort(), await freePort()];
  const store = counts === "Valkey" ? await startValkey(storePort) : undefined;
  const { pid } = await service.start(port, store ? [`--limit-store=valkey://127.0.0.1:${storePort}`] : [], IMAGE_NODE);
  const proxy = await startSharingProxy(service.addressAt(port), MANIFESTS);
  await proxy.untilSharing();
  const load = (each: number) =>
    Promise.all(Array.from({ length: CONNECTIONS }, () => ask(proxy.port, "shared", each)));
  await load(REQUESTS_EACH / 4);

  for (const limit of ["none", "local", "shared"]) {
    const times = await ask(proxy.port, limit, LATENCY_REQUESTS);
    report({
      sharedLimits: counts,
      limit,
      medianMicroseconds: quantile(times),
      p99Microseconds: quantile(times, 0.99),
    });
  }

  const [start, cpuBefore] = [performance.now(), threadsMs(pid)];
  await load(REQUESTS_EACH);
  const checks = CONNECTIONS * REQUESTS_EACH;
  report({
    sharedLimits: counts,
    checksPerSecond: round((checks * 1000) / (performance.now() - start), 0),
    checksPerServiceCpuSecond: round((checks * 1000) / (threadsMs(pid) - cpuBefore), 0),
    serviceMiB: memoryMiB(pid, "VmHWM"),
    loadAverage: round(loadavg()[0]!),
  });
});
