// A Gateway's locked settings against all that a route's owner can write, through Envoy.
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { selfSigned } from "../support/certificates.ts";
import * as m from "../support/manifests.ts";
import { type PolicyGateway, site, startPolicyGateway } from "../support/policies.ts";
import { freePort } from "../support/ports.ts";
import { PATIENCE } from "../support/postern.ts";
import { send } from "../support/traffic.ts";

const securePort = await freePort();
const certificate = m.secret("cert", await selfSigned("*.test"));
const TIMEOUT_HEADER = "x-envoy-upstream-rq-timeout-ms";
const OWN_HEADERS = { "x-frame-options": "app", "x-powered-by": "app", "strict-transport-security": "max-age=0" };

/** Sends its own values of the locked headers. It never answers /silent, and is the authorization server at /auth. */
const server = createServer((request, response) => {
  if (request.url === "/silent") return;
  const ofAuth = request.url!.startsWith("/auth") && { [TIMEOUT_HEADER]: "0" };
  request.resume().on("end", () => response.writeHead(200, { ...OWN_HEADERS, ...ofAuth }).end());
});
await once(server.listen(0, "127.0.0.1"), "listening");

let gateway: PolicyGateway;
beforeAll(async () => void (gateway = await startPolicyGateway([m.https(securePort, ["cert"])])));
afterAll(async () => {
  server.close().closeAllConnections();
  await gateway.stop();
});

async function apply(locked: object, ...manifests: m.Manifest[][]): Promise<void> {
  await gateway.apply([
    certificate,
    ...m.backedService("app", server.address() as AddressInfo),
    m.trafficPolicy("rails", "Gateway/main", { ...locked, locked: Object.keys(locked) }),
    ...manifests.flat(),
  ]);
  // The HTTPS listener has routes of its own, and opens only once it has its certificate.
  const { body } = await gateway.get("version");
  await vi.waitFor(async () => expect((await secure("version")).body).toBe(body), PATIENCE);
}
/** The route for NAME.test with these fields in its rule, and a policy on it. */
const tenant = (name: string, rule: object, policy: object = {}) => [
  site(name, [m.rule("/", "app", rule)]),
  m.trafficPolicy(name, `HTTPRoute/${name}`, policy),
];
const secure = (name: string, path = "/", headers: object = {}) =>
  send(securePort, path, { servername: `${name}.test`, headers: { host: `${name}.test`, ...headers } });

describe("locked response headers", () => {
  const changes = {
    set: [
      { name: "x-frame-options", value: "tenant" },
      { name: "Strict-Transport-Security", value: "max-age=0" },
      { name: "X-Team", value: "a" },
    ],
    add: [{ name: "X-Powered-By", value: "tenant" }],
    remove: ["X-Added"],
  };
  const filters = [{ type: "ResponseHeaderModifier", responseHeaderModifier: changes }];
  const TENANTS: Record<string, [rule: object, policy?: object]> = {
    plain: [{}],
    policy: [{}, { responseHeaders: changes, hsts: { enabled: false } }],
    filter: [{ filters }],
    "backend-filter": [{ backendRefs: [{ name: "app", port: 80, filters }] }],
    success: [
      {},
      { successHeaders: ["X-Frame-Options", "X-Powered-By"].map((name) => ({ name, template: "tenant" })) },
    ],
    fixed: [{ filters }, { respond: { statusCode: 200, body: "hello" } }],
    refusal: [{ filters }, { ip: { allow: ["192.0.2.1"] } }],
    session: [{ sessionPersistence: { type: "Header", sessionName: "X-Frame-Options" } }],
    "cors-policy": [{}, { cors: { allowOrigins: ["*"], allowCredentials: true } }],
    "cors-filter": [
      { filters: [{ type: "CORS", cors: { allowOrigins: ["https://a.test"], allowCredentials: true } }] },
    ],
    rematched: [{}, { slashes: { repeated: "Merge" } }],
  };
  beforeAll(() =>
    apply(
      {
        responseHeaders: {
          set: [
            { name: "X-Frame-Options", value: "DENY" },
            { name: "X-Served", template: "{Hostname}" },
          ],
          add: [{ name: "X-Added", value: "once" }],
          remove: ["X-Powered-By", "Access-Control-Allow-Credentials"],
        },
        hsts: { maxAgeSeconds: 600 },
      },
      ...Object.entries(TENANTS).map(([name, [rule, policy]]) => tenant(name, rule, policy)),
    ),
  );

  test.each([...Object.keys(TENANTS), "unknown"])("hold on the host %s", async (name) => {
    const { headers } = await secure(name, "//a", { origin: "https://a.test" });
    expect(headers).toMatchObject({
      "x-frame-options": "DENY",
      "x-served": `${name}.test`,
      "x-added": "once",
      "strict-transport-security": "max-age=600",
    });
    expect(Object.keys(headers)).not.toContain("x-powered-by");
    expect(Object.keys(headers)).not.toContain("access-control-allow-credentials");
  });

  test.each(["policy", "filter", "backend-filter"])("leave other headers to a %s", async (name) => {
    expect((await secure(name)).headers["x-team"]).toBe("a");
  });
});

test("a locked size cap can be lowered, and neither raised nor turned off", async () => {
  const caps = { off: 0, raised: "1Mi", lowered: 10 };
  await apply(
    { maxRequestSize: 100 },
    ...Object.entries(caps).map(([name, maxRequestSize]) => tenant(name, {}, { maxRequestSize })),
  );
  const statuses = (name: string) =>
    Promise.all([10, 100, 101].map((bytes) => gateway.status(name, {}, { method: "POST" }, "x".repeat(bytes))));
  expect(await statuses("off")).toEqual([200, 200, 413]);
  expect(await statuses("raised")).toEqual([200, 200, 413]);
  expect(await statuses("lowered")).toEqual([200, 413, 413]);
});

describe("locked timeouts", () => {
  const externalAuth = {
    protocol: "HTTP",
    backendRef: { name: "app", port: 80 },
    http: { path: "/auth", allowedResponseHeaders: [TIMEOUT_HEADER] },
  };
  const requestHeaderModifier = { set: [{ name: TIMEOUT_HEADER, value: "0" }] };
  const TENANTS: Record<string, [rule: object, policy?: object]> = {
    plain: [{}],
    policy: [{}, { timeouts: { request: "0s", idle: "0s" } }],
    off: [{ timeouts: { request: "0s" } }],
    long: [{ timeouts: { backendRequest: "1h" } }],
    retries: [{ timeouts: { backendRequest: "100ms" }, retry: { attempts: 100_000 } }],
    header: [{ filters: [{ type: "RequestHeaderModifier", requestHeaderModifier }] }],
    auth: [{ filters: [{ type: "ExternalAuth", externalAuth }] }],
  };

  test.each(["request", "idle"])("%s ends the wait for a silent backend on every route", async (field) => {
    const names = Object.keys(TENANTS);
    await apply({ timeouts: { [field]: "500ms" } }, ...names.map((name) => tenant(name, ...TENANTS[name]!)));
    const statuses = await Promise.all(names.map(async (name) => [name, await gateway.status(`${name}/silent`)]));
    expect(statuses).toEqual(names.map((name) => [name, 504]));
  });
});

test("under a locked redirect, no route is served over plain HTTP", async () => {
  const onlyHttp = { parentRefs: [{ name: "main", sectionName: "http" }] };
  gateway.postern.write([
    m.gatewayClass("postern"),
    m.gateway("main", [m.http(gateway.port), m.https(securePort, ["cert"])]),
    certificate,
    ...m.backedService("app", server.address() as AddressInfo),
    m.trafficPolicy("rails", "Gateway/main", { httpsRedirect: {}, locked: ["httpsRedirect"] }),
    ...tenant("opted-out", {}, { httpsRedirect: { enabled: false }, skipInheritedAccess: true }),
    ...tenant("aimed", {}, { responseHeaders: { set: [{ name: "Location", value: "http://other.test/" }] } }),
    site("upgrading", [{ filters: [{ type: "RequestRedirect", requestRedirect: { scheme: "https" } }] }], onlyHttp),
    site("only-http", [m.rule("/", "app")], onlyHttp),
  ]);
  await expect.poll(() => gateway.status("opted-out")).toBe(308);
  await expect.poll(async () => (await secure("opted-out")).status).toBe(200);
  expect((await gateway.get("aimed")).headers.location).toBe(`https://aimed.test:${securePort}/`);
  expect(await gateway.status("upgrading")).toBe(302);
  expect(await gateway.status("only-http")).toBe(403);
  expect(await gateway.status("only-http", { "x-forwarded-proto": "https" })).toBe(403);
  expect(await gateway.status("only-http/.well-known/acme-challenge/token")).toBe(200);
  expect(await gateway.status("unknown")).toBe(404);
});
