// Passwords that the policy service checks, access rules of which one is enough, and the options of forward auth and of
// rate limits, through Envoy.
import { once } from "node:events";
import { createServer, type IncomingMessage } from "node:http";
import type { AddressInfo } from "node:net";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import * as m from "../support/manifests.ts";
import { basic, htpasswd, type PolicyGateway, site, startPolicyGateway } from "../support/policies.ts";
import { guarded, startPolicyProxy } from "../support/policy-proxy.ts";

const PASSWORD = "pä:ss wörd";

/** Made by OpenSSL and libxcrypt, so no library of Postern's checks its own work. */
const HASHES = {
  bcrypt: "$2y$05$abcdefghijklmnopqrstuu23EJfcCrZMhI9x8qqvxqUXQM1rjKkyS",
  bcryptA: "$2a$04$abcdefghijklmnopqrstuuqP9gyq7bfe6jVZzyXAfoMZbvNxQkGYq",
  bcryptB: "$2b$04$abcdefghijklmnopqrstuuqP9gyq7bfe6jVZzyXAfoMZbvNxQkGYq",
  apacheMd5: "$apr1$saltsalt$B19cjT/5Ovm.uPG9MumZC1",
  md5Crypt: "$1$salt$bMXt6lLGJ9OfpBD29hieJ1",
  sha256Crypt: "$5$saltsalt$YzvPdF2I9OYjleCXuZPEFiLR5xCvTGqVwNZmTj0za77",
  sha512Crypt: "$6$saltsalt$bOJRhO6PNPpCDjudQxkaphJga1co3E9Q.3ZyMa93u7YUzsKQDyVbNFW7SOOFVO0Cym1MSxY8hhenlqNsuyY2F0",
  withRounds:
    "$6$rounds=1000$salt./salt$mPsiUpKUU3P1sbyIkmReIzd/gg3AliheIX27LIxxO4.tOBqFXQTTSTK43ZOqWVPb712Wgu7pD5B9ikt1opgiS1",
  desCrypt: "abAVIibOrcTyk",
  sha1: "{SHA}jae4SHgds0RkoNTb3xXBCDPVeis=",
};

const lines = Object.entries(HASHES).map(([user, hash]) => `${user}:${hash}`);
const users = m.opaqueSecret("users", { auth: lines.join("\n") });
const basicAuth = { secretRef: { name: "users" }, identityHeader: "X-User" };

/** In UTF-8, as browsers send it. */
const login = (user: string, password = PASSWORD) => basic(user, Buffer.from(password).toString("latin1"));
const from = (client: number) => ({ localAddress: `127.0.0.${client}` });
const withPolicy = (name: string, spec: object) => [site(name), m.trafficPolicy(name, `HTTPRoute/${name}`, spec)];

let gateway: PolicyGateway;
beforeAll(async () => void (gateway = await startPolicyGateway()));
afterAll(() => gateway.stop());

describe("passwords that Envoy cannot check", () => {
  const manifests = [
    ...withPolicy("staff", { basicAuth: { ...basicAuth, realm: "Staff" } }),
    ...withPolicy("keys", { basicAuth: { secretRef: { name: "keys" }, userKeys: true } }),
    m.opaqueSecret("keys", { ann: HASHES.apacheMd5 }),
  ];
  beforeAll(() => gateway.apply([users, ...manifests]));

  test.each(Object.keys(HASHES))("%s admits the right password and no other", async (user) => {
    const { seen } = await gateway.get("staff", { ...login(user), "x-user": "root" });
    expect(seen?.headers["x-user"]).toBe(user);
    expect(seen?.headers.authorization).toBeUndefined();
    for (const wrong of ["", "pä", "Pä:ss wörd", HASHES[user as keyof typeof HASHES]])
      expect(await gateway.status("staff", login(user, wrong)), wrong).toBe(401);
  });

  test("anything but a listed user's credentials gets the challenge", async () => {
    const values = ["Basic", "Basic !!!", "Basic ====", `Basic ${btoa("bcrypt")}`, "Bearer token"];
    const strangers = ["nobody", "crypt", "bcryp", "", ".*", `${lines[0]}\nbcryptA`].map((user) => login(user));
    for (const headers of [{}, ...values.map((authorization) => ({ authorization })), ...strangers]) {
      const reply = await gateway.get("staff", headers);
      expect([reply.status, reply.headers["www-authenticate"]], JSON.stringify(headers)).toEqual([
        401,
        'Basic realm="Staff"',
      ]);
    }
  });

  test("a Secret may have a key for each user", async () => {
    expect([await gateway.status("keys", login("ann")), await gateway.status("keys", login("bob"))]).toEqual([
      200, 401,
    ]);
  });

  test("a password that was right stops working once its hash is replaced", async () => {
    expect(await gateway.status("staff", login("bcrypt"))).toBe(200);
    const changed = m.opaqueSecret("users", { auth: `${htpasswd("bcrypt", "new")}\nann:${HASHES.bcrypt}` });
    await gateway.apply([changed, ...manifests]);
    await expect.poll(() => gateway.status("staff", login("bcrypt"))).toBe(401);
    expect(await gateway.status("staff", login("bcrypt", "new"))).toBe(200);
  });

  test("without the policy service, their routes are closed and SHA-1 files go on working", async () => {
    const proxy = await startPolicyProxy();
    await proxy.apply([
      users,
      m.opaqueSecret("old", { auth: htpasswd("ann", "secret") }),
      ...guarded("staff", { basicAuth }),
      ...guarded("old", { basicAuth: { secretRef: { name: "old" } } }),
    ]);
    expect(await proxy.status("staff", login("bcrypt"))).toBe(500);
    expect(await proxy.status("old", basic("ann", "secret"))).toBe(200);
  });
});

describe("satisfy: Any", () => {
  const ip = { allow: ["127.0.0.2"] };
  const apiKeys = { secretRef: { name: "api-keys" }, identityHeader: "X-Client" };
  const forged = { "x-user": "root", "x-client": "root" };
  beforeAll(() =>
    gateway.apply([
      users,
      m.opaqueSecret("api-keys", { "api-keys": "robot:key-for-tests-only" }),
      ...withPolicy("any", { satisfy: "Any", ip, basicAuth, apiKeys, exemptPaths: ["/open"] }),
      ...withPolicy("all", { ip, basicAuth }),
      ...withPolicy("single", { satisfy: "Any", ip }),
      ...withPolicy("limited", { satisfy: "Any", ip, basicAuth, rateLimits: [{ requests: 1, per: "Hour" }] }),
      ...withPolicy("broken", { satisfy: "Any", ip, basicAuth: { secretRef: { name: "missing" } } }),
      m.trafficPolicy("wide", "Gateway/main", { ip: { deny: ["127.0.0.9"] } }),
    ]),
  );

  async function identity(headers: object, client: number, path = "/") {
    const { status, seen } = await gateway.get(`any${path}`, { ...forged, ...headers }, from(client));
    const { "x-user": user, "x-client": robot, authorization, "x-api-key": key } = seen?.headers ?? {};
    return { status, user, robot, authorization, key };
  }

  test("admits by any one rule, and the backend gets only the identity that this rule verified", async () => {
    expect(await identity({}, 2)).toEqual({ status: 200 });
    expect(await identity(login("bcrypt", "wrong"), 2)).toEqual({ status: 200 });
    expect(await identity(login("bcrypt"), 1)).toEqual({ status: 200, user: "bcrypt" });
    expect(await identity({ "x-api-key": "key-for-tests-only" }, 1)).toEqual({ status: 200, robot: "robot" });
    expect(await identity({}, 1, "/open")).toEqual({ status: 200 });
  });

  test("asks for a password if no rule admits, whatever address the client claims", async () => {
    const claims = [{ "x-forwarded-for": "127.0.0.2" }, { "x-envoy-external-address": "127.0.0.2" }];
    for (const headers of [{}, login("bcrypt", "wrong"), { "x-api-key": "wrong" }, ...claims]) {
      const reply = await gateway.get("any", headers);
      expect([reply.status, reply.headers["www-authenticate"]]).toEqual([401, 'Basic realm="Restricted"']);
    }
  });

  test("lets a request with a body through", async () => {
    const { seen } = await gateway.get("any", login("bcrypt"), { method: "POST" }, "body");
    expect([seen?.method, seen?.headers["content-length"]]).toEqual(["POST", "4"]);
  });

  test("is not the default, and changes nothing for a single rule", async () => {
    expect(await gateway.status("all", login("bcrypt"))).toBe(403);
    expect(await gateway.status("all", {}, from(2))).toBe(401);
    expect(await gateway.status("all", login("bcrypt"), from(2))).toBe(200);
    expect([await gateway.status("single"), await gateway.status("single", {}, from(2))]).toEqual([403, 200]);
  });

  test("lifts neither rate limits nor another policy's rules, and an invalid rule closes the route", async () => {
    const limited = () => gateway.status("limited", {}, from(2));
    expect([await limited(), await limited()]).toEqual([200, 429]);
    expect(await gateway.status("any", login("bcrypt"), from(9))).toBe(403);
    expect(await gateway.status("broken", {}, from(2))).toBe(500);
  });
});

describe("forwardAuth", () => {
  /** Answers with the status in the client's X-Status. */
  let asked: IncomingMessage | undefined;
  const server = createServer((request, response) => {
    asked = request;
    const headers = { "www-authenticate": "Bearer", location: "/login", "x-user": "ann" };
    response.writeHead(Number(request.headers["x-status"] ?? 200), headers).end("private");
  });
  afterAll(() => server.close().closeAllConnections());

  const backendRef = { name: "auth", port: 80 };
  const url = "http://auth.test/check?to={EscapedURI}&host={Hostname}";
  const headers = [
    { name: "X-Given", template: "{Header:x-absent}" },
    { name: "X-Asked", template: "{Method} 100%" },
  ];
  beforeAll(async () => {
    await once(server.listen(0, "127.0.0.1"), "listening");
    await gateway.apply([
      ...m.backedService("auth", server.address() as AddressInfo),
      ...withPolicy("url", { forwardAuth: { backendRef, url, method: "POST", headers } }),
      ...withPolicy("strict", { forwardAuth: { backendRef, strict: true } }),
      ...withPolicy("login", { forwardAuth: { backendRef, signInLocation: "https://login.test/?rd={EscapedURI}" } }),
      ...withPolicy("either", {
        satisfy: "Any",
        ip: { allow: ["127.0.0.2"] },
        forwardAuth: { backendRef, identityHeaders: ["X-User"] },
      }),
    ]);
  });

  test("asks at the URL, with the method and the headers, none of which the client can supply", async () => {
    expect(await gateway.status("url/a?b=1&host=x", { "x-given": "forged", "x-asked": "forged" })).toBe(200);
    expect(asked).toMatchObject({
      method: "POST",
      url: "/check?to=%2Fa%3Fb%3D1%26host%3Dx&host=url.test",
      headers: { host: "auth.test", "x-asked": "GET 100%" },
    });
    expect(asked?.headers).not.toHaveProperty("x-given");
  });

  test.each([
    [204, 200],
    [401, 401],
    [403, 403],
    [302, 500],
    [404, 500],
    [503, 500],
  ])("strict turns %i into %i, without the server's body", async (status, expected) => {
    const reply = await gateway.get("strict", { "x-status": status });
    expect([reply.status, reply.headers.location]).toEqual([expected, undefined]);
    expect(reply.body).not.toContain("private");
  });

  test("signInLocation takes the place of a 401", async () => {
    const reply = await gateway.get("login/a?b", { "x-status": 401 });
    expect([reply.status, reply.headers.location]).toEqual([302, "https://login.test/?rd=%2Fa%3Fb"]);
    expect(await gateway.status("login", { "x-status": 403 })).toBe(403);
  });

  test("under satisfy: Any, the server decides for the clients that the list does not admit", async () => {
    const user = async (client: number) =>
      (await gateway.get("either", { "x-user": "root" }, from(client))).seen?.headers["x-user"];
    expect([await user(1), await user(2)]).toEqual(["ann", undefined]);
    expect(await gateway.status("either", { "x-status": 401 })).toBe(401);
    expect(await gateway.status("either", { "x-status": 500 })).toBeOneOf([403, 500]);
  });
});

describe.each([
  ["in the Gateway's listener", {}],
  ["in an access listener", { satisfy: "Any", ip: { allow: ["127.0.0.0/8"] }, basicAuth }],
])("a rate limit %s", (_, others) => {
  const limited = (name: string, ...limits: object[]) =>
    withPolicy(name, { ...others, rateLimits: limits.map((limit) => ({ requests: 1, per: "Hour", ...limit })) });
  const suffix = "satisfy" in others ? "-called" : "";
  beforeAll(() =>
    gateway.apply([
      users,
      ...limited(`burst${suffix}`, { burst: 3 }),
      ...limited(`exempt${suffix}`, { exempt: ["127.0.0.2/31", "2001:db8::/32"] }),
      ...limited(`partly${suffix}`, { exempt: ["127.0.0.2"] }, { requests: 2, per: "Day" }),
      ...[403, 408, 503].flatMap((statusCode) => limited(`status-${statusCode}${suffix}`, { statusCode })),
    ]),
  );

  async function statuses(name: string, count: number, client = 1, headers = {}): Promise<number[]> {
    const all = [];
    while (all.length < count) all.push(await gateway.status(name + suffix, headers, from(client)));
    return all;
  }

  test("gives each client its burst", async () => {
    for (const client of [1, 2]) expect(await statuses("burst", 4, client)).toEqual([200, 200, 200, 429]);
  });

  test("does not count exempt addresses, and a client cannot claim one", async () => {
    expect(await statuses("exempt", 3, 3)).toEqual([200, 200, 200]);
    expect(await statuses("exempt", 2, 4, { "x-forwarded-for": "127.0.0.2" })).toEqual([200, 429]);
  });

  test("exempts an address from that limit alone", async () => {
    expect(await statuses("partly", 3, 2)).toEqual([200, 200, 429]);
  });

  test.each([403, 408, 503])("can refuse with %i", async (status) => {
    expect(await statuses(`status-${status}`, 2)).toEqual([200, status]);
  });
});
