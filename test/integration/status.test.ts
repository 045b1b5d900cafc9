import { connect } from "node:net";
import { join } from "node:path";
import { expect, test } from "vitest";
import { replicaAt } from "../../internal/admin/client.ts";
import { gatherStatus } from "../../internal/admin/page-endpoints.ts";
import { startApiServer } from "../support/api-server.ts";
import * as m from "../support/manifests.ts";
import { freePort } from "../support/ports.ts";
import { forThisTest, postern, ROOT, runManifests, startPostern, toYaml } from "../support/postern.ts";

const OPEN = { allowedRoutes: { namespaces: { from: "All" } } };
const toMain = { parentRefs: [{ name: "main", namespace: "default" }] };
const tenants = (port: number) => [
  m.gateway("main", [m.http(port, OPEN)]),
  m.route("good/web", [m.rule("/good", "web")], toMain),
  ...m.backedService("good/web", { address: "192.0.2.10", port: 80 }),
  m.route("bad/web", [m.rule("/bad", "\u001b[2Jtypo")], toMain),
];

test("from files it puts problems first, with their lines, and exits with 1", async () => {
  const refused = m.route("refused", [{ matches: [{ path: { type: "Prefix" } }] }]);
  const { code, stdout } = await postern(["status", "-f", "-"], { stdin: toYaml([...tenants(80), refused]) });
  expect(code).toBe(1);
  expect(stdout).toMatch(
    /^2 problems:\n✗ HTTPRoute default\/refused \(.*:\d+\): spec\.rules.*\n✗ HTTPRoute bad\/web \(/,
  );
  expect(stdout).toContain("Service bad/\\u001b[2Jtypo:80  does not exist");
  expect(stdout).not.toContain("\u001b");
});

test("--assume-secrets stands in for a certificate that the files lack", async () => {
  const status = (...args: string[]) => postern(["status", "-f", join(ROOT, "examples/https"), ...args]);
  const [without, assumed] = await Promise.all([status(), status("--assume-secrets")]);
  expect(without.stdout).toContain("✗ Listener https");
  expect(assumed).toMatchObject({ code: 0, stdout: expect.stringMatching(/^No problems/) });
});

test("it shows a running proxy, and narrows to a namespace or a Gateway", async () => {
  const run = await forThisTest(
    runManifests([...tenants(await freePort()), m.gateway("quiet", [m.http(await freePort())])]),
  );
  const status = (...args: string[]) => postern(["status", `--admin=${run.adminPort}`, ...args]);
  await expect.poll(async () => (await status()).stdout).toContain("├─ Proxy default/main  synced\n");

  const [tenant, gateway, unknown] = await Promise.all([
    status("-n", "good", "-o", "json"),
    status("quiet"),
    status("mian"),
  ]);
  expect(tenant.code).toBe(0);
  expect(JSON.parse(tenant.stdout)).toMatchObject({
    gateways: [{ key: "default/main" }],
    routes: [{ key: "good/web", rules: [{ shares: [{ backend: "Service good/web", port: 80, weight: 1 }] }] }],
    backends: [{ key: "good/web", readyEndpoints: 1 }],
  });
  expect(gateway).toMatchObject({ code: 0, stdout: expect.not.stringContaining("main") });
  expect(unknown).toMatchObject({ code: 2, stderr: expect.stringContaining("It serves: default/main, default/quiet") });
});

test("a replica that cannot be asked is a problem, and so is a ready pod that is connected to none", async () => {
  const api = await forThisTest(startApiServer({ crds: "standard" }));
  await api.apply([m.namespace("postern-system"), m.gatewayClass("postern"), m.gateway("main", [m.http(80)])]);
  const serve = await forThisTest(
    startPostern(["serve", `--xds-port=${await freePort()}`], { env: { KUBECONFIG: api.kubeconfig } }),
  );
  await expect.poll(() => api.get("deployment", "main-postern")).toBeDefined();
  const { metadata, spec } = (await api.get("deployment", "main-postern")).spec.template;
  await api.apply(["lost", "starting"].map((name) => m.manifest("v1", "Pod", name, { spec }, metadata)));
  const ready = JSON.stringify({ status: { conditions: [{ type: "Ready", status: "True" }] } });
  await api.kubectl(["patch", "pod", "lost", "--subresource=status", `--patch=${ready}`]);

  const at = (name: string, port: number) => replicaAt(name, async () => connect(port, "127.0.0.1"));
  const replicas = [at("gone", await freePort()), at("up", serve.adminPort)];
  await expect
    .poll(() => gatherStatus(replicas, true))
    .toMatchObject({
      overview: { gateways: [{ key: "default/main" }] },
      fleet: {
        others: [{ id: "Replica gone", problems: [expect.stringContaining("ECONNREFUSED")] }],
        proxies: [
          { key: "default/lost", problems: [expect.stringContaining("connected to no replica")] },
          { key: "default/starting", state: "not ready", problems: [] },
        ],
      },
    });
  // One replica cannot tell.
  const { stdout } = await postern(["status", `--admin=${serve.adminPort}`]);
  expect(stdout).toContain("├─ Proxy default/lost  not connected to this replica\n");
});
