// An Envoy that reaches Postern as it does from a pod, with its files in volumes like the kubelet's.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readlinkSync, renameSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { create, toJsonString } from "@bufbuild/protobuf";
import { onTestFinished } from "vitest";
import { BootstrapSchema } from "../../api/envoy/envoy/config/bootstrap/v3/bootstrap_pb.ts";
import { ApiConfigSource_ApiType, ApiVersion } from "../../api/envoy/envoy/config/core/v3/config_source_pb.ts";
import { FROM_ADS, PACKED, seconds, socketAddress } from "../../internal/xds/encode/common.ts";
import { credentialFiles, secureXdsCluster, XDS_CLUSTER } from "../../internal/xds/encode/xds-cluster.ts";
import { freePort } from "./ports.ts";
import { tool } from "./tools.ts";
import { send } from "./traffic.ts";

/** Each file is a link through `..data`, and an update renames a new `..data` over the old. */
function volume() {
  const path = mkdtempSync(join(tmpdir(), "postern-volume-"));
  onTestFinished(() => rmSync(path, { recursive: true }));
  let isFilled = false;
  function fill(files: Record<string, string>) {
    const previous = isFilled && readlinkSync(join(path, "..data"));
    const next = mkdtempSync(join(path, "..version-"));
    for (const [name, content] of Object.entries(files)) writeFileSync(join(next, name), content);
    symlinkSync(basename(next), join(path, "..data_tmp"));
    renameSync(join(path, "..data_tmp"), join(path, "..data"));
    if (previous) rmSync(join(path, previous), { recursive: true });
    else for (const name of Object.keys(files)) symlinkSync(join("..data", name), join(path, name));
    isFilled = true;
  }
  return { path, fill };
}

export interface SecureEnvoyOptions {
  readonly xdsPort: number;
  readonly bundle: string;
  readonly token: string;
}

/** Lasts until the end of the test. It expects the server to be "localhost". */
export async function startSecureEnvoy({ xdsPort, bundle, token }: SecureEnvoyOptions) {
  const adminPort = await freePort();
  const [config, tokens] = [volume(), volume()];
  const paths = { configDir: config.path, tokenFile: join(tokens.path, "token") };
  const setBundle = (pem: string) => config.fill({ ...credentialFiles(paths), "ca.crt": pem });
  const setToken = (token: string) => tokens.fill({ token });
  setBundle(bundle);
  setToken(token);

  const retryPolicy = { retryBackOff: { baseInterval: seconds(0.05), maxInterval: seconds(0.2) } };
  const bootstrap = create(BootstrapSchema, {
    node: { id: "proxy", cluster: "proxy" },
    admin: { address: socketAddress("127.0.0.1", adminPort) },
    dynamicResources: {
      cdsConfig: FROM_ADS,
      adsConfig: {
        apiType: ApiConfigSource_ApiType.DELTA_GRPC,
        transportApiVersion: ApiVersion.V3,
        grpcServices: [{ targetSpecifier: { case: "envoyGrpc", value: { clusterName: XDS_CLUSTER, retryPolicy } } }],
      },
    },
    staticResources: { clusters: [secureXdsCluster({ hostname: "localhost", port: xdsPort, ...paths })] },
    deferredStatOptions: { enableDeferredCreationStats: true },
    clusterManager: { enableDeferredClusterCreation: true },
  });
  const flags = ["--disable-hot-restart", "--concurrency", "1", "--log-level", "critical"];
  const child = spawn(
    tool("envoy"),
    ["--config-yaml", toJsonString(BootstrapSchema, bootstrap, { registry: PACKED }), ...flags],
    {
      stdio: ["ignore", "ignore", "inherit"],
    },
  );
  const exited = once(child, "close");
  onTestFinished(async () => {
    child.kill("SIGKILL");
    await exited;
  });

  const admin = async (path: string) => (await send(adminPort, path)).body;
  return {
    setBundle,
    setToken,
    admin,
    /** The names of those that came by xDS. */
    clusters: async () => (await admin("/clusters")).match(/^.*(?=::added_via_api::true)/gm) ?? [],
    /** A counter of the xDS cluster. */
    count: async (name: string) =>
      Number((await admin(`/stats?filter=^cluster.${XDS_CLUSTER}.${name}$`)).split(": ")[1]),
  };
}
