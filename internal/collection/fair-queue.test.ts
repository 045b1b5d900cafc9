import { expect, test } from "vitest";
import { FairQueue } from "./fair-queue.ts";
import { Graph } from "./graph.ts";
import { Input } from "./input.ts";

const KIB = 1024;

function queueWithLog() {
  const queue = new FairQueue();
  const applied: string[] = [];
  let now = 0;
  return {
    queue,
    add: (namespace: string, name: string, bytes = 100) => queue.add(namespace, bytes, () => applied.push(name)),
    /** The names in the next batch, which takes that long. */
    batch(milliseconds = 1) {
      queue.applyShares();
      queue.charge(milliseconds, (now += milliseconds));
      return applied.splice(0);
    },
    pause: (milliseconds: number) => queue.charge(0, (now += milliseconds)),
  };
}

test("namespaces that cost alike share a batch", () => {
  const { add, batch } = queueWithLog();
  for (const round of [1, 2]) {
    add("a", `a${round}`);
    add("b", `b${round}`);
    expect(batch(400)).toEqual([`a${round}`, `b${round}`]);
  }
});

test("a costly namespace lets another go first, but is never passed over twice in a row", () => {
  const { add, batch } = queueWithLog();
  add("busy", "busy1");
  batch(500);
  add("busy", "busy2");
  add("quiet", "quiet1");
  expect(batch()).toEqual(["quiet1"]);
  add("quiet", "quiet2");
  expect(batch()).toEqual(["busy2", "quiet2"]);
});

test("a costly namespace does not wait when it is alone, and its cost is forgotten in time", () => {
  const { add, batch, pause } = queueWithLog();
  for (const name of ["first", "second"]) {
    add("busy", name);
    expect(batch(500)).toEqual([name]);
  }
  pause(60_000);
  add("busy", "third");
  add("quiet", "other");
  expect(batch()).toEqual(["third", "other"]);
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
