// Ingresses under `postern serve`, with a real API server and no proxy. The tests go on from one another.
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { startApiServer } from "../support/api-server.ts";
import { FROM_ALL, ingress, ingressConfig, ingressRule } from "../support/ingresses.ts";
import * as m from "../support/manifests.ts";
import { freePort } from "../support/ports.ts";
import { ROOT, startPostern } from "../support/postern.ts";

const CLASS_ANNOTATION = "kubernetes.io/ingress.class";
const UNNAMED = { ingressClassName: undefined };

/** Each has a closed path, so that an Event shows which of them Postern serves. */
const closed = (name: string, annotations: Record<string, string>, spec: object) =>
  ingress(name, [ingressRule(`${name}.test`, { "/": "web" })], { "auth-type": "digest", ...annotations }, spec);

const api = await startApiServer({ crds: "standard" });
await api.kubectl(["apply", "--server-side", `--filename=${join(ROOT, "deploy/chart/crds")}`]);
await api.kubectl(["wait", "--for=condition=Established", "crd", "--all"]);
await api.apply([
  m.namespace("postern-system"),
  m.gatewayClass("postern"),
  m.gateway("main", [m.http(80, FROM_ALL)]),
  m.service("web"),
  closed("by-field", {}, {}),
  closed("by-annotation", { [CLASS_ANNOTATION]: "nginx" }, UNNAMED),
  closed("by-default", {}, UNNAMED),
  closed("foreign", {}, { ingressClassName: "other" }),
  closed("foreign-by-annotation", { [CLASS_ANNOTATION]: "other" }, UNNAMED),
  ingress("sound", [ingressRule("sound.test", { "/": "web" })]),
  // Only the operator's namespace counts.
  ingressConfig({}, "default/ingress"),
]);

async function watches(): Promise<number> {
  const lines = (await api.kubectl(["get", "--raw=/metrics"])).split("\n");
  return lines
    .filter((line) => /^apiserver_longrunning_requests.*resource="ingress(class)?es".*verb="WATCH"/.test(line))
    .reduce((sum, line) => sum + Number(line.split(" ").at(-1)), 0);
}

// The API server watches some kinds itself.
const ownWatches = await watches();
const postern = await startPostern(["serve", `--xds-port=${await freePort()}`], {
  env: { KUBECONFIG: api.kubeconfig },
});
afterAll(async () => {
  await postern.stop();
  await api.stop();
});

const configure = (settings: object = {}) => api.apply(ingressConfig(settings, "postern-system/ingress"));
const addressesOf = async (name: string) => (await api.get("ingress", name)).status.loadBalancer.ingress;

async function events(): Promise<
  { involvedObject: { name: string }; type: string; reason: string; message: string }[]
> {
  const flags = ["--field-selector=involvedObject.kind=Ingress", "--output=json"];
  return JSON.parse(await api.kubectl(["get", "events", ...flags])).items;
}

const warned = async () => [...new Set((await events()).map(({ involvedObject }) => involvedObject.name))].sort();

test("no Ingress is watched until the operator's ProxyConfig has `ingress`", async () => {
  await expect.poll(() => api.get("service", "main-postern")).toBeDefined();
  expect(await watches()).toBe(ownWatches);
  await configure();
  await expect.poll(watches).toBe(ownWatches + 2);
});

test("the class is given by the field or the annotation, and a closed path gets an Event with the remedy", async () => {
  await expect.poll(warned).toEqual(["by-annotation", "by-field"]);
  expect((await events())[0]).toMatchObject({
    type: "Warning",
    reason: "PathClosed",
    message: expect.stringMatching(/auth-type.*"digest".*postern\.dev\/waive/),
  });
});

test("an Ingress with no class is served once the IngressClass is the default", async () => {
  await api.apply({
    apiVersion: "networking.k8s.io/v1",
    kind: "IngressClass",
    metadata: { name: "nginx", annotations: { "ingressclass.kubernetes.io/is-default-class": "true" } },
    spec: { controller: "k8s.io/ingress-nginx" },
  });
  await expect.poll(warned).toEqual(["by-annotation", "by-default", "by-field"]);
});

test("the old controller's address stays in status until publishStatus is set, and another class's stays then", async () => {
  const publish = (kind: string, name: string, ip: string) => {
    const patch = JSON.stringify({ status: { loadBalancer: { ingress: [{ ip }] } } });
    return api.kubectl(["patch", kind, name, "--subresource=status", "--type=merge", `--patch=${patch}`]);
  };
  for (const name of ["sound", "foreign"]) await publish("ingress", name, "192.0.2.1");
  await publish("service", "main-postern", "192.0.2.2");
  await expect.poll(async () => (await api.get("gateway", "main")).status.addresses?.[0]?.value).toBe("192.0.2.2");
  expect([await addressesOf("sound"), await addressesOf("by-field")]).toEqual([[{ ip: "192.0.2.1" }], undefined]);

  await configure({ publishStatus: true });
  for (const name of ["sound", "by-field"]) await expect.poll(() => addressesOf(name)).toEqual([{ ip: "192.0.2.2" }]);
  expect(await addressesOf("foreign")).toEqual([{ ip: "192.0.2.1" }]);
});

test("the watches end when the setting goes", async () => {
  await api.kubectl(["delete", "proxyconfig", "ingress", "--namespace=postern-system"]);
  await expect.poll(watches).toBe(ownWatches);
});
