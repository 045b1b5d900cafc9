// The automaton takes one byte of a class for all of them. These tests hold that against re2js's own matcher.
import { range } from "es-toolkit";
import { expect, test } from "vitest";
import { compiledPattern } from "../../translator/regex/regex.ts";
import { Automata, matchedIn } from "./automaton.ts";

const BYTES = range(256).filter((byte) => byte !== "\n".charCodeAt(0));

// Some differ only in case, in a later range or in an assertion, so that classes which are wrongly shared would show.
const PATTERNS = [
  "k",
  "(?i)k",
  "[a-c]x?",
  "[a-cx-z]k?",
  "(?i)[a-c]+",
  "[^/]/",
  ".\\b.",
  ".\\B.",
  "-\\b[a!]|-\\B[b?]",
  "\\pL\\d",
  "\\p{Lu}\\d",
  "é|\\W",
  ".*a$",
];

test("after any byte, the same patterns match as in re2js, and the bytes of one class lead to one state", () => {
  const start = new Automata().startOf(PATTERNS);
  // The shortest text for each state. The map grows during the loop.
  const texts = new Map([[start, ""]]);
  for (const [state, text] of texts) {
    const classes = state.classes();
    for (const byte of BYTES) {
      const [next, longer] = [state.next(byte), text + String.fromCharCode(byte)];
      const expected = PATTERNS.filter((pattern) => compiledPattern(pattern).matches(longer));
      expect(matchedIn(next), JSON.stringify(longer)).toEqual(expected);
      const firstOfClass = BYTES.find((other) => classes[other] === classes[byte])!;
      expect(next === state.next(firstOfClass), JSON.stringify(longer)).toBe(true);
      if (!texts.has(next)) texts.set(next, longer);
    }
  }
  expect(texts.size).toBeGreaterThan(PATTERNS.length);
});
