import { expect, test } from "vitest";
import * as m from "../../../test/support/manifests.ts";
import { createTestPipeline } from "../../../test/support/pipeline.ts";

const aws = (key: string) => `service.beta.kubernetes.io/aws-load-balancer-${key}`;
const INTERNAL = { annotations: { [aws("internal")]: "true" } };
const PRIVATE = { loadBalancerSourceRanges: ["10.0.0.0/8"] };

function configure(ofClass: object, own: object, annotations?: object, namespace = "team") {
  const pipeline = createTestPipeline({ proxies: "kubernetes" });
  pipeline.change([
    m.gatewayClass("postern", m.parametersRef("defaults", "postern-system")),
    m.proxyConfig("postern-system/defaults", ofClass),
    m.gateway(`${namespace}/web`, [m.http(80)], { infrastructure: { ...m.parametersRef("own"), annotations } }),
    m.proxyConfig(`${namespace}/own`, own),
  ]);
  const { conditions } = pipeline.statuses.Gateway.get(`${namespace}/web`)!;
  return {
    config: pipeline.ir.gateways.get(`${namespace}/web`)?.config,
    complaint: conditions.find(({ type }) => type === "PartiallyInvalid")?.message,
  };
}

test.each([
  ["example.com/any", "example.com/any"],
  [aws("internal"), aws("internal")],
  [aws("internal"), aws("scheme")],
  [aws("scheme"), aws("type")],
  ["cloud.google.com/load-balancer-type", "networking.gke.io/load-balancer-type"],
  ["service.beta.kubernetes.io/azure-load-balancer-internal", "service.beta.kubernetes.io/azure-pip-name"],
  ["metallb.universe.tf/address-pool", "metallb.io/address-pool"],
  ["metallb.io/address-pool", "metallb.io/loadBalancerIPs"],
  ["service.beta.kubernetes.io/load-balancer-source-ranges", aws("security-groups")],
])("the operator's annotation %s wins over a tenant's %s, wherever that is written", (fixed, asked) => {
  const service = { annotations: { [fixed]: "operator" } };
  const annotations = { [asked]: "tenant", [aws("ssl-cert")]: "kept" };
  for (const result of [
    configure({ service }, {}, annotations),
    configure({ service }, { service: { annotations } }),
  ]) {
    expect(result.config?.service?.annotations).toEqual({ [fixed]: "operator", [aws("ssl-cert")]: "kept" });
    expect(result.complaint).toContain(asked);
  }
});

test.each([
  [{ type: "ClusterIP" }, { type: "LoadBalancer" }],
  [{ type: "ClusterIP" }, { type: "NodePort" }],
  [INTERNAL, { type: "NodePort" }],
  [INTERNAL, { loadBalancerClass: "example.com/public" }],
  [{ loadBalancerClass: "example.com/private" }, { loadBalancerClass: "example.com/public" }],
  [PRIVATE, { loadBalancerSourceRanges: [] }],
  [PRIVATE, { loadBalancerSourceRanges: ["10.0.0.0/7"] }],
  [PRIVATE, { loadBalancerSourceRanges: ["10.1.0.0/16", "::/0"] }],
  [{ loadBalancerSourceRanges: ["10.0.0.0/8", "fd00::/8"] }, PRIVATE],
  [{ annotations: { "service.beta.kubernetes.io/load-balancer-source-ranges": "192.0.2.0/24" } }, PRIVATE],
  [PRIVATE, { ipFamilies: ["IPv4", "IPv6"] }],
  [PRIVATE, { ipFamilyPolicy: "PreferDualStack" }],
  [{ externalTrafficPolicy: "Local" }, { externalTrafficPolicy: "Cluster" }],
])("under the operator's %j, a tenant's %j is overridden", (fixed, asked) => {
  const { config, complaint } = configure({ service: fixed }, { service: asked, replicas: 2 });
  expect(config).toEqual({ service: fixed, replicas: 2 });
  expect(complaint).toContain(`service.${Object.keys(asked)[0]}`);
});

test.each([
  [{}, { type: "NodePort", loadBalancerClass: "example.com/any", ...INTERNAL }],
  [{ type: "LoadBalancer" }, { type: "ClusterIP" }],
  [INTERNAL, { ...INTERNAL, ...PRIVATE, type: "LoadBalancer", name: "front" }],
  [PRIVATE, { loadBalancerSourceRanges: ["10.1.0.0/16"], ipFamilies: ["IPv4"], ...INTERNAL }],
  [{ externalTrafficPolicy: "Cluster" }, { externalTrafficPolicy: "Local" }],
])("under the operator's %j, a tenant's %j holds", (fixed, asked) => {
  expect(configure({ service: fixed }, { service: asked })).toEqual({ config: { service: { ...fixed, ...asked } } });
});

test("a tenant cannot move the operator's host ports to other nodes", () => {
  const fixed = { hostPorts: true, scheduling: { nodeSelector: { network: "inner" } } };
  const { config, complaint } = configure(fixed, { scheduling: { nodeSelector: { network: "outer" } } });
  expect(config).toEqual(fixed);
  expect(complaint).toContain("scheduling");
});

test("in the operator's namespace, a Gateway's own ProxyConfig wins over its class's", () => {
  const service = { type: "LoadBalancer", annotations: { [aws("internal")]: "false" } };
  const ofClass = { service: { type: "ClusterIP", ...INTERNAL } };
  expect(configure(ofClass, { service }, undefined, "postern-system")).toEqual({ config: { service } });
});
