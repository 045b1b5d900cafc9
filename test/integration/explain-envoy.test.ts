// Holds `postern explain` against Envoy on what rules do: rewrites, redirects, weights, policies and odd paths.
// routing-reference.test.ts does the same for which rule takes a request.
import { METHODS } from "node:http";
import { connect } from "node:net";
import { afterAll, expect, test } from "vitest";
import { replicaAt } from "../../internal/admin/client.ts";
import type { Explanation } from "../../internal/inspect/explain/explain.ts";
import { dice } from "../routing/generator.ts";
import { selfSigned } from "../support/certificates.ts";
import * as m from "../support/manifests.ts";
import { freePort } from "../support/ports.ts";
import { forThisTest, runManifests } from "../support/postern.ts";
import { type Reply, send, startBackend } from "../support/traffic.ts";

const backends = { a: await startBackend("a"), b: await startBackend("b") };
afterAll(() => Object.values(backends).forEach((each) => each.stop()));
const SECRETS = [
  m.secret("wild", await selfSigned("*.test")),
  m.secret("exact", await selfSigned("h1.test")),
  m.secret("other", await selfSigned("other.example")),
  m.opaqueSecret("keys", { "api-keys": "ci:right" }),
];

const HOSTS = ["h0.test", "h1.test", "h2.test", "h3.test", "h4.test", "h5.test"];
const PREFIXES = ["/", "/a", "/a/b", "/c/"];
const ENDS = [
  "",
  "",
  "/",
  "/x",
  "/x/y/",
  "//x",
  "//b",
  "%2fb//x",
  "/..%2Fx",
  "/../x",
  "/.;p/x",
  "/x/..;p",
  ";p",
  "%2Fx",
  "/%7e%41%3f",
  "\\x",
  '/"<>^`{|}',
  "/[]!$&'()*+,=:@",
  "/%",
  "/%zz",
  "/%c3%a9",
];
const PATHS = [
  ...["/", "/n", "/n/", ""].map((replacePrefixMatch) => ({ type: "ReplacePrefixMatch", replacePrefixMatch })),
  { type: "ReplaceFullPath", replaceFullPath: "/full" },
  undefined,
];
const POLICIES = [
  { ip: { allow: ["127.0.0.2"] } },
  { ip: { deny: ["127.0.0.2/31"] }, exemptPaths: ["/a"] },
  { apiKeys: { secretRef: { name: "keys" } } },
  { apiKeys: { secretRef: { name: "missing" } } },
  { respond: { statusCode: 418 } },
  { rewrite: { pattern: "^/a(/b)?/([^/]*)", replacement: "/r/$2$1" } },
  { httpsRedirect: {} },
  { maxRequestSize: 2 },
  { requestHeaders: { set: [{ name: "x-set", value: "policy" }], remove: ["x-gone"] } },
  { slashes: { repeated: "Merge", escaped: "Reject" } },
  { slashes: { escaped: "Decode" } },
];

function generate(seed: number, plain: number, secure: number) {
  const { pick, chance, some } = dice(seed);
  const rewrite = () => ({
    type: "URLRewrite",
    urlRewrite: { hostname: pick(["inner.test", undefined]), path: pick(PATHS) },
  });
  const redirect = () => ({
    type: "RequestRedirect",
    requestRedirect: {
      scheme: pick(["http", "https", undefined]),
      hostname: pick(["to.test", undefined]),
      port: pick([80, 443, 8080, undefined]),
      statusCode: pick([301, 302]),
      path: pick(PATHS),
    },
  });
  const header = () => ({
    type: "RequestHeaderModifier",
    requestHeaderModifier: { set: [{ name: "x-set", value: pick(["1", "2"]) }] },
  });
  const cors = { type: "CORS", cors: { allowOrigins: ["*"] } };

  function rule(prefix: string, index: number) {
    const hops = {
      name: "x-forwarded-for",
      type: "RegularExpression",
      value: pick(["[^,]+", "192.0.2.1,[^ ,]+", "192.0.2.1"]),
    };
    const start = { name: `r${index}`, matches: [{ ...m.prefix(prefix), headers: chance(0.1) ? [hops] : [] }] };
    if (chance(0.25)) return { ...start, filters: [redirect()] };
    const backendRefs = some(["a", "a", "b", "b", "empty", "missing"], [0, 1, 1, 1, 2, 2]).map((name) => ({
      name,
      port: 80,
      weight: pick([0, 1, 1, 1, 3]),
      filters: chance(0.2) ? [header()] : [],
    }));
    return { ...start, backendRefs, filters: some([rewrite(), header(), cors], [0, 1, 2]) };
  }

  const targets = [
    "Gateway/main",
    ...HOSTS.flatMap((_, index) => [`HTTPRoute/h${index}`, `HTTPRoute/h${index}/r0`, `HTTPRoute/h${index}/r1`]),
  ];
  const manifests = [
    m.proxyConfig("settings", {
      http: {
        escapedSlashes: ["Auto", "Decode", "Reject", "Keep"][seed % 4],
        repeatedSlashes: seed % 3 ? "Keep" : "Merge",
      },
    }),
    m.gateway("main", [m.http(plain), m.https(secure, ["other", "wild", "exact"])], {
      infrastructure: m.parametersRef("settings"),
    }),
    ...SECRETS,
    ...Object.entries(backends).flatMap(([name, target]) => m.backedService(name, target)),
    m.service("empty"),
    ...HOSTS.map((host, index) => m.route(`h${index}`, some(PREFIXES, [2, 3, 4]).map(rule), { hostnames: [host] })),
    ...some(targets.slice(1), [8]).map((target, index) => m.trafficPolicy(`p${index}`, target, pick(POLICIES))),
    m.trafficPolicy("wide", targets[0], [POLICIES[1], POLICIES[6], POLICIES[7], POLICIES[8]][(seed >> 1) % 4]),
  ];

  function nextRequest() {
    const [server, isSecure] = [pick([...HOSTS, "none.test", "none.example"]), chance(0.5)];
    const port = isSecure ? secure : plain;
    const extras = some(
      [
        ["x-api-key", "right"],
        ["x-gone", "1"],
        ["x-forwarded-for", "192.0.2.1"],
        ["x-set", "client"],
      ],
      [0, 1, 2],
    );
    const [method, more, body] = pick<[string, object, string?]>([
      ...Array.from({ length: 5 }, (): [string, object] => ["GET", {}]),
      ["GET", { connection: "keep-alive, Upgrade", upgrade: pick(["spdy/3.1", "h2c", "TLS/1.3"]) }],
      [
        pick([...METHODS.filter((each) => each !== "CONNECT" && each !== "HEAD"), "M-SEARCH", "M-SEARCH", "QUERY"]),
        { "content-length": "0" },
      ],
      ["POST", { "content-length": "3" }, "abc"],
      ["POST", { "content-length": "3" }, "abc"],
      ["OPTIONS", { origin: "https://o.test", "access-control-request-method": "GET" }],
    ]);
    const path = pick(PREFIXES) + pick(ENDS) + pick(["", "", "?q=/a/../%2F;"]);
    const headers = { host: server + pick(["", `:${port}`]), ...Object.fromEntries(extras), ...more };
    return { server, isSecure, port, path, method, headers, body, from: pick(["127.0.0.1", "127.0.0.2"]) };
  }
  return { manifests, nextRequest };
}

/** Each thing that could be seen if the explanation is right. */
function expectedOf({ checks, outcomes }: Explanation, sent: Record<string, string>) {
  const refusal = checks.find(({ result }) => result === "refuses");
  const possible = checks.flatMap(({ result, status }) => (result === "depends" && status ? { status } : []));
  if (refusal) return [...possible, { status: refusal.status }];
  const passed = outcomes.map(({ status, location, backend, forwarded }) => {
    if (!forwarded) return { status, location };
    const headers: Record<string, string | undefined> = { ...sent };
    for (const [, name, value] of forwarded.headers.map((line) => /^\w+ ([^:]+)(?:: (.*))?$/.exec(line)!))
      headers[name] = value;
    const [, name] = /default\/(\w+)/.exec(backend!.name)!;
    return {
      backend: name,
      path: forwarded.path,
      host: forwarded.host,
      set: headers["x-set"],
      gone: headers["x-gone"],
    };
  });
  return [...possible, ...passed];
}

function seenIn({ status, headers: { location }, backend, seen }: Reply) {
  if (!seen) return { status, location };
  return { backend, path: seen.url, host: seen.headers.host, set: seen.headers["x-set"], gone: seen.headers["x-gone"] };
}

const statuses = new Set<unknown>();

test.each(Array.from({ length: Number(process.env["EXPLAIN_SEEDS"] ?? 8) }, (_, seed) => seed))(
  "explain foretells what Envoy does with 300 requests of seed %i",
  async (seed) => {
    const { manifests, nextRequest } = generate(seed, await freePort(), await freePort());
    const postern = await forThisTest(runManifests(manifests));
    await expect.poll(() => postern.summary().match(/ ready$/gm)).toHaveLength(2);
    const admin = replicaAt("postern", async () => connect(postern.adminPort, "127.0.0.1"));
    const disagreements = [];

    for (const request of Array.from({ length: 300 }, nextRequest)) {
      const { server, isSecure, port, path, method, headers, body, from } = request;
      const url = `${isSecure ? "https" : "http"}://${server}:${port}${path}`;
      const [[explanation], reply] = await Promise.all([
        admin.ask<Explanation[]>("explain", {
          url,
          method,
          from,
          headers: Object.entries(headers).map((each) => each.join(": ")),
        }),
        send(port, path, { method, headers, localAddress: from, servername: isSecure ? server : undefined }, body),
      ]);
      const [expected, seen] = [
        expectedOf(explanation, headers).map((each) => JSON.stringify(each)),
        JSON.stringify(seenIn(reply)),
      ];
      if (!expected.includes(seen))
        disagreements.push(`${method} ${url} ${JSON.stringify(headers)}: ${seen}, not ${expected}`);
      if (isSecure && reply.certificate !== `DNS:${explanation.certificate?.names}`)
        disagreements.push(`${url}: ${reply.certificate}`);
      statuses.add(reply.status);
    }
    expect(disagreements.slice(0, 8).join("\n"), `${disagreements.length} disagreements`).toBe("");
  },
);

test("those requests met every kind of answer", () => {
  expect([...statuses].toSorted()).toEqual([200, 301, 302, 308, 400, 401, 403, 404, 413, 418, 500, 503]);
});
