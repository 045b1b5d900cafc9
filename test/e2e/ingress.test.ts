// Ingresses in a cluster: their Events and status, and the policy service that checks their passwords.
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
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
import { load, reach, startBackend } from "../support/traffic.ts";

const PASSWORD = "päss:w0rd";
const BCRYPT = "$2y$04$abcdefghijklmnopqrstuuwsWDDLDnWf0L2qkEHPpydTk94RY0cFC";

const backend = await startBackend("a", NODE_IP);
let space: Space;
let address: string;

const serveIngresses = (settings: object = {}) =>
  apply(
    m.proxyConfig("postern-system/e2e-ingress", {
      gateways: [{ namespace: space.name, name: "main" }],
      ingress: { className: "e2e", ...settings },
    }),
  );

function ingress(name: string, annotations: Record<string, string> = {}): m.Manifest {
  const paths = [{ path: "/", pathType: "Prefix", backend: { service: { name: "app", port: { number: 80 } } } }];
  const spec = { ingressClassName: "e2e", rules: [{ host: `${name}.test`, http: { paths } }] };
  const prefixed = Object.entries(annotations).map(([key, value]) => [`nginx.ingress.kubernetes.io/${key}`, value]);
  return m.manifest("networking.k8s.io/v1", "Ingress", name, { spec }, { annotations: Object.fromEntries(prefixed) });
}

const requestFor = (name: string, password?: string) => ({
  host: address,
  headers: { host: `${name}.test` },
  auth: password && `alice:${password}`,
});
const ask = (name: string, password?: string) => reach(80, "/", requestFor(name, password));
const policyPods = async () =>
  (await get("pods -n postern-system --selector=app.kubernetes.io/name=postern-policy")).items;
const policyReplicas = async () => (await get("deployment postern-policy -n postern-system")).spec.replicas;

beforeAll(async () => {
  space = await createSpace("ingress");
  await space.apply(m.gateway("main", [m.http(80)]), ...m.backedService("app", backend), ingress("open"));
  await serveIngresses();
  address = await space.address();
});
afterAll(async () => {
  backend.stop();
  await kubectl("delete proxyconfig e2e-ingress -n postern-system");
  await space.stop();
});

test("a path that is closed gets an Event, and addresses are published only when the operator asks", async () => {
  await expect.poll(() => ask("open")).toBe("a");
  await space.apply(ingress("closed", { "enable-modsecurity": "true" }));
  const events = async () => (await get(`events -n ${space.name} --field-selector=involvedObject.kind=Ingress`)).items;
  await expect.poll(events).toMatchObject([
    {
      involvedObject: { name: "closed" },
      reason: "PathClosed",
      message: expect.stringContaining("enable-modsecurity"),
    },
  ]);
  await expect.poll(() => ask("closed")).toBe(503);

  const published = async () => (await get(`ingress open -n ${space.name}`)).status.loadBalancer;
  expect(await published()).toEqual({});
  await space.kubectl("label ingress open team=shop");
  await space.kubectl("annotate ingress open example.com/note=kept");
  await serveIngresses({ publishStatus: true });
  await expect.poll(published).toEqual({ ingress: [{ ip: address }] });
  expect((await get(`ingress open -n ${space.name}`)).metadata).toMatchObject({
    labels: { team: "shop" },
    annotations: { "example.com/note": "kept" },
  });
});

test("the policy service runs only while it is needed, and checks passwords through an upgrade and with no controller", async () => {
  await expect.poll(policyPods).toEqual([]);
  await space.apply(
    m.opaqueSecret("users", { auth: `alice:${BCRYPT}\n` }),
    ingress("guarded", { "auth-type": "basic", "auth-secret": "users" }),
  );
  const answers = async () => [await ask("guarded"), await ask("guarded", "wrong"), await ask("guarded", PASSWORD)];
  await expect.poll(async () => (await policyPods()).filter(isReady)).toHaveLength(2);
  await expect.poll(answers).toEqual([401, 401, "a"]);

  // The annotation replaces the pods of both the controller and the service.
  onTestFinished(async () => void (await installPostern()));
  const traffic = load(80, requestFor("guarded", PASSWORD), 50);
  onTestFinished(async () => void (await traffic.stop()));
  await installPostern("--set-string=podAnnotations.upgraded=yes");
  await kubectl("rollout status deployment/postern-policy -n postern-system");
  await expect.poll(policyPods, { interval: 1000 }).toHaveLength(2);
  expect(await traffic.stop()).toEqual(new Set(["a"]));

  await run("helm", ["uninstall", "postern", "--namespace=postern-system", "--wait"]);
  await expect
    .poll(() => kubectl("get pods -n postern-system --selector=app.kubernetes.io/name=postern -o name"))
    .toBe("");
  expect(await answers()).toEqual([401, 401, "a"]);

  // Without the service its targets are closed, and no others. New pods need no controller.
  await kubectl("scale deployment postern-policy -n postern-system --replicas=0");
  await expect.poll(policyPods).toEqual([]);
  expect([...(await answers()), await ask("open")]).toEqual([401, 500, 500, "a"]);
  await kubectl("scale deployment postern-policy -n postern-system --replicas=1");
  await expect.poll(answers).toEqual([401, 401, "a"]);

  await installPostern();
  await expect.poll(policyReplicas).toBe(2);
  await space.kubectl("delete ingress guarded");
  await expect.poll(policyPods, { interval: 1000 }).toEqual([]);
});
