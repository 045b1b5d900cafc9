// What an explanation says. That it is right about where requests end up is tested against Envoy, in test/integration.
import { expect, test } from "vitest";
import { selfSigned } from "../../../test/support/certificates.ts";
import * as m from "../../../test/support/manifests.ts";
import { createTestPipeline } from "../../../test/support/pipeline.ts";
import { explain } from "./explain.ts";
import type { Question } from "./request.ts";
import { sectionsOf } from "./text.ts";

const WEB = m.backedService("web", { address: "192.0.2.1", port: 8080 });
const MAIN = m.gateway("main", [m.http(80)]);
const named = (hostname: string) => ({ hostnames: [hostname] });
const matching = (match: object) => ({ ...m.rule("", "web"), matches: [match] });

function explained(manifests: m.Manifest[], url: string, rest: Partial<Question> = {}) {
  const pipeline = createTestPipeline();
  pipeline.change([m.gatewayClass("postern"), MAIN, ...WEB, ...manifests]);
  return explain(pipeline, { url, ...rest });
}

/** The text of each section. */
function said(...question: Parameters<typeof explained>): Record<string, string> {
  const [explanation] = explained(...question);
  return Object.fromEntries(
    sectionsOf(explanation!).map(({ title, lines }) => [title, lines.map(({ text }) => text).join(" | ")]),
  );
}

test.each([
  [m.route("loser", [m.rule("/a/b", "web")]), "a more specific hostname"],
  [m.route("loser", [m.rule("/", "web")], named("a.test")), "has a longer path"],
  [m.route("z", [m.rule("/a", "web")], named("a.test")), "as old, and first by name"],
  [m.route("loser", [m.rule("/A", "web")], named("a.test")), "differs in case"],
  [
    m.route("loser", [matching({ path: { type: "Exact", value: "/a/b/" } })], named("a.test")),
    "differs in its final slash",
  ],
  [
    m.route("loser", [matching({ method: "POST", queryParams: [{ name: "q", value: "1" }] })], named("a.test")),
    "has the method GET, and lacks the query parameter q",
  ],
  [
    m.route("loser", [m.rule("/a/b", "web")], { ...named("a.test"), parentRefs: [{ name: "main", port: 81 }] }),
    "It is not accepted. No listener",
  ],
  [
    m.route("loser", [m.rule("/a/b", "web")], { ...named("a.test"), parentRefs: [{ name: "mian" }] }),
    "do not lead to Gateway default/main",
  ],
])("a near miss says why it lost (%#)", (loser, reason) => {
  const sections = said([m.route("winner", [m.rule("/a", "web")], named("a.test")), loser], "a.test/a/b");
  expect(sections["Rule"]).toMatch(/^HTTPRoute default\/winner/);
  expect(sections["Near misses"]).toContain(reason);
});

test("among thousands of paths, only those nearby are near misses", () => {
  const routes = Array.from({ length: 200 }, (_, index) => m.route(`r${index}`, [m.rule(`/r${index}/x`, "web")]));
  expect(explained(routes, "a.test/r7/y")[0]!.nearMisses.map(({ name }) => name)).toEqual([
    "HTTPRoute default/r7, rule 0",
  ]);
});

test.each([
  [
    "/gone",
    /^500 .*spec.rules\[0\].backendRefs\[0\] names Service default\/gone, which does not exist. Create it, or correct the name.$/,
  ],
  ["/empty", /^503 .*Service default\/empty, port 80 . It has no ready endpoints/],
  ["/none", /^500 .*no backend with a weight above 0/],
  ["/refused", /^500 .*spec.rules\[3\].filters\[0\].*Host/],
  ["/other", /^404 .*No rule for a.test matches/],
])("an error for %s has its own cause, and no other rule's", (path, cause) => {
  const filters = [{ type: "RequestHeaderModifier", requestHeaderModifier: { set: [{ name: "Host", value: "x" }] } }];
  const rules = [
    m.rule("/gone", "gone"),
    m.rule("/empty", "empty"),
    { matches: [m.prefix("/none")] },
    m.rule("/refused", "web", { filters }),
    m.rule("/lost", "lost"),
  ];
  expect(said([m.service("empty"), m.route("a", rules)], `a.test${path}`)["Result"]).toMatch(cause);
});

test("over TLS it names the certificate, and tells a misdirected request from an unknown name", async () => {
  const listener = (name: string) => m.https(443, ["cert"], { name, hostname: `${name}.test` });
  const manifests = [m.gateway("main", [listener("a"), listener("b")]), m.secret("cert", await selfSigned("a.test"))];
  expect(said(manifests, "https://a.test", { headers: ["Host: b.test"] })).toMatchObject({
    Certificate: expect.stringMatching(/^Secret default\/cert, for a.test, until [\d-]+$/),
    Result: expect.stringMatching(/^421 .*b.test belongs to another listener/),
  });
  expect(said(manifests, "https://b.test")["Certificate"]).toContain("not for this hostname");
  expect(said(manifests, "https://c.test")["Result"]).toMatch(/^Connection closed . No listener on port 443 .* c.test/);
  expect(said(manifests, "http://a.test:443")["Result"]).toContain("speaks TLS");
});

test("it shows the policies and settings in force, and tries no credential", () => {
  const manifests = [
    m.route("a", [m.rule("/", "web")]),
    m.opaqueSecret("keys", { "api-keys": "ci:hunter2" }),
    m.trafficPolicy("wide", "Gateway/main", { apiKeys: { secretRef: { name: "keys" } }, maxRequestSize: "1k" }),
    m.trafficPolicy("own", "HTTPRoute/a", { timeouts: { idle: "30s" }, loadBalancing: { algorithm: "RoundRobin" } }),
  ];
  expect(said(manifests, "a.test")).toMatchObject({
    Policies: "TrafficPolicy default/wide | TrafficPolicy default/own",
    Result: "401 Unauthorized, from TrafficPolicy default/wide",
    Otherwise: expect.stringContaining("192.0.2.1:8080"),
    Settings: "idle timeout: 30s | load balancing: round robin | request size: at most 1000 bytes",
    Defaults: expect.stringContaining("timeout: none"),
  });
  const [right, wrong] = ["hunter2", "guess"].map((key) =>
    explained(manifests, "a.test", { headers: [`X-API-Key: ${key}`] }),
  );
  expect(right).toEqual(wrong);
  expect(JSON.stringify(right)).not.toContain("hunter2");
});

test("of several Gateways, those that serve the request answer", () => {
  const manifests = [
    m.gateway("other", [m.http(80)]),
    m.route("a", [m.rule("/", "web")], { parentRefs: [{ name: "other" }] }),
  ];
  expect(explained(manifests, "a.test").map(({ gateway }) => gateway)).toEqual(["default/other"]);
  expect(said(manifests, "a.test", { gateway: "main" })["Result"]).toMatch(/^404/);
  expect(() => explained(manifests, "a.test", { gateway: "nope" })).toThrow("It serves: default/main, default/other");
});

test("TCP and UDP have their backends too", () => {
  const to = { parentRefs: [{ name: "main" }], rules: [{ backendRefs: [{ name: "web", port: 80 }] }] };
  const listeners = ["TCP", "UDP"].map((protocol) => ({ name: protocol.toLowerCase(), protocol, port: 53 }));
  const manifests = [
    m.gateway("main", listeners),
    m.object("TCPRoute", "a", to),
    m.trafficPolicy("p", "TCPRoute/a", { ip: { allow: ["10.0.0.0/8"] } }),
  ];
  expect(said(manifests, "tcp://a.test:53", { from: "10.0.0.1" })).toMatchObject({
    Rule: "TCPRoute default/a, rule 0",
    Result: expect.stringContaining("192.0.2.1:8080"),
  });
  expect(said(manifests, "tcp://a.test:53", { from: "11.0.0.1" })["Result"]).toMatch(/^Connection closed/);
  expect(said(manifests, "tcp://a.test:53", { from: "::ffff:10.0.0.1" })["Result"]).toMatch(/^Service/);
  expect(said(manifests, "tcp://a.test:53", { from: "::ffff:11.0.0.1" })["Result"]).toMatch(/^Connection closed/);
  expect(said(manifests, "udp://a.test:53")["Result"]).toMatch(/^Connection closed/);
});

test.each([
  ["ftp://a.test", {}, "scheme"],
  ["http:///a", {}, "needs a host"],
  ["tcp://a.test", {}, "needs a port"],
  ["a.test", { headers: ["no colon"] }, "Name: value"],
  ["a.test", { from: "me" }, "IP address"],
])("%s %j is refused with the remedy", (url, rest, message) => expect(() => explained([], url, rest)).toThrow(message));
