// What the servers behind a policy get of the credentials that it has checked, and how its limits read a header.
import type { IncomingHttpHeaders } from "node:http";
import { Server, ServerCredentials } from "@grpc/grpc-js";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { startLoopback } from "../support/issuers.ts";
import * as m from "../support/manifests.ts";
import { basic, htpasswd, type PolicyGateway, site, startPolicyGateway } from "../support/policies.ts";
import { freePort } from "../support/ports.ts";
import { send } from "../support/traffic.ts";

/** What the HTTP server and the gRPC server were sent, as text. */
const heard: string[] = [];
const textOf = (headers: IncomingHttpHeaders) => JSON.stringify(headers);
const server = await startLoopback(({ url, headers }, response) => {
  heard.push(textOf(headers));
  response.writeHead(url === "/refuse" ? 401 : 200, { authorization: "Bearer exchanged" }).end();
});

const [grpc, grpcPort] = [new Server(), await freePort()];
const same = (bytes: Buffer) => bytes;
function allow({ request }: { request: Buffer }, reply: (error: null, bytes: Buffer) => void) {
  heard.push(request.toString("latin1"));
  // A CheckResponse whose status has the code OK.
  reply(null, Buffer.from([0x0a, 0x00]));
}
grpc.register("/envoy.service.auth.v3.Authorization/Check", allow, same, same, "unary");
await new Promise((resolve) => grpc.bindAsync(`127.0.0.1:${grpcPort}`, ServerCredentials.createInsecure(), resolve));

let gateway: PolicyGateway;
beforeAll(async () => void (gateway = await startPolicyGateway()));
afterAll(async () => {
  await gateway.stop();
  server.stop();
  grpc.forceShutdown();
});

const SERVER = { name: "server", port: 80 };
const secretRef = { name: "credentials" };
const BASE = [
  ...m.backedService("server", server),
  ...m.backedService("grpc", { address: "127.0.0.1", port: grpcPort }),
  m.opaqueSecret("credentials", {
    auth: htpasswd("ann", "one"),
    "api-keys": "Acme, East:east-key\nAcme, West:west-key",
  }),
];
const guarded = (name: string, spec: object) => [site(name), m.trafficPolicy(name, `HTTPRoute/${name}`, spec)];

describe("under a Gateway's password and key", () => {
  const CREDENTIALS = { ...basic("ann", "one"), "x-key": "east-key" };
  const RULES = { basicAuth: { secretRef, identityHeader: "X-User" }, apiKeys: { secretRef, header: "X-Key" } };
  const externalAuth = (settings: object) => ({ type: "ExternalAuth", externalAuth: settings });
  const overHttp = (http: object) => externalAuth({ protocol: "HTTP", backendRef: SERVER, http });
  const filtered = (name: string, ...filters: object[]) => site(name, [m.rule("/", "web", { filters })]);

  beforeAll(() =>
    gateway.apply([
      ...BASE,
      m.trafficPolicy("wide", "Gateway/main", { ...RULES, exemptPaths: ["/version", "/open"] }),
      ...guarded("forward", { forwardAuth: { backendRef: SERVER } }),
      ...guarded("claiming", { forwardAuth: { backendRef: SERVER, identityHeaders: ["Authorization", "X-Key"] } }),
      ...guarded("again", { ...RULES, forwardAuth: { backendRef: SERVER } }),
      filtered("http", overHttp({ allowedHeaders: ["X-Key", "X-User", "X-Other"] })),
      filtered("grpc", externalAuth({ protocol: "GRPC", backendRef: { name: "grpc", port: 80 }, grpc: {} })),
      filtered("mirror", { type: "RequestMirror", requestMirror: { backendRef: SERVER } }),
      filtered("chain", overHttp({ allowedResponseHeaders: ["Authorization"] }), overHttp({})),
    ]),
  );

  test.each(["forward", "forward/open", "claiming", "again", "http", "grpc", "mirror"])(
    "the server of %s gets the other headers, and neither credential",
    async (place) => {
      heard.length = 0;
      const { status, seen } = await gateway.get(place, {
        ...CREDENTIALS,
        "x-other": "kept",
        "x-postern-consumed": "",
      });
      expect(status).toBe(200);
      await expect.poll(() => heard.join()).toContain("kept");
      expect(heard.join().includes("x-user")).toBe(!place.endsWith("/open"));
      for (const value of Object.values(CREDENTIALS)) expect(heard.join() + textOf(seen!.headers)).not.toContain(value);
    },
  );

  test("a second server gets what the first has put in the password's place", async () => {
    heard.length = 0;
    expect(await gateway.status("chain", CREDENTIALS)).toBe(200);
    expect(heard.map((each) => JSON.parse(each).authorization)).toEqual([undefined, "Bearer exchanged"]);
  });
});

test("forward auth gets the credentials that no other policy has checked, and redirects no script", async () => {
  await gateway.apply([
    ...BASE,
    ...guarded("own", { basicAuth: { secretRef }, forwardAuth: { backendRef: SERVER } }),
    ...guarded("login", { forwardAuth: { backendRef: SERVER, path: "/refuse", signInURL: "/start" } }),
  ]);
  const ann = basic("ann", "one");
  expect([await gateway.status("own", ann), heard.at(-1)]).toEqual([200, expect.stringContaining(ann.authorization)]);
  const statuses = ["navigate", "cors"].map((mode) => gateway.status("login", { "sec-fetch-mode": mode }));
  expect(await Promise.all(statuses)).toEqual([302, 401]);
});

describe("a rate limit", () => {
  const once = (header?: string) => ({ rateLimits: [{ requests: 1, per: "Day", header }] });
  const identifying = { apiKeys: { secretRef, identityHeader: "X-Client" } };
  let behind: number;

  beforeAll(async () => {
    behind = await freePort();
    await gateway.apply([
      ...BASE,
      ...guarded("tenant", once("X-Tenant")),
      ...guarded("agent", once("User-Agent")),
      ...guarded("token", once("Authorization")),
      ...guarded("own", { ...identifying, ...once("X-Client") }),
      ...guarded("apart", identifying),
      m.trafficPolicy("limit", "HTTPRoute/apart", once("X-Client")),
      m.proxyConfig("hops", { clientAddress: { trustedHops: 1 } }),
      m.gateway("behind", [m.http(behind)], { infrastructure: m.parametersRef("hops") }),
      site("address", undefined, { parentRefs: [{ name: "behind" }] }),
      m.trafficPolicy("address", "HTTPRoute/address", once()),
    ]);
  });

  async function statuses(place: string, header: string, ...values: (string | string[])[]) {
    const all = [];
    for (const value of values) all.push(await gateway.status(place, { [header]: value }));
    return all;
  }

  test("gives no fresh allowance for a repeated header or a list", async () => {
    expect(await statuses("tenant", "x-tenant", ["a", "a"])).toEqual([200]);
    const spellings = ["a", ["a", "a", "a"], ["a", "b"], ["c", "a"], ["d", "a", "e"], ["", "a"], "a,", "f , a\t,g"];
    expect(await statuses("tenant", "x-tenant", ...spellings)).toEqual(spellings.map(() => 429));
    expect(await statuses("tenant", "x-tenant", "h,i,j,k,a", ["l", "m"], "m", "n")).toEqual([400, 200, 429, 200]);
  });

  test("gives none for another spelling of an authorization scheme", async () =>
    expect(await statuses("token", "authorization", "Bearer a", "bearer  a", "Bearer A")).toEqual([200, 429, 200]));

  test("tells apart the values that only have a comma in them", async () => {
    expect(await statuses("agent", "user-agent", "B (KHTML, like) v1", "B (KHTML, like) v2")).toEqual([200, 200]);
    for (const place of ["own", "apart"])
      expect(await statuses(place, "x-api-key", "east-key", "west-key", "east-key"), place).toEqual([200, 200, 429]);
  });

  test("counts an IPv4 client as one, in either form", async () => {
    const statusOf = async (client: string) =>
      (await send(behind, "/", { headers: { host: "address.test", "x-forwarded-for": client } })).status;
    await expect.poll(() => statusOf("10.0.0.1")).toBe(200);
    const all = [];
    for (const client of ["::ffff:10.0.0.1", "::FFFF:a00:2", "10.0.0.2"]) all.push(await statusOf(client));
    expect(all).toEqual([429, 200, 429]);
  });
});
