import { expect, test } from "vitest";
import { patternWeight } from "./pattern-weight.ts";

// The microseconds that Envoy 1.40.2 took to load each copy.
test.each([
  ["/a.*", 9],
  ["[a-z]{400}", 78],
  ["[a-z]{1,400}", 348],
  ["/things7/[a-zA-Z0-9_-]{1,255}", 336],
  [".{1,499}", 728],
  [`(?i)${"[\\0-\\xfe]".repeat(400)}`, 3975],
])("pattern %# weighs about what it costs Envoy", (pattern, microseconds) => {
  const ratio = patternWeight(pattern) / (500 * microseconds);
  expect(ratio).toBeGreaterThan(0.6);
  expect(ratio).toBeLessThan(1.6);
});
