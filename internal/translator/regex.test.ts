import { expect, test } from "vitest";
import { regexFault } from "./regex.ts";

test.each(["/[^/]{1,64}", "(?i)/café", String.raw`\\p\x{ff}\377`, String.raw`/\w{32}/.*`])(
  "%s is usable",
  (pattern) => {
    expect(regexFault(pattern)).toBeUndefined();
  },
);

test.each(["", "*.example", "(?=a)b", "(a)\\1", "\\pL", "[\\P{Greek}]", "\\x{100}", "\\400", "(abc){400}"])(
  "%j is not",
  (pattern) => {
    expect(regexFault(pattern)).toEqual(expect.any(String));
  },
);
