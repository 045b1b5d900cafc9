// What shared rate limits need around them: a real Valkey, the policy service as its pods run it, and a Gateway's proxies.
// Each lasts until the end of the test.
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { POLICY_SERVICE_KEY, type PolicyServiceAddress } from "../../internal/ir/policy-service.ts";
import { KEY_FILES, limitKeyOf, tokenOf } from "../../internal/policy-service/keys.ts";
import { createAuthority, issueServing } from "../../internal/xds/security/certificates.ts";
import * as m from "./manifests.ts";
import { createTestPipeline } from "./pipeline.ts";
import { guarded } from "./policy-proxy.ts";
import { freePort } from "./ports.ts";
import { forThisTest, ROOT } from "./postern.ts";
import { startProgram } from "./programs.ts";
import { tool } from "./tools.ts";
import { send } from "./traffic.ts";
import { startEnvoy, startXds } from "./xds.ts";

const DAY_MS = 86_400_000;

/** Returns a new folder with these files, as the kubelet mounts a Secret. */
export function mount(files: Record<string, string>): string {
  const folder = mkdtempSync(join(tmpdir(), "postern-test-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text);
  return folder;
}

export async function certificateFor(hostname: string) {
  const authority = await createAuthority(DAY_MS, "test");
  const { cert, key } = await issueServing(authority, hostname, DAY_MS, "test");
  return { ca: authority.cert, cert, key };
}

/** `settings` come last, and so may replace the port. It stores nothing on disk. */
export function startValkey(port: number, ...settings: string[]) {
  const args = ["--bind", "127.0.0.1", "--port", String(port), "--save", "", ...settings];
  return forThisTest(startProgram(tool("valkey-server"), args, { isReady: (log) => log.includes("Ready to accept") }));
}

/** Makes the service's keys. Each replica that is started with them has a port of its own. */
export async function limitService() {
  const serverName = "postern-policy.test";
  const keys = await certificateFor(serverName);
  const folder = mount({ [KEY_FILES.ca]: keys.ca, [KEY_FILES.cert]: keys.cert, [KEY_FILES.key]: keys.key });
  return {
    serverName,
    ca: keys.ca,
    limitKey: limitKeyOf(keys),
    /** By default the proxies are patient, so that a busy machine changes no count. */
    addressAt(port: number, limitTimeoutMs = 20_000): PolicyServiceAddress {
      const server = { hostname: "127.0.0.1", port, tls: { serverName, ca: keys.ca } };
      return { passwords: server, token: tokenOf(keys), limits: server, limitKey: limitKeyOf(keys), limitTimeoutMs };
    },
    start(port: number, flags: readonly string[] = [], node = process.execPath) {
      const command = [join(ROOT, "dist/postern.js"), "policy-service", "--serve=limits", `--keys=${folder}`];
      const args = [...command, "--address=127.0.0.1", `--port=${port}`, "--drain-seconds=0", ...flags];
      return forThisTest(startProgram(node, args, { isReady: (log) => log.includes('"listening"') }));
    },
  };
}

/** A limit that no test reaches. Its header shows whether the service answers. */
const PROBE = guarded("probe", { rateLimits: [{ requests: 1_000_000, shared: true }] });

/** One of the proxies of default/main. Each has a pipeline of its own, only so that it can have a port of its own. */
export async function startSharingProxy(address: PolicyServiceAddress, manifests: readonly m.Manifest[]) {
  const port = await freePort();
  const pipeline = createTestPipeline();
  pipeline.policyService.set(POLICY_SERVICE_KEY, address);
  pipeline.change([m.gatewayClass("postern"), m.gateway("main", [m.http(port)]), ...PROBE]);
  const xds = await startXds(pipeline.resources);
  xds.server.open();
  const envoy = await startEnvoy(xds.port, "delta");
  let step = 0;

  /** From 127.0.0.CLIENT, on a connection of its own. */
  const get = (name: string, client = 1, headers: object = {}) =>
    send(port, "/", { localAddress: `127.0.0.${client}`, headers: { host: `${name}.test`, ...headers } });

  async function apply(more: readonly m.Manifest[]): Promise<void> {
    const respond = { statusCode: 200, body: String(++step) };
    pipeline.change([...more, guarded("step", {})[0]!, m.trafficPolicy("step", "HTTPRoute/step", { respond })]);
    await expect.poll(async () => (await get("step")).body).toBe(respond.body);
  }

  /** Waits until so many calls in a row are answered that each of Envoy's workers has its connection. */
  async function untilSharing(): Promise<void> {
    async function areAnswered(): Promise<boolean> {
      const replies = await Promise.all(Array.from({ length: 12 }, () => get("probe")));
      return replies.every(({ headers }) => headers["ratelimit-limit"]);
    }
    await expect.poll(areAnswered).toBe(true);
  }

  async function setTimeoutMs(limitTimeoutMs: number): Promise<void> {
    pipeline.policyService.set(POLICY_SERVICE_KEY, { ...address, limitTimeoutMs });
    await apply([]);
  }

  await apply(manifests);
  return { port, envoy, get, apply, untilSharing, setTimeoutMs };
}

export type SharingProxy = Awaited<ReturnType<typeof startSharingProxy>>;
