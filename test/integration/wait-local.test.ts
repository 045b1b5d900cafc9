// `postern wait` with no API server: on files, and on a pipeline in the test's own process, where it returns at once.
import { describe, expect, test } from "vitest";
import type { Replica } from "../../internal/admin/client.ts";
import { derive } from "../../internal/collection/derive.ts";
import { rolloutEndpoint } from "../../internal/inspect/rollout/report.ts";
import type { TargetKind } from "../../internal/inspect/rollout/targets.ts";
import { waitFor } from "../../internal/inspect/rollout/wait.ts";
import { buildResources } from "../../internal/xds/encode/resources.ts";
import { selfSigned } from "../support/certificates.ts";
import * as m from "../support/manifests.ts";
import { createTestPipeline } from "../support/pipeline.ts";
import { freePort } from "../support/ports.ts";
import { forThisTest, PATIENCE, postern, runManifests, spawnPostern, toYaml } from "../support/postern.ts";
import { reach, startBackend } from "../support/traffic.ts";
import { PROTOCOLS, startEnvoy, startXds } from "../support/xds.ts";

test("under `postern run`, it waits for a saved file to be read, and fails if that has a mistake", async () => {
  const [port, added] = [await freePort(), await freePort()];
  const [a, b] = [await forThisTest(startBackend("a")), await forThisTest(startBackend("b"))];
  const site = (rule: object, listeners = [m.http(port)]) => [
    m.gateway("main", listeners),
    m.route("web", [rule]),
    ...m.backedService("a", a),
    ...m.backedService("b", b),
  ];
  const running = await forThisTest(runManifests(site(m.rule("/", "a"))));
  const wait = (...args: string[]) => postern(["wait", `--admin=${running.adminPort}`, ...args]);
  const stdout = "HTTPRoute default/web is live on 1 proxy.\n";
  expect(await wait("httproute/web")).toMatchObject({ code: 0, stdout });
  expect(await reach(port)).toBe("a");

  // A file is not read while it keeps changing.
  const edited = toYaml(site(m.rule("/", "b"), [m.http(port), m.http(added, { name: "added" })]));
  running.write(edited);
  let saves = 0;
  const saving = setInterval(() => running.write(`${edited}# ${saves++}\n`), 5);
  const waiting = spawnPostern(["wait", `--admin=${running.adminPort}`, "httproute/web"]);
  await Promise.race([
    waiting.exited,
    expect.poll(() => waiting.output.stderr || waiting.output.stdout).not.toBe(""),
  ]).finally(() => clearInterval(saving));
  expect(await waiting.exited).toMatchObject({ code: 0, stdout });
  expect([await reach(port), await reach(added)]).toEqual(["b", "b"]);

  const failure = (text: RegExp) => ({ code: 1, stderr: expect.stringMatching(text) });
  expect(await wait("httproute/typo")).toMatchObject(failure(/HTTPRoute default\/typo does not exist/));
  running.write(site(m.rule("/", "a", { bakendRefs: [] })));
  expect(await wait("httproute/web")).toMatchObject(
    failure(/manifests.yaml:\d+: HTTPRoute default\/web: .*bakendRefs/),
  );
});

test.each([
  [["web"], "is not KIND/NAME"],
  [["service/web"], "Choose from gateway, "],
  [["httproute/web", "--timeout=30"], "such as 30s"],
])("wait %s is wrong usage", async (args, text) => {
  expect(await postern(["wait", ...args])).toMatchObject({ code: 2, stderr: expect.stringContaining(text) });
});

describe.each(PROTOCOLS)("over %s", (protocol) => {
  /** A route that removes the header "poison" reaches Envoy as one that it rejects. */
  async function serving() {
    const port = await freePort();
    const pipeline = createTestPipeline();
    const virtualHosts = derive("spoiledHosts", pipeline.ir.virtualHosts, (host) => ({
      ...host,
      rules: host.rules.map((rule) =>
        rule.requestHeaders?.remove.includes("poison")
          ? { ...rule, requestHeaders: { set: [], add: [], remove: [":path"] } }
          : rule,
      ),
    }));
    const resources = buildResources({ ...pipeline.ir, virtualHosts });
    const backends = await Promise.all(["a", "b"].map((name) => forThisTest(startBackend(name))));
    pipeline.change([
      m.gatewayClass("postern"),
      m.gateway("main", [m.http(port)], { allowedListeners: { namespaces: { from: "Same" } } }),
      ...m.backedService("a", backends[0]!),
      ...m.backedService("b", backends[1]!),
    ]);

    async function serve(xdsPort?: number) {
      const xds = await startXds(resources, xdsPort);
      xds.server.open();
      const health = () => ({ unsynced: [], stale: [] });
      const report = rolloutEndpoint({
        snapshot: pipeline,
        xds: xds.server,
        health,
        origin: () => ({ type: "kubernetes" }),
      });
      const ask: Replica["ask"] = async (_, query) => report(query!["objects"] as string[]) as never;
      const wait = async (kind: TargetKind, name: string) => {
        const [result] = await waitFor([{ kind, namespace: "default", name }], {
          replicas: async () => [{ name: "local", ask }],
          versionOf: async () => ({ uid: "", generation: 1 }),
          onProgress() {},
          signal: AbortSignal.timeout(PATIENCE.timeout),
        });
        return [result!.state, ...result!.reasons].join(": ");
      };
      return { ...xds, wait };
    }
    const xds = await serve();
    await startEnvoy(xds.port, protocol);
    return { ...xds, serve, pipeline, port, xdsPort: xds.port };
  }

  test("what is live is served: new listeners, policies, and routes amid changes that never let up", async () => {
    const { pipeline, port, wait } = await serving();
    const [secure, stream] = [await freePort(), await freePort()];
    const parentRefs = [{ kind: "ListenerSet", name: "more" }];
    pipeline.change([
      m.secret("pair", await selfSigned("web.test")),
      m.object("ListenerSet", "more", {
        parentRef: { name: "main" },
        listeners: [m.https(secure, ["pair"]), { name: "tcp", protocol: "TCP", port: stream }],
      }),
      m.route("secure", [m.rule("/", "a")], { parentRefs }),
      m.object("TCPRoute", "stream", { parentRefs, rules: [{ backendRefs: [{ name: "b", port: 80 }] }] }),
    ]);
    expect(await wait("ListenerSet", "more")).toBe("live");
    expect(await Promise.all([reach(secure, "/", { servername: "web.test" }), reach(stream)])).toEqual(["a", "b"]);

    let count = 0;
    const churn = setInterval(() => pipeline.change([m.route("busy", [m.rule(`/busy-${count++}`, "a")])]), 2);
    await forThisTest({ stop: () => clearInterval(churn) });
    for (const backend of "abababab") {
      pipeline.change([m.route("web", [m.rule("/", backend)])]);
      expect([await wait("HTTPRoute", "web"), await reach(port)]).toEqual(["live", backend]);
    }
    for (const [list, answer] of [
      ["deny", 403],
      ["allow", "b"],
    ] as const) {
      pipeline.change([m.trafficPolicy("guard", "HTTPRoute/web", { ip: { [list]: ["127.0.0.1"] } })]);
      expect([await wait("TrafficPolicy", "guard"), await reach(port)]).toEqual(["live", answer]);
    }
  });

  test("a route that the proxy rejects fails the wait for it alone, even after a reconnection, until it is mended", async () => {
    const { pipeline, port, server, serve, xdsPort, wait } = await serving();
    pipeline.change([m.route("web", [m.rule("/", "a")])]);
    expect(await wait("HTTPRoute", "web")).toBe("live");
    const filters = [{ type: "RequestHeaderModifier", requestHeaderModifier: { remove: ["poison"] } }];
    pipeline.change([m.route("bad", [m.rule("/bad", "b", { filters })])]);
    const refusal =
      /^refused: The proxy of Gateway default\/main rejected HTTPRoute default\/bad, which fails closed there: ./;
    expect(await wait("HTTPRoute", "bad")).toMatch(refusal);
    expect(server.proxies()).toMatchObject([{ state: "rejecting", rejections: [{ object: "HTTPRoute default/bad" }] }]);

    server.close();
    pipeline.change([m.route("web", [m.rule("/", "b")])]);
    const next = await serve(xdsPort);
    expect([await next.wait("HTTPRoute", "web"), await reach(port)]).toEqual(["live", "b"]);
    expect(await next.wait("HTTPRoute", "bad")).toMatch(refusal);

    pipeline.change([m.route("bad", [m.rule("/bad", "a")])]);
    expect([await next.wait("HTTPRoute", "bad"), await reach(port, "/bad")]).toEqual(["live", "a"]);
    expect(next.server.proxies()).toMatchObject([{ state: "synced", behindMs: 0, rejections: [] }]);
  });
});
