import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pino } from "pino";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { Graph } from "../../internal/collection/graph.ts";
import type { KubeClient } from "../../internal/kube/client.ts";
import type { KubeObject } from "../../internal/kube/object.ts";
import { keyOf } from "../../internal/object/ref.ts";
import { KIND_NAMES, KINDS } from "../../internal/table/kinds.ts";
import { type Intake, tableFeeds, watchKubernetes } from "../../internal/provider/kubernetes.ts";
import type { Sink, SourceHealth } from "../../internal/provider/source.ts";
import { type ApiServer, startApiServer } from "../support/api-server.ts";
import { startFaultProxy } from "../support/fault-proxy.ts";

/** The kinds that are watched while no Gateway serves Ingresses. */
const WATCHED_KINDS = KIND_NAMES.filter((kind) => kind !== "Ingress" && kind !== "IngressClass");
const HEALTHY = { unsynced: [], stale: [] };
const QUICK = { backoff: { firstMs: 100, maxMs: 1000 }, settleMs: 200, pollMs: 500 };

let server: ApiServer;
beforeAll(async () => {
  server = await startApiServer();
});
afterAll(() => server?.stop());

const kubectl = (line: string) => server.kubectl(line.split(" "));

async function serviceAccountToken(name: string): Promise<string> {
  await kubectl(`create serviceaccount ${name}`);
  return (await kubectl(`create token ${name}`)).trim();
}

function start(client: KubeClient, intake: Intake = new Graph()) {
  const objects = new Map<string, KubeObject>();
  const reports: { health: SourceHealth; keys: string[] }[] = [];
  const warnings: { kind: string }[] = [];
  const sink: Sink = {
    put: (kind, object) => objects.set(`${kind} ${keyOf(object.metadata)}`, object),
    remove: (kind, key) => objects.delete(`${kind} ${key}`),
  };
  const log = pino({ level: "warn" }, { write: (line) => warnings.push(JSON.parse(line)) });
  const subscription = watchKubernetes(client, tableFeeds(sink), intake, log, QUICK).subscribe((health) => {
    reports.push({ health, keys: [...objects.keys()] });
  });
  onTestFinished(() => subscription.unsubscribe());
  return { objects, reports, warnings, subscription, health: () => reports.at(-1)!.health };
}

describe("watchKubernetes", () => {
  test("drops the changes that still wait for their turn when it stops", async () => {
    const waiting: (() => void)[] = [];
    const client = server.client();
    onTestFinished(() => client.close());
    const source = start(client, { enqueue: (_namespace, _bytes, write) => void waiting.push(write), dequeueAll() {} });
    const takeTurns = () => waiting.splice(0).forEach((write) => write());
    await expect.poll(source.health).toEqual(HEALTHY);
    await kubectl("create configmap in-time");
    await expect.poll(() => (takeTurns(), source.objects.has("ConfigMap default/in-time"))).toBe(true);

    await kubectl("create configmap too-late");
    await expect.poll(() => waiting.length).toBeGreaterThan(0);
    source.subscription.unsubscribe();
    takeTurns();
    expect(source.objects.has("ConfigMap default/too-late")).toBe(false);
  });

  test("is ready without the Gateway API, picks it up, and leaves no watch behind", async () => {
    await kubectl("create secret generic plain");
    await kubectl("create secret generic release --type=helm.sh/release.v1");
    const proxy = await startFaultProxy(server);
    const source = start(proxy.client);
    expect(source.health().unsynced.map(({ kind }) => kind)).toEqual(WATCHED_KINDS);

    await expect.poll(source.health).toEqual(HEALTHY);
    const { keys } = source.reports.find(({ health }) => !health.unsynced.some(({ kind }) => kind === "Secret"))!;
    expect(keys.filter((key) => key.startsWith("Secret"))).toEqual(["Secret default/plain"]);

    await server.installCrds("experimental");
    await server.apply({
      apiVersion: "gateway.networking.k8s.io/v1",
      kind: "HTTPRoute",
      metadata: { name: "web" },
      spec: {},
    });
    await expect.poll(() => source.objects.has("HTTPRoute default/web")).toBe(true);
    await kubectl("delete httproute web");
    await expect.poll(() => source.objects.has("HTTPRoute default/web")).toBe(false);

    // This server lacks ProxyConfig, TrafficPolicy and ClusterTrustBundle.
    await expect.poll(() => proxy.openWatches().length).toBe(WATCHED_KINDS.length - 3);
    source.subscription.unsubscribe();
    await expect.poll(() => proxy.openWatches().length).toBe(0);
  });

  test("a forbidden kind is unsynced before its first list, and stale after it", async () => {
    const allow = (kinds: readonly (keyof typeof KINDS)[]) =>
      server.apply({
        apiVersion: "rbac.authorization.k8s.io/v1",
        kind: "ClusterRole",
        metadata: { name: "reader" },
        rules: [{ apiGroups: ["*"], resources: kinds.map((kind) => KINDS[kind].plural), verbs: ["list", "watch"] }],
      });
    const allButNamespaces = WATCHED_KINDS.filter((kind) => kind !== "Namespace");
    const forbidden = [{ kind: "Namespace", reason: expect.stringContaining("grant list and watch on namespaces") }];
    await allow(allButNamespaces);
    await kubectl("create clusterrolebinding reader --clusterrole=reader --serviceaccount=default:reader");
    const proxy = await startFaultProxy(server, { token: await serviceAccountToken("reader") });
    const source = start(proxy.client);

    await expect.poll(source.health).toEqual({ unsynced: forbidden, stale: [] });
    const refusals = () => proxy.requests("list").filter(({ response }) => response.statusCode === 403).length;
    await expect.poll(refusals).toBeGreaterThan(2);
    expect(source.warnings.filter(({ kind }) => kind === "Namespace")).toHaveLength(1);

    await allow(WATCHED_KINDS);
    await expect.poll(source.health).toEqual(HEALTHY);
    const ready = source.reports.length;

    // Permission is checked only when a watch starts.
    await allow(allButNamespaces);
    await expect
      .poll(() => kubectl("auth can-i watch namespaces --as=system:serviceaccount:default:reader").catch(() => "no"))
      .toBe("no");
    for (const { response } of proxy.requests("watch")) response.destroy();
    await expect.poll(source.health).toEqual({ unsynced: [], stale: forbidden });
    expect(source.objects.has("Namespace default")).toBe(true);

    await allow(WATCHED_KINDS);
    await expect.poll(source.health).toEqual(HEALTHY);
    expect(source.reports.slice(ready).flatMap(({ health }) => health.unsynced)).toEqual([]);
  });

  test("keeps every object while the API server restarts, and follows it afterwards", async () => {
    const source = start((await startFaultProxy(server)).client);
    await expect.poll(source.health).toEqual(HEALTHY);
    const before = new Map(source.objects);

    await server.restart(async () => {
      await expect.poll(() => source.health().stale.length).toBe(WATCHED_KINDS.length);
    });
    await expect.poll(source.health).toEqual(HEALTHY);
    await kubectl("create namespace later");
    await expect.poll(() => source.objects.has("Namespace later")).toBe(true);
    for (const [key, object] of before) expect(source.objects.get(key), key).toBe(object);
  });
});

describe("KubeClient", () => {
  const service = async (name: string): Promise<KubeObject> => {
    await kubectl(`create service loadbalancer ${name} --tcp=80`);
    return server.get("service", name);
  };

  test("replaceStatus stores the status, unless the object has changed since it was read", async () => {
    const { client } = await startFaultProxy(server);
    const status = { loadBalancer: { ingress: [{ hostname: "example.com" }] } };
    const object = { ...(await service("status")), status };

    const stored = await client.replaceStatus(KINDS.Service, object);
    expect(await server.get("service", "status")).toMatchObject({
      status,
      metadata: { resourceVersion: stored.metadata.resourceVersion },
    });
    await expect(client.replaceStatus(KINDS.Service, object)).rejects.toMatchObject({
      status: 409,
      message: expect.stringContaining("has been modified"),
    });
  });

  test("patchStatus spares a built-in kind's metadata, and fails if the object has changed since it was read", async () => {
    const { client } = await startFaultProxy(server);
    await kubectl("create ingress patched --rule=example.com/=web:80 --annotation=example.com/guard=on");
    const { apiVersion, metadata } = await server.get("ingress", "patched");
    const { namespace, name, resourceVersion } = metadata;
    const status = { loadBalancer: { ingress: [{ hostname: "example.com" }] } };
    const object = { apiVersion, metadata: { namespace, name, resourceVersion }, status };

    await client.patchStatus(KINDS.Ingress, object);
    expect(await server.get("ingress", "patched")).toMatchObject({
      status,
      metadata: { annotations: { "example.com/guard": "on" } },
    });
    await expect(client.patchStatus(KINDS.Ingress, object)).rejects.toMatchObject({ status: 409 });
  });

  test("mergePatch changes only what it names, unless the object has changed since it was read", async () => {
    const { client } = await startFaultProxy(server);
    const { metadata } = await server.get("namespace", "default");
    const finalizers = ["example.com/keep"];
    const patch = {
      apiVersion: "v1",
      metadata: { name: "default", resourceVersion: metadata.resourceVersion, finalizers },
    };

    await client.mergePatch(KINDS.Namespace, patch);
    expect((await server.get("namespace", "default")).metadata).toMatchObject({ finalizers, labels: metadata.labels });
    await expect(client.mergePatch(KINDS.Namespace, patch)).rejects.toMatchObject({ status: 409 });
  });

  test("a token file is read again after a 401", async () => {
    const dir = mkdtempSync(join(tmpdir(), "postern-token-"));
    onTestFinished(() => rmSync(dir, { recursive: true }));
    const tokenFile = join(dir, "token");
    writeFileSync(tokenFile, "expired");
    const { client } = await startFaultProxy(server, { authProvider: { name: "tokenFile", config: { tokenFile } } });
    const ask = () => client.serves(KINDS.Service, "v1", new AbortController().signal);

    await expect(ask()).rejects.toMatchObject({ status: 401 });
    writeFileSync(tokenFile, await serviceAccountToken("rotated"));
    await expect(ask()).resolves.toBe(true);
  });

  test("close fails the calls under way and later ones, and ends every connection", async () => {
    const proxy = await startFaultProxy(server);
    const ask = () => proxy.client.serves(KINDS.Service, "v1", new AbortController().signal);
    await Promise.all([ask(), ask()]);
    proxy.handle = () => {};
    const unanswered = ask();
    await expect.poll(() => proxy.requests().length).toBe(3);

    proxy.client.close();
    await expect(unanswered).rejects.toThrow();
    await expect(ask()).rejects.toThrow("aborted");
    await expect.poll(() => proxy.sockets.map(({ closed }) => closed), { timeout: 10_000 }).toEqual([true, true]);
  });
});
