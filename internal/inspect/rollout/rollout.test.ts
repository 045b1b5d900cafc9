// The cases that turn on time, or on what several replicas say at one moment.
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import type { ProxyState } from "../../xds/server/proxy-state.ts";
import type { ObjectReport } from "./report.ts";
import { type ReplicaReport, Rollout } from "./rollout.ts";

const TITLE = "HTTPRoute ns/web";
const gateway = "ns/main";
const version = { uid: "u", generation: 2 };

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

const stream = (proxy: string, revision: number, rest: Partial<ProxyState> = {}): ProxyState => ({
  gateway,
  proxy,
  revision,
  state: "behind",
  behindMs: 0,
  rejections: [],
  ...rest,
});

const heard = (rest: Partial<ReplicaReport> = {}, objectReport: Partial<ObjectReport> = {}): ReplicaReport => ({
  replica: "a",
  instance: "first",
  revision: 10,
  now: 0,
  outages: {},
  proxies: [stream("one", 10)],
  readyPods: [{ gateway, proxy: "one" }],
  objects: {
    [TITLE]: { version, faults: [], pending: [], gateways: [gateway], left: {}, reliesOn: [TITLE], ...objectReport },
  },
  ...rest,
});

function following() {
  const rollout = new Rollout(TITLE, version);
  return (...reports: ReplicaReport[]) => rollout.assess(reports).state;
}

test("an earlier object of the same name is not the one waited for, and a later generation is", () => {
  expect(following()(heard({}, { version: { uid: "old", generation: 7 } }))).toBe("waiting");
  expect(following()(heard({}, { version: { uid: "u", generation: 3 } }))).toBe("live");
});

test("the revision to reach stays put, but not across a restart of the replica", () => {
  const stateAfter = following();
  expect(stateAfter(heard({ proxies: [stream("one", 9)] }))).toBe("waiting");
  expect(stateAfter(heard({ revision: 50 }))).toBe("live");
  expect(stateAfter(heard({ revision: 50, instance: "second" }))).toBe("waiting");
});

test("a pod that is not ready is waited for only briefly", () => {
  const beside = (behindMs: number) => heard({ proxies: [stream("one", 10), stream("new", -1, { behindMs })] });
  expect([following()(beside(100)), following()(beside(60_000))]).toEqual(["waiting", "live"]);
});

test("a refusal counts only if it lasts, and no replica knows better", () => {
  const stateAfter = following();
  const refusing = heard({ instance: "second" }, { faults: ["There is no such Service."] });
  expect(stateAfter(refusing)).toBe("waiting");
  vi.advanceTimersByTime(5000);
  expect([stateAfter(refusing, heard()), stateAfter(refusing)]).toEqual(["waiting", "waiting"]);
  vi.advanceTimersByTime(5000);
  expect(stateAfter(refusing)).toBe("refused");
});

test("a route configuration that is rejected whole fails every route, and another's cluster none", () => {
  const rejecting = (type: "routes" | "clusters") =>
    heard({ proxies: [stream("one", 10, { rejections: [{ type, name: "x", closed: false, reason: "no" }] })] });
  expect([following()(rejecting("routes")), following()(rejecting("clusters"))]).toEqual(["refused", "live"]);
});

test("an edit of an Ingress's annotations, which keeps its generation, is waited for", () => {
  const stateAt = (resourceVersion: string) =>
    new Rollout(TITLE, { ...version, resourceVersion: "100" }).assess([
      heard({}, { version: { ...version, resourceVersion } }),
    ]).state;
  expect(["99", "100", "101", "1000"].map(stateAt)).toEqual(["waiting", "live", "live", "live"]);
});
