// What a rate limit can count by, and the headers of a shared one, under `postern run` with its own policy service.
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { jwksOf, keyFor, signToken } from "../support/issuers.ts";
import * as m from "../support/manifests.ts";
import { basic, htpasswd, type PolicyGateway, site, startPolicyGateway } from "../support/policies.ts";
import { PATIENCE } from "../support/postern.ts";

const KEY = keyFor("ES256");
const JWT = { jwt: { issuer: "id", audiences: ["api"], jwks: jwksOf(KEY) } };
const API_KEYS = { apiKeys: { secretRef: { name: "credentials" } } };
const PASSWORDS = { basicAuth: { secretRef: { name: "credentials" } } };
const bearer = (claims: object) => ({
  authorization: `Bearer ${signToken(KEY, { iss: "id", aud: "api", exp: Date.now() / 1000 + 3600, ...claims })}`,
});
const daily = (requests: number, rest: object = {}) => ({ requests, per: "Day", shared: true, ...rest });
const withPolicy = (name: string, spec: object) => [site(name), m.trafficPolicy(name, `HTTPRoute/${name}`, spec)];
const twoLevels = (name: string, wide: object, narrow: object) => [
  site(name, [m.rule("/", "web", { name: "all" })]),
  m.trafficPolicy(name, `HTTPRoute/${name}`, wide),
  m.trafficPolicy(`${name}-rule`, `HTTPRoute/${name}/all`, narrow),
];
const BY_USER = { rateLimits: [daily(1, { user: true })] };
const BY_CLAIM = { rateLimits: [daily(1, { claim: "org.id" })] };
const LOOSE = { rateLimits: [daily(50), daily(9, { header: "X-Tenant" })] };

let gateway: PolicyGateway;
beforeAll(async () => {
  gateway = await startPolicyGateway([], ["--limit-timeout-ms=2000"]);
  await gateway.apply([
    m.opaqueSecret("credentials", {
      "api-keys": "acme:one\nacme:two\nother:three",
      auth: `${htpasswd("ann", "a")}\n${htpasswd("bob", "b")}`,
    }),
    ...withPolicy("probe", { rateLimits: [{ requests: 1_000_000, shared: true }] }),
    ...withPolicy("inline", { ...API_KEYS, ...BY_USER }),
    ...withPolicy("called", { ...API_KEYS, ...BY_USER, exemptPaths: ["/open"] }),
    ...withPolicy("unshared", { ...API_KEYS, rateLimits: [daily(1, { user: true, shared: false })] }),
    ...twoLevels("wider", API_KEYS, BY_USER),
    ...withPolicy("nobody", BY_USER),
    ...withPolicy("claim", { ...JWT, ...BY_CLAIM }),
    ...withPolicy("either", { ...JWT, ...PASSWORDS, satisfy: "Any", ...BY_CLAIM }),
    ...withPolicy("header", { rateLimits: [daily(1, { header: "X-Tenant", statusCode: 503 })] }),
    ...twoLevels("wide-tight", { rateLimits: [daily(3)] }, LOOSE),
    ...twoLevels("narrow-tight", LOOSE, { rateLimits: [daily(3)] }),
    ...twoLevels("matched-again", { ...LOOSE, slashes: { repeated: "Merge" } }, { rateLimits: [daily(3)] }),
    ...withPolicy("guessed", { ...PASSWORDS, rateLimits: [daily(2)] }),
  ]);
  const probes = () => Promise.all(Array.from({ length: 12 }, () => gateway.get("probe")));
  await vi.waitUntil(async () => (await probes()).every(({ headers }) => headers["ratelimit-limit"]), PATIENCE);
});
afterAll(() => gateway.stop());

async function statuses(name: string, ...requests: object[]): Promise<number[]> {
  const found: number[] = [];
  for (const headers of requests) found.push(await gateway.status(name, headers));
  return found;
}

const FORGED = { "x-postern-user": "new", "x-postern-earlier-user": "new", "x-postern-key-1": "new" };

test.each(["inline", "called", "unshared", "wider"])("a limit by user counts each client once: %s", async (name) => {
  const keys = ["one", "two", "wrong", "three"].map((key) => ({ "x-api-key": key }));
  expect(await statuses(name, ...keys, { ...keys[0], ...FORGED })).toEqual([200, 429, 401, 200, 429]);
});

test("a request with no verified user is counted by its address", async () => {
  expect(await statuses("nobody", {}, FORGED)).toEqual([200, 429]);
  expect(await gateway.status("nobody", {}, { localAddress: "127.0.0.2" })).toBe(200);
});

test.each(["claim", "either"])("a limit by claim counts the tokens that have one value together: %s", async (name) => {
  const of = (sub: string, id: unknown) => bearer({ sub, org: { id } });
  const { status, seen } = await gateway.get(name, of("ann", "a,b"));
  expect([status, Object.keys(seen!.headers).filter((header) => header.startsWith("x-postern"))]).toEqual([200, []]);
  expect(await statuses(name, of("bob", "a,b"), of("ann", "a"), of("ann", 7), of("bob", 7))).toEqual([
    429, 200, 200, 429,
  ]);
  expect(await statuses(name, bearer({ sub: "ann" }), bearer({ sub: "bob" }))).toEqual([200, 429]);
});

test("a limit by header counts each value, even one that is not UTF-8, and answers with its status", async () => {
  for (const value of ["a", "\u00FF\u00FE"]) {
    const tenant = { "x-tenant": value };
    expect(await gateway.get("header", tenant)).toMatchObject({ status: 200, headers: { "ratelimit-remaining": "0" } });
    expect(await gateway.get("header", tenant)).toMatchObject({
      status: 503,
      headers: { "ratelimit-limit": "1", "retry-after": expect.stringMatching(/^86\d{3}$/) },
    });
  }
  expect(await statuses("header", { "x-tenant": "b, a" }, { "x-tenant": "c" })).toEqual([503, 200]);
});

test.each(["wide-tight", "narrow-tight", "matched-again"])(
  "the headers describe the limit that has the least left: %s",
  async (name) => {
    const seen: unknown[] = [];
    for (let count = 0; count < 4; count++) {
      const { status, headers } = await gateway.get(name);
      seen.push([status, headers["ratelimit-limit"], headers["ratelimit-remaining"], headers["x-postern-rate-limit"]]);
    }
    expect(seen).toEqual([
      [200, "3", "2", undefined],
      [200, "3", "1", undefined],
      [200, "3", "0", undefined],
      [429, "3", "0", undefined],
    ]);
  },
);

test("a limit by address counts wrong passwords, and says so on their refusal", async () => {
  expect(await gateway.get("guessed", basic("ann", "x"))).toMatchObject({
    status: 401,
    headers: { "ratelimit-remaining": "1" },
  });
  expect(await statuses("guessed", basic("ann", "a"), basic("ann", "a"))).toEqual([200, 429]);
});
