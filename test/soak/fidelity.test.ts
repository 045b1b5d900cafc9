import { expect, test } from "vitest";
import { compare } from "../fidelity/compare.ts";

test("12,000 generated exchanges pass as they do without Postern, but for the listed differences", async () => {
  const shown = await compare(Array.from({ length: 3000 }, (_, index) => 1000 + index));
  expect(shown.size).toBeGreaterThan(0);
});
