// OIDC logins through Envoy, against a real provider.
import { createHmac } from "node:crypto";
import { afterAll, beforeAll, beforeEach, describe, expect, test, vi } from "vitest";
import { isScriptRequest } from "../../internal/ir/script-request.ts";
import { selfSigned } from "../support/certificates.ts";
import { startIssuer, startLoopback } from "../support/issuers.ts";
import { browser, startProvider } from "../support/logins.ts";
import * as m from "../support/manifests.ts";
import { type PolicyGateway, site, startPolicyGateway } from "../support/policies.ts";
import { freePort } from "../support/ports.ts";
import { forThisTest, PATIENCE } from "../support/postern.ts";
import { openSocket, send } from "../support/traffic.ts";

const provider = await startProvider([
  ...["plain", "claims", "api", "asks", "late", "shop.wide"].map((name) => `http://${name}.test/oauth2/callback`),
  "https://plain.test/oauth2/callback",
  "http://two.test/a/back",
  "http://two.test/b/back",
]);
const { settings, issued } = provider;
const DEFAULTS = { ...settings };
let asked = "";
const authServer = await startLoopback(({ headers }, response) => void response.end((asked = JSON.stringify(headers))));
const https = await freePort();
let gateway: PolicyGateway;

const secret = (value = DEFAULTS.clientSecret) => m.opaqueSecret("client", { "client-secret": value });
const oidc = (rest: object = {}) => ({
  oidc: {
    issuer: provider.url,
    clientID: "app",
    allowAnyAccount: true,
    clientSecretRef: { name: "client" },
    scopes: ["email"],
    ...rest,
  },
});
const EMAIL = { claimHeaders: [{ claim: "email", header: "X-Email" }] };
const STAFF = { ...EMAIL, requiredClaims: [{ name: "groups", values: ["staff"] }] };
const AUTH = { name: "auth", port: 80 };
const ASKS_WITH_COOKIES = {
  type: "ExternalAuth",
  externalAuth: { protocol: "HTTP", backendRef: AUTH, http: { allowedHeaders: ["Cookie"] } },
};
const MANIFESTS = [
  secret(),
  m.secret("tls", await selfSigned("plain.test")),
  ...m.backedService("auth", authServer),
  site("plain", [m.rule("/app", "web")]),
  ...["claims", "api", "asks", "shop.wide", "blog.wide", "open.wide"].map((name) => site(name)),
  site("two", [
    m.rule("/a", "web", { name: "a" }),
    m.rule("/b", "web", { name: "b" }),
    m.rule("/mirrored", "web", { filters: [{ type: "RequestMirror", requestMirror: { backendRef: AUTH } }] }),
    m.rule("/filtered", "web", { filters: [ASKS_WITH_COOKIES] }),
    m.rule("/", "web"),
  ]),
  m.route("sibling", [m.rule("/sibling", "web")], { hostnames: ["two.test"] }),
  m.route("asking", [m.rule("/asking", "web")], { hostnames: ["two.test"] }),
  m.trafficPolicy("asking", "HTTPRoute/asking", { forwardAuth: { backendRef: AUTH } }),
  m.trafficPolicy("plain", "HTTPRoute/plain", oidc()),
  m.trafficPolicy("claims", "HTTPRoute/claims", oidc(STAFF)),
  m.trafficPolicy("api", "HTTPRoute/api", oidc({ ...EMAIL, forwardAccessToken: true })),
  m.trafficPolicy("asks", "HTTPRoute/asks", {
    ...oidc(EMAIL),
    forwardAuth: { backendRef: { name: "auth", port: 80 } },
  }),
  m.trafficPolicy(
    "wide",
    ["HTTPRoute/shop.wide", "HTTPRoute/blog.wide"],
    oidc({ ...EMAIL, clientID: "urn:app", cookieDomain: "wide.test", endSessionURL: `${provider.url}/out?tenant=a` }),
  ),
  m.trafficPolicy("a", "HTTPRoute/two/a", {
    ...oidc({ callbackPath: "/a/back", logoutPath: "/a/out" }),
    exemptPaths: ["/a/open", "/a/back", "/a/out"],
  }),
  m.trafficPolicy("b", "HTTPRoute/two/b", oidc({ callbackPath: "/b/back", logoutPath: "/b/out" })),
];

const as = (account: string) => browser(account, { http: gateway.port, https });
const redirects = (host: string) =>
  vi.waitFor(async () => expect(await gateway.status(host), gateway.postern.summary()).toBe(302), PATIENCE);
const tokens = () => ["access_token", "id_token", "refresh_token"].flatMap((name) => issued.at(-1)![name] ?? []);

async function signedIn(address: string, account = "ann") {
  const user = as(account);
  expect(await user.visit(address)).toMatchObject({ status: 200, backend: "web" });
  return user;
}

async function start() {
  gateway = await startPolicyGateway([m.https(https, ["tls"])]);
  await gateway.apply(MANIFESTS);
  for (const host of ["plain/app", "claims", "api", "asks", "two/a", "two/b", "shop.wide"]) await redirects(host);
}

beforeAll(start);
beforeEach(() => {
  Object.assign(settings, DEFAULTS);
  provider.isDown = false;
});
afterAll(async () => {
  await gateway.stop();
  provider.stop();
  authServer.stop();
});

test.each(["http", "https"])(
  "a login over %s ends where it began, though no rule matches its callback",
  async (scheme) => {
    const user = as("ann");
    const first = new URL((await user.get(`${scheme}://plain.test/app/x?y=%2F`)).headers.location!);
    expect(Object.fromEntries(first.searchParams)).toMatchObject({
      redirect_uri: `${scheme}://plain.test/oauth2/callback`,
      scope: "openid email",
      code_challenge_method: "S256",
    });
    const back = await user.visit(first.href, {}, 2);
    const { headers } = await user.get(back.headers.location!);
    expect(headers.location).toBe(`${scheme}://plain.test/app/x?y=%2F`);
    const { seen } = await user.get(headers.location!, { authorization: "mine" });
    expect(seen).toMatchObject({ url: "/app/x?y=%2F", headers: { authorization: "mine" } });
  },
);

test("claims are required and passed on, and a client cannot supply them", async () => {
  const ann = await signedIn("http://claims.test/");
  expect((await ann.get("http://claims.test/", { "x-email": "root" })).seen?.headers["x-email"]).toBe(
    "ann@example.com",
  );
  const spoofed = { "x-email": "root", "x-postern-id-token": issued.at(-1)!["id_token"] };
  expect(await gateway.status("claims", spoofed)).toBe(302);
  expect((await as("bob").visit("http://claims.test/", spoofed)).status).toBe(403);
  const { status, seen } = await as("bob").visit("http://api.test/", spoofed);
  expect([status, seen?.headers["x-email"]]).toEqual([200, undefined]);
});

test("the access token goes to the backend only where that is asked for, and no other token goes anywhere", async () => {
  const { seen } = await as("ann").visit("http://api.test/", { authorization: "Bearer mine" });
  expect(seen?.headers.authorization).toBe(`Bearer ${issued.at(-1)!["access_token"]}`);
  const reply = await as("ann").visit("http://asks.test/");
  expect([reply.status, asked]).toEqual([200, expect.stringContaining("ann@example.com")]);
  for (const token of tokens()) expect(JSON.stringify(reply) + asked).not.toContain(token);
});

test("a token too large for one cookie makes a session all the same", async () => {
  settings.padding = 5000;
  const ann = await signedIn("http://claims.test/");
  expect(Math.max(...Array.from(ann.cookies.values(), ({ length }) => length))).toBeLessThan(4096);
});

test("cookies that are forged, altered or another policy's are no session", async () => {
  const ann = await signedIn("http://two.test/a");
  const suffix = ann.nameOf("HMAC").split("-")[1];
  const expires = String(Math.floor(Date.now() / 1000) + 9999);
  const keyless = createHmac("sha256", "").update(["two.test", expires, "", "", ""].join("\n")).digest("base64");
  const cookie = `PosternHMAC-${suffix}=${keyless}; PosternExpires-${suffix}=${expires}`;
  expect(await gateway.status("two/a", { cookie })).toBe(302);

  const ofB = (await signedIn("http://two.test/b")).nameOf("HMAC").split("-")[1];
  const renamed = Array.from(ann.cookies, ([name, value]) => `${name.replace(suffix!, ofB!)}=${value}`).join("; ");
  expect(await gateway.status("two/b", { cookie: renamed })).toBe(302);

  ann.cookies.delete(ann.nameOf("Refresh"));
  ann.cookies.set(ann.nameOf("Expires"), expires);
  expect((await ann.get("http://two.test/a")).status).toBe(302);
  expect(await gateway.status("claims/oauth2/callback?code=a&state=b")).toBe(401);
});

test("two policies on one host keep a session each", async () => {
  const ann = await signedIn("http://two.test/a");
  expect((await ann.get("http://two.test/b")).status).toBe(302);
  expect((await ann.visit("http://two.test/b")).status).toBe(200);
  await ann.get("http://two.test/b/out");
  expect([(await ann.get("http://two.test/a")).status, (await ann.get("http://two.test/b")).status]).toEqual([
    200, 302,
  ]);
});

test("cookieDomain shares a session among hosts, here for a client whose ID has a colon", async () => {
  const ann = await signedIn("http://shop.wide.test/");
  expect((await ann.get("http://blog.wide.test/")).status).toBe(200);
  const { headers } = await ann.get("http://blog.wide.test/oauth2/logout");
  for (const line of headers["set-cookie"]!) expect(line).toContain("domain=wide.test");
  expect(Object.fromEntries(new URL(headers.location!).searchParams)).toMatchObject({
    tenant: "a",
    id_token_hint: issued.at(-1)!["id_token"],
  });
});

test("no server gets a login's cookies, wherever the browser sends them, and the others arrive", async () => {
  settings.padding = 5000;
  const ann = await signedIn("http://two.test/a");
  await ann.get("http://two.test/b");
  expect((await ann.visit("http://two.test/b")).seen?.headers).not.toHaveProperty("cookie");
  await ann.visit("http://shop.wide.test/");
  await ann.visit("http://asks.test/");
  ann.cookies.set("theme", "dark").set("PosternFan-00000000", "a=b, c");
  const cookie = "theme=dark; PosternFan-00000000=a=b, c";

  const paths = ["a", "b", "a/open", "", "sibling"].map((path) => `two.test/${path}`);
  for (const place of [...paths, "shop.wide.test/", "open.wide.test/"]) {
    const { seen } = await ann.get(`http://${place}`);
    expect(seen?.headers.cookie, place).toBe(cookie);
    expect(JSON.stringify(seen), place).not.toMatch(/PosternHMAC/);
  }
  for (const place of ["two.test/mirrored", "two.test/filtered", "two.test/asking", "asks.test/"]) {
    asked = "";
    expect((await ann.get(`http://${place}`)).status).toBe(200);
    await expect.poll(() => asked && JSON.parse(asked).cookie, { message: place }).toBe(cookie);
    expect(asked, place).not.toMatch(/PosternHMAC/);
  }
  const lines = [`${ann.nameOf("HMAC")}=a; one=1`, `two=2;${ann.nameOf("ID")}=b`];
  const raw = ["host", "two.test", ...lines.flatMap((line) => ["cookie", line])];
  expect((await send(gateway.port, "/", { headers: raw })).seen?.headers.cookie).toBe("one=1; two=2");
});

test("a login on a whole Gateway hides its cookies too, even from a listener's auth server", async () => {
  const own = await forThisTest(startPolicyGateway());
  const port = await freePort();
  await own.apply([
    secret(),
    ...m.backedService("auth", authServer),
    m.gateway("wide", [m.http(port, { filters: { requests: [ASKS_WITH_COOKIES] } })]),
    site("late", undefined, { parentRefs: [{ name: "wide" }] }),
    m.trafficPolicy("wide", "Gateway/wide", oidc()),
  ]);
  const ann = browser("ann", { http: port });
  ann.cookies.set("theme", "dark");
  await expect.poll(async () => (await ann.visit("http://late.test/")).seen?.headers.cookie).toBe("theme=dark");
  expect(JSON.parse(asked).cookie).toBe("theme=dark");
});

test("sign-ins that are never finished leave few cookies, and the latest can all be finished", async () => {
  const ann = as("ann");
  const begin = async (page: number) => (await ann.get(`http://claims.test/${page}`)).headers.location!;
  // As when a browser restores its tabs, and none sees the cookies of another.
  await Promise.all(Array.from({ length: 60 }, (_, page) => begin(page)));
  const tabs = [];
  for (let page = 0; page < 12; page++) tabs.push(await begin(page));
  expect([...ann.cookies].flat().join("; ").length).toBeLessThan(4096);
  for (const [page, tab] of tabs.entries()) expect((await ann.visit(tab)).seen?.url).toBe(`/${page}`);
});

test.each([
  [{ "sec-fetch-mode": "cors", accept: "*/*" }, 401],
  [{ "sec-fetch-mode": "no-cors", accept: "image/*" }, 401],
  [{ "sec-fetch-mode": "same-origin", accept: "text/html" }, 401],
  [{ "x-requested-with": "XMLHttpRequest" }, 401],
  [{ accept: "application/json, text/plain, */*" }, 401],
  [{ accept: "text/event-stream" }, 401],
  [{ "sec-websocket-version": "13" }, 401],
  [{ "sec-fetch-mode": "navigate", accept: "application/json" }, 302],
  [{ accept: "text/html,application/json", "x-requested-with": "com.example.app" }, 302],
  [{ accept: "*/*", "x-postern-script": "true" }, 302],
])("a request with %j and no session gets %i, as explain says", async (headers, expected) => {
  const { status, headers: answer } = await gateway.get("claims", headers);
  expect([status, "set-cookie" in answer]).toEqual([expected, expected === 302]);
  expect(isScriptRequest((name) => new Headers(headers).get(name)?.toLowerCase() ?? "")).toBe(expected === 401);
});

describe("a logout", () => {
  test("ends the session, and goes on to a provider that accepts it", async () => {
    const ann = await signedIn("http://claims.test/");
    const next = new URL((await ann.get("http://claims.test/oauth2/logout")).headers.location!);
    expect([next.pathname, next.searchParams.get("id_token_hint")]).toEqual([
      "/session/end",
      issued.at(-1)!["id_token"],
    ]);
    expect((await ann.get(next.href)).status).toBe(200);
    expect((await ann.get("http://claims.test/")).status).toBe(302);
  });

  test.each(["Access", "Refresh"])(
    "does not decrypt the %s cookie for whoever passes it off as the ID token",
    async (kind) => {
      const ann = await signedIn("http://plain.test/app");
      const cookie = `${ann.nameOf("ID")}=${ann.cookies.get(ann.nameOf(kind))}`;
      const { status, headers } = await gateway.get("plain/oauth2/logout", { cookie });
      expect(status).toBe(302);
      for (const token of tokens()) expect(headers.location).not.toContain(token);
    },
  );
});

describe("a session that has run out", () => {
  async function lapsed(address: string, account?: string) {
    const user = await signedIn(address, account);
    // As a browser does once their time is up.
    for (const kind of ["HMAC", "Expires", "Access"]) user.cookies.delete(user.nameOf(kind));
    return user;
  }

  test("is renewed once, within the request", async () => {
    settings.tokenSeconds = 2;
    const ann = await signedIn("http://api.test/");
    settings.tokenSeconds = 600;
    const count = issued.length;
    await expect
      .poll(async () => [(await ann.get("http://api.test/")).status, issued.at(-1)!["grant"]], { interval: 250 })
      .toEqual([200, "refresh_token"]);
    const { seen } = await ann.get("http://api.test/");
    expect(seen?.headers).toMatchObject({
      authorization: `Bearer ${issued.at(-1)!["access_token"]}`,
      "x-email": "ann@example.com",
    });
    expect(issued.length).toBeLessThanOrEqual(count + 1);
  });

  test("needs no new ID token unless claims are used, and then signs in again", async () => {
    settings.renewsIdToken = false;
    const plain = await lapsed("http://plain.test/app");
    for (let request = 0; request < 2; request++) expect((await plain.get("http://plain.test/app")).status).toBe(200);
    expect(issued.at(-1)!["grant"]).toBe("refresh_token");

    const ann = await lapsed("http://claims.test/");
    for (let request = 0; request < 2; request++)
      expect((await ann.visit("http://claims.test/a?b")).seen).toMatchObject({
        url: "/a?b",
        headers: { "x-email": "ann@example.com" },
      });
  });

  test("is renewed for a script too, which gets 401 if that brings no ID token", async () => {
    const script = { "sec-fetch-mode": "cors" };
    expect((await (await lapsed("http://claims.test/")).get("http://claims.test/", script)).status).toBe(200);
    settings.renewsIdToken = false;
    const ann = await lapsed("http://claims.test/");
    expect((await ann.get("http://claims.test/", script)).status).toBe(401);
    expect((await ann.visit("http://claims.test/")).status).toBe(200);
  });

  test("is not renewed as the owner of another's ID token", async () => {
    settings.renewsIdToken = false;
    const ann = await signedIn("http://api.test/");
    const bob = await lapsed("http://api.test/", "bob");
    bob.cookies.set(bob.nameOf("ID"), ann.cookies.get(ann.nameOf("ID"))!);
    for (let request = 0; request < 2; request++) {
      const { status, seen } = await bob.visit("http://api.test/");
      expect([status, seen?.headers["x-email"]]).toEqual([200, undefined]);
    }
  });
});

test("a session whose key is withdrawn signs in again, and only once if the new token is refused too", async () => {
  const [own, others] = await Promise.all([forThisTest(startPolicyGateway()), forThisTest(startIssuer())]);
  const trust = (jwksURL: string) =>
    own.apply([secret(), site("late"), m.trafficPolicy("late", "HTTPRoute/late", oidc({ ...STAFF, jwksURL }))]);
  const ann = browser("ann", { http: own.port });
  const visit = async (headers?: object) => (await ann.visit("http://late.test/", headers)).status;
  await trust(`${provider.url}/jwks`);
  await expect.poll(() => visit()).toBe(200);

  const count = issued.length;
  await trust(`${others.url}/keys`);
  await expect.poll(() => visit({ "sec-fetch-mode": "cors" })).toBe(401);
  expect([await visit(), await visit(), issued.length]).toEqual([401, 401, count + 1]);
  await trust(`${provider.url}/jwks`);
  await expect.poll(() => visit()).toBe(200);
});

test("a session outlasts an outage of the provider, and a restart", async () => {
  const ann = await signedIn("http://claims.test/");
  const count = issued.length;
  provider.isDown = true;
  expect([(await ann.get("http://claims.test/")).status, await gateway.status("two")]).toEqual([200, 200]);
  provider.isDown = false;
  await gateway.stop();
  await start();
  const again = browser("ann", { http: gateway.port });
  for (const pair of ann.cookies) again.cookies.set(...pair);
  await expect.poll(async () => (await again.get("http://claims.test/")).status).toBe(200);
  expect(issued).toHaveLength(count);
});

test.each(["delta", "sotw"])(
  "a running policy becomes a login, is closed, and gets a new secret, over %s, and no socket closes",
  async (protocol) => {
    const own = await forThisTest(startPolicyGateway([], [`--xds-protocol=${protocol}`]));
    const endpoints = { authorizationURL: `${provider.url}/auth`, tokenURL: `${provider.url}/token` };
    const apply = (spec: object, ...more: m.Manifest[]) =>
      own.apply([site("late"), m.trafficPolicy("late", "HTTPRoute/late", spec), ...more]);
    const ann = browser("ann", { http: own.port });
    const visit = async () => (await ann.visit("http://late.test/")).status;

    await apply({ ip: { allow: ["127.0.0.1"] } });
    const socket = await openSocket(own.port, "/", { host: "late.test" });
    await apply(oidc(endpoints), secret());
    expect([await own.status("late"), await visit()]).toEqual([302, 200]);

    settings.clientSecret = "second";
    await apply(oidc(endpoints), secret("second"));
    await expect.poll(async () => (await ann.get("http://late.test/")).status).toBe(302);
    await expect.poll(visit).toBe(200);

    await apply(oidc(endpoints));
    expect(await visit()).toBe(500);
    settings.clientSecret = "third";
    await apply(oidc(endpoints), secret("third"));
    await expect.poll(visit).toBe(200);

    expect(await socket.echoes()).toBe(true);
    socket.close();
    for (const value of [DEFAULTS.clientSecret, ...tokens()])
      expect(JSON.stringify(own.postern.output)).not.toContain(value);
  },
);
