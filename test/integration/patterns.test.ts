// Postern judges a pattern without compiling it, and one that Envoy cannot compile makes it reject every route.
import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { pathAsSent } from "../../internal/translator/host/spellings/as-sent.ts";
import { pathSpellings, ROUGH_SPELLINGS } from "../../internal/translator/host/spellings/patterns.ts";
import { patternMeasures, regexFault } from "../../internal/translator/regex/regex.ts";
import { Random } from "../support/awkward/random.ts";
import { scrambledPattern, structuredPattern } from "../support/patterns.ts";
import { tool } from "../support/tools.ts";

const folder = mkdtempSync(join(tmpdir(), "patterns-"));
afterAll(() => rmSync(folder, { recursive: true }));

/** What Envoy prints, and its exit status, for a route of each pattern. With `reportsSizes` it logs each one's size. */
function validate(patterns: readonly string[], reportsSizes = false): { status: number | null; output: string } {
  const type = "type.googleapis.com/envoy.extensions.filters.network.http_connection_manager.v3.HttpConnectionManager";
  const routes = patterns.map((regex) => ({ match: { safe_regex: { regex } }, direct_response: { status: 200 } }));
  const route_config = { virtual_hosts: [{ name: "all", domains: ["*"], routes }] };
  const listener = {
    address: { socket_address: { address: "127.0.0.1", port_value: 0 } },
    filter_chains: [
      { filters: [{ name: "http", typed_config: { "@type": type, stat_prefix: "http", route_config } }] },
    ],
  };
  const static_layer = {
    "re2.max_program_size.error_level": 1_000_000,
    ...(reportsSizes && { "re2.max_program_size.warn_level": 0 }),
  };
  const file = join(folder, "envoy.json");
  const layered_runtime = { layers: [{ name: "test", static_layer }] };
  writeFileSync(file, JSON.stringify({ static_resources: { listeners: [listener] }, layered_runtime }));
  const { status, stderr } = spawnSync(tool("envoy"), ["--mode", "validate", "-l", "warn", "-c", file], {
    encoding: "utf8",
    maxBuffer: 1 << 26,
  });
  return { status, output: stderr };
}

function spellingsOf(value: string): string[] {
  const match = { name: "q", type: "regex", value } as const;
  const both = [pathSpellings(false), ROUGH_SPELLINGS];
  return [pathAsSent(match), ...both.flatMap((each) => [each.anySpellingOf(match), each.withParameter(match)])];
}

function usable(count: number, make: () => string): string[] {
  return [...new Set(Array.from({ length: count }, make))].filter((each) => !regexFault(each));
}

test("Envoy compiles every generated pattern that Postern accepts, to no more than Postern expects", () => {
  const random = new Random("patterns");
  const patterns = [...usable(20_000, () => scrambledPattern(random)), ...usable(500, () => structuredPattern(random))];
  const { status, output } = validate(patterns, true);
  expect(status, output.slice(-1000)).toBe(0);
  const sizes = [...output.matchAll(/regex '(.*)' RE2 program size of (\d+)/g)];
  expect(sizes.length).toBeGreaterThan(2000);
  // Envoy's program also has a loop in front, for searches.
  for (const [, pattern = "", size] of sizes)
    expect(Number(size), pattern).toBeLessThanOrEqual(2 * patternMeasures(pattern).envoySize + 4);
});

test("Envoy compiles the other spellings of generated patterns", () => {
  const random = new Random("spellings");
  const patterns = [...usable(2000, () => scrambledPattern(random)), ...usable(60, () => structuredPattern(random))];
  const { status, output } = validate(patterns.flatMap(spellingsOf));
  expect(status, output.slice(-1000)).toBe(0);
});

test("Envoy compiles the largest patterns that Postern accepts, and their other spellings", () => {
  const everyOtherByte = Array.from({ length: 128 }, (_, n) => `\\x{${(2 * n).toString(16)}}`).join("");
  const patterns = [
    `[${everyOtherByte}]{998}`,
    "/{998}",
    `(?:${Array(140).fill("/a").join("|")}){490}`,
    `${"(".repeat(498)}a${")".repeat(498)}`,
  ];
  expect(patterns.map(regexFault)).toEqual(patterns.map(() => undefined));
  const spellings = patterns.flatMap(spellingsOf);
  const { status, output } = validate([...patterns, ...spellings]);
  expect(status, output.slice(-300)).toBe(0);
});

test.each(["(?:(?:a{1000}){0}){2}", `(?:${"(?:)".repeat(1000)}){1000}`])(
  "pattern %#, which re2js compiles and Envoy does not, is refused",
  (pattern) => {
    expect(validate([pattern]).status).toBe(1);
    expect(regexFault(pattern)).toBeDefined();
  },
);
