// The access log's `user` and `refused_by`, for every kind of access rule, inline and by a call.
import { X509Certificate } from "node:crypto";
import type { RequestOptions } from "node:https";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { selfSigned } from "../support/certificates.ts";
import { jwksOf, keyFor, signToken, startLoopback } from "../support/issuers.ts";
import { browser, startProvider } from "../support/logins.ts";
import * as m from "../support/manifests.ts";
import { basic, htpasswd, type PolicyGateway, site, startPolicyGateway } from "../support/policies.ts";
import { freePort } from "../support/ports.ts";
import { PATIENCE } from "../support/postern.ts";
import { send } from "../support/traffic.ts";

const KEY = keyFor("ES256");
const token = (claims: object) => signToken(KEY, { iss: "id", aud: "api", exp: Date.now() / 1000 + 3600, ...claims });
const bearer = (claims: object) => ({ authorization: `Bearer ${token(claims)}` });
const BCRYPT = "$2y$04$abcdefghijklmnopqrstuuwsWDDLDnWf0L2qkEHPpydTk94RY0cFC";
const MANY_KEYS = Array.from({ length: 1000 }, (_, index) => `client-${index}:${"k".repeat(32)}${index}`).join("\n");
const ANN = basic("ann", "a");
const ACME = { "x-api-key": "one" };

const https = await freePort();
const device = await selfSigned("device");
const provider = await startProvider(["login", "claims"].map((name) => `http://${name}.test/oauth2/callback`));
const authServer = await startLoopback(({ headers }, response) => {
  const identity = { "x-token": "secret", "x-auth-request-email": "fay@example.com" };
  response.writeHead(headers["x-pass"] ? 200 : 403, identity).end();
});

const passwords = (name = "credentials", rest = {}) => ({ basicAuth: { secretRef: { name }, ...rest } });
const apiKeys = (name = "credentials") => ({ apiKeys: { secretRef: { name } } });
const jwt = (rest: object = {}) => ({ jwt: { issuer: "id", audiences: ["api"], jwks: jwksOf(KEY), ...rest } });
const oidc = (rest: object) => ({
  oidc: { issuer: provider.url, clientID: "app", clientSecretRef: { name: "client" }, ...rest },
});
const DENY = { ip: { deny: ["127.0.0.1"] } };
const CALLED = { exemptPaths: ["/open"] };
const ONCE = { requests: 1, per: "Day" };

const POLICIES = {
  "ip.list": DENY,
  "ip-called": { ...DENY, ...passwords(), satisfy: "Any" },
  chain: { rateLimits: [ONCE] },
  limiter: { ...apiKeys(), ...CALLED, rateLimits: [{ ...ONCE, user: true }] },
  password: passwords(),
  named: passwords("credentials", { identityHeader: "X-User" }),
  "password-called": { ...passwords(), ...CALLED },
  bcrypt: passwords("bcrypt"),
  key: apiKeys(),
  "key-called": { ...apiKeys(), ...CALLED },
  store: apiKeys("many"),
  jwt: jwt({ cookie: "token", requiredClaims: [{ name: "role", values: ["admin"] }] }),
  "jwt-called": { ...jwt({ requiredClaims: [{ name: "role", values: ["admin"] }] }), ...CALLED },
  "jwt-limited": { ...jwt(), rateLimits: [{ requests: 100, user: true }] },
  forward: {
    forwardAuth: { backendRef: { name: "auth", port: 80 }, identityHeaders: ["X-Token", "X-Auth-Request-Email"] },
  },
  certificate: { clientCertificate: { caRef: { kind: "Secret", name: "ca" } } },
  login: oidc({ allowAnyAccount: true }),
  claims: oidc({ scopes: ["email"], requiredClaims: [{ name: "groups", values: ["staff"] }] }),
  broken: passwords("missing"),
  responds: { ...apiKeys(), respond: { statusCode: 403 } },
};

/** A password on the route, and then a key on its rule. With `slashes`, the host's own filters make the calls. */
const twoPolicies = (name: string, rest: object = {}) => [
  site(name, [m.rule("/", "web", { name: "all" })]),
  m.trafficPolicy(`${name}-first`, `HTTPRoute/${name}`, { ...passwords(), ...rest }),
  m.trafficPolicy(`${name}-second`, `HTTPRoute/${name}/all`, apiKeys()),
];

let gateway: PolicyGateway;
beforeAll(async () => {
  gateway = await startPolicyGateway([m.https(https, ["tls"], { hostname: "certificate.test" })]);
  const manifests = [
    m.proxyConfig("logged", { accessLog: { enabled: true } }),
    m.secret("tls", await selfSigned("certificate.test")),
    m.opaqueSecret("ca", { "ca.crt": device.cert }),
    m.opaqueSecret("credentials", { auth: htpasswd("ann", "a"), "api-keys": "acme:one" }),
    m.opaqueSecret("bcrypt", { auth: `bea:${BCRYPT}` }),
    m.opaqueSecret("many", { "api-keys": MANY_KEYS }),
    m.opaqueSecret("client", { "client-secret": provider.settings.clientSecret }),
    ...m.backedService("auth", authServer),
    site("open"),
    ...Object.entries(POLICIES).flatMap(([name, spec]) => [
      site(name),
      m.trafficPolicy(name, `HTTPRoute/${name}`, spec),
    ]),
    ...twoPolicies("two"),
    ...twoPolicies("again", { slashes: { repeated: "Merge" } }),
    m.trafficPolicy("wide", "Gateway/main", { ip: { deny: ["127.0.0.9"] } }),
  ];
  await gateway.apply(manifests, { infrastructure: m.parametersRef("logged") });
  for (const host of ["login", "claims"])
    await vi.waitUntil(async () => (await gateway.status(host)) === 302, PATIENCE);
});
afterAll(async () => {
  await gateway.stop();
  provider.stop();
  authServer.stop();
});

/** What a client could hope to get into either field. Every request has these. */
const FORGED = {
  "x-user": "forged",
  "x-postern-user": "forged",
  "x-postern-cookie-user": "forged",
  "x-postern-earlier-user": "forged",
  "x-postern-limit-86400s": "forged+1",
  "x-auth-request-email": "forged",
};

let requests = 0;

/** Sends a request now. The result resolves with its status, user and policy, once Envoy has written its line. */
async function logOf(sendTo: (path: string) => Promise<unknown>): Promise<() => Promise<unknown[]>> {
  const path = `/${++requests}`;
  await sendTo(path);
  return async () => {
    const { status, user, refused_by: policy } = await gateway.postern.accessLog(path);
    return [status, user, policy];
  };
}

const ask = (name: string, headers: object, options?: RequestOptions) =>
  logOf((path) => gateway.get(name + path, { ...FORGED, ...headers }, options));

const CASES: [host: string, headers: object, status: number, user: string | null, policy?: string][] = [
  ["open", {}, 200, null],
  ["unknown", {}, 404, null],
  ["ip.list", {}, 403, null, "ip.list"],
  ["ip-called", {}, 401, null, "ip-called"],
  ["ip-called", ANN, 200, "ann"],
  ["chain", {}, 200, null],
  ["chain", {}, 429, null, "chain"],
  ["limiter", ACME, 200, "acme"],
  ["limiter", ACME, 429, "acme", "limiter"],
  ...["password", "named", "password-called"].flatMap((name): typeof CASES => [
    [name, ANN, 200, "ann"],
    [name, basic("ann", "wrong"), 401, null, name],
  ]),
  ["bcrypt", basic("bea", "päss:w0rd"), 401, null, "bcrypt"],
  ["bcrypt", { authorization: `Basic ${Buffer.from("bea:päss:w0rd").toString("base64")}` }, 200, "bea"],
  ...["key", "key-called"].flatMap((name): typeof CASES => [
    [name, ACME, 200, "acme"],
    [name, {}, 401, null, name],
  ]),
  ["store", { "x-api-key": `${"k".repeat(32)}7` }, 200, "client-7"],
  ["store", ACME, 401, null, "store"],
  ...["jwt", "jwt-called"].flatMap((name): typeof CASES => [
    [name, bearer({ sub: "joé", role: "admin" }), 200, "joé"],
    [name, bearer({ role: "admin" }), 200, null],
    [name, bearer({ sub: "joe" }), 403, "joe", name],
    [name, bearer({ sub: "joe", iss: "other" }), 401, null, name],
  ]),
  ["jwt", { cookie: `token=${token({ sub: "cy", role: "admin" })}` }, 200, "cy"],
  ["jwt-limited", bearer({ sub: 'a\r\nx: "%b%"' }), 200, 'a??x: "%b%"'],
  ["forward", { "x-pass": "yes" }, 200, "fay@example.com"],
  ["forward", {}, 403, null, "forward"],
  ["certificate", {}, 403, null, "certificate"],
  ["login", {}, 302, null, "login"],
  ["broken", ANN, 500, null, "broken"],
  ["responds", ACME, 403, "acme"],
  ...["two", "again"].flatMap((name): typeof CASES => [
    [name, ACME, 401, null, `${name}-first`],
    [name, ANN, 401, "ann", `${name}-second`],
    [name, { ...ANN, ...ACME }, 200, "acme"],
  ]),
];

test("each line has the verified user and the refusing policy, whatever the client claims", async () => {
  const lines = [];
  for (const [host, headers] of CASES) lines.push(await ask(host, headers));
  const found = await Promise.all(lines.map(async (line, index) => [CASES[index]![0], ...(await line())]));
  expect(found).toEqual(
    CASES.map(([host, , status, user, policy]) => [host, status, user, policy ? `default/${policy}` : null]),
  );
});

test("a policy on the Gateway is named, and an exempt path has no user", async () => {
  const lines = [];
  for (const host of ["open", "again", "unknown"]) lines.push(await ask(host, {}, { localAddress: "127.0.0.9" }));
  for (const line of lines) expect(await line()).toEqual([403, null, "default/wide"]);
  await gateway.get("key-called/open", FORGED);
  expect(await gateway.postern.accessLog("/open")).toMatchObject({ status: 200, user: null, refused_by: null });
});

test("a certificate's subject and a login's subject are users", async () => {
  const tls = { servername: "certificate.test", headers: { host: "certificate.test" }, ...device };
  const withCertificate = await logOf((path) => send(https, path, tls));
  const subject = new X509Certificate(device.cert).subject.split("\n").toReversed().join();

  async function signedIn(account: string, host: string) {
    const user = browser(account, { http: gateway.port });
    await user.visit(`http://${host}.test/`);
    return logOf((path) => user.get(`http://${host}.test${path}`, FORGED));
  }
  const logins = [await signedIn("a/n{n", "login"), await signedIn("ann", "claims"), await signedIn("bob", "claims")];
  expect(await Promise.all([withCertificate, ...logins].map((line) => line()))).toEqual([
    [200, subject, null],
    [200, "a/n{n", null],
    [200, "ann", null],
    [403, "bob", "default/claims"],
  ]);
});

test("no header that carried the user reaches the backend or the client", async () => {
  const admitted: [string, object][] = [
    ["password", ANN],
    ["key", ACME],
    ["key-called", ACME],
    ["jwt", bearer({ sub: "joe", role: "admin" })],
  ];
  for (const [host, credentials] of admitted) {
    const { seen, headers } = await gateway.get(host, credentials);
    expect(
      Object.keys({ ...seen!.headers, ...headers }).filter((name) => name.startsWith("x-postern")),
      host,
    ).toEqual([]);
  }
});
