// Policies from the moment that Postern starts: in files, and in an API server.
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { startApiServer } from "../support/api-server.ts";
import * as m from "../support/manifests.ts";
import { freePort } from "../support/ports.ts";
import { forThisTest, postern, ROOT, runManifests, startPostern, toYaml } from "../support/postern.ts";
import { host, reach, startBackend } from "../support/traffic.ts";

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

const DENY = { ip: { deny: ["127.0.0.1"] } };
const ALLOWED = { localAddress: "127.0.0.2" };

/** Each of a rule, a route and a listener is called `name`, and has a policy that names "old". */
async function renamable() {
  const [port, web] = [await freePort(), await forThisTest(startBackend("web"))];
  const named = (name: string) => [
    m.gateway("main", [m.http(port), m.http(port, { name, hostname: "listener.test" })]),
    m.route("rules", [m.rule("/", "web", { name })], { hostnames: ["rule.test"] }),
    m.route(name, [m.rule("/admin", "web")]),
    m.route("root", [m.rule("/", "web"), m.rule(`/${name}`, "absent")]),
  ];
  const policies = ["HTTPRoute/rules/old", "HTTPRoute/old", "Gateway/main/old"].map((target, index) =>
    m.trafficPolicy(`p${index}`, target, DENY),
  );
  const answers = async (options: object = {}) => [
    await reach(port, "/", { ...host("rule.test"), ...options }),
    await reach(port, "/admin/x", options),
    await reach(port, "/", { ...host("listener.test"), ...options }),
    await reach(port, "/", options),
  ];
  /** Fails if a protected request gets through at any time before the rename is live, or then. */
  async function staysClosedUntilRenamed() {
    const seen = new Set<string>();
    await expect
      .poll(async () => {
        const isLive = (await reach(port, "/new")) === 500;
        seen.add(String(await answers()));
        return isLive;
      })
      .toBe(true);
    expect([...seen]).toEqual(["403,403,403,web"]);
  }
  const rest = [m.gatewayClass("postern"), ...m.backedService("web", web)];
  return { named, policies, rest, answers, staysClosedUntilRenamed };
}

test("in files, a renamed rule, route or listener stays protected until its policy is edited", async () => {
  const { named, policies, rest, answers, staysClosedUntilRenamed } = await renamable();
  const running = await forThisTest(runManifests([...rest, ...named("old"), ...policies]));
  await expect.poll(answers).toEqual([403, 403, 403, "web"]);

  running.write([...rest, ...named("new"), ...policies]);
  await staysClosedUntilRenamed();
  expect(await answers(ALLOWED)).toEqual(["web", "web", "web", "web"]);
  await expect.poll(running.summary).toMatch(/HTTPRoute default\/old does not exist.*stays protected/);

  // Applying a policy again as it is opens nothing, and editing it does.
  const diffWith = async (policy: m.Manifest) => {
    const args = ["diff", "--cluster", "-", `--admin=${running.adminPort}`, "--fail-on=access"];
    return (await postern(args, { stdin: toYaml([policy]) })).code;
  };
  const edited = m.trafficPolicy("p1", "HTTPRoute/old", { ...DENY, maxRequestSize: 1 });
  expect([await diffWith(policies[1]!), await diffWith(edited)]).toEqual([0, 1]);

  const elsewhere = policies.map(({ metadata }) => m.trafficPolicy(metadata.name, "HTTPRoute/other", DENY));
  running.write([...rest, ...named("new"), ...elsewhere]);
  await expect.poll(answers).toEqual(["web", "web", "web", "web"]);
});

test("diff takes such a rename for a loss, since a Postern that starts on the new files has no memory", async () => {
  const { named, policies, rest } = await renamable();
  const folder = mkdtempSync(join(tmpdir(), "postern-test-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const files = ["old", "new"].map((name) => {
    writeFileSync(join(folder, `${name}.yaml`), toYaml([...rest, ...named(name), ...policies]));
    return join(folder, `${name}.yaml`);
  });
  const { code, stdout } = await postern(["diff", ...files, "--fail-on=access"]);
  expect(code).toBe(1);
  expect(new Set(stdout.match(/(?<=ip of TrafficPolicy default\/)p[12]/g))).toEqual(new Set(["p1", "p2"]));
});

test("in a cluster, what was renamed while Postern was down stays protected, across a second restart too", async () => {
  const api = await forThisTest(startApiServer({ crds: "standard" }));
  await api.kubectl(["apply", "--filename", `${ROOT}/deploy/chart/crds`]);
  await api.kubectl(["wait", "--for=condition=Established", "crd", "--all"]);
  const { named, policies, rest, answers } = await renamable();
  await api.apply([...rest, ...named("old"), ...policies]);
  const serve = () =>
    forThisTest(startPostern(["serve", "--proxies=process"], { env: { KUBECONFIG: api.kubeconfig } }));
  const recorded = (field: string) =>
    api.kubectl([
      "get",
      "trafficpolicy",
      "p1",
      "p2",
      `--output=jsonpath={.items[*].status.protected.targets[0].${field}}`,
    ]);
  const firstAnswers = async () => {
    await expect.poll(async () => (await answers())[3]).toBe("web");
    return answers();
  };

  let running = await serve();
  await expect.poll(() => recorded("target")).toBe("HTTPRoute default/old Gateway default/main");
  await running.stop();
  await api.kubectl(["delete", "httproute", "old"]);
  await api.apply(named("new"));

  running = await serve();
  expect(await firstAnswers()).toEqual([403, 403, 403, "web"]);
  await expect.poll(() => recorded("missing")).toBe("true true");
  await running.stop();

  await serve();
  expect(await firstAnswers()).toEqual([403, 403, 403, "web"]);
  expect(await answers(ALLOWED)).toEqual(["web", "web", "web", "web"]);
  await api.apply(m.trafficPolicy("p1", "HTTPRoute/old", { ip: { deny: ["127.0.0.1", "127.0.0.3"] } }));
  await api.kubectl(["delete", "trafficpolicy", "p2"]);
  await expect.poll(answers).toEqual([403, "web", "web", "web"]);
});
