// A rate limit keeps its count through every edit but its own.
import { describe, expect, test } from "vitest";
import type { XdsProtocol } from "../../internal/xds/encode/bootstrap.ts";
import { jwksOf, keyFor, signToken } from "../support/issuers.ts";
import * as m from "../support/manifests.ts";
import { basic, htpasswd } from "../support/policies.ts";
import { guarded, startPolicyProxy } from "../support/policy-proxy.ts";
import { PROTOCOLS } from "../support/xds.ts";

const KEY = keyFor("ES256");
const TOKEN = signToken(KEY, { iss: "id", aud: "api", exp: Math.floor(Date.now() / 1000) + 3600 });
const CREDENTIALS = { "x-api-key": "one", "x-token": TOKEN, ...basic("ann", "one") };
const SECRET = { "api-keys": "acme:one", auth: htpasswd("ann", "one") };

const IP = { ip: { allow: ["127.0.0.0/24"] } };
const API_KEYS = { apiKeys: { secretRef: { name: "credentials" }, identityHeader: "X-Client" } };
const PASSWORDS = { basicAuth: { secretRef: { name: "credentials" } } };
const jwt = (...audiences: string[]) => ({ jwt: { issuer: "id", audiences, header: "X-Token", jwks: jwksOf(KEY) } });

async function startProxy(protocol: XdsProtocol) {
  const proxy = await startPolicyProxy(protocol);
  const get = (client: number, headers: object = {}, path = "/") =>
    proxy.get("api", { ...CREDENTIALS, ...headers }, client, path);
  return {
    apply: (spec: object, secret: Record<string, string> = SECRET) =>
      proxy.apply([m.opaqueSecret("credentials", secret), ...guarded("api", spec)]),
    get,
    status: async (...request: Parameters<typeof get>) => (await get(...request)).status,
  };
}

describe.each(PROTOCOLS)("over %s", (protocol) => {
  test("no edit of the access rules or their Secret resets a count", async () => {
    const { apply, get, status } = await startProxy(protocol);
    const rateLimits = [
      { requests: 1, per: "Day" },
      { requests: 1, per: "Day", header: "X-Tenant" },
    ];
    await apply({ rateLimits });
    expect(await status(1, { "x-tenant": "spent" })).toBe(200);

    const edits: [string, object, Record<string, string>?][] = [
      ["API keys are required", API_KEYS],
      ["a key is added", API_KEYS, { "api-keys": "acme:one\nother:two" }],
      ["an IP list is added", { ...API_KEYS, ...IP }],
      ["the IP list changes", { ...API_KEYS, ip: { ...IP.ip, deny: ["192.0.2.1"] } }],
      ["passwords take their place", PASSWORDS],
      ["a user is added", PASSWORDS, { auth: `${SECRET.auth}\n${htpasswd("bob", "two")}` }],
      ["tokens take their place", jwt("api")],
      ["an audience is added", jwt("api", "other")],
      ["only the limits are left", {}],
      ["a path is exempt", { exemptPaths: ["/open"] }],
    ];
    for (const [index, [edit, spec, secret]] of edits.entries()) {
      await apply({ rateLimits, ...spec }, secret);
      const fresh = 10 + 2 * index;
      expect(await get(1, { "x-tenant": "other" }), edit).toMatchObject({
        status: 429,
        headers: { "retry-after": expect.stringMatching(/^\d+$/) },
      });
      expect(await status(fresh, { "x-tenant": "spent" }), edit).toBe(429);
      expect(await status(fresh + 1, { "x-tenant": edit }), edit).toBe(200);
    }
    expect(await status(1, {}, "/open")).toBe(200);

    await apply({ rateLimits, ...API_KEYS }, { "api-keys": "broken" });
    expect(await status(1)).toBe(500);
    await apply({ rateLimits, ...API_KEYS });
    expect(await status(1)).toBe(429);
  });

  test("an edit of one limit takes hold, and resets no other", async () => {
    const { apply, status } = await startProxy(protocol);
    const kept = { requests: 1, per: "Day", header: "X-Tenant" };
    const edited = (requests: number) => ({ requests, per: "Day", header: "X-User" });
    const as = (tenant: string) => status(1, { "x-tenant": tenant, "x-user": "ann" });
    await apply({ ...IP, rateLimits: [kept, edited(1)] });
    expect([await as("a"), await as("b")]).toEqual([200, 429]);
    await apply({ ...IP, rateLimits: [kept, edited(2)] });
    expect([await as("a"), await as("c"), await as("d"), await as("e")]).toEqual([429, 200, 200, 429]);
  });

  test("a limit that is added or removed takes hold", async () => {
    const { apply, status } = await startProxy(protocol);
    const [loose, strict] = [1000, 1].map((requests, index) => ({ requests, per: ["Hour", "Day"][index] }));
    await apply({ rateLimits: [loose] });
    await apply({ rateLimits: [loose, strict] });
    await expect.poll(() => status(1)).toBe(429);
    await apply({ rateLimits: [loose] });
    await expect.poll(() => status(1)).toBe(200);
  });
});

test("a limit keeps its count when others come, go or change places", async () => {
  const { apply, status } = await startProxy("delta");
  const kept = { requests: 1, per: "Day" };
  const others = [
    { requests: 100, per: "Minute" },
    { requests: 100, per: "Day", header: "X-Tenant" },
  ];
  await apply({ rateLimits: [kept] });
  expect(await status(1)).toBe(200);
  for (const rateLimits of [[...others, kept], [kept, ...others], [kept]]) {
    await apply({ rateLimits });
    expect(await status(1)).toBe(429);
  }
});

test("a refused address spends nothing, a wrong key spends only its address's allowance, and no client picks the stage", async () => {
  const { apply, status } = await startProxy("delta");
  const rateLimits = [
    { requests: 1, per: "Day" },
    { requests: 1, per: "Day", header: "X-Tenant" },
  ];
  await apply({ rateLimits, ...API_KEYS, ip: { deny: ["127.0.0.1"] } });
  expect([await status(1), await status(1)]).toEqual([403, 403]);
  const wrong = { "x-api-key": "wrong", "x-tenant": "a" };
  expect([await status(2, wrong), await status(2, wrong), await status(3, { "x-tenant": "a" })]).toEqual([
    401, 429, 200,
  ]);
  await apply({ rateLimits });
  expect(await status(1)).toBe(200);
  expect(await status(1, { "x-postern-stage": "header", "x-tenant": "b" })).toBe(429);
});
