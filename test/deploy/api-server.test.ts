// The production chart against a real API server: what it admits, and the uninstall hook with the hook's own rights.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { type ApiServer, startApiServer } from "../support/api-server.ts";
import { postern, ROOT } from "../support/postern.ts";
import { PRODUCTION, render } from "./helm.ts";

const FINALIZER = "gateway-exists-finalizer.gateway.networking.k8s.io";
const RESTRICTED = { "pod-security.kubernetes.io/enforce": "restricted" };

const objects = render(...PRODUCTION);
const template = (kind: string) => objects.find((each) => each.kind === kind).spec.template;
let api: ApiServer;

beforeAll(async () => {
  api = await startApiServer({ crds: "standard" });
  await api.apply({ apiVersion: "v1", kind: "Namespace", metadata: { name: "edge", labels: RESTRICTED } });
  await api.kubectl(["apply", "--filename", join(ROOT, "deploy/chart/crds")]);
  await api.kubectl(["wait", "--for=condition=Established", "crd", "--all"]);
  await api.apply(objects);
}, 120_000);
afterAll(() => api?.stop());

/** No controller runs here, so the test makes the workload's pod. The namespace admits only restricted ones. */
function startPod(name: string, kind: string): Promise<void> {
  const { metadata, spec } = template(kind);
  return api.apply({ apiVersion: "v1", kind: "Pod", metadata: { ...metadata, namespace: "edge", name }, spec });
}

const protectedClass = (name: string, controllerName: string) => ({
  apiVersion: "gateway.networking.k8s.io/v1",
  kind: "GatewayClass",
  metadata: { name, finalizers: ["example.com/other", FINALIZER] },
  spec: { controllerName },
});

async function runHook() {
  const { serviceAccountName, containers } = template("Job").spec;
  const config = JSON.parse(readFileSync(api.kubeconfig, "utf8"));
  config.users[0].user.token = (await api.kubectl(["create", "token", serviceAccountName, "-n", "edge"])).trim();
  const KUBECONFIG = `${api.kubeconfig}-hook`;
  writeFileSync(KUBECONFIG, JSON.stringify(config));
  const command = [process.execPath, "--import", "tsx", join(ROOT, "cmd/postern/main.ts")] as const;
  return postern(containers[0].args, { command, env: { KUBECONFIG } });
}

test("the hook stops the controller, and only then takes our finalizer off our classes", async () => {
  const finalizers = async (name: string) => (await api.get("gatewayclass", name)).metadata.finalizers;
  const replicas = async () => (await api.get("deployment", "postern", "edge")).spec.replicas;
  await api.apply([
    protectedClass("ours", "postern.dev/gateway-controller"),
    protectedClass("theirs", "example.com/controller"),
  ]);
  await startPod("controller", "Deployment");
  await startPod("hook", "Job");

  const hook = runHook();
  await expect.poll(replicas, { timeout: 60_000 }).toBe(0);
  expect(await finalizers("ours")).toContain(FINALIZER);
  await api.kubectl(["delete", "pod", "controller", "-n", "edge"]);

  expect(await hook).toMatchObject({ code: 0, stderr: "" });
  expect(await finalizers("ours")).toEqual(["example.com/other"]);
  expect(await finalizers("theirs")).toContain(FINALIZER);

  await api.kubectl(["delete", "deployment", "postern", "-n", "edge"]);
  expect(await runHook()).toMatchObject({ code: 0, stderr: "" });
});

test.each(["postern-policy", "postern-limits"])("the pods of %s meet the restricted level", async (name) => {
  const { metadata, spec } = objects.find((each) => each.kind === "Deployment" && each.metadata.name === name).spec
    .template;
  await api.apply([
    { apiVersion: "v1", kind: "ServiceAccount", metadata: { namespace: "edge", name: "default" } },
    { apiVersion: "v1", kind: "Pod", metadata: { ...metadata, namespace: "edge", name }, spec },
  ]);
  expect((await api.get("pod", name, "edge")).spec.containers[0].name).toBe("policy-service");
});
