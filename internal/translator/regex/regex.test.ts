import { RE2JS } from "re2js";
import { expect, test, vi } from "vitest";
import { Random } from "../../../test/support/awkward/random.ts";
import { scrambledPattern, structuredPattern } from "../../../test/support/patterns.ts";
import { countWork } from "../../../test/support/work.ts";
import { asBytes } from "./pattern-text.ts";
import { groupCount, matcherOf, patternSize, regexFault } from "./regex.ts";
import { measurePattern } from "./regex-syntax.ts";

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

test.each([
  ["(é", "missing closing ): `(é`"],
  ["\\é", "invalid escape sequence: `\\é`"],
  ["/[é-a]", "invalid character class range: `é-a`"],
])("the fault of %s quotes it as it was written", (pattern, fault) => {
  expect(regexFault(pattern)).toBe(fault);
});

test.each([
  ["the limit itself", "a{998}"],
  ["alternatives of one character", "(?:a|b|[c-f]|\\d){900}"],
  ["alternatives that begin alike", numbered(100, (n) => `/a/long/start/that/all/share/${n}`).join("|")],
  ["the same in groups", numbered(90, (n) => `(?:/(?:v1|v2)/[a-f]{8}/things/${n})`).join("|")],
])("a pattern is usable with %s", (_, pattern) => {
  expect(regexFault(pattern)).toBeUndefined();
  expect(patternSize(pattern)).toBe(RE2JS.compile(pattern).programSize());
});

const COSTLY = {
  "one past the limit": "a{999}",
  "many repetitions": ".{1,999}".repeat(512),
  "nested repetitions": `${"(?:".repeat(3)}${"a".repeat(4000)}${"){10}".repeat(3)}`,
  "a repetition of none": `(?:${".{1,999}".repeat(500)}){0}`,
  "empty groups": `(?:${"(?:)".repeat(1000)}){1000}`,
  "classes that ignore case": `(?i)${"[\\0-\\xff]{9}".repeat(340)}`,
  "alternatives that differ": numbered(500, (n) => `${n % 10}x${n}`).join("|"),
  "alternatives that are all alike": `(?:${numbered(300, (n) => `a{1}${"?".repeat(n % 2)}b`).join("|")}){490}`,
  "deep groups": `${"(".repeat(2000)}${")".repeat(2000)}`,
  "deep alternatives": `${"(?:ab|c".repeat(500)}${")".repeat(500)}`,
};

test.each(Object.entries(COSTLY))("%s: refused in steps that follow its length", (_, pattern) => {
  let fault: string | undefined;
  const overhead = Math.max(countWork(() => {}).steps, countWork(() => {}).steps);
  const work = countWork(() => void (fault = regexFault(pattern)));
  expect(fault).toMatch(/instructions.*, and the limit is \d+$/);
  expect(work.steps, work.busiest).toBeLessThan(overhead + 5000 + 80 * pattern.length);
});

test("judging compiles nothing, and matching compiles once", () => {
  const compile = vi.spyOn(RE2JS, "compile");
  const pattern = "/(once)/[a-z]{1,400}";
  expect([regexFault(pattern), patternSize(pattern), groupCount(pattern)]).toEqual([undefined, 809, 1]);
  expect(compile).not.toHaveBeenCalled();
  expect(matcherOf(pattern)("/once/a")).toEqual(["/once/a", "once"]);
  expect(matcherOf(pattern)("/twice/a")).toBeUndefined();
  expect(compile).toHaveBeenCalledOnce();
  compile.mockRestore();
});

test("generated patterns are valid exactly if they compile, and about as large", () => {
  const random = new Random("regex");
  const patterns = [
    ...numbered(6000, () => scrambledPattern(random)),
    ...numbered(300, () => structuredPattern(random)),
  ];
  let valid = 0;
  for (const pattern of patterns.filter((each) => patternSize(each) <= 2000)) {
    const compiled = compiledOrNot(pattern);
    const measures = measurePattern(pattern);
    if ("fault" in measures) {
      if (!measures.fault.includes("needs Unicode")) expect(compiled, pattern).toBeUndefined();
      continue;
    }
    valid++;
    expect(measures.groups, pattern).toBe(compiled?.groupCount());
    expect(compiled?.programSize(), pattern).toBeLessThanOrEqual(1.5 * measures.size);
    // Those count what re2js drops, and Envoy does not.
    if (!/\{0\}|\(\?[\w-]*:\)/.test(pattern))
      expect(measures.size, pattern).toBeLessThanOrEqual(1.1 * compiled!.programSize() + 2);
  }
  expect(valid).toBeGreaterThan(1000);
});

function numbered(count: number, make: (n: number) => string): string[] {
  return Array.from({ length: count }, (_, n) => make(n));
}

function compiledOrNot(pattern: string): RE2JS | undefined {
  try {
    return RE2JS.compile(asBytes(pattern));
  } catch {
    return undefined;
  }
}
