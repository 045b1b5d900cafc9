import { expect, test } from "vitest";
import { compare, REASONS } from "../routing/compare.ts";

const seeds = Array.from({ length: 100 }, (_, index) => 1000 + index);
const counts: Record<string, number> = {};

test.each(seeds)("Envoy and the reference agree on 3,000 requests to the routes of seed %i", (seed) =>
  compare(seed, 3000, counts, seed % 2 ? "shards" : "whole"),
);

test("those requests were decided for every reason there is", () => {
  console.table(counts);
  expect(REASONS.filter((reason) => (counts[reason] ?? 0) < 100)).toEqual([]);
});
