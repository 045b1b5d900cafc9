// What the commands say of objects whose own status is good.
import { expect, test } from "vitest";
import { selfSigned } from "../../../test/support/certificates.ts";
import * as m from "../../../test/support/manifests.ts";
import { createTestPipeline } from "../../../test/support/pipeline.ts";
import { runAtOnce } from "../../collection/slices.ts";
import { explain } from "../explain/explain.ts";
import { assessObject } from "../rollout/assessment.ts";
import { overviewForTenant } from "../tenant/overview.ts";
import { buildOverview } from "./build.ts";
import { fleetOf } from "./fleet.ts";
import { itemsIn, type Overview } from "./model.ts";
import { describingRules } from "./rule-details.ts";

const ALL = { allowedRoutes: { namespaces: { from: "All" } } };
const MAIN = { parentRefs: [{ namespace: "default", name: "main" }] };

function translate(manifests: m.Manifest[], listeners: object[] = [m.http(80, ALL)]) {
  const pipeline = createTestPipeline();
  const backends = ["web", "team/web"].flatMap((key) => m.backedService(key, { address: "192.0.2.10", port: 80 }));
  const gateway = m.gateway("main", listeners, { allowedListeners: { namespaces: { from: "Same" } } });
  pipeline.change([m.gatewayClass("postern"), gateway, ...backends, ...manifests]);
  return pipeline;
}

const problemsIn = (overview: Overview) =>
  itemsIn(overview).flatMap(({ id, problems }) => problems.map((each) => `${id}: ${each}`));

test("a route whose requests an older one takes is not live, and a tenant is not told whose that is", () => {
  const rules = [m.rule("/", "web")];
  const pipeline = translate([
    m.route("first", rules),
    m.route("team/second", rules, MAIN),
    m.route("twice", [m.rule("/a", "web"), m.rule("/a", "web")]),
  ]);
  const refusals = (namespace: string, name: string) =>
    assessObject(pipeline, { kind: "HTTPRoute", namespace, name }).problems.map(({ message }) => message);
  expect(refusals("team", "second")).toEqual([expect.stringContaining("HTTPRoute default/first, rule 0 goes first")]);
  expect([refusals("default", "first"), refusals("default", "twice")]).toEqual([[], []]);
  expect(problemsIn(buildOverview(pipeline)).filter((each) => each.includes("never match"))).toEqual([
    expect.stringMatching(/^HTTPRoute default\/twice: spec.rules\[1\] can never match/),
    expect.stringMatching(/^HTTPRoute team\/second: spec.rules\[0\] can never match/),
  ]);
  expect(problemsIn(runAtOnce(overviewForTenant(pipeline, "team")))).toEqual([
    expect.stringContaining("can never match: a rule of another namespace goes first"),
  ]);
});

test.each(["TCP", "UDP"])("nor is the second %sRoute on a port", (protocol) => {
  const kind = `${protocol}Route` as "TCPRoute";
  const route = (key: string) =>
    m.object(kind, key, { ...MAIN, rules: [{ backendRefs: [{ name: "both", port: 80 }] }] });
  const services = ["both", "team/both"].map((key) => m.service(key, { protocol }));
  const pipeline = translate(
    [...services, route("first"), route("later"), route("team/second")],
    [{ name: "raw", protocol, port: 53, ...ALL }],
  );
  const isLive = (namespace: string, name: string) =>
    assessObject(pipeline, { kind, namespace, name }).problems.length === 0;
  expect([isLive("default", "first"), isLive("default", "later"), isLive("team", "second")]).toEqual([
    true,
    false,
    false,
  ]);
});

test.each([
  ["shop.test", "shop.test", false],
  ["a.shop.test", "*.shop.test", false],
  ["*.shop.test", "a.shop.test", false],
  ["a.b.shop.test", "*.shop.test", true],
  ["shop.test", "*.shop.test", true],
  ["*.shop.test", "shop.test", true],
])("for a listener of %s with a certificate for %s, a problem is %s", async (hostname, name, isProblem) => {
  const pipeline = translate([m.secret("tls", await selfSigned(name))], [m.https(443, ["tls"], { hostname })]);
  const problem = `Gateway default/main, listener https: The certificate in Secret default/tls is not for ${hostname},`;
  expect(problemsIn(buildOverview(pipeline))).toEqual(isProblem ? [expect.stringContaining(problem)] : []);
});

test("a route's hostname needs a certificate too, unless it is also served over plain HTTP", async () => {
  const route = (name: string, hostnames: string[], sectionName?: string) =>
    m.route(name, [m.rule(`/${name}`, "web")], { hostnames, parentRefs: [{ name: "main", sectionName }] });
  const pipeline = translate(
    [
      m.secret("tls", await selfSigned("*.shop.test")),
      route("partly", ["a.shop.test", "shop.test"], "https"),
      route("covered", ["b.shop.test", "*.shop.test"], "https"),
      route("both", ["shop.test"]),
    ],
    [m.http(80), m.https(443, ["tls"], { name: "https" })],
  );
  for (const overview of [buildOverview(pipeline), runAtOnce(overviewForTenant(pipeline, "default"))])
    expect(problemsIn(overview)).toEqual([
      expect.stringContaining("HTTPRoute default/partly: Its listener has no certificate for shop.test, so"),
    ]);
});

test("a pod that cannot start has a problem, and one that is starting has none", () => {
  const trouble = "Pod b is ImagePullBackOff: Back-off pulling image";
  const pods = [{ proxy: "a" }, { proxy: "b", trouble }].map((pod) => ({
    ...pod,
    gateway: "default/main",
    ready: false,
  }));
  const { proxies } = fleetOf(
    [{ replica: "one", view: { streams: [], pods, health: { unsynced: [], stale: [] } } }],
    true,
  );
  expect(proxies.map(({ problems }) => problems)).toEqual([[], [trouble]]);
});

test("a route with a login has its own matches, and no answer of the proxy's", () => {
  const urls = { authorizationURL: "https://id.test/a", tokenURL: "https://id.test/t", jwksURL: "https://id.test/k" };
  const oidc = {
    issuer: "https://id.test",
    clientID: "shop",
    allowAnyAccount: true,
    clientSecretRef: { name: "client" },
    ...urls,
  };
  const pipeline = translate([
    m.route("web", [m.rule("/app", "web")]),
    m.opaqueSecret("client", { "client-secret": "secret" }),
    m.trafficPolicy("login", "HTTPRoute/web", { oidc: { ...oidc, backendRef: { name: "web", port: 80 } } }),
  ]);
  const [route] = buildOverview(pipeline).routes;
  expect(route).toMatchObject({
    problems: [],
    rules: [{ matches: [expect.stringContaining("/app")], answer: undefined }],
  });
});

test("explain names the policy behind a 413, and a ListenerSet's listener that is not served", () => {
  const listeners = [m.https(443, ["missing"], { hostname: "a.test" })];
  const pipeline = translate([
    m.object("ListenerSet", "extra", { parentRef: { name: "main" }, listeners }),
    ...["small", "usual"].map((name) => m.route(name, [m.rule(`/${name}`, "web")])),
    m.trafficPolicy("wide", "Gateway/main", { maxRequestSize: "1Ki" }),
    m.trafficPolicy("narrow", "HTTPRoute/small", { maxRequestSize: 10 }),
    m.trafficPolicy("other", ["HTTPRoute/small", "HTTPRoute/usual"], { compression: {} }),
  ]);
  const sourceAt = (path: string) =>
    explain(pipeline, { url: `http://a.test${path}`, headers: ["Content-Length: 2000"] })[0]!.checks[0]!.source;
  expect([sourceAt("/small"), sourceAt("/usual")]).toEqual([
    "TrafficPolicy default/narrow",
    "TrafficPolicy default/wide",
  ]);
  expect(explain(pipeline, { url: "https://a.test/" })[0]!.outcomes[0]!.reason).toMatch(
    /^Listener https of ListenerSet default\/extra is not served\. .*default\/missing/,
  );
});

test("each rule's details have the policies that really apply to it", () => {
  const onRule = (name: string, sectionName: string, spec: object) =>
    m.manifest("postern.dev/v1alpha1", "TrafficPolicy", name, {
      spec: { targetRefs: [{ kind: "HTTPRoute", name: "web", sectionName }], ...spec },
    });
  const filters = [
    { type: "URLRewrite", urlRewrite: { path: { type: "ReplacePrefixMatch", replacePrefixMatch: "/v2" } } },
    { type: "RequestMirror", requestMirror: { backendRef: { name: "web", port: 80 } } },
  ];
  const redirect = { type: "RequestRedirect", requestRedirect: { hostname: "new.test", statusCode: 301 } };
  const pipeline = translate([
    m.route("web", [
      m.rule("/admin", "web", { name: "admin", filters }),
      { name: "old", matches: [m.prefix("/old")], filters: [redirect] },
    ]),
    m.trafficPolicy("wide", "Gateway/main", { maxRequestSize: 100 }),
    onRule("staff", "admin", { rateLimits: [{ requests: 5 }] }),
    onRule("misspelt", "amdin", { compression: {} }),
  ]);
  const details = runAtOnce(describingRules(pipeline, "HTTPRoute default/web"));
  expect(details.map(({ name, policies, facts }) => [name, policies.map(({ id }) => id), facts])).toEqual([
    [
      "admin",
      ["TrafficPolicy default/wide", "TrafficPolicy default/staff"],
      [
        "rate limit: 429 past 5 in 1 s for each address, on each proxy (TrafficPolicy default/staff)",
        "rewrites to path prefix /v2",
        "mirrors: Service default/web, port 80",
        "request size: at most 100 bytes",
      ],
    ],
    ["old", ["TrafficPolicy default/wide"], ["redirects with 301, host new.test", "request size: at most 100 bytes"]],
  ]);
});

test("a rule with nowhere to send its requests is a problem, unless something else answers them", () => {
  const redirect = { type: "RequestRedirect", requestRedirect: { hostname: "other.test" } };
  const at = (value: string) => ({ matches: [{ path: { value } }] });
  const pipeline = translate([
    m.route("bare", [at("/a"), { ...at("/b"), backendRefs: [{ name: "web", port: 80, weight: 0 }] }]),
    m.route("redirects", [{ ...at("/c"), filters: [redirect] }]),
    m.route("fixed", [at("/d")]),
    m.trafficPolicy("fixed", "HTTPRoute/fixed", { respond: { statusCode: 503 } }),
  ]);
  expect(problemsIn(buildOverview(pipeline))).toEqual([
    expect.stringMatching(/^HTTPRoute default\/bare: spec.rules\[0\] has no backend with a weight above 0/),
    expect.stringMatching(/^HTTPRoute default\/bare: spec.rules\[1\] has no backend with a weight above 0/),
  ]);
});
