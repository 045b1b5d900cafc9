import { setImmediate } from "node:timers/promises";
import { expect, test } from "vitest";
import { derive } from "./derive.ts";
import { FairQueue } from "./fair-queue.ts";
import { Graph } from "./graph.ts";
import { Input } from "./input.ts";

const KIB = 1024;

function queueWithLog() {
  const queue = new FairQueue();
  const applied: string[] = [];
  const add = (namespace: string, name: string, bytes = 100) => queue.add(namespace, bytes, () => applied.push(name));
  /** The names in the next batch, which takes that long. The others arrive meanwhile, each from the namespace that begins it. */
  function batch(milliseconds = 1, ...arrivals: string[]) {
    queue.applyShares();
    for (const name of arrivals) add(name.replace(/\d/, ""), name);
    queue.charge(milliseconds);
    return applied.splice(0);
  }
  return { queue, add, batch };
}

test("namespaces that cost alike share a batch", () => {
  const { batch } = queueWithLog();
  batch(1, "a1", "b1");
  expect(batch(400, "a2", "b2")).toEqual(["a1", "b1"]);
  expect(batch()).toEqual(["a2", "b2"]);
});

test("a costly namespace lets another go first, but is never passed over twice in a row", () => {
  const { batch } = queueWithLog();
  batch(1, "busy1");
  batch(500, "busy2", "quiet1");
  expect(batch(1, "quiet2")).toEqual(["quiet1"]);
  expect(batch()).toEqual(["busy2", "quiet2"]);
});

test("a costly namespace does not wait when it is alone, and its cost is forgotten once nobody waits", () => {
  const { add, batch } = queueWithLog();
  batch(1, "busy1");
  expect([batch(500, "busy2"), batch(500)]).toEqual([["busy1"], ["busy2"]]);
  add("busy", "busy3");
  add("quiet", "quiet1");
  expect(batch()).toEqual(["busy3", "quiet1"]);
});

test("a flood goes in order over several batches, and another namespace's write is in the first", () => {
  const { queue, add, batch } = queueWithLog();
  const flood = Array.from({ length: 8 }, (_, index) => `big${index}`);
  for (const name of flood) add("flood", name, 130 * KIB);
  add("quiet", "small");
  expect(batch()).toEqual(["big0", "big1", "small"]);
  expect([batch(), batch(), batch()].flat()).toEqual(flood.slice(2));
  expect(queue.isEmpty).toBe(true);
});

test("a graph runs batches until its queue is empty, and its first batch has all that came before", async () => {
  const graph = new Graph();
  const input = new Input<number>(graph, "numbers");
  const sizes: number[] = [];
  input.changes.subscribe((batch) => sizes.push(batch.length));
  const flood = (value: number) => {
    for (const key of "abc") graph.enqueue("flood", 300 * KIB, () => input.set(key, value));
  };
  flood(1);
  await graph.start();
  flood(2);
  await expect.poll(() => input.get("c")).toBe(2);
  flood(3);
  graph.flush();
  expect(sizes).toEqual([3, 1, 1, 1, 3]);
});

/** A graph that gives way after every key, in the middle of a batch in which the namespace `busy` changes ten. */
async function midBatch(...others: [namespace: string, bytes: number][]) {
  const graph = new Graph(-1);
  const input = new Input<number>(graph, "numbers");
  const doubled = derive("doubled", input, (value) => 2 * value);
  const batches: string[][] = [];
  doubled.changes.subscribe((batch) => batches.push(batch.map((each) => `${each.key} ${each.previous}>${each.value}`)));
  await graph.start();
  const write = (namespace: string, key: string, value?: number, bytes = 100) =>
    graph.enqueue(namespace, bytes, () => input.set(key, value));
  for (const key of "0123456789") write("busy", key, 1);
  for (const [namespace, bytes] of others) graph.enqueue(namespace, bytes, () => {});
  while (input.latest("1") === undefined) await setImmediate();
  expect(graph.isBusy).toBe(true);
  return { write, batches, doubled };
}

test("a write that arrives during a long batch is published with it, unless its namespace made the batch long", async () => {
  const { write, batches } = await midBatch(["echo", 0], ["second", 100]);
  for (const namespace of ["busy", "second", "quiet", "echo"]) write(namespace, namespace, 5);
  await expect.poll(() => batches.flat().length).toBe(14);
  expect(batches[0].slice(10)).toEqual(["quiet undefined>10", "echo undefined>10"]);
  expect(batches[1]).toEqual(["busy undefined>10", "second undefined>10"]);
});

test("of a key that both passes of a batch change, only the outcome shows", async () => {
  const { write, batches, doubled } = await midBatch();
  write("quiet", "0", 7);
  write("quiet", "1", undefined);
  await expect.poll(() => batches.length).toBe(1);
  expect(batches[0].slice(0, 2)).toEqual(["0 undefined>14", "2 undefined>2"]);
  expect([doubled.get("0"), doubled.get("1")]).toEqual([14, undefined]);
});
