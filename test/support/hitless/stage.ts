// A Gateway with every kind of listener under load, on which changes are played.
import { expect } from "vitest";
import { GATEWAY_GROUP } from "../../../internal/table/resources.ts";
import type { XdsProtocol } from "../../../internal/xds/encode/bootstrap.ts";
import { selfSigned } from "../certificates.ts";
import * as m from "../manifests.ts";
import { createTestPipeline } from "../pipeline.ts";
import { freePort } from "../ports.ts";
import { startEnvoy, startXds } from "../xds.ts";
import * as clients from "./clients.ts";
import { startPod } from "./pod.ts";

const QUICKLY = { interval: 5 };

export const to = (name: string, weight?: number) => ({ name, port: 80, weight });

export const configMap = (name: string) => ({ group: "", kind: "ConfigMap", name });

/** A route of any kind with one rule, on one listener of the Gateway. */
export const routeOn = (kind: string, name: string, sectionName: string, backendRefs: object[], spec: object = {}) =>
  m.object(kind, name, { parentRefs: [{ name: "main", sectionName }], rules: [{ backendRefs }], ...spec });

/** The routes that carry the load. */
export const routesTo = (...backendRefs: object[]) => [
  m.route("web", [{ backendRefs }]),
  m.object("GRPCRoute", "grpc", { parentRefs: [{ name: "main" }], rules: [{ backendRefs }] }),
  routeOn("TCPRoute", "tcp", "tcp", backendRefs),
  routeOn("TLSRoute", "passed", "passed", backendRefs, { hostnames: ["app.passed.test"] }),
  routeOn("TLSRoute", "ended", "ended", backendRefs, { hostnames: ["app.ended.test"] }),
];

const idOf = ({ kind, metadata }: m.Manifest) => `${kind} ${metadata.name}`;

/** Spans go to a Service, which need not exist. */
export const tracingTo = (collector: string, numerator = 0) =>
  m.experimental("XTelemetryPolicy", "traces", {
    targetRefs: [{ group: GATEWAY_GROUP, kind: "Gateway", name: "main" }],
    tracing: { mode: "Enabled", provider: { backendRef: to(collector) }, samplingRate: { numerator } },
  });

export async function startStage(protocol: XdsProtocol) {
  const pairs = {
    edge: await selfSigned("edge.test"),
    pod: await selfSigned("pod.test"),
    client: await selfSigned("client.test"),
  };
  const podNames = new Set<string>();
  function newPod(name: string) {
    podNames.add(name);
    return startPod(name, pairs.pod);
  }
  const pods = { a: await newPod("a"), b: await newPod("b") };

  const on = async (door: object = {}): Promise<clients.Door> => ({
    port: await freePort(),
    headers: clients.API_KEY,
    ...door,
  });
  const named = (name: string) => ({ servername: name, headers: { host: name, ...clients.API_KEY } });
  const passed = await on(named("app.passed.test"));
  const doors = {
    http: await on(),
    https: await on(named("edge.test")),
    mutual: await on({ ...named("edge.test"), ...pairs.client }),
    tcp: await on(),
    passed,
    ended: { ...passed, ...named("app.ended.test") },
  };
  const marker = await on();

  function gateway({ listeners = [] as object[], secret = "edge", clientCas = ["clients"], tls = {} } = {}) {
    const onTls = (name: string, settings: object) =>
      ({ name, protocol: "TLS", port: passed.port, hostname: `*.${name}.test`, tls: settings }) as const;
    const validation = { caCertificateRefs: clientCas.map(configMap) };
    return m.gateway(
      "main",
      [
        m.http(doors.http.port),
        m.https(doors.https.port, [secret]),
        m.https(doors.mutual.port, [secret], { name: "mutual" }),
        { name: "tcp", protocol: "TCP", port: doors.tcp.port },
        onTls("passed", { mode: "Passthrough" }),
        onTls("ended", { mode: "Terminate", certificateRefs: [{ name: secret }] }),
        m.http(marker.port, { name: "marker" }),
        ...listeners,
      ],
      {
        allowedListeners: { namespaces: { from: "Same" } },
        tls: { frontend: { default: {}, perPort: [{ port: doors.mutual.port, tls: { validation } }] }, ...tls },
      },
    );
  }

  const base = [
    m.gatewayClass("postern"),
    gateway(),
    m.secret("edge", pairs.edge),
    m.authority("clients", pairs.client.cert),
    ...m.backedService("a", pods.a),
    ...m.backedService("b", pods.b),
    ...routesTo(to("a")),
    tracingTo("b"),
  ];
  const pipeline = createTestPipeline();
  const xds = await startXds(pipeline.resources, 0, { graceMs: 500 });
  const envoy = await startEnvoy(xds.port, protocol);
  const loads = new Map<string, Awaited<ReturnType<typeof clients.keepAsking>>>();
  let present = new Map<string, m.Manifest>();
  let changes = 0;

  /** Until each client has had a few more answers. */
  async function underLoad(more = 2) {
    const targets = [...loads.values()].map((load) => ({ load, target: load.sent() + more }));
    await expect.poll(() => targets.every(({ load, target }) => load.sent() >= target), QUICKLY).toBe(true);
  }

  /** Makes these the only differences from the base, in one batch, and waits until the proxy has them. */
  async function apply(...differences: m.Manifest[]) {
    const wanted = new Map([...base, ...differences].map((each) => [idOf(each), each]));
    pipeline.change(
      [...wanted.values()].filter((each) => present.get(idOf(each)) !== each),
      [...present.values()].filter((each) => !wanted.has(idOf(each))),
    );
    present = wanted;

    // Routes are the last thing that a proxy is sent, so one that is changed afterwards shows how far it has come.
    const hostname = `change-${++changes}.test`;
    const filters = [{ type: "RequestRedirect", requestRedirect: { hostname } }];
    const parentRefs = [{ name: "main", sectionName: "marker" }];
    pipeline.change([m.route("marker", [{ matches: [m.prefix("/marker")], filters }], { parentRefs })]);
    const location = async () => (await clients.ask({ ...marker, path: "/marker" })).headers.location ?? "";
    await expect.poll(location, QUICKLY).toContain(hostname);
    await expect.poll(() => envoy.stat("total_listeners_warming"), QUICKLY).toBe(0);
    await underLoad();
  }

  const addLoad = async (name: string, next: clients.Ask) => void loads.set(name, await clients.keepAsking(next));
  const open = new Map<string, clients.Echoes>();

  xds.server.open();
  await apply();
  for (const [name, door] of Object.entries(doors)) {
    await expect.poll(clients.onNewConnections(door)).toBe("a");
    await addLoad(`new connections to ${name}`, clients.onNewConnections(door));
    await addLoad(`one connection to ${name}`, clients.onOneConnection(door));
    open.set(`WebSocket through ${name}`, await clients.openWebSocket(door));
    open.set(`response through ${name}`, await clients.openResponse(door));
  }
  for (const name of ["http", "https"] as const) {
    const connection = clients.connectGrpc(doors[name]);
    await addLoad(`gRPC to ${name}`, clients.overGrpc(connection));
    open.set(`gRPC stream through ${name}`, await clients.openGrpcStream(connection));
  }

  /** Waits until what was to be removed or drained is gone. */
  async function settle() {
    await expect.poll(() => envoy.stat("total_(listeners|filter_chains)_draining")).toBe(0);
    // Two more lead to Postern: for xDS, and for live traffic.
    await expect.poll(() => envoy.stat("active_clusters")).toBe(pipeline.resources.clusters!.size + 2);
    await underLoad();
  }

  /** What the clients have noticed so far. */
  async function hits() {
    const noticed = [...loads].flatMap(([name, load]) =>
      load.results().flatMap((result) => (podNames.has(result) ? [] : `${name}: ${result}`)),
    );
    for (const [name, echoes] of open) if (!(await echoes())) noticed.push(`${name}: closed`);
    expect(xds.logs).toEqual([]);
    return noticed;
  }

  /** Until new connections to every listener reach these pods, and only these. */
  async function expectReached(...names: string[]) {
    for (const [name, door] of Object.entries(doors)) {
      const [seen, next] = [new Set<string>(), clients.onNewConnections(door)];
      await expect.poll(async () => seen.add(await next()), { interval: 1, message: name }).toEqual(new Set(names));
    }
  }

  /** Asks without a pause while `action` runs, and gives each distinct result in order. */
  async function during(next: clients.Ask, action: () => Promise<unknown>) {
    const first = await next();
    const load = await clients.keepAsking(next);
    await action();
    await load.stop();
    return [...new Set([first, ...load.results(), await next()])];
  }

  const counts = () => ({ changes, requests: [...loads.values()].reduce((sum, load) => sum + load.sent(), 0) });

  return { pairs, pods, newPod, doors, gateway, envoy, apply, underLoad, during, expectReached, settle, hits, counts };
}

export type Stage = Awaited<ReturnType<typeof startStage>>;
