import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { compare } from "../fidelity/compare.ts";
import { DIFFERENCES } from "../fidelity/differences.ts";
import { ROOT } from "../support/postern.ts";

const seeds = (first: number, count: number) => Array.from({ length: count }, (_, index) => first + index);

test("generated requests and responses pass as they do without Postern, but for the listed differences", async () => {
  expect(await compare(seeds(0, 100))).toEqual(new Set(Object.keys(DIFFERENCES)));
});

test("access rules and limits that let a request pass add no difference", async () => {
  const policy = { ip: { allow: ["127.0.0.0/8"] }, rateLimits: [{ requests: 1_000_000, per: "Second" }] };
  await compare(seeds(100, 50), { ...policy, maxRequestSize: "2Mi" });
});

test("the docs list the same differences", () => {
  const [, section] = /## What differs from a direct request\n([^]*?)\n## /.exec(
    readFileSync(join(ROOT, "docs/behaviour.md"), "utf8"),
  )!;
  const titles = Array.from(section.matchAll(/^\| (.+?) \|/gm), ([, title]) => title);
  expect(titles.slice(1)).toEqual(Object.keys(DIFFERENCES));
});
