// `postern wait` against a real API server and two replicas. No kubelet runs, so each pod is an object and an Envoy beside it.
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { connect } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { type Replica, replicaAt } from "../../internal/admin/client.ts";
import { readObjectVersion } from "../../internal/command/cluster/object-version.ts";
import { waitFor } from "../../internal/inspect/rollout/wait.ts";
import type { KubeClient } from "../../internal/kube/client.ts";
import { podBootstrap } from "../../internal/xds/encode/bootstrap.ts";
import { credentialFiles } from "../../internal/xds/encode/xds-cluster.ts";
import { XDS_AUDIENCE } from "../../internal/xds/security/token-authenticator.ts";
import { requestToken } from "../support/accounts.ts";
import { type ApiServer, startApiServer } from "../support/api-server.ts";
import { type FaultProxy, openFaultProxy } from "../support/fault-proxy.ts";
import * as m from "../support/manifests.ts";
import { textOf } from "../support/pages.ts";
import { freePort } from "../support/ports.ts";
import { PATIENCE, postern, type Postern, ROOT, spawnPostern, startPostern } from "../support/postern.ts";
import { send } from "../support/traffic.ts";
import { type Bootstrap, startEnvoy } from "../support/xds.ts";

const folder = mkdtempSync(join(tmpdir(), "postern-test-"));
const ports = { main: await freePort(), other: await freePort() };
let api: ApiServer, client: KubeClient, between: FaultProxy;
/** The second reads through `between`. The proxies of each listen on an address of their own. */
let replicas: Postern[];
const addressOf = (index: number) => `127.0.0.${index + 2}`;

beforeAll(async () => {
  api = await startApiServer({ crds: "standard" });
  client = api.client();
  await api.kubectl(["apply", "--filename", join(ROOT, "deploy/chart/crds")]);
  await api.kubectl(["wait", "--for=condition=Established", "crd", "--all"]);
  const gateways = Object.entries(ports).map(([name, port]) => m.gateway(name, [m.http(port)]));
  await api.apply([m.namespace("postern-system"), m.gatewayClass("postern"), ...gateways]);
  between = await openFaultProxy(api);
  const indirect = join(folder, "kubeconfig");
  writeFileSync(indirect, (await api.kubectl(["config", "view", "--raw"])).replace(/https:.*/, between.url));
  replicas = await Promise.all(
    [api.kubeconfig, indirect].map(async (KUBECONFIG, index) =>
      startPostern(["serve", `--xds-port=${await freePort()}`, `--bind=${addressOf(index)}`], { env: { KUBECONFIG } }),
    ),
  );
  for (const name of Object.keys(ports)) await vi.waitFor(() => api.get("deployment", `${name}-postern`), PATIENCE);
});
afterAll(async () => {
  await Promise.all(replicas.map((each) => each.stop("SIGKILL")));
  client.close();
  between.stop();
  await api.stop();
  rmSync(folder, { recursive: true });
});

/** A ready pod, until the end of the test. */
async function createPod(name: string, gateway: string) {
  const { metadata } = (await api.get("deployment", `${gateway}-postern`)).spec.template;
  const spec = { serviceAccountName: `${gateway}-postern`, containers: [{ name: "envoy", image: "envoy" }] };
  await api.apply(m.manifest("v1", "Pod", name, { spec }, metadata));
  const remove = () => api.kubectl(["delete", "pod", name, "--ignore-not-found"]);
  onTestFinished(async () => void (await remove()));
  const status = { conditions: [{ type: "Ready", status: "True" }] };
  await api.kubectl(["patch", "pod", name, "--subresource=status", `--patch=${JSON.stringify({ status })}`]);
  const reports = () => Promise.all(running().map((each) => each.ask<{ readyPods: object[] }>("rollout")));
  await vi.waitFor(async () => {
    for (const { readyPods } of await reports())
      expect(readyPods).toContainEqual(expect.objectContaining({ proxy: name }));
  }, PATIENCE);
  return { remove };
}

async function startPod(name: string, gateway: keyof typeof ports, index: number) {
  const paths = { configDir: mkdtempSync(join(folder, "pod-")), tokenFile: join(folder, `${name}.token`) };
  const bundle = (await api.get("configmap", `${gateway}-postern`)).data["ca.crt"];
  for (const [file, text] of Object.entries({ ...credentialFiles(paths), "ca.crt": bundle }))
    writeFileSync(join(paths.configDir, file), text);
  writeFileSync(paths.tokenFile, await requestToken(api, { name: `${gateway}-postern`, uid: "" }, XDS_AUDIENCE));
  const xds = { hostname: "postern.postern-system.svc", port: replicas[index]!.xdsPort, ...paths };
  const drain = { delaySeconds: 0, timeSeconds: 1, secret: "unused" };
  const ofPod = JSON.stringify(podBootstrap({ gateway, protocol: "delta", xds, address: "127.0.0.1", drain }));
  const { static_resources } = JSON.parse(
    ofPod.replace(`"address":"${xds.hostname}"`, '"address":"127.0.0.1"'),
  ) as Bootstrap;
  const envoy = await startEnvoy(0, "delta", gateway, (config) => ({
    ...config,
    node: { id: name, cluster: gateway },
    static_resources: { clusters: static_resources.clusters.slice(0, 1) },
  }));
  const answer = async () => {
    const { status, headers } = await send(ports[gateway], "/", { host: addressOf(index) });
    return headers.location ? new URL(headers.location).hostname : status;
  };
  return { ...envoy, ...(await createPod(name, gateway)), answer };
}

const running = (): Replica[] =>
  replicas.map(({ adminPort }, index) => replicaAt("ab"[index]!, async () => connect(adminPort, "127.0.0.1")));

const web = (hostname: string, parent = "main") =>
  m.route("web", [{ filters: [{ type: "RequestRedirect", requestRedirect: { hostname } }] }], {
    parentRefs: [{ name: parent }],
  });

/** The command's own loop, since the command reaches several replicas only through a kubelet. */
function wait(list = running) {
  const stop = new AbortController();
  onTestFinished(() => stop.abort());
  let reasons: readonly string[] = [];
  const result = waitFor([{ kind: "HTTPRoute", namespace: "default", name: "web" }], {
    replicas: async () => list(),
    versionOf: (target) => readObjectVersion(client, target),
    onProgress: (progress) => (reasons = progress.reasons),
    signal: stop.signal,
  }).then(([only]) => only!);
  return {
    result,
    waitsFor: (...expected: unknown[]) => expect.poll(() => reasons).toEqual(expected),
    isLiveOn: async (...proxies: string[]) => {
      const { state, proxies: found } = await result;
      expect([state, found.toSorted()]).toEqual(["live", proxies]);
    },
  };
}

const invocation = (...args: string[]) =>
  [["wait", `--admin=${replicas[0]!.adminPort}`, ...args], { env: { KUBECONFIG: api.kubeconfig } }] as const;
const command = (...args: string[]) => postern(...invocation(...args));

const edit = async (hostname: string) => (await api.apply(web(hostname)), wait());

test("no request after a wait gets the old answer, though a replica lags or is frozen, or a proxy is", async () => {
  const pods = await Promise.all([startPod("one", "main", 0), startPod("two", "main", 1)]);
  const answers = () => Promise.all(pods.map((each) => each.answer()));
  for (let round = 0; round < 5; round++) {
    await (await edit(`v${round}`)).isLiveOn("one", "two");
    expect(await answers()).toEqual([`v${round}`, `v${round}`]);
  }

  const watch = between.openWatches().find(({ path }) => path.endsWith("/httproutes"))!;
  watch.response.socket!.cork();
  const lagging = await edit("lagged");
  await lagging.waitsFor("Replica b has not read generation 6 yet.");
  expect(await pods[1].answer()).toBe("v4");
  watch.response.socket!.uncork();
  await lagging.isLiveOn("one", "two");
  expect(await answers()).toEqual(["lagged", "lagged"]);

  pods[1].signal("SIGSTOP");
  const frozen = await edit("thawed");
  await frozen.waitsFor("Proxy two of Gateway default/main has not acknowledged it yet.");
  pods[1].signal("SIGCONT");
  await frozen.isLiveOn("one", "two");
  expect(await answers()).toEqual(["thawed", "thawed"]);

  process.kill(replicas[1]!.pid!, "SIGSTOP");
  const silent = await edit("woken");
  await silent.waitsFor("Replica b has not answered.").finally(() => process.kill(replicas[1]!.pid!, "SIGCONT"));
  await silent.isLiveOn("one", "two");
  expect(await answers()).toEqual(["woken", "woken"]);
});

test("what cannot be asked is waited for until it goes", async () => {
  await api.apply(web("alone"));
  const closed = await freePort();
  let strays = [replicaAt("c", async () => connect(closed, "127.0.0.1"))];
  const waiting = wait(() => [...running(), ...strays]);
  const unasked = expect.stringMatching(/^Replica c gives no report: .*ECONNREFUSED/);
  await waiting.waitsFor(unasked, expect.stringContaining("Gateway default/main has no ready proxy."));

  const pod = await startPod("one", "main", 0);
  await waiting.waitsFor(unasked);
  const cutOff = await createPod("cut-off", "main");
  const unconnected = "Proxy cut-off of Gateway default/main is ready, but connected to no replica.";
  await waiting.waitsFor(unasked, unconnected);
  strays = [];
  await waiting.waitsFor(unconnected);
  await cutOff.remove();
  await waiting.isLiveOn("one");
  expect(await pod.answer()).toBe("alone");
});

test("a Gateway holds a route up only while its proxy may still have the route", async () => {
  const [main, other] = await Promise.all([startPod("one", "main", 0), startPod("far", "other", 1)]);
  await api.apply(web("here"));
  await wait().isLiveOn("one");

  main.signal("SIGSTOP");
  await api.apply(web("there", "other"));
  const leaving = wait();
  await leaving.waitsFor("Proxy one of Gateway default/main has not acknowledged it yet.");
  main.signal("SIGCONT");
  await leaving.isLiveOn("far");
  expect([await main.answer(), await other.answer()]).toEqual([404, "there"]);

  main.signal("SIGSTOP");
  await api.apply([m.route("stuck", [{ matches: [m.prefix("/stuck")] }]), web("again", "other")]);
  await wait().isLiveOn("far");
  expect(await other.answer()).toBe("again");
});

test("the example in the docs prints what it shows", async () => {
  await Promise.all([startPod("one", "main", 0), startPod("two", "main", 0)]);
  await api.apply(web("documented"));
  const [, args, stdout] = /^\$ postern wait (.*)\n([^`]*)/m.exec(textOf("commands.md"))!;
  expect(await command(...args!.split(" "))).toMatchObject({ code: 0, stdout });
});

test("the command reads the generation from the API server, and says why it fails", async () => {
  const pod = await startPod("one", "main", 0);
  await api.apply([
    m.route("fresh", [{ matches: [m.prefix("/fresh")] }]),
    m.route("dangling", [m.rule("/dangling", "nowhere")]),
    m.gateway("theirs", [m.http(80)], { gatewayClassName: "another" }),
    m.route("foreign", [{}], { parentRefs: [{ name: "theirs" }] }),
  ]);
  const [live, dangling, foreign, missing] = await Promise.all([
    command("httproutes/fresh", "gtw/main", "--output=json"),
    command("httproute/dangling"),
    command("HTTPRoute.gateway.networking.k8s.io/foreign"),
    command("httproute/fresh", "-n", "elsewhere"),
  ]);
  const common = { state: "live", generation: 1, proxies: ["one"], reasons: [] };
  expect([live.code, JSON.parse(live.stdout)]).toEqual([
    0,
    [
      { object: "HTTPRoute default/fresh", ...common },
      { object: "Gateway default/main", ...common },
    ],
  ]);
  const failure = (text: string | RegExp) => ({ code: 1, stdout: "", stderr: expect.stringMatching(text) });
  expect(dangling).toEqual(failure(/dangling is not served as it is written.\n  .*Service default\/nowhere/));
  expect(foreign).toEqual(
    failure("It is not Postern's: Gateway default/theirs has GatewayClass another, which does not exist.\n$"),
  );
  expect(missing).toEqual(failure("^HTTPRoute elsewhere/fresh does not exist."));

  pod.signal("SIGSTOP");
  await api.apply(m.route("fresh", [{ matches: [m.prefix("/stale")] }]));
  const waiting = spawnPostern(...invocation("httproute/fresh"));
  onTestFinished(() => void waiting.child.kill());
  await expect
    .poll(() => waiting.output.stderr)
    .toContain("Waiting for HTTPRoute default/fresh. Proxy one of Gateway default/main has not acknowledged it yet.");
  expect(await command("httproute/fresh", "--timeout=1s")).toEqual(failure(/Timed out waiting for .*fresh.\n  \w/));
  await api.kubectl(["delete", "httproute", "fresh"]);
  expect(await waiting.exited).toEqual(failure("HTTPRoute default/fresh does not exist."));
});
