import { expect, test } from "vitest";
import { gateway, gatewayClass, http, type Manifest } from "../../test/support/manifests.ts";
import { createWorld, type World } from "../../test/support/world.ts";

const born = (object: Manifest, day: number): Manifest => ({
  ...object,
  metadata: { ...object.metadata, creationTimestamp: `2026-01-0${day}T00:00:00Z` },
});
const gatewayOf = (name: string) => gateway(`of-${name}`, [http(80)], { gatewayClassName: name });
const elected = ({ provider }: World) => [...provider.table.gatewayClasses.entries()].map(([name]) => name).sort();

function watchGateways({ provider }: World) {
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
  const world = createWorld();
  world.change(all);
  expect(elected(world)).toEqual(["old"]);
  expect(world.statuses.GatewayClass.get("a-young")?.conditions).toMatchObject([
    { type: "Accepted", status: "False", message: expect.stringContaining("GatewayClass old") },
  ]);
  expect(world.statuses.GatewayClass.get("foreign")).toBeUndefined();
  expect(world.statuses.Gateway.get("default/of-foreign")).toBeUndefined();
});

test("of classes of one age, the first by name is elected", () => {
  const world = createWorld();
  world.change([born(gatewayClass("b"), 1), born(gatewayClass("a"), 1)]);
  expect(elected(world)).toEqual(["a"]);
});

test("a failover swaps the table's Gateways in one batch, and the last class leaves it empty", () => {
  const world = createWorld();
  world.change(all);
  const batches = watchGateways(world);
  world.change([], [old]);
  world.change([], [young]);
  expect(batches).toEqual([["+default/of-old"], ["+default/of-a-young", "-default/of-old"], ["-default/of-a-young"]]);
  expect(world.provider.table.gateways.size).toBe(0);
});

test("a Gateway that stays the same gets no event when its class is replaced or another goes", () => {
  const world = createWorld();
  world.change(all);
  const batches = watchGateways(world);
  world.change([], [young]);
  world.change([born(gatewayClass("old"), 3)], [old]);
  expect(batches).toEqual([["+default/of-old"]]);
});

test("a class with bad parameters is not accepted, but stays elected", () => {
  const world = createWorld();
  world.change([
    ...all,
    born(gatewayClass("old", { parametersRef: { group: "example.com", kind: "Typo", name: "x" } }), 1),
  ]);
  expect(elected(world)).toEqual(["old"]);
  expect(world.statuses.GatewayClass.get("old")?.conditions[0]).toMatchObject({
    status: "False",
    reason: "InvalidParameters",
  });
});

test("every class of ours is served if all are accepted", () => {
  const world = createWorld({ acceptClasses: "all" });
  world.change(all);
  expect(elected(world)).toEqual(["a-young", "old"]);
  expect(world.provider.table.gateways.size).toBe(2);
});
