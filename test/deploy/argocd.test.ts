// Argo CD's health checks, on the statuses that the translator gives.
import { describe, expect, test } from "vitest";
import type { RouteStatus } from "../../internal/translator/status/route-status.ts";
import * as m from "../support/manifests.ts";
import { createTestPipeline } from "../support/pipeline.ts";
import { healthOf } from "./argocd.ts";

const SURROUNDINGS = [
  m.gatewayClass("postern"),
  m.gateway("main", [
    m.http(80),
    { name: "tls", protocol: "TLS", port: 443, tls: { mode: "Passthrough" } },
    { name: "tcp", protocol: "TCP", port: 5432 },
    { name: "udp", protocol: "UDP", port: 53 },
  ]),
  m.service("app"),
  m.service("dns", { protocol: "UDP" }),
];

/** The object as an API server would hold it, once Postern has written its status. */
function translated(object: m.Manifest, ...others: m.Manifest[]) {
  const { change, statuses } = createTestPipeline({ allowExternalBackends: true });
  const stored = { ...object, metadata: { ...object.metadata, generation: 1 } };
  change([...SURROUNDINGS, ...others, stored]);
  const status = statuses[object.kind as keyof typeof statuses].get(`default/${object.metadata.name}`) as RouteStatus;
  return { ...stored, status };
}

const edited = <T extends m.Manifest>(object: T): T => ({ ...object, metadata: { ...object.metadata, generation: 2 } });
const to = (name: string) => ({ backendRefs: [{ name, port: 80 }] });

describe.each(["HTTPRoute", "GRPCRoute", "TLSRoute", "TCPRoute", "UDPRoute"])("%s", (kind) => {
  const good = to(kind === "UDPRoute" ? "dns" : "app");
  const route = (rule: object, parent: object = {}) =>
    m.object(kind, "web", {
      parentRefs: [{ name: "main", ...parent }],
      hostnames: /TCP|UDP/.test(kind) ? undefined : ["a.test"],
      rules: [rule],
    });

  test("is progressing until its status is of its generation, and then healthy", () => {
    expect(healthOf(route(good))).toMatch(/^Progressing/);
    expect(healthOf(translated(route(good)))).toMatch(/^Healthy/);
    expect(healthOf(edited(translated(route(good))))).toMatch(/^Progressing/);
    expect(healthOf(edited(translated(route(to("missing")))))).toMatch(/^Progressing/);
  });

  test("is degraded by one bad backend, or by a listener that does not exist", () => {
    const backendRefs = [...good.backendRefs, ...to("missing").backendRefs];
    expect(healthOf(translated(route({ backendRefs })))).toMatch(/^Degraded: .*missing/);
    expect(healthOf(translated(route(good, { sectionName: "absent" })))).toMatch(/^Degraded: No listener/);
  });
});

test.each([
  ["HTTPRoute", { path: { type: "RegularExpression", value: "(" } }],
  ["GRPCRoute", { method: { type: "RegularExpression", service: "(" } }],
])("%s is degraded if one of its rules was refused", (kind, match) => {
  const rules = [to("app"), { ...to("app"), matches: [match] }];
  const route = m.object(kind, "web", { parentRefs: [{ name: "main" }], rules });
  expect(healthOf(translated(route))).toMatch(/^Degraded: Dropped Rule/);
});

describe("TrafficPolicy", () => {
  const route = m.route("web", [m.rule("/", "app", { name: "all" }), m.rule("/open", "app")]);
  const policy = (spec: object, target: object = {}) =>
    m.manifest("postern.dev/v1alpha1", "TrafficPolicy", "guard", {
      spec: { targetRefs: [{ kind: "HTTPRoute", name: "web", ...target }], ...spec },
    });
  const office = { ip: { allow: ["198.51.100.0/24"] } };

  test("is progressing until its status is of its generation, and then healthy", () => {
    expect(healthOf(policy(office))).toMatch(/^Progressing/);
    expect(healthOf(translated(policy(office), route))).toMatch(/^Healthy/);
    expect(healthOf(edited(translated(policy(office), route)))).toMatch(/^Progressing/);
  });

  test("is progressing until its issuer has been asked", () => {
    const waiting = policy({ jwt: { issuer: "https://id.test", audiences: ["api"] } });
    expect(healthOf(translated(waiting, route))).toMatch(/^Progressing: .*issuer/);
  });

  test("stays healthy with a warning, as does its route", () => {
    const bypassed = policy(office, { sectionName: "all" });
    for (const object of [translated(bypassed, route), translated(route, bypassed)]) {
      expect(JSON.stringify(object.status)).toContain("postern.dev/Bypassed");
      expect(healthOf(object)).toMatch(/^Healthy/);
    }
  });

  test("is degraded without its target", () => {
    expect(healthOf(translated(policy(office)))).toMatch(/^Degraded: HTTPRoute default\/web does not exist/);
  });

  test("degrades its route too if it is invalid", () => {
    const broken = policy({ basicAuth: { secretRef: { name: "missing" } } });
    expect(healthOf(translated(broken, route))).toMatch(/^Degraded: .*missing/);
    expect(healthOf(translated(route, broken))).toMatch(/^Degraded: TrafficPolicy default\/guard/);
  });
});

describe("another controller's entry", () => {
  const route = edited(translated(m.route("web", [to("app")])));
  const entry = (controllerName: string, status: string, observedGeneration?: number) => ({
    controllerName,
    conditions: [{ type: "Accepted", status, reason: "Some", message: "Theirs.", observedGeneration }],
  });
  const theirs = (status: string, generation?: number) => entry("example.com/other", status, generation);
  const [behind] = route.status.parents;
  const current = { ...behind, conditions: behind!.conditions.map((each) => ({ ...each, observedGeneration: 2 })) };

  test.each([
    ["decides for a route that is not Postern's", [theirs("True", 2)], "Healthy"],
    ["counts if it names no generation", [theirs("False")], "Degraded"],
    ["counts if it is current", [current, theirs("False", 2)], "Degraded"],
    ["is waited for while it is undecided", [current, theirs("Unknown", 2)], "Progressing"],
    ["is ignored if it was left behind", [theirs("False", 1), current], "Healthy"],
    ["is not enough if it was left behind", [theirs("True", 1)], "Progressing"],
    ["does not stand in for Postern's", [theirs("True", 2), behind], "Progressing"],
  ])("%s", (_, parents, health) => {
    expect(healthOf({ ...route, status: { parents } })).toMatch(new RegExp(`^${health}`));
  });
});
