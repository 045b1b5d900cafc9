// A policy that selects routes by label, from a real API server through to Envoy.
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { type ApiServer, startApiServer } from "../support/api-server.ts";
import * as m from "../support/manifests.ts";
import { basic, htpasswd, requestsTo, site } from "../support/policies.ts";
import { freePort } from "../support/ports.ts";
import { type Postern, ROOT, startPostern } from "../support/postern.ts";
import { startBackend } from "../support/traffic.ts";

const STAFF = { audience: "staff" };
const [port, backend] = [await freePort(), await startBackend("web")];
const get = requestsTo(port);
const status = async (hostAndPath: string, headers?: object) => (await get(hostAndPath, headers)).status;
const accepted = async () => (await api.get("trafficpolicy", "staff")).status?.ancestors[0].conditions[0];
let api: ApiServer;
let postern: Postern;

beforeAll(async () => {
  api = await startApiServer({ crds: "standard" });
  await api.kubectl(["apply", "--filename", join(ROOT, "deploy/chart/crds")]);
  await api.kubectl(["wait", "--for=condition=Established", "crd", "--all"]);
  await api.apply([
    m.gatewayClass("postern"),
    m.gateway("main", [m.http(port)]),
    ...m.backedService("web", backend),
    site("open"),
    m.opaqueSecret("users", { auth: htpasswd("ann", "secret") }),
    m.selectingPolicy("staff", STAFF, { basicAuth: { secretRef: { name: "users" } } }),
  ]);
  postern = await startPostern(["serve", "--proxies=process"], { env: { KUBECONFIG: api.kubeconfig } });
});
afterAll(async () => {
  await postern.stop();
  await api.stop();
  backend.stop();
});

/** Runs `steps` while clients without a password ask for all the URLs, and returns the statuses that they got. */
async function statusesDuring(urls: readonly string[], steps: () => Promise<void>): Promise<number[]> {
  const seen = new Set<number>();
  const done = new AbortController();
  const clients = urls.map(async (url) => {
    for (let sent = 0; sent < 100_000 && !done.signal.aborted; sent++) seen.add(await status(url));
  });
  await steps().finally(() => done.abort());
  await Promise.all(clients);
  return [...seen].sort();
}

test("a new route is never open, not even for one request", async () => {
  await expect.poll(() => status("open")).toBe(200);
  await expect.poll(accepted).toMatchObject({ reason: "TargetNotFound" });
  const names = ["a", "b", "c"];
  const seen = await statusesDuring(names, async () => {
    for (const name of names) {
      await api.apply(m.labelled(STAFF, site(name)));
      await expect.poll(() => status(name, basic("ann", "secret"))).toBe(200);
    }
  });
  expect(seen).toEqual([401, 404]);
  await expect.poll(accepted).toMatchObject({ status: "True" });
});

test("a path is never open while its route is deleted and created under another name", async () => {
  const admin = (name: string) =>
    m.labelled(STAFF, site(name, [m.rule("/admin", "web")], { hostnames: ["open.test"] }));
  await api.apply(admin("old"));
  await expect.poll(() => status("open/admin")).toBe(401);
  const seen = await statusesDuring(["open/admin"], async () => {
    await api.kubectl(["delete", "httproute", "old", "a", "b", "c"]);
    await expect.poll(async () => (await api.get("trafficpolicy", "staff")).status.protected?.targets).toHaveLength(4);
    expect([await status("open/admin", basic("ann", "secret")), await status("open")]).toEqual([200, 200]);
    await api.apply(admin("new"));
    await expect.poll(async () => (await api.get("httproute", "new")).status?.parents).toHaveLength(1);
  });
  expect(seen).toEqual([401]);
});

test("a label puts the policy on a route, and its removal takes the policy off", async () => {
  await api.apply(site("plain"));
  await expect.poll(() => status("plain")).toBe(200);
  await api.kubectl(["label", "httproute", "plain", "audience=staff"]);
  await expect.poll(() => status("plain")).toBe(401);
  await api.kubectl(["label", "httproute", "plain", "audience-"]);
  await expect.poll(() => status("plain")).toBe(200);
});

test.each([
  [{ compression: {} }, /set targetRefs or targetSelectors/],
  [{ targetSelectors: [{ kind: "HTTPRoute", matchExpressions: [{ key: "a", operator: "In" }] }] }, /need values/],
  [{ targetSelectors: [{ kind: "HTTPRoute" }], locked: ["hsts"] }, /locked has hsts/],
])("the API server refuses %j", async (spec, message) => {
  await expect(api.apply(m.manifest("postern.dev/v1alpha1", "TrafficPolicy", "bad", { spec }))).rejects.toThrow(
    message,
  );
});
