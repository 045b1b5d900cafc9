import { expect, test } from "vitest";
import { generatedName } from "./names.ts";

const nameOf = (name: string, className = "postern") =>
  generatedName({ ref: { namespace: "team", name }, className }).name;

// Users' load balancers hang on these names.
test.each([
  ["web", "postern", "web-postern"],
  ["a-b", "c", "a-b-c"],
  ["a", "b-c", "a-b-c-b88f83c8"],
  ["www.example", "postern", "www-example-postern-d4193bce"],
  ["1st", "postern", "gw-1st-postern-62ee87f3"],
])("the objects of %s in class %s are named %s", (name, className, expected) => {
  expect(nameOf(name, className)).toBe(expected);
});

test("long names stay distinct, and fit a Service", () => {
  const names = ["a".repeat(253), `${"a".repeat(252)}b`, `${"a".repeat(53)}.b.c.d`].map((name) => nameOf(name));
  expect(new Set(names).size).toBe(3);
  for (const name of names) expect(name).toMatch(/^[a-z][-a-z0-9]{0,61}[a-z0-9]$/);
});
