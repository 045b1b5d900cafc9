// What requests do, through a real Envoy that `postern run` started.
import { X509Certificate } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http2";
import type { AddressInfo } from "node:net";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { rsa, selfSigned } from "../support/certificates.ts";
import * as m from "../support/manifests.ts";
import { freePort } from "../support/ports.ts";
import { PATIENCE, type Postern, runManifests } from "../support/postern.ts";
import { host, openSocket, reach, send, startBackend } from "../support/traffic.ts";

const [port, tlsPort] = [await freePort(), await freePort()];
const names = ["a", "b", "c", "d", "e", "f"];
const backends = await Promise.all(names.map((name) => startBackend(name, name === "f" ? "2001:db8::10" : undefined)));
const h2c = createServer((request, response) => response.end(request.httpVersion));
await once(h2c.listen(0, "192.0.2.10"), "listening");

const to = (name: string, ...matches: object[]) => ({ matches, backendRefs: [{ name, port: 80 }] });
const on = (hostname: string, rules: object[], name = hostname) => m.route(name, rules, { hostnames: [hostname] });
const since = (year: number, route: m.Manifest) => ({
  ...route,
  metadata: { ...route.metadata, creationTimestamp: `${year}-01-01T00:00:00Z` },
});
const replacePrefix = (replacePrefixMatch: string) => ({ type: "ReplacePrefixMatch", replacePrefixMatch });
const replaceFull = (replaceFullPath: string) => ({ type: "ReplaceFullPath", replaceFullPath });

// The table in the specification of ReplacePrefixMatch, and then the cases that it leaves out.
const REWRITES = [
  ["/foo/bar", "/foo", "/xyz", "/xyz/bar"],
  ["/foo/bar", "/foo", "/xyz/", "/xyz/bar"],
  ["/foo/bar", "/foo/", "/xyz", "/xyz/bar"],
  ["/foo/bar", "/foo/", "/xyz/", "/xyz/bar"],
  ["/foo", "/foo", "/xyz", "/xyz"],
  ["/foo/", "/foo", "/xyz", "/xyz/"],
  ["/foo/bar", "/foo", "", "/bar"],
  ["/foo/", "/foo", "", "/"],
  ["/foo", "/foo", "", "/"],
  ["/foo/", "/foo", "/", "/"],
  ["/foo", "/foo", "/", "/"],
  ["/bar?q=1", "/", "/xyz", "/xyz/bar?q=1"],
  ["/bar", "/", "/", "/bar"],
  ["/a+(b)/c?q=/1", "/a+(b)", "/", "/c?q=/1"],
] as const;

const REDIRECTS = [
  [{}, 302, `http://HOST:${port}/old/x?q=1`],
  [{ scheme: "https", hostname: "example.org", statusCode: 301 }, 301, "https://example.org/old/x?q=1"],
  [{ scheme: "https", statusCode: 308 }, 308, "https://HOST/old/x?q=1"],
  [{ port: 8443, statusCode: 303 }, 303, "http://HOST:8443/old/x?q=1"],
  [
    { hostname: "example.org", port: 80, path: replaceFull("/new"), statusCode: 307 },
    307,
    "http://example.org/new?q=1",
  ],
  [{ hostname: "example.org", path: replacePrefix("/new") }, 302, `http://example.org:${port}/new/x?q=1`],
  [{ hostname: "example.org", path: replacePrefix("/") }, 302, `http://example.org:${port}/x?q=1`],
] as const;

const own = await selfSigned("own.tls.test", rsa(2048));
const manifests = [
  m.gateway("main", [
    m.http(port),
    m.http(port, { name: "isolated", hostname: "*.isolated.test" }),
    m.https(tlsPort, ["wild", "missing"], { hostname: "*.tls.test" }),
    { name: "raw", protocol: "TLS", port: tlsPort, hostname: "raw.tls.test", tls: { mode: "Passthrough" } },
    m.https(tlsPort, ["own"], { name: "own", hostname: "own.tls.test" }),
    m.https(tlsPort, ["mismatched"], { name: "broken", hostname: "broken.test" }),
  ]),
  m.secret("wild", await selfSigned("*.tls.test")),
  m.secret("own", own),
  m.secret("mismatched", { ...(await selfSigned("broken.test")), key: (await selfSigned("other.test")).key }),
  ...names.flatMap((name, index) => m.backedService(name, backends[index]!)),
  m.service("empty"),
  m.service("h2c", { appProtocol: "kubernetes.io/h2c" }),
  m.slice("h2c", { address: "192.0.2.10", port: (h2c.address() as AddressInfo).port }),

  on("match.test", [
    to("a", m.prefix("/")),
    to("b", m.prefix("/api/")),
    to(
      "c",
      { path: { type: "Exact", value: "/api/v1" } },
      { path: { type: "RegularExpression", value: "/api/[^/]{1,64}/id" } },
    ),
    to("d", { ...m.prefix("/api"), queryParams: [{ name: "q", type: "RegularExpression", value: "[0-9]+" }] }),
    to("e", {
      ...m.prefix("/api"),
      headers: [
        { name: "Version", value: "2" },
        { name: "version", value: "ignored" },
      ],
    }),
    to("f", { ...m.prefix("/api"), method: "POST" }),
  ]),
  since(
    2021,
    on("tie.test", [to("a", m.prefix("/")), to("c", m.prefix("/rule")), to("d", m.prefix("/rule"))], "a-young"),
  ),
  since(2020, on("tie.test", [to("b", m.prefix("/"))], "b-old")),
  on("root.test", [to("a", m.prefix("/")), to("b", { path: { type: "Exact", value: "/" } })]),
  on("escape.test", [m.rule("/%7Euser", "a")]),
  m.route("hostless", [to("e", m.prefix("/everywhere"))], { parentRefs: [{ name: "main", sectionName: "http" }] }),
  on("*.hosts.test", [to("a", m.prefix("/wild")), to("a", m.prefix("/both/longer"))], "wild"),
  on("www.hosts.test", [to("b", m.prefix("/both"))]),
  m.route("tls", [to("a", m.prefix("/"))], { parentRefs: [{ name: "main", sectionName: "https" }] }),
  m.route("tls-own", [to("b", m.prefix("/"))], { parentRefs: [{ name: "main", sectionName: "own" }] }),

  on("backends.test", [
    {
      matches: [m.prefix("/split")],
      backendRefs: [
        { name: "a", port: 80, weight: 3 },
        { name: "missing", port: 80 },
        { name: "b", port: 80, weight: 0 },
      ],
    },
    { matches: [m.prefix("/zero")], backendRefs: [{ name: "a", port: 80, weight: 0 }] },
    m.rule("/missing", "missing"),
    m.rule("/empty", "empty"),
    m.rule("/h2c", "h2c"),
    m.rule("/refused", "a", {
      filters: [{ type: "ExtensionRef", extensionRef: { group: "example.com", kind: "Auth", name: "x" } }],
    }),
    to("b", { path: { type: "RegularExpression", value: "*bad" } }),
    m.rule("/", "c"),
  ]),
  on("filters.test", [
    m.rule("/", "a", {
      filters: [
        {
          type: "RequestHeaderModifier",
          requestHeaderModifier: {
            set: [{ name: "X-Set", value: "100% %REQ(x)%" }],
            add: [{ name: "X-Add", value: "2" }],
            remove: ["X-Remove"],
          },
        },
        {
          type: "ResponseHeaderModifier",
          responseHeaderModifier: { set: [{ name: "X-Reply", value: "yes" }], remove: ["X-From-Backend"] },
        },
        { type: "URLRewrite", urlRewrite: { hostname: "inner.test", path: replaceFull("/full/$1%20") } },
      ],
    }),
  ]),
  ...REWRITES.map(([, match, replacement], index) =>
    on(`rewrite-${index}.test`, [
      m.rule(match, "a", { filters: [{ type: "URLRewrite", urlRewrite: { path: replacePrefix(replacement) } }] }),
    ]),
  ),
  ...REDIRECTS.map(([requestRedirect], index) =>
    on(`redirect-${index}.test`, [
      { matches: [m.prefix("/old")], filters: [{ type: "RequestRedirect", requestRedirect }] },
    ]),
  ),
];

afterAll(() => {
  for (const backend of backends) backend.stop();
  h2c.close();
});

describe.each(["delta", "sotw"])("over %s", (protocol) => {
  let postern: Postern;
  beforeAll(async () => {
    postern = await runManifests(manifests, [`--xds-protocol=${protocol}`]);
    await vi.waitFor(() => expect(postern.summary()).toMatch(/own .* ready/), PATIENCE);
  });
  afterAll(() => postern.stop());

  test("the metrics say when a certificate expires", async () => {
    const expected = Date.parse(new X509Certificate(own.cert).validTo) / 1000;
    expect(await postern.metric('postern_certificate_expiry_timestamp_seconds{secret="default/own"}')).toBe(expected);
  });

  test("Envoy rejected nothing", async () => {
    expect(await postern.metric("postern_xds_nacks_total")).toBe(0);
    expect(postern.logs("Envoy wrote to its log")).toEqual([]);
  });

  test.each([
    ["GET", "/apis", {}, "a"],
    ["GET", "/API", {}, "a"],
    ["GET", "/api", {}, "b"],
    ["GET", "/api/v1/", {}, "b"],
    ["GET", "/x//../../api", {}, "b"],
    ["POST", "/api/v1", {}, "c"],
    ["GET", "/api/x/id?q=1", {}, "c"],
    ["GET", "/api?q=1", {}, "d"],
    ["GET", "/api?q=1x", {}, "b"],
    ["GET", "/api?q=1", { version: "2" }, "e"],
    ["POST", "/api?q=1", { version: "2" }, "f"],
  ])("%s %s with %j goes to %s", async (method, path, headers, backend) => {
    expect(await reach(port, path, { method, headers: { host: "match.test", ...headers } })).toBe(backend);
  });

  test.each([
    ["tie.test", "/", "b"],
    ["tie.test", "/rule", "c"],
    ["www.hosts.test", "/both/longer", "b"],
    ["www.hosts.test", "/wild", "a"],
    ["www.hosts.test", "/everywhere", "e"],
    ["a.b.hosts.test", "/both/longer", "a"],
    ["hosts.test", "/wild", 404],
    ["x.isolated.test", "/everywhere", 404],
    ["backends.test", "/missing", 500],
    ["backends.test", "/zero", 500],
    ["backends.test", "/empty", 503],
    ["backends.test", "/refused", 500],
    ["backends.test", "/other", "c"],
  ])("%s%s gives %s", async (hostname, path, expected) => {
    expect(await reach(port, path, host(hostname))).toBe(expected);
  });

  test("an empty segment is part of a path, so // is not the exact path /", async () => {
    for (const path of ["/", "/.?q"]) expect(await reach(port, path, host("root.test")), path).toBe("b");
    for (const path of ["//", "//x"]) expect(await reach(port, path, host("root.test")), path).toBe("a");
  });

  test("any line of a repeated header matches, but only the first of a repeated query parameter", async () => {
    const versions = (version: string[]) => reach(port, "/api", { headers: { host: "match.test", version } });
    expect([await versions(["1", "2"]), await versions(["1,2"])]).toEqual(["e", "b"]);
    const query = (text: string) => reach(port, `/api?${text}`, host("match.test"));
    expect([await query("q=1&q=x"), await query("q=x&q=1")]).toEqual(["d", "b"]);
  });

  test("a Host that belongs to a TLS listener gets 421 from a wider HTTPS listener", async () => {
    expect(await reach(tlsPort, "/", { servername: "x.tls.test", ...host("raw.tls.test") })).toBe(421);
  });

  test("a missing backend gives 500 for its share, and a weight of 0 gets nothing", async () => {
    const results: unknown[] = [];
    for (let count = 0; count < 600; count++) results.push(await reach(port, "/split", host("backends.test")));
    expect(new Set(results)).toEqual(new Set(["a", 500]));
    // A quarter, give or take seven standard deviations.
    expect(Math.abs(results.filter((each) => each === 500).length - 150)).toBeLessThan(75);
  });

  test("a backend gets HTTP/2 if its port asks for it, and WebSockets pass", async () => {
    expect((await send(port, "/h2c", host("backends.test"))).body).toBe("2.0");
    const socket = await openSocket(port, "/everywhere");
    expect(await socket.echoes()).toBe(true);
    socket.close();
  });

  test("headers are set, added and removed, and their values stay text", async () => {
    const reply = await send(port, "/x?q=1", {
      headers: { host: "filters.test", "x-set": "1", "x-add": "1", "x-remove": "1" },
    });
    expect(reply.seen).toMatchObject({
      url: "/full/$1%20?q=1",
      headers: { host: "inner.test", "x-set": "100% %REQ(x)%", "x-add": "1, 2" },
    });
    expect(reply.seen?.headers).not.toHaveProperty("x-remove");
    expect([reply.headers["x-reply"], reply.headers["x-from-backend"]]).toEqual(["yes", undefined]);
  });

  test.for(REWRITES.map((row, index) => [...row, index] as const))(
    "%s, with %s replaced by %j, becomes %s",
    async ([path, , , expected, index]) => {
      expect((await send(port, path, host(`rewrite-${index}.test`))).seen?.url).toBe(expected);
    },
  );

  test.for(REDIRECTS.map((row, index) => [...row, index] as const))(
    "the redirect %j gives %s",
    async ([, status, location, index]) => {
      const hostname = `redirect-${index}.test`;
      const reply = await send(port, "/old/x?q=1", host(`${hostname}:${port}`));
      expect([reply.status, reply.headers.location]).toEqual([status, location.replace("HOST", hostname)]);
    },
  );

  test("a redirect leaves a well-known port out if the Host has none", async () => {
    expect((await send(port, "/old", host("redirect-2.test"))).headers.location).toBe("https://redirect-2.test/old");
  });

  test("a needless escape in a match is decoded, and an offer to upgrade to TLS is ignored", async () => {
    expect([
      await reach(port, "/~user", host("escape.test")),
      await reach(port, "/%7euser", host("escape.test")),
    ]).toEqual(["a", "a"]);
    expect(await reach(port, "/", { headers: { host: "match.test", connection: "upgrade", upgrade: "TLS/1.2" } })).toBe(
      "a",
    );
  });

  test.each([
    ["x.tls.test", "y.tls.test", "DNS:*.tls.test", "a"],
    ["own.tls.test", "own.tls.test", "DNS:own.tls.test", "b"],
    ["x.tls.test", "own.tls.test", "DNS:*.tls.test", 421],
    ["own.tls.test", "x.tls.test", "DNS:own.tls.test", 421],
    ["x.tls.test", "nobody.test", "DNS:*.tls.test", 404],
    ["broken.test", "broken.test", undefined, 0],
  ])("SNI %s with Host %s gets the certificate %s and %s", async (servername, hostname, certificate, expected) => {
    const reply = await send(tlsPort, "/", { servername, ...host(hostname) });
    expect([reply.certificate, reply.backend ?? reply.status]).toEqual([certificate, expected]);
  });
});
