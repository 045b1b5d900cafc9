import { isDeepStrictEqual } from "node:util";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { countWork } from "./work.ts";

function equalPairs(size: number): number {
  let found = 0;
  for (let a = 0; a < size; a++) for (let b = 0; b < size; b++) found += Number(a === b);
  return found;
}

test("counts each turn of a loop, also once V8 has optimised it", () => {
  for (let turn = 0; turn < 2000; turn++) equalPairs(100);
  const { steps, busiest, calls } = countWork(() => equalPairs(3000));
  expect(calls("equalPairs")).toBe(1);
  expect(steps).toBeGreaterThanOrEqual(3000 ** 2);
  expect(steps).toBeLessThan(1.01 * 3000 ** 2);
  expect(busiest).toMatch(/^\d+ equalPairs in support\/work.test.ts/);
});

test("counts the calls of a function that V8 has inlined", () => {
  const double = (value: number) => 2 * value;
  function sumOfDoubles(size: number): number {
    let sum = 0;
    for (let each = 0; each < size; each++) sum += double(each);
    return sum;
  }
  for (let turn = 0; turn < 3000; turn++) sumOfDoubles(3000);
  for (const size of [1, 1_000_000, 1]) expect(countWork(() => sumOfDoubles(size)).calls("double")).toBe(size);
});

test.each([
  ["a dependency", (list: number[][]) => parse(JSON.stringify(list))],
  ["deep comparisons", (list: number[][]) => isDeepStrictEqual(list, structuredClone(list))],
  ["the callbacks of built-ins", (list: number[][]) => list.some(([each]) => each! < 0)],
])("counts the work in %s", (_where, run) => {
  const stepsFor = (length: number) => {
    const list = Array.from({ length }, (_, index) => [index]);
    return countWork(() => run(list)).steps;
  };
  const few = stepsFor(2000);
  expect(few).toBeGreaterThan(2000);
  expect(stepsFor(20_000) / few).toBeGreaterThan(5);
});
