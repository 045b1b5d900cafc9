import { expect, test } from "vitest";
import { selects } from "./label-selector.ts";

test.each([
  ["team", "In", ["a"], true],
  ["team", "In", ["b"], false],
  ["team", "NotIn", ["a"], false],
  ["tier", "NotIn", ["a"], true],
  ["team", "NotIn", [], false],
  ["team", "Exists", [], true],
  ["constructor", "Exists", [], false],
  ["team", "DoesNotExist", [], false],
  ["tier", "DoesNotExist", [], true],
  ["team", "in", ["a"], false],
])("%s %s %j is %s for team=a", (key, operator, values, expected) => {
  expect(selects({ matchExpressions: [{ key, operator, values }] }, { team: "a" })).toBe(expected);
});

test("an empty selector admits every namespace, and a missing one none", () => {
  expect([selects({}, {}), selects(undefined, {})]).toEqual([true, false]);
});
