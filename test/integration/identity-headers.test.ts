// A header that a backend takes for a verified identity cannot be forged through another route to it.
import { createServer } from "node:http";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import * as m from "../support/manifests.ts";
import { type PolicyGateway, site, startPolicyGateway } from "../support/policies.ts";
import { freePort } from "../support/ports.ts";
import { forThisTest } from "../support/postern.ts";
import { send, startBackend } from "../support/traffic.ts";

let gateway: PolicyGateway;
beforeAll(async () => void (gateway = await startPolicyGateway()));
afterAll(() => gateway.stop());

const FORGED = { "x-user": "root" };
const keys = m.opaqueSecret("keys", { "api-keys": "ann:one" });
const identifying = (key: string, target: string) =>
  m.trafficPolicy(key, target, { apiKeys: { secretRef: { name: "keys" }, identityHeader: "X-User" } });
const guarded = [keys, site("guarded"), identifying("keys", "HTTPRoute/guarded")];
const modifying = (requestHeaderModifier: object) => ({
  filters: [{ type: "RequestHeaderModifier", requestHeaderModifier }],
});

/** Fails unless the request reached a backend. */
async function userAt(url: string, headers: object = FORGED) {
  const { seen } = await gateway.get(url, headers);
  expect(seen, url).toBeDefined();
  return seen?.headers["x-user"];
}

/** Answers 200 with these headers, and notes the X-User of each request. */
async function startRecorder(name: string, headers: Record<string, string> = {}) {
  const users: unknown[] = [];
  const target = { address: gateway.web.address, port: await freePort() };
  const server = createServer((request, response) => {
    users.push(request.headers["x-user"]);
    response.writeHead(200, headers).end();
  }).listen(target.port, target.address);
  onTestFinished(() => server.close().closeAllConnections());
  return { users, manifests: m.backedService(name, target) };
}

test("it is removed on every route to that backend, and on no other", async () => {
  const [other, port] = [await forThisTest(startBackend("other")), await freePort()];
  const both = { backendRefs: ["web", "other"].map((name) => ({ name, port: 80 })) };
  await gateway.apply([
    ...guarded,
    ...m.backedService("other", other),
    site("sibling"),
    site("weighted", [both]),
    site("pooled", [{ ...both, sessionPersistence: { cookie: {} } }]),
    site("elsewhere", [m.rule("/", "other")]),
    m.gateway("second", [m.http(port)]),
    m.route("second", [m.rule("/", "web")], { parentRefs: [{ name: "second" }] }),
  ]);
  expect(await userAt("guarded", { ...FORGED, "x-api-key": "one" })).toBe("ann");
  for (const url of ["sibling", "weighted", "pooled"]) expect(await userAt(url), url).toBeUndefined();
  expect(await userAt("elsewhere")).toBe("root");
  const throughSecond = async () => (await send(port, "/", { headers: FORGED })).seen?.headers;
  await expect.poll(throughSecond).toBeDefined();
  expect(await throughSecond()).not.toHaveProperty("x-user");

  await gateway.apply([site("sibling")]);
  expect(await userAt("sibling")).toBe("root");
});

test("a mirror does not bring it there either", async () => {
  const trusting = await startRecorder("trusting");
  const requestMirror = { backendRef: { name: "trusting", port: 80 } };
  await gateway.apply([
    keys,
    ...trusting.manifests,
    site("guarded", [m.rule("/", "trusting")]),
    identifying("keys", "HTTPRoute/guarded"),
    site("mirrored", [m.rule("/", "web", { filters: [{ type: "RequestMirror", requestMirror }] })]),
  ]);
  await gateway.get("mirrored", FORGED);
  await expect.poll(() => trusting.users).toEqual([undefined]);
});

test("a rule's own value arrives, without the client's", async () => {
  const header = [{ name: "X-User", value: "guest" }];
  await gateway.apply([
    ...guarded,
    site("own", [m.rule("/set", "web", modifying({ set: header })), m.rule("/add", "web", modifying({ add: header }))]),
  ]);
  expect([await userAt("own/set"), await userAt("own/add")]).toEqual(["guest", "guest"]);
});

test("an ExternalAuth filter's headers count, even while its rule is refused, but credentials pass", async () => {
  const server = await startRecorder("auth", { "x-user": "ann" });
  const externalAuth = {
    protocol: "HTTP",
    backendRef: { name: "auth", port: 80 },
    http: { allowedResponseHeaders: ["X-User", "Authorization", "Cookie"] },
  };
  const routes = [
    site("filtered", [m.rule("/", "web", { filters: [{ type: "ExternalAuth", externalAuth }] })]),
    site("sibling"),
  ];
  await gateway.apply([...routes, ...server.manifests]);
  expect([await userAt("filtered"), await userAt("sibling")]).toEqual(["ann", undefined]);
  const credentials = { authorization: "Bearer a", cookie: "a=b" };
  expect((await gateway.get("sibling", credentials)).seen?.headers).toMatchObject(credentials);

  await gateway.apply(routes);
  expect([await gateway.status("filtered"), await userAt("sibling")]).toEqual([500, undefined]);
});

test("an auth server that gets it from a check gets it from no client", async () => {
  const server = await startRecorder("auth");
  const backendRef = { name: "auth", port: 80 };
  const externalAuth = { protocol: "HTTP", backendRef, http: { allowedHeaders: ["X-User"] } };
  const filtered = [m.rule("/", "web", { filters: [{ type: "ExternalAuth", externalAuth }] })];
  const apiKeys = { secretRef: { name: "keys" }, identityHeader: "X-User" };
  const others = [
    keys,
    ...server.manifests,
    site("forward"),
    m.trafficPolicy("forward", "HTTPRoute/forward", { forwardAuth: { backendRef } }),
    site("filter", filtered),
    site("plain", [m.rule("/", "auth")]),
  ];
  async function seenByServer() {
    server.users.length = 0;
    for (const host of ["guarded", "forward", "filter", "plain"])
      await gateway.get(host, { ...FORGED, "x-api-key": "one" });
    return server.users;
  }

  for (const trusting of [
    [site("guarded"), m.trafficPolicy("keys", "HTTPRoute/guarded", { apiKeys, forwardAuth: { backendRef } })],
    [site("guarded", filtered), identifying("keys", "HTTPRoute/guarded")],
  ]) {
    await gateway.apply([...others, ...trusting]);
    expect(await seenByServer()).toEqual(["ann", undefined, undefined, undefined]);
  }
  await gateway.apply([...others, site("guarded", filtered)]);
  expect(await seenByServer()).toEqual(["root", "root", "root", "root"]);
});

test("nor does a server that a whole Gateway or a listener asks", async () => {
  const [server, port] = [await startRecorder("auth"), await freePort()];
  const backendRef = { name: "auth", port: 80 };
  const externalAuth = { protocol: "HTTP", backendRef, http: { allowedHeaders: ["X-User"] } };
  await gateway.apply([
    keys,
    identifying("keys", "HTTPRoute/guarded"),
    ...server.manifests,
    site("guarded", [m.rule("/", "web", { filters: [{ type: "ExternalAuth", externalAuth }] })]),
    m.gateway("second", [m.http(port, { filters: { requests: [{ type: "ExternalAuth", externalAuth }] } })]),
    m.route("second", [m.rule("/", "web")], { parentRefs: [{ name: "second" }] }),
    m.trafficPolicy("wide", "Gateway/second", { forwardAuth: { backendRef } }),
  ]);
  await expect.poll(async () => (await send(port, "/")).status).toBe(200);
  server.users.length = 0;
  await send(port, "/", { headers: FORGED });
  expect(server.users).toEqual([undefined, undefined]);
});

test("it stays removed after the protected route is renamed", async () => {
  await gateway.apply([...guarded, site("sibling")]);
  const renamed = site("renamed", undefined, { hostnames: ["guarded.test"] });
  await gateway.apply([keys, renamed, identifying("keys", "HTTPRoute/guarded"), site("sibling")]);
  expect(await gateway.status("guarded", FORGED)).toBe(401);
  const { seen } = await gateway.get("guarded", { ...FORGED, "x-api-key": "one" });
  expect([seen?.headers["x-user"], seen?.headers["x-api-key"]]).toEqual(["ann", undefined]);
  expect(await userAt("sibling")).toBeUndefined();
});

test("a tenant has a say only over a backend that it may route to", async () => {
  const tenant = [
    site("sibling"),
    m.opaqueSecret("team/keys", { "api-keys": "bob:two" }),
    site("team/tenant", [{ backendRefs: [{ namespace: "default", name: "web", port: 80 }] }], {
      parentRefs: [{ namespace: "default", name: "main" }],
    }),
    identifying("team/keys", "HTTPRoute/tenant"),
  ];
  await gateway.apply(tenant);
  expect(await userAt("sibling")).toBe("root");
  await gateway.apply([...tenant, m.grant("team", "HTTPRoute", "team", "Service")]);
  expect(await userAt("sibling")).toBeUndefined();
});
