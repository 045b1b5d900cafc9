// The work of comparing two versions that differ by one change. `check` on each would read and translate both too, so
// this is what `diff` adds. test/bench/diff.bench.ts times the whole commands on the same shapes.
import { expect, test } from "vitest";
import { countWork } from "../../../test/support/work.ts";
import { diffOf } from "../../../test/support/changes.ts";
import { SHAPES } from "../../../test/support/one-change.ts";
import { compare } from "../../command/compare.ts";

// Each bound is about twice the steps that it takes. For comparison, translating both versions takes about 400,000.
test.each([
  ["hosts", "a backend switched", 150_000],
  ["hosts", "a policy added to the Gateway", 500_000],
  ["patterns", "a path edited", 600_000],
  ["patterns", "a policy added to the Gateway", 1_400_000],
  ["patterns that begin with .*", "a route added", 8_000_000],
] as const)("among 40 %s, comparing %s takes under %i steps", async (shape, change, maxSteps) => {
  const { before, after } = SHAPES[shape](40);
  const sides = await diffOf(before, after[change]!);
  expect([...sides.diff.routing, ...sides.diff.access]).toHaveLength(1);
  const work = countWork(() => compare(sides.before, sides.after));
  expect(work.steps, work.busiest).toBeLessThan(maxSteps);
});
