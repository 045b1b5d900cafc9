// `postern proxy config` and `postern proxy endpoints`: fetch a dump from one of a Gateway's running Envoys, with
// secrets redacted. A pod is asked directly, by port-forward. An Envoy that `postern run` started is asked through that
// Postern's admin API. A dump is the JSON of Envoy's `/config_dump` or `/clusters`.
import { uniq } from "es-toolkit";
import { keyOf } from "../object/ref.ts";
import { getOver } from "../kube/get-over.ts";
import { PROXY_LABEL } from "../object/proxy-label.ts";
import { owningGatewayKey } from "../proxy/kubernetes/names.ts";
import { REDACTED, redactedDump } from "../xds/dump/redact.ts";
import { DUMP_HEADER, DUMP_PATHS, type DumpKind } from "../xds/dump/requests.ts";
import type { Pod } from "../kube/pods.ts";
import { PodClient } from "./cluster/pods.ts";
import { withReplicas } from "./cluster/replicas.ts";
import type { ReplicaOptions } from "./options.ts";

export interface DumpOptions extends ReplicaOptions {
  /** The Gateway's namespace, unless it is given with the name. The default is that of the kubeconfig's context. */
  readonly namespace?: string;
  /** The name of the pod to ask. The default is a ready one. */
  readonly pod?: string;
}

/** What one Envoy answered. */
export interface Dump {
  /** Says which Envoy that was, as in "Gateway shop/main, pod main-postern-x7k2p". */
  readonly source: string;
  /** The JSON of Envoy's admin interface, redacted. */
  readonly content: unknown;
}

/** The Gateway that the user asked for. */
interface WantedGateway {
  readonly namespace: string;
  /** As "namespace/name". */
  readonly key: string;
}

/** Asks one Envoy of a Gateway, which is given as NAME or NAMESPACE/NAME. */
export async function fetchDump(gateway: string, kind: DumpKind, options: DumpOptions): Promise<Dump> {
  if (options.admin !== undefined) {
    const { key } = parseGatewayArgument(gateway, options.namespace ?? "default");
    const content = await withReplicas(options, async (replicas) => {
      const [replica] = await replicas.list();
      return replica.ask("dump", { gateway: key, kind });
    });
    return { source: `Gateway ${key}`, content };
  }
  const pods = new PodClient(options.context);
  try {
    const wanted = parseGatewayArgument(gateway, options.namespace ?? pods.namespace);
    return await dumpFromPods(pods, wanted, kind, options.pod);
  } finally {
    pods.close();
  }
}

/** Parses what the user typed. */
function parseGatewayArgument(text: string, defaultNamespace: string): WantedGateway {
  const slash = text.indexOf("/");
  return slash < 0
    ? { namespace: defaultNamespace, key: keyOf({ namespace: defaultNamespace, name: text }) }
    : { namespace: text.slice(0, slash), key: text };
}

/** Chooses a pod and asks it. This needs neither the controller nor the Gateway's own object. */
async function dumpFromPods(
  pods: PodClient,
  { namespace, key }: WantedGateway,
  kind: DumpKind,
  podName: string | undefined,
): Promise<Dump> {
  const { running } = await pods.list(namespace, PROXY_LABEL);
  const gatewayPods = running.filter((pod) => owningGatewayKey(pod) === key);
  if (gatewayPods.length === 0) {
    const otherGateways = uniq(running.flatMap((pod) => owningGatewayKey(pod) ?? [])).join(", ");
    const remedy = otherGateways
      ? `In that namespace these have one: ${otherGateways}.`
      : "Give its namespace with -n, or see its status.";
    throw new Error(`No proxy is running for Gateway ${key} in context "${pods.context}". ${remedy}`);
  }
  const pod = gatewayPods.find(({ metadata }) => !podName || metadata.name === podName);
  if (!pod) {
    const names = gatewayPods.map(({ metadata }) => metadata.name).join(", ");
    throw new Error(`Gateway ${key} has no running pod ${podName}. It has: ${names}.`);
  }
  const choice = gatewayPods.length > 1 && !podName ? ` (one of ${gatewayPods.length}; --pod chooses)` : "";
  return { source: `Gateway ${key}, pod ${pod.metadata.name}${choice}`, content: await askPod(pods, pod, kind) };
}

async function askPod(pods: PodClient, pod: Pod, kind: DumpKind): Promise<unknown> {
  // Envoy serves the dump on the port that its preStop hook calls, to requests that carry the hook's drain secret. The
  // secret is the hook's first header, so whoever can read the pod's spec has it.
  const hook = pod.spec?.containers.find(({ name }) => name === "envoy")?.lifecycle?.preStop?.httpGet;
  const [secret] = hook?.httpHeaders ?? [];
  const failure = `Cannot ask pod ${pod.metadata.name}`;
  if (!hook || !secret) throw new Error(`${failure}: a podPatch has replaced its preStop hook, which holds the key.`);

  const connection = await pods.connect(pod, Number(hook.port));
  const { status, body } = await getOver(connection, DUMP_PATHS[kind], { [DUMP_HEADER]: secret.value }).catch(
    (cause: Error) => {
      // Envoy opens no port until it has its first configuration.
      throw new Error(`${failure}, which may never have reached the controller: ${cause.message}`, { cause });
    },
  );
  if (status !== 200) throw new Error(`${failure}: it answered ${status}. An older Postern may have started it.`);
  return redactedDump(body.replaceAll(secret.value, REDACTED));
}
