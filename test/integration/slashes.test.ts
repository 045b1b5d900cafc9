// What becomes of `//` and `%2F`, by default and under a TrafficPolicy's `slashes`.
import { afterAll, beforeAll, expect, test } from "vitest";
import * as m from "../support/manifests.ts";
import { basic, htpasswd, type PolicyGateway, site, startPolicyGateway } from "../support/policies.ts";
import { postern } from "../support/postern.ts";

let gateway: PolicyGateway;
afterAll(() => gateway.stop());

const slashes = (name: string, target: string, value: object) => m.trafficPolicy(name, target, { slashes: value });
const strip = { type: "URLRewrite", urlRewrite: { path: { type: "ReplacePrefixMatch", replacePrefixMatch: "/" } } };
const pattern = { matches: [{ path: { type: "RegularExpression", value: String.raw`/v\d/[^/]+` } }] };

beforeAll(async () => {
  gateway = await startPolicyGateway();
  await gateway.apply([
    m.opaqueSecret("users", { auth: htpasswd("ann", "secret") }),
    site("plain", [m.rule("/", "web"), m.rule("/old", "web", { filters: [strip] })]),
    site("merge", [m.rule("/api/v1", "web"), m.rule("/", "web", pattern), m.rule("/old", "web", { filters: [strip] })]),
    slashes("merge", "HTTPRoute/merge", { repeated: "Merge" }),
    site("decode", [m.rule("/api", "web")]),
    slashes("decode", "HTTPRoute/decode", { escaped: "Decode" }),
    site("reject", [m.rule("/", "web"), m.rule("/s3", "web", { name: "s3" })]),
    slashes("reject", "HTTPRoute/reject", { repeated: "Reject", escaped: "Reject" }),
    slashes("s3", "HTTPRoute/reject/s3", { repeated: "Keep" }),
    site("shared", [m.rule("/", "web", { name: "open" }), m.rule("/a/admin", "web", { name: "admin" })]),
    m.trafficPolicy("admin", "HTTPRoute/shared/admin", { basicAuth: { secretRef: { name: "users" } } }),
    site("mixed", [m.rule("/", "web"), m.rule("/admin", "web", { name: "admin" })]),
    m.trafficPolicy("mixed-admin", "HTTPRoute/mixed/admin", { basicAuth: { secretRef: { name: "users" } } }),
    slashes("mixed", "HTTPRoute/mixed", { repeated: "Merge" }),
    site("tidy", [m.rule("/a", "web")], { hostnames: ["shared.test"] }),
    slashes("tidy", "HTTPRoute/tidy", { repeated: "Merge", escaped: "Decode" }),
  ]);
});

const CASES: [host: string, sent: string, result: string | number][] = [
  ["plain", "/bucket/logs//today", "/bucket/logs//today"],
  ["plain", "//key///a%2Fb//?next=//x", "//key///a%2Fb//?next=//x"],
  ["plain", "/old/a//b", "/a//b"],
  ["plain", "/old//host/path", "/host/path"],
  ["merge", "//api///v1//a%2Fb?next=//x", "/api/v1/a%2Fb?next=//x"],
  ["merge", "/api/v1?next=//x", "/api/v1?next=//x"],
  ["merge", "//v2//users", "/v2/users"],
  ["merge", "//old//a", "/a"],
  ["merge", "//other", 404],
  ["decode", "/api%2fa%5Cb//c%252F?q=%2F", "/api/a/b//c%252F?q=%2F"],
  ["decode", "/api/..%2Fsecret", 400],
  ["decode", "/api/x%2F..;a%2F..", 400],
  ["reject", "/a//b", 400],
  ["reject", "/a%2fb", 400],
  ["reject", "/a?q=//%2F", "/a?q=//%2F"],
  ["reject", "/s3/a//b", "/s3/a//b"],
  ["reject", "/s3/a%2Fb", 400],
  ["mixed", "//blog/admin", "/blog/admin"],
  ["shared", "//blog/admin", 400],
  ["shared", "//a%2Fb", "/a/b"],
  ["shared", "/b//c%2Fd", "/b//c%2Fd"],
];

test.each(CASES)("on the host %s, %s gives %s, and explain says so", async (host, sent, result) => {
  const { status, seen } = await gateway.get(host + sent);
  expect(seen?.url ?? status).toBe(result);
  const url = `http://${host}.test:${gateway.port}${sent}`;
  const answer = await fetch(
    `http://127.0.0.1:${gateway.postern.adminPort}/api/explain?${new URLSearchParams({ url })}`,
  );
  const [{ outcomes }] = await answer.json();
  expect(outcomes[0].forwarded?.path ?? outcomes[0].status).toBe(result);
});

test("a path that one route's policy changes into another route's must pass that route's checks", async () => {
  for (const path of ["/a//admin", "/a%2Fadmin/x", "/a/%2Fadmin"]) {
    expect(await gateway.status(`shared${path}`), path).toBe(401);
    const { seen } = await gateway.get(`shared${path}`, basic("ann", "secret"));
    expect(seen?.url, path).toMatch(/^\/a\/+admin/);
  }
  const url = `http://shared.test:${gateway.port}/a//admin`;
  expect((await postern(["explain", url, `--admin=${gateway.postern.adminPort}`])).stdout).toMatch(/Result +401/);
});
