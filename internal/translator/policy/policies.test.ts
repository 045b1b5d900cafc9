import { expect, test } from "vitest";
import * as m from "../../../test/support/manifests.ts";
import { createTestPipeline, type TestPipeline } from "../../../test/support/pipeline.ts";

const tlsPolicy = (name: string, ...services: string[]) =>
  m.object("BackendTLSPolicy", name, {
    targetRefs: services.map((service) => ({ group: "", kind: "Service", name: service })),
    validation: { hostname: "app.example", wellKnownCACertificates: "System" },
  });

const onPort = (name: string, sectionName: string) =>
  m.object("BackendTLSPolicy", name, {
    targetRefs: [{ group: "", kind: "Service", name: "x", sectionName }],
    validation: { hostname: "app.example", wellKnownCACertificates: "System" },
  });
const TWO_PORTS = m.manifest("v1", "Service", "x", {
  spec: {
    ports: [
      { name: "http", port: 80 },
      { name: "other", port: 81 },
    ],
  },
});

/** Each Gateway is older than the next, and has a route to its Service. */
function worldOf(services: Record<string, string>, ...policies: m.Manifest[]) {
  const pipeline = createTestPipeline();
  const uses = Object.entries(services).flatMap(([name, service], index) => {
    const gateway = m.gateway(name, [m.http(80)]);
    return [
      { ...gateway, metadata: { ...gateway.metadata, creationTimestamp: new Date(1000 * (index + 1)).toISOString() } },
      m.service(service),
      m.route(name, [m.rule("/", service)], { parentRefs: [{ name }] }),
    ];
  });
  pipeline.change([m.gatewayClass("postern"), ...uses, ...policies]);
  return pipeline;
}

const ancestorsOf = ({ statuses }: TestPipeline, policy: string) =>
  statuses.BackendTLSPolicy.get(`default/${policy}`)!.ancestors;
const refusedOn = ({ ir }: TestPipeline) =>
  [...ir.backends.entries()].flatMap(([, { gateway, tls }]) => (tls === "refused" ? gateway : [])).sort();

test("a policy that loses one target is still accepted for the Gateways that use another", () => {
  const pipeline = worldOf({ one: "x", two: "y" }, tlsPolicy("a", "x"), tlsPolicy("b", "x", "y"));
  expect(
    ancestorsOf(pipeline, "b").map(({ ancestorRef, conditions }) => [ancestorRef.name, conditions[0]!.reason]),
  ).toEqual([
    ["one", "Conflicted"],
    ["two", "Accepted"],
  ]);
});

test("a Gateway for which a policy's status has no room says so, and does not use the backend", () => {
  const names = Array.from({ length: 17 }, (_, index) => `g${17 - index}`);
  const pipeline = worldOf(Object.fromEntries(names.map((name) => [name, "x"])), tlsPolicy("tls", "x"));
  const resolvedRefs = (name: string) =>
    pipeline.statuses.Gateway.get(`default/${name}`)!.conditions.find(({ type }) => type === "ResolvedRefs");
  expect([ancestorsOf(pipeline, "tls").length, refusedOn(pipeline)]).toEqual([16, ["default/g1"]]);
  expect(resolvedRefs("g1")).toMatchObject({
    status: "False",
    message: expect.stringContaining("BackendTLSPolicy default/tls"),
  });
  expect(resolvedRefs("g2")?.status).toBe("True");

  pipeline.provider.put("BackendTLSPolicy", {
    metadata: { namespace: "default", name: "tls" },
    spec: pipeline.provider.table.backendTLSPolicies.get("default/tls")!.spec,
    status: { ancestors: [{ controllerName: "example.com/other" }] },
  });
  pipeline.change([]);
  expect([ancestorsOf(pipeline, "tls").length, refusedOn(pipeline)]).toEqual([15, ["default/g1", "default/g2"]]);
});

test("a policy with no room cuts off only what it would apply to", () => {
  const crowd = Object.fromEntries(Array.from({ length: 16 }, (_, index) => [`g${index}`, "x"]));
  const loser = worldOf({ ...crowd, last: "y" }, tlsPolicy("a", "y"), tlsPolicy("b", "x", "y"));
  expect(refusedOn(loser)).toEqual([]);

  expect(refusedOn(worldOf({ ...crowd, last: "x" }, TWO_PORTS, onPort("tls", "other")))).toEqual([]);
});

test("a policy that names no port of its Service closes the ports that have no other, and both statuses say so", () => {
  const pipeline = worldOf({ one: "x", two: "y" }, TWO_PORTS, onPort("typo", "htps"));
  const ofRoute = () =>
    pipeline.statuses.HTTPRoute.get("default/one")!.parents[0]!.conditions.find(({ type }) => type === "ResolvedRefs");
  expect(refusedOn(pipeline)).toEqual(["default/one"]);
  expect(ancestorsOf(pipeline, "typo")[0]!.conditions[0]!.message).toMatch(/no port named htps.*get no traffic/);
  expect(ofRoute()).toMatchObject({
    status: "False",
    message: expect.stringContaining("a port that the Service lacks"),
  });

  for (const other of [onPort("own", "http"), tlsPolicy("whole", "x")]) {
    pipeline.change([other]);
    expect([refusedOn(pipeline), ofRoute()?.status]).toEqual([[], "True"]);
    pipeline.change([], [other]);
    expect(refusedOn(pipeline)).toEqual(["default/one"]);
  }
  pipeline.change([onPort("typo", "other")]);
  expect(refusedOn(pipeline)).toEqual([]);
});
