// An issuer that fails or hangs holds up no request, and no edit loses the keys that it gave.
import type { RequestListener } from "node:http";
import { expect, test } from "vitest";
import { encodePart, jwksOf, keyFor, publicJwk, signToken, startLoopback } from "../support/issuers.ts";
import { browser, startProvider } from "../support/logins.ts";
import * as m from "../support/manifests.ts";
import { guarded, startPolicyProxy } from "../support/policy-proxy.ts";
import { freePort } from "../support/ports.ts";
import { forThisTest } from "../support/postern.ts";
import type { TestEnvoy } from "../support/xds.ts";

const KEY = keyFor("ES256");
const CLAIMS = { iss: "id", aud: "api", exp: Math.floor(Date.now() / 1000) + 3600 };
const bearer = (token: string) => ({ authorization: `Bearer ${token}` });
const TOKEN = bearer(signToken(KEY, CLAIMS, "ES256", "a"));
const jwt = (jwksURL: string, ...more: string[]) => ({ jwt: { issuer: "id", audiences: ["api", ...more], jwksURL } });

/** A request that waits for keys is retried by the cache, so this counts waiting without a clock. */
const waits = (envoy: TestEnvoy) => envoy.stat("cluster.jwks-cache.upstream_rq_retry$");
const handedOut = (envoy: TestEnvoy) => expect.poll(() => envoy.stat("jwks_fetch_success")).toBeGreaterThan(0);

/** The distinct results of 40 tries at once. That many connections reach both workers. */
const results = async <T>(attempt: () => Promise<T>) => [
  ...new Set(await Promise.all(Array.from({ length: 40 }, attempt))),
];

test.each<[string, RequestListener | undefined]>([
  ["answers 500", (_, response) => response.writeHead(500).end()],
  ["answers with a page", (_, response) => response.end("<html>")],
  ["refuses connections", undefined],
  ["hangs", () => {}],
])("once an issuer that %s is given up on, no request waits or asks it, even after an edit", async (_, answer) => {
  const issuer = await forThisTest(startLoopback(answer ?? (() => {})));
  const url = answer ? issuer.url : `http://127.0.0.1:${await freePort()}`;
  const { apply, status, envoy } = await startPolicyProxy();
  await apply(guarded("api", jwt(url)));
  await handedOut(envoy);
  const [waited, asked] = [await waits(envoy), issuer.asked.length];

  expect(await results(() => status("api", TOKEN))).toEqual([500]);
  await apply(guarded("api", jwt(url, "edited")));
  expect(await results(() => status("api", TOKEN))).toEqual([500]);
  expect(await status("api")).toBe(401);
  expect(await waits(envoy)).toBe(waited);
  expect(issuer.asked.length - asked).toBeLessThan(5);
});

test("a login whose keys cannot be fetched gets 500 without a wait, and is not sent round again", async () => {
  const provider = await forThisTest(startProvider(["http://app.test/oauth2/callback"]));
  const keys = await forThisTest(startLoopback((_, response) => response.writeHead(500).end()));
  const { apply, port, envoy } = await startPolicyProxy();
  const oidc = {
    issuer: provider.url,
    authorizationURL: `${provider.url}/auth`,
    tokenURL: `${provider.url}/token`,
    jwksURL: keys.url,
    clientID: "app",
    clientSecretRef: { name: "client" },
    requiredClaims: [{ name: "sub", values: ["ann"] }],
  };
  const secret = m.opaqueSecret("client", { "client-secret": provider.settings.clientSecret });
  await apply([secret, ...guarded("app", { oidc })]);
  await handedOut(envoy);
  const waited = await waits(envoy);
  const ann = browser("ann", { http: port });
  expect((await ann.visit("http://app.test/")).status).toBe(500);
  expect(await results(async () => (await ann.get("http://app.test/")).status)).toEqual([500]);
  expect([await waits(envoy), provider.issued.length]).toEqual([waited, 1]);
});

test("while the issuer hangs, no edit of the policy fails a request or makes one wait", async () => {
  let isHanging = false;
  const issuer = await forThisTest(startLoopback((_, response) => isHanging || response.end(jwksOf(KEY))));
  const { apply, status, envoy } = await startPolicyProxy();
  await apply(guarded("api", jwt(issuer.url)));
  await handedOut(envoy);
  isHanging = true;
  const waited = await waits(envoy);

  const limit = (requests: number) => ({ rateLimits: [{ requests }] });
  for (const edit of [limit(1e6), limit(2e6), jwt(issuer.url, "edited"), { ip: { deny: ["192.0.2.1"] } }, {}]) {
    const during = results(() => status("api", TOKEN));
    await apply(guarded("api", { ...jwt(issuer.url), ...edit }));
    expect([await during, await results(() => status("api", TOKEN))]).toEqual([[200], [200]]);
  }
  expect(await waits(envoy)).toBe(waited);
});

test("a 200 that is not a set of keys replaces none, and a set is read however it is written", async () => {
  const jwk = JSON.stringify(publicJwk(KEY));
  const malformed = [
    `{"keys":[${jwk.slice(0, 40)}`,
    `{"keys":[${jwk.slice(0, 40)}]}`,
    '{"keys":[oops]}',
    '{"keys":["a"]}',
    '{"keys":[{"error":"busy"}]}',
    '{"keys":null}',
    '{"error":{"keys":[]}}',
    `{"keys":[${"{".repeat(500_000)}]}`,
  ];
  const rsa = keyFor("RS256");
  const odd = [
    `\n{ "next": {"a": "}"},\n  "keys" : [ {"kty": "AKP", "pub": "\\"]"}, ${jwk} ],\n "more": [] }\n`,
    JSON.stringify({ keys: [publicJwk(KEY, { kid: "a", x5c: ["a/b=="] })] }).replace('"a"', '"\\u0061"'),
    JSON.stringify({ keys: [publicJwk(KEY, { kid: 'é"{' })] }),
    JSON.stringify({ keys: [publicJwk(keyFor("EdDSA")), publicJwk(rsa)] }),
  ];
  let isBroken = false;
  const issuer = await forThisTest(
    startLoopback(({ url = "" }, response) => {
      const [, kind, index] = url.split("/");
      response.end(kind === "odd" ? odd[Number(index)] : isBroken ? malformed[Number(index)] : jwksOf(KEY));
    }),
  );
  const { apply, status } = await startPolicyProxy();
  const sites = (kind: string, bodies: string[], ...audiences: string[]) =>
    bodies.flatMap((_, index) => guarded(`${kind}${index}`, jwt(`${issuer.url}/${kind}/${index}`, ...audiences)));
  await apply([...sites("bad", malformed), ...sites("odd", odd)]);
  const tokens = [
    TOKEN,
    TOKEN,
    bearer(signToken(KEY, CLAIMS, "ES256", 'é"{')),
    bearer(signToken(rsa, CLAIMS, "RS256")),
  ];
  for (const [index, token] of tokens.entries()) expect(await status(`odd${index}`, token), odd[index]).toBe(200);
  for (const index of malformed.keys()) expect(await status(`bad${index}`, TOKEN)).toBe(200);

  isBroken = true;
  issuer.asked.length = 0;
  await expect.poll(() => new Set(issuer.asked).size).toBe(malformed.length + odd.length);
  // A new filter has only what the cache gives it.
  await apply(sites("bad", malformed, "edited"));
  for (const [index, body] of malformed.entries())
    expect(await status(`bad${index}`, TOKEN), body.slice(0, 60)).toBe(200);
});

test("a token for which the issuer has no key gets 401, whatever it claims to be", async () => {
  const set = JSON.stringify({ keys: [publicJwk(KEY, { kid: "a", alg: "ES256" })] });
  const issuer = await forThisTest(startLoopback((_, response) => response.end(set)));
  const { apply, status } = await startPolicyProxy();
  await apply(guarded("api", jwt(issuer.url)));
  expect(await status("api", TOKEN)).toBe(200);
  const tokens = [
    ...["ES256", "ES384", "RS256", "HS256", "EdDSA"].map((alg) => signToken(keyFor(alg), CLAIMS, alg, "unknown")),
    signToken(KEY, CLAIMS, "ES256", "unknown"),
    `${encodePart({ alg: "ES256", kid: "unknown" })}.${encodePart(CLAIMS)}.${Buffer.alloc(64).toString("base64url")}`,
  ];
  for (const token of tokens) expect(await status("api", bearer(token)), token).toBe(401);
});
