import { expect, test } from "vitest";
import * as m from "../../../test/support/manifests.ts";
import { createTestPipeline } from "../../../test/support/pipeline.ts";

function configure(ofClass: object, ofGateway: object, ...more: m.Manifest[]) {
  const pipeline = createTestPipeline();
  pipeline.change([
    m.gatewayClass("postern", m.parametersRef("defaults", "postern-system")),
    m.proxyConfig("postern-system/defaults", ofClass),
    m.gateway("team/web", [m.http(80)], { infrastructure: m.parametersRef("own") }),
    m.proxyConfig("team/own", ofGateway),
    ...more,
  ]);
  return {
    proxy: pipeline.ir.gateways.get("team/web"),
    accepted: pipeline.statuses.Gateway.get("team/web")?.conditions[0],
  };
}

test("the Gateway's settings win over its class's, field by field", () => {
  const { proxy } = configure(
    {
      image: "envoy:1",
      replicas: 3,
      disruptionBudget: { minAvailable: 2 },
      service: { type: "NodePort", annotations: { a: "1" }, ipFamilies: ["IPv4", "IPv6"] },
    },
    {
      autoscaling: { maxReplicas: 5 },
      disruptionBudget: { maxUnavailable: "10%" },
      service: { annotations: { b: "2" }, ipFamilies: ["IPv6"] },
    },
  );
  expect(proxy?.config).toEqual({
    image: "envoy:1",
    autoscaling: { maxReplicas: 5 },
    disruptionBudget: { maxUnavailable: "10%" },
    service: { type: "NodePort", annotations: { a: "1", b: "2" }, ipFamilies: ["IPv6"] },
  });
});

test.each([
  { image: "mine" },
  { hostPorts: true },
  { podPatch: {} },
  { gateways: [] },
  { scheduling: { priorityClassName: "high" } },
])("a tenant's %j is refused by name", (spec) => {
  const { proxy, accepted } = configure({}, spec);
  expect(accepted).toMatchObject({
    status: "False",
    reason: "InvalidParameters",
    message: expect.stringContaining(`spec.${Object.keys(spec)[0]}`),
  });
  expect(proxy).toMatchObject({ frozen: true, config: {} });
});

test("the operator can set one Gateway's image, and another tenant cannot", () => {
  const aimed = (key: string, name: string, spec: object) =>
    m.proxyConfig(key, { gateways: [{ namespace: "team", name }], ...spec });
  const { proxy } = configure(
    { image: "envoy:1" },
    { replicas: 2 },
    aimed("postern-system/hold", "web", { image: "envoy:0" }),
    aimed("postern-system/elsewhere", "other", { hostPorts: true }),
    aimed("rival/attack", "web", { replicas: 0 }),
  );
  expect(proxy?.config).toEqual({ image: "envoy:0", replicas: 2 });
});

test("an address that a Gateway's status could not hold is not admitted", () => {
  const addresses = ["192.0.2.1", "2001:DB8::1", "a.example"];
  expect(configure({}, { addresses }).proxy?.config.addresses).toEqual(addresses);
  for (const address of ["192.0.2.1:80", "ABC", "a."])
    expect(() => configure({}, { addresses: [address] })).toThrow("must be an IP address");
});
