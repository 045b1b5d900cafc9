import { expect, test } from "vitest";
import * as m from "../../../test/support/manifests.ts";
import { createTestPipeline } from "../../../test/support/pipeline.ts";
import { assessObject } from "./assessment.ts";
import { gatewaysOf } from "./gateways.ts";
import type { TargetKind } from "./targets.ts";

const pipeline = createTestPipeline();
const many = Array.from({ length: 20 }, (_, index) => `g${index}`);
const badPattern = { matches: [{ path: { type: "RegularExpression", value: "/(" } }] };
pipeline.change([
  m.gatewayClass("postern"),
  m.gateway("main", [m.http(80), m.https(443, ["absent"])]),
  m.gateway("theirs", [m.http(80)], { gatewayClassName: "another" }),
  m.route("sound", [{}], { hostnames: ["sound.test"] }),
  m.route("partly", [{}, badPattern]),
  m.route("unserved", [{}], { parentRefs: [{ name: "main", port: 443 }] }),
  m.route("astray", [{}], { parentRefs: [{ name: "mian" }] }),
  m.trafficPolicy("aimless", "HTTPRoute/absent", { ip: { allow: ["10.0.0.1"] } }),
  ...["closed", "lacking"].map((name) => m.route(name, [{}], { hostnames: [`${name}.test`] })),
  m.trafficPolicy("closed", "HTTPRoute/closed", { basicAuth: { secretRef: { name: "absent" } } }),
  m.trafficPolicy("lacking", "HTTPRoute/lacking", { requestHeaders: { set: [{ name: "host", value: "x" }] } }),
  ...many.map((name) => m.gateway(name, [m.http(80)])),
  m.route("wide", [{}], { parentRefs: many.map((name) => ({ name })) }),
  m.trafficPolicy("wide", "HTTPRoute/wide", { ip: { allow: ["10.0.0.1"] } }),
]);

test.each<[TargetKind, string, string[]]>([
  ["HTTPRoute", "sound", []],
  ["HTTPRoute", "partly", ["Dropped Rule"]],
  ["HTTPRoute", "unserved", ["Gateway default/main serves no listener for it."]],
  ["HTTPRoute", "astray", ["not Postern's: Gateway default/mian does not exist."]],
  ["HTTPRoute", "closed", ["TrafficPolicy default/closed cannot be used"]],
  ["HTTPRoute", "lacking", []],
  ["TrafficPolicy", "lacking", ["spec.requestHeaders"]],
  ["Gateway", "main", ["Secret default/absent"]],
  ["Gateway", "theirs", ["it has GatewayClass another, which does not exist."]],
  ["TrafficPolicy", "aimless", ["HTTPRoute default/absent does not exist"]],
])("the problems of %s %s are %j", (kind, name, texts) => {
  const problems = texts.map((text) => ({ message: expect.stringContaining(text) }));
  expect(assessObject(pipeline, { kind, namespace: "default", name })).toMatchObject({ problems, pending: [] });
});

test("a TrafficPolicy reaches more Gateways than its status lists", () => {
  expect(gatewaysOf(pipeline, { kind: "TrafficPolicy", namespace: "default", name: "wide" })).toHaveLength(many.length);
});
