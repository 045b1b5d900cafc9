import { afterEach, expect, test, vi } from "vitest";
import type { SharedLimit } from "../../ir/shared-limits.ts";
import { judge } from "./judge.ts";
import { MemoryCounts, type MemoryOptions } from "./memory-counts.ts";

const LIMIT: SharedLimit = {
  gateway: "edge/main",
  namespace: "a",
  name: "api",
  requests: 10,
  seconds: 3600,
  burst: 10,
};
const ONCE = { requests: 1, burst: 1 };

afterEach(() => void vi.useRealTimers());

function start(options: MemoryOptions = {}) {
  vi.useFakeTimers();
  const counts = new MemoryCounts({ now: () => Date.now() / 1000, ...options });
  const ask = (client: string, limit: Partial<SharedLimit> = {}) => judge(counts, { ...LIMIT, ...limit }, [client]);
  async function admitted(count: number, limit: Partial<SharedLimit> = {}, client = (_: number) => "ann") {
    const verdicts = await Promise.all(Array.from({ length: count }, (_, index) => ask(client(index), limit)));
    return verdicts.filter(({ isAdmitted }) => isAdmitted).length;
  }
  return { counts, ask, admitted };
}

test("the allowance refills evenly, and a refusal uses none of it", async () => {
  const { ask, admitted } = start();
  expect(await ask("ann")).toEqual({ isAdmitted: true, remaining: 9, reset: 360 });
  expect(await ask("ann")).toEqual({ isAdmitted: true, remaining: 8, reset: 720 });
  expect(await admitted(50)).toBe(8);
  vi.advanceTimersByTime(359_500);
  expect(await ask("ann")).toEqual({ isAdmitted: false, remaining: 0, reset: 1 });
  vi.advanceTimersByTime(1000);
  expect(await admitted(50)).toBe(1);
  vi.advanceTimersByTime(10 * 3600_000);
  expect(await admitted(50, { burst: 3 })).toBe(3);
});

test("what a client has used still counts after its limit is raised or lowered", async () => {
  const { ask, admitted } = start();
  expect(await admitted(8)).toBe(8);
  expect(await ask("ann", { requests: 2, burst: 2 })).toEqual({ isAdmitted: false, remaining: 0, reset: 1800 });
  expect(await admitted(50, { requests: 20, burst: 20 })).toBe(12);
});

test("each Gateway, namespace and limit has counts of its own", async () => {
  const { admitted } = start();
  for (const other of [{}, { gateway: "edge/other" }, { namespace: "b" }, { name: "other" }])
    expect(await admitted(11, other)).toBe(10);
});

test("a namespace with endless clients, policies and Gateways makes only itself forget", async () => {
  const { counts, admitted } = start({ maxPerOwner: 100, maxInAll: 1000 });
  const victims = () => admitted(100, { ...ONCE, namespace: "b" }, String);
  expect(await victims()).toBe(100);
  for (let index = 0; index < 20; index++) await admitted(100, { gateway: `edge/${index}`, name: `${index}` }, String);
  expect([counts.size, await victims()]).toEqual([200, 0]);
});

test("when many namespaces fill the memory, the largest give way", async () => {
  const { counts, admitted } = start({ maxPerOwner: 100, maxInAll: 300 });
  const small = (namespace: string) => admitted(20, { ...ONCE, namespace }, String);
  await small("early");
  for (let index = 0; index < 10; index++) await admitted(200, { namespace: `large-${index}` }, String);
  expect([await small("early"), await small("late"), await small("late"), counts.size]).toEqual([0, 20, 0, 300]);
});

test("a bucket goes once it is empty and a period old", async () => {
  const { counts, ask, admitted } = start();
  await ask("bob");
  await admitted(30, { burst: 30 });
  vi.advanceTimersByTime(2 * 3600_000);
  expect(counts.size).toBe(1);
  vi.advanceTimersByTime(2 * 3600_000);
  expect(counts.size).toBe(0);
});
