import { expect, test } from "vitest";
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
