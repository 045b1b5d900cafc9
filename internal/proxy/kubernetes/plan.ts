// The objects that a Gateway should have. Nothing here does I/O.
import type { Gateway } from "../../ir/gateway.ts";
import { podBootstrap, type XdsProtocol } from "../../xds/build/bootstrap.ts";
import { credentialFiles } from "../../xds/build/xds-cluster.ts";
import { apiVersionOf, GENERATED, type Generated } from "./kinds.ts";
import { hash, homeOf, marksOf, partsOf } from "./names.ts";
import { type Disruption, disruptionBudget } from "./objects/disruption-budget.ts";
import { BOOTSTRAP_FILE, CONFIG_DIR, envoyMemoryBytes, podTemplate, TOKEN_FILE } from "./objects/pod.ts";
import { serviceName, serviceSpec } from "./objects/service.ts";
import { DEFAULT_REPLICAS, type Part, workload } from "./objects/workload.ts";
import { saveConfig } from "./saved-config.ts";

export interface PlanOptions {
  readonly defaultImage: string;
  readonly xdsHostname: string;
  readonly xdsPort: number;
  readonly protocol: XdsProtocol;
}

export interface Keys {
  /** The CAs that a proxy must trust. */
  readonly bundle: string;
  readonly signingKey: string;
}

export interface Plan {
  /** In the order in which they are written. */
  readonly objects: readonly Generated[];
  /** Only then may anything else of the Gateway's be deleted. */
  readonly complete: boolean;
  /** The size of a Deployment that nobody has scaled. It is not among `objects`, or Postern would undo their scaling. */
  readonly defaultReplicas?: number;
}

/** `accountUid` is that of the Gateway's ServiceAccount, once there is one. */
export function planFor(
  gateway: Gateway,
  accountUid: string | undefined,
  keys: Keys | undefined,
  options: PlanOptions,
  disruption: Disruption = {},
): Plan {
  if (!gateway.layers || (gateway.frozen && !accountUid)) return { objects: [], complete: false };
  const service = { kind: "Service", spec: serviceSpec(gateway) } as const;
  const first = [
    generate(gateway, { kind: "ServiceAccount" }),
    // With an address that cannot be read, the Service stays as it is: any guess might publish a private Gateway.
    ...(gateway.frozen
      ? []
      : [generate(gateway, service, serviceName(gateway), gateway.config.service?.annotations ?? {})]),
  ];
  if (!accountUid || !keys) return { objects: first, complete: false };

  // The account's UID is known only within its namespace. Through this secret, a new account also brings new pods,
  // as it must: the old ones' tokens died with the old account.
  const drain = { delaySeconds: 30, timeSeconds: 60, ...gateway.config.drain, secret: hash(`drain ${accountUid}`) };
  const paths = { configDir: CONFIG_DIR, tokenFile: TOKEN_FILE };
  const bootstrap = podBootstrap({
    gateway: gateway.name,
    protocol: options.protocol,
    xds: { hostname: options.xdsHostname, port: options.xdsPort, ...paths },
    address: gateway.addresses[0] ?? "",
    drain,
    capacity: { memoryBytes: envoyMemoryBytes(gateway) },
  });
  const readOnce = { [BOOTSTRAP_FILE]: JSON.stringify(bootstrap), ...credentialFiles(paths) };
  const data = { ...readOnce, "ca.crt": keys.bundle, ...saveConfig(keys.signingKey, gateway.name, gateway.layers) };
  const template = podTemplate(gateway, {
    ...options,
    drain,
    bootstrapHash: hash(JSON.stringify(readOnce)).slice(0, 16),
  });

  const rest: Part[] = [
    { kind: "ConfigMap", data },
    ...workload(gateway, template, drain),
    ...disruptionBudget(gateway, disruption),
  ];
  return {
    objects: [...first, ...rest.map((part) => generate(gateway, part))],
    complete: !gateway.frozen,
    defaultReplicas: gateway.config.autoscaling ? undefined : DEFAULT_REPLICAS,
  };
}

function generate(gateway: Gateway, part: Part, name = homeOf(gateway).name, wanted = gateway.annotations): Generated {
  const { labels, annotations } = marksOf({ ...gateway, annotations: wanted });
  const { namespace, name: gatewayName } = partsOf(gateway);
  const owner = {
    apiVersion: "gateway.networking.k8s.io/v1",
    kind: "Gateway",
    name: gatewayName,
    uid: gateway.uid,
    controller: true,
  };
  const metadata = { namespace, name, labels, annotations, ownerReferences: [owner] };
  const json = JSON.stringify({ apiVersion: apiVersionOf(GENERATED[part.kind]), ...part, metadata });

  // Comparing fields shows what was changed or added. This shows that one is no longer wanted.
  const object = JSON.parse(json) as Generated & { metadata: typeof metadata };
  object.metadata.annotations = { ...metadata.annotations, "postern.dev/applied": hash(json).slice(0, 16) };
  return object;
}
