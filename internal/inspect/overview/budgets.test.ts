import { expect, test } from "vitest";
import * as m from "../../../test/support/manifests.ts";
import { createTestPipeline } from "../../../test/support/pipeline.ts";
import { buildOverview } from "./build.ts";
import { renderTree } from "./tree.ts";

const parentRef = { namespace: "edge", name: "main" };
const route = (key: string, spec: object = {}, rule = m.rule("/own", "app")) =>
  m.route(key, [rule], { parentRefs: [parentRef], hostnames: [`${key.replace("/", "-")}.test`], ...spec });
const threeRoutes = (namespace: string) => ["x", "y", "z"].map((name) => route(`${namespace}/${name}`));

function worldWith(budget: object, ...objects: m.Manifest[]) {
  const pipeline = createTestPipeline();
  const all = { namespaces: { from: "All" } };
  pipeline.change([
    m.gatewayClass("postern"),
    m.gateway("edge/main", [m.http(80, { allowedRoutes: all })], { allowedListeners: all }),
    m.proxyConfig("postern-system/main", { gateways: [parentRef], budget }),
    ...["a", "b", "c"].map((namespace) => m.service(`${namespace}/app`)),
    ...objects,
  ]);
  return {
    ...pipeline,
    usage: (name: string) => buildOverview(pipeline).budgets.find(({ namespace }) => namespace === name)!,
    refused: () =>
      [...pipeline.statuses.HTTPRoute.entries()]
        .filter(([, { parents }]) => parents[0]!.conditions[0]!.reason === "TooManyRules")
        .map(([key]) => key)
        .sort(),
  };
}

test("the first override that includes a namespace is its budget, and follows its labels", () => {
  const overrides = [
    { namespaces: { names: ["a"] }, routes: 1 },
    { namespaces: { selector: { matchLabels: { tier: "large" } } }, routes: 3 },
  ];
  const large = (name: string) => m.namespace(name, { tier: "large" });
  const routes = ["a", "b", "c"].flatMap(threeRoutes);
  const world = worldWith({ routes: 2, memoryMiB: 7, overrides }, large("a"), large("b"), ...routes);
  expect(world.refused()).toEqual(["a/y", "a/z", "c/z"]);
  expect(["a", "b", "c"].map((name) => world.usage(name).routes)).toEqual([
    { used: 1, limit: 1 },
    { used: 3, limit: 3 },
    { used: 2, limit: 2 },
  ]);
  expect(world.usage("a")).toMatchObject({ memoryMiB: { limit: 7 }, listeners: { limit: 2000 } });

  world.change([m.namespace("b"), large("c")]);
  expect(world.refused()).toEqual(["a/y", "a/z", "b/z"]);
});

test("an override limits a namespace's listeners", () => {
  const listeners = [m.http(81), m.http(82, { name: "second" })];
  const sets = ["a", "b"].map((namespace) =>
    m.object("ListenerSet", `${namespace}/set`, {
      parentRef,
      listeners: listeners.map((listener) => ({ ...listener, hostname: `${namespace}.test` })),
    }),
  );
  const world = worldWith({ overrides: [{ namespaces: { names: ["a"] }, listeners: 1 }] }, ...sets);
  expect(world.statuses.ListenerSet.get("a/set")!.listeners[1]!.conditions[0]!.reason).toBe("TooManyListeners");
  expect(world.usage("a")).toMatchObject({ listeners: { used: 1, limit: 1 }, listenerMemoryMiB: { used: 0.13 } });
  expect(world.usage("b").listeners).toEqual({ used: 2, limit: 2000 });
});

test("the memory that is shown is what admission counts", () => {
  const set = ["a", "b", "c", "d"].map((name) => ({ name, value: "x".repeat(4000) }));
  const heavy = m.rule("/", "app", {
    matches: Array.from({ length: 16 }, (_, index) => m.prefix(`/${index}`)),
    filters: [{ type: "RequestHeaderModifier", requestHeaderModifier: { set } }],
  });
  const { used } = worldWith({}, route("a/x", {}, heavy)).usage("a").memoryMiB;
  expect(worldWith({ memoryMiB: Math.ceil(used) }, route("a/x", {}, heavy)).refused()).toEqual([]);
  const tooSmall = worldWith({ memoryMiB: Math.floor(used) }, route("a/x", {}, heavy));
  expect(tooSmall.refused()).toEqual(["a/x"]);
  expect(tooSmall.usage("a").memoryMiB.used).toBe(0);
});

test("copies count for the namespace of the route that is copied", () => {
  const world = worldWith({}, route("a/any", { hostnames: [] }), ...threeRoutes("b"));
  expect(world.usage("a").copiesMiB.used).toBeGreaterThan(0);
  expect(world.usage("b").copiesMiB.used).toBe(0);
});

test("the text lists first the namespace that is nearest to a limit", () => {
  const world = worldWith({ routes: 4 }, route("a/x"), ...threeRoutes("b"));
  const lines = renderTree(buildOverview(world), false).map((row) => row.map(({ text }) => text).join(""));
  expect(lines.slice(lines.indexOf("Budgets") + 1)).toEqual([
    "├─ b on Gateway edge/main  75%  3/4 routes",
    "├─ a on Gateway edge/main  25%  1/4 routes",
    "└─ edge on Gateway edge/main  0%  1/2,000 listeners, 0.13/128 MiB for listeners",
  ]);
});
