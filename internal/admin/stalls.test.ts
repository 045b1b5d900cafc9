// What a replica does for one call of the admin API between two turns of the event loop.
import { expect, test, vi } from "vitest";
import * as m from "../../test/support/manifests.ts";
import { createTestPipeline } from "../../test/support/pipeline.ts";
import { countWork } from "../../test/support/work.ts";
import type { Steps } from "../collection/slices.ts";
import { explain, explaining } from "../inspect/explain/explain.ts";
import { buildOverview } from "../inspect/overview/build.ts";
import { buildInSteps } from "../inspect/overview/build.ts";
import { slicedOverviewEndpoint } from "../inspect/overview/endpoint.ts";
import { jsonPieces } from "../text/json-pieces.ts";

const range = (length: number) => Array.from({ length }, (_, index) => index);

function worldOf(manifests: readonly m.Manifest[]) {
  const pipeline = createTestPipeline();
  pipeline.change([m.gatewayClass("postern"), m.service("web"), ...manifests]);
  return pipeline;
}

test("explain compiles one rule's patterns at a time", () => {
  const matches = range(12).map((index) => ({ path: { type: "RegularExpression", value: `/(a|b)/x${index}/.+` } }));
  const pipeline = worldOf([m.gateway("main", [m.http(80)]), m.route("web", [m.rule("", "web", { matches })])]);
  const steps: Steps<unknown> = explaining(pipeline, { url: "http://a.test/a/none" });
  const tried: number[] = [];
  for (let isDone = false; !isDone;) tried.push(countWork(() => (isDone = !!steps.next().done)).calls("matcherOf"));
  expect(tried.filter((count) => count > 0)).toEqual(matches.map(() => 1));
});

test("explain's work grows no faster than the Gateways that share a hostname, and it counts every near miss", () => {
  function workAt(size: number) {
    const pipeline = worldOf(
      range(size).flatMap((index) => [
        m.gateway(`g${index}`, [m.http(80)]),
        m.route(`r${index}`, [m.rule("/", "web")], { hostnames: ["a.test"], parentRefs: [{ name: `g${index}` }] }),
      ]),
    );
    return countWork(() => {
      const counts = explain(pipeline, { url: "http://a.test/" }).map((each) => [
        each.nearMisses.length,
        each.moreNearMisses,
      ]);
      expect(counts.join()).toBe(
        range(size)
          .map(() => [20, size - 21])
          .join(),
      );
    });
  }
  const [small, large] = [workAt(25), workAt(100)];
  expect(large.steps, large.busiest).toBeLessThan(5 * small.steps);
});

test("an overview that is built in slices shows the routes as they were when it was asked for", async () => {
  const routes = range(50).map((index) => m.route(`r${index}`, [m.rule(`/${index}`, "web")]));
  const pipeline = worldOf([m.gateway("main", [m.http(80)]), ...routes]);
  const expected = buildOverview(pipeline);
  const ask = slicedOverviewEndpoint(pipeline.graph, () => buildInSteps(pipeline));
  // Every slice is over at once.
  let time = performance.now();
  const clock = vi.spyOn(performance, "now").mockImplementation(() => (time += 100));
  let asked: ReturnType<typeof ask> | undefined;
  expect(countWork(() => (asked = ask(new URLSearchParams()))).calls("describeMatch")).toBe(0);
  clock.mockRestore();
  pipeline.change([], routes);
  // Budgets are measured after the routes have been read.
  expect({ ...(await asked)?.overview, budgets: [] }).toEqual({ ...expected, budgets: [] });
  expect((await ask(new URLSearchParams())).overview?.routes).toEqual([]);
});

test("the pieces of an answer are its JSON, and each holds at most one item", () => {
  const value = { a: undefined, b: { c: [{ d: 1 }, undefined, "e"], f: new Date(0), g: {} }, h: [], i: null };
  const pieces = [...jsonPieces(value)];
  expect(pieces.join("")).toBe(JSON.stringify(value));
  expect(pieces).toContain('{"d":1}');
});
