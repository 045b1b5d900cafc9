import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { ApiError } from "./api-error.ts";
import { WriteQueue } from "./write-queue.ts";

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

const pass = (ms = 0) => vi.advanceTimersByTimeAsync(ms);

/** Tests write an object as "name" or "namespace/name". */
function named(key: string) {
  const [name = "", namespace = ""] = key.split("/").reverse();
  return { namespace, name };
}

/** A queue whose writes last until the test ends them. */
function setUp(concurrency?: number, isBusy?: () => boolean) {
  const started: string[] = [];
  const errors: string[] = [];
  const pending = new Map<string, (error?: Error) => void>();
  const queue = new WriteQueue({
    concurrency,
    isBusy,
    onError: (key) => errors.push(key),
    write: (key) =>
      new Promise((resolve, reject) => {
        started.push(key);
        pending.set(key, (error) => (error ? reject(error) : resolve()));
      }),
  });
  async function add(...keys: string[]) {
    for (const key of keys) queue.add(named(key));
    await pass();
  }
  async function end(key: string, error?: Error) {
    pending.get(key)!(error);
    await pass();
  }
  return { queue, started, errors, add, end };
}

test("repeats collapse, and keys run in order within the concurrency", async () => {
  const { queue, started, add, end } = setUp(2);
  await add("a", "a", "b", "c", "d", "c");
  expect([started, queue.size]).toEqual([["a", "b"], 4]);
  for (const key of "abcd") await end(key);
  expect([started, queue.size]).toEqual([["a", "b", "c", "d"], 0]);
});

const keysIn = (namespace: string, count: number) => Array.from({ length: count }, (_, n) => `${namespace}/${n}`);

test("a namespace whose writes never end leaves slots for the others", async () => {
  const { started, add } = setUp(2);
  await add(...keysIn("busy", 1500));
  await add("quiet/web");
  expect(started).toEqual(["busy/0", "busy/1", "quiet/web"]);
});

test("while the thread is busy, each namespace has one write under way", async () => {
  let isBusy = true;
  const { started, add, end } = setUp(3, () => isBusy);
  await add(...keysIn("a", 100), "quiet/web");
  expect(started).toEqual(["a/0", "quiet/web"]);
  isBusy = false;
  await end("a/0");
  expect(started.slice(2)).toEqual(["a/1", "a/2", "a/3"]);
});

test("when every slot is taken, namespaces take turns", async () => {
  const { started, add, end } = setUp(2);
  await add(...["a", "b", "c"].flatMap((namespace) => keysIn(namespace, 500)));
  expect(started).toEqual(["a/0", "b/0", "c/0", "a/1"]);
  await add("quiet/web");
  for (const key of started.splice(0)) await end(key);
  expect(started).toContain("quiet/web");
});

test("a namespace whose writes fail sends one at a time, until one succeeds", async () => {
  const { started, add, end } = setUp(3);
  await add(...keysIn("a", 100));
  for (const key of started.splice(0)) await end(key, new ApiError(403, "denied"));
  expect(started).toEqual(["a/3"]);
  await end("a/3");
  expect(started).toEqual(["a/3", "a/4", "a/5", "a/6"]);
});

test("a pause that the server asked for holds back that whole namespace, and no other", async () => {
  const { started, add, end } = setUp(1);
  await add(...keysIn("busy", 100));
  await end("busy/0", new ApiError(429, "slow down", 1));
  await add("quiet/web");
  await pass(999);
  expect(started).toEqual(["busy/0", "quiet/web"]);
  await pass(2);
  expect(started).toEqual(["busy/0", "quiet/web", "busy/1"]);
});

test("a key added during its write runs once more, afterwards", async () => {
  const { queue, started, add, end } = setUp();
  await add("a");
  await add("a", "a");
  expect(started).toHaveLength(1);
  await end("a");
  await end("a");
  expect([started.length, queue.size]).toEqual([2, 0]);
});

test("a failing key waits longer each time, holds no slot, and is never given up", async () => {
  const { queue, started, errors, add, end } = setUp(1);
  await add("a");
  for (let failures = 0; failures < 20; failures++) {
    const ceiling = Math.min(100 * 2 ** failures, 30_000);
    await end("a", new Error("no"));
    await add("b");
    await end("b");
    await pass(ceiling / 2 - 1);
    expect([started.at(-1), queue.size]).toEqual(["b", 1]);
    await pass(ceiling / 2 + 1);
    expect(started.at(-1)).toBe("a");
  }
  await end("a");
  expect([errors.length, queue.size]).toEqual([20, 0]);
});

test("adding a key cuts its wait short", async () => {
  const { started, add, end } = setUp();
  await add("a");
  await end("a", new ApiError(409, "conflict"));
  await add("a");
  expect(started).toHaveLength(2);
  await add("a");
  await end("a", new ApiError(409, "conflict"));
  expect(started).toHaveLength(3);
  await pass(60_000);
  expect(started).toHaveLength(3);
});

test("nothing cuts short a pause that the server asked for", async () => {
  const { started, add, end } = setUp();
  await add("a");
  await add("a");
  await end("a", new ApiError(429, "slow down", 5));
  await add("a");
  await pass(4999);
  expect(started).toHaveLength(1);
  await pass(2);
  expect(started).toHaveLength(2);
});

test("stop drops queued, waiting and running keys", async () => {
  const { queue, started, errors, add, end } = setUp(1);
  await add("waiting", "running", "queued");
  await end("waiting", new Error("no"));
  queue.stop();
  await end("running", new Error("no"));
  await add("late");
  expect([started, errors, queue.size, vi.getTimerCount()]).toEqual([["waiting", "running"], ["waiting"], 0, 0]);
});

test("an empty queue waits out its lead once, for all that comes meanwhile", async () => {
  const written: string[] = [];
  const queue = new WriteQueue({
    write: async (key) => void written.push(key),
    onError() {},
    startDelayMs: 25,
    concurrency: 1,
  });
  for (const key of ["a", "b", "a"]) queue.add(named(key));
  await pass(24);
  expect([written, queue.size]).toEqual([[], 2]);
  await pass(5);
  expect(written).toEqual(["a", "b"]);
});
