import { generateKeyPairSync } from "node:crypto";
import { expect, test } from "vitest";
import { jwksOf, keyFor, publicJwk } from "../../../../test/support/issuers.ts";
import * as m from "../../../../test/support/manifests.ts";
import { createTestPipeline } from "../../../../test/support/pipeline.ts";
import { normalizeJwks } from "./jwks.ts";

const issuer = "https://id.test";
const key = keyFor("ES256");
const LOGIN = { issuer, clientID: "app", allowAnyAccount: true, clientSecretRef: { name: "client" } };
const URLS = { authorizationURL: `${issuer}/a`, tokenURL: `${issuer}/t` };
const CLAIMS = { claimHeaders: [{ claim: "sub", header: "X-User" }] };

function worldWith(spec: object, allowExternalBackends = true) {
  const pipeline = createTestPipeline({ allowExternalBackends });
  const policy = m.trafficPolicy("a", "Gateway/main", spec);
  pipeline.change([
    m.gatewayClass("postern"),
    m.gateway("main", [m.http(80)]),
    m.service("idp"),
    m.opaqueSecret("client", { "client-secret": "s" }),
    policy,
  ]);
  const status = () => pipeline.statuses.TrafficPolicy.get("default/a")!;
  return {
    ...pipeline,
    policy,
    status,
    accepted: () => status().ancestors[0]!.conditions[0]!,
    wanted: () => Array.from(pipeline.wantedIssuers.entries(), ([, { url }]) => url),
  };
}

test.each([
  ["a token with no keys", { jwt: { issuer, audiences: ["api"] } }, "Pending", "RefNotPermitted"],
  ["a token with its keys", { jwt: { issuer, audiences: ["api"], jwks: jwksOf(key) } }, "Accepted", "Accepted"],
  ["a token with a URL", { jwt: { issuer, audiences: ["api"], jwksURL: issuer } }, "Accepted", "Invalid"],
  [
    "a token with a backend",
    { jwt: { issuer, audiences: ["api"], jwksURL: issuer, backendRef: { name: "idp", port: 80 } } },
    "Accepted",
    "Accepted",
  ],
  ["a token whose issuer is no URL", { jwt: { issuer: "me", audiences: ["api"] } }, "Invalid", "Invalid"],
  ["a login with no URLs", { oidc: LOGIN }, "Pending", "RefNotPermitted"],
  ["a login with its URLs", { oidc: { ...LOGIN, ...URLS } }, "Accepted", "Invalid"],
  ["a login with claims and no keys", { oidc: { ...LOGIN, ...URLS, ...CLAIMS } }, "Pending", "Invalid"],
])("%s has its issuer asked only if that is needed and allowed", (_, spec, allowed, forbidden) => {
  const [open, strict] = [worldWith(spec), worldWith(spec, false)];
  expect([open.accepted().reason, open.wanted()]).toEqual([allowed, allowed === "Pending" ? [issuer] : []]);
  expect([strict.accepted().reason, strict.wanted()]).toEqual([forbidden, []]);
  open.change([], [open.policy]);
  expect(open.wanted()).toEqual([]);
});

test("what an issuer said stays in the status while the client's secret is missing", () => {
  const pipeline = worldWith({ oidc: LOGIN });
  const endpoints = { issuer, ...URLS, jwksURL: issuer };
  pipeline.provider.issuers.set(issuer, { endpoints });
  pipeline.change([], [m.opaqueSecret("client", {})]);
  expect([pipeline.accepted().status, pipeline.status().issuers]).toEqual(["False", [endpoints]]);
});

test("an issuer that only signs tokens is no use for a login", () => {
  const pipeline = worldWith({ oidc: LOGIN });
  pipeline.provider.issuers.set(issuer, { endpoints: { issuer, jwksURL: issuer } });
  pipeline.change([]);
  expect(pipeline.accepted().message).toContain("spec.oidc.issuer has no endpoints for signing in");
});

test.each(["Authorization", "Cookie", "X-Token", "x-user", "Host"])("a claim cannot be passed as %s", (header) => {
  const claimHeaders = [...CLAIMS.claimHeaders, { claim: "a", header }];
  expect(
    worldWith({ jwt: { issuer, audiences: ["api"], jwks: jwksOf(key), header: "x-token", claimHeaders } }).accepted(),
  ).toMatchObject({
    status: "False",
    message: expect.stringContaining("spec.jwt.claimHeaders names"),
  });
});

test("a key set loses its private parts, and its keys for encryption", () => {
  const keys = [key.export({ format: "jwk" }), { kty: "RSA", use: "enc" }];
  expect(JSON.parse(normalizeJwks(JSON.stringify({ keys })).value)).toEqual({ keys: [publicJwk(key)] });
});

const rsa = (bits: number) => publicJwk(generateKeyPairSync("rsa", { modulusLength: bits }).privateKey);

test.each([
  null,
  { kty: "oct", k: "" },
  { kty: "AKP", alg: "ML-DSA-44", pub: "AA" },
  publicJwk(key, { alg: "ES384" }),
  publicJwk(key, { y: "AA" }),
  { kty: "OKP", crv: "X25519", x: "A".repeat(43) },
  rsa(1024),
  rsa(2040),
])("an unusable key is skipped, and a set with no other is refused: %#", (bad) => {
  const normalized = (...keys: unknown[]) => normalizeJwks(JSON.stringify({ keys }));
  expect(JSON.parse(normalized(bad, publicJwk(key)).value)).toEqual({ keys: [publicJwk(key)] });
  expect(normalized(bad).fault).toMatch(/^has no signing key .* RSA of 2048 to 8192 bits/);
});

test.each([
  ["jwt", { issuer }, "audiences", "allowAnyAudience"],
  ["oidc", { ...LOGIN, allowAnyAccount: undefined, ...CLAIMS }, "requiredClaims", "allowAnyAccount"],
])("%s admits everyone only if it opts in, and says so before its issuer has answered", (kind, spec, field, optIn) => {
  for (const more of [{}, { [optIn]: false }]) {
    expect(worldWith({ [kind]: { ...spec, ...more } }).accepted()).toMatchObject({
      reason: "Invalid",
      message: expect.stringMatching(`spec.${kind}.${field} is missing.* set spec.${kind}.${optIn}`),
    });
  }
  expect(worldWith({ [kind]: { ...spec, [optIn]: true } }).accepted().reason).toBe("Pending");
});
