import type { V1DeploymentSpec, V1ServiceSpec } from "@kubernetes/client-node";
import { expect, test } from "vitest";
import * as m from "../../../test/support/manifests.ts";
import { manifestsIn } from "../../../test/support/pages.ts";
import { createTestPipeline } from "../../../test/support/pipeline.ts";
import { planFor } from "./plan.ts";

function objectsWith(spec: object) {
  const pipeline = createTestPipeline({ proxies: "kubernetes" });
  const gateway = m.gateway("main", [m.http(80)], { infrastructure: m.parametersRef("own") });
  pipeline.change([m.gatewayClass("postern"), gateway, m.proxyConfig("own", spec)]);
  const options = { defaultImage: "envoy", xdsHostname: "postern", xdsPort: 1, protocol: "delta" } as const;
  return planFor(pipeline.ir.gateways.get("default/main")!, "uid", { bundle: "", signingKey: "key" }, options).objects;
}

test("an address that is refused leaves the Service alone, and so cannot make a private Gateway public", () => {
  function planWith(address: object) {
    const pipeline = createTestPipeline({ proxies: "kubernetes" });
    pipeline.change([m.gatewayClass("postern"), m.gateway("main", [m.http(80)], { addresses: [address] })]);
    const options = { defaultImage: "envoy", xdsHostname: "postern", xdsPort: 1, protocol: "delta" } as const;
    const { objects, complete } = planFor(
      pipeline.ir.gateways.get("default/main")!,
      "uid",
      { bundle: "", signingKey: "key" },
      options,
    );
    return { service: objects.find(({ kind }) => kind === "Service")?.spec, complete };
  }
  expect(planWith({ routability: "Cluster" })).toMatchObject({ service: { type: "ClusterIP" }, complete: true });
  expect(planWith({ type: "Hostname", value: "a.example", routability: "Cluster" })).toEqual({ complete: false });
});

test.each([
  [{}, "Local"],
  [{ externalTrafficPolicy: "Cluster" }, "Cluster"],
  [{ type: "NodePort" }, undefined],
  [{ type: "ClusterIP", externalTrafficPolicy: "Local" }, undefined],
])("the Service settings %j give the externalTrafficPolicy %s", (service, expected) => {
  const spec = objectsWith({ service }).find(({ kind }) => kind === "Service")?.spec;
  expect((spec as V1ServiceSpec).externalTrafficPolicy).toBe(expected);
});

test("on the pods, the operator's patch wins over a Gateway's labels and annotations", () => {
  const pipeline = createTestPipeline({ proxies: "kubernetes" });
  const marks = (value: string) => ({ labels: { zone: value }, annotations: { network: value } });
  pipeline.change([
    m.gatewayClass("postern", m.parametersRef("defaults", "postern-system")),
    m.proxyConfig("postern-system/defaults", { podPatch: { metadata: marks("operator") } }),
    m.gateway("main", [m.http(80)], { infrastructure: marks("tenant") }),
  ]);
  const options = { defaultImage: "envoy", xdsHostname: "postern", xdsPort: 1, protocol: "delta" } as const;
  const plan = planFor(pipeline.ir.gateways.get("default/main")!, "uid", { bundle: "", signingKey: "key" }, options);
  const deployment = plan.objects.find(({ kind }) => kind === "Deployment");
  expect(deployment?.spec).toMatchObject({ template: { metadata: marks("operator") } });
});

test("the pods name their user, except in a namespace where OpenShift chooses it", () => {
  const pipeline = createTestPipeline({ proxies: "kubernetes" });
  const options = { defaultImage: "envoy", xdsHostname: "postern", xdsPort: 1, protocol: "delta" } as const;
  const { plans } = pipeline.fleet!.plan(pipeline.ir.gateways, pipeline.table.namespaces, options);
  const account = {
    kind: "ServiceAccount",
    metadata: { namespace: "default", name: "main-postern", uid: "uid" },
  } as const;
  pipeline.fleet!.setKeys({ bundle: "", signingKey: "key" });
  pipeline.fleet!.observed.objects.set("ServiceAccount default/main-postern", {
    gateway: "default/main",
    object: account,
  });
  function securityWith(annotations: object) {
    const namespace = { ...m.namespace("default"), metadata: { name: "default", annotations } };
    pipeline.change([m.gatewayClass("postern"), namespace, m.gateway("main", [m.http(80)])]);
    const deployment = plans.get("default/main")!.objects.find(({ kind }) => kind === "Deployment")!;
    const { runAsNonRoot, runAsUser, runAsGroup } = (deployment.spec as V1DeploymentSpec).template.spec!
      .securityContext!;
    return { runAsNonRoot, runAsUser, runAsGroup };
  }
  expect(securityWith({})).toEqual({ runAsNonRoot: true, runAsUser: 65532, runAsGroup: 65532 });
  expect(securityWith({ "openshift.io/sa.scc.uid-range": "1000680000/10000" })).toEqual({ runAsNonRoot: true });
});

test("a rollout gives a load balancer as long to find a new pod as to drop an old one", () => {
  const specWith = (config: object) => objectsWith(config).find(({ kind }) => kind === "Deployment")?.spec;
  expect(specWith({})).toMatchObject({ minReadySeconds: 30 });
  expect(specWith({ drain: { delaySeconds: 900 } })).toMatchObject({
    minReadySeconds: 900,
    progressDeadlineSeconds: 1500,
  });
  expect(specWith({ drain: { delaySeconds: 0 } })).not.toHaveProperty("minReadySeconds");
});

test.each([
  [{}, 2048],
  [{ limits: { memory: "500Mi" } }, 500],
  [{ limits: { memory: "1.5Gi" }, requests: { memory: "1Gi" } }, 1536],
  [{ limits: { memory: 524_288_000 } }, 500],
  [{ limits: { cpu: 1 }, requests: { memory: "5Gi" } }, 5120],
])("with the resources %j, the overload manager is sized for %i MiB", (resources, mebibytes) => {
  const { data } = objectsWith({ resources }).find(({ kind }) => kind === "ConfigMap")!;
  const [heap] = JSON.parse(data!["bootstrap.json"]!).overload_manager.resource_monitors;
  expect(heap.typed_config.max_heap_size_bytes / 2 ** 20).toBeCloseTo(0.8 * mebibytes);
});

test("the settings for clients and for the access log restart no pod", () => {
  const workloadWith = (spec: object) => objectsWith(spec).filter(({ kind }) => kind === "Deployment");
  const settings = [...manifestsIn("clients.md"), ...manifestsIn("proxies.md")].filter(
    ({ kind, metadata }) =>
      kind === "ProxyConfig" && metadata.name !== "web" && metadata.namespace !== "postern-system",
  );
  expect(workloadWith({})).toHaveLength(1);
  expect(workloadWith(Object.assign({}, ...settings.map(({ spec }) => spec)))).toEqual(workloadWith({}));
});

test.each([
  [{}, 2],
  [{ maxReplicas: 1 }, 1],
  [{ minReplicas: 1 }, 1],
])("autoscaling with %j keeps at least %i", (autoscaling, minReplicas) => {
  const autoscaler = objectsWith({ autoscaling }).find(({ kind }) => kind === "HorizontalPodAutoscaler");
  expect(autoscaler?.spec).toMatchObject({ minReplicas });
});
