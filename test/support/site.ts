// A whole installation in one namespace of a shared API server: replicas of `postern serve` with the chart's rights, each
// behind a fault proxy, and an Envoy that is started from the generated ConfigMap as its pod would be, under load.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pipeline } from "node:stream";
import type { TestContext } from "vitest";
import { parseAllDocuments } from "yaml";
import type { ApiResource, KubeObject } from "../../internal/kube/object.ts";
import { apiVersionOf, GENERATED, type Generated } from "../../internal/proxy/kubernetes/kinds.ts";
import { KINDS } from "../../internal/table/kinds.ts";
import { XDS_AUDIENCE } from "../../internal/xds/security/token-authenticator.ts";
import type { ApiServer } from "./api-server.ts";
import { type FaultProxy, forward, openFaultProxy } from "./fault-proxy.ts";
import * as m from "./manifests.ts";
import { freePort } from "./ports.ts";
import { ROOT, startPostern } from "./postern.ts";
import { tool } from "./tools.ts";
import { send } from "./traffic.ts";

const RBAC = "rbac.authorization.k8s.io";

/** The roles and the CRDs of a real installation. Each Role is a ClusterRole here, so that any namespace can bind it. */
export const INSTALLED: m.Manifest[] = parseAllDocuments(readFileSync(join(ROOT, "deploy/install.yaml"), "utf8"))
  .map((document) => document.toJS())
  .filter(({ kind }) => ["ClusterRole", "Role", "CustomResourceDefinition"].includes(kind))
  .map((each) =>
    each.kind === "Role" ? { ...each, kind: "ClusterRole", metadata: { name: `${each.metadata.name}-own` } } : each,
  );

function resourceOf(kind: string): ApiResource {
  const known: Record<string, ApiResource> = { ...GENERATED, ...KINDS };
  const plural = `${kind.toLowerCase()}s`;
  return known[kind] ?? { group: RBAC, versions: ["v1"], kind, plural, namespaced: kind === "RoleBinding" };
}

export function createSite(api: ApiServer, namespace: string, { expect, onTestFinished }: TestContext) {
  const client = api.client();
  const folder = mkdtempSync(join(tmpdir(), "postern-site-"));
  onTestFinished(() => {
    client.close();
    rmSync(folder, { recursive: true });
  });
  const here = (object: m.Manifest): m.Manifest => ({ ...object, metadata: { ...object.metadata, namespace } });
  const get = <T extends KubeObject>(kind: keyof typeof GENERATED, name = "main-postern") =>
    client.get<T>(GENERATED[kind], { apiVersion: apiVersionOf(GENERATED[kind]), metadata: { namespace, name } });

  const binding = (kind: string, role: string) =>
    m.manifest(`${RBAC}/v1`, kind, `${role}-${namespace}`, {
      roleRef: { apiGroup: RBAC, kind: "ClusterRole", name: role },
      subjects: [{ apiGroup: RBAC, kind: "User", name: namespace }],
    });

  async function startReplica({ address, handle = forward }: { address?: string; handle?: FaultProxy["handle"] } = {}) {
    const proxy = await openFaultProxy(api, { address });
    proxy.handle = handle;
    onTestFinished(proxy.stop);
    const config = JSON.parse(readFileSync(api.kubeconfig, "utf8"));
    Object.assign(config.clusters[0].cluster, { server: proxy.url, "tls-server-name": "kubernetes" });
    config.users[0].user.as = namespace;
    const KUBECONFIG = join(mkdtempSync(join(folder, "replica-")), "config");
    writeFileSync(KUBECONFIG, JSON.stringify(config));
    const flags = [`--namespace=${namespace}`, `--watch-namespaces=${namespace}`, "--xds-port=0", "--bind=127.0.0.1"];
    const postern = await startPostern(["serve", ...flags], { env: { KUBECONFIG } });
    onTestFinished(async () => void (await postern.stop("SIGKILL")));
    return {
      ...postern,
      proxy,
      health: async () => (await postern.get("/readyz")).body,
      /** Its writes, apart from those that elect a leader or admit a proxy. */
      writes: () =>
        proxy.requests().filter(({ method, path }) => method !== "GET" && !/leases|tokenreviews/.test(path)),
      /** Waits for its next few rounds of the election, which pass for time here. */
      async rounds(count: number) {
        const asked = () => proxy.requests().filter(({ method, path }) => method === "GET" && /leases\//.test(path));
        const before = asked().length;
        await expect.poll(() => asked().length).toBeGreaterThanOrEqual(before + count);
      },
    };
  }

  /** `node` overrides what the proxy says of itself. */
  async function startEnvoy(replica: { readonly xdsPort: number }, node: object = {}) {
    // Stands for Postern's Service.
    const connections = new Set<Socket>();
    const service = createServer((socket) => {
      connections.add(socket);
      pipeline(socket, connect(replica.xdsPort, "127.0.0.1"), socket, () => {});
    });
    await once(service.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => void service.close());

    await expect.poll(() => get("ConfigMap")).toBeDefined();
    const volume = mkdtempSync(join(folder, "pod-"));
    for (const [name, content] of Object.entries((await get<Generated>("ConfigMap"))!.data!))
      writeFileSync(join(volume, name), content.replaceAll(/\/(etc|var\/run)\/postern/g, volume));
    const tokenFlags = [`--namespace=${namespace}`, `--audience=${XDS_AUDIENCE}`];
    writeFileSync(
      join(volume, "token"),
      (await api.kubectl(["create", "token", "main-postern", ...tokenFlags])).trim(),
    );

    // With no pod around it, it has no cluster DNS and no ports of its own.
    const at = (port_value: number) => ({ socket_address: { address: "127.0.0.1", port_value } });
    const adminPort = await freePort();
    const bootstrap = JSON.parse(readFileSync(join(volume, "bootstrap.json"), "utf8"));
    const [xds] = bootstrap.static_resources.clusters;
    xds.load_assignment.endpoints[0].lb_endpoints[0].endpoint.address = at((service.address() as AddressInfo).port);
    const config = {
      ...bootstrap,
      node: { ...bootstrap.node, ...node },
      admin: { address: at(adminPort) },
      static_resources: { clusters: [xds] },
    };
    const flags = ["--disable-hot-restart", "--concurrency", "1", "--log-level", "critical"];
    const child = spawn(tool("envoy"), ["--config-yaml", JSON.stringify(config), ...flags], {
      stdio: ["ignore", "ignore", "inherit"],
    });
    const exited = once(child, "close");
    const stop = async () => void (child.kill("SIGKILL"), await exited);
    onTestFinished(stop);

    return {
      stop,
      adminPort,
      moveTo(next: typeof replica): void {
        replica = next;
        for (const socket of connections) socket.destroy();
      },
      /** Every resource that came by xDS and is in force, as sorted text. */
      async config(): Promise<string[]> {
        const { body, status } = await send(adminPort, "/config_dump?include_eds");
        if (status !== 200) return [];
        const dump = JSON.parse(body) as { configs: Record<string, object[]>[] };
        const lasting = (key: string, value: unknown) => {
          if (/^(last_updated|version_info|draining_state)$/.test(key)) return undefined;
          // Each Envoy prints a protobuf map in an order of its own.
          const isMap = value?.constructor === Object;
          return isMap ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value;
        };
        return dump.configs
          .flatMap((section) => Object.entries(section))
          .flatMap(([name, items]) =>
            name.startsWith("dynamic_") ? items.map((each) => JSON.stringify({ [name]: each }, lasting)) : [],
          )
          .sort();
      },
    };
  }

  async function withStatus(): Promise<KubeObject[]> {
    const found: KubeObject[] = [];
    for (const kind of ["Gateway", "HTTPRoute", "GRPCRoute"] as const) {
      const pages = client.list({ ...KINDS[kind], namespace }, `${KINDS[kind].group}/v1`);
      // Another site may have deleted a CRD for now.
      try {
        for await (const { items } of pages) found.push(...items);
      } catch (error) {
        if (kind !== "GRPCRoute") throw error;
      }
    }
    return found;
  }

  return {
    startReplica,
    startEnvoy,
    get,
    rights: [
      binding("ClusterRoleBinding", "postern"),
      binding("RoleBinding", "postern-gateways"),
      binding("RoleBinding", "postern-own"),
    ],
    async apply(...objects: m.Manifest[]) {
      for (const object of objects) await client.apply(resourceOf(object.kind), here(object), "test");
    },
    async remove(...objects: m.Manifest[]) {
      for (const object of objects) await client.delete(resourceOf(object.kind), here(object));
    },
    /** The status of each Gateway and route, without its times. */
    async statuses(): Promise<Record<string, unknown>> {
      const entries = (await withStatus()).map(({ kind, metadata, status }) => [`${kind} ${metadata.name}`, status]);
      const json = JSON.stringify(Object.fromEntries(entries));
      return JSON.parse(json, (key, value) => (key === "lastTransitionTime" ? undefined : value));
    },
    async eraseStatuses() {
      for (const object of await withStatus()) {
        const status = object.kind === "Gateway" ? {} : { parents: [] };
        await client.replaceStatus(resourceOf(object.kind!), { ...object, status });
      }
    },
  };
}

export type Replica = Awaited<ReturnType<ReturnType<typeof createSite>["startReplica"]>>;
