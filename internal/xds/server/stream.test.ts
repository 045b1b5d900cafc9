// The order of messages, against a scripted client: a real Envoy cannot be made to answer late, or not at all.
import { create, fromBinary, toBinary } from "@bufbuild/protobuf";
import { afterEach, beforeEach, describe, expect, test, vi } from "vitest";
import * as discovery from "../../../api/envoy/envoy/service/discovery/v3/discovery_pb.ts";
import { Graph } from "../../collection/graph.ts";
import { Input } from "../../collection/input.ts";
import { keyIn } from "../../ir/keys.ts";
import { type Resource, RESOURCE_TYPES, type ResourceType, TYPE_URLS } from "../resource.ts";
import { Cache } from "./cache.ts";
import { DELTA, type Protocol, STATE_OF_THE_WORLD } from "./protocol.ts";
import { Stream } from "./stream.ts";

const GRACE = 1000;
const TIMEOUT = 5000;

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

/** A resource is written "name@version". */
function connect(protocol: Protocol, initial: Partial<Record<ResourceType, string[]>>) {
  const graph = new Graph();
  const inputs = Object.fromEntries(RESOURCE_TYPES.map((type) => [type, new Input<Resource>(graph, type)]));
  const cache = new Cache(inputs);
  const nonces: Record<string, string> = {};
  const subscribed: Record<string, string[]> = {};
  const nacks: string[] = [];
  let sent: string[] = [];

  function put(resources: Partial<Record<ResourceType, string[]>>, gateway = "ns/main") {
    for (const [type, all] of Object.entries(resources)) {
      for (const text of all) {
        const [name = "", version] = text.replace(/^-/, "").split("@");
        inputs[type]!.set(
          keyIn(gateway, name),
          version ? { gateway, name, version, body: Buffer.from(text) } : undefined,
        );
      }
    }
    graph.flush();
  }
  put(initial);

  async function write(bytes: Uint8Array) {
    const response = fromBinary(
      protocol === DELTA ? discovery.DeltaDiscoveryResponseSchema : discovery.DiscoveryResponseSchema,
      bytes,
    );
    const type = RESOURCE_TYPES.find((each) => TYPE_URLS[each] === response.typeUrl)!;
    const bodies = response.resources.map((each) =>
      Buffer.from("value" in each ? each.value : each.resource!.value).toString(),
    );
    nonces[type] = response.nonce;
    sent.push(
      [
        type,
        ...bodies,
        ...("removedResources" in response ? response.removedResources.map((name) => `-${name}`) : []),
      ].join(" "),
    );
  }
  const stream = new Stream(cache, "ns/main", {
    protocol,
    write,
    graceMs: GRACE,
    firstCdsRequestMs: TIMEOUT,
    stallMs: 3 * TIMEOUT,
    rememberMs: 0,
    onStall: () => sent.push("ended"),
    turn: async () => {},
    onOutcome() {},
    onRejection() {},
    onNack: (_, message) => nacks.push(message),
    onError: (error) => sent.push(String(error)),
  });

  /** What was sent since the last call. */
  async function after(milliseconds = 0) {
    await vi.advanceTimersByTimeAsync(milliseconds);
    const result = sent;
    sent = [];
    return result;
  }

  function request(type: ResourceType, names: string[], fields: object) {
    const before = subscribed[type] ?? [];
    subscribed[type] = names;
    const schema = protocol === DELTA ? discovery.DeltaDiscoveryRequestSchema : discovery.DiscoveryRequestSchema;
    const message = create(schema, {
      typeUrl: TYPE_URLS[type],
      resourceNames: names,
      resourceNamesSubscribe: names.filter((name) => !before.includes(name)),
      resourceNamesUnsubscribe: before.filter((name) => !names.includes(name)),
      ...fields,
    });
    stream.receive(protocol.decode(toBinary(schema, message)));
    return after();
  }

  return {
    stream,
    cache,
    nacks,
    after,
    change: (...args: Parameters<typeof put>) => (put(...args), after()),
    ask: (type: ResourceType, names: string[] = [], held = {}) =>
      request(type, names, { initialResourceVersions: held }),
    ack: (type: ResourceType, fields = {}) =>
      request(type, subscribed[type]!, { responseNonce: nonces[type], ...fields }),
  };
}

const ONE_BACKEND = { clusters: ["a@1"], endpoints: ["a@1"], listeners: ["l@1"], routes: ["r@1"] };

async function synced(protocol: Protocol) {
  const client = connect(protocol, ONE_BACKEND);
  for (const [type, names] of [
    ["clusters", []],
    ["endpoints", ["a"]],
    ["listeners", []],
    ["routes", ["r"]],
  ] as const) {
    expect(await client.ask(type, [...names])).toEqual([`${type} ${ONE_BACKEND[type]}`]);
    expect(await client.ack(type)).toEqual([]);
  }
  return client;
}

describe.each([
  ["delta", DELTA],
  ["state of the world", STATE_OF_THE_WORLD],
])("%s", (_, protocol) => {
  const either = (delta: string, whole: string) => [protocol === DELTA ? delta : whole];
  const SWITCH = { clusters: ["-a", "b@1"], endpoints: ["-a", "b@1"], routes: ["r@2"] };

  test("a route moves once its new cluster is warm, and the old one goes a grace period after that", async () => {
    const client = await synced(protocol);
    expect(await client.change(SWITCH)).toEqual(either("clusters b@1", "clusters b@1 a@1"));
    expect(await client.ask("endpoints", ["a", "b"])).toEqual(["endpoints b@1"]);
    expect(await client.ack("endpoints")).toEqual([]);
    expect(await client.ack("clusters")).toEqual(["routes r@2"]);
    expect(await client.after(2 * GRACE)).toEqual([]);
    await client.ack("routes");
    expect(await client.after(GRACE - 1)).toEqual([]);
    expect((await client.after(1)).filter((each) => each.startsWith("clusters"))).toEqual(
      either("clusters -a", "clusters b@1"),
    );
  });

  test("clusters that keep coming do not starve routes, and a route is never ahead of its clusters", async () => {
    const client = await synced(protocol);
    await client.change({ clusters: ["b@1"], routes: ["r@2"] });
    expect(await client.change({ clusters: ["c@1"], routes: ["r@3"] })).toEqual([]);
    expect(await client.ack("clusters")).toEqual(["routes r@2"]);
    expect(await client.ack("routes")).toEqual(either("clusters c@1", "clusters a@1 b@1 c@1"));
    expect(await client.ack("clusters")).toEqual(["routes r@3"]);
  });

  test("a cluster that comes back within the grace period is not removed", async () => {
    const client = await synced(protocol);
    await client.change({ clusters: ["-a"] });
    await client.change({ clusters: ["a@1"] });
    await client.ack("clusters");
    expect(await client.after(GRACE)).toEqual([]);
  });

  test("a changed cluster gets its endpoints again, after it", async () => {
    const client = await synced(protocol);
    expect(await client.change({ clusters: ["a@2"] })).toEqual(["clusters a@2", "endpoints a@1"]);
  });

  test("a cluster that is deleted while it warms still gets its endpoints", async () => {
    const client = await synced(protocol);
    await client.change({ clusters: ["b@1"], endpoints: ["b@1"] });
    await client.change({ clusters: ["-b"], endpoints: ["-b"] });
    expect(await client.ask("endpoints", ["a", "b"])).toEqual(["endpoints b@1"]);
  });

  test("endpoints pass a round that is waiting, and a slow proxy gets only the newest", async () => {
    const client = await synced(protocol);
    await client.change({ clusters: ["b@1"] });
    expect(await client.change({ endpoints: ["a@2"] })).toEqual(["endpoints a@2"]);
    expect([await client.change({ endpoints: ["a@3"] }), await client.change({ endpoints: ["a@4"] })]).toEqual([
      [],
      [],
    ]);
    expect(await client.ack("endpoints", { responseNonce: "stale" })).toEqual([]);
    expect(await client.ack("endpoints")).toEqual(["endpoints a@4"]);
  });

  test("nothing goes ahead of an answer that is late, and a stream that gives none is ended", async () => {
    const client = await synced(protocol);
    await client.change({ clusters: ["b@1"], routes: ["r@2"] });
    expect(await client.after(3 * TIMEOUT - 1)).toEqual([]);
    expect(await client.ack("clusters")).toEqual(["routes r@2"]);
    expect(await client.after(3 * TIMEOUT)).toEqual(["ended"]);
  });

  test("a NACK is reported and not answered, and later changes go on", async () => {
    const client = await synced(protocol);
    await client.change({ routes: ["r@2"] });
    expect(await client.ack("routes", { errorDetail: { message: "no" } })).toEqual([]);
    expect(client.nacks).toEqual(["no"]);
    expect(await client.change({ routes: ["r@3"] })).toEqual(["routes r@3"]);
  });

  test("what was rejected along with a bad resource is sent again without it", async () => {
    const client = await synced(protocol);
    const nack = () => client.ack("endpoints", { errorDetail: { message: "no" } });
    await client.change({ endpoints: ["b@1", "bad@1", "c@1"] });
    expect(await client.ask("endpoints", ["a", "b", "bad", "c"])).toEqual(["endpoints b@1 bad@1 c@1"]);
    expect(await nack()).toEqual(["endpoints b@1 bad@1"]);
    expect(await nack()).toEqual(["endpoints b@1"]);
    expect(await client.ack("endpoints")).toEqual(["endpoints bad@1"]);
    expect(await nack()).toEqual(["endpoints c@1"]);
    expect(await client.ack("endpoints")).toEqual([]);
  });

  test("a name that does not exist yet is sent when it appears, and only to its own Gateway", async () => {
    const client = await synced(protocol);
    await client.ask("secrets", ["s"]);
    await client.ack("secrets");
    expect(await client.change({ secrets: ["s@1"], clusters: ["x@1"] }, "ns/other")).toEqual([]);
    expect(await client.change({ secrets: ["s@2", "unasked@1"] })).toEqual(["secrets s@2"]);
  });

  test("an empty wildcard is answered, and routes asked for first wait for the clusters", async () => {
    const client = connect(protocol, { routes: ["r@1"] });
    expect(await client.ask("routes", ["r"])).toEqual([]);
    expect(await client.ask("clusters")).toEqual(["clusters"]);
    expect(await client.ack("clusters")).toEqual(["routes r@1"]);
  });

  test("once a type has named something, no names means none", async () => {
    const client = connect(protocol, { clusters: ["a@1", "b@1"] });
    expect(await client.ask("clusters", ["a"])).toEqual(["clusters a@1"]);
    await client.ask("clusters", []);
    expect(await client.change({ clusters: ["a@2", "b@2"] })).toEqual([]);
  });

  test("a revision is passed only when a new listener's routes, filters and secrets are acknowledged too", async () => {
    for (const last of ["routes", "extensions", "secrets"] as const) {
      const client = await synced(protocol);
      const { progress } = client.stream;
      // The change comes while a round is under way.
      await client.ask("routes", []);
      await client.ask("routes", ["r"]);
      const before = progress.revision;
      await client.change({ listeners: ["m@1"], routes: ["q@1"], extensions: ["e@1"], secrets: ["s@1"] });
      expect(await client.ack("routes")).toEqual([expect.stringMatching(/^listeners .*m@1/)]);
      await client.ask(last, { routes: ["r", "q"], extensions: ["e"], secrets: ["s"] }[last]);
      await client.ack("listeners");
      expect(progress.revision).toBe(before);
      await client.ack(last);
      expect([progress.revision, progress.behindSince]).toEqual([client.cache.revision, undefined]);
    }
  });

  test("a revision is passed under changes that never let up", async () => {
    const client = await synced(protocol);
    await client.change({ routes: ["r@2"] });
    const { revision } = client.cache;
    for (let version = 3; version < 7; version++) {
      await client.change({ routes: [`r@${version}`] });
      await client.ack("routes");
      expect(client.stream.progress.behindSince).toBeDefined();
    }
    expect(client.stream.progress.revision).toBeGreaterThanOrEqual(revision);
    expect(client.stream.progress.revision).toBeLessThan(client.cache.revision);
  });

  test("another Gateway's change leaves a stream in step", async () => {
    const client = await synced(protocol);
    await client.change({ routes: ["r@2"] }, "ns/other");
    const { revision } = client.cache;
    await client.change({ routes: ["r@2"] });
    expect(client.stream.progress.revision).toBe(revision);
  });

  test.each([
    ["clusters", "listeners"],
    ["listeners", "clusters"],
  ] as const)("a proxy that has asked for %s and not for %s has passed nothing", async (first, second) => {
    const client = connect(protocol, {});
    await client.ask(first);
    await client.after(TIMEOUT);
    await client.ack(first);
    await client.ask(second);
    expect(client.stream.progress.revision).toBe(-1);
    await client.ack(second);
    expect(client.stream.progress.revision).toBe(client.cache.revision);
  });

  test("a rejection stands until the resource is accepted", async () => {
    const client = await synced(protocol);
    await client.change({ routes: ["r@2"] });
    await client.ack("routes", { errorDetail: { message: "no" } });
    expect(client.stream.rejections()).toEqual([{ type: "routes", name: "r", closed: false, reason: "no" }]);
    await client.change({ routes: ["r@3"] });
    await client.ack("routes");
    expect(client.stream.rejections()).toEqual([]);
  });

  test("a closed stream sends nothing and leaves no timer", async () => {
    const client = await synced(protocol);
    await client.change({ routes: ["-r"] });
    await client.change({ clusters: ["b@1"] });
    client.stream.close();
    expect(await client.change({ endpoints: ["a@9"] })).toEqual([]);
    expect(vi.getTimerCount()).toBe(0);
  });
});

test("a delta reconnect skips what the proxy holds, resends endpoints, and removes the rest after the routes", async () => {
  const client = connect(DELTA, { clusters: ["a@1", "b@2"], endpoints: ["a@1"], routes: ["r@2"] });
  expect(await client.ask("clusters", [], { a: "1", b: "1", old: "1" })).toEqual(["clusters b@2"]);
  expect(await client.ask("endpoints", ["a"], { a: "1" })).toEqual(["endpoints a@1"]);
  await client.ask("routes", ["r"], { r: "1" });
  expect(await client.ack("clusters")).toEqual(["routes r@2"]);
  expect(await client.after(GRACE)).toEqual([]);
  expect(await client.ack("routes")).toEqual(["clusters -old"]);
});

test("large sets of endpoints go in several responses, and routes do not wait for them", async () => {
  const client = await synced(DELTA);
  await client.ask("endpoints", ["a", "b", "c"]);
  await client.ack("endpoints");
  const namesIn = (sent: string[]) => sent.map((each) => each.replace(/@\d+/g, ""));
  const endpoints = ["a", "b", "c"].map((name) => `${name}@${"2".repeat(130 * 1024)}`);
  expect(namesIn(await client.change({ endpoints, routes: ["r@2"] })).sort()).toEqual(["endpoints a b", "routes r"]);
  expect(namesIn(await client.ack("endpoints"))).toEqual(["endpoints c"]);
});

test("thousands of clusters go in several responses, and routes after the last", async () => {
  const client = await synced(DELTA);
  const sizeOf = (sent: string[]) => sent.map((each) => each.split(" ").length - 1);
  const clusters = Array.from({ length: 2500 }, (_, index) => `c${index}@1`);
  expect(sizeOf(await client.change({ clusters, routes: ["r@2"] }))).toEqual([2000]);
  expect(sizeOf(await client.ack("clusters"))).toEqual([500]);
  expect(await client.ack("clusters")).toEqual(["routes r@2"]);
});
