// Whom a proxy takes for the client, and what it tells backends. `explain` must agree on each request.
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { identifyClient } from "../../internal/inspect/explain/client-address.ts";
import { parseQuestion, valuesOf } from "../../internal/inspect/explain/request.ts";
import { FORWARDING_HEADERS } from "../../internal/ir/forwarding-headers.ts";
import { translateClientSettings } from "../../internal/translator/gateway/clients.ts";
import * as m from "../support/manifests.ts";
import { freePort } from "../support/ports.ts";
import { PATIENCE, type Postern, postern as command, runManifests } from "../support/postern.ts";
import { reach, send, startBackend } from "../support/traffic.ts";

const [BALANCER, STRANGER] = ["192.0.2.10", "192.0.2.12"];
const CONFIGS = {
  plain: {},
  underscores: { http: { underscoreHeaders: "Keep" as const } },
  ranges: { clientAddress: { trustedRanges: ["192.0.2.10/31", "2001:db8:aa::/48"] } },
  anyIPv6: { clientAddress: { trustedRanges: [BALANCER, "::/0"] } },
  hop: { clientAddress: { trustedHops: 1 } },
  hops: { clientAddress: { trustedHops: 2 } },
  mostHops: { clientAddress: { trustedHops: 16 } },
};
type Config = keyof typeof CONFIGS;

const LISTS = {
  inside: { allow: ["192.0.2.0/24"] },
  everyone: { allow: ["0.0.0.0/0", "::/0"] },
  nobody: { deny: ["0.0.0.0/0", "::/0"] },
  ipv6: { allow: ["::/0", "::/8"] },
  banned: { deny: ["0:0:0:0:0:ffff:203.0.113.0/120"] },
  mapped: { allow: ["::FFFF:cb00:7100/120"] },
};

const ports = {} as Record<Config, number>;
for (const name of Object.keys(CONFIGS)) ports[name as Config] = await freePort();
const app = await startBackend("app");

let postern: Postern;
beforeAll(async () => {
  const parentRefs = Object.keys(CONFIGS).map((name) => ({ name: name.toLowerCase() }));
  const setHost = { set: [{ name: "X-Forwarded-Host", value: "route.test" }] };
  const filters = [{ type: "RequestHeaderModifier", requestHeaderModifier: setHost }];
  postern = await runManifests([
    m.gatewayClass("postern"),
    ...m.backedService("app", app),
    ...Object.entries(CONFIGS).flatMap(([name, spec]) => [
      m.proxyConfig(name.toLowerCase(), spec),
      m.gateway(name.toLowerCase(), [m.http(ports[name as Config])], {
        infrastructure: m.parametersRef(name.toLowerCase()),
      }),
    ]),
    m.route("open", [m.rule("/", "app")], { parentRefs }),
    m.route("own", [{ ...m.rule("/own", "app"), filters }], { parentRefs }),
    m.trafficPolicy("own", "HTTPRoute/own", {
      requestHeaders: { set: [{ name: "X-Real-IP", from: "ClientAddress" }] },
    }),
    ...Object.entries(LISTS).flatMap(([name, ip]) => [
      m.route(name, [m.rule(`/${name}`, "app")], { parentRefs }),
      m.trafficPolicy(name, `HTTPRoute/${name}`, { ip }),
    ]),
  ]);
  await vi.waitFor(
    () => expect(postern.summary().match(/ ready/g), postern.summary()).toHaveLength(parentRefs.length),
    PATIENCE,
  );
}, 120_000);
afterAll(async () => {
  await postern.stop();
  app.stop();
});

function explained(config: Config, from: string, headers: Record<string, string>) {
  const lines = Object.entries(headers).map(([name, value]) => `${name}: ${value}`);
  return identifyClient(
    parseQuestion({ url: "a.test", from, headers: lines }),
    translateClientSettings(CONFIGS[config]),
  );
}

describe("X-Forwarded-For", () => {
  test.each<[Config, string | undefined, string]>([
    ["ranges", undefined, BALANCER],
    ["ranges", "198.51.100.7:5555", "198.51.100.7"],
    ["ranges", "[2001:db8::7]:5555", "2001:db8::7"],
    ["ranges", "[2001:db8::7]", "2001:db8::7"],
    ["ranges", "2001:db8::7:5555", "2001:db8::7:5555"],
    ["ranges", "::ffff:198.51.100.7:5555", "::ffff:198.51.100.7"],
    ["ranges", "10.6.6.6:1, 198.51.100.7:2, [2001:db8:aa::1]:3, 192.0.2.11, 192.0.2.11:4", "198.51.100.7"],
    ["ranges", `${"10.6.6.6:1, ".repeat(20)}198.51.100.7:5555`, "198.51.100.7"],
    ["ranges", "\u00ff\u00fe[%', 198.51.100.7:5555", "198.51.100.7"],
    ["ranges", `${"10.6.6.6,".repeat(19)}198.51.100.7`, "198.51.100.7"],
    ["ranges", `${"10.6.6.6,".repeat(20)}198.51.100.7`, "198.51.100.7"],
    ["ranges", `${"\u00ff,".repeat(40)}198.51.100.7`, "198.51.100.7"],
    ["ranges", `${",".repeat(40)}198.51.100.7`, "198.51.100.7"],
    ["hop", `${"10.6.6.6,".repeat(40)}198.51.100.7`, "198.51.100.7"],
    ["ranges", "unknown", "::"],
    ["ranges", "", "::"],
    ["ranges", "192.0.2.11, _hidden, 192.0.2.11", "::"],
    ["ranges", "198.51.100.7,", "::"],
    ["ranges", "198.51.100.256:80", "::"],
    ["ranges", "198.51.100.7:http", "::"],
    ["anyIPv6", "10.6.6.6, ::ffff:198.51.100.7, 2001:db8::1", "::ffff:198.51.100.7"],
    ["hop", undefined, BALANCER],
    ["hop", "10.6.6.6:1, 198.51.100.7:5555", "198.51.100.7"],
    ["hop", "198.51.100.7, unknown", "::"],
    ["hops", "10.6.6.6:1, [2001:db8::7]:2, 10.0.0.1:3", "2001:db8::7"],
    ["hops", "\u00ff, 198.51.100.7:2, unknown", "198.51.100.7"],
    ["hops", "\u00ff, 10.0.0.1", "::"],
    ["hops", "10.0.0.1", BALANCER],
    ["mostHops", `198.51.100.7:1${", 10.0.0.1:2".repeat(15)}`, "198.51.100.7"],
    ["mostHops", `unknown${", 10.0.0.1".repeat(15)}`, "::"],
    ["plain", "198.51.100.7:5555", BALANCER],
    ["plain", "unknown", BALANCER],
  ])("with %s, %j makes the client %s", async (config, forwardedFor, client) => {
    const headers = {
      ...(forwardedFor !== undefined && { "x-forwarded-for": forwardedFor }),
      "x-envoy-ip-tags": "10.6.6.6",
      "x-envoy-external-address": "10.6.6.6",
    };
    const { seen } = await send(ports[config], "/", { localAddress: BALANCER, headers });
    expect(seen?.headers["x-envoy-external-address"]).toBe(client);
    expect(seen?.headers["x-envoy-ip-tags"]).toBeUndefined();

    const request = explained(config, BALANCER, headers);
    expect(request.from).toBe(client);
    if (forwardedFor) expect(valuesOf(request, "x-forwarded-for")).toEqual([seen?.headers["x-forwarded-for"]]);
  });

  test.each([
    ["192.0.2.7:5555", ["inside", "everyone", "banned"]],
    ["203.0.113.9:5555", ["everyone", "mapped"]],
    ["::ffff:203.0.113.9", ["everyone", "mapped"]],
    ["[2001:db8::7]:5555", ["everyone", "ipv6", "banned"]],
    ["::1", ["everyone", "ipv6", "banned"]],
    ["::fffe:203.0.113.9", ["everyone", "ipv6", "banned"]],
    ["unknown", ["banned"]],
  ])("%s passes the IP lists %j", async (forwardedFor, expected) => {
    for (const config of ["ranges", "hop"] as const) {
      const passed = [];
      for (const name of Object.keys(LISTS)) {
        const options = { localAddress: BALANCER, headers: { "x-forwarded-for": forwardedFor } };
        if ((await reach(ports[config], `/${name}`, options)) === "app") passed.push(name);
      }
      expect(passed, config).toEqual(expected);
    }
  });

  test.each([
    ["unknown", "everyone", "on no allow list"],
    ["::ffff:203.0.113.9", "ipv6", "is not in its allow list"],
    ["203.0.113.9:5555", "banned", "203.0.113.9 is in its deny list"],
  ])("explain says why %s does not pass %s", async (forwardedFor, list, reason) => {
    const asked = [`a.test:${ports.ranges}/${list}`, "--from", BALANCER, "-H", `X-Forwarded-For: ${forwardedFor}`];
    const { stdout } = await command(["explain", ...asked, `--admin=${postern.adminPort}`]);
    expect(stdout.replace(/\s+/g, " ")).toContain(reason);
  });
});

describe("the other forwarding headers", () => {
  const names = [...FORWARDING_HEADERS, "x-forwarded-for-whom", "x-real-ip-count"];
  const headers = Object.fromEntries(names.map((name) => [name, "claimed"]));

  test.each<[Config, string, boolean]>([
    ["plain", BALANCER, false],
    ["ranges", STRANGER, false],
    ["ranges", BALANCER, true],
    ["hop", STRANGER, true],
  ])("with %s, from %s, are believed: %s", async (config, localAddress, isBelieved) => {
    const { seen } = await send(ports[config], "/", { localAddress, headers });
    const expected = isBelieved ? names : ["x-forwarded-for-whom", "x-real-ip-count"];
    expect(names.filter((name) => seen?.headers[name])).toEqual(expected);
    expect(names.filter((name) => valuesOf(explained(config, localAddress, headers), name)[0])).toEqual(expected);
  });

  test("are removed when they are repeated, or spelled with capitals or underscores", async () => {
    const spelled = { "X-Real-IP": ["forged", "forged"], X_Real_IP: "forged", "x-forwarded_host": "forged", x_a: "1" };
    const { seen, body } = await send(ports.underscores, "/", { headers: spelled });
    expect([seen?.headers.x_a, body]).toEqual(["1", expect.not.stringContaining("forged")]);
  });

  test.each<Config>(["plain", "ranges"])("with %s, are set by a route or a policy", async (config) => {
    const { seen } = await send(ports[config], "/own", { localAddress: BALANCER, headers });
    expect(seen?.headers).toMatchObject({ "x-forwarded-host": "route.test", "x-real-ip": BALANCER });
  });
});
