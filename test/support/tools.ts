// Finds what scripts/install-tool installed. A missing tool fails the test that needs it.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const TOOLS = fileURLToPath(new URL("../../.tools", import.meta.url));

const INSTALLED_WITH = {
  envoy: "envoy",
  etcd: "kubernetes",
  "kube-apiserver": "kubernetes",
  kubectl: "kubernetes",
  prometheus: "prometheus",
  lua: "lua",
  chromium: "chromium",
  "oauth2-proxy": "oauth2-proxy",
  minio: "minio",
  mc: "minio",
  "valkey-server": "valkey",
  pebble: "pebble",
  "pebble-challtestsrv": "pebble",
  lego: "lego",
  "external-dns": "external-dns",
};

function installed(path: string, name: string): string {
  if (!existsSync(path)) throw new Error(`${path} is missing. Run: scripts/install-tool ${name}`);
  return path;
}

export function tool(name: keyof typeof INSTALLED_WITH): string {
  return installed(join(TOOLS, "bin", name), INSTALLED_WITH[name]);
}

/** The root of the Gateway API module. `gatewayApi` also checks that it is there. */
const GATEWAY_API = join(TOOLS, "gateway-api");

export function gatewayApi(...path: string[]): string {
  return join(installed(GATEWAY_API, "gateway-api"), ...path);
}
