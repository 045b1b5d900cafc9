// test/soak/awkward.test.ts plays many more of these scenes.
import { expectBoundedWork, KINDS_ENLARGED, playExpensive } from "./expensive.ts";
import { expect, test } from "vitest";
import { admit } from "../../../internal/provider/files/admission/admit.ts";
import { sizeOf } from "./enlarge.ts";

const sizes: number[] = [];

test.each(KINDS_ENLARGED)("the largest %s, among other large and many small objects, takes bounded work", (kind) => {
  const outcome = playExpensive(`expensive-${kind}`, kind);
  expect(admit({ ...outcome.largest }).problems).toEqual([]);
  expectBoundedWork(outcome);
  sizes.push(sizeOf(outcome.largest));
});

test("some of those objects are near the size that an API server takes", ({ skip }) => {
  skip(sizes.length < KINDS_ENLARGED.length, "it needs all the scenes");
  expect(sizes.filter((size) => size > 500_000).length).toBeGreaterThan(2);
  expect(Math.max(...sizes)).toBeLessThan(1.5 * 2 ** 20);
});
