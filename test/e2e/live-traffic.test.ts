// Live traffic and the dashboard of a cluster, whose proxies are connected to two replicas.
import type { Browser } from "playwright-core";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import type { ProxyItem } from "../../internal/inspect/overview/model.ts";
import { launchBrowser, openPage } from "../support/browser.ts";
import { createSpace, isReady, kubectl, NODE_IP, type Space } from "../support/cluster.ts";
import { card, dashboard, explain, health, panel } from "../support/dashboard.ts";
import { follow, top } from "../support/live-traffic.ts";
import * as m from "../support/manifests.ts";
import { PATIENCE, postern } from "../support/postern.ts";
import { createUser, type User } from "../support/teams.ts";
import { reach, startBackend } from "../support/traffic.ts";

const backend = await startBackend("a", NODE_IP);
let edge: Space, shop: Space, viewer: User, browser: Browser;

const route = (name: string, service: string) =>
  m.route(name, [m.rule(`/${name}`, service)], { parentRefs: [{ namespace: edge.name, name: "main" }] });

async function proxies(): Promise<ProxyItem[]> {
  return JSON.parse((await postern(["status", `${edge.name}/main`, "-o", "json"])).stdout).proxies;
}

/** Sends one request to each proxy. */
async function visit(path: string) {
  const pods = (await edge.pods()).filter(isReady);
  return Promise.all(pods.map(({ status }) => reach(80, path, { host: status.podIP })));
}

beforeAll(async () => {
  [edge, shop, browser] = await Promise.all([createSpace("edge"), createSpace("shop"), launchBrowser()]);
  const gateway = m.gateway("main", [m.http(80, { allowedRoutes: { namespaces: { from: "All" } } })]);
  await edge.apply(gateway, ...m.backedService("app", backend), route("zebra", "app"));
  await shop.apply(m.service("empty"), route("cart", "empty"));
  viewer = await createUser(shop.name, "view");
  // The Service picks a replica at random, so a proxy is replaced until the two differ.
  for (let tries = 0; tries < 20; tries++) {
    const [first, second] = await vi.waitFor(async () => {
      const all = await proxies();
      expect([all.map(({ state }) => state), await visit("/zebra")]).toEqual([
        ["synced", "synced"],
        ["a", "a"],
      ]);
      return all;
    }, PATIENCE);
    if (first!.replica !== second!.replica) return;
    await edge.kubectl(`delete pod ${second!.key.split("/")[1]}`);
  }
  expect.fail("The proxies never chose different replicas.");
});
afterAll(async () => {
  backend.stop();
  await Promise.all([browser?.close(), ...[edge, shop, viewer].map((each) => each?.stop())]);
});

test("logs and top have the requests of both replicas' proxies, and a tenant gets only its own", async () => {
  const asTenant = { env: { KUBECONFIG: viewer.kubeconfig } };
  const [all, own] = await Promise.all([follow([`${edge.name}/main`, "-o", "json"]), follow(["-o", "json"], asTenant)]);
  expect([all.output.stderr, own.output.stderr]).toEqual([
    "Following 2 proxies.\n",
    `Following 2 proxies, for the routes of namespace ${shop.name}.\n`,
  ]);
  await visit("/zebra");
  await visit("/cart");

  const cause = `Service ${shop.name}/empty has no ready endpoints`;
  await expect.poll(all.entries).toHaveLength(4);
  await expect.poll(own.entries).toMatchObject([{ cause }, { cause }]);
  expect(new Set(own.entries().map(({ proxy }) => proxy)).size).toBe(2);
  const traffic = await top(["--interval=0.5"], asTenant);
  expect(traffic).toMatchObject({
    proxies: 2,
    routes: [{ route: `HTTPRoute ${shop.name}/cart`, errorShare: 1, cause }],
  });
  expect(own.output.stdout + JSON.stringify(traffic)).not.toContain("zebra");
});

test("the dashboard shows both replicas' proxies and their traffic, and outlasts the loss of one", async () => {
  const page = await openPage(browser, await dashboard("-n", shop.name));
  const failuresShow = () =>
    expect
      .poll(async () => (await visit("/cart")) && panel(page, "Traffic")(), { interval: 500 })
      .toMatch(/on \d+ proxies[^]*cart\s+.*100% errors: Service \S+ has no ready endpoints/);
  await card(page, `Gateway ${edge.name}/main`).click();
  const [first, second] = await proxies();
  await expect.poll(panel(page, "Details")).toContain(`${first!.id} synced`);
  await failuresShow();
  await explain(page, "http://shop.test/cart");

  await kubectl(`delete pod ${second!.replica} -n postern-system`);
  await shop.apply(route("cart", "other"));
  await expect.poll(panel(page, "Explanation")).toContain(`Service ${shop.name}/other`);
  await shop.apply(route("cart", "empty"));
  await expect.poll(panel(page, "Details")).toContain(`${second!.id} synced`);
  await failuresShow();
  await expect.poll(health(page)).toContain("Live");
  await kubectl("rollout status deployment/postern -n postern-system");
});

test("a proxy whose image cannot be pulled is a problem, although the others serve", async () => {
  const [{ metadata }] = (await edge.pods()).filter(isReady);
  await edge.kubectl(`set image pod/${metadata.name} envoy=localhost/missing:1`);
  await expect
    .poll(() => postern(["status", `${edge.name}/main`, "-n", edge.name]), { interval: 1000 })
    .toMatchObject({
      code: 1,
      stdout: expect.stringMatching(/✗ Proxy \S+: Pod \S+ is (ErrImage\w+|ImagePullBackOff)/),
    });
});
