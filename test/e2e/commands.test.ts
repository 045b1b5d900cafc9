import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { parse } from "yaml";
import type { ProxyItem } from "../../internal/inspect/overview/model.ts";
import { selfSigned } from "../support/certificates.ts";
import {
  apply,
  createSpace,
  get,
  installPostern,
  isReady,
  kubectl,
  NODE_IP,
  run,
  type Space,
} from "../support/cluster.ts";
import * as m from "../support/manifests.ts";
import { PATIENCE, postern, spawnPostern, toYaml } from "../support/postern.ts";
import { reach, send, startBackend } from "../support/traffic.ts";

const backend = await startBackend("a", NODE_IP);
const pair = await selfSigned("commands.test");
const folder = mkdtempSync(join(tmpdir(), "postern-test-"));
const web = (rules: object[]) => m.route("web", rules, { hostnames: ["commands.test"] });
const site = [
  m.gateway("main", [m.http(80), m.https(443, ["tls"])]),
  ...m.backedService("app", backend),
  web([m.rule("/", "app")]),
];
let space: Space;
let host: string;

beforeAll(async () => {
  space = await createSpace("commands");
  await space.apply(m.secret("tls", pair), ...site);
  host = await space.address();
  await space.kubectl("scale deployment main-postern --replicas=1");
  await vi.waitFor(async () => expect((await space.pods()).map(isReady)).toEqual([true]), PATIENCE);
  await vi.waitFor(async () => expect(await request("/")).toBe("a"), PATIENCE);
});
afterAll(async () => {
  backend.stop();
  rmSync(folder, { recursive: true });
  await space.stop();
});

const request = (path: string) =>
  reach(80, path, { host, headers: { host: "commands.test" }, signal: AbortSignal.timeout(5000) });
const explain = () => ["explain", "http://commands.test/", `--gateway=${space.name}/main`];
const proxy = (kind: string) => ["proxy", kind, "main", "-n", space.name];

async function output(...args: Parameters<typeof postern>): Promise<string> {
  const { code, stdout, stderr } = await postern(...args);
  expect(code, stdout + stderr).toBe(0);
  return stdout;
}

function file(name: string, content: string): string {
  writeFileSync(join(folder, name), content);
  return join(folder, name);
}

/** The lab's kubeconfig, with these credentials. */
function as(user: object, namespace?: string) {
  const config = parse(readFileSync(process.env["KUBECONFIG"]!, "utf8"));
  const users = [{ name: config.users[0].name, user }];
  Object.assign(config.contexts[0].context, { namespace });
  return { env: { KUBECONFIG: file("kubeconfig", JSON.stringify({ ...config, users })) } };
}

async function grant(namespace: string, role: string, subject: string): Promise<void> {
  await kubectl(`create rolebinding ${space.name} -n ${namespace} ${role} ${subject}`);
  onTestFinished(async () => void (await kubectl(`delete rolebinding ${space.name} -n ${namespace}`)));
}

async function newAccount(name: string) {
  await space.kubectl(`create serviceaccount ${name}`);
  const token = (await space.kubectl(`create token ${name}`)).trim();
  return { token, subject: `--serviceaccount=${space.name}:${name}` };
}

const OPERATOR = "--clusterrole=postern-operator";

test("explain asks the cluster, and says so if Postern is not where it looks", async () => {
  expect(await output(explain())).toContain(`${space.name}/web`);
  expect(await postern([...explain(), "--postern-namespace=default"])).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/No Postern is running in namespace default .*--postern-namespace/),
  });
});

test("status says why a controller's pod does not run", async () => {
  const labels = "app.kubernetes.io/name=postern,app.kubernetes.io/component=controller";
  await kubectl(`run stuck -n default --image=localhost/absent --image-pull-policy=Never --labels=${labels}`);
  onTestFinished(async () => void (await kubectl("delete pod stuck -n default")));
  await expect
    .poll(async () => (await postern(["status", "--postern-namespace=default"])).stderr)
    .toContain("pod stuck is not running: ErrImageNeverPull");
});

test("status and the dashboard show the proxy, and the dashboard outlasts both replicas", async () => {
  const { token, subject } = await newAccount("watcher");
  await grant("postern-system", OPERATOR, subject);
  const pod = (await space.pods())[0]!.metadata.name;
  await expect.poll(() => output(["status", "-n", space.name], as({ token }))).toMatch(new RegExp(`${pod} +synced`));

  const dashboard = spawnPostern(["dashboard"], as({ token }));
  onTestFinished(() => void dashboard.child.kill());
  await expect.poll(() => dashboard.output).toMatchObject({ stdout: expect.stringContaining("http://") });
  const port = Number(/:(\d+)\//.exec(dashboard.output.stdout)![1]);
  expect((await send(port, "/")).headers["content-type"]).toContain("text/html");
  async function replicaOfProxy(): Promise<string> {
    const proxies: ProxyItem[] = JSON.parse((await send(port, "/api/status")).body).fleet.proxies;
    return proxies.find(({ key, state }) => key.endsWith(pod) && state === "synced")!.replica!;
  }
  await expect.poll(replicaOfProxy).toMatch(/^postern-/);
  const first = await replicaOfProxy();
  await kubectl("rollout restart deployment postern -n postern-system");
  await kubectl("rollout status deployment postern -n postern-system");
  await expect.poll(replicaOfProxy).not.toBe(first);

  dashboard.child.kill();
  expect((await dashboard.exited).code).toBe(0);
});

test("diff compares files with the cluster, for someone who may read none of it there", async () => {
  const { token, subject } = await newAccount("reviewer");
  await grant("postern-system", OPERATOR, subject);
  function diff(manifests: m.Manifest[]) {
    // They go to the context's namespace, as with kubectl.
    const stdin = toYaml(manifests).replaceAll(/^ *namespace: default\n/gm, "");
    return postern(["diff", "--cluster", "-", "--fail-on=difference"], { ...as({ token }, space.name), stdin });
  }
  expect(await diff(site)).toEqual({ code: 0, stdout: "No difference.\n", stderr: "" });
  expect(await diff([web([m.rule("/narrower", "app")])])).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/now  404.*commands\.test.*No connection drains\. No pod restarts\./s),
  });
});

describe("rights", () => {
  test("the operator's role is enough, with a token, a token file or a plugin, and only where it is bound", async () => {
    const { token, subject } = await newAccount("operator");
    await grant("postern-system", OPERATOR, subject);
    const apiVersion = "client.authentication.k8s.io/v1";
    const credential = file("credential", JSON.stringify({ apiVersion, kind: "ExecCredential", status: { token } }));
    const exec = { apiVersion, command: "cat", args: [credential] };
    for (const user of [{ token }, { tokenFile: file("token", `${token}\n`) }, { exec }])
      expect(await output(explain(), as(user))).toContain(`${space.name}/web`);

    expect((await postern(proxy("endpoints"), as({ token }))).stderr).toContain(`--namespace ${space.name}`);
    await grant(space.name, OPERATOR, subject);
    expect(await output(proxy("endpoints"), as({ token }))).toMatch(`${NODE_IP}:${backend.port}  healthy`);
  });

  test("a client certificate will do", async () => {
    const key = join(folder, "key");
    const csr = await run("openssl", `req -newkey rsa:2048 -nodes -subj /CN=ann -keyout ${key}`.split(" "));
    await apply({
      apiVersion: "certificates.k8s.io/v1",
      kind: "CertificateSigningRequest",
      metadata: { name: space.name },
      spec: { request: btoa(csr), signerName: "kubernetes.io/kube-apiserver-client", usages: ["client auth"] },
    });
    await kubectl(`certificate approve ${space.name}`);
    const issued = async () => (await get(`csr ${space.name}`)).status.certificate;
    await expect.poll(issued).toBeDefined();
    await grant("postern-system", OPERATOR, "--user=ann");
    const user = { "client-certificate-data": await issued(), "client-key": key };
    expect(await output(explain(), as(user))).toContain(`${space.name}/web`);
  });

  test("whoever lacks a right is told which", async () => {
    const { token, subject } = await newAccount("stranger");
    const refusal = (action: string) => ({
      code: 2,
      stdout: "",
      stderr: expect.stringMatching(`Cannot ${action} .* forbidden.* "create" on pods/portforward`),
    });
    expect(await postern(explain(), as({ token }))).toMatchObject(refusal("list pods"));
    await grant("postern-system", "--clusterrole=view", subject);
    expect(await postern(explain(), as({ token }))).toMatchObject(refusal("port-forward to pod"));
    expect((await postern(explain(), as({ token: "stale" }))).stderr).toContain("Log in again");
  });
});

test("a dump of many megabytes arrives whole", async () => {
  const hostnames = (route: number) => Array.from({ length: 16 }, (_, index) => `r${route}-${index}.test`);
  const rules = Array.from({ length: 16 }, (_, index) => m.rule(`/${index}`, "app"));
  const routes = Array.from({ length: 40 }, (_, index) => m.route(`r${index}`, rules, { hostnames: hostnames(index) }));
  await space.apply(...routes);
  onTestFinished(
    async () => void (await space.kubectl(`delete httproute ${routes.map((each) => each.metadata.name).join(" ")}`)),
  );
  await expect.poll(() => reach(80, "/15", { host, headers: { host: "r39-15.test" } })).toBe("a");
  const json = await output([...proxy("config"), "-o", "json"]);
  expect(json.length).toBeGreaterThan(5_000_000);
  expect(json.includes("r39-15.test")).toBe(true);
});

test("proxy config needs no controller, and shows neither the key nor the drain's secret", async () => {
  onTestFinished(async () => void (await installPostern()));
  await kubectl("scale deployment postern -n postern-system --replicas=0");
  await expect.poll(async () => (await postern(explain())).stderr).toContain("No Postern is running");

  expect(await output(proxy("config"))).toMatch(/^Certificates .* commands\.test +expires/m);
  const [pod] = (await get(`pods -n ${space.name}`)).items;
  const whole = await output([...proxy("config"), "-o", "yaml", `--pod=${pod.metadata.name}`]);
  expect(whole).toContain("x-postern-drain");
  expect(whole).not.toContain(pod.spec.containers[0].lifecycle.preStop.httpGet.httpHeaders[0].value);
  expect(whole).not.toContain(pair.key.split("\n")[1]);
  expect((await postern([...proxy("config"), "--pod=other"])).stderr).toContain(`It has: ${pod.metadata.name}.`);

  await space.kubectl("scale deployment main-postern --replicas=2");
  await expect.poll(() => output(proxy("config"))).toContain(`pod ${pod.metadata.name} (one of 2;`);
  const unready = (await space.pods()).find((each) => !isReady(each))!;
  expect(await postern([...proxy("config"), `--pod=${unready.metadata.name}`])).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/may never have reached the controller: .*refused/s),
  });
});
