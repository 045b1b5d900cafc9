// First claims under `postern serve`, with a real API server and no proxy. The tests go on from one another.
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { startApiServer } from "../support/api-server.ts";
import * as m from "../support/manifests.ts";
import { freePort } from "../support/ports.ts";
import { ROOT, startPostern } from "../support/postern.ts";
import { sharedGateway, site } from "../support/tenants.ts";

const api = await startApiServer({ crds: "standard" });
await api.kubectl(["apply", "--server-side", `--filename=${join(ROOT, "deploy/chart/crds")}`]);
await api.kubectl(["wait", "--for=condition=Established", "crd", "--all"]);
const configure = (holdFor: string) =>
  api.apply(sharedGateway([m.http(80)], { hostnames: { ownership: "FirstClaim", holdFor } }));
await configure("1h");
// The rival's route is the older one, and its namespace sorts first.
await api.apply([
  ...["postern-system", "rival", "shop"].map((name) => m.namespace(name)),
  site("rival/web", "rival.test"),
]);

const serve = async () =>
  startPostern(["serve", `--xds-port=${await freePort()}`], { env: { KUBECONFIG: api.kubeconfig } });
let postern = await serve();
afterAll(async () => {
  await postern.stop();
  await api.stop();
});

/** The reason of the route's Accepted condition, once that is for its latest spec. */
async function accepted(namespace: string): Promise<string | undefined> {
  const { metadata, status } = await api.get("httproute", "web", namespace);
  const [condition] = status?.parents[0].conditions ?? [];
  return condition?.observedGeneration === metadata.generation ? condition.reason : undefined;
}

async function records(): Promise<Record<string, string>> {
  const { items } = JSON.parse(
    await api.kubectl(["get", "configmaps", "--selector=postern.dev/claims", "--output=json"]),
  );
  return Object.fromEntries(items.map(({ data }: { data: Record<string, string> }) => [data["holder"], data["names"]]));
}

test("an older route that is edited to name the hostname is refused", async () => {
  await api.apply(site("shop/web", "shop.test"));
  await expect.poll(() => accepted("shop")).toBe("Accepted");
  await api.apply(site("rival/web", "shop.test"));
  await expect.poll(() => accepted("rival")).toBe("HostnameNotOwned");
  await expect.poll(records).toEqual({ rival: "rival.test\n", shop: "shop.test\n" });
});

test("the claim outlasts a crash during which the owner's route is deleted", async () => {
  await postern.stop("SIGKILL");
  await api.kubectl(["delete", "httproute", "web", "--namespace=shop"]);
  await api.apply(site("rival/web", "shop.test", "/login"));
  postern = await serve();
  await expect.poll(() => accepted("rival")).toBe("HostnameNotOwned");
  await api.apply(site("shop/web", "shop.test"));
  await expect.poll(() => accepted("shop")).toBe("Accepted");
});

test("a record that is deleted comes back", async () => {
  await api.kubectl(["delete", "configmaps", "--selector=postern.dev/claims", "--wait=false"]);
  await expect.poll(records).toEqual({ rival: "rival.test\n", shop: "shop.test\n" });
  expect(await accepted("rival")).toBe("HostnameNotOwned");
});

test("only an unused claim expires, and the rival then gets the hostname", async () => {
  await configure("100ms");
  await expect.poll(records).toEqual({ shop: "shop.test\n" });
  await api.kubectl(["delete", "httproute", "web", "--namespace=shop"]);
  await expect.poll(() => accepted("rival")).toBe("Accepted");
  await expect.poll(records).toEqual({ rival: "shop.test\n" });
});
