// The work of `diff` and `check` on crowded hosts, without that of translating.
import { expect, test } from "vitest";
import { diffOf } from "../../../test/support/changes.ts";
import * as m from "../../../test/support/manifests.ts";
import { countWork } from "../../../test/support/work.ts";
import { compare } from "../../command/compare.ts";
import { unreachableRules } from "../summary/unreachable-rules.ts";
import { runAtOnce } from "../../collection/slices.ts";

const range = (length: number) => Array.from({ length }, (_, index) => index);
const path = (type: string, value: string) => ({ path: { type, value } });

const MATCHES: Record<string, (index: number) => object> = {
  prefixes: (index) => m.prefix(`/things${index}`),
  patterns: (index) => path("RegularExpression", `/things${index}/[0-9a-f]{8}`),
  "patterns with no plain start": (index) => path("RegularExpression", `/(v1|v2)/things${index}/[0-9a-f]{8}`),
  "exact paths beside patterns": (index) =>
    index % 2 ? path("Exact", `/e${index}`) : path("RegularExpression", `/(v1|v2)/p${index}/[a-z]+`),
  headers: (index) => ({ headers: [{ name: "x-tenant", value: `t${index}` }] }),
  "header patterns": (index) => ({ headers: [{ name: "x-tenant", type: "RegularExpression", value: `t${index}-.+` }] }),
  "query parameters": (index) => ({ queryParams: [{ name: "tenant", value: `t${index}` }] }),
};

/** One host, with ten rules to a route. */
function host(size: number, matchOf: (index: number) => object, isMoved: (index: number) => boolean): m.Manifest[] {
  const ruleOf = (index: number) => m.rule("", isMoved(index) ? "b" : "a", { matches: [matchOf(index)] });
  return [
    m.gateway("main", [m.http(80)]),
    m.service("a"),
    m.service("b"),
    ...range(size / 10).map((route) =>
      m.route(
        `r${route}`,
        range(10).map((rule) => ruleOf(10 * route + rule)),
        { hostnames: ["a.test"] },
      ),
    ),
  ];
}

test.each(Object.entries(MATCHES))("on a host of %s, work grows no faster than the rules", async (_, matchOf) => {
  async function workAt(size: number) {
    const olds = host(size, matchOf, () => false);
    const one = await diffOf(
      olds,
      host(size, matchOf, (index) => index === 7),
    );
    const all = await diffOf(
      olds,
      host(size, matchOf, () => true),
    );
    expect([one, all].map(({ diff }) => [diff.routing[0]?.rules.length, diff.doubts])).toEqual([
      [1, []],
      [size, []],
    ]);
    const ofOne = countWork(() => compare(one.before, one.after));
    expect(ofOne.calls("probe")).toBeLessThan(5);
    return [
      ofOne,
      countWork(() => compare(all.before, all.after)),
      countWork(() => runAtOnce(unreachableRules(one.before))),
    ];
  }
  const [small, large] = [await workAt(30), await workAt(120)];
  for (const [index, work] of large.entries()) expect(work.steps, work.busiest).toBeLessThan(6 * small[index]!.steps);
});

test("diff plans the pods of only the Gateways that changed, and reads only the documents that did", async () => {
  const gateways = (port: number) =>
    range(20).map((index) => m.gateway(`g${index}`, [m.http(index ? 8000 + index : port)]));
  const { before, after } = await diffOf(gateways(80), gateways(81));
  expect(countWork(() => compare(before, after)).calls("planFor")).toBe(2);
  const listenersOf = ({ table }: typeof before) => table.gateways.get("default/g1")!.spec.listeners;
  expect(listenersOf(after)).toBe(listenersOf(before));
});
