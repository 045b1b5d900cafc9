// Rate limits that three real proxies share, through the policy service as its pods run it, and a real Valkey.
import { join } from "node:path";
import { expect, test } from "vitest";
import { guarded } from "../support/policy-proxy.ts";
import { freePort } from "../support/ports.ts";
import {
  certificateFor,
  limitService,
  mount,
  type SharingProxy,
  startSharingProxy,
  startValkey,
} from "../support/shared-limits.ts";

const hourly = (requests: number, rest: object = {}) =>
  guarded("api", { rateLimits: [{ requests, per: "Hour", shared: true }], ...rest });

/** Sends so many requests from one client, to each proxy in turn. Returns how many were admitted. The rest must get 429. */
async function admitted(proxies: readonly SharingProxy[], count: number, client: number): Promise<number> {
  const statuses: number[] = [];
  for (let index = 0; index < count; index++)
    statuses.push((await proxies[index % proxies.length]!.get("api", client)).status);
  expect(statuses.filter((status) => status !== 200 && status !== 429)).toEqual([]);
  return statuses.filter((status) => status === 200).length;
}

const all = (proxies: readonly SharingProxy[], step: (proxy: SharingProxy) => Promise<void>) =>
  Promise.all(proxies.map(step));
const untilSharing = (proxies: readonly SharingProxy[]) => all(proxies, (proxy) => proxy.untilSharing());

test("in memory, 10 an hour admits 10 through edits and new proxies, and a lost service fails no request", async () => {
  const [service, port] = [await limitService(), await freePort()];
  const running = await service.start(port);
  const start = (manifests = hourly(10)) => startSharingProxy(service.addressAt(port), manifests);
  const proxies = [await start(), await start(), await start()];
  await untilSharing(proxies);

  expect((await proxies[0]!.get("api", 1)).headers).toMatchObject({
    "ratelimit-limit": "10",
    "ratelimit-remaining": "9",
    "ratelimit-reset": "360",
  });
  expect(await admitted(proxies, 29, 1)).toBe(9);
  const { status, headers } = await proxies[1]!.get("api", 1);
  expect([status, headers["ratelimit-remaining"], headers["ratelimit-reset"]]).toEqual([
    429,
    "0",
    headers["retry-after"],
  ]);
  expect(Number(headers["retry-after"])).toBeGreaterThan(200);
  expect(Object.keys(headers).filter((name) => /^x-(postern|envoy)/.test(name))).toEqual([]);

  const atOnce = await Promise.all(Array.from({ length: 30 }, (_, index) => proxies[index % 3]!.get("api", 2)));
  expect(atOnce.filter((reply) => reply.status === 200)).toHaveLength(10);

  // Each of these edits rebuilds the proxies' own counts.
  const rateLimits = [{ requests: 1000 }, { requests: 10, per: "Hour", shared: true, exempt: ["127.0.0.99"] }];
  await all(proxies, (proxy) => proxy.apply(hourly(10, { rateLimits, ip: { deny: ["192.0.2.1"] } })));
  expect([await admitted(proxies, 6, 1), await admitted(proxies, 15, 99)]).toEqual([0, 15]);
  await all(proxies, (proxy) => proxy.apply(hourly(12)));
  expect(await admitted(proxies, 6, 1)).toBe(2);

  await proxies.shift()!.envoy.stop();
  proxies.push(await start(hourly(12)));
  await untilSharing(proxies);
  expect(await admitted(proxies, 6, 1)).toBe(0);

  // A client that floods is refused in the proxy.
  const [first] = proxies as [SharingProxy];
  const calls = () => first.envoy.stat(String.raw`^cluster\.limit-service\.upstream_rq_total$`);
  const callsBefore = await calls();
  await Promise.all(Array.from({ length: 6 }, () => admitted([first], 50, 3)));
  expect((await calls()) - callsBefore).toBeLessThan(300);

  // A service that hangs holds up only some requests, and each proxy keeps the limit by itself.
  await first.setTimeoutMs(100);
  running.signal("SIGSTOP");
  expect(await admitted([first], 30, 4)).toBe(12);
  expect(await first.envoy.stat(String.raw`^cluster\.limit-service\.upstream_rq_timeout$`)).toBeLessThan(30);
  await running.stop();
  expect(await admitted(proxies, 45, 5)).toBe(36);
  expect(await first.envoy.stat(String.raw`^cluster\.limit-service\.ratelimit\.error$`)).toBeGreaterThanOrEqual(45);

  const metrics = await first.envoy.admin("/stats/prometheus?filter=ratelimit");
  for (const outcome of ["ok", "over_limit", "error"])
    expect(metrics).toContain(`\nenvoy_cluster_ratelimit_${outcome}{`);

  await first.setTimeoutMs(20_000);
  await service.start(port);
  await untilSharing(proxies);
  expect(await admitted(proxies, 30, 6)).toBe(12);
  expect(proxies.flatMap(({ envoy }) => envoy.errors)).toEqual([]);
});

test("in Valkey, replicas count as one, counts outlast them, and a lost store fails no request", async () => {
  const [service, storePort, ports] = [await limitService(), await freePort(), [await freePort(), await freePort()]];
  const { ca, cert, key } = await certificateFor("localhost");
  const files = mount({ cert, key });
  const tls = [
    "--tls-cert-file",
    join(files, "cert"),
    "--tls-key-file",
    join(files, "key"),
    "--tls-auth-clients",
    "no",
  ];
  const startStore = () => startValkey(0, "--tls-port", String(storePort), ...tls, "--requirepass", "p@ss w0rd");
  const store = await startStore();
  const secret = mount({ password: "p@ss w0rd\n", "ca.crt": ca });
  const flags = [`--limit-store=valkeys://localhost:${storePort}/2`, `--limit-store-secret=${secret}`];
  const startReplicas = () => Promise.all(ports.map((port) => service.start(port, flags)));
  const firstReplicas = await startReplicas();
  for (const { log } of firstReplicas) await expect.poll(log).toContain("connected to the store");
  const start = (replica: number) => startSharingProxy(service.addressAt(ports[replica]!), hourly(10));
  const proxies = [await start(0), await start(1), await start(1)];
  await untilSharing(proxies);

  expect(await admitted(proxies, 30, 1)).toBe(10);
  await all(proxies, (proxy) => proxy.apply(hourly(11)));
  expect(await admitted(proxies, 6, 1)).toBe(1);

  for (const replica of firstReplicas) await replica.stop();
  expect(await admitted(proxies, 36, 2)).toBe(33);
  const replicas = await startReplicas();
  await untilSharing(proxies);
  expect(await admitted(proxies, 6, 1)).toBe(0);

  store.signal("SIGSTOP");
  expect(await admitted(proxies.slice(0, 1), 12, 3)).toBe(11);
  await store.stop();
  expect(await admitted(proxies, 36, 4)).toBe(33);
  await expect.poll(replicas[0]!.log).toContain("cannot use the store of rate limits");

  await startStore();
  await untilSharing(proxies);
  expect(await admitted(proxies, 30, 5)).toBe(11);
  expect(replicas[0]!.log()).not.toContain("w0rd");
});
