// Tenants' commands through a real API server, with the chart's roles and two replicas that have only the chart's rights.
// No kubelet or controller manager runs, so the test makes the replicas' pods and endpoints, and aggregates the roles.
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { KubeClient } from "../../internal/kube/client.ts";
import { loadKubeConfig } from "../../internal/kube/config.ts";
import { render } from "../deploy/helm.ts";
import { type ApiServer, startApiServer } from "../support/api-server.ts";
import * as m from "../support/manifests.ts";
import { freePort } from "../support/ports.ts";
import { PATIENCE, type Postern, postern, ROOT, spawnPostern, startPostern, toYaml } from "../support/postern.ts";
import { send } from "../support/traffic.ts";

const ADDRESSES = ["192.0.2.10", "192.0.2.11"];
const folder = mkdtempSync(join(tmpdir(), "postern-test-"));
const path = (name: string) => join(folder, name);
const chart = render("--namespace=postern-system", "--set=namespaces={edge,shop,zebra}");
const route = (key: string, hostname: string, rules: object[]) =>
  m.route(key, rules, { parentRefs: [{ namespace: "edge", name: "main" }], hostnames: [hostname] });
const web = (prefix = "/") => route("shop/web", "shop.test", [m.rule(prefix, "app")]);
let api: ApiServer;
let replicas: Postern[] = [];

function kubeconfig(name: string, user: object, namespace = "shop") {
  const config = JSON.parse(readFileSync(api.kubeconfig, "utf8"));
  config.users[0].user = user;
  config.contexts[0].context.namespace = namespace;
  writeFileSync(path(name), JSON.stringify(config));
  return { env: { KUBECONFIG: path(name) } };
}

const tokenOf = async (name: string, namespace: string) =>
  (await api.kubectl(["create", "token", name, "-n", namespace])).trim();

const bind = (namespace: string, role: string, subject: string) =>
  api.kubectl(["create", "rolebinding", subject.replace(/\W/g, ""), "-n", namespace, `--clusterrole=${role}`, subject]);

/** Ann has a client certificate, and the role view in "shop". */
const ann = (namespace?: string) =>
  kubeconfig("ann", { "client-certificate": path("ann.crt"), "client-key": path("ann.key") }, namespace);

async function aggregateView(): Promise<void> {
  const selector = "--selector=rbac.authorization.k8s.io/aggregate-to-view=true";
  const { items } = JSON.parse(await api.kubectl(["get", "clusterroles", selector, "-o=json"]));
  const rules = items.flatMap((role: { rules: object[] }) => role.rules);
  await api.kubectl(["patch", "clusterrole", "view", "--type=merge", `--patch=${JSON.stringify({ rules })}`]);
}

async function startReplica(address: string, index: number, port: number, env: object): Promise<Postern> {
  const name = `postern-${index}`;
  const { metadata, spec } = chart.find(({ kind }) => kind === "Deployment").spec.template;
  const containers = [{ name: "postern", image: "postern", ports: [{ name: "tenants", containerPort: port }] }];
  await api.apply(m.manifest("v1", "Pod", `postern-system/${name}`, { spec: { ...spec, containers } }, metadata));
  const running = {
    name: "postern",
    image: "postern",
    imageID: "",
    ready: true,
    restartCount: 0,
    state: { running: {} },
  };
  const status = { phase: "Running", podIP: address, podIPs: [{ ip: address }], containerStatuses: [running] };
  await api.kubectl([
    "patch",
    "pod",
    name,
    "-n=postern-system",
    "--subresource=status",
    `--patch=${JSON.stringify({ status })}`,
  ]);
  const flags = [`--xds-port=${await freePort()}`, `--tenant-port=${port}`, `--health-address=${address}`];
  const replica = await startPostern(["serve", "--watch-namespaces=edge,shop,zebra", ...flags], env);
  await vi.waitFor(() => expect(replica.logs("ready"), replica.output.stderr).toHaveLength(1), PATIENCE);
  return replica;
}

beforeAll(async () => {
  const certificate = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=ann".split(" ");
  execFileSync("openssl", [...certificate, "-keyout", path("ann.key"), "-out", path("ann.crt")], { stdio: "ignore" });
  api = await startApiServer({ crds: "standard", flags: [`--client-ca-file=${path("ann.crt")}`] });
  await api.kubectl(["apply", "--server-side", "--filename", join(ROOT, "deploy/chart/crds")]);
  await api.kubectl(["wait", "--for=condition=Established", "crd", "--all"]);
  await api.apply(["postern-system", "edge", "shop", "zebra", "unwatched"].map((name) => m.namespace(name)));
  await api.apply([
    ...chart,
    m.gateway("edge/main", [m.http(80, { allowedRoutes: { namespaces: { from: "All" } } })]),
    ...m.backedService("shop/app", { address: "192.0.2.12", port: 80 }),
    web(),
    route("zebra/zebra-site", "shop.test", [m.rule("/theirs", "zebra-app")]),
  ]);
  await aggregateView();
  await bind("shop", "view", "--user=ann");

  const port = await freePort();
  const controller = kubeconfig("controller", { token: await tokenOf("postern", "postern-system") });
  replicas = await Promise.all(ADDRESSES.map((address, index) => startReplica(address, index, port, controller)));
  const targetRef = (index: number) => ({ kind: "Pod", namespace: "postern-system", name: `postern-${index}` });
  const subsets = [
    {
      addresses: ADDRESSES.map((ip, index) => ({ ip, targetRef: targetRef(index) })),
      ports: [{ name: "tenants", port }],
    },
  ];
  await api.apply(m.manifest("v1", "Endpoints", "postern-system/postern", { subsets }));
}, 240_000);
afterAll(async () => {
  await Promise.all(replicas.map((each) => each.stop("SIGKILL")));
  await api?.stop();
  rmSync(folder, { recursive: true });
});

test("with the role view, status, explain and the dashboard show that namespace and no other", async () => {
  const status = await postern(["status"], ann());
  expect(status.stdout, status.stderr).toMatch(/Gateway edge\/main.*HTTPRoute shop\/web.*1 ready endpoint/s);
  expect(status.stderr).toContain("only namespace shop");
  const own = await postern(["explain", "http://shop.test/", "-n", "shop"], ann("default"));
  expect(own.stdout).toContain("Service shop/app");
  const theirs = await postern(["explain", "http://shop.test/theirs"], ann());
  expect(theirs.stdout).toContain("No route of namespace shop takes this request.");

  const dashboard = spawnPostern(["dashboard"], ann());
  onTestFinished(() => void dashboard.child.kill());
  await expect.poll(() => dashboard.output).toMatchObject({ stdout: expect.stringContaining("http://") });
  const { body } = await send(Number(/:(\d+)\//.exec(dashboard.output.stdout)![1]), "/api/status");
  expect(JSON.parse(body)).toMatchObject({ overview: { routes: [{ key: "shop/web" }] }, fleet: { others: [] } });
  expect(status.stdout + own.stdout + theirs.stdout + body).not.toContain("zebra");
});

test("diff compares in the controller, for a user with a credential plugin", async () => {
  await api.kubectl(["create", "serviceaccount", "ci", "-n=shop"]);
  await bind("shop", "view", "--serviceaccount=shop:ci");
  const apiVersion = "client.authentication.k8s.io/v1";
  const status = { token: await tokenOf("ci", "shop") };
  writeFileSync(path("credential"), JSON.stringify({ apiVersion, kind: "ExecCredential", status }));
  const ci = kubeconfig("ci", { exec: { apiVersion, command: "cat", args: [path("credential")] } });
  const diff = (stdin: string) => postern(["diff", "--cluster", "-", "--fail-on=difference"], { ...ci, stdin });

  expect(await diff(toYaml([web()]))).toEqual({ code: 0, stdout: "No difference.\n", stderr: "" });
  expect(await diff(`${toYaml([web("/narrower")])}---\nkind: [`)).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/was +Service shop\/app.*now +not this namespace's/s),
    stderr: expect.stringMatching(/:\d+: /),
  });
  expect((await diff(`${toYaml([web()])}${"#".repeat(5 * 2 ** 20)}`)).stderr).toContain("at most 4 MiB");
  expect((await postern(["check", "--cluster"], ci)).stderr).toContain("needs the role postern-operator");
});

test("Kubernetes decides who gets a token, and a token opens only its own namespace", async () => {
  expect(await postern(["status", "-n", "zebra"], ann())).toMatchObject({
    code: 2,
    stdout: "",
    stderr: expect.stringContaining("may not get viewtokens.postern.dev in zebra"),
  });
  await bind("unwatched", "view", "--user=ann");
  expect((await postern(["status", "-n", "unwatched"], ann())).stderr).toContain("It may not serve that namespace");

  vi.stubEnv("KUBECONFIG", ann().env.KUBECONFIG);
  const client = new KubeClient(loadKubeConfig({}));
  vi.unstubAllEnvs();
  onTestFinished(() => client.close());
  const ask = (rest: string, token = "", port = "https:postern:tenants") =>
    client
      .call({
        path: `/api/v1/namespaces/postern-system/services/${port}/proxy/namespaces/${rest}`,
        headers: { "x-postern-token": token },
      })
      .then(
        () => 200,
        ({ status }) => status,
      );
  expect(await ask("shop/token")).toBe(200);
  const { token } = await api.get("viewtoken", "postern", "shop");
  expect({
    own: await ask("shop/overview", token),
    none: await ask("shop/overview"),
    otherNamespace: await ask("zebra/overview", token),
    otherObject: await ask("shop/rollout?objects=HTTPRoute+zebra/zebra-site", token),
    otherVersion: await ask("shop/version?object=HTTPRoute+zebra/zebra-site", token),
    inputs: await ask("shop/inputs", token),
    otherPort: await ask("shop/overview", token, "https:postern:xds"),
  }).toEqual({
    own: 200,
    none: 410,
    otherNamespace: 410,
    otherObject: 400,
    otherVersion: 400,
    inputs: 404,
    otherPort: 403,
  });
  // A diff's process that fails takes nothing with it.
  const headers = { "x-postern-token": token, "content-length": "1" };
  const diffPath = "/api/v1/namespaces/postern-system/services/https:postern:tenants/proxy/namespaces/shop/diff";
  await expect(client.call({ method: "POST", path: diffPath, headers, body: "{" })).rejects.toMatchObject({
    status: 422,
  });
  expect(await ask("shop/fleet", token)).toBe(200);

  const review = { apiVersion: "authentication.k8s.io/v1", kind: "TokenReview", spec: { token } };
  const reviewed = await api.kubectl(["create", "-f-", "-o=json", "--validate=false"], JSON.stringify(review));
  expect(JSON.parse(reviewed).status.authenticated).toBeUndefined();
});

test("wait needs no right to read the route, and hears from every replica", async () => {
  const wait = async (name: string) => (await postern(["wait", `httproute/${name}`, "--timeout=5s"], ann())).stderr;
  expect(await wait("absent")).toContain("HTTPRoute shop/absent does not exist.");
  await api.apply(route("shop/dangling", "dangling.test", [m.rule("/", "nowhere")]));
  const refused = await postern(["wait", "httproute/dangling"], ann());
  expect(refused.stderr).toMatch(/is not served as it is written.*Service shop\/nowhere/s);

  await replicas[1]!.stop("SIGKILL");
  await api.kubectl([
    "patch",
    "endpoints",
    "postern",
    "-n=postern-system",
    "--type=json",
    '--patch=[{"op":"remove","path":"/subsets/0/addresses/1"}]',
  ]);
  expect((await postern(["status"], ann())).stdout).toMatch(/Replica postern-1: .*cannot be reached/);
});
