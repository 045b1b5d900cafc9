// Policies from the moment that Postern starts: in files, and in an API server.
import { expect, test } from "vitest";
import { startApiServer } from "../support/api-server.ts";
import * as m from "../support/manifests.ts";
import { freePort } from "../support/ports.ts";
import { forThisTest, postern, ROOT, runManifests, startPostern, toYaml } from "../support/postern.ts";
import { reach, startBackend } from "../support/traffic.ts";

async function shop() {
  const [port, web] = [await freePort(), await forThisTest(startBackend("web"))];
  const route = m.route("shop", [m.rule("/", "web"), m.rule("/admin", "web", { name: "admin" })]);
  return {
    port,
    manifests: [m.gatewayClass("postern"), m.gateway("main", [m.http(port)]), ...m.backedService("web", web), route],
  };
}

const onAdmin = (spec: object) => m.trafficPolicy("admin", "HTTPRoute/shop/admin", spec);

test("in files, a policy that does not fit its schema closes its targets from the start, until it is mended", async () => {
  const { port, manifests } = await shop();
  const harmless = m.trafficPolicy("zip", "HTTPRoute/shop", { compression: { encodings: ["zip"] } });
  const running = await forThisTest(runManifests([...manifests, harmless, onAdmin({ ipp: { deny: ["127.0.0.1"] } })]));
  await expect.poll(() => reach(port)).toBe("web");
  expect(await reach(port, "/admin")).toBe(500);
  await expect.poll(running.summary).toMatch(/spec.ipp: .*did you mean ip/);

  running.write([...manifests, onAdmin({ ip: { deny: ["127.0.0.1"] } })]);
  await expect.poll(() => reach(port, "/admin")).toBe(403);
});

test.each([
  toYaml([onAdmin({ ip: { deny: ["127.0.0.1"] } })]).replace("targetRefs", "targetRef"),
  `${toYaml([onAdmin({})])}\tip: {`,
])("Postern does not start on a policy whose targets cannot be read (%#)", async (policy) => {
  const { code, stderr } = await postern(["run", "-", "--proxies=none", "--xds-port=0"], {
    stdin: `${toYaml((await shop()).manifests)}---\n${policy}`,
  });
  expect([code, stderr]).toEqual([2, expect.stringContaining("what it protects would be open")]);
});

test("in a cluster, a broken policy closes its targets from the start, and kubectl tells why", async () => {
  const api = await forThisTest(startApiServer({ crds: "standard" }));
  await api.kubectl(["apply", "--filename", `${ROOT}/deploy/chart/crds`]);
  await api.kubectl(["wait", "--for=condition=Established", "crd", "--all"]);
  const { port, manifests } = await shop();
  await api.apply([...manifests, onAdmin({ apiKeys: { secretRef: { name: "keys" } } })]);
  await forThisTest(startPostern(["serve", "--proxies=process"], { env: { KUBECONFIG: api.kubeconfig } }));
  const table = () => api.kubectl(["get", "trafficpolicies"]);
  const routeConditions = async () => JSON.stringify((await api.get("httproute", "shop")).status);

  await expect.poll(() => reach(port)).toBe("web");
  expect(await reach(port, "/admin")).toBe(500);
  await expect.poll(table).toMatch(/admin +HTTPRoute +shop +admin +False +Invalid/);

  await api.apply(m.opaqueSecret("keys", { "api-keys": "ci:secret" }));
  await expect.poll(() => reach(port, "/admin", { headers: { "x-api-key": "secret" } })).toBe("web");
  await expect.poll(table).toMatch(/admin +True +Accepted/);
  await expect.poll(routeConditions).toContain("PoliciesApplied");
  await expect
    .poll(() => api.kubectl(["explain", "trafficpolicy.spec.rateLimits.per"]).catch(String))
    .toContain("The default is Second");

  await api.kubectl(["delete", "trafficpolicy", "admin"]);
  await expect.poll(() => reach(port, "/admin")).toBe("web");
  await expect.poll(routeConditions).not.toContain("TrafficPolicy");
});
