import { expect, test, vi } from "vitest";
import { selfSigned } from "../../../test/support/certificates.ts";
import { diffOf } from "../../../test/support/changes.ts";
import * as m from "../../../test/support/manifests.ts";
import { explain } from "../explain/explain.ts";
import { Tracer } from "../explain/trace.ts";
import type { Diff, Extent } from "./result.ts";
import { chaptersOf, markdownOf, weakensAccess } from "./text.ts";

const ca = await selfSigned("ca.test");
const SURROUNDINGS = [
  ...["a", "b"].map((name) => m.service(name)),
  ...["dns-a", "dns-b"].map((name) => m.service(name, { protocol: "UDP" })),
  m.authority("ca", ca.cert),
];
const main = (...listeners: object[]) => m.gateway("main", listeners);
const web = (...rules: object[]) => m.route("web", rules, { hostnames: ["web.test"] });
const to = (...shares: [string, number?][]) => ({
  backendRefs: shares.map(([name, weight]) => ({ name, port: 80, weight })),
});
const when = (match: object, backend: string) => ({ matches: [match], ...to([backend]) });
const pattern = (value: string) => ({ path: { type: "RegularExpression", value } });
const rewrite = (path: object) => ({ filters: [{ type: "URLRewrite", urlRewrite: { path } }] });
const setting = (name: string, value: string) => ({
  filters: [{ type: "RequestHeaderModifier", requestHeaderModifier: { set: [{ name, value }] } }],
});
const policy = (spec: object, target = "HTTPRoute/web", name = "p") => m.trafficPolicy(name, target, spec);
const stream = (kind: string, backend: string, spec = {}) =>
  m.object(kind, "s", { parentRefs: [{ name: "main" }], rules: [to([backend])], ...spec });
const configured = (spec: object) => [
  m.gateway("main", [m.http(80)], { infrastructure: m.parametersRef("c") }),
  m.proxyConfig("c", spec),
];

const outside = (targetPort: number) =>
  m.manifest("v1", "Service", "outside", {
    spec: { type: "ExternalName", externalName: "auth.test", ports: [{ port: 80, targetPort }] },
  });

const ALL = web(m.rule("/", "a"));
const TCP = main({ name: "tcp", protocol: "TCP", port: 5432 });
const UDP = main({ name: "udp", protocol: "UDP", port: 53 });
const TLS = main({ name: "tls", protocol: "TLS", port: 443, tls: { mode: "Passthrough" } });
const HTTPS = m.https(443, ["tls"]);
const TWO = [main(m.http(80)), m.gateway("open", [m.http(81)])];
const STAFF = { ip: { allow: ["10.0.0.0/8"] } };
const BASIC = { basicAuth: { secretRef: { name: "users" } } };
const EXTERNAL = {
  filters: [
    { type: "ExternalAuth", externalAuth: { protocol: "HTTP", backendRef: { name: "outside", port: 80 }, http: {} } },
  ],
};
const MUTUAL = {
  tls: { frontend: { default: { validation: { caCertificateRefs: [{ group: "", kind: "ConfigMap", name: "ca" }] } } } },
};

async function run(olds: m.Manifest[], news: m.Manifest[]) {
  const complete = (own: m.Manifest[]) => [
    ...SURROUNDINGS,
    ...(own.some(({ kind }) => kind === "Gateway") ? [] : [main(m.http(80))]),
    ...own,
  ];
  const result = await diffOf(complete(olds), complete(news), { assumeSecrets: true });
  expect([result.before, result.after].flatMap(({ report, failures }) => [...report.problems, ...failures])).toEqual(
    [],
  );
  return result;
}

function brief({ access, refused, routing, settings, drains, pods, doubts }: Diff): string[] {
  const request = ({ example: { method, url, headers = [] } }: Extent) => [method ?? [], url, headers].flat().join(" ");
  return [
    ...access.map((each) => [`${each.change} ${each.check} at ${request(each)}`, ...each.details].join("; ")),
    ...refused.map(({ object }) => `refused ${object}`),
    ...routing.map((each) => `${request(each)}: ${each.before.result.join(" + ")} => ${each.after.result.join(" + ")}`),
    ...settings.map(({ change }) => change),
    ...drains.map(({ port }) => `drains ${port}`),
    ...pods.map(({ change }) => `pods ${change}`),
    ...doubts.map(() => "doubt"),
  ].map((line) => line.replaceAll(/Service default\/|, port 80|TrafficPolicy default\//g, ""));
}

test.each<[string, m.Manifest[], m.Manifest[], string[]]>([
  ["another backend", [ALL], [web(m.rule("/", "b"))], ["http://web.test/: a => b"]],
  [
    "weights",
    [web(to(["a", 9], ["b", 1]))],
    [web(to(["a"], ["b"]))],
    ["http://web.test/: 90%: a + 10%: b => 50%: a + 50%: b"],
  ],
  ["weights in another order and scale", [web(to(["a", 1], ["b", 3]))], [web(to(["b", 75], ["a", 25]))], []],
  [
    "rules reordered, named and moved",
    [web(m.rule("/a", "a"), m.rule("/b", "b"))],
    [m.route("other", [m.rule("/b", "b", { name: "b" }), m.rule("/a", "a")], { hostnames: ["web.test"] })],
    [],
  ],
  ["a rule that nothing reaches", [ALL], [web(m.rule("/", "a"), m.rule("/", "b"))], []],
  ["a rule that does what the wider one did", [ALL], [web(m.rule("/", "a"), m.rule("/x", "a"))], []],
  [
    "a new route that loses to an older, though first by name",
    [ALL],
    [ALL, m.route("aaa", [m.rule("/", "b")], { hostnames: ["web.test"] })],
    [],
  ],
  [
    "requests that fall to another rule",
    [web(m.rule("/", "a"), m.rule("/b", "b"))],
    [ALL],
    ["http://web.test/b: b => a"],
  ],
  [
    "a new host that hides a wildcard's rule",
    [m.route("wide", [m.rule("/", "b")], { hostnames: ["*.test"] })],
    [m.route("wide", [m.rule("/", "b")], { hostnames: ["*.test"] }), ALL],
    ["http://web.test/: b => a"],
  ],
  [
    "a hostname that no URL can hold",
    [],
    [m.route("odd", [to(["a"])], { hostnames: ["a.1"] })],
    ["http://a.1/: 404 => a"],
  ],
  [
    "two rules that swap, for the request that meets both",
    [web(when({ headers: [{ name: "x-a", value: "1" }] }, "a"), when({ headers: [{ name: "x-b", value: "2" }] }, "b"))],
    [web(when({ headers: [{ name: "x-b", value: "2" }] }, "b"), when({ headers: [{ name: "x-a", value: "1" }] }, "a"))],
    ["http://web.test/ x-a: 1 x-b: 2: a => b"],
  ],
  ["a rule that narrows to GET", [ALL], [web(when({ method: "GET" }, "a"))], ["POST http://web.test/: a => 404"]],
  [
    "a query's pattern",
    [],
    [web(when({ queryParams: [{ name: "v", type: "RegularExpression", value: "v[2-4]" }] }, "a"))],
    ["http://web.test/?v=v2: 404 => a"],
  ],
  [
    "a pattern that widens",
    [web(when(pattern("/u/[0-9]{1,3}"), "a"))],
    [web(when(pattern("/u/[0-9]+"), "a"))],
    ["http://web.test/u/1111: 404 => a"],
  ],
  ["a pattern that is spelt anew", [web(when(pattern("/(a|b)+"), "a"))], [web(when(pattern("^/[ab][ab]*$"), "a"))], []],
  ["a pattern that no path meets", [], [web(when(pattern("/a/\\./b"), "a"))], ["doubt"]],
  [
    "a rewrite that spares the prefix itself",
    [web(m.rule("/a", "a"))],
    [web(m.rule("/a", "a", rewrite({ type: "ReplaceFullPath", replaceFullPath: "/a" })))],
    ["http://web.test/a/x: a => a, as /a"],
  ],
  [
    "a redirect",
    [ALL],
    [web({ filters: [{ type: "RequestRedirect", requestRedirect: { hostname: "new.test" } }] })],
    ["http://web.test/: a => 302 to http://new.test/"],
  ],
  [
    "gRPC",
    [],
    [
      m.object("GRPCRoute", "g", {
        parentRefs: [{ name: "main" }],
        rules: [when({ method: { service: "p.S", method: "Get" } }, "a")],
      }),
    ],
    [
      "POST http://example.com/p.S/Get content-type: application/grpc: 404 => a",
      "OPTIONS http://example.com/p.S/Get origin: x access-control-request-method: POST: 404 => 200",
    ],
  ],
  ["TCP", [TCP, stream("TCPRoute", "a")], [TCP, stream("TCPRoute", "b")], ["tcp://example.com:5432: a => b"]],
  [
    "UDP",
    [UDP, stream("UDPRoute", "dns-a")],
    [UDP, stream("UDPRoute", "dns-b")],
    ["udp://example.com:53: dns-a (weight 1) => dns-b (weight 1)"],
  ],
  [
    "a TLS hostname that goes",
    [TLS, stream("TLSRoute", "a", { hostnames: ["a.test", "*.b.test"] })],
    [TLS, stream("TLSRoute", "a", { hostnames: ["a.test"] })],
    ["tls://any.b.test:443: a => closed", "drains tcp-443"],
  ],
  [
    "a new listener",
    [ALL],
    [main(m.http(80), HTTPS), ALL],
    ["https://example.com/: closed => 404", "https://web.test/: closed => a"],
  ],
  ["a listener that goes", [main(m.http(80), HTTPS)], [], ["https://example.com/: 404 => closed", "drains tcp-443"]],
  [
    "another certificate",
    [main(HTTPS)],
    [main(m.https(443, ["other"]))],
    ["certificates: default/tls -> default/other"],
  ],
  ["a timeout", [ALL], [web(m.rule("/", "a", { timeouts: { request: "5s" } }))], ["timeoutMs: none -> 5000"]],
  [
    "a header",
    [web(m.rule("/", "a", setting("x-a", "1")))],
    [web(m.rule("/", "a", setting("x-a", "2")))],
    ["requestHeaders.set: x-a=1 -> x-a=2"],
  ],
  [
    "a header that may be a credential",
    [web(m.rule("/", "a", setting("x-token", "1")))],
    [web(m.rule("/", "a", setting("x-token", "2")))],
    ["requestHeaders.set changes"],
  ],
  [
    "a setting for the whole Gateway",
    [ALL],
    [ALL, policy({ maxRequestSize: "1Ki" }, "Gateway/main")],
    ["maxRequestBytes: none -> 1024"],
  ],
  [
    "a backend that does not exist",
    [ALL],
    [web(m.rule("/", "typo"))],
    [
      "closed the rule cannot be served at http://web.test/",
      "refused HTTPRoute default/web",
      "http://web.test/: a => 500",
    ],
  ],
  [
    "a policy that goes",
    [ALL, policy(BASIC)],
    [ALL],
    ["lost basicAuth of p at http://web.test/", "requestHeaders.remove: authorization -> none"],
  ],
  ["a policy that is renamed and moved", [ALL, policy(BASIC)], [ALL, policy(BASIC, "Gateway/main", "q")], []],
  [
    "other users",
    [ALL, policy(BASIC)],
    [ALL, policy({ basicAuth: { secretRef: { name: "others" } } })],
    ["changed basicAuth of p at http://web.test/; basicAuth.users changes"],
  ],
  [
    "an exempt path",
    [ALL, policy(BASIC)],
    [ALL, policy({ ...BASIC, exemptPaths: ["/health"] })],
    ["lost basicAuth of p at http://web.test/health; The path becomes exempt."],
  ],
  [
    "a policy that breaks",
    [ALL, policy(BASIC)],
    [ALL, policy({ basicAuth: { ...BASIC.basicAuth, identityHeader: "host" } })],
    ["closed basicAuth of p cannot be used at http://web.test/", "refused p"],
  ],
  [
    "an issuer that cannot be asked from here",
    [ALL],
    [ALL, policy({ jwt: { issuer: "https://id.test", audiences: ["a"] } })],
    ["gained jwt of p at http://web.test/"],
  ],
  [
    "a wider IP list",
    [ALL, policy({ ip: { allow: ["10.0.0.0/16"] } })],
    [ALL, policy({ ip: { allow: ["10.0.0.0/8"] } })],
    ["lost part of ip of p at http://web.test/; ip.allow: 10.0.0.0/16 -> 10.0.0.0/8"],
  ],
  [
    "a narrower IP list",
    [ALL, policy({ ip: { deny: ["10.0.0.0/16"] } })],
    [ALL, policy({ ip: { deny: ["10.0.0.0/8"] } })],
    ["gained a narrower ip of p at http://web.test/; ip.deny: 10.0.0.0/16 -> 10.0.0.0/8"],
  ],
  [
    "a limit",
    [ALL, policy({ rateLimits: [{ requests: 1 }] })],
    [ALL, policy({ rateLimits: [{ requests: 9 }] })],
    ["changed rateLimits of p at http://web.test/; rateLimits: 1 in 1 s -> 9 in 1 s"],
  ],
  [
    "an IP list on TCP",
    [TCP, stream("TCPRoute", "a"), policy({ ip: { deny: ["10.0.0.0/8"] } }, "TCPRoute/s")],
    [TCP, stream("TCPRoute", "a")],
    ["lost ip at tcp://example.com:5432"],
  ],
  [
    "a guarded rule whose requests fall to an open one",
    [web(m.rule("/", "a"), m.rule("/admin", "a", EXTERNAL)), outside(80)],
    [ALL],
    ["lost ExternalAuth of auth.test:80 at http://web.test/admin"],
  ],
  [
    "a route that moves to a Gateway without the policy",
    [...TWO, policy(STAFF, "Gateway/main"), ALL],
    [...TWO, policy(STAFF, "Gateway/main"), { ...ALL, spec: { ...ALL["spec"]!, parentRefs: [{ name: "open" }] } }],
    [
      "lost ip of p at http://web.test:81/; The rule had it wherever it was served before.",
      "http://web.test/: a => 404",
      "http://web.test:81/: 404 => a",
    ],
  ],
  [
    "a route that takes its policy to another hostname",
    [ALL, policy(STAFF)],
    [m.route("web", [m.rule("/", "a")], { hostnames: ["new.test"] }), policy(STAFF)],
    ["http://new.test/: 404 => a", "http://web.test/: a => 404"],
  ],
  [
    "a blocked path that opens",
    [ALL, policy({ respond: { statusCode: 403 } })],
    [ALL],
    ["lost fixed refusal at http://web.test/", "http://web.test/: 403, as a fixed response => a"],
  ],
  [
    "a policy that goes, under a class that is not known to be Postern's",
    [m.gateway("main", [m.http(80)], { gatewayClassName: "prod" }), ALL, policy(STAFF)],
    [m.gateway("main", [m.http(80)], { gatewayClassName: "prod" }), ALL],
    ["doubt"],
  ],
  [
    "an authorization server that moves",
    [web(m.rule("/", "a", EXTERNAL)), outside(9001)],
    [web(m.rule("/", "a", EXTERNAL)), outside(9002)],
    [
      "changed ExternalAuth of auth.test:9002 at http://web.test/; ExternalAuth.backend: auth.test:9001 -> auth.test:9002",
    ],
  ],
  [
    "client certificates",
    [m.gateway("main", [HTTPS], MUTUAL), ALL],
    [main(HTTPS), ALL],
    ["lost client certificate at https://web.test/", "drains tcp-443"],
  ],
  ["more replicas", configured({ replicas: 2 }), configured({ replicas: 3 }), ["replicas: 2 -> 3"]],
  [
    "more memory",
    configured({}),
    configured({ resources: { limits: { memory: "1Gi" } } }),
    ["resources.limits.memory: none -> 1Gi", "pods restarted"],
  ],
  [
    "a typo in parametersRef, which keeps the settings",
    configured({ replicas: 2 }),
    configured({}).slice(0, 1),
    ["refused Gateway default/main"],
  ],
])("%s", async (_, olds, news, expected) => {
  expect(brief((await run(olds, news)).diff)).toEqual(expected);
});

test("an application's files are compared without their Gateway", async () => {
  const { diff, after } = await diffOf([...SURROUNDINGS, ALL, policy(STAFF)], [...SURROUNDINGS, ALL]);
  expect(brief(diff)).toEqual(["lost ip of p at http://web.test/"]);
  expect(after.report.hints).toEqual([expect.stringContaining("Gateway default/main is not in the files")]);
});

test("a change under many hosts is one entry, and a change to one host searches no other", async () => {
  const sites = Array.from({ length: 100 }, (_, index) =>
    m.route(`r${index}`, [m.rule("/own", "a")], { hostnames: [`${index}x.test`] }),
  );
  const hostless = (backend: string) => m.route("all", [m.rule("/shared", backend)]);
  const { diff } = await run([...sites, hostless("a")], [...sites, hostless("b")]);
  expect(diff.routing.map(({ hosts }) => hosts.length)).toEqual([101]);

  const traced = vi.spyOn(Tracer.prototype, "trace");
  await run([...sites, ALL], [...sites, web(m.rule("/", "b"))]);
  // One on each side finds each host.
  expect(traced.mock.calls.length).toBeLessThan(2 * sites.length + 20);
  traced.mockRestore();
});

test("patterns with too many states to try are owned up to, and count as a possible loss", async () => {
  const rules = (backend: string) => [when(pattern("/[ab]*a[ab]{12}"), backend)];
  const { diff } = await run([web(...rules("a"))], [web(...rules("b"))]);
  expect(diff.doubts.map(({ message }) => message)).toContainEqual(
    expect.stringContaining("more ways than were tried"),
  );
  expect(weakensAccess(diff)).toBe(true);
});

test("losses come first, and no secret is shown", async () => {
  const secrets = (tag: string) =>
    m.opaqueSecret("s", { "api-keys": `ci:hunter2${tag}`, "client-secret": `hunter2${tag}` });
  const rules = (tag: string) => ({
    apiKeys: { secretRef: { name: "s" } },
    jwt: { issuer: "i", audiences: ["a"], jwks: JSON.stringify({ keys: [{ kty: "oct", k: `hunter2${tag}` }] }) },
    oidc: { issuer: "https://id.test", clientID: "c", allowAnyAccount: true, clientSecretRef: { name: "s" } },
  });
  const site = web(m.rule("/", "a"));
  const { diff } = await run(
    [site, secrets("A"), policy({ ...rules("A"), ip: { deny: ["10.0.0.0/8"] } })],
    [site, secrets("B"), policy({ ...rules("B"), rateLimits: [{ requests: 1 }] })],
  );
  expect(diff.access.map(({ change }) => change)).toEqual(["lost", "changed", "changed", "changed", "gained"]);
  expect(JSON.stringify(diff)).not.toMatch(/hunter2|[0-9a-f]{64}/);
});

test("a policy is doubted only if it differs and reaches no Gateway", async () => {
  const named = (name: string) => web(m.rule("/", "a", { name }));
  const doubts = async (olds: m.Manifest[], news: m.Manifest[]) =>
    (await run(olds, news)).diff.doubts.map(({ message }) => message);
  const before = [named("admin"), policy(STAFF, "HTTPRoute/web/admin")];
  expect(await doubts(before, [named("staff"), policy(STAFF, "HTTPRoute/web/admin")])).toEqual([]);
  expect(await doubts(before, [named("admin"), policy(STAFF, "HTTPRoute/web/admim")])).toEqual([]);
  expect(await doubts(before, [policy(STAFF, "HTTPRoute/web/admin")])).toEqual([]);
  expect(await doubts([policy(STAFF, "Gateway/absent")], [policy(BASIC, "Gateway/absent")])).toEqual([
    expect.stringContaining("TrafficPolicy default/p differs, but belongs to no Gateway"),
  ]);
});

test("Markdown keeps users' text inside its fences, and a comment within GitHub's limit", async () => {
  const { diff, after } = await run([], [web(when({ headers: [{ name: "x", value: "```` <b>@all it's" }] }, "a"))]);
  expect(markdownOf(diff).join("\n")).toMatch(
    /^### [^\n]+\n\n`````text\n[^]*'x: ```` <b>@all it'\\''s'[^]*\n`````\n\nNo access/,
  );
  expect(explain(after, diff.routing[0]!.example)[0]!.rule).toMatchObject({ object: "default/web" });
  const long = { ...diff, routing: Array.from({ length: 5000 }, () => diff.routing[0]!) };
  expect(chaptersOf(long)[0]!.paragraphs).toHaveLength(5000);
  expect(markdownOf(long).join("\n").length).toBeLessThan(65_536);
});
