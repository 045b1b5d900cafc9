import { expect, test } from "vitest";
import { selfSigned } from "../../../test/support/certificates.ts";
import * as m from "../../../test/support/manifests.ts";
import { createTestPipeline } from "../../../test/support/pipeline.ts";
import { crowd, shop } from "../../../test/support/shop.ts";
import type { ProxyState } from "../../xds/server/proxy-state.ts";
import { buildOverview } from "./build.ts";
import { overviewEndpoint } from "./endpoint.ts";
import { fleetOf } from "./fleet.ts";
import { hasProblems, itemsIn, type Overview } from "./model.ts";
import { narrow } from "./narrow.ts";
import { renderTree } from "./tree.ts";

const pair = await selfSigned("*.example.com");
const overviewOf = (manifests: readonly m.Manifest[]) => buildOverview(worldOf(manifests));
const idsIn = (overview: Overview) => itemsIn(overview).map(({ id }) => id);
const textOf = (overview: Overview, all = false) =>
  renderTree(overview, all).map((row) => row.map(({ text }) => text).join(""));

function worldOf(manifests: readonly m.Manifest[]) {
  const pipeline = createTestPipeline();
  pipeline.change([m.gatewayClass("postern"), ...manifests]);
  return pipeline;
}

test("each problem is on its own item, and no secret is anywhere", () => {
  const overview = overviewOf([
    m.gatewayClass("standby"),
    m.gatewayClass("other", { controllerName: "example.com/other" }),
    m.gateway("waiting", [m.http(80)], { gatewayClassName: "standby" }),
    m.gateway("theirs", [m.http(80)], { gatewayClassName: "other" }),
    m.route("theirs", [m.rule("/", "web")], { parentRefs: [{ name: "theirs" }] }),
    m.gateway("main", [m.http(80), m.https(443, ["missing"])], { allowedListeners: { namespaces: { from: "All" } } }),
    m.object("ListenerSet", "extra", { parentRef: { name: "main" }, listeners: [m.https(8443, ["cert"])] }),
    m.secret("cert", pair),
    m.route("on-set", [m.rule("/", "empty")], { parentRefs: [{ kind: "ListenerSet", name: "extra" }] }),
    m.route("orphan", [m.rule("/", "empty")], { parentRefs: [{ name: "mian" }] }),
    m.service("empty"),
    m.trafficPolicy("aimless", "HTTPRoute/none", { ip: { allow: ["10.0.0.0/8"] } }),
  ]);
  expect(itemsIn(overview).flatMap(({ id, problems }) => problems.map((each) => `${id}: ${each}`))).toEqual(
    [
      /^GatewayClass standby: GatewayClass postern was elected/,
      /^Gateway default\/waiting: .* is on standby/,
      /^Gateway default\/main, listener https: (?!Listener).*default\/missing/,
      /^TrafficPolicy default\/aimless: HTTPRoute default\/none does not exist/,
      /^HTTPRoute default\/orphan: .*default\/mian/,
      /^Service default\/empty: .*Check that it selects pods/,
    ].map((pattern) => expect.stringMatching(pattern)),
  );
  expect(idsIn(overview).join()).not.toContain("theirs");
  expect(textOf(overview).join("\n")).toMatch(
    /ListenerSet default\/extra\n.*Listener https .*\n.*HTTPRoute default\/on-set\n[^]*Not attached\n.*orphan/,
  );
  for (const line of [btoa(pair.key).slice(40, 80), pair.key.split("\n")[1]!])
    expect(JSON.stringify(overview)).not.toContain(line);
});

test("asking adds nothing to the graph, and builds anew only after a change", () => {
  const pipeline = worldOf(shop(pair));
  const work = () => [pipeline.graph.stages.map(({ runs }) => runs), pipeline.graph.batches.observed];
  const before = work();
  const endpoint = overviewEndpoint(pipeline);
  expect(work()).toEqual(before);
  const ask = (since = "") => endpoint(new URLSearchParams({ since }));
  const { version, overview } = ask();
  expect(ask().overview).toBe(overview);
  expect(work()[0]).toEqual(before[0]);

  pipeline.change([m.service("shop/unused")]);
  expect(pipeline.graph.batches.observed).toBe(false);
  expect(ask(version)).toEqual({ version });
  pipeline.change(shop(pair, true));
  expect(itemsIn(ask(version).overview!).filter(hasProblems)).toEqual([]);
});

test("among many routes the one with a problem comes first, and the rest fold", () => {
  const overview = overviewOf(crowd(500, 432));
  const lines = textOf(overview);
  expect(lines.length).toBeLessThan(30);
  expect(lines.find((line) => line.includes("─ ") && line.includes("HTTPRoute"))).toContain(
    "✗ HTTPRoute default/site-432 ",
  );
  expect(lines.join("\n")).toContain("and 492 more routes, with no problems");
  expect(textOf(overview, true).length).toBeGreaterThan(1000);
});

test("narrowing to a Gateway keeps a route that it refused, and leaves out a Gateway that shares one", () => {
  const overview = overviewOf([
    m.gateway("a", [m.http(80)]),
    m.gateway("b", [m.http(81)]),
    m.route("both", [m.rule("/", "web")], { parentRefs: [{ name: "a" }, { name: "b" }] }),
    m.route("refused", [{}], { parentRefs: [{ name: "a", sectionName: "none" }] }),
    m.route("other", [m.rule("/", "else")], { parentRefs: [{ name: "b" }] }),
  ]);
  expect(idsIn(narrow(overview, ({ id }) => id === "Gateway default/a"))).toEqual([
    "GatewayClass postern",
    "Gateway default/a",
    "Gateway default/a, listener http",
    "HTTPRoute default/both",
    "HTTPRoute default/refused",
    "Service default/web",
  ]);
});

test("a proxy is a problem if it rejects something or is long behind, but not for a stream that it left", () => {
  const stream = (proxy: string, rest: Partial<ProxyState> = {}): ProxyState => ({
    gateway: "ns/main",
    proxy,
    state: "synced",
    behindMs: 0,
    revision: 1,
    rejections: [],
    ...rest,
  });
  const pods = [{ gateway: "ns/main", proxy: "moved", ready: true }];
  const replica = (name: string, ...streams: ProxyState[]) => ({
    replica: name,
    view: { streams, pods, health: { unsynced: [], stale: [] } },
  });
  const stuck = { state: "behind", behindMs: 60_000 } as const;
  const rejections = [{ type: "listener", name: "tcp-80", closed: false, reason: "no" }] as const;
  const { proxies } = fleetOf(
    [
      replica("one", stream("moved"), stream("busy", { state: "behind", behindMs: 200 }), stream("own")),
      replica("two", stream("moved", stuck), stream("own", stuck), stream("picky", { state: "rejecting", rejections })),
    ],
    true,
  );
  expect(proxies.map(({ key, replica: on, problems }) => [key.split(" ")[0], on, ...problems])).toEqual([
    ["ns/busy", "one"],
    ["ns/moved", "one"],
    ["ns/own", "two", expect.stringContaining("for 60 s")],
    ["ns/own", "one"],
    ["ns/picky", "two", "It rejected its listener tcp-80. Envoy said: no"],
  ]);
});
