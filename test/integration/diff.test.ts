// `postern diff` as a user runs it, and its claims held against Envoy and the API server.
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { Agent } from "node:https";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, onTestFinished, test } from "vitest";
import type { Diff } from "../../internal/inspect/diff/result.ts";
import { startApiServer } from "../support/api-server.ts";
import { selfSigned } from "../support/certificates.ts";
import { diffOf } from "../support/changes.ts";
import * as m from "../support/manifests.ts";
import { htpasswd } from "../support/policies.ts";
import { freePort } from "../support/ports.ts";
import { forThisTest, postern, ROOT, runManifests, startPostern, toYaml } from "../support/postern.ts";
import { INSTALLED } from "../support/site.ts";
import { send, startBackend } from "../support/traffic.ts";

const folder = mkdtempSync(join(tmpdir(), "postern-diff-"));
afterAll(() => rmSync(folder, { recursive: true }));
const pair = await selfSigned("*.test");

test("the example in the docs prints what they say", () => {
  const section = readFileSync(join(ROOT, "docs/commands.md"), "utf8").split("\n## diff\n")[1]!;
  const [, command, output] = /```console\n\$ (.*?[^\\])\n(.*?)```/s.exec(section)!;
  const script = `postern() { "${process.execPath}" dist/postern.js "$@"; }; ${command}`;
  expect(execFileSync("sh", ["-c", script], { cwd: ROOT, encoding: "utf8" })).toBe(output);
});

test("the exit status says what it was asked to", async () => {
  const open = [m.gateway("main", [m.http(80)]), m.service("a"), m.route("web", [m.rule("/", "a")])];
  const guarded = [...open, m.trafficPolicy("p", "HTTPRoute/web", { ip: { allow: ["10.0.0.0/8"] } })];
  const mistaken = [...open, m.route("bad", [{ typo: 1 }])];
  for (const [name, manifests] of Object.entries({ open, guarded, mistaken }))
    writeFileSync(join(folder, name), toYaml(manifests));
  const cases = {
    "guarded open --fail-on=access": 1,
    "open guarded --fail-on=access": 0,
    "open guarded --fail-on=difference": 1,
    "mistaken open --fail-on=difference": 0,
    "open mistaken": 1,
    open: 2,
  };
  for (const [words, code] of Object.entries(cases)) {
    const args = words.split(" ").map((word) => (word.startsWith("-") ? word : join(folder, word)));
    expect((await postern(["diff", ...args])).code, words).toBe(code);
  }
});

test("just the connections that it says would drain, do", async () => {
  const [port, web] = [await freePort(), await forThisTest(startBackend("web"))];
  const fixed = [...m.backedService("web", web), m.secret("one", pair), m.secret("two", pair)];
  const steps = [
    { hosts: "ab", secret: "one", config: {}, drains: [] },
    { hosts: "abc", secret: "two", config: {}, drains: [] },
    { hosts: "ac", secret: "two", config: {}, drains: ["b"] },
    { hosts: "ac", secret: "two", config: { replicas: 3, metrics: { perRoute: true } }, drains: [] },
    { hosts: "ac", secret: "two", config: { timeouts: { requestIdle: "1m" } }, drains: ["a", "c"] },
  ];
  const versions = steps.map(({ hosts, secret, config }, index) => [
    ...fixed,
    m.proxyConfig("c", config),
    m.gateway(
      "main",
      [...hosts].map((name) => m.https(port, [secret], { name, hostname: `${name}.test` })),
      { infrastructure: m.parametersRef("c") },
    ),
    m.route("web", [m.rule("/", "web")]),
    m.route("step", [
      m.rule("/step", "web", {
        filters: [
          { type: "ResponseHeaderModifier", responseHeaderModifier: { set: [{ name: "x-step", value: `${index}` }] } },
        ],
      }),
    ]),
  ]);
  const ask = (name: string, agent?: Agent) =>
    send(port, "/step", { servername: `${name}.test`, headers: { host: `${name}.test` }, agent: agent ?? false });
  const running = await forThisTest(runManifests(versions[0]!));

  for (const [index, { drains }] of [...steps.entries()].slice(1)) {
    const { diff } = await diffOf(versions[index - 1]!, versions[index]!, { proxies: "process" });
    expect(diff.drains.flatMap(({ listeners }) => listeners.map((each) => each.at(-1)))).toEqual(drains);

    const agents = [...steps[index - 1]!.hosts].map((name) => [name, new Agent({ keepAlive: true })] as const);
    onTestFinished(() => agents.forEach(([, agent]) => agent.destroy()));
    for (const [name, agent] of agents)
      await expect.poll(async () => (await ask(name, agent)).headers["x-step"]).toBe(`${index - 1}`);
    running.write(versions[index]!);
    await expect.poll(async () => (await ask(steps[index]!.hosts.at(-1)!)).headers["x-step"]).toBe(`${index}`);
    const told = new Set<string>();
    await expect
      .poll(async () => {
        for (const [name, agent] of agents) if ((await ask(name, agent)).headers.connection === "close") told.add(name);
        return [...told].sort();
      })
      .toEqual(drains);
  }
});

test("files are applied over the cluster, with its settings, and none of its secrets leave it", async () => {
  const api = await forThisTest(startApiServer({ crds: "standard" }));
  await api.apply(INSTALLED.filter(({ kind }) => kind === "CustomResourceDefinition"));
  await api.kubectl(["wait", "--for=condition=Established", "crd", "--all"]);
  const [password, hmac] = [htpasswd("ann", "hunter2"), "aG1hYy1zZWNyZXQ"];
  const jwks = JSON.stringify({ keys: [{ kty: "oct", k: hmac }] });
  const site = (name: string, host: string, backend: string) =>
    m.route(`team/${name}`, [m.rule("/", backend)], { hostnames: [`${host}.test`] });
  const guard = (name: string, route: string, secret: string) =>
    m.trafficPolicy(`team/${name}`, `HTTPRoute/${route}`, { basicAuth: { secretRef: { name: secret } } });
  await api.apply([
    m.namespace("team"),
    m.gatewayClass("ours"),
    m.gateway("team/main", [m.https(8443, ["tls"])], { gatewayClassName: "ours" }),
    m.secret("team/tls", pair),
    m.opaqueSecret("team/users", {
      auth: password,
      "client-secret": "hunter3",
      "api-keys": "ci:hunter4",
      "jwks.json": jwks,
      "ca.crt": pair.cert + pair.key,
    }),
    m.opaqueSecret("team/bcrypt", { auth: "ann:$2y$hunter5" }),
    m.manifest("v1", "ConfigMap", "team/keys", { data: { "jwks.json": jwks, "ca.crt": pair.cert + pair.key } }),
    ...["team/a", "team/b"].map((key) => m.service(key)),
    ...["web", "shop", "api"].map((name) => site(name, name, "a")),
    guard("p", "web", "users"),
    m.trafficPolicy("team/tokens", "HTTPRoute/api", { jwt: { issuer: "i", audiences: ["a"], jwks } }),
  ]);
  const { adminPort } = await forThisTest(
    startPostern(["serve", "--proxies=none", "--xds-port=0"], { env: { KUBECONFIG: api.kubeconfig } }),
  );
  await expect.poll(async () => (await send(adminPort, "/api/inputs")).status).toBe(200);

  const exported = (await send(adminPort, "/api/inputs")).body;
  expect(exported).toContain("team/users");
  expect(exported).toContain('"authorities":true');
  for (const secret of [
    "hunter",
    password.slice(9),
    btoa(password),
    btoa("hunter3"),
    hmac,
    "PRIVATE",
    btoa(pair.key).slice(40, 120),
  ])
    expect(exported).not.toContain(secret);

  async function against(...manifests: m.Manifest[]): Promise<Diff> {
    const stdin = toYaml(manifests.map((each) => ({ ...each, metadata: { name: each.metadata.name } })));
    const { stdout, stderr } = await postern(
      ["diff", "--cluster", "-", "-n", "team", "-o", "json", `--admin=${adminPort}`],
      { stdin },
    );
    expect(stderr).toBe("");
    return JSON.parse(stdout);
  }
  // The new route is first by name, but the one that is applied again stays the older.
  expect(
    Object.values(
      await against(site("shop", "shop", "a"), site("new", "shop", "b"), guard("p", "web", "users")),
    ).flat(),
  ).toEqual([]);

  const external = m.manifest("v1", "Service", "far", {
    spec: { type: "ExternalName", externalName: "far.test", ports: [{ port: 80 }] },
  });
  expect(
    await against(site("web", "web", "b"), guard("p", "shop", "bcrypt"), site("far", "far", "far"), external),
  ).toMatchObject({
    access: [
      { change: "lost", example: { url: "https://web.test:8443/" } },
      { change: "closed", example: { url: "https://shop.test:8443/" } },
    ],
    refused: [
      { object: "HTTPRoute team/far", message: expect.stringContaining("--allow-external-backends") },
      { object: "TrafficPolicy team/p" },
    ],
    routing: [{ after: { result: ["500"] } }, { after: { result: ["Service team/b, port 80"] } }],
    drains: [],
    pods: [],
  });
});
