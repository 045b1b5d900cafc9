// For tests that run inside the cluster of test/cluster, as `make e2e` runs them.
import { execFile } from "node:child_process";
import { hostname } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { vi } from "vitest";
import * as m from "./manifests.ts";
import { ROOT } from "./postern.ts";

/** Pods reach a backend of the test's own at this address. */
export const NODE_IP = process.env["CLUSTER_FAMILY"] === "IPv6" ? "fd00:244::1" : "10.244.0.1";

// These tests delete things, so they must never meet a real cluster through a stray KUBECONFIG.
if (hostname() !== "lab") throw new Error("Run these tests with `make e2e`.");

export async function run(program: string, args: readonly string[], stdin = ""): Promise<string> {
  const running = promisify(execFile)(program, args, { maxBuffer: 2 ** 26 });
  running.child.stdin?.on("error", () => {}).end(stdin);
  return (await running).stdout;
}

/** The words of `command` are split at spaces. */
export const kubectl = (command: string) => run("kubectl", command.split(" "));

export const get = async (what: string) => JSON.parse(await kubectl(`get ${what} --output=json`));

export const apply = (...items: readonly object[]) =>
  run(
    "kubectl",
    ["apply", "--server-side", "--force-conflicts", "--filename=-"],
    JSON.stringify({ apiVersion: "v1", kind: "List", items }),
  );

/** Installs or upgrades the chart, from its default values, and waits for the controller. */
export const installPostern = (...helmFlags: string[]) => run(join(ROOT, "test/cluster/install-postern"), helmFlags);

/** A new namespace that enforces the restricted Pod Security level. */
export async function createSpace(purpose: string, annotations: object = {}) {
  const name = `e2e-${purpose}-${Date.now().toString(36)}`;
  const namespace = m.namespace(name, { "pod-security.kubernetes.io/enforce": "restricted" });
  await apply({ ...namespace, metadata: { ...namespace.metadata, annotations } });
  const gateway = (gatewayName = "main") => get(`gateway ${gatewayName} -n ${name}`);

  return {
    name,
    gateway,
    apply: (...items: readonly m.Manifest[]) =>
      apply(...items.map((each) => ({ ...each, metadata: { ...each.metadata, namespace: name } }))),
    kubectl: (command: string) => kubectl(`${command} -n ${name}`),
    pods: async () => (await get(`pods -n ${name}`)).items as Pod[],
    /** Waits until the Gateway is programmed at its current generation, and gives its first address. */
    address: (gatewayName?: string): Promise<string> =>
      vi.waitFor(
        async () => {
          const { metadata, status } = await gateway(gatewayName);
          const programmed = status.conditions.find(({ type }: { type: string }) => type === "Programmed");
          if (programmed.status !== "True" || programmed.observedGeneration !== metadata.generation)
            throw new Error(programmed.message);
          return status.addresses[0].value;
        },
        { timeout: 90_000, interval: 250 },
      ),
    stop: () => kubectl(`delete namespace ${name} --wait=false`),
  };
}

export type Space = Awaited<ReturnType<typeof createSpace>>;

export interface Pod {
  metadata: { name: string; uid: string; deletionTimestamp?: string };
  status: {
    podIP?: string;
    containerStatuses?: {
      ready: boolean;
      restartCount: number;
      containerID: string;
      state: object;
      lastState: { terminated?: { reason: string } };
    }[];
  };
}

export const isReady = ({ metadata, status }: Pod) =>
  !metadata.deletionTimestamp && status.containerStatuses?.[0]?.ready === true;

export async function leaderPod(): Promise<Pod> {
  const { holderIdentity } = (await get("lease postern -n postern-system")).spec;
  return get(`pod ${holderIdentity.split("_")[0]} -n postern-system`);
}
