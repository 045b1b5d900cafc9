import type {
  V1Container,
  V1PodTemplateSpec,
  V1ResourceRequirements,
  V1TopologySpreadConstraint,
} from "@kubernetes/client-node";
import { byName, overlay } from "../../../../api/v1alpha1/overlay.ts";
import type { Gateway } from "../../../ir/gateway.ts";
import { QUIET_REQUESTS } from "../../../xds/build/bootstrap.ts";
import { type Drain, DRAIN_HEADER } from "../../../xds/build/drain.ts";
import { DEFAULT_MEMORY_BYTES } from "../../../xds/build/overload.ts";
import { HEALTH_PORT, METRICS_PORT, SERVING_PATH } from "../../../xds/build/pod-resources.ts";
import { XDS_AUDIENCE } from "../../../xds/security/gatekeeper.ts";
import { thousandths } from "../drift.ts";
import { homeOf, marksOf, selectorOf } from "../names.ts";
import { listenerPorts } from "../ports.ts";

export const CONFIG_DIR = "/etc/postern";
export const BOOTSTRAP_FILE = "bootstrap.json";
const TOKEN_DIR = "/var/run/postern";
export const TOKEN_FILE = `${TOKEN_DIR}/token`;

/** The user of the distroless images. */
const NON_ROOT = 65532;

/** Only a preference, so one node is enough. It counts each revision apart, or a rollout could end with all on one node. */
const OVER_NODES = {
  topologyKey: "kubernetes.io/hostname",
  maxSkew: 1,
  whenUnsatisfiable: "ScheduleAnyway",
  matchLabelKeys: ["pod-template-hash"],
};

export interface PodOptions {
  readonly defaultImage: string;
  readonly drain: Drain;
  /** Envoy reads its bootstrap once, so a new one takes new pods. */
  readonly bootstrapHash: string;
}

/** Passes the restricted Pod Security level. Listeners show in it only as host ports, so they restart no other pod. */
export function podTemplate(gateway: Gateway, options: PodOptions): V1PodTemplateSpec {
  const { name } = homeOf(gateway);
  const { labels, annotations } = marksOf(gateway);
  const { scheduling, hostPorts, podPatch = {} } = gateway.config;
  const { delaySeconds, timeSeconds } = options.drain;

  const template: V1PodTemplateSpec = {
    metadata: { labels, annotations: { ...annotations, "postern.dev/bootstrap": options.bootstrapHash } },
    spec: {
      ...scheduling,
      topologySpreadConstraints: (scheduling?.topologySpreadConstraints ?? (hostPorts ? undefined : [OVER_NODES]))?.map(
        (each) => ({ labelSelector: { matchLabels: selectorOf(gateway) }, ...each }) as V1TopologySpreadConstraint,
      ),
      serviceAccountName: name,
      automountServiceAccountToken: false,
      enableServiceLinks: false,
      terminationGracePeriodSeconds: delaySeconds + timeSeconds + 5,
      securityContext: {
        runAsNonRoot: true,
        runAsUser: NON_ROOT,
        runAsGroup: NON_ROOT,
        seccompProfile: { type: "RuntimeDefault" },
        // A listener on port 80 binds port 80, with no capability.
        sysctls: [{ name: "net.ipv4.ip_unprivileged_port_start", value: "0" }],
      },
      containers: [envoy(gateway, options)],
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
  return overlay(template, podPatch, byName);
}

/** Its limit. Without one, it is the default, or the request if that is more. */
export function envoyMemoryBytes({ config }: Gateway): number {
  const own: V1PodTemplateSpec = {
    spec: { containers: [{ name: "envoy", resources: config.resources as V1ResourceRequirements }] },
  };
  const { spec } = overlay(own, config.podPatch ?? {}, byName);
  const { limits, requests } = spec?.containers?.find(({ name }) => name === "envoy")?.resources ?? {};
  const bytes = (quantity: unknown): number => Number(thousandths(quantity)) / 1000 || 0;
  return (
    bytes(limits?.["memory"] ?? spec?.resources?.limits?.["memory"]) ||
    Math.max(DEFAULT_MEMORY_BYTES, bytes(requests?.["memory"]))
  );
}

function envoy(gateway: Gateway, { defaultImage, drain }: PodOptions): V1Container {
  const { image = defaultImage, resources, hostPorts } = gateway.config;
  const onHost = hostPorts ? listenerPorts(gateway) : [];
  // Kubernetes takes a limit as the request, unless there is a request.
  const requests = Object.entries({ cpu: "20m", memory: "64Mi" }).filter(
    ([resource]) => !resources?.limits?.[resource],
  );
  return {
    name: "envoy",
    image,
    args: [
      ["--config-path", `${CONFIG_DIR}/${BOOTSTRAP_FILE}`],
      ["--service-node", "$(POD_NAME)"],
      ["--log-level", "warn"],
      QUIET_REQUESTS,
      ["--drain-strategy", "immediate"],
      ["--drain-time-s", String(drain.timeSeconds)],
      ["--file-flush-interval-msec", "1000"],
      ["--disable-hot-restart"],
    ].flat(),
    env: [{ name: "POD_NAME", valueFrom: { fieldRef: { apiVersion: "v1", fieldPath: "metadata.name" } } }],
    ports: [
      { name: "metrics", containerPort: METRICS_PORT, protocol: "TCP" },
      { name: "health", containerPort: HEALTH_PORT, protocol: "TCP", hostPort: hostPorts ? HEALTH_PORT : undefined },
      ...onHost.map(({ name, port, protocol }) => ({ name, protocol, containerPort: port, hostPort: port })),
    ],
    resources: overlay({ requests: Object.fromEntries(requests) }, resources ?? {}),
    // This passes once Envoy has accepted all its configuration. A liveness probe would kill it for waiting.
    readinessProbe: {
      httpGet: { path: SERVING_PATH, port: HEALTH_PORT },
      periodSeconds: 1,
      timeoutSeconds: 5,
      failureThreshold: 5,
    },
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
