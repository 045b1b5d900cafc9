import { expect, test } from "vitest";
import { coveringHostnames, intersect } from "./hostnames.ts";

test("a hostname is covered by itself, then by ever wider wildcards", () => {
  expect(coveringHostnames("a.b.c")).toEqual(["a.b.c", "*.b.c", "*.c", "*"]);
  expect(coveringHostnames("*.b.c")).toEqual(["*.b.c", "*.c", "*"]);
  expect(coveringHostnames("*")).toEqual(["*"]);
});

test.each([
  ["*", "a.b", "a.b"],
  ["*.b", "x.a.b", "x.a.b"],
  ["*.b", "*.a.b", "*.a.b"],
  ["*.a.b", "a.b", undefined],
  ["*.b", "ab", undefined],
  ["a.b", "c.b", undefined],
])("%s and %s intersect in %s", (a, b, both) => {
  expect([intersect(a, b), intersect(b, a)]).toEqual([both, both]);
});
