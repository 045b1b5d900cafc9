// One namespace's writes to a real API server do not hold up another's.
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { KINDS } from "../../internal/table/kinds.ts";
import { type ApiServer, startApiServer } from "../support/api-server.ts";
import { type Exchange, forward, startFaultProxy } from "../support/fault-proxy.ts";
import * as m from "../support/manifests.ts";
import { forThisTest, startPostern } from "../support/postern.ts";

const ROUTES = 200;
const GATEWAYS = 30;
/** How many writes of one kind a namespace may have under way. */
const SLOTS = 8;

const route = (key: string) =>
  m.route(key, [m.rule("/", "missing")], {
    hostnames: [`${key.replace("/", ".")}.test`],
    parentRefs: [{ name: "main", namespace: "default" }],
  });

let api: ApiServer;

beforeAll(async () => {
  api = await startApiServer({ crds: "standard" });
  await api.apply([
    ...["postern-system", "busy", "quiet"].map((name) => m.namespace(name)),
    m.gatewayClass("postern"),
    m.gateway("main", [m.http(80, { allowedRoutes: { namespaces: { from: "All" } } })]),
  ]);
  const client = api.client();
  for (let index = 0; index < ROUTES; index++) await client.create(KINDS.HTTPRoute, route(`busy/r${index}`));
  for (let index = 0; index < GATEWAYS; index++)
    await client.create(KINDS.Gateway, m.gateway(`busy/g${index}`, [m.http(80)]));
  client.close();
});
afterAll(() => api.stop());

/** Starts a replica whose writes in the namespace "busy" go to `handleBusy`. */
async function serve(handleBusy: (exchange: Exchange) => void) {
  const proxy = await startFaultProxy(api);
  const isBusy = ({ method, path }: Exchange) => method !== "GET" && path.includes("/namespaces/busy/");
  proxy.handle = (exchange) => (isBusy(exchange) ? handleBusy : forward)(exchange);
  const folder = mkdtempSync(join(tmpdir(), "postern-test-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const KUBECONFIG = join(folder, "config");
  writeFileSync(KUBECONFIG, readFileSync(api.kubeconfig, "utf8").replace(/https:[^"]*/, proxy.url));
  await forThisTest(startPostern(["serve", "--xds-port=0"], { env: { KUBECONFIG } }));
  const writesOf = (plural: string) => proxy.requests().filter((each) => isBusy(each) && each.path.includes(plural));
  await expect.poll(() => writesOf("/httproutes/").length).toBeGreaterThanOrEqual(SLOTS);
  return { writesOf };
}

/** Makes a route and a Gateway in the namespace "quiet", and waits for the status of one and the objects of the other. */
async function quietIsServed(name: string): Promise<void> {
  await api.apply([route(`quiet/${name}`), m.gateway(`quiet/${name}`, [m.http(80)])]);
  await expect.poll(async () => (await api.get("httproute", name, "quiet")).status?.parents).toHaveLength(1);
  await expect.poll(() => api.get("deployment", `${name}-postern`, "quiet")).toBeDefined();
}

test("a namespace that is told to slow down does, and another goes on", async () => {
  const { writesOf } = await serve(({ response }) => response.writeHead(429, { "retry-after": "600" }).end());
  await quietIsServed("second");
  expect(writesOf("/httproutes/")).toHaveLength(SLOTS);
});

test("another namespace is served before any of a busy one's writes ends, and none of those is lost", async () => {
  let held: Exchange[] | undefined = [];
  const { writesOf } = await serve((exchange) => (held ? held.push(exchange) : forward(exchange)));
  await quietIsServed("first");
  expect([writesOf("/httproutes/").length, writesOf("/serviceaccounts/").length]).toEqual([SLOTS, SLOTS]);

  held.forEach(forward);
  held = undefined;
  const parents = "--output=jsonpath={.items[*].status.parents[*].parentRef.name}";
  await expect
    .poll(async () => (await api.kubectl(["get", "httproutes", "--namespace=busy", parents])).split(" "), {
      interval: 500,
      timeout: 90_000,
    })
    .toHaveLength(ROUTES);
  expect(writesOf("/httproutes/")).toHaveLength(ROUTES);
});
