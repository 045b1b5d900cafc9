// What users write reaches requests, responses, logs and stats as it was written, or is refused for its own rule alone.
import { X509Certificate } from "node:crypto";
import { afterAll, describe, expect, test } from "vitest";
import { PAIRS, toPem } from "../support/awkward/pem.ts";
import { startRig } from "../support/awkward/rig.ts";
import { selfSigned } from "../support/certificates.ts";
import * as m from "../support/manifests.ts";
import { host, reach, send } from "../support/traffic.ts";

const rig = await startRig();
const { pipeline, ports } = rig;
afterAll(() => rig.stop());

const HOST = host("text.test");

/** Fails if Envoy rejects anything, or the bystander stops serving or updating. */
async function apply(...manifests: m.Manifest[]) {
  pipeline.change(manifests);
  expect(await rig.settle()).toEqual([]);
}

const web = (...rules: object[]) => m.route("web", rules, { hostnames: ["text.test"] });
const filtered = (path: string, ...filters: object[]) => m.rule(path, "backend", { filters });
const onRequest = (requestHeaderModifier: object) => ({ type: "RequestHeaderModifier", requestHeaderModifier });
const onResponse = (responseHeaderModifier: object) => ({ type: "ResponseHeaderModifier", responseHeaderModifier });
const matching = (value: string) =>
  m.rule("", "backend", { matches: [{ path: { type: "RegularExpression", value } }] });
const condition = (type: string) =>
  pipeline.statuses.HTTPRoute.get("default/web")?.parents[0]?.conditions.find((each) => each.type === type);

/** Only the standard CRDs let such a value through, and file mode checks against the experimental ones. */
async function applyWithValue(route: m.Manifest, value: string) {
  pipeline.change([route]);
  const admitted = JSON.stringify(pipeline.provider.table.httpRoutes.get("default/web"));
  pipeline.provider.put("HTTPRoute", JSON.parse(admitted.replaceAll('"VALUE"', () => JSON.stringify(value))));
  await apply();
}

describe("text stays text", () => {
  const entry = [{ name: "x-%s", value: "VALUE" }];

  test.each([
    "100%",
    "%",
    "%%",
    "%%%",
    "%REQ(host)%",
    "%START_TIME",
    "%NO_SUCH_COMMAND%",
    "%".repeat(4096),
    String.raw`"a" \1 \n $1 {{a}} .*`,
    "__proto__",
    "a\tb",
    "é 日本",
    "😀".repeat(1000),
  ])("in header value %#, both ways", async (value) => {
    await applyWithValue(web(filtered("/", onRequest({ set: entry }), onResponse({ add: entry }))), value);
    const { seen, headers } = await send(ports.HTTP, "/", HOST);
    const bytes = Buffer.from(value).toString("latin1");
    expect([seen?.headers["x-%s"], headers["x-%s"]]).toEqual([bytes, bytes]);
  });

  test("in an exact match on a header or a query parameter", async () => {
    const exact = [{ name: "a.*", value: ".*%25$" }];
    await apply(web(m.rule("", "backend", { matches: [{ headers: exact }, { queryParams: exact }] })));
    const withHeader = (value: string) => reach(ports.HTTP, "/", { headers: { host: "text.test", "a.*": value } });
    expect([await withHeader(".*%25$"), await withHeader("a%25")]).toEqual(["backend", 404]);
    expect([await reach(ports.HTTP, "/?a.*=.*%25$", HOST), await reach(ports.HTTP, "/?ab=a%25", HOST)]).toEqual([
      "backend",
      404,
    ]);
  });

  const PATHS = [
    "/a.*",
    "/(a)+$",
    "/$1&$'",
    "/%25REQ(host)%25",
    "/%5CE.*",
    "/a;b=c,d:@!",
    "/__proto__",
    `/${"*".repeat(1023)}`,
  ];
  const byPrefix = (replacePrefixMatch: string) => ({ path: { type: "ReplacePrefixMatch", replacePrefixMatch } });
  const inFull = (replaceFullPath: string) => ({ path: { type: "ReplaceFullPath", replaceFullPath } });

  test.each(PATHS)("in path %#, as a prefix that is matched and cut off", async (path) => {
    await apply(web(filtered(path, { type: "URLRewrite", urlRewrite: byPrefix("/") })));
    expect((await send(ports.HTTP, `${path}/rest`, HOST)).seen?.url).toBe("/rest");
    expect(await reach(ports.HTTP, "/aa/rest", HOST)).toBe(404);
  });

  test.each(PATHS)("in path %#, as the target of a rewrite or a redirect", async (path) => {
    const redirect = (from: string, to: object) => ({
      matches: [m.prefix(from)],
      filters: [{ type: "RequestRedirect", requestRedirect: { hostname: "0.constructor", port: 80, ...to } }],
    });
    await apply(
      web(
        filtered("/a", { type: "URLRewrite", urlRewrite: { hostname: "0.constructor", ...inFull(path) } }),
        filtered("/b", { type: "URLRewrite", urlRewrite: byPrefix(path) }),
        redirect("/c", inFull(path)),
        redirect("/d", byPrefix(path)),
      ),
    );
    const [a, b, c, d] = await Promise.all(["a", "b", "c", "d"].map((each) => send(ports.HTTP, `/${each}/rest`, HOST)));
    expect([a?.seen?.headers.host, a?.seen?.url, b?.seen?.url]).toEqual(["0.constructor", path, `${path}/rest`]);
    expect([c?.headers.location, d?.headers.location]).toEqual([
      `http://0.constructor${path}`,
      `http://0.constructor${path}/rest`,
    ]);
  });

  test("in hostnames and CORS origins, where a dot is a dot", async () => {
    const cors = { type: "CORS", cors: { allowOrigins: ["https://*.a.test"] } };
    const hostnames = ["a.b", "*.c.d", "constructor", "192.0.2.1", `${"a.".repeat(126)}a`];
    await apply(m.route("web", [filtered("/", cors)], { hostnames }));
    for (const name of hostnames) expect(await reach(ports.HTTP, "/", host(name.replace("*", "x")))).toBe("backend");
    for (const name of ["a_b", "a-b", "x.c-d", "tostring"]) expect(await reach(ports.HTTP, "/", host(name))).toBe(404);
    const allowed = async (origin: string) =>
      (await send(ports.HTTP, "/", { headers: { host: "a.b", origin } })).headers["access-control-allow-origin"];
    expect([await allowed("https://x.a.test"), await allowed("https://x.a-test")]).toEqual([
      "https://x.a.test",
      undefined,
    ]);
  });

  test("in the names that logs and stats give", async () => {
    const name = "a.route.upstream-rq";
    expect(await rig.admin("/stats/prometheus")).not.toContain("envoy_vhost_route");
    await apply(
      m.proxyConfig("all", { accessLog: { enabled: true }, metrics: { perRoute: true } }),
      m.gateway("main", [m.http(ports.HTTP)], { infrastructure: m.parametersRef("all") }),
      m.route(name, [m.rule("/", "backend", { name: "rule.1" })], { hostnames: ["a.route.test"] }),
    );
    const agent = String.raw`"a" \ %REQ(host)%`;
    await expect
      .poll(async () => {
        await send(ports.HTTP, '/"%25', { headers: { host: "a.route.test", "user-agent": agent } });
        return rig.accessLog.map((line) => JSON.parse(line)).find(({ host }) => host === "a.route.test");
      })
      .toMatchObject({ route: `HTTPRoute/default/${name}/rule.1`, backend: "default/backend/80", user_agent: agent });
    const series = (await rig.admin("/stats/prometheus?usedonly&filter=^vhost.*upstream_rq_total"))
      .split("\n")
      .filter((line) => line.includes("upstream-rq"));
    expect(series).toEqual([expect.stringMatching(/^envoy_vhost_route_upstream_rq_total\{/)]);
    for (const label of ['route_namespace="default"', `route_name="${name}"`, 'route_rule="rule.1"'])
      expect(series[0]).toContain(label);
  });
});

describe("what cannot be served fails alone", () => {
  const sibling = m.rule("/sibling", "backend");

  async function expectOnlyTheFirstRuleRefused(status: number) {
    expect([await reach(ports.HTTP, "/bad", HOST), await reach(ports.HTTP, "/sibling", HOST)]).toEqual([
      status,
      "backend",
    ]);
    expect(condition("PartiallyInvalid")?.message).toContain("spec.rules[0]");
  }

  test.each(["*.foo.bar.com", "/(?=a)bad", String.raw`/(b)\1`, "/(bad){400}"])(
    "the pattern %s is refused for its own rule",
    async (value) => {
      await apply(web(matching(value), sibling));
      await expectOnlyTheFirstRuleRefused(404);
    },
  );

  test("a pattern above Envoy's default size is served, up to Postern's own limit", async () => {
    await apply(web(matching(String.raw`/api/v1/[\w]{32}/items/[\w]{32}`), matching("/[^/]{990}")));
    expect(await reach(ports.HTTP, `/api/v1/${"a".repeat(32)}/items/${"b".repeat(32)}`, HOST)).toBe("backend");
    expect(await reach(ports.HTTP, `/${"a".repeat(990)}`, HOST)).toBe("backend");
  });

  test.each([
    ["Host", { add: [{ name: "Host", value: "a" }] }],
    ["a pseudo-header", { remove: [":path"] }],
    ["the length of the body", { set: [{ name: "Content-Length", value: "5" }] }],
    ["the framing of the body", { add: [{ name: "Transfer-Encoding", value: "chunked" }] }],
  ])("a change of %s is refused for its own rule", async (_, modifier) => {
    await apply(web(filtered("/bad", onRequest(modifier)), sibling));
    await expectOnlyTheFirstRuleRefused(500);
  });

  test.each(["a\r\nb: c", "a\0", '%DYNAMIC_METADATA(["a","b"])%'])(
    "the header value %j is refused for its own rule",
    async (value) => {
      await applyWithValue(web(filtered("/bad", onResponse({ set: [{ name: "a", value: "VALUE" }] })), sibling), value);
      await expectOnlyTheFirstRuleRefused(500);
    },
  );

  test("a list of an authorization server's headers that is too long is refused for its own rule", async () => {
    const listing = (length: number) => ({
      type: "ExternalAuth",
      externalAuth: {
        protocol: "HTTP",
        backendRef: { name: "backend", port: 80 },
        http: { allowedResponseHeaders: ["%".repeat(length)] },
      },
    });
    await apply(web(filtered("/bad", listing(8_001)), filtered("/longest", listing(8_000)), sibling));
    await expectOnlyTheFirstRuleRefused(500);
    expect(await reach(ports.HTTP, "/longest", HOST)).toBe("backend");
  });

  test("an unknown ExtensionRef fails its own rule", async () => {
    const extensionRef = { group: "example.com", kind: "Auth", name: "missing" };
    await apply(web(filtered("/bad", { type: "ExtensionRef", extensionRef }), sibling));
    await expectOnlyTheFirstRuleRefused(500);
  });

  test("a rule whose weights are all 0 answers 500", async () => {
    const backendRefs = ["backend", "backend"].map((name) => ({ name, port: 80, weight: 0 }));
    await apply(web(m.rule("/zero", "", { backendRefs }), sibling));
    expect([await reach(ports.HTTP, "/zero", HOST), await reach(ports.HTTP, "/sibling", HOST)]).toEqual([
      500,
      "backend",
    ]);
  });

  const [good, expired] = PAIRS;
  const tls = (servername: string) => reach(ports.HTTPS, "/", { servername, ...host(servername) });
  const listeners = (own: string[], spec?: object) => [
    m.gateway(
      "main",
      [
        m.http(ports.HTTP),
        m.https(ports.HTTPS, own, { name: "own", hostname: "own.test" }),
        m.https(ports.HTTPS, ["good"]),
      ],
      spec,
    ),
    m.secret("good", good),
    m.route("tls", [m.rule("/", "backend")], { hostnames: ["own.test", "other.test"] }),
  ];

  /** The certificate with some bytes replaced, both given in hexadecimal. */
  function changed(from: string, to: string): string {
    const hex = good.der.toString("hex");
    expect(hex).toContain(from);
    return toPem(Buffer.from(hex.replace(from, to), "hex"));
  }
  const hex = (text: string) => Buffer.from(text).toString("hex");
  const MALFORMED = [
    ["an unknown version", "a003020102", "a003020103"],
    ["extensions in version 1", "a003020102", "a003020100"],
    ["a thirteenth month", hex("200101000000Z"), hex("201301000000Z")],
    ["a time with no zone", hex("200101000000Z"), hex("2001010000000")],
    ["a name that has no character", `1306${hex("a.test")}`, "1e0600610061ffff"],
  ] as const;

  /** Changes the bytes before a key whose last bit is 0, which OpenSSL then still takes for the same key. */
  async function withKeyHeader(header: string) {
    const pairs = await Promise.all(Array.from({ length: 40 }, () => selfSigned("a.test")));
    const hexOf = (cert: string) => new X509Certificate(cert).raw.toString("hex");
    const { cert, key } = pairs.find((pair) => /03420004.{127}[02468ace]/.test(hexOf(pair.cert)))!;
    return { cert: toPem(Buffer.from(hexOf(cert).replace("03420004", header), "hex")), key };
  }

  test.each([
    ["a key with an unused bit", () => withKeyHeader("03420104")],
    ["a key in hybrid form", () => withKeyHeader("03420006")],
    ["a new key with the old certificate", () => ({ cert: good.cert, key: expired.key })],
    ["stray bits in its key usage", () => ({ cert: changed("03020780", "03020781"), key: good.key })],
    ...MALFORMED.flatMap(([name, from, to]) => [
      [name, () => ({ cert: changed(from, to), key: good.key })] as const,
      [`${name} in its chain`, () => ({ cert: good.cert + changed(from, to), key: good.key })] as const,
    ]),
  ])("a Secret with %s takes TLS from its own listener only", async (_, pair) => {
    await apply(...listeners(["own"]), m.secret("own", await pair()));
    await expect.poll(() => tls("own.test")).toBe(0);
    expect(await tls("other.test")).toBe("backend");
    expect(pipeline.statuses.Gateway.get("default/main")?.listeners[1]?.conditions).toContainEqual(
      expect.objectContaining({ reason: "InvalidCertificateRef" }),
    );
  });

  test.each([...MALFORMED, ["a key with broken text for parameters", "06082a8648ce3d030107", "0c082a8648ce3d030107"]])(
    "a CA with %s is left out, and the other is used",
    async (_, from, to) => {
      const caCertificateRefs = ["bad", "good"].map((name) => ({ group: "", kind: "ConfigMap", name }));
      const validation = { caCertificateRefs, mode: "AllowInsecureFallback" };
      await apply(
        ...listeners(["good"], { tls: { frontend: { default: { validation } } } }),
        m.authority("bad", changed(from, to)),
        m.authority("good", good.cert),
      );
      expect(await tls("own.test")).toBe("backend");
      expect(JSON.stringify(pipeline.statuses.Gateway.get("default/main"))).toContain("ConfigMap default/bad");
    },
  );

  test("an expired certificate is served with its chain", async () => {
    await apply(...listeners(["own"]), m.secret("own", { cert: expired.cert + good.cert, key: expired.key }));
    await expect.poll(() => tls("own.test")).toBe("backend");
  });

  test("a listener with one Secret missing serves the other, and names the missing one", async () => {
    await apply(...listeners(["missing", "good"]));
    expect(await tls("own.test")).toBe("backend");
    expect(pipeline.statuses.Gateway.get("default/main")?.listeners[1]?.conditions).toContainEqual(
      expect.objectContaining({
        type: "ResolvedRefs",
        status: "False",
        message: expect.stringContaining("default/missing"),
      }),
    );
  });
});
