import { expect, test } from "vitest";
import { generateRequest, generateRules } from "../../../../test/spellings/generator.ts";
import { Random } from "../../../../test/support/awkward/random.ts";
import type { HttpMatch } from "../../../ir/http.ts";
import { matcherOf, regexFault } from "../../regex/regex.ts";
import { matchAsWritten } from "../../route/http/matches.ts";
import { decodedKeysOf } from "../spellings/decoded-keys.ts";
import { NEEDLESS_ESCAPE, pathSpellings, ROUGH_SPELLINGS } from "../spellings/patterns.ts";
import { MatchIndex } from "./match-index.ts";
import { areRelated, matchKeys } from "./match-keys.ts";
import { selectionSize } from "./selection.ts";

const PIECES = String.raw`/ / /a /b a B \. . [ab] [^/] \w (a|b) (?:a|/b) (/a|/b) (?i) ? * + {2} | ^ $ \Q\E`.split(" ");
const TEXTS = ["a", "b", "B", "ab", "aa", "a.b"];

function generated(random: Random): { matches: HttpMatch[]; paths: string[] } {
  const literal = () => random.some(3, () => `/${random.pick(TEXTS)}`).join("");
  const patterns = Array.from({ length: 250 }, () => `/${random.some(4, () => random.pick(PIECES)).join("")}`);
  const paths = [
    ...patterns.filter((each) => !regexFault(each)).map((value) => ({ type: "regex", value }) as const),
    ...Array.from({ length: 60 }, () => ({ type: random.pick(["exact", "prefix"] as const), value: literal() })),
  ];
  const header = () => ({ name: random.pick(["x", "y"]), type: "exact", value: random.pick(TEXTS) }) as const;
  return {
    matches: paths.map((path) => ({ path, headers: random.chance(0.3) ? [header()] : undefined })),
    paths: ["/", "/a/", ...Array.from({ length: 60 }, literal)],
  };
}

function takes({ type, value }: HttpMatch["path"], path: string): boolean {
  if (type === "regex") return !!matcherOf(value)(path);
  return path === value || (type === "prefix" && path.startsWith(`${value}/`));
}

test("the index finds just the matches that a comparison with each would, in order", () => {
  const { matches } = generated(new Random("index"));
  const index = new MatchIndex(matches, matchKeys);
  let found = 0;
  for (const [position, match] of matches.entries()) {
    const expected = matches.slice(position + 1).filter((each) => areRelated(matchKeys(match), matchKeys(each)));
    const selection = index.related(matchKeys(match), index.after(position));
    expect([...index.in(selection)].map((each) => matches.indexOf(each))).toEqual(
      expected.map((each) => matches.indexOf(each)),
    );
    found += selectionSize(selection);
  }
  expect(found).toBeGreaterThan(1000);
  expect(found).toBeLessThan((0.8 * matches.length ** 2) / 2);
});

test("two matches that take one path, or its other spellings, have related keys", () => {
  const { matches, paths } = generated(new Random("keys"));
  const byPath = matches.map(({ path }) => ({ path }));
  let pairs = 0;
  for (const path of paths) {
    const taking = byPath.filter((each) => takes(each.path, path));
    const read = [path.toLowerCase(), `${path}/`].filter((each) => !each.includes("//"));
    const readAs = byPath.filter((each) => read.some((text) => takes(each.path, text)));
    const unrelated = taking.flatMap((a) => [
      ...taking.filter((b) => !areRelated(matchKeys(a), matchKeys(b))).map((b) => [a, b]),
      ...readAs.filter((b) => !areRelated(decodedKeysOf(a).ofRequest, decodedKeysOf(b).ofRequest)).map((b) => [a, b]),
    ]);
    expect(unrelated, path).toEqual([]);
    pairs += taking.length ** 2;
  }
  expect(pairs).toBeGreaterThan(1000);
});

test("the rough spellings of a path, with the needless escapes, include the exact ones", () => {
  const random = new Random("rough");
  let matched = 0;
  for (let count = 0; count < 25; count++) {
    const rules = generateRules(random);
    const paths = rules.map(({ type, path: value }) => matchAsWritten({ path: { type, value } }).path);
    const urls = Array.from({ length: 30 }, () => generateRequest(random, rules).url);
    for (const path of paths) {
      for (const url of urls.filter((each) => matcherOf(pathSpellings(false).anySpellingOf(path))(each))) {
        const rough = [ROUGH_SPELLINGS.anySpellingOf(path), NEEDLESS_ESCAPE.inPath];
        expect(
          rough.some((each) => matcherOf(each)(url)),
          `${path.value} ${url}`,
        ).toBe(true);
        matched++;
      }
    }
  }
  expect(matched).toBeGreaterThan(300);
});
