import { once } from "node:events";
import { createServer } from "node:http2";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";
import { afterAll, beforeAll, expect, test } from "vitest";
import * as m from "../support/manifests.ts";
import { basic, htpasswd, type PolicyGateway, site, startPolicyGateway } from "../support/policies.ts";

const MESSAGE = "\0\0\0\0\x04ping";
const PAGE = "https://page.test";
const BINARY = { "content-type": "application/grpc-web+proto", "x-grpc-web": "1" };
const TEXT = { "content-type": "application/grpc-web-text", accept: "application/grpc-web-text" };

/** Takes only gRPC, and sends the message back. */
const server = createServer(async (request, response) => {
  if (request.headers["content-type"] !== "application/grpc") return void response.writeHead(415).end();
  response.writeHead(200, { "content-type": "application/grpc", "x-path": request.url });
  response.addTrailers({ "grpc-status": "0" });
  response.end(await buffer(request));
});

const rule = (method?: object, rest: object = {}) => ({
  matches: [{ method }],
  backendRefs: [{ name: "grpc", port: 80 }],
  ...rest,
});

const grpcSite = (name: string, rules: object[]) =>
  m.object("GRPCRoute", name, { parentRefs: [{ name: "main" }], hostnames: [`${name}.test`], rules });

const setting = (headers: Record<string, string>) => ({
  filters: [
    {
      type: "ResponseHeaderModifier",
      responseHeaderModifier: { set: Object.entries(headers).map(([name, value]) => ({ name, value })) },
    },
  ],
});

let gateway: PolicyGateway;

beforeAll(async () => {
  await once(server.listen(0, "127.0.0.1"), "listening");
  gateway = await startPolicyGateway();
  const orders = { service: "shop.Orders" };
  const password = { basicAuth: { secretRef: { name: "users" } } };
  const byName = { matches: [{ method: orders, headers: [{ name: "X-Grpc-Web", value: "1" }] }] };
  await gateway.apply([
    ...m.backedService("grpc", server.address() as AddressInfo),
    m.opaqueSecret("users", { auth: htpasswd("ann", "secret") }),
    grpcSite("open", [rule()]),
    grpcSite("locked", [rule(orders, { name: "orders" }), rule()]),
    m.trafficPolicy("locked", "GRPCRoute/locked/orders", password),
    grpcSite("office", [rule(orders, { name: "orders" }), rule()]),
    m.trafficPolicy("office", "GRPCRoute/office/orders", { ip: { allow: ["127.0.0.1/32"] } }),
    grpcSite("cookies", [
      rule(orders, setting({ "Access-Control-Allow-Origin": PAGE, "Access-Control-Allow-Credentials": "true" })),
      rule(undefined, setting({ "Access-Control-Allow-Credentials": "true" })),
    ]),
    grpcSite("mixed", [rule(orders)]),
    site("mixed"),
    grpcSite("posts", [rule()]),
    site("posts", [m.rule("/", "web", { matches: [{ ...m.prefix("/api"), method: "POST" }] })]),
    grpcSite("named", [rule({ ...orders, method: "Delete" }, { name: "delete" }), rule(orders, byName)]),
    m.trafficPolicy("named", "GRPCRoute/named/delete", password),
    site("named"),
    grpcSite("api.wide", [rule(orders)]),
    site("wide", undefined, { hostnames: ["*.wide.test"] }),
  ]);
});

afterAll(async () => {
  await gateway.stop();
  server.close();
});

const call = (where: string, headers: object = BINARY, payload = MESSAGE) =>
  gateway.get(where, headers, { method: "POST" }, payload);

async function preflight(where: string, origin = PAGE) {
  const announced = { "access-control-request-method": "POST", "access-control-request-headers": "authorization" };
  return (await gateway.get(where, { origin, ...announced }, { method: "OPTIONS" })).headers;
}

test("a GRPCRoute takes binary and text calls, with the status in the body", async () => {
  const binary = await call("open/shop.Orders/Get?a=b");
  expect(binary.body).toMatch(/ping.*grpc-status:0/s);
  expect(binary.headers["x-path"]).toBe("/shop.Orders/Get?a=b");
  const { body } = await call("open/shop.Orders/Get", TEXT, btoa(MESSAGE));
  expect(
    body
      .split(/(?<==)(?!=)/)
      .map(atob)
      .join(""),
  ).toMatch(/ping.*grpc-status:0/s);
  expect((await call("open/shop.Orders/Get", { "content-type": "text/plain" })).status).toBe(404);
});

test("any page may call, but not with the visitor's cookies", async () => {
  for (const where of ["open/shop.Orders/Get", "locked/shop.Orders/Get", "cookies/shop.Stock/Get"]) {
    const headers = await preflight(where);
    expect(headers, where).toMatchObject({
      "access-control-allow-origin": PAGE,
      "access-control-allow-headers": "authorization",
    });
    expect(headers, where).not.toHaveProperty("access-control-allow-credentials");
  }
  expect((await call("open/shop.Orders/Get", { ...BINARY, origin: PAGE })).headers).toMatchObject({
    "access-control-allow-origin": PAGE,
    vary: expect.stringMatching(/origin/i),
    "access-control-expose-headers": expect.stringContaining("grpc-status"),
  });
});

test("a rule that sets its own origin admits only that one, with cookies if it says so", async () => {
  expect(await preflight("cookies/shop.Orders/Get")).toMatchObject({ "access-control-allow-credentials": "true" });
  expect(await preflight("cookies/shop.Orders/Get", "https://other.test")).not.toHaveProperty(
    "access-control-allow-origin",
  );
});

test("access rules hold, in any spelling", async () => {
  for (const path of ["/shop.Orders/Get", "/shop.orders/Get"]) {
    expect((await call(`locked${path}`)).status, path).toBe(401);
    expect((await call(`locked${path}`, { ...BINARY, ...basic("ann", "secret") })).body, path).toContain("ping");
    expect(await preflight(`office${path}`), path).not.toHaveProperty("access-control-allow-origin");
  }
  expect((await call("locked/shop.Stock/Get")).body).toContain("ping");
  expect((await call("office/shop.Orders/Get")).body).toContain("ping");
  expect(await preflight("office/shop.Stock/Get")).toHaveProperty("access-control-allow-origin");
});

test("an HTTPRoute keeps its calls untranslated, and is not opened to other origins", async () => {
  expect((await call("mixed/shop.Orders/Get")).seen?.headers).toMatchObject(BINARY);
  expect(await preflight("mixed/shop.Orders/Get")).toMatchObject({ "x-backend": "web" });
  expect(await preflight("posts/api/orders")).not.toHaveProperty("access-control-allow-origin");
  expect((await call("posts/shop.Orders/Get")).body).toContain("ping");
});

test("an HTTPRoute with a wider hostname gets only the calls that no gRPC rule matches", async () => {
  expect((await call("api.wide/shop.Orders/Get")).body).toMatch(/ping.*grpc-status:0/s);
  expect(await preflight("api.wide/shop.Orders/Get")).toHaveProperty("access-control-allow-origin");
  expect((await call("api.wide/shop.Stock/Get")).backend).toBe("web");
  expect(await preflight("api.wide/shop.Stock/Get")).toMatchObject({ "x-backend": "web" });
});

test("a match on X-Grpc-Web goes before an HTTPRoute, and after the gRPC rules that precede it", async () => {
  expect((await call("named/shop.Orders/Get")).body).toContain("ping");
  expect((await call("named/shop.Orders/Delete")).status).toBe(401);
  expect((await call("named/shop.Stock/Get")).backend).toBe("web");
});
