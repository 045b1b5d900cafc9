// A server may take a request's trailers for headers, so none may say what a header could not.
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { type Fields, startPlayer, type Version } from "../fidelity/exchange.ts";
import * as m from "../support/manifests.ts";
import { type PolicyGateway, site, startPolicyGateway } from "../support/policies.ts";

let gateway: PolicyGateway;
const app = await startPlayer("HTTP/1.1");
afterAll(async () => (app.stop(), gateway.stop()));

beforeAll(async () => {
  gateway = await startPolicyGateway();
  const sets = { type: "RequestHeaderModifier", requestHeaderModifier: { set: [{ name: "X-Tier", value: "free" }] } };
  const debug = { name: "debug", matches: [{ headers: [{ name: "x-mode", value: "debug" }] }] };
  await gateway.apply([
    ...["app", "other"].flatMap((name) => m.backedService(name, app)),
    m.opaqueSecret("keys", { "api-keys": "acme:secret" }),
    site("plain", [m.rule("/", "other")]),
    site("keyed", [m.rule("/", "app", { filters: [sets] })]),
    m.trafficPolicy("keyed", "HTTPRoute/keyed", {
      apiKeys: { secretRef: { name: "keys" }, identityHeader: "X-Client" },
      rateLimits: [{ requests: 1000, per: "Second" }],
      exemptPaths: ["/public"],
    }),
    site("sibling", [m.rule("/", "app")]),
    site("modes", [m.rule("/", "other"), m.rule("/", "other", debug)]),
    m.trafficPolicy("modes", "HTTPRoute/modes/debug", { ip: { allow: ["192.0.2.1"] } }),
  ]);
});

const EMPTY = { headers: {}, body: Buffer.alloc(0), trailers: {}, isStreamed: false };

describe.each<Version>(["HTTP/1.1", "HTTP/2"])("from a client of %s", (client) => {
  async function arriving(host: string, target: string, names: string[], headers: Fields = {}) {
    const trailers = Object.fromEntries([...names, "x-checksum"].map((name) => [name, ["1"]]));
    const request = { method: "POST", target, headers, body: Buffer.from("data"), trailers, isStreamed: true };
    const seen = await app.play({ request, response: { ...EMPTY, status: 200 } }, client, gateway.port, `${host}.test`);
    return Object.keys(seen.request.trailers);
  }

  test("no trailer has the name of a forwarding header, a credential or a method override", async () => {
    const names = [
      "x-forwarded-for",
      "x-forwarded-client-cert",
      "x-real-ip",
      "x-http-method-override",
      "authorization",
    ];
    expect(await arriving("plain", "/", [...names, "x-client", "x-mode"])).toEqual([
      "x-client",
      "x-mode",
      "x-checksum",
    ]);
  });

  test("nor that of a header which a rule sets, removes, vouches for or is guarded by", async () => {
    const names = ["x-client", "x-tier", "x-api-key", "x-real-ip"];
    expect(await arriving("keyed", "/", names, { "x-api-key": ["secret"] })).toEqual(["x-checksum"]);
    expect(await arriving("keyed", "/public", names)).toEqual(["x-checksum"]);
    expect(await arriving("sibling", "/", ["x-client"])).toEqual(["x-checksum"]);
    expect(await arriving("modes", "/", ["x-mode"])).toEqual(["x-checksum"]);
  });
});
