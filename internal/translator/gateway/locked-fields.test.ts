import { expect, test } from "vitest";
import * as m from "../../../test/support/manifests.ts";
import { createTestPipeline } from "../../../test/support/pipeline.ts";

function configure(ofClass: object, ofGateway: object, more: m.Manifest[] = [], infrastructure: object = {}) {
  const pipeline = createTestPipeline();
  pipeline.change([
    m.gatewayClass("postern", m.parametersRef("defaults", "postern-system")),
    m.proxyConfig("postern-system/defaults", ofClass),
    m.gateway("team/web", [m.http(80)], { infrastructure: { ...m.parametersRef("own"), ...infrastructure } }),
    m.proxyConfig("team/own", ofGateway),
    ...more,
  ]);
  const { locked: _, ...config } = pipeline.ir.gateways.get("team/web")!.config;
  const { conditions } = pipeline.statuses.Gateway.get("team/web")!;
  return { config, conditions, warning: conditions.find(({ type }) => type === "PartiallyInvalid")?.message };
}

const otlp = { backendRef: { name: "collector", port: 4317 } };

test.each<[string, object, object, string]>([
  ["replicas", { replicas: 3 }, { replicas: 50 }, "replicas"],
  ["replicas", { replicas: 3 }, { autoscaling: { minReplicas: 50 } }, "autoscaling"],
  ["autoscaling", { autoscaling: { maxReplicas: 5 } }, { replicas: 50 }, "replicas"],
  ["tls.minVersion", {}, { tls: { minVersion: "TLSv1.0" } }, "tls.minVersion"],
  ["tls.maxVersion", { tls: { maxVersion: "TLSv1.2" } }, { tls: { minVersion: "TLSv1.3" } }, "tls.minVersion"],
  [
    "clientAddress.trustedRanges",
    { clientAddress: { trustedRanges: ["10.0.0.0/8"] } },
    { clientAddress: { trustedHops: 1 } },
    "clientAddress.trustedHops",
  ],
  ["accessLog.otlp", {}, { accessLog: { otlp } }, "accessLog.otlp"],
  [
    "listenerSets",
    { listenerSets: { ports: [443] } },
    { listenerSets: { portRanges: [{ from: 1, to: 9 }] } },
    "listenerSets",
  ],
])("with %s locked at %j, a Gateway's %j has no effect, and its status says so", (path, operator, tenant, named) => {
  const { config, warning } = configure({ ...operator, locked: [path] }, tenant);
  expect(config).toEqual(operator);
  expect(warning).toContain(`gives for ${named}.`);
  expect(configure(operator, tenant).config).not.toEqual(operator);
});

test("the fields beside a locked one stay the Gateway's, and repeating the operator's value is no problem", () => {
  const operator = { limits: { connections: 100 }, tls: { minVersion: "TLSv1.2", maxVersion: "TLSv1.2" } };
  const tenant = { limits: { connections: 100, concurrentStreams: 7 }, tls: { minVersion: "TLSv1.2" } };
  const { config, warning } = configure({ ...operator, locked: ["limits.connections", "tls"] }, tenant);
  expect(config).toEqual({ ...operator, limits: tenant.limits });
  expect(warning).toBeUndefined();
});

test("a lock on the Service's annotations also holds for those of spec.infrastructure", () => {
  const { config, warning } = configure({ locked: ["service.annotations"] }, {}, [], { annotations: { a: "1" } });
  expect(config).toEqual({});
  expect(warning).toContain("service.annotations");
});

test("the locks of the operator's ProxyConfigs add up, and do not bind the operator", () => {
  const gateways = [{ namespace: "team", name: "web" }];
  const override = m.proxyConfig("postern-system/web", { gateways, locked: ["metrics"], replicas: 9 });
  const tenant = { drain: { delaySeconds: 0 }, metrics: { perRoute: true } };
  expect(configure({ locked: ["drain", "replicas"] }, tenant, [override]).config).toEqual({ replicas: 9 });
});

test("a tenant cannot set locks, and a mistyped path is not admitted", () => {
  expect(configure({}, { locked: ["replicas"] }).conditions[0]).toMatchObject({
    reason: "InvalidParameters",
    message: expect.stringContaining("spec.locked"),
  });
  expect(() => configure({ locked: ["tls.minversion"] }, {})).toThrow(/locked/);
});
