import { expect, test } from "vitest";
import * as m from "../../../../test/support/manifests.ts";
import { createTestPipeline } from "../../../../test/support/pipeline.ts";
import { nameOf, ruleNames } from "../../../ir/http.ts";
import { fingerprint } from "../../values/fingerprint.ts";

const sticky = { sessionPersistence: { type: "Cookie", cookie: {} } };

function rulesOf(names: (string | undefined)[], rest: object, ...others: m.Manifest[]) {
  const pipeline = createTestPipeline();
  const rules = names.map((name, index) => m.rule(`/${index}`, "web", { name, ...rest }));
  pipeline.change([
    m.gatewayClass("postern"),
    m.gateway("main", [m.http(80)]),
    m.service("web"),
    m.route("web", rules),
    ...others,
  ]);
  return pipeline.routes.HTTPRoute.get("default/web")!.rules.map((rule) => ({
    name: nameOf(rule.origin),
    cookie: "session" in rule && rule.session?.name,
  }));
}

const known = (name: string) => ({ name, cookie: `session-${fingerprint(name)}` });

test.each([
  ["sessionPersistence", sticky, []],
  ["a policy's affinity", {}, [m.trafficPolicy("p", "HTTPRoute/web", { loadBalancing: { cookieAffinity: {} } })]],
])('with %s, the rule at index 1 has another cookie and name than the rule named "1"', (_, rest, others) => {
  expect(rulesOf(["1", undefined, undefined], rest, ...others)).toEqual(
    ["1", "[1]", "2"].map((section) => known(`HTTPRoute/default/web/${section}`)),
  );
});

test("two rules with one name, which the standard CRDs admit, are told apart", () => {
  expect(ruleNames([{ name: "a" }, { name: "a" }, { name: "2" }])).toEqual(["a", "[1]", "2"]);
});
