import { execFileSync } from "node:child_process";
import fc from "fast-check";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { serialize } from "../../cmd/postern/print.ts";
import { READABLE, UNSAFE_PARTS, unsafeLines } from "../../test/support/unsafe-text.ts";
import { chaptersOf } from "../inspect/diff/text.ts";
import { mergeConditions } from "../status/conditions.ts";
import { printable, printableLine } from "./escape.ts";

const texts = fc
  .array(fc.constantFrom(...UNSAFE_PARTS, READABLE, ..." #:[\\'\"-a", "\ud800"), { maxLength: 8 })
  .map((parts) => parts.join(""));
const SEEDED = { seed: 1, numRuns: 500 };

test("a line stays one safe line, and escaping it again changes nothing", () => {
  fc.assert(
    fc.property(texts, (text) => {
      const line = printableLine(text);
      expect([line.includes("\n"), unsafeLines(line), printableLine(line)]).toEqual([false, [], line]);
    }),
    SEEDED,
  );
});

test("ordinary text is left alone", () => {
  for (const text of [READABLE, "at [::1]:80, from ::/0", String.raw`^/a\.b#[0-9]\n`])
    expect(printable(text)).toBe(text);
});

test("JSON and YAML are safe to print, and parse to the same values", () => {
  fc.assert(
    fc.property(texts, texts, (key, text) => {
      const value = { [key]: [text], inline_string: text, long: text.repeat(20) };
      const [json, yaml] = [serialize(value, "json"), serialize(value, "yaml")];
      expect(unsafeLines(json + yaml)).toEqual([]);
      expect([JSON.parse(json), parse(yaml, { version: "1.1" })]).toEqual([value, value]);
    }),
    SEEDED,
  );
});

test("a shell reads diff's example command as the words that were meant", () => {
  const headers = [...UNSAFE_PARTS.filter((part) => part !== "\0"), READABLE].map(
    (part) => `x: ${part}1 it's \\n $HOME`,
  );
  const example = { url: "http://a.test/", headers };
  const lost = { change: "lost", check: "", details: [], gateway: "", hosts: [], rules: [], example } as const;
  const diff = { refused: [], routing: [], settings: [], drains: [], pods: [], doubts: [] };
  const line = chaptersOf({ ...diff, access: [{ ...lost, hosts: [], rules: [] }] })[0]!.paragraphs[0]!.lines.at(-1)!;
  expect(printableLine(line)).toBe(line);
  const words = execFileSync("bash", ["-c", line.replace(/^try +postern/, String.raw`printf '%s\0'`)], {
    encoding: "utf8",
  });
  expect(words.split("\0")).toEqual(["explain", example.url, ...headers.flatMap((each) => ["-H", each]), ""]);
});

test("a stored message is escaped, and still fits the CRDs' limit", () => {
  const stored = (message: string) =>
    mergeConditions([], [{ type: "Accepted", status: "False", reason: "R", message, observedGeneration: 1 }], "")[0]!
      .message;
  expect(stored("a\nb\u202e")).toBe(String.raw`a\nb\u202e`);
  expect(stored("\u0085".repeat(8000)).length).toBeLessThanOrEqual(32_768);
});
