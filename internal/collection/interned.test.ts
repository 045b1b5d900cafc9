import { expect, test } from "vitest";
import { interned } from "./interned.ts";

test("equal values become one", () => {
  expect(interned([{ port: 80 }])).toBe(interned([{ port: 80 }]));
});

test("values that only have the same JSON stay apart", () => {
  interned({ names: new Set(["a"]) });
  expect(interned({ names: new Set(["b"]) })).toEqual({ names: new Set(["b"]) });
});
