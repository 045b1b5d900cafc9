// Builds the pod template of a Gateway's Envoy, from Postern's defaults and the Gateway's ProxyConfig. plan.ts puts it in
// a Deployment or a DaemonSet. Any change to the template replaces the running pods.
import type {
  V1Container,
  V1PodTemplateSpec,
  V1ResourceRequirements,
  V1TopologySpreadConstraint,
} from "@kubernetes/client-node";
import { byName, overlay } from "../../../../api/v1alpha1/overlay.ts";
import type { Gateway } from "../../../ir/gateway.ts";
import { COMMON_FLAGS } from "../../../xds/encode/bootstrap.ts";
import { type Drain, DRAIN_HEADER } from "../../../xds/encode/drain.ts";
import { DEFAULT_MEMORY_BYTES } from "../../../xds/encode/overload.ts";
import { HEALTH_PORT, METRICS_PORT, SERVING_PATH } from "../../../xds/encode/pod-resources.ts";
import { XDS_AUDIENCE } from "../../../xds/security/token-authenticator.ts";
import { toThousandths } from "../drift.ts";
import { generatedName, labelsAndAnnotations, podSelector } from "../names.ts";
import { listenerPorts } from "../ports.ts";

/** Where the Gateway's ConfigMap is mounted. */
export const CONFIG_DIR = "/etc/postern";
export const BOOTSTRAP_FILE = "bootstrap.json";
const TOKEN_DIR = "/var/run/postern";
/** The ServiceAccount token with which Envoy authenticates to xDS. */
export const TOKEN_FILE = `${TOKEN_DIR}/token`;

/**
 * The non-root user of the distroless images. It is set explicitly because Envoy's other images start as root, and so
 * have some distroless ones.
 */
const NON_ROOT = { runAsUser: 65532, runAsGroup: 65532 };

/**
 * The default spread of pods. It is only a preference, so one node is enough. `matchLabelKeys` spreads each
 * ReplicaSet's pods separately. Without that, a rollout could end with all pods on one node.
 */
const SPREAD_OVER_NODES = {
  topologyKey: "kubernetes.io/hostname",
  maxSkew: 1,
  whenUnsatisfiable: "ScheduleAnyway",
  matchLabelKeys: ["pod-template-hash"],
};

export interface PodOptions {
  readonly defaultImage: string;
  /** How long a stopping pod drains, and the secret with which the preStop hook asks for that. */
  readonly drain: Drain;
  /**
   * A hash of the files that Envoy reads only at its start. It goes into an annotation,
   * so that a change brings new pods.
   */
  readonly bootstrapHash: string;
  /** Whether the cluster assigns the pod's `runAsUser`, as OpenShift does. */
  readonly assignsUsers?: boolean;
}

/**
 * Returns the template, with the ProxyConfig's `podPatch` applied last. It passes the restricted Pod Security level.
 * Listeners show in it only as host ports, so without those a change of listeners restarts no pod.
 */
export function podTemplate(gateway: Gateway, options: PodOptions): V1PodTemplateSpec {
  const { name } = generatedName(gateway);
  const { labels, annotations } = labelsAndAnnotations(gateway);
  const { scheduling, podPatch = {} } = gateway.config;
  const { delaySeconds, timeSeconds } = options.drain;

  const template: V1PodTemplateSpec = {
    metadata: { labels, annotations: { ...annotations, "postern.dev/bootstrap": options.bootstrapHash } },
    spec: {
      ...scheduling,
      topologySpreadConstraints: spreadConstraints(gateway),
      serviceAccountName: name,
      automountServiceAccountToken: false,
      enableServiceLinks: false,
      terminationGracePeriodSeconds: delaySeconds + timeSeconds + 5,
      securityContext: {
        runAsNonRoot: true,
        ...(!options.assignsUsers && NON_ROOT),
        seccompProfile: { type: "RuntimeDefault" },
        // This lets Envoy bind ports below 1024 without NET_BIND_SERVICE.
        sysctls: [{ name: "net.ipv4.ip_unprivileged_port_start", value: "0" }],
      },
      containers: [envoyContainer(gateway, options)],
      volumes: [
        { name: "config", configMap: { name } },
        {
          name: "token",
          projected: {
            sources: [{ serviceAccountToken: { path: "token", audience: XDS_AUDIENCE, expirationSeconds: 3600 } }],
          },
        },
      ],
    },
  };
  // `overlay` is a deep merge. With `byName` it merges the items of lists by their `name`,
  // like a strategic merge patch.
  return overlay(template, podPatch, byName);
}

/** Returns the configured constraints or the default one. Each selects the Gateway's pods, unless it has a selector. */
function spreadConstraints(gateway: Gateway): V1TopologySpreadConstraint[] | undefined {
  const { scheduling, hostPorts } = gateway.config;
  // A DaemonSet has one pod on each node already.
  const defaults = hostPorts ? undefined : [SPREAD_OVER_NODES];
  const constraints = scheduling?.topologySpreadConstraints ?? defaults;
  const labelSelector = { matchLabels: podSelector(gateway) };
  return constraints?.map((constraint) => ({ labelSelector, ...constraint }) as V1TopologySpreadConstraint);
}

/**
 * Returns the memory that Envoy may use, for its overload manager. That is the limit of its container or its pod.
 * Without a limit it is the default, or the request if that is more.
 */
export function envoyMemoryBytes({ config }: Gateway): number {
  const unpatched: V1PodTemplateSpec = {
    spec: { containers: [{ name: "envoy", resources: config.resources as V1ResourceRequirements }] },
  };
  const { spec } = overlay(unpatched, config.podPatch ?? {}, byName);
  const { limits, requests } = spec?.containers?.find(({ name }) => name === "envoy")?.resources ?? {};
  const bytes = (quantity: unknown): number => Number(toThousandths(quantity)) / 1000 || 0;
  const limit = bytes(limits?.["memory"] ?? spec?.resources?.limits?.["memory"]);
  return limit || Math.max(DEFAULT_MEMORY_BYTES, bytes(requests?.["memory"]));
}

function envoyContainer(gateway: Gateway, { defaultImage, drain, assignsUsers }: PodOptions): V1Container {
  const { image = defaultImage, resources, hostPorts } = gateway.config;
  const publishedPorts = hostPorts ? listenerPorts(gateway) : [];
  // Kubernetes takes a limit as the request unless there is one, so a resource that has a limit gets no default request.
  const requests = Object.entries({ cpu: "20m", memory: "64Mi" }).filter(
    ([resource]) => !resources?.limits?.[resource],
  );
  return {
    name: "envoy",
    image,
    // The distroless images start in their own user's home, which another user cannot enter.
    workingDir: assignsUsers ? "/" : undefined,
    args: [
      ["--config-path", `${CONFIG_DIR}/${BOOTSTRAP_FILE}`],
      ["--service-node", "$(POD_NAME)"],
      ["--log-level", "warn"],
      COMMON_FLAGS,
      ["--drain-strategy", "immediate"],
      ["--drain-time-s", String(drain.timeSeconds)],
      ["--file-flush-interval-msec", "1000"],
      ["--disable-hot-restart"],
    ].flat(),
    env: [{ name: "POD_NAME", valueFrom: { fieldRef: { apiVersion: "v1", fieldPath: "metadata.name" } } }],
    ports: [
      { name: "metrics", containerPort: METRICS_PORT, protocol: "TCP" },
      { name: "health", containerPort: HEALTH_PORT, protocol: "TCP", hostPort: hostPorts ? HEALTH_PORT : undefined },
      ...publishedPorts.map(({ name, port, protocol }) => ({ name, protocol, containerPort: port, hostPort: port })),
    ],
    resources: overlay({ requests: Object.fromEntries(requests) }, resources ?? {}),
    // The probe passes once Envoy has accepted all its configuration. There is no liveness probe, which would kill an
    // Envoy that is only waiting for that.
    readinessProbe: {
      httpGet: { path: SERVING_PATH, port: HEALTH_PORT },
      periodSeconds: 1,
      timeoutSeconds: 5,
      failureThreshold: 5,
    },
    // Envoy answers this call only once it has drained, which delays the kubelet's SIGTERM until then.
    lifecycle: {
      preStop: {
        httpGet: { path: "/drain", port: METRICS_PORT, httpHeaders: [{ name: DRAIN_HEADER, value: drain.secret }] },
      },
    },
    securityContext: { allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: { drop: ["ALL"] } },
    volumeMounts: [
      { name: "config", mountPath: CONFIG_DIR, readOnly: true },
      { name: "token", mountPath: TOKEN_DIR, readOnly: true },
    ],
  };
}
