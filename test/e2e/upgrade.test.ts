// Installs the last release, which test/cluster/load-release builds, and upgrades it to this checkout under traffic.
import { existsSync, readFileSync } from "node:fs";
import type { RequestOptions } from "node:https";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { parse } from "yaml";
import { selfSigned } from "../support/certificates.ts";
import { apply, createSpace, get, installPostern, kubectl, NODE_IP, run, type Space } from "../support/cluster.ts";
import { keyFor, signToken } from "../support/issuers.ts";
import { browser, startProvider } from "../support/logins.ts";
import * as m from "../support/manifests.ts";
import { forThisTest, ROOT } from "../support/postern.ts";
import { load, reach, startBackend } from "../support/traffic.ts";
import { fieldsDefined, fieldsSet } from "./upgrade/fields.ts";
import {
  API_KEY,
  DRAIN,
  guardedRoutes,
  operatorConfig,
  PASSWORD,
  tenantConfig,
  TOKEN_ISSUER,
} from "./upgrade/objects.ts";
import { startAuthServer, startRelay } from "./upgrade/servers.ts";

const RELEASED_CHART = join(process.env["CLUSTER_STATE"]!, "released/deploy/chart");
if (!existsSync(RELEASED_CHART)) throw new Error("The last release is not loaded. Run this test with `make e2e`.");

const PATIENCE = { timeout: 90_000, interval: 500 };

const key = keyFor("ES256");
const backend = await startBackend("a", NODE_IP);
const auth = await startAuthServer(key);
const provider = await startProvider(["https://login.test/back"]);
const providerRelay = await startRelay(NODE_IP, provider);
let space: Space;
/** Has a Gateway with no settings. */
let plain: Space;
/** The load balancers of the Gateways "main" and "saved". */
const hosts = { main: "", saved: "" };

interface Condition {
  type: string;
  status: string;
  reason: string;
}

interface Stored extends m.Manifest {
  spec: object;
  status?: { issuers?: object[]; ancestors: { conditions: Condition[] }[] };
}

const controllers = async () =>
  (await kubectl("get pods -n postern-system --selector=app.kubernetes.io/name=postern --output=name"))
    .split("\n")
    .filter(Boolean);
const podUids = async () => (await space.pods()).map(({ metadata }) => metadata.uid).sort();
const policies = async (): Promise<Stored[]> => (await get(`trafficpolicies -n ${space.name}`)).items;
const configs = async (): Promise<Stored[]> => [
  await get(`proxyconfig ${space.name} -n postern-system`),
  await get(`proxyconfig spare -n ${space.name}`),
];
/** The policies that are not both accepted and resolved, with their status. */
const troubledPolicies = async () =>
  (await policies()).flatMap(({ metadata, status }) => {
    const conditions = status?.ancestors.flatMap((each) => each.conditions) ?? [];
    const isSound =
      conditions.map((each) => `${each.type}=${each.status}`).join() === "Accepted=True,ResolvedRefs=True";
    return isSound ? [] : [{ name: metadata.name, conditions }];
  });

/** All that an upgrade must leave as it is. */
async function lasting() {
  const services = (await get(`services front saved-postern -n ${space.name}`)).items as Stored[];
  const { metadata, data } = await get("secret postern-xds-ca -n postern-system");
  return {
    objects: [...(await policies()), ...(await configs())].map(({ spec, status }) => [spec, status?.issuers]),
    authority: [metadata.uid, data],
    savedSettings: (await get(`configmap saved-postern -n ${space.name}`)).data["settings.v1.json"],
    services: services.map((service) => [service.metadata["uid"], service.status]),
  };
}

async function installRelease(): Promise<void> {
  await run("helm", ["uninstall", "postern", "--namespace=postern-system", "--ignore-not-found"]);
  await vi.waitFor(async () => expect(await controllers()).toEqual([]), PATIENCE);
  await kubectl(
    "delete gatewayclass/postern crd/proxyconfigs.postern.dev crd/trafficpolicies.postern.dev crd/viewtokens.postern.dev secret/postern-xds-ca -n postern-system --ignore-not-found",
  );
  await run("helm", [
    "install",
    "postern",
    RELEASED_CHART,
    "--namespace=postern-system",
    "--set=image.tag=released,allowExternalBackends=true,allowUnverifiedTLS=true",
    `--set-json=proxyConfig=${JSON.stringify({ drain: DRAIN })}`,
  ]);
}

/** Runs the commands of the manual's section on upgrades, and gives their output. */
function upgradeAsDocumented(): Promise<string> {
  const read = (file: string) => readFileSync(join(ROOT, file), "utf8");
  const [, commands = ""] = /## Upgrade\n.*?```sh\n(.*?)```/s.exec(read("docs/install.md")) ?? [];
  const script = [
    `cd "$1"`,
    // Its exit code is 1 if it names an error, as it must for the Gateway "saved".
    `postern() { node dist/postern.js "$@" || [ $? = 1 ]; }`,
    commands.replace("TAG", JSON.parse(read("package.json")).version),
  ];
  return run("bash", ["-ec", script.join("\n"), "upgrade", ROOT]);
}

/** A request for each kind of policy, and what it must get at any moment: the backend's name, or a status. */
async function probes(): Promise<Record<string, [port: number, RequestOptions, string | number]>> {
  const relay = await forThisTest(startRelay("127.0.0.1", { address: hosts.main, port: 443 }));
  const ann = browser("ann", { http: 0, https: relay.port });
  await expect.poll(async () => (await ann.visit("https://login.test/")).backend).toBe("a");
  const cookie = Array.from(ann.cookies, (pair) => pair.join("=")).join("; ");

  const exp = Math.floor(Date.now() / 1000) + 3600;
  const token = (iss: string) => signToken(key, { iss, aud: "api", sub: "ann", groups: ["staff"], exp });
  const bearer = (iss: string) => ({ authorization: `Bearer ${token(iss)}` });
  const ask = (name: string, headers: object, expected: string | number): [number, RequestOptions, string | number] => [
    443,
    {
      host: hosts.main,
      servername: `${name}.test`,
      headers: { host: `${name}.test`, accept: "text/html", ...headers },
    },
    expected,
  ];
  return {
    open: [80, { host: hosts.main }, "a"],
    "saved settings": [80, { host: hosts.saved }, "a"],
    "past a saved limit": [80, { host: hosts.saved, headers: { "x-large": "x".repeat(10_000) } }, 431],
    password: ask("password", { authorization: `Basic ${btoa(PASSWORD)}` }, "a"),
    "no password": ask("password", {}, 401),
    key: ask("key", { "x-key": API_KEY }, "a"),
    "forward auth": ask("forward", { "x-pass": "yes" }, "a"),
    "refused by forward auth": ask("forward", {}, 403),
    "inline keys": ask("inline-keys", { "x-token": token(TOKEN_ISSUER) }, "a"),
    "stored keys": ask("stored-keys", bearer(TOKEN_ISSUER), "a"),
    "fetched keys": ask("fetched-keys", bearer(TOKEN_ISSUER), "a"),
    "discovered keys": ask("discovered-keys", bearer(auth.url), "a"),
    "no token": ask("discovered-keys", {}, 401),
    session: ask("login", { cookie }, "a"),
    "no session": ask("discovered-login", {}, 302),
    shaped: ask("shaped", {}, "a"),
    answered: ask("answered", {}, 418),
  };
}

beforeAll(async () => {
  space = await createSpace("upgrade");
  await installRelease();
  plain = await createSpace("plain");
  await plain.apply(m.gateway("main", [m.http(80)]));
  await apply(operatorConfig(space.name));
  await space.apply(
    m.gateway("main", [m.http(80), m.https(443, ["tls"])]),
    m.gateway("saved", [m.http(80)], { infrastructure: m.parametersRef("deleted") }),
    tenantConfig("deleted"),
    tenantConfig("spare"),
    m.secret("tls", await selfSigned("*.test")),
    ...m.backedService("app", backend),
    ...m.backedService("auth", auth),
    ...m.backedService("provider", providerRelay),
    m.route("open", [m.rule("/", "app")], { parentRefs: [{ name: "main" }, { name: "saved" }] }),
    ...guardedRoutes({
      namespace: space.name,
      key,
      discoveredIssuer: auth.url,
      provider: { url: provider.url, clientSecret: provider.settings.clientSecret },
    }),
  );
  await space.address("main");
  hosts.main = await space.kubectl("get service front --output=jsonpath={.status.loadBalancer.ingress[0].ip}");
  hosts.saved = await space.address("saved");
  await vi.waitFor(async () => expect(await troubledPolicies()).toEqual([]), PATIENCE);

  // From here, the settings of "saved" exist only in its ConfigMap, and the issuer's endpoints only in status.
  await space.kubectl("delete proxyconfig deleted");
  await space.kubectl("wait gateway/saved --for=condition=Accepted=False");
  auth.answersDiscovery = false;
});

afterAll(async () => {
  for (const server of [backend, auth, provider, providerRelay]) server.stop();
  await space.stop();
  await plain.stop();
  await installPostern();
  await kubectl(`delete proxyconfig ${space.name} -n postern-system --ignore-not-found`);
});

test("the stored objects have every field of the released CRDs", async () => {
  function missing(plural: string, objects: readonly Stored[]): string[] {
    const { versions } = parse(readFileSync(join(RELEASED_CHART, `crds/${plural}.yaml`), "utf8")).spec;
    const { spec, status = {} } = versions[0].schema.openAPIV3Schema.properties;
    const defined = fieldsDefined({ properties: { spec, status } }).filter((path) => path.includes("."));
    expect(defined.length).toBeGreaterThan(50);
    const set = new Set(fieldsSet(objects));
    return defined.filter((path) => !set.has(path));
  }
  expect(missing("trafficpolicies", await policies())).toEqual([]);
  expect(missing("proxyconfigs", await configs())).toEqual([]);
});

test("an upgrade fails no request, and keeps every object, the xDS CA and saved settings", async () => {
  const asked = Object.entries(await probes());
  for (const [name, [port, options, expected]] of asked)
    await expect.poll(() => reach(port, "/", options), { message: name }).toBe(expected);
  const before = { lasting: await lasting(), controllers: await controllers(), pods: await podUids() };
  expect(await plain.pods()).toHaveLength(1);
  const loads = asked.map(([name, [port, options]]) => load(port, options, name.includes("forward auth") ? 0 : 750));
  for (const each of loads) await forThisTest(each);

  // Pausing the rollouts makes sure that proxies with the old bootstrap get the new controller's configuration.
  const deployments = "deployment/main-postern deployment/saved-postern";
  await space.kubectl(`rollout pause ${deployments}`);
  const output = await upgradeAsDocumented();
  expect(output).toMatch(/^warning: Gateway \S+\/saved: .*externalTrafficPolicy/m);
  expect(output).not.toMatch(/^error: (TrafficPolicy|ProxyConfig)/m);
  await kubectl("rollout status deployment/postern -n postern-system");
  await expect
    .poll(async () => (await controllers()).filter((pod) => before.controllers.includes(pod)), { interval: 500 })
    .toEqual([]);
  const parentRefs = [{ name: "main" }, { name: "saved" }];
  await space.apply(m.route("later", [m.rule("/later", "nothing")], { parentRefs }));
  await space.kubectl("wait httproute/later --for=jsonpath={.status.parents[0].controllerName} --timeout=60s");
  for (const host of Object.values(hosts)) await expect.poll(() => reach(80, "/later", { host })).toBe(500);
  expect(await podUids()).toEqual(before.pods);

  await space.kubectl(`rollout resume ${deployments}`);
  await space.kubectl(`rollout status ${deployments} --timeout=120s`);
  await expect.poll(podUids, { interval: 1000 }).toHaveLength(before.pods.length);
  expect((await podUids()).filter((uid) => before.pods.includes(uid))).toEqual([]);

  const results = await Promise.all(loads.map((each) => each.stop()));
  // A result is the backend's name, or else the status and the body.
  const outcomes = results.map((each) => [
    ...new Set([...each].map((result) => result.replace(/(?<=^\d{3}) .*/s, ""))),
  ]);
  expect(Object.fromEntries(asked.map(([name], index) => [name, outcomes[index]]))).toEqual(
    Object.fromEntries(asked.map(([name, [, , expected]]) => [name, [String(expected)]])),
  );
  console.log(`upgrade: ${loads.reduce((sum, each) => sum + each.sent(), 0)} requests, none failed`);

  expect(await space.kubectl("get events --field-selector=reason=RejectedByProxy --output=name")).toBe("");
  expect(await troubledPolicies()).toEqual([]);
  expect(await lasting()).toEqual(before.lasting);
});

test("a Gateway that had one proxy by default has two, and a budget", async () => {
  await expect
    .poll(async () => (await get(`pdb main-postern -n ${plain.name}`)).status, { interval: 500 })
    .toMatchObject({ expectedPods: 2, disruptionsAllowed: 1 });
});

// An API server does not check a stored object's unchanged fields, so this takes copies.
test("the new CRDs would accept every stored object again", async () => {
  const items = [...(await policies()), ...(await configs())].map(({ apiVersion, kind, metadata, spec }) =>
    m.manifest(apiVersion, kind, `${metadata.namespace}/${metadata.name}-copy`, { spec }),
  );
  const created = await run(
    "kubectl",
    ["create", "--dry-run=server", "--validate=strict", "--filename=-", "--output=name"],
    JSON.stringify({ apiVersion: "v1", kind: "List", items }),
  );
  expect(created.trim().split("\n")).toHaveLength(items.length);
});
