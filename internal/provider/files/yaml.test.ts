import { expect, test } from "vitest";
import { parse, splitDocuments } from "./yaml.ts";
import { MAX_ALIASES, MAX_DEPTH } from "./yaml-checks.ts";

test.each<[string, unknown]>([
  ["[yes, No, on, OFF, y, n, true, 'yes', yEs]", [true, false, true, false, true, false, true, "yes", "yEs"]],
  ["[010, 0o10, 0x1F, 0b11, 1_000, -5, 089, 80.0, 1e3]", [8, 8, 31, 3, 1000, -5, 89, 80, 1000]],
  ["[2024-01-31, 2024-01-31T00:00:00Z, 12:30, e1, .]", ["2024-01-31", "2024-01-31T00:00:00Z", "12:30", "e1", "."]],
  ["%YAML 1.1\n---\n[2024-01-31, on]", ["2024-01-31", true]],
  [
    "[&a {b: 1, c: 1}, {<<: *a, c: 2}]",
    [
      { b: 1, c: 1 },
      { b: 1, c: 2 },
    ],
  ],
  ['{\n\t"a":"\\/\\u00e9",\n\t"b":[1]\n}', { a: "/é", b: [1] }],
])("%j is read as kubectl reads it", (text, value) => {
  expect([...parse(text)]).toMatchObject([{ value }]);
});

const nested = (depth: number, inner: string) => "[".repeat(depth) + inner + "]".repeat(depth);

test("a document may use all of each limit", () => {
  for (const text of [nested(MAX_DEPTH, "1"), `${"- ".repeat(MAX_DEPTH)}1`, `[&a 1${", *a".repeat(MAX_ALIASES)}]`])
    expect([...parse(text)]).toEqual([{ value: expect.any(Array), lineOf: expect.any(Function) }]);
});

const bomb = (use: (alias: string) => string) =>
  Array.from({ length: 30 }, (_, i) => `a${i}: &a${i} ${i ? use(`*a${i - 1}`) : "{a: 1}"}`).join("\n");

test.each([
  ["a:\n\tb: hunter2", 2, "not tabs"],
  ["a: 1\nb: hunter2: c", 2, "quote any value"],
  ['a: "hunter2\n', 1, "left open"],
  ['a: "\\Uhunter2"', 1, "backslash"],
  ["a: |hunter2\n  b", 1, "not valid YAML"],
  ["a:\u00a0hunter2\nb: 1", 1, "no-break space"],
  ["a: 1\n```", 2, "Markdown fence"],
  ['// hunter2\n{\n"a": 1\n}', 1, "a comment starts"],
  ["a: *hunter2", 1, "must be in quotes"],
  ["a: &a [*a]", 1, "no anchor"],
  ["hunter2: 1\nhunter2: 2", 2, "given twice"],
  ["a: {{ hunter2 }}", 1, "template"],
  ["<<: hunter2", 1, "merges only maps"],
  ["!!merge a: hunter2", 1, "merges only maps"],
  [`[&a 1${", *a".repeat(MAX_ALIASES + 1)}]`, 1, "1000 aliases"],
  [bomb((alias) => `[${alias}, ${alias}]`), expect.any(Number), "1 MiB"],
  [bomb((alias) => `{<<: [${alias}, ${alias}]}`), expect.any(Number), "1 MiB"],
  ["[".repeat(MAX_DEPTH + 2) + "]".repeat(MAX_DEPTH + 2), 1, "nested"],
  ["[".repeat(8_000_000), 1, "nested"],
  ["- ".repeat(4_000_000), 1, "nested"],
  [`a: &a ${nested(60, "1")}\nb: ${nested(60, "*a")}`, 2, "nested"],
  [`[${"&a 1, ".repeat(MAX_ALIASES + 1)}]`, 1, "1000 anchors"],
  ["]".repeat(8_000_000), 1, "not valid YAML"],
])("bad text is refused without being quoted: case %#", (text, line, error) => {
  expect([...parse(text)]).toEqual([{ line, error: expect.stringContaining(error) }]);
  expect(JSON.stringify([...parse(text)])).not.toContain("hunter2");
});

test("a file is cut only at document markers", () => {
  const parts = ["a: |\n  ---\n", "--- # two\nb: 1\n-----BEGIN\n", "---\n"];
  expect(splitDocuments(parts.join(""))).toEqual(parts);
});

test.each([
  [['{\n  "a": {"b": "}{\\"}{"}\n}\n', '{"c": [{}, {}]}', '{"d": 1}\n']],
  [["{\"a\": 1, b: '}{'}\n"]],
  [['{"a": 1}\n', '---\n{"b": 1}\n']],
])("JSON objects one after another are documents: %j", (documents) => {
  expect(splitDocuments(documents.join(""))).toEqual(documents);
});
