// What the commands say of routes that a budget keeps from being served.
import { expect, test } from "vitest";
import * as m from "../../test/support/manifests.ts";
import { createTestPipeline } from "../../test/support/pipeline.ts";
import { mergeConditions } from "../status/conditions.ts";
import { explain } from "./explain/explain.ts";
import { buildOverview } from "./overview/build.ts";
import { renderTree } from "./overview/tree.ts";
import { assessObject } from "./rollout/assessment.ts";

const range = (length: number) => Array.from({ length }, (_, index) => index);
const set = range(7).map((index) => ({ name: `x-${index}`, value: "x".repeat(3600) }));
const heavy = (path: string, matches: number) =>
  m.rule("", "web", {
    matches: range(matches).map((index) => m.prefix(`${path}/${index}`)),
    filters: [{ type: "RequestHeaderModifier", requestHeaderModifier: { set } }],
  });
const at = (minute: number, object: m.Manifest): m.Manifest => ({
  ...object,
  metadata: { ...object.metadata, creationTimestamp: new Date(minute * 60_000).toISOString() },
});

const pipeline = createTestPipeline();
pipeline.change([
  m.gatewayClass("postern"),
  m.gateway("main", [m.http(80)]),
  m.proxyConfig("postern-system/budget", {
    gateways: [{ namespace: "default", name: "main" }],
    budget: { memoryMiB: 4, copiesMiB: 4 },
  }),
  ...m.backedService("web", { address: "192.0.2.10", port: 80 }),
  at(0, m.route("hostless", [heavy("/shared", 4)])),
  ...range(10).map((index) =>
    at(1 + index, m.route(`r${index}`, [m.rule("/own", "web")], { hostnames: [`h${index}.test`] })),
  ),
  at(20, m.route("huge", [heavy("/huge", 64)], { hostnames: ["huge.test"] })),
]);
const LEFT_OUT = expect.stringContaining("not served on the newest hostnames");

test("explain and wait say that a route is left out of a hostname", () => {
  const [served, leftOut] = ["h0", "h9"].map((host) => explain(pipeline, { url: `http://${host}.test/shared/0` })[0]!);
  expect([served!.rule?.object, leftOut!.outcomes[0]!.status]).toEqual(["default/hostless", 404]);
  expect(leftOut!.nearMisses[0]).toEqual({ name: "HTTPRoute default/hostless", reason: LEFT_OUT });
  const { problems } = assessObject(pipeline, { kind: "HTTPRoute", namespace: "default", name: "hostless" });
  expect(problems.map(({ message }) => message)).toEqual([LEFT_OUT]);
});

test("that condition leaves the stored status once it no longer holds", () => {
  const stored = mergeConditions([], pipeline.statuses.HTTPRoute.get("default/hostless")!.parents[0]!.conditions, "");
  expect(stored.map(({ message }) => message)).toContainEqual(LEFT_OUT);
  expect(mergeConditions(stored, [], "")).toEqual([]);
});

test("status does not show a refused route's backend as taking its requests", () => {
  const lines = renderTree(buildOverview(pipeline), true).map((row) => row.map(({ text }) => text).join(""));
  expect(lines[lines.findLastIndex((line) => line.includes("default/huge")) + 1]).toContain("the rule answers 500");
});
