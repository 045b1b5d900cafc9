import { expect, test } from "vitest";
import * as m from "../../../../test/support/manifests.ts";
import { createTestPipeline } from "../../../../test/support/pipeline.ts";
import { keyOf } from "../../../object/ref.ts";

const IP = { ip: { allow: ["10.0.0.0/8"] } };
const ALL = { allowedRoutes: { namespaces: { from: "All" } } };
const on = (hostname: string) => ({ parentRefs: [{ name: "main", namespace: "default" }], hostnames: [hostname] });
const since = (year: number, object: m.Manifest) => ({
  ...object,
  metadata: { ...object.metadata, creationTimestamp: `${year}-01-01T00:00:00Z` },
});

function translated(manifests: m.Manifest[]) {
  const pipeline = createTestPipeline();
  const tls = { name: "tls", protocol: "TLS", port: 443, tls: { mode: "Passthrough" }, ...ALL };
  const services = ["old/web", "new/web"].map((key) => m.service(key));
  pipeline.change([m.gatewayClass("postern"), m.gateway("main", [m.http(80, ALL), tls]), ...services, ...manifests]);
  const reasonsOf = (kind: "HTTPRoute" | "TLSRoute") =>
    pipeline.statuses[kind].get("new/app")!.parents[0]!.conditions.map(({ reason }) => reason);
  return { ...pipeline, reasonsOf };
}

test.each([
  [2021, {}, "old/app"],
  [2019, {}, "new/app"],
  [2021, { exemptNamespaces: ["new"] }, "new/app"],
])("a TLSRoute of %i under a protected wildcard with %j leaves its name to %s", (year, exemptions, winner) => {
  const route = (key: string, hostname: string) =>
    m.object("TLSRoute", key, { ...on(hostname), rules: [{ backendRefs: [{ name: "web", port: 80 }] }] });
  const { ir, reasonsOf } = translated([
    since(2020, route("old/app", "*.shop.test")),
    m.trafficPolicy("old/office", "TLSRoute/app", { ...IP, ...exemptions }),
    since(year, route("new/app", "db.shop.test")),
  ]);
  expect(keyOf(ir.tcpProxies.get("default/main|tcp-443/db.shop.test")!.origin)).toBe(winner);
  expect(reasonsOf("TLSRoute").includes("OlderRuleIsProtected")).toBe(winner === "old/app");
});

test("a protected route that is made again keeps its claim, which is as old as its policy", () => {
  const { reasonsOf } = translated([
    since(2020, m.trafficPolicy("old/office", "HTTPRoute/app", IP)),
    since(2021, m.route("new/app", [m.rule("/admin/users", "web")], on("shop.test"))),
    since(2022, m.route("old/app", [m.rule("/admin", "web")], on("shop.test"))),
  ]);
  expect(reasonsOf("HTTPRoute")).toContain("OlderRuleIsProtected");
});

test.each([
  ["a longer path", "/admin/users", true],
  ["a shorter one", "/", false],
])("an old policy gives a new route with %s no claim to what is protected already", (_, path, isOverruled) => {
  const { reasonsOf, statuses } = translated([
    since(2019, m.trafficPolicy("new/early", "HTTPRoute/app", IP)),
    since(2020, m.trafficPolicy("old/office", "HTTPRoute/app", IP)),
    since(2020, m.route("old/app", [m.rule("/admin", "web")], on("shop.test"))),
    since(2021, m.route("new/app", [m.rule(path, "web")], on("shop.test"))),
  ]);
  expect(reasonsOf("HTTPRoute").includes("OlderRuleIsProtected")).toBe(isOverruled);
  expect(JSON.stringify(statuses.HTTPRoute.get("old/app"))).not.toContain("OlderRuleIsProtected");
});

test("a rule that overlaps with very many protected ones goes last, and adds no copies", () => {
  const protectedRoutes = Array.from({ length: 100 }, (_, index) => [
    since(2020, m.route(`old/r${index}`, [m.rule(`/p${index}`, "web")], on("*.shop.test"))),
    m.trafficPolicy(`old/p${index}`, `HTTPRoute/r${index}`, IP),
  ]);
  const { ir, reasonsOf } = translated([
    ...protectedRoutes.flat(),
    since(2021, m.route("new/app", [m.rule("/", "web")], on("www.shop.test"))),
  ]);
  const [, host] = [...ir.virtualHosts.entries()].find(([, { hostname }]) => hostname === "www.shop.test")!;
  const owners = host.rules.filter(({ readAs }) => !readAs).map(({ origin }) => origin.namespace);
  expect(owners).toEqual([...Array(100).fill("old"), "new"]);
  expect(reasonsOf("HTTPRoute")).toContain("OlderRuleIsProtected");
});

test.each([String.raw`/x/\Q\E?admin`, "/x/(?i)?admin"])("the pattern %s cannot hide what it matches", (value) => {
  const rule = { ...m.rule("/", "web"), matches: [{ path: { type: "RegularExpression", value } }] };
  const { reasonsOf } = translated([
    since(2020, m.route("old/app", [m.rule("/xadmin", "web")], on("shop.test"))),
    m.trafficPolicy("old/office", "HTTPRoute/app", IP),
    since(2021, m.route("new/app", [rule], on("shop.test"))),
  ]);
  expect(reasonsOf("HTTPRoute")).toContain("OlderRuleIsProtected");
});
