// What a Secret costs does not grow with the number of policies that name it.
import { expect, test } from "vitest";
import * as m from "../../../../test/support/manifests.ts";
import { createTestPipeline } from "../../../../test/support/pipeline.ts";
import { workOfChange, xdsBytes } from "../../../../test/support/work.ts";

const range = (length: number) => Array.from({ length }, (_, index) => index);
const secretRef = { name: "staff" };

const users = (last: string) => ({
  auth: [...range(5000), last].map((name) => `user-${name}:{SHA}${"A".repeat(27)}=`).join("\n"),
});
const keys = (last: string) => ({ "api-keys": [...range(5000), last].map((name) => `client:key-${name}`).join("\n") });

function worldWith(policies: number, spec: object, data: Record<string, string>) {
  const pipeline = createTestPipeline();
  pipeline.change([
    m.gatewayClass("postern"),
    m.gateway("main", [m.http(80)]),
    m.opaqueSecret("staff", data),
    ...range(policies).flatMap((index) => [
      m.route(`r${index}`, [{}], { hostnames: [`r${index}.test`] }),
      m.trafficPolicy(`p${index}`, `HTTPRoute/r${index}`, spec),
    ]),
  ]);
  return pipeline;
}

test.each([
  ["users", { basicAuth: { secretRef } }, users],
  ["API keys", { apiKeys: { secretRef } }, keys],
])("5,000 %s are parsed and encoded once for 100 policies", (_, spec, dataWith) => {
  const pipeline = worldWith(100, spec, dataWith("old"));
  expect([...pipeline.ir.accessListeners.entries()].filter(([, { policy, closed }]) => policy && !closed)).toHaveLength(
    100,
  );
  expect(xdsBytes(pipeline.resources)).toBeLessThan(1_500_000);

  const ofSecret = workOfChange(pipeline, [m.opaqueSecret("staff", dataWith("new"))]);
  expect(ofSecret.calls("parseCredentials")).toBe(1);
  expect(ofSecret.calls("storeFilters")).toBe(1);

  const edited = m.trafficPolicy("p0", "HTTPRoute/r0", { ...spec, exemptPaths: ["/open"] });
  const ofPolicy = workOfChange(pipeline, [edited]);
  expect([ofPolicy.calls("parseCredentials"), ofPolicy.calls("storeFilters")]).toEqual([0, 0]);
});

test("a JWKS is parsed once for all the policies that name it", () => {
  const set = (k: string) => ({ "jwks.json": JSON.stringify({ keys: [{ kty: "oct", k }] }) });
  const jwt = { issuer: "id", audiences: ["api"], jwksRef: { kind: "Secret", ...secretRef } };
  const pipeline = worldWith(10, { jwt }, set("b2xk"));
  const work = workOfChange(pipeline, [m.opaqueSecret("staff", set("bmV3"))]);
  expect(work.calls("normalizeJwks")).toBe(1);
});
