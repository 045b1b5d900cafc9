import { afterAll, beforeAll, expect, test } from "vitest";
import { selfSigned } from "../support/certificates.ts";
import * as m from "../support/manifests.ts";
import { basic, htpasswd, type PolicyGateway, site, startPolicyGateway } from "../support/policies.ts";
import { freePort } from "../support/ports.ts";
import { postern } from "../support/postern.ts";
import { send } from "../support/traffic.ts";

const ANN = basic("ann", "secret");
let gateway: PolicyGateway;
let securePort: number;

beforeAll(async () => {
  securePort = await freePort();
  gateway = await startPolicyGateway([
    m.https(securePort, ["site"]),
    m.https(securePort, ["site"], { name: "staff", hostname: "staff.test" }),
  ]);
  await gateway.apply([
    m.secret("site", await selfSigned("staff.test")),
    m.opaqueSecret("users", { auth: htpasswd("ann", "secret") }),
    site("shop", undefined, { hostnames: ["shop.test", "*.shop.test"] }),
    site("open"),
    m.route("fallback", [m.rule("/", "web")]),
    m.trafficPolicy("staff", ["HTTPRoute/shop", "Gateway/main/staff"], { basicAuth: { secretRef: { name: "users" } } }),
  ]);
});
afterAll(() => gateway.stop());

const ask = (host: string, headers = {}) => send(gateway.port, "/", { headers: { host, ...headers } });

test.each(["shop.test.", "SHOP.test.:8080", "www.shop.test."])("%s is the protected host", async (host) => {
  expect((await ask(host)).status).toBe(401);
  expect((await ask(host, ANN)).seen?.headers.host).toBe(host);
});

test.each([
  "ann@shop.test",
  "ann:secret@shop.test",
  "shop%2Etest",
  "%77ww.shop.test",
  "shop.test..",
  ".shop.test",
  "shop.test:1:2",
  "shop.test,open.test",
  "shop.test;x",
  "[shop.test]",
])("the Host %s is refused, and explain knows it", async (host) => {
  expect(await ask(host, ANN)).toMatchObject({ status: 400, body: expect.stringContaining("The Host header must be") });
  const question = [`http://open.test:${gateway.port}/`, "-H", `Host: ${host}`, `--admin=${gateway.postern.adminPort}`];
  expect((await postern(["explain", ...question])).stdout).toMatch(/Result +400/);
});

test("a Host that hides another behind its port matches no rule, and explain knows it", async () => {
  const host = "open.test:80@shop.test";
  expect((await ask(host)).status).toBe(404);
  const question = [`http://open.test:${gateway.port}/`, "-H", `Host: ${host}`, `--admin=${gateway.postern.adminPort}`];
  expect((await postern(["explain", ...question])).stdout).toMatch(/Result +404[^]*Host header is not/);
});

test.each(["other.test", "other.test.", "my_host:", "192.0.2.1:80", "[2001:db8::1]:80"])(
  "the Host %s is served",
  async (host) => expect((await ask(host)).seen?.headers.host).toBe(host),
);

test("a final dot in SNI or in the Host leads to no wider HTTPS listener", async () => {
  const over = async (servername: string, host: string, headers = {}) =>
    (await send(securePort, "/", { servername, headers: { host, ...headers } })).status;
  expect(await over("staff.test.", "staff.test.")).toBe(401);
  expect(await over("staff.test.", "staff.test", ANN)).toBe(200);
  expect(await over("staff.test", "staff.test.", ANN)).toBe(200);
  expect(await over("other.test", "staff.test.")).toBe(421);
  expect(await over("staff.test", "other.test.", ANN)).toBe(421);
});
