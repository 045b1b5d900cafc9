import { expect, test } from "vitest";
import { startApiServer } from "../support/api-server.ts";
import { selfSigned } from "../support/certificates.ts";
import * as m from "../support/manifests.ts";
import { forThisTest, postern, startPostern, toYaml } from "../support/postern.ts";

const BASE = [m.gateway("main", [m.http(80)]), m.service("web")];

/** Each finding, with the text of the line that it points to. */
async function check(manifests: m.Manifest[], ...flags: string[]) {
  const stdin = toYaml(manifests);
  const { code, stdout } = await postern(["check", "-", "-o", "json", ...flags], { stdin });
  const findings = JSON.parse(stdout).map(({ severity, line, object, message }: Record<string, never>) =>
    [severity, object, line && stdin.split("\n")[line - 1]!.trim(), message].filter(Boolean).join(" | "),
  );
  return { code, findings };
}

const matching = (...patterns: RegExp[]) => patterns.map((pattern) => expect.stringMatching(pattern));
const pattern = (value: string) => ({
  ...m.rule("", "web"),
  matches: [{ path: { type: "RegularExpression", value } }],
});

test("sound files have no findings, though their Services have no endpoints and their issuer is not asked", async () => {
  const jwt = m.trafficPolicy("p", "HTTPRoute/a", { jwt: { issuer: "https://issuer.invalid", audiences: ["api"] } });
  const route = m.route("a", [m.rule("/", "web"), m.rule("/b", "web")]);
  const manifests = [m.gateway("main", [m.https(443, ["site"])]), m.service("web"), route, jwt];
  expect(await check(manifests, "--strict", "--assume-secrets")).toEqual({ code: 0, findings: [] });
});

test("a ProxyConfig whose gateways miss their aim is a warning", async () => {
  const naming = (key: string, name: string) => m.proxyConfig(key, { gateways: [{ namespace: "default", name }] });
  const configs = [
    naming("postern-system/good", "main"),
    naming("postern-system/typo", "mian"),
    naming("astray", "main"),
  ];
  expect((await check([...BASE, ...configs])).findings).toEqual(
    matching(
      /^warning.*typo.*names Gateway default.mian, which does not exist/,
      /^warning.*astray.*counts only in Postern's namespace/,
    ),
  );
});

test("a route that takes another namespace's requests is a warning that gives the annotation for it", async () => {
  const on = { parentRefs: [{ namespace: "default", name: "main" }], hostnames: ["shop.test"] };
  const gateway = m.gateway("main", [m.http(80, { allowedRoutes: { namespaces: { from: "All" } } })]);
  const routes = [m.route("a/shop", [m.rule("/", "web")], on), m.route("b/login", [m.rule("/login", "web")], on)];
  expect((await check([gateway, m.service("a/web"), m.service("b/web"), ...routes])).findings).toEqual(
    matching(/^warning.*b.login.*from HTTPRoute a.shop.*postern.dev.delegate: .login=b/),
  );
});

test("a password, key or token over plain HTTP is a warning, unless a redirect or a proxy in front may prevent it", async () => {
  const secretRef = { name: "users" };
  const guarded = (name: string, spec: object, ...parentRefs: object[]) => [
    m.route(name, [m.rule("/", "web")], { hostnames: [`${name}.test`], parentRefs }),
    m.trafficPolicy(name, `HTTPRoute/${name}`, spec),
  ];
  const [main, basicAuth] = [{ name: "main" }, { secretRef }];
  const manifests = [
    m.service("web"),
    m.gateway("main", [m.http(80), m.https(443, ["site"])]),
    ...guarded("password", { basicAuth }, main),
    ...guarded("key", { apiKeys: { secretRef } }, main),
    ...guarded("token", { jwt: { issuer: "https://issuer.invalid", audiences: ["api"] } }, main),
    ...guarded("list", { ip: { allow: ["10.0.0.0/8"] } }, main),
    ...guarded("secure", { basicAuth }, { ...main, sectionName: "https" }),
    ...guarded("redirected", { basicAuth, httpsRedirect: {} }, main),
    m.gateway("behind", [m.http(81)], { infrastructure: m.parametersRef("behind") }),
    m.proxyConfig("behind", { clientAddress: { trustedHops: 1 } }),
    ...guarded("behind", { basicAuth }, { name: "behind" }),
  ];
  expect(await check(manifests, "--assume-secrets")).toEqual({
    code: 0,
    findings: matching(
      /^warning . TrafficPolicy default.password . basicAuth: . .*Gateway default.main, listener http, so its passwords/,
      /^warning . TrafficPolicy default.key . apiKeys: . /,
      /^warning . TrafficPolicy default.token . jwt: . /,
    ),
  });
  const withoutGateway = await check([m.service("web"), ...guarded("a", { basicAuth }, main)], "--assume-secrets");
  expect(withoutGateway.findings).toEqual(matching(/Gateway default.main is not in the files/));
});

test("what an API server and what Postern would refuse are errors, each on the line of its field", async () => {
  const { code, findings } = await check([
    m.gateway("main", [m.http(80), m.https(443, ["nothing"])]),
    m.service("web"),
    m.route("typo", [{ backendRef: [] }]),
    m.route("a", [m.rule("/", "web"), pattern("/(a"), m.rule("/b", "gone"), m.rule("/c", "lost")]),
    m.route("stray", [m.rule("/", "web")], { parentRefs: [{ name: "mian" }] }),
    m.trafficPolicy("p", "HTTPRoute/a", { ip: { allow: ["10.0.0.0/8", "office"] } }),
  ]);
  expect(code).toBe(1);
  expect(findings).toEqual(
    matching(
      /^error . Gateway default.main . - name: nothing . Listener https: .*does not exist/,
      /^error . HTTPRoute default.typo . - backendRef: .*did you mean backendRefs/,
      /^error . HTTPRoute default.a . - path: . spec.rules.1..matches.0. has the pattern/,
      /^error . HTTPRoute default.a . - name: gone . /,
      /^error . HTTPRoute default.a . - name: lost . /,
      /^error . HTTPRoute default.stray . parentRefs: . .*default.mian/,
      /^error . TrafficPolicy default.p . - office . /,
    ),
  );
});

test("rules that can never match are warnings, which fail only with --strict", async () => {
  const underscore = { ...m.rule("", "web"), matches: [{ headers: [{ name: "x_a", value: "1" }] }] };
  const tcp = (name: string) =>
    m.object("TCPRoute", name, {
      parentRefs: [{ name: "main", sectionName: "tcp" }],
      rules: [{ backendRefs: [{ name: "web", port: 80 }] }],
    });
  const manifests = [
    m.gateway("main", [
      m.http(80),
      m.http(80, { name: "own", hostname: "own.test" }),
      { name: "tcp", protocol: "TCP", port: 5432 },
    ]),
    m.service("web"),
    m.route("a", [m.rule("/a", "web"), m.rule("/a/b", "web"), pattern("/api/.*"), m.rule("/api", "web")]),
    m.route("b", [
      m.rule("/a/", "web"),
      m.rule("/api/v1", "web"),
      pattern("docs/.*"),
      underscore,
      { ...m.rule("", "web"), matches: [m.prefix("/a"), m.prefix("/z")] },
    ]),
    m.route("c", [m.rule("/c", "web")], {
      hostnames: ["own.test"],
      parentRefs: [{ name: "main", sectionName: "http" }],
    }),
    tcp("first"),
    tcp("second"),
  ];
  expect(await check(manifests)).toEqual({
    code: 0,
    findings: matching(
      /^warning . HTTPRoute default.b .*rules.0. can never match: HTTPRoute default.a, rule 0 goes first/,
      /rules.1. can never match: HTTPRoute default.a, rule 2 goes first/,
      /rules.2. can never match: .*begin with a slash/,
      /rules.3. can never match: .*underscore/,
      /HTTPRoute default.c .*belong to other listeners/,
      /TCPRoute default.second .*an older route/,
    ),
  });
  expect((await check(manifests, "--strict")).code).toBe(1);
});

test("a policy with no target and a certificate near its end are warnings", async () => {
  const inDays = (days: number) => selfSigned("a.test", undefined, new Date(Date.now() + days * 86_400_000));
  const manifests = [
    m.gateway("main", [m.https(443, ["soon", "later"])]),
    m.secret("soon", await inDays(29)),
    m.secret("later", await inDays(31)),
    m.trafficPolicy("p", "HTTPRoute/nothing", { compression: {} }),
    m.object("BackendTLSPolicy", "tls", {
      targetRefs: [{ group: "", kind: "Service", name: "nothing" }],
      validation: { hostname: "a.test", wellKnownCACertificates: "System" },
    }),
  ];
  expect(await check(manifests)).toEqual({
    code: 0,
    findings: matching(
      /^warning . Secret default.soon .*expires on/,
      /^warning . TrafficPolicy default.p . targetRefs: /,
      /^warning . BackendTLSPolicy default.tls . targetRefs: /,
    ),
  });
});

test("an application's routes are checked without their Gateway", async () => {
  const on = (sectionName: string) => ({ parentRefs: [{ name: "shared", namespace: "infra", sectionName }] });
  const { code, findings } = await check([
    m.service("web"),
    m.route("a", [m.rule("/", "web"), pattern("/(a")], on("https")),
    m.route("b", [m.rule("/", "web")], on("http")),
  ]);
  expect(code).toBe(1);
  expect(findings).toEqual(
    matching(/^warning . Gateway infra.shared is not in the files/, /^error . HTTPRoute default.a .*has the pattern/),
  );
});

test("users' text stays text in an annotation, and a pipe gets no colour", async () => {
  const stdin = toYaml([...BASE, m.route("a", [pattern("(100%\n::error::\u001b[2J")])]);
  const { stdout } = await postern(["check", "-", "-o", "github"], { stdin });
  expect(stdout.split("\n")).toEqual([
    expect.stringMatching(/^::error line=\d+,title=HTTPRoute default\/a::.*100%25/),
    "1 error",
    "",
  ]);
  const plain = await postern(["check", "-"], { stdin });
  expect(plain.stdout).toMatch(/^<stdin>:\d+: error: HTTPRoute default\/a: /);
  expect(stdout + plain.stdout).not.toContain("\u001b");
});

test("a size in nginx's spelling is refused with one that will do", async () => {
  const { findings } = await check([...BASE, m.trafficPolicy("p", "Gateway/main", { maxRequestSize: "8m" })]);
  expect(findings).toContainEqual(expect.stringMatching(/maxRequestSize: 8m . .*such as 512Ki, 8Mi/));
});

test("a folder with no manifest does not pass for sound", async () => {
  const { code, stdout } = await postern(["check", "--strict", ".ci"]);
  expect([code, stdout]).toEqual([1, expect.stringContaining("there is no .yaml")]);
});

test("over a cluster, what that cluster would refuse or ignore is an error, and so is harm to its other objects", async () => {
  const api = await forThisTest(startApiServer({ crds: "standard" }));
  const secure = m.gateway("main", [m.http(80), m.https(443, ["old"])]);
  await api.apply([
    m.gatewayClass("postern"),
    secure,
    m.gateway("stray", [m.http(80)], { gatewayClassName: "postren" }),
    m.secret("old", await selfSigned("a.test", undefined, new Date(Date.now() - 1000))),
    m.service("web"),
    m.route("live", [m.rule("/", "web")], { parentRefs: [{ name: "main", sectionName: "http" }] }),
  ]);
  const args = ["serve", "--proxies=none", "--xds-port=0", "--watch-namespaces=default"];
  const serve = await forThisTest(startPostern(args, { env: { KUBECONFIG: api.kubeconfig } }));
  await expect.poll(() => serve.logs("ready")).toHaveLength(1);
  const admin = `--admin=${serve.adminPort}`;

  const files = [
    m.gateway("main", [m.https(443, ["old"])]),
    m.gateway("typo", [m.http(80)], { gatewayClassName: "postren" }),
    m.route("sticky", [m.rule("/s", "web", { sessionPersistence: { type: "Cookie", cookie: {} } })]),
    m.route("team/unseen", [{}]),
  ];
  expect((await check(files, "--cluster", admin)).findings).toEqual(
    matching(
      /^error . HTTPRoute default.live . Once the files are applied: /,
      /^warning . Gateway default.typo is ignored/,
      /^warning . Gateway default.main .*Secret default.old expired/,
      /^error . Gateway default.typo . gatewayClassName: postren . there is no such class; use one of: postern/,
      /^error . HTTPRoute default.sticky . sessionPersistence: . .*standard ones/,
      /^error . HTTPRoute team.unseen . namespace: team . .*--watch-namespaces/,
    ),
  );
  const { stdout } = await postern(["status", admin]);
  expect(stdout).toContain("Gateway default/stray: spec.gatewayClassName names postren");
  expect(stdout).toContain("Secret default/old: Its certificate expired");
  expect(await postern(["check", "examples/shop", admin])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("--admin does nothing with files alone; add --cluster"),
  });
});

test("every problem is reported at its line, even those for which a status message has no room", async () => {
  const missing = (rule: number) =>
    Array.from({ length: 16 }, (_, index) => ({ name: `gone-${rule}-${index}`, port: 80 }));
  const rules = Array.from({ length: 8 }, (_, index) => ({
    ...m.rule(`/${index}`, "web"),
    backendRefs: missing(index),
  }));
  const { findings } = await check([...BASE, m.route("a", rules)]);
  expect(findings.join("").length).toBeGreaterThan(8000);
  expect(findings).toHaveLength(8 * 16);
  expect(findings.at(-1)).toMatch(
    /- name: gone-7-15 \| spec\.rules\[7\]\.backendRefs\[15\] names Service default\/gone-7-15/,
  );
});
