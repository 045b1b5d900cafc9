// Templates, rewritten responses, CORS, HSTS, retries, fallbacks and looser path matches of policies, through Envoy.
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { selfSigned } from "../support/certificates.ts";
import * as m from "../support/manifests.ts";
import { type PolicyGateway, site, startPolicyGateway } from "../support/policies.ts";
import { freePort } from "../support/ports.ts";
import { send } from "../support/traffic.ts";

const [securePort, closedPort] = [await freePort(), await freePort()];
const certificate = m.secret("cert", await selfSigned("*.test"));

/** Answers with the status and the headers that X-Answer has as JSON, or hangs up if the status is 0. */
let calls = 0;
const server = createServer((request, response) => {
  calls++;
  const { status = 200, ...headers } = JSON.parse(String(request.headers["x-answer"] ?? "{}"));
  if (status === 0) request.socket.destroy();
  else response.writeHead(status, headers).end();
});
await once(server.listen(0, "127.0.0.1"), "listening");
const answer = (fields: object) => ({ "x-answer": JSON.stringify(fields) });
const toApp = [m.rule("/", "app")];

let gateway: PolicyGateway;
beforeAll(async () => void (gateway = await startPolicyGateway([m.https(securePort, ["cert"])])));
afterAll(async () => {
  server.close().closeAllConnections();
  await gateway.stop();
});

const apply = (...manifests: (m.Manifest | m.Manifest[])[]) =>
  gateway.apply([certificate, ...m.backedService("app", server.address() as AddressInfo), ...manifests.flat()]);
const withPolicy = (name: string, spec: object, rules?: object[]) => [
  site(name, rules),
  m.trafficPolicy(name, `HTTPRoute/${name}`, spec),
];

describe("templates", () => {
  // Each template, and what it comes to for the request below.
  const TEMPLATES = [
    ["{Method} {Scheme}://{Host}{URI}", "GET http://values.test:81/a%20b?q=%25&r={Host}"],
    ["{Hostname} {Path} {Query}", "values.test /a%20b q=%25&r={Host}"],
    ["{ClientAddress}", "127.0.0.1"],
    ["<{Header:X-Given}><{Header:x-absent}>", "<%REQ(host)% {Host} %1><>"],
    ["100% %% %1 %REQ(host)% $1 \\1", "100% %% %1 %REQ(host)% $1 \\1"],
    ['{{"a": {{Host}}', '{"a": {Host}}'],
    ["%{Method}%", "%GET%"],
    ["]] ' \" --", "]] ' \" --"],
  ];
  const headersNamed = (prefix: string) =>
    TEMPLATES.map(([template], index) => ({ name: `${prefix}-${index}`, template }));
  const ask = (name: string, path = "/a%20b?q=%25&r={Host}") =>
    gateway.get(name + path, { host: `${name}.test:81`, "x-given": "%REQ(host)% {Host} %1" });
  const hostname = { type: "URLRewrite", urlRewrite: { hostname: "own.test" } };
  beforeAll(() =>
    apply(
      withPolicy("values", {
        requestHeaders: { set: headersNamed("x-request") },
        responseHeaders: { set: headersNamed("x-response") },
        successHeaders: headersNamed("x-success"),
      }),
      withPolicy("empty", {
        requestHeaders: {
          set: [
            { name: "X-Query", template: "<{Query}>" },
            { name: "X-Copy", template: "{Header:x-absent}" },
            { name: "X-Read", template: "{Query}" },
            { name: "X-Old", template: "{Header:x-read}" },
          ],
        },
      }),
      withPolicy("absent", { requestHeaders: { set: [{ name: "X-Team", value: "default", ifAbsent: true }] } }),
      withPolicy("success", { successHeaders: [{ name: "X-Good", template: "yes" }] }, toApp),
      withPolicy("host", { backendHost: "{Hostname}.inner" }, [
        m.rule("/", "web"),
        m.rule("/own", "web", { filters: [hostname] }),
      ]),
      withPolicy("chosen", { backendHost: "{Header:x-host}" }),
      withPolicy("moved", { respond: { statusCode: 302, location: "https://new.test/100%25{URI}" } }),
    ),
  );

  test.each(["x-request", "x-response", "x-success"])(
    "%s headers get the request's values, and text stays text",
    async (prefix) => {
      const { headers, seen } = await ask("values");
      const all = { ...headers, ...seen?.headers };
      expect(TEMPLATES.map((_, index) => all[`${prefix}-${index}`])).toEqual(TEMPLATES.map(([, value]) => value));
    },
  );

  test("a value that the request lacks is empty, and the client's own header does not stand in for it", async () => {
    const { seen } = await gateway.get("empty", { "x-copy": "forged", "x-read": "sent" });
    expect(seen?.headers).toMatchObject({ "x-query": "<>", "x-read": "", "x-old": "sent" });
    expect(seen?.headers).not.toHaveProperty("x-copy");
  });

  test("ifAbsent leaves a header alone", async () => {
    const team = async (headers: object) => (await gateway.get("absent", headers)).seen?.headers["x-team"];
    expect([await team({}), await team({ "x-team": "mine" })]).toEqual(["default", "mine"]);
  });

  test("successHeaders are not added to errors", async () => {
    const header = async (status: number) => (await gateway.get("success", answer({ status }))).headers["x-good"];
    expect(await Promise.all([200, 302, 404, 500].map(header))).toEqual(["yes", "yes", undefined, undefined]);
  });

  test("backendHost yields to a rule's own hostname, and to the client's if it is empty", async () => {
    expect((await ask("host")).seen?.headers.host).toBe("host.test.inner");
    expect((await ask("host", "/own")).seen?.headers.host).toBe("own.test");
    expect((await gateway.get("chosen", { "x-host": "picked.test" })).seen?.headers.host).toBe("picked.test");
    expect((await gateway.get("chosen")).seen?.headers.host).toBe("chosen.test");
  });

  test("respond.location redirects", async () => {
    expect(await ask("moved", "/a?b=%20")).toMatchObject({
      status: 302,
      headers: { location: "https://new.test/100%25/a?b=%20" },
    });
  });
});

describe("responseRewrites", () => {
  const responseRewrites = {
    location: [
      { from: "http://inner.test/app/", to: "{Scheme}://{Host}/%1/" },
      { from: "http://inner.test/", to: "/" },
    ],
    cookieDomain: [{ from: "inner.test", to: "{Hostname}" }],
    cookiePath: [{ from: "/app/", to: "/%1/" }],
  };
  beforeAll(() => apply(withPolicy("a", { responseRewrites }, toApp), site("plain", toApp)));

  test.each([
    ["http://inner.test/app/x?y=%20", "http://a.test/%1/x?y=%20"],
    ["http://inner.test/other", "/other"],
    ["http://innerxtest/app/", "http://innerxtest/app/"],
    ["/next?to=http://inner.test/", "/next?to=http://inner.test/"],
  ])("Location %s becomes %s", async (location, expected) => {
    expect((await gateway.get("a", answer({ status: 302, location }))).headers.location).toBe(expected);
    expect((await gateway.get("plain", answer({ status: 302, location }))).headers.location).toBe(location);
  });

  test("each cookie keeps its line, and only its Domain and Path change", async () => {
    const cookies = [
      ["a=1; Domain=INNER.test; Path=/app/x; HttpOnly", "a=1; Domain=a.test; Path=/%1/x; HttpOnly"],
      ["b=2;domain=.inner.test;path=/other/app/", "b=2;domain=.a.test;path=/other/app/"],
      ["path=/app/; Domain=sub.inner.test", "path=/app/; Domain=sub.inner.test"],
      ["c=3; Expires=Wed, 21 Oct 2099 07:28:00 GMT", "c=3; Expires=Wed, 21 Oct 2099 07:28:00 GMT"],
    ];
    const { headers } = await gateway.get("a", answer({ "set-cookie": cookies.map(([sent]) => sent) }));
    expect(headers["set-cookie"]).toEqual(cookies.map(([, expected]) => expected));
  });
});

describe("cors", () => {
  const cors = {
    allowOrigins: ["https://App.test", "https://*.team.test"],
    allowMethods: "GET, PUT",
    allowCredentials: true,
    maxAgeSeconds: 60,
  };
  beforeAll(() =>
    apply(
      withPolicy("listed", { cors }, toApp),
      withPolicy("all", { cors: { allowOrigins: ["*"], allowCredentials: true } }),
      withPolicy("guarded", { cors, ip: { allow: ["127.0.0.2"] } }),
    ),
  );
  const allowed = async (name: string, origin: string) =>
    (await gateway.get(name, { origin })).headers["access-control-allow-origin"];

  test("names only an allowed origin, where * is one label", async () => {
    for (const origin of ["https://app.test", "https://a.team.test"])
      expect(await allowed("listed", origin)).toBe(origin);
    const others = [
      "http://app.test",
      "https://app.test:8443",
      "https://app.test.evil.test",
      "https://appxtest",
      "null",
    ];
    for (const origin of [...others, "https://team.test", "https://a.b.team.test", "https://ateam.test"])
      expect(await allowed("listed", origin), origin).toBeUndefined();
  });

  test("never replaces * by the origin", async () => {
    expect(await allowed("all", "https://any.test")).toBe("*");
  });

  test("tells caches that the answer depends on the origin", async () => {
    for (const origin of ["https://app.test", "https://other.test"])
      expect((await gateway.get("listed", { origin, ...answer({ vary: "Accept" }) })).headers.vary).toMatch(
        /Accept, ?Origin/,
      );
  });

  test("answers an allowed OPTIONS before the access rules, and lets a page read their refusals", async () => {
    const origin = "https://app.test";
    const headers = {
      "access-control-allow-origin": origin,
      "access-control-allow-methods": "GET, PUT",
      "access-control-allow-credentials": "true",
      "access-control-max-age": "60",
    };
    expect(await gateway.get("guarded", { origin }, { method: "OPTIONS" })).toMatchObject({ status: 204, headers });
    expect(await gateway.get("guarded", { origin })).toMatchObject({ status: 403, headers });
    expect(await gateway.status("guarded", { origin: "https://other.test" }, { method: "OPTIONS" })).toBe(403);
  });
});

describe("hsts", () => {
  beforeAll(() =>
    apply(
      m.trafficPolicy("wide", "Gateway/main", { hsts: {} }),
      site("inherits", toApp),
      withPolicy("own", { hsts: { maxAgeSeconds: 60, includeSubDomains: true, preload: true } }),
      withPolicy("off", { hsts: { enabled: false } }),
      withPolicy("guarded", { ip: { allow: ["127.0.0.2"] } }),
    ),
  );
  const HEADER = "strict-transport-security";
  const overTls = async (name: string, headers = {}) =>
    (await send(securePort, "/", { servername: `${name}.test`, headers: { host: `${name}.test`, ...headers } }))
      .headers[HEADER];

  test("is sent over HTTPS only, by the narrowest policy", async () => {
    expect(await overTls("inherits")).toBe("max-age=31536000");
    expect(await overTls("own")).toBe("max-age=60; includeSubDomains; preload");
    expect(await overTls("off")).toBeUndefined();
    expect((await gateway.get("own", { "x-forwarded-proto": "https" })).headers[HEADER]).toBeUndefined();
  });

  test("comes with refusals too, and only once", async () => {
    expect(await overTls("guarded")).toBe("max-age=31536000");
    expect(await overTls("inherits", answer({ [HEADER]: "max-age=1" }))).toBe("max-age=31536000");
  });
});

describe("retry", () => {
  const retry = { attempts: 2, codes: [502] };
  beforeAll(() =>
    apply(
      withPolicy("codes", { retry }, toApp),
      withPolicy("any", { retry: { ...retry, anyMethod: true } }, toApp),
      withPolicy("reset", { retry: { attempts: 1, onReset: true } }, toApp),
      withPolicy("never", { retry: { attempts: 0, codes: [502] } }, toApp),
      withPolicy("own", { retry }, [m.rule("/", "app", { retry: { attempts: 1, codes: [500] } })]),
    ),
  );

  test.each([
    ["codes", "GET", 502, 3],
    ["codes", "PUT", 502, 3],
    ["codes", "GET", 500, 1],
    ["codes", "GET", 0, 1],
    ["codes", "POST", 502, 1],
    ["codes", "PATCH", 502, 1],
    ["any", "POST", 502, 3],
    ["reset", "GET", 0, 2],
    ["reset", "POST", 0, 1],
    ["never", "GET", 502, 1],
    ["own", "GET", 502, 1],
    ["own", "GET", 500, 2],
    ["own", "POST", 500, 2],
  ])("%s: a %s that is answered with %i reaches the backend %i times", async (name, method, status, expected) => {
    calls = 0;
    expect(await gateway.status(name, answer({ status }), { method })).toBe(status || 503);
    expect(calls).toBe(expected);
  });
});

describe("fallback and statusCodes", () => {
  const fallback = { backendRef: { name: "web", port: 80 }, headers: [{ name: "X-Code", value: "503" }] };
  const statusCodes = { invalid: 503, unreachable: 502 };
  const basicAuth = { secretRef: { name: "missing" } };
  const rules = ["app", "missing", "idle", "closed"].map((name) => m.rule(`/${name}`, name));
  const manifestsWith = (ready: boolean) => [
    m.service("idle"),
    m.slice("idle", server.address() as AddressInfo, { ready }),
    ...m.backedService("closed", { address: "127.0.0.1", port: closedPort }),
    site("plain", rules),
    ...withPolicy("fallback", { fallback }, rules),
    ...withPolicy("foreign", { fallback: { backendRef: { name: "web", namespace: "other", port: 80 } } }, rules),
    ...m.backedService("other/web", gateway.web),
    ...withPolicy("codes", { statusCodes }, rules),
    ...withPolicy("broken", { statusCodes, basicAuth, fallback }, rules),
  ];
  beforeAll(() => apply(manifestsWith(false)));
  const statuses = (name: string) =>
    Promise.all(["app", "missing", "idle", "closed"].map((path) => gateway.status(`${name}/${path}`)));

  test("statusCodes changes the proxy's own answers, and only on its routes", async () => {
    expect(await statuses("plain")).toEqual([200, 500, 503, 503]);
    expect(await statuses("codes")).toEqual([200, 503, 503, 502]);
    expect(await gateway.status("codes/app", answer({ status: 0 }))).toBe(502);
    expect(await gateway.status("codes/app", answer({ status: 503 }))).toBe(503);
  });

  test("a fallback opens neither a closed route nor another namespace", async () => {
    expect(await statuses("broken")).toEqual([503, 503, 503, 503]);
    expect(await statuses("foreign")).toEqual([200, 500, 503, 503]);
  });

  test("a fallback takes the requests of a backend that is missing, or for as long as it has no ready endpoint", async () => {
    const taken = async (path: string) => (await gateway.get(`fallback/${path}`)).seen?.headers["x-code"];
    expect(await Promise.all(["app", "missing", "idle", "closed"].map(taken))).toEqual([
      undefined,
      "503",
      "503",
      undefined,
    ]);
    await apply(manifestsWith(true));
    expect(await gateway.get("fallback/idle")).toMatchObject({ status: 200, backend: undefined });
  });
});

describe("paths", () => {
  const matching = (type: string, value: string) => [{ ...m.rule("/", "web"), matches: [{ path: { type, value } }] }];
  const slashes = { repeated: "MatchMerged", escaped: "MatchDecoded" };
  const anchored = matching("RegularExpression", "/api(/|$)(.*)");
  beforeAll(() =>
    apply(
      withPolicy("prefix", { slashes }, matching("PathPrefix", "/a/b")),
      withPolicy("exact", { slashes: { repeated: "MatchMerged" } }, matching("Exact", "/a/b")),
      withPolicy("anchored", { slashes }, anchored),
      withPolicy("rewritten", { slashes, rewrite: { replacement: "/$2" } }, anchored),
      withPolicy("replaced", { slashes }, [
        m.rule("/a/b", "web", {
          filters: [
            { type: "URLRewrite", urlRewrite: { path: { type: "ReplacePrefixMatch", replacePrefixMatch: "/new" } } },
          ],
        }),
      ]),
      withPolicy(
        "ahead",
        { rewrite: { replacement: "/to/$1" } },
        matching("RegularExpression", "/(?!internal/|metrics)(.*)"),
      ),
      withPolicy("both", { slashes }, matching("RegularExpression", "/(?!internal/|metrics)(.*)")),
    ),
  );

  test.each([
    ["prefix//a///b/c", "//a///b/c"],
    ["prefix/a%2Fb", "/a%2Fb"],
    ["prefix/a//bc", 404],
    ["exact/a//b", "/a//b"],
    ["exact/a%2Fb", 404],
    ["exact/a//b/", 404],
    ["anchored/api", "/api"],
    ["anchored//api", "//api"],
    ["anchored//api//x?q", "//api//x?q"],
    ["anchored/api%2fx", "/api%2fx"],
    ["anchored/apix", 404],
    ["anchored//apix", 404],
    ["rewritten/api", "/"],
    ["rewritten/api/x?q", "/x?q"],
    ["rewritten//api/x?q", "/x?q"],
    ["rewritten//apix", 404],
    ["replaced//a//b/c", "/new/c"],
    ["ahead/", "/to/"],
    ["ahead/internal", "/to/internal"],
    ["ahead/metric", "/to/metric"],
    ["ahead/x/metrics", "/to/x/metrics"],
    ["ahead/internal/x", 404],
    ["ahead/metrics", 404],
    ["ahead/metrics2?q", 404],
    ["both//x", "/x"],
    ["both/metrics", 404],
    ["both//metrics", 404],
    ["both/internal//x", 404],
    ["both/internal%2Fx", 404],
  ])("%s gets %s", async (request, expected) => {
    const { seen, status } = await gateway.get(request);
    expect(seen?.url ?? status).toBe(expected);
  });
});
