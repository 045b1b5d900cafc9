import { expect, test } from "vitest";
import { withoutSecrets } from "./nack-reason.ts";

test.each([
  ['users {\n  inline_string: "hush"\n}\n: Proto constraint validation failed', "Proto constraint validation failed"],
  ['users {\n  inline_string: "hush"\n}', "[redacted]"],
  [`Duplicated credential key: 'hush'hush"hush' again`, "Duplicated credential key: [redacted] again"],
  ["Cut short at 'hush", "Cut short at [redacted]"],
])("what a NACK quotes from an access listener is left out: %#", (reason, shown) => {
  expect(withoutSecrets("extensions", reason)).toBe(shown);
  expect(withoutSecrets("routes", reason)).toBe(shown);
  expect(withoutSecrets("clusters", reason)).toBe(reason);
});
