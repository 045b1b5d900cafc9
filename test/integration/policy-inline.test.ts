// Access rules mean the same whether a route holds them or calls an access listener, and while they move between the two.
import { expect, test } from "vitest";
import { jwksOf, keyFor, signToken } from "../support/issuers.ts";
import * as m from "../support/manifests.ts";
import { basic, htpasswd, site } from "../support/policies.ts";
import { guarded, startPolicyProxy } from "../support/policy-proxy.ts";
import { freePort } from "../support/ports.ts";
import { forThisTest } from "../support/postern.ts";
import { load, send, startBackend } from "../support/traffic.ts";

const KEY = keyFor("ES256");
const token = (iss: string, sub: string) => signToken(KEY, { iss, sub, aud: "api", exp: 2 ** 32 });
const jwt = (issuer: string, rest: object) => ({ jwt: { issuer, audiences: ["api"], jwks: jwksOf(KEY), ...rest } });

const CREDENTIALS = m.opaqueSecret("credentials", { "api-keys": "acme:one", auth: htpasswd("ann", "one") });
const BY_KEY = { apiKeys: { secretRef: { name: "credentials" } } };
const BY_PASSWORD = { basicAuth: { secretRef: { name: "credentials" } } };
const LONG_LIST = Array.from({ length: 1000 }, (_, index) => `10.0.${index >> 8}.${index & 255}`);
const perDay = (requests: number) => ({ rateLimits: [{ requests, per: "Day" }] });

/** A policy on the Gateway, which the route that shows when a step is live skips. */
const onGateway = (name: string, spec: object) =>
  m.trafficPolicy(name, "Gateway/main", { exemptNamespaces: ["default"], ...spec });
const STEP_SKIPS = m.trafficPolicy("step-skips", "HTTPRoute/step", { skipInheritedAccess: true });

type Proxy = Awaited<ReturnType<typeof startPolicyProxy>>;

const internalListeners = ({ pipeline }: Proxy) =>
  [...pipeline.resources.listeners!.entries()].map(([, { name }]) => name).filter((name) => name.includes("policy:"));

test("two levels of rules run in their order with no internal listener, and each policy counts what it refused", async () => {
  const proxy = await startPolicyProxy();
  await proxy.apply([
    CREDENTIALS,
    STEP_SKIPS,
    onGateway("wide", { ip: { deny: ["127.0.0.9"] }, ...perDay(4), ...BY_KEY }),
    ...guarded("api", {
      ip: { deny: ["127.0.0.8"] },
      ...perDay(2),
      ...BY_PASSWORD,
      ...jwt("id", { header: "X-Token" }),
    }),
  ]);
  expect(internalListeners(proxy)).toEqual([]);

  const key = { "x-api-key": "one" };
  const all = { ...key, ...basic("ann", "one"), "x-token": token("id", "ann") };
  const statuses = [];
  for (const [headers, client] of [
    [all, 9],
    [{}, 8],
    [all, 8],
    // The first spends one of the Gateway's four requests, and none of the route's two.
    [{}, 1],
    [key, 1],
    [all, 1],
    [all, 1],
  ] as const)
    statuses.push(await proxy.status("api", headers, client));
  expect(statuses).toEqual([403, 401, 403, 401, 401, 200, 429]);
  expect(await proxy.get("api", all)).toMatchObject({ status: 429, headers: { "retry-after": String(86_400 / 4) } });

  const counted = (name: string) => proxy.envoy.stat(`^policy_requests.default.${name}`);
  expect(await Promise.all(["wide.started", "wide.passed", "api.started", "api.passed"].map(counted))).toEqual([
    8, 4, 4, 1,
  ]);
});

test.each([1, 3, 7, 60])("a limit of %i that the filter chain counts allows just that many", async (requests) => {
  const proxy = await startPolicyProxy();
  await proxy.apply(guarded("api", perDay(requests)));
  const forged = { "x-postern-limit-86400s-tokens": "0", "x-postern-client": "::1" };
  const statuses = await Promise.all(Array.from({ length: requests + 2 }, () => proxy.status("api", forged)));
  expect(statuses.filter((status) => status === 200)).toHaveLength(requests);
});

test("limits run from the shortest period to the longest, and a looser one of the same period resets no count", async () => {
  const proxy = await startPolicyProxy();
  const limits = (...more: object[]) => guarded("api", { rateLimits: [...more, { requests: 2, per: "Day" }] });
  await proxy.apply(limits({ requests: 100, per: "Hour" }, { requests: 1, per: "Hour" }));
  expect([await proxy.status("api"), await proxy.status("api"), await proxy.status("api")]).toEqual([200, 429, 429]);
  await proxy.apply(limits({ requests: 1000, per: "Day" }));
  expect([await proxy.status("api"), await proxy.status("api")]).toEqual([200, 429]);
});

test("an IP list that grows too long to be inline still comes before the limit, which keeps its counts", async () => {
  const proxy = await startPolicyProxy();
  const denying = (...deny: string[]) => guarded("api", { ip: { deny }, ...perDay(1), exemptPaths: ["/open"] });
  await proxy.apply(denying("127.0.0.9"));
  expect(await proxy.status("api")).toBe(200);
  await proxy.apply(denying("127.0.0.9", ...LONG_LIST));
  expect(internalListeners(proxy)).toHaveLength(1);
  const fromDenied = (path = "/") => proxy.status("api", {}, 9, path);
  expect([await proxy.status("api"), await fromDenied(), await fromDenied(), await fromDenied("/open")]).toEqual([
    429, 403, 403, 200,
  ]);
  await proxy.apply(denying("192.0.2.1"));
  expect(await fromDenied()).toBe(200);
});

test("a second token on another line of the header is refused", async () => {
  const proxy = await startPolicyProxy();
  await proxy.apply(
    guarded("api", jwt("id", { header: "X-Token", requiredClaims: [{ name: "sub", values: ["ann"] }] })),
  );
  const [ann, bob] = [token("id", "ann"), token("id", "bob")];
  const statuses = [[ann], [bob], [ann, bob], [bob, ann]].map((lines) => proxy.status("api", { "x-token": lines }));
  expect(await Promise.all(statuses)).toEqual([200, 403, 401, 401]);
});

test("a rule that skips one of the Gateway's policies still meets the other", async () => {
  const proxy = await startPolicyProxy();
  await proxy.apply([
    CREDENTIALS,
    onGateway("a-skipped", BY_KEY),
    m.trafficPolicy("b-kept", "Gateway/main", { ip: { deny: ["127.0.0.9"] } }),
    STEP_SKIPS,
    ...guarded("open", { skipInheritedAccess: true }),
    ...guarded("closed", {}),
  ]);
  expect([await proxy.status("open"), await proxy.status("open", {}, 9), await proxy.status("closed")]).toEqual([
    200, 403, 401,
  ]);

  const limited = m.trafficPolicy("b-kept", "Gateway/main", { ...perDay(2), exemptPaths: ["/step"] });
  proxy.pipeline.change([limited]);
  await expect.poll(() => proxy.status("open", {}, 9)).toBe(200);
  expect([await proxy.status("closed", { "x-api-key": "one" }, 9), await proxy.status("open", {}, 9)]).toEqual([
    200, 429,
  ]);
  expect(await proxy.status("open", {}, 9, "/step")).toBe(200);
});

test("a request that is matched again meets the Gateway's rules and those of its final route", async () => {
  const proxy = await startPolicyProxy();
  await proxy.apply([
    CREDENTIALS,
    STEP_SKIPS,
    onGateway("wide", { ip: { deny: ["127.0.0.9"] } }),
    site("app", [m.rule("/", "none"), m.rule("/a/admin", "none", { name: "admin" })]),
    m.trafficPolicy("app", "HTTPRoute/app", { slashes: { repeated: "Merge" }, respond: { statusCode: 200 } }),
    m.trafficPolicy("admin", "HTTPRoute/app/admin", BY_KEY),
    ...guarded("other", {}),
  ]);
  const status = (path: string, client: number, headers = {}) => proxy.status("app", headers, client, path);
  expect([await status("/a//admin", 1), await status("/a//admin", 1, { "x-api-key": "one" })]).toEqual([401, 200]);
  expect([await status("/a//b", 9), await status("/", 9), await proxy.status("other", {}, 9)]).toEqual([403, 403, 403]);
});

test("one policy's claims are never taken from another's token, and the backend gets no header of Postern's", async () => {
  const proxy = await startPolicyProxy();
  const backend = await forThisTest(startBackend("web"));
  await proxy.apply([
    STEP_SKIPS,
    ...m.backedService("web", backend),
    site("api"),
    onGateway("wide", { ...perDay(10), ...jwt("outer", { header: "X-Token" }) }),
    m.trafficPolicy(
      "api",
      "HTTPRoute/api",
      jwt("inner", { cookie: "session", claimHeaders: [{ claim: "sub", header: "X-User" }] }),
    ),
  ]);
  expect(internalListeners(proxy)).toEqual([]);
  const headers = {
    "x-token": token("outer", "mallory"),
    cookie: `session=${token("inner", "ann")}`,
    "x-user": "root",
  };
  const { seen } = await proxy.get("api", headers);
  expect(seen.headers["x-user"]).toBe("ann");
  expect(Object.keys(seen.headers).filter((name) => name.startsWith("x-postern"))).toEqual([]);
});

test("rules move between the routes and an access listener, and no stranger gets in or member fails", async () => {
  const proxy = await startPolicyProxy();
  const second = await freePort();
  const policy = (spec: object = {}) =>
    guarded("api", { ...BY_KEY, ...perDay(1_000_000), ip: { deny: ["127.0.0.9"] }, ...spec });
  await proxy.apply([CREDENTIALS, ...policy()]);
  const members = await forThisTest(load(proxy.port, { headers: { host: "api.test", "x-api-key": "one" } }, 2));
  const strangers = await forThisTest(load(proxy.port, { headers: { host: "api.test" } }, 2));

  const steps: [m.Manifest[], listeners: number][] = [
    [policy({ exemptPaths: ["/open"] }), 1],
    [policy(), 0],
    [policy({ ip: { deny: ["127.0.0.9", ...LONG_LIST] } }), 1],
    [policy(), 0],
    // The limit is counted in a limiter, and the keys are checked after it.
    [[m.gateway("main", [m.http(proxy.port), m.http(second, { name: "second" })])], 2],
    [[m.gateway("main", [m.http(proxy.port)])], 0],
  ];
  for (const [manifests, listeners] of steps) {
    await proxy.apply(manifests);
    expect(internalListeners(proxy)).toHaveLength(listeners);
    expect(await proxy.status("api", { "x-api-key": "one" }, 9)).toBe(403);
  }
  expect([await members.stop(), await strangers.stop()]).toEqual([
    new Set(["200 "]),
    new Set(["401 Client authentication failed."]),
  ]);
});

test("a limit whose targets two filter chains serve has one count", async () => {
  const proxy = await startPolicyProxy();
  const second = await freePort();
  await proxy.apply([
    m.gateway("main", [m.http(proxy.port), m.http(second, { name: "second" })]),
    ...guarded("api", perDay(1)),
  ]);
  const onSecond = async (name: string) => (await send(second, "/", { headers: { host: `${name}.test` } })).status;
  await expect.poll(() => onSecond("step").catch(String)).toBe(200);
  expect([await proxy.status("api"), await onSecond("api")]).toEqual([200, 429]);
});
