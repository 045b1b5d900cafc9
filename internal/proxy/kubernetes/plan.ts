// Works out the Kubernetes objects that one Gateway should have: a ServiceAccount, a Service, a ConfigMap with Envoy's
// bootstrap, a Deployment or DaemonSet, and perhaps an autoscaler and a disruption budget. It does no I/O. The
// reconciler makes the cluster agree with the plan, and `postern diff` compares two plans.
import type { Gateway } from "../../ir/gateway.ts";
import type { NamespacedName } from "../../object/ref.ts";
import { podBootstrap, type XdsProtocol } from "../../xds/encode/bootstrap.ts";
import { credentialFiles } from "../../xds/encode/xds-cluster.ts";
import { apiVersionOf, GENERATED, type Generated } from "./kinds.ts";
import { generatedName, labelsAndAnnotations, sha256 } from "./names.ts";
import { disruptionBudget, type DisruptionFacts } from "./objects/disruption-budget.ts";
import { BOOTSTRAP_FILE, CONFIG_DIR, envoyMemoryBytes, podTemplate, TOKEN_FILE } from "./objects/pod.ts";
import { serviceName, serviceSpec } from "./objects/service.ts";
import { DEFAULT_REPLICAS, type ObjectBody, workload } from "./objects/workload.ts";
import { saveConfig } from "./saved-config.ts";

export interface PlanOptions {
  /** Envoy's image, unless the ProxyConfig names another. */
  readonly defaultImage: string;
  /** The DNS name at which pods reach the controller. */
  readonly xdsHostname: string;
  readonly xdsPort: number;
  readonly protocol: XdsProtocol;
  /** Whether the cluster assigns `runAsUser` to pods in the Gateway's namespace, as OpenShift does. */
  readonly assignsUsers?: boolean;
}

/** The key material that all controller replicas share, from the Secret of the xDS CA. */
export interface ControllerKeys {
  /** The CA certificates that a proxy must trust, as PEM. */
  readonly bundle: string;
  /** The HMAC key that signs the copy of the ProxyConfig settings in a Gateway's ConfigMap (saved-config.ts). */
  readonly signingKey: string;
}

/** The objects that one Gateway should have. */
export interface Plan {
  readonly gateway: NamespacedName;
  /** The objects, in the order in which they are written. */
  readonly objects: readonly Generated[];
  /** Whether `objects` is all that the Gateway should have. Only then may its other objects be deleted. */
  readonly complete: boolean;
  /**
   * The `replicas` of a Deployment that nobody has scaled. It is kept out of `objects`, where it would make Postern
   * undo a `kubectl scale`.
   */
  readonly defaultReplicas?: number;
}

/**
 * Returns the Gateway's plan.
 *
 * `accountUid` is the UID of the Gateway's ServiceAccount, and is undefined until the reconciler has created that. The
 * pod template depends on the UID and the ConfigMap on `keys`. Until both are known, the plan has only the
 * ServiceAccount and the Service. The caller plans again when they arrive.
 */
export function planFor(
  gateway: Gateway,
  accountUid: string | undefined,
  keys: ControllerKeys | undefined,
  options: PlanOptions,
  disruption: DisruptionFacts = {},
): Plan {
  // `layers` has the ProxyConfig settings of the class and of the Gateway before they are merged, and is undefined if
  // they cannot be read. `frozen` means that those settings or `spec.addresses` are invalid.
  const { layers: unmergedConfigs, frozen: isInvalid } = gateway;
  const wasProvisioned = Boolean(accountUid);
  // An empty, incomplete plan creates and deletes nothing: no proxy is started, and one that already runs goes on.
  if (!unmergedConfigs || (isInvalid && !wasProvisioned)) return { gateway: gateway.ref, objects: [], complete: false };

  const accountAndService = [withMetadata(gateway, { kind: "ServiceAccount" })];
  // If `spec.addresses` is invalid, the Service is left as it is: any guess might publish a private Gateway.
  if (!isInvalid) {
    const service = { kind: "Service", spec: serviceSpec(gateway) } as const;
    accountAndService.push(
      withMetadata(gateway, service, serviceName(gateway), gateway.config.service?.annotations ?? {}),
    );
  }
  if (!accountUid || !keys) return { gateway: gateway.ref, objects: accountAndService, complete: false };

  // The pod's preStop hook makes Envoy drain by an HTTP request, which must carry `secret` so that other callers cannot
  // do the same. The secret is derived from the ServiceAccount's UID, which only those who can read the namespace know.
  // Since it is in the pod template, a recreated ServiceAccount also rolls the pods. That is needed, because the old
  // pods' tokens are no longer valid.
  const drain = { delaySeconds: 30, timeSeconds: 60, ...gateway.config.drain, secret: sha256(`drain ${accountUid}`) };
  const paths = { configDir: CONFIG_DIR, tokenFile: TOKEN_FILE };
  const bootstrap = podBootstrap({
    gateway: gateway.name,
    protocol: options.protocol,
    xds: { hostname: options.xdsHostname, port: options.xdsPort, ...paths },
    address: gateway.addresses[0] ?? "",
    drain,
    capacity: { memoryBytes: envoyMemoryBytes(gateway) },
  });
  const filesReadAtStart = { [BOOTSTRAP_FILE]: JSON.stringify(bootstrap), ...credentialFiles(paths) };
  const data = {
    ...filesReadAtStart,
    // The entries from here on are left out of `bootstrapHash`, so a change to them restarts no pod.
    "ca.crt": keys.bundle,
    ...saveConfig(keys.signingKey, gateway.name, unmergedConfigs),
  };
  const template = podTemplate(gateway, {
    ...options,
    drain,
    bootstrapHash: sha256(JSON.stringify(filesReadAtStart)).slice(0, 16),
  });

  const podObjects: ObjectBody[] = [
    { kind: "ConfigMap", data },
    ...workload(gateway, template, drain),
    ...disruptionBudget(gateway, disruption),
  ];
  return {
    gateway: gateway.ref,
    objects: [...accountAndService, ...podObjects.map((body) => withMetadata(gateway, body))],
    complete: !isInvalid,
    defaultReplicas: gateway.config.autoscaling ? undefined : DEFAULT_REPLICAS,
  };
}

/**
 * Adds `apiVersion` and `metadata` to a body, with the Gateway as its owner. `usersAnnotations` are the annotations to
 * add beside Postern's own.
 */
function withMetadata(
  gateway: Gateway,
  body: ObjectBody,
  name = generatedName(gateway).name,
  usersAnnotations = gateway.annotations,
): Generated {
  const { labels, annotations } = labelsAndAnnotations({ ...gateway, annotations: usersAnnotations });
  const { namespace } = gateway.ref;
  const owner = {
    apiVersion: "gateway.networking.k8s.io/v1",
    kind: "Gateway",
    name: gateway.ref.name,
    uid: gateway.uid,
    controller: true,
  };
  const metadata = { namespace, name, labels, annotations, ownerReferences: [owner] };
  const json = JSON.stringify({ apiVersion: apiVersionOf(GENERATED[body.kind]), ...body, metadata });

  // Parsing the JSON gives a copy without the fields that are undefined, which is what the API server will be sent.
  const object = JSON.parse(json) as Generated & { metadata: typeof metadata };
  // The reconciler writes an object only if the cluster's copy lacks something of it (drift.ts), so it would miss a
  // field that was dropped from the plan. Dropping a field changes the hash in this annotation, which forces the write.
  object.metadata.annotations = { ...metadata.annotations, "postern.dev/applied": sha256(json).slice(0, 16) };
  return object;
}
