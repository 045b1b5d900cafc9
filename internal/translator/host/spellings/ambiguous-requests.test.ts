// Users' patterns are taken apart and put inside longer ones. Envoy would reject every route for one that came out invalid.
import { expect, test } from "vitest";
import { Random } from "../../../../test/support/awkward/random.ts";
import type { HttpMatch } from "../../../ir/http.ts";
import { matcherOf, regexFault } from "../../regex/regex.ts";
import { waysToBeReadAs, waysToBeReadOutside } from "./ambiguous-requests.ts";
import { pathAsSent } from "./as-sent.ts";
import { pathSpellings } from "./patterns.ts";

const PIECES =
  String.raw`/ /a B é @ %40 %C3%A9 %ff % . \. \d \W \x41 \x{2f} \101 \/ \? \\ [a-c] [^/] []a] [[:upper:]] [^\x00-\xff]
  * + ? *? {2} {1,2} { } ( ) (a|b) (?:a) (?i) (?-i:a) (?P<n>a) | ^ $ \b \z \Q \Q.( \E`.split(/\s+/);
const PATHS = ["/", "/a", "/a/a", "/aB", "/A", "/b", "/a@", "/a%40", "/a.", "/1", "/a/", "/aa", "/ab"];
const ANY: HttpMatch = { path: { type: "prefix", value: "" } };

test("a generated pattern gives valid ones, which match all that it does", () => {
  const random = new Random("readings");
  const patterns = Array.from({ length: 600 }, () => `/${random.some(4, () => random.pick(PIECES)).join("")}`);
  patterns.push("/a*(?i)*", String.raw`/a*\Q\E*`);
  const paths = pathSpellings(false);
  let matched = 0;
  for (const value of patterns.filter((each) => !regexFault(each))) {
    const path = { type: "regex", value } as const;
    const values = (["regex", "exact"] as const).map((type) => ({ name: "x", type, value }));
    const match = { path, headers: values, queryParams: values };
    const conditions = [...waysToBeReadAs(match, ANY, paths), ...waysToBeReadOutside(match, match, paths)].flat();
    for (const each of conditions) expect(() => matcherOf(each.value), value).not.toThrow();

    const [own, ...derived] = [value, pathAsSent(path), paths.anySpellingOf(path)].map(matcherOf);
    for (const sent of PATHS.filter((each) => own!(each))) {
      matched++;
      for (const matches of derived) expect(matches(`${sent}?q`), `${value} ${sent}`).toBeDefined();
    }
  }
  expect(matched).toBeGreaterThan(50);
});
