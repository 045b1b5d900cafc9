// A real etcd and kube-apiserver on loopback, with RBAC on. No controller runs, so nothing is garbage-collected.
import { execFile, spawn } from "node:child_process";
import { generateKeyPairSync, randomUUID } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { KubeConfig } from "@kubernetes/client-node/dist/config.js";
import { KubeClient } from "../../internal/kube/client.ts";
import { freePort } from "./ports.ts";
import { gatewayApi, tool } from "./tools.ts";

export type Channel = "standard" | "experimental";

export interface ApiServerOptions {
  /** Install the Gateway API's CRDs from this channel. */
  readonly crds?: Channel;
  /** More flags for kube-apiserver. */
  readonly flags?: readonly string[];
}

export interface ApiServer {
  /** The path of an administrator's kubeconfig. */
  readonly kubeconfig: string;
  readonly port: number;
  /** The serving certificate, followed by its CA, and its key. */
  readonly tls: { readonly certFile: string; readonly keyFile: string };
  /** Resolves with the standard output; rejects with the standard error. */
  kubectl(args: string[], stdin?: string): Promise<string>;
  apply(manifests: string | object | readonly object[]): Promise<void>;
  // oxlint-disable-next-line typescript/no-explicit-any -- tests reach into objects of any kind
  get<T = any>(kind: string, name: string, namespace?: string): Promise<T>;
  /** An administrator's client, which the caller closes. */
  client(): KubeClient;
  /** How many requests it has had whose metric labels match. */
  requests(labels: RegExp): Promise<number>;
  /** Resolves once the kinds are served. */
  installCrds(channel: Channel): Promise<void>;
  /** Discards etcd's history, which expires every earlier resourceVersion of a kind that has no watch cache. */
  compact(): Promise<void>;
  /** Kills kube-apiserver, and starts it again on the same port and data. */
  restart(whileDown?: () => Promise<void>): Promise<void>;
  stop(): Promise<void>;
}

interface Daemon {
  /** Retries the probe until it passes. Fails with the end of the log if the daemon exits or takes too long. */
  until(probe: () => Promise<unknown>): Promise<void>;
  kill(): Promise<void>;
}

function startDaemon(path: string, args: readonly string[]): Daemon {
  // etcd 3.4 starts on arm64 only when told to.
  const env = process.arch === "arm64" ? { ETCD_UNSUPPORTED_ARCH: "arm64" } : {};
  const child = spawn(path, args, { env, stdio: ["ignore", "ignore", "pipe"] });
  const closed = once(child, "close");
  const kill = (): void => void child.kill("SIGKILL");
  process.once("exit", kill);
  let log = "";
  child.stderr.on("data", (chunk) => (log = (log + chunk).slice(-4000)));
  return {
    async until(probe) {
      const deadline = Date.now() + 90_000;
      for (;;) {
        try {
          await probe();
          return;
        } catch (cause) {
          if (child.exitCode !== null || Date.now() > deadline) {
            throw new Error(`${path} did not start:\n${log}`, { cause });
          }
        }
        await sleep(200);
      }
    },
    async kill() {
      process.off("exit", kill);
      kill();
      await closed;
    },
  };
}

async function callEtcd(url: string, method: string, body: object): Promise<{ header: { revision: string } }> {
  const response = await fetch(`${url}/v3/kv/${method}`, { method: "POST", body: JSON.stringify(body) });
  if (!response.ok) throw new Error(`etcd refused ${method}: ${await response.text()}`);
  return (await response.json()) as { header: { revision: string } };
}

export async function startApiServer({ crds, flags = [] }: ApiServerOptions = {}): Promise<ApiServer> {
  const paths = { etcd: tool("etcd"), apiServer: tool("kube-apiserver"), kubectl: tool("kubectl") };
  const port = await freePort();
  const etcdUrl = `http://127.0.0.1:${await freePort()}`;
  const peerUrl = `http://127.0.0.1:${await freePort()}`;
  const dir = mkdtempSync(join(tmpdir(), "postern-api-server-"));
  const tls = { certFile: join(dir, "apiserver.crt"), keyFile: join(dir, "apiserver.key") };

  function write(name: string, content: string | Buffer): string {
    writeFileSync(join(dir, name), content);
    return join(dir, name);
  }
  const token = randomUUID();
  const tokens = write("tokens.csv", `${token},admin,admin,system:masters\n`);
  const { privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
  const signingKey = write("service-account.key", privateKey.export({ type: "sec1", format: "pem" }));
  const kubeconfig = write(
    "kubeconfig",
    JSON.stringify({
      apiVersion: "v1",
      kind: "Config",
      clusters: [
        { name: "test", cluster: { server: `https://127.0.0.1:${port}`, "certificate-authority": tls.certFile } },
      ],
      users: [{ name: "admin", user: { token } }],
      contexts: [{ name: "test", context: { cluster: "test", user: "admin" } }],
      "current-context": "test",
    }),
  );

  function kubectl(args: string[], stdin?: string): Promise<string> {
    return new Promise((resolve, reject) => {
      const child = execFile(
        paths.kubectl,
        [`--kubeconfig=${kubeconfig}`, `--cache-dir=${join(dir, "cache")}`, ...args],
        { maxBuffer: 2 ** 26, timeout: 90_000 },
        (error, stdout) => (error ? reject(error) : resolve(stdout)),
      );
      // If kubectl exits without reading its input, its own message says why.
      child.stdin?.on("error", () => {}).end(stdin);
    });
  }

  const startKubeApiServer = (): Daemon =>
    startDaemon(paths.apiServer, [
      `--etcd-servers=${etcdUrl}`,
      "--bind-address=127.0.0.1",
      "--advertise-address=127.0.0.1",
      "--endpoint-reconciler-type=none",
      `--secure-port=${port}`,
      `--cert-dir=${dir}`,
      `--token-auth-file=${tokens}`,
      "--authorization-mode=RBAC",
      `--service-account-key-file=${signingKey}`,
      `--service-account-signing-key-file=${signingKey}`,
      "--service-account-issuer=https://kubernetes.default.svc",
      "--service-cluster-ip-range=10.96.0.0/16",
      ...flags,
    ]);
  const isReady = async (): Promise<void> => {
    await kubectl(["get", "--raw=/readyz"]);
    await kubectl(["get", "--raw=/api/v1/namespaces/default"]);
  };
  const etcdRevision = async (): Promise<string> =>
    (await callEtcd(etcdUrl, "range", { key: btoa("/") })).header.revision;

  const etcd = startDaemon(paths.etcd, [
    `--data-dir=${join(dir, "etcd")}`,
    `--listen-client-urls=${etcdUrl}`,
    `--advertise-client-urls=${etcdUrl}`,
    `--listen-peer-urls=${peerUrl}`,
    "--unsafe-no-fsync",
    // A lone member still waits out an election before it serves.
    "--heartbeat-interval=20",
    "--election-timeout=100",
  ]);
  let kubeApiServer: Daemon | undefined;

  const server: ApiServer = {
    kubeconfig,
    port,
    tls,
    kubectl,
    async apply(manifests) {
      const text =
        typeof manifests === "string"
          ? manifests
          : JSON.stringify({ apiVersion: "v1", kind: "List", items: [manifests].flat() });
      await kubectl(["apply", "--server-side", "--force-conflicts", "--filename=-"], text);
    },
    async get(kind, name, namespace = "default") {
      return JSON.parse(await kubectl(["get", kind, name, `--namespace=${namespace}`, "--output=json"]));
    },
    client() {
      const config = new KubeConfig();
      config.loadFromFile(kubeconfig);
      return new KubeClient(config);
    },
    async requests(labels) {
      return (await kubectl(["get", "--raw=/metrics"]))
        .split("\n")
        .filter((line) => line.startsWith("apiserver_request_total") && labels.test(line))
        .reduce((sum, line) => sum + Number(line.split(" ").at(-1)), 0);
    },
    async installCrds(channel) {
      const source = channel === "standard" ? "--filename" : "--kustomize";
      await kubectl(["apply", "--server-side", "--validate=false", source, gatewayApi("config/crd", channel)]);
      await kubeApiServer?.until(async () => {
        const established = '{range .items[*]}{.status.conditions[?(@.type=="Established")].status},{end}';
        const states = await kubectl(["get", "crds", `--output=jsonpath=${established}`]);
        if (!/^(True,)+$/.test(states)) throw new Error(`Not every CRD is established: ${states}`);
      });
    },
    async compact() {
      await callEtcd(etcdUrl, "compaction", { revision: await etcdRevision(), physical: true });
    },
    async restart(whileDown) {
      await kubeApiServer?.kill();
      try {
        await whileDown?.();
      } finally {
        kubeApiServer = startKubeApiServer();
        await kubeApiServer.until(isReady);
      }
    },
    async stop() {
      await Promise.all([kubeApiServer?.kill(), etcd.kill()]);
      rmSync(dir, { recursive: true, force: true });
    },
  };

  try {
    await etcd.until(etcdRevision);
    await server.restart();
    if (crds) await server.installCrds(crds);
  } catch (error) {
    await server.stop();
    throw error;
  }
  return server;
}
