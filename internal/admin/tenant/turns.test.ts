import { expect, test } from "vitest";
import { Turns } from "./turns.ts";

test("namespaces take turns, one job at a time, and a job that fails or was given up holds nobody up", async () => {
  const turns = new Turns();
  const order: string[] = [];
  const take = (name: string, signal = new AbortController().signal) =>
    turns.take(name[0]!, signal, async () => {
      order.push(name);
      await Promise.resolve();
      expect(order.at(-1)).toBe(name);
      if (name === "a2") throw new Error("failed");
    });
  const jobs = [take("a1"), take("a2"), take("a3"), take("b1"), take("b2", AbortSignal.abort()), take("b3")];
  const failed = (await Promise.allSettled(jobs)).map(({ status }) => status === "rejected");
  expect(order).toEqual(["a1", "b1", "a2", "a3", "b3"]);
  expect(failed).toEqual([false, true, false, false, true, false]);
});
