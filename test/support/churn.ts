// Tenants that come and go around one `postern serve`, each under names that were never used before.
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, vi } from "vitest";
import type { ApiResource, KubeObject } from "../../internal/kube/object.ts";
import { GENERATED, POD } from "../../internal/proxy/kubernetes/kinds.ts";
import { type KindName, KINDS } from "../../internal/table/kinds.ts";
import { EXPERIMENTAL_GROUP } from "../../internal/table/resources.ts";
import { XDS_AUDIENCE } from "../../internal/xds/security/token-authenticator.ts";
import { startApiServer } from "./api-server.ts";
import { selfSigned } from "./certificates.ts";
import { routesNameOf } from "../../internal/xds/shards.ts";
import * as m from "./manifests.ts";
import { freePort } from "./ports.ts";
import { forThisTest, PATIENCE, ROOT, startPostern } from "./postern.ts";
import { connectXds, type XdsClientOptions } from "./xds-client.ts";

export interface Holdings {
  /** In every Map and Set of the process: its collections, indexes, reader tables, queues and subscriptions. */
  readonly entries: number;
  /** The heap and its buffers, after a full collection. */
  readonly bytes: number;
  /** Sockets and timers. */
  readonly handles: number;
  readonly files: number;
  /** As the API server counts them. */
  readonly watches: number;
  readonly series: number;
}

/** A little more than that for which a stream keeps a resource that has gone. */
const GRACE_MS = 11_000;

const pair = await selfSigned("tenant.example");
const SHARED = { namespace: "default", name: "main" };

/** A Gateway of its own, and routes on that and on the shared one. Some of their references never resolve. */
function tenantObjects(name: string): m.Manifest[] {
  const key = `${name}/${name}`;
  const parentRefs = [{ name }, SHARED];
  const toPods = { matches: [m.prefix("/pods")], backendRefs: [{ group: EXPERIMENTAL_GROUP, kind: "XBackend", name }] };
  const selector = { type: "EndpointSelector", endpointSelector: { matchLabels: { app: name } }, port: { number: 80 } };
  return [
    m.namespace(name),
    m.secret(key, pair),
    m.gateway(key, [m.http(80), m.https(443, [name]), { name: "tcp", protocol: "TCP", port: 5432 }]),
    ...m.backedService(key, { address: "192.0.2.10", port: 8080 }),
    m.manifest("v1", "Pod", key, { spec: { containers: [{ name, image: "none" }] } }, { labels: { app: name } }),
    m.experimental("XBackend", key, selector),
    m.route(key, [m.rule("/", name), toPods], { parentRefs, hostnames: [`${name}.example`] }),
    m.route(`${key}-hostless`, [m.rule(`/${name}`, `${name}-missing`)], { parentRefs }),
    m.trafficPolicy(key, [`HTTPRoute/${name}`, `TCPRoute/${name}`], { ip: { deny: ["10.0.0.0/8"] } }),
    m.trafficPolicy(`${key}-wide`, `Gateway/${name}`, {
      rateLimits: [{ requests: 10 }],
      loadBalancing: { algorithm: "RoundRobin" },
    }),
    m.object("TCPRoute", key, { parentRefs: [{ name }], rules: [{ backendRefs: [{ name, port: 80 }] }] }),
  ];
}

/** Lasts until the end of the test. Postern leads, and makes each Gateway's objects; no pod runs. */
export async function startChurn() {
  const api = await forThisTest(
    startApiServer({ crds: "experimental", flags: ["--disable-admission-plugins=ServiceAccount"] }),
  );
  const client = api.client();
  onTestFinished(() => client.close());
  await api.kubectl(["apply", "--server-side", `--filename=${join(ROOT, "deploy/chart/crds")}`]);
  await api.kubectl(["wait", "--for=condition=Established", "crd", "--all"]);
  await api.apply([
    m.namespace("postern-system"),
    m.gatewayClass("postern"),
    m.gateway("main", [m.http(80, { allowedRoutes: { namespaces: { from: "All" } } })]),
  ]);
  const probe = ["--expose-gc", "--import", join(ROOT, "test/support/memory-probe.mjs")];
  const postern = await forThisTest(
    startPostern(["serve", `--xds-port=${await freePort()}`], {
      env: { KUBECONFIG: api.kubeconfig },
      command: [process.execPath, ...probe, join(ROOT, "dist/postern.js")],
    }),
  );

  const resourceOf = ({ kind }: m.Manifest): ApiResource => (kind === "Pod" ? POD : KINDS[kind as KindName]);
  const generated = (namespace: string, name: string) => ({
    apiVersion: "v1",
    metadata: { namespace, name: `${name}-postern` },
  });

  /** Waits for the Gateway's objects, and then opens a stream in each manner. */
  async function connect(gateway: typeof SHARED, manners: readonly XdsClientOptions["manner"][]) {
    const home = generated(gateway.namespace, gateway.name);
    const bundle = await vi.waitUntil(
      async () =>
        (await client.get<KubeObject & { data: Record<string, string> }>(GENERATED.ConfigMap, home))?.data["ca.crt"],
      { ...PATIENCE, interval: 100 },
    );
    const flags = [`--namespace=${gateway.namespace}`, `--audience=${XDS_AUDIENCE}`, "--duration=24h"];
    const token = (await api.kubectl(["create", "token", home.metadata.name, ...flags])).trim();
    const tls = { bundle, token, serverName: "postern.postern-system.svc" };
    return manners.map((manner, index) => {
      const protocol = index % 2 === 0 ? "delta" : "sotw";
      const stream = connectXds({ port: postern.xdsPort, gateway: "ignored", protocol, manner, tls });
      stream.subscribe("clusters");
      stream.subscribe("listeners");
      stream.subscribe("routes", [routesNameOf("http-80")]);
      stream.subscribe("secrets", [`${gateway.namespace}/${gateway.name}`]);
      return stream;
    });
  }

  let tenants = 0;
  /** Adds a tenant, sees it served, and removes it. */
  async function cycle(): Promise<void> {
    const name = `t${++tenants}`;
    const objects = tenantObjects(name);
    for (const each of objects) await client.create(resourceOf(each), each);
    const podIsReady = { podIP: "192.0.2.11", conditions: [{ type: "Ready", status: "True" }] };
    await client.replaceStatus(POD, { apiVersion: "v1", metadata: { namespace: name, name }, status: podIsReady });

    const streams = await connect({ namespace: name, name }, ["acks", "acks", "silent", "silent"]);
    const route = objects.find(({ kind }) => kind === "HTTPRoute")!;
    const patience = { ...PATIENCE, interval: 100 };
    await expect.poll(() => client.get(KINDS.HTTPRoute, route), patience).toHaveProperty("status.parents.length", 2);
    await expect.poll(() => streams.map(({ seen }) => seen.responses), patience).not.toContain(0);

    // Two streams are ended by their client, and two by the server once their Gateway is gone.
    for (const stream of streams.splice(1, 2)) stream.stop();
    for (const each of objects.toReversed()) await client.delete(resourceOf(each), each);
    await expect.poll(() => streams.map(({ seen }) => seen.status), patience).not.toContain(undefined);
    for (const stream of streams) stream.stop();
    // No controller runs that would finish off the namespace.
    await api.kubectl(
      ["replace", `--raw=/api/v1/namespaces/${name}/finalize`, "--filename=-"],
      JSON.stringify(m.namespace(name)),
    );
  }

  async function measure(): Promise<Holdings> {
    // A watch that is being opened again is not counted, and its kind may have a series for being stale.
    await vi.waitUntil(async () => (await postern.get("/readyz")).body === "ok\n", { ...PATIENCE, interval: 500 });
    const lines = () => postern.output.stdout.split("\n");
    const before = lines().length;
    process.kill(postern.pid!, "SIGUSR2");
    await vi.waitUntil(() => lines().length > before, PATIENCE);
    const watches = (await api.kubectl(["get", "--raw=/metrics"]))
      .split("\n")
      .filter((line) => line.startsWith("apiserver_longrunning_requests") && line.includes('verb="WATCH"'))
      .reduce((sum, line) => sum + Number(line.split(" ").at(-1)), 0);
    return {
      ...JSON.parse(lines().at(-2)!),
      files: readdirSync(`/proc/${postern.pid}/fd`).length,
      watches,
      series: (await postern.get("/metrics")).body.match(/^postern_/gm)!.length,
    };
  }

  return {
    postern,
    cycle,
    measure,
    /** Measures once the proxies have been told to drop what the tenants left. */
    atRest: () => sleep(GRACE_MS).then(measure),
    tenants: () => tenants,
    /** Opens streams to the shared Gateway, which outlast every tenant. */
    async stay(...manners: XdsClientOptions["manner"][]) {
      const streams = await connect(SHARED, manners);
      onTestFinished(() => streams.forEach((stream) => stream.stop()));
      return streams;
    },
  };
}
