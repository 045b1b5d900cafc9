// JSON Web Tokens through Envoy, with keys from every source.
import { createSecretKey, generateKeyPairSync } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:https";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { startApiServer } from "../support/api-server.ts";
import { selfSigned } from "../support/certificates.ts";
import { encodePart, jwksOf, keyFor, publicJwk, signToken, startIssuer } from "../support/issuers.ts";
import * as m from "../support/manifests.ts";
import { type PolicyGateway, site, startPolicyGateway } from "../support/policies.ts";
import { freePort } from "../support/ports.ts";
import { forThisTest, ROOT, startPostern } from "../support/postern.ts";
import { reach } from "../support/traffic.ts";

const issuer = await startIssuer();
let gateway: PolicyGateway;
beforeAll(async () => void (gateway = await startPolicyGateway()));
afterAll(async () => {
  await gateway.stop();
  issuer.stop();
});

const ISS = "https://issuer.test";
const LOCAL = { issuer: ISS, jwks: jwksOf(issuer.key) };
const inAnHour = Math.floor(Date.now() / 1000) + 3600;
const token = (claims: object = {}) => signToken(issuer.key, { iss: ISS, exp: inAnHour, ...claims });
const bearing = (value: string) => ({ authorization: `Bearer ${value}` });
const bearer = (claims?: object) => bearing(token(claims));
const guarded = (name: string, jwt: object) => [
  site(name),
  m.trafficPolicy(name, `HTTPRoute/${name}`, { jwt: { allowAnyAudience: !("audiences" in jwt), ...jwt } }),
];

test("every kind of key that is admitted verifies its own tokens, and no other's", async () => {
  const rsa = keyFor("RS256");
  const keys = [
    ...["RS256", "RS384", "RS512", "PS256", "PS384", "PS512"].map((alg) => ({ alg, key: rsa })),
    ...["ES256", "ES384", "ES512", "EdDSA", "HS256", "HS384", "HS512"].map((alg) => ({ alg, key: keyFor(alg) })),
    { alg: "RS256", key: generateKeyPairSync("rsa", { modulusLength: 2048, publicExponent: 3 }).privateKey },
    { alg: "HS256", key: createSecretKey("short", "utf8") },
  ];
  const sets = keys.flatMap(({ alg, key }, index) => [
    { name: `named${index}`, alg, key, jwk: publicJwk(key, { alg, kid: "k" }) },
    { name: `bare${index}`, alg, key, jwk: publicJwk(key) },
  ]);
  await gateway.apply(
    sets.flatMap(({ name, jwk }) => guarded(name, { issuer: ISS, jwks: JSON.stringify({ keys: [jwk] }) })),
  );
  for (const { name, alg, key } of sets) {
    const own = bearing(signToken(key, { iss: ISS, exp: inAnHour }, alg, "k"));
    expect
      .soft([await gateway.status(name, own), await gateway.status(name, bearer())], `${name} ${alg}`)
      .toEqual([200, 401]);
  }
});

test("a key that is odd is either refused in status or loaded by Envoy", async () => {
  const modulus = (bytes: number, last: number) => ({
    kty: "RSA",
    e: "AQAB",
    n: Buffer.alloc(bytes, 0xf0 + last).toString("base64url"),
  });
  const ec = publicJwk(issuer.key);
  const loaded = [
    modulus(1024, 1),
    modulus(256, 1),
    { ...ec, kid: "a\0\n😀", alg: null },
    { ...ec, kid: null },
    { kty: "OKP", crv: "Ed25519", x: "A".repeat(43) },
  ];
  const refused = [modulus(255, 1), modulus(256, 0), modulus(1025, 1), { ...ec, kid: "\ud800" }];
  const all = [...loaded, ...refused];
  await gateway.apply(
    all.flatMap((key, index) => guarded(`k${index}`, { issuer: ISS, jwks: JSON.stringify({ keys: [key] }) })),
  );
  expect(await Promise.all(all.map((_, index) => gateway.status(`k${index}`)))).toEqual([
    ...loaded.map(() => 401),
    ...refused.map(() => 500),
  ]);
});

/** An issuer at https://localhost, with a certificate for this name. */
async function startSecureIssuer(name: string) {
  const pair = await selfSigned(name);
  const server = createServer(pair, ({ url: path }, response) =>
    response.end(path === "/keys" ? LOCAL.jwks : JSON.stringify({ issuer: url, jwks_uri: `${url}/keys` })),
  );
  onTestFinished(() => server.close().closeAllConnections());
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = `https://localhost:${(server.address() as AddressInfo).port}`;
  return { url, cert: pair.cert, refusal: once(server, "tlsClientError") };
}

test("over HTTPS, endpoints and keys are taken only from a server that a public CA vouches for by name", async () => {
  const [sound, unknown, misnamed] = await Promise.all(["localhost", "localhost", "other.test"].map(startSecureIssuer));
  const roots = join(mkdtempSync(join(tmpdir(), "postern-roots-")), "roots.pem");
  onTestFinished(() => rmSync(dirname(roots), { recursive: true }));
  writeFileSync(roots, sound.cert + misnamed.cert);
  const env = { NODE_EXTRA_CA_CERTS: roots, NODE_OPTIONS: `--import=${ROOT}test/support/public-root.mjs` };
  const own = await forThisTest(startPolicyGateway([], [], { env }));

  const byUrl = [
    ...guarded("unknown", { issuer: ISS, jwksURL: `${unknown.url}/keys` }),
    ...guarded("misnamed", { issuer: ISS, jwksURL: `${misnamed.url}/keys` }),
  ];
  await own.apply([...byUrl, ...guarded("sound", { issuer: sound.url })]);
  await Promise.all([unknown.refusal, misnamed.refusal]);
  await expect.poll(() => own.status("sound", bearer({ iss: sound.url }))).toBe(200);
  expect(await Promise.all([own.status("unknown", bearer()), own.status("misnamed", bearer())])).toEqual([500, 500]);

  await own.apply([...guarded("unknown", { issuer: unknown.url }), ...guarded("misnamed", { issuer: misnamed.url })]);
  await expect.poll(own.postern.summary).toContain("SELF_SIGNED_CERT");
  await expect.poll(own.postern.summary).toContain("ERR_TLS_CERT_ALTNAME_INVALID");
});

describe("with local keys", () => {
  const claimHeaders = Object.entries({
    "X-User": "user",
    "X-Role": "realm.role",
    "X-Org": "https://a.test/org",
    "X-Scope": "scope",
  }).map(([header, claim]) => ({ claim, header }));
  const GOOD = {
    realm: { roles: ["a", "admin"] },
    "https://a.test/org": "acme",
    scope: "read write",
    verified: true,
    level: 2,
  };
  const REQUIRED = {
    "realm.roles": ["admin", "root"],
    "https://a.test/org": ["acme"],
    scope: ["write"],
    verified: ["true"],
    level: ["2"],
  };

  beforeAll(() =>
    gateway.apply([
      m.manifest("v1", "ConfigMap", "keys", { data: { "jwks.json": LOCAL.jwks } }),
      m.opaqueSecret("keys", { "jwks.json": LOCAL.jwks }),
      ...guarded("map", { issuer: ISS, jwksRef: { kind: "ConfigMap", name: "keys" }, audiences: ["api", "app"] }),
      ...guarded("secret", { issuer: ISS, jwksRef: { kind: "Secret", name: "keys" }, header: "X-Token", cookie: "t" }),
      ...guarded("endless", { ...LOCAL, allowNoExpiry: true }),
      ...guarded("url", { ...LOCAL, audiences: ["https://api/"] }),
      ...guarded("scp", {
        ...LOCAL,
        requiredClaims: [{ name: "scp", values: ["files.write"] }],
        claimHeaders: [{ claim: "scp", header: "X-Scope" }],
      }),
      ...guarded("both", {
        ...LOCAL,
        audiences: ["api"],
        cookie: "t",
        requiredClaims: [{ name: "role", values: ["staff"] }],
        claimHeaders,
      }),
      ...guarded("headers", { ...LOCAL, claimHeaders }),
      ...guarded("claims", {
        ...LOCAL,
        requiredClaims: Object.entries(REQUIRED).map(([name, values]) => ({ name, values })),
      }),
    ]),
  );

  test("a valid token gets in, and goes on to the backend", async () => {
    const headers = bearer({ aud: ["other", "app"] });
    expect((await gateway.get("map", headers)).seen?.headers).toMatchObject(headers);
  });

  const claims = { iss: ISS, aud: "api", exp: inAnHour };
  test.each(
    Object.entries({
      "another issuer": token({ ...claims, iss: `${ISS}/` }),
      "no issuer": token({ ...claims, iss: undefined }),
      "an expiry in the past": token({ ...claims, exp: inAnHour - 7200 }),
      "no expiry": token({ ...claims, exp: undefined }),
      "an expiry of 0": token({ ...claims, exp: 0 }),
      "a start in the future": token({ ...claims, nbf: inAnHour }),
      "another key": signToken(keyFor("ES256"), claims),
      "the algorithm none": `${encodePart({ alg: "none" })}.${encodePart(claims)}.`,
      "the public key as its secret": signToken(createSecretKey(LOCAL.jwks, "utf8"), claims, "HS256"),
      "no form": "a.b",
    }),
  )("a token with %s gets 401", async (_, value) => {
    expect(await gateway.get("map", bearing(value))).toMatchObject({
      status: 401,
      headers: { "www-authenticate": expect.stringMatching(/^Bearer /) },
    });
  });

  test("a token for another audience, or for none, gets 403", async () => {
    for (const aud of ["other", undefined, "https://api", "api/", ["http://app"]])
      expect(await gateway.status("map", bearer({ aud })), String(aud)).toBe(403);
    for (const aud of ["api", "https://api", "http://api/"])
      expect(await gateway.status("url", bearer({ aud })), aud).toBe(403);
    expect(await gateway.status("url", bearer({ aud: "https://api/" }))).toBe(200);
  });

  test("allowNoExpiry admits a token that has no expiry, and none that has expired", async () => {
    const statuses = [undefined, 0, inAnHour - 7200].map((exp) => gateway.status("endless", bearer({ exp })));
    expect(await Promise.all(statuses)).toEqual([200, 200, 401]);
  });

  test("scp is words or a list, and keeps its form in a header", async () => {
    for (const scp of ["files.write", "a files.write", "files.write a", "a files.write b", ["a", "files.write"]])
      expect((await gateway.get("scp", bearer({ scp }))).seen?.headers["x-scope"]).toBe(String(scp));
    for (const scp of ["a myfiles.write", "files.writer a", "files-write", ["a"], undefined])
      expect(await gateway.status("scp", bearer({ scp })), String(scp)).toBe(403);
  });

  test("of two tokens, each must have the required claims, and the header's gives the identity", async () => {
    const staff = (user: string) => token({ ...claims, role: "staff", user });
    const ask = async (inHeader?: string, inCookie?: string) => {
      const headers = { ...(inHeader && bearing(inHeader)), cookie: `a=b; t=${inCookie ?? ""}` };
      const { status, seen } = await gateway.get("both", headers);
      return seen?.headers["x-user"] ?? status;
    };
    expect([await ask(staff("ann")), await ask(undefined, staff("bob")), await ask()]).toEqual(["ann", "bob", 401]);
    expect(await ask(staff("ann"), staff("bob"))).toBe("ann");
    for (const [other, status] of [
      [token(claims), 403],
      [token({ role: "staff", aud: "https://api" }), 403],
      ["forged", 401],
    ] as const) {
      const statuses = [await ask(staff("ann"), other), await ask(other, staff("ann")), await ask(undefined, other)];
      expect(statuses).toEqual([status, status, status]);
    }
  });

  test("a token counts only where the policy says", async () => {
    expect(await gateway.status("secret", { "x-token": token() })).toBe(200);
    expect(await gateway.status("secret", { cookie: `a=b; t=${token()}` })).toBe(200);
    expect(await gateway.status("secret", { cookie: `t=${token()}; t=forged` })).toBe(401);
    const sound = token(claims);
    for (const authorization of [`bearer forged Bearer ${sound}`, ["bearer forged", `Bearer ${sound}`]])
      expect(await gateway.status("map", { authorization })).toBe(401);
    expect(await gateway.status("map", { authorization: `bearer ${sound}` })).toBe(200);
    expect(await gateway.status("secret", bearer())).toBe(401);
    expect(await gateway.status(`headers/?access_token=${token()}`)).toBe(401);
    expect(await gateway.status("headers", {}, { method: "OPTIONS" })).toBe(401);
  });

  test("every required claim must be there, with one of its values", async () => {
    expect(await gateway.status("claims", bearer(GOOD))).toBe(200);
    for (const wrong of [
      { realm: { roles: ["administrator"] } },
      { realm: undefined, "realm.roles": "admin" },
      { "https://a.test/org": "Acme" },
      { scope: "read overwrite" },
      { verified: false },
      { level: undefined },
    ])
      expect(await gateway.status("claims", bearer({ ...GOOD, ...wrong })), JSON.stringify(wrong)).toBe(403);
  });

  async function identity(all: object) {
    const { status, seen } = await gateway.get("headers", { ...bearer(all), "x-user": "root", "x-role": "root" });
    expect(status).toBe(200);
    return ["x-user", "x-role", "x-org", "x-scope"].map((name) => {
      const value = seen!.headers[name] as string | undefined;
      return value && Buffer.from(value, "latin1").toString();
    });
  }

  test("claims become headers, in place of the client's own", async () => {
    expect(await identity({ ...GOOD, user: "Zoë 李", realm: { role: ["a", "b"] } })).toEqual([
      "Zoë 李",
      "a,b",
      "acme",
      "read write",
    ]);
    expect(await identity({ user: 1_234_567_890_123_456, realm: { role: false } })).toEqual([
      "1234567890123456",
      "false",
      undefined,
      undefined,
    ]);
    expect(await identity({ realm: "flat" })).toEqual(Array(4).fill(undefined));
  });

  test.each(
    ["ann\r\nx-role: admin", "ann\nx-role: admin", "admin\0x", " admin", "admin ", ["a,admin"], { a: 1 }, null].map(
      (user) => [user],
    ),
  )("the claim %j, which a header cannot carry as it is, is left out", async (user) =>
    expect(await identity({ user, scope: "a" })).toEqual([undefined, undefined, undefined, "a"]),
  );
});

test("tokens at two levels add up", async () => {
  await gateway.apply([
    m.trafficPolicy("wide", "Gateway/main", { jwt: { ...LOCAL, allowAnyAudience: true }, exemptPaths: ["/version"] }),
    ...guarded("a", { ...LOCAL, issuer: "inner", header: "X-Inner" }),
  ]);
  const inner = { "x-inner": token({ iss: "inner" }) };
  expect(await gateway.status("a", { ...bearer(), ...inner })).toBe(200);
  for (const headers of [inner, bearer(), { ...bearer(), "x-inner": token() }])
    expect(await gateway.status("a", headers)).toBe(401);
});

test("remote keys come by URL, backend or discovery, and outlast their issuer, even through an edit", async () => {
  const found = `${issuer.url}/found`;
  const remote = [
    ...m.backedService("idp", issuer),
    ...guarded("url", { issuer: found, jwksURL: `${issuer.url}/url/keys` }),
    ...guarded("backend", {
      issuer: found,
      jwksURL: "http://idp.test/backend/keys",
      backendRef: { name: "idp", port: 80 },
    }),
    ...guarded("found", { issuer: found }),
  ];
  const statuses = (iss = found) =>
    Promise.all(["url", "backend", "found"].map((name) => gateway.status(name, bearer({ iss }))));
  const printed = gateway.postern.output.stdout.length;
  await gateway.apply(remote);
  await expect.poll(() => statuses()).toEqual([200, 200, 200]);
  expect(await statuses(ISS)).toEqual([401, 401, 401]);
  expect(gateway.postern.output.stdout.slice(printed)).not.toContain("Problems");

  issuer.isDown = true;
  const edited = remote.map((each) =>
    each.kind === "TrafficPolicy" ? { ...each, spec: { ...(each["spec"] as object), exemptPaths: ["/open"] } } : each,
  );
  await gateway.apply([...edited, site("new"), ...guarded("other", LOCAL)]);
  expect(await statuses()).toEqual([200, 200, 200]);

  await gateway.apply([...edited, site("new"), ...guarded("dead", { issuer: `${issuer.url}/dead` })]);
  await expect.poll(gateway.postern.summary).toContain("spec.jwt.issuer cannot be asked for its endpoints");
  expect([await gateway.status("dead"), await gateway.status("new"), await statuses()]).toEqual([
    500,
    200,
    [200, 200, 200],
  ]);
  issuer.isDown = false;
  await expect.poll(() => gateway.status("dead", bearer({ iss: `${issuer.url}/dead` }))).toBe(200);
});

test("a Secret or a backend in another namespace is used only while a ReferenceGrant allows", async () => {
  const there = { namespace: "idp", name: "keys" };
  const all = [
    m.opaqueSecret("idp/keys", { "jwks.json": LOCAL.jwks }),
    ...m.backedService("idp/keys", issuer),
    ...guarded("secret", { issuer: ISS, jwksRef: { kind: "Secret", ...there } }),
    ...guarded("backend", { issuer: ISS, jwksURL: "http://idp.test/keys", backendRef: { ...there, port: 80 } }),
  ];
  const from = [{ group: "postern.dev", kind: "TrafficPolicy", namespace: "default" }];
  for (const [kind, expected] of [
    ["ConfigMap", [500, 500]],
    ["Secret", [200, 500]],
    ["Service", [500, 200]],
    ["ConfigMap", [500, 500]],
  ]) {
    await gateway.apply([...all, m.object("ReferenceGrant", "idp/grant", { from, to: [{ group: "", kind }] })]);
    expect([await gateway.status("secret", bearer()), await gateway.status("backend", bearer())]).toEqual(expected);
  }
});

test("in a cluster, an issuer is asked only with the operator's leave, and its answer outlasts a restart", async () => {
  const [api, own, port] = await Promise.all([
    forThisTest(startApiServer({ crds: "standard" })),
    forThisTest(startIssuer(issuer.key)),
    freePort(),
  ]);
  await api.kubectl(["apply", "--server-side", "--filename=deploy/chart/crds"]);
  await api.kubectl(["wait", "--for=condition=Established", "crd", "--all"]);
  await api.apply([
    m.gatewayClass("postern"),
    m.gateway("main", [m.http(port)]),
    ...m.backedService("web", gateway.web),
    ...guarded("a", { issuer: own.url }),
  ]);
  const serve = (...args: string[]) =>
    forThisTest(startPostern(["serve", ...args], { env: { KUBECONFIG: api.kubeconfig } }));
  const status = async () => (await api.get("trafficpolicy", "a")).status;
  const accepted = async () => (await status())?.ancestors[0].conditions[0];
  const writes = () => api.requests(/resource="trafficpolicies".*subresource="status"/);
  const request = () => reach(port, "/", { headers: { host: "a.test", ...bearer({ iss: own.url }) } });

  const strict = await serve("--proxies=none", "--xds-port=0");
  await expect
    .poll(accepted)
    .toMatchObject({ reason: "RefNotPermitted", message: expect.stringContaining("--allow-external-backends") });
  await strict.stop();
  expect(own.asked).toEqual([]);

  const first = await serve("--proxies=process", "--allow-external-backends");
  await expect.poll(request).toBe("web");
  await expect.poll(status).toMatchObject({ issuers: [{ issuer: own.url, jwksURL: `${own.url}/keys` }] });
  await first.stop();
  const written = await writes();
  expect(written).toBeGreaterThan(0);

  own.isDown = true;
  const second = await serve("--proxies=process", "--allow-external-backends");
  await expect.poll(() => second.logs("cannot ask an issuer, and will retry")).toHaveLength(1);
  // A closed route would answer 500.
  await expect.poll(() => reach(port, "/", { headers: { host: "a.test" } })).toBe(401);
  own.isDown = false;
  await expect.poll(request).toBe("web");
  await expect.poll(() => second.metric("postern_status_backlog")).toBe(0);
  expect([await writes(), (await accepted()).status]).toEqual([written, "True"]);
});
