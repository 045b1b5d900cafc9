import { expect, test } from "vitest";
import { gateway, gatewayClass, http, type Manifest } from "../../test/support/manifests.ts";
import { createTestPipeline, type TestPipeline } from "../../test/support/pipeline.ts";

const born = (object: Manifest, day: number): Manifest => ({
  ...object,
  metadata: { ...object.metadata, creationTimestamp: `2026-01-0${day}T00:00:00Z` },
});
const gatewayOf = (name: string) => gateway(`of-${name}`, [http(80)], { gatewayClassName: name });
const elected = ({ provider }: TestPipeline) =>
  [...provider.table.gatewayClasses.entries()].map(([name]) => name).sort();

function watchGateways({ provider }: TestPipeline) {
  const batches: string[][] = [];
  provider.table.gateways
    .watch()
    .subscribe((batch) => batches.push(batch.map(({ key, value }) => (value ? "+" : "-") + key).sort()));
  return batches;
}

const [old, young] = [born(gatewayClass("old"), 1), born(gatewayClass("a-young"), 2)];
const foreign = born(gatewayClass("foreign", { controllerName: "example.com/other" }), 1);
const all = [young, old, foreign, ...["old", "a-young", "foreign"].map(gatewayOf)];

test("the oldest class of ours is elected, and the others are told which it is", () => {
  const pipeline = createTestPipeline();
  pipeline.change(all);
  expect(elected(pipeline)).toEqual(["old"]);
  expect(pipeline.statuses.GatewayClass.get("a-young")?.conditions).toMatchObject([
    { type: "Accepted", status: "False", message: expect.stringContaining("GatewayClass old") },
  ]);
  expect(pipeline.statuses.GatewayClass.get("foreign")).toBeUndefined();
  expect(pipeline.statuses.Gateway.get("default/of-foreign")).toBeUndefined();
});

test("of classes of one age, the first by name is elected", () => {
  const pipeline = createTestPipeline();
  pipeline.change([born(gatewayClass("b"), 1), born(gatewayClass("a"), 1)]);
  expect(elected(pipeline)).toEqual(["a"]);
});

test("a failover swaps the table's Gateways in one batch, and the last class leaves it empty", () => {
  const pipeline = createTestPipeline();
  pipeline.change(all);
  const batches = watchGateways(pipeline);
  pipeline.change([], [old]);
  pipeline.change([], [young]);
  expect(batches).toEqual([["+default/of-old"], ["+default/of-a-young", "-default/of-old"], ["-default/of-a-young"]]);
  expect(pipeline.provider.table.gateways.size).toBe(0);
});

test("a Gateway that stays the same gets no event when its class is replaced or another goes", () => {
  const pipeline = createTestPipeline();
  pipeline.change(all);
  const batches = watchGateways(pipeline);
  pipeline.change([], [young]);
  pipeline.change([born(gatewayClass("old"), 3)], [old]);
  expect(batches).toEqual([["+default/of-old"]]);
});

test("a class with bad parameters is not accepted, but stays elected", () => {
  const pipeline = createTestPipeline();
  pipeline.change([
    ...all,
    born(gatewayClass("old", { parametersRef: { group: "example.com", kind: "Typo", name: "x" } }), 1),
  ]);
  expect(elected(pipeline)).toEqual(["old"]);
  expect(pipeline.statuses.GatewayClass.get("old")?.conditions[0]).toMatchObject({
    status: "False",
    reason: "InvalidParameters",
  });
});

test("every class of ours is served if all are accepted", () => {
  const pipeline = createTestPipeline({ acceptClasses: "all" });
  pipeline.change(all);
  expect(elected(pipeline)).toEqual(["a-young", "old"]);
  expect(pipeline.provider.table.gateways.size).toBe(2);
});
