import { expect, test } from "vitest";
import { compare, REASONS } from "../routing/compare.ts";

const counts: Record<string, number> = {};

test.each([1, 2, 3, 4])("Envoy and the reference agree on 1,500 requests to the routes of seed %i", (seed) =>
  compare(seed, 1500, counts, "whole"),
);

test.each([1, 2, 3, 4])("they also agree with the routes of seed %i in shards", (seed) =>
  compare(seed, 1500, {}, "shards"),
);

test("those requests were decided for every reason there is", () => {
  expect(Object.keys(counts).toSorted()).toEqual(REASONS.toSorted());
});
