import { expect, test } from "vitest";
import { difference } from "./difference.ts";

test("shows changed, new and removed fields, and leaves out the rest", () => {
  const before = { same: 1, nested: { same: 1, changed: 1 }, gone: 1 };
  const after = { same: 1, nested: { same: 1, changed: 2 }, added: {} };
  expect(difference(before, after)).toEqual({ nested: { changed: 2 }, added: {}, gone: "<removed>" });
});

test("accounts for every item of a list, in order", () => {
  const before = [{ name: "a" }, { name: "b" }, { name: "c", port: 1 }, { name: "d" }];
  const after = [{ name: "b" }, { name: "a" }, { name: "e" }, { name: "c", port: 2 }];
  expect(difference(before, after)).toEqual([
    { "<same>": ["b", "a"] },
    { name: "e" },
    { "<changed>": "c", port: 2 },
    { "<removed>": ["d"] },
  ]);
});

test("shows a long new item by how it differs from a similar one", () => {
  const text = "x".repeat(400);
  const [a, b] = [
    { name: "a", text },
    { name: "b", text },
  ];
  expect(difference([a], [a, b])).toEqual([{ "<same>": ["a"] }, { "<like>": "a", name: "b" }]);
  expect(difference([], [a, b])).toEqual([a, { "<like above>": "a", name: "b" }]);
});
