// A scene is one Gateway and what surrounds it: sound objects for references to find, and awkward ones that join or replace them.
import type { Fields, Schema } from "../../../internal/provider/files/admission/schema.ts";
import { type ObjectType, TYPES } from "../../../internal/provider/files/admission/types.ts";
import { KIND_NAMES } from "../../../internal/table/kinds.ts";
import { EXPERIMENTAL_GROUP, GATEWAY_GROUP } from "../../../internal/table/resources.ts";
import type { Channel } from "../api-server.ts";
import * as m from "../manifests.ts";
import { CRDS } from "./crds.ts";
import { inBase64, SOUND_CREDENTIALS } from "./credentials.ts";
import { GUARDED, hintsFor, LABELS, NAMES, NAMESPACES, type Ports, ROUTE_NAMES } from "./hints.ts";
import { awkwardIngress, SOUND_CONTROLLER } from "./ingresses.ts";
import { PAIRS } from "./pem.ts";
import { Random } from "./random.ts";
import { text } from "./text.ts";
import { Values } from "./values.ts";

export const KINDS_READ = [...KIND_NAMES, "Pod"];

const whole = (properties: Record<string, Schema>): Schema => ({
  type: "object",
  properties,
  required: Object.keys(properties),
});

/** File mode reads neither, so it has no schema for them. */
const CLUSTER_TYPES: readonly ObjectType[] = [
  {
    apiVersion: "v1",
    kind: "Pod",
    namespaced: true,
    schema: whole({
      spec: { enum: [{ containers: [{ name: "app", image: "app" }] }] },
      status: whole({
        podIP: { type: "string" },
        conditions: { enum: ["True", "True", "False"].map((status) => [{ type: "Ready", status }]) },
      }),
    }),
  },
  { apiVersion: "apiextensions.k8s.io/v1", kind: "CustomResourceDefinition", namespaced: false, schema: whole({}) },
];

const INGRESS_CLASS: m.Manifest = {
  apiVersion: "networking.k8s.io/v1",
  kind: "IngressClass",
  metadata: { name: "nginx", annotations: { "ingressclass.kubernetes.io/is-default-class": "true" } },
  spec: { controller: "k8s.io/ingress-nginx" },
};

/** How many of a kind a scene has, if not one. */
const COUNTS: Readonly<Record<string, number>> = {
  HTTPRoute: 8,
  Ingress: 3,
  GRPCRoute: 2,
  ListenerSet: 2,
  TLSRoute: 2,
  XBackend: 2,
  Secret: 2,
  ProxyConfig: 2,
  TrafficPolicy: 6,
};
const PROTOCOLS = ["HTTP", "HTTPS", "TLS", "TCP", "UDP"] as const;

function sharedListeners(ports: Ports): Fields[] {
  return PROTOCOLS.map((protocol) => ({
    name: `shared-${protocol.toLowerCase()}`,
    protocol,
    port: ports[protocol],
    allowedRoutes: { namespaces: { from: "All" } },
    ...(protocol === "HTTPS" && { tls: { mode: "Terminate", certificateRefs: NAMED("", "Secret") } }),
    ...(protocol === "TLS" && { tls: { mode: "Passthrough" } }),
  }));
}

const NAMED = (group: string, kind: string) => NAMES.map((name) => ({ group, kind, name }));

/** These use what the awkward objects seldom would: every CA, every XBackend, grants and exemptions. */
const USERS = [
  m.experimental("XBackend", "pods", {
    type: "EndpointSelector",
    endpointSelector: { matchLabels: LABELS },
    port: { number: 80 },
  }),
  ...GUARDED.map((name) =>
    m.route(
      name,
      NAMES.map((each) => m.rule(`/${each}`, "backend", { name: each })),
      { hostnames: [`${name}.example`] },
    ),
  ),
  // One lets others skip it, and the other skips what it may.
  m.trafficPolicy("user-wide", "Gateway/main/shared-https", {
    rateLimits: [{ requests: 1 }],
    exemptNamespaces: ["default"],
  }),
  m.trafficPolicy(
    "user",
    GUARDED.map((name) => `HTTPRoute/${name}/${NAMES[0]}`),
    { skipInheritedAccess: true },
  ),
  m.service("secured"),
  m.object("BackendTLSPolicy", "secured", {
    targetRefs: [{ group: "", kind: "Service", name: "secured" }],
    validation: {
      hostname: "a.test",
      caCertificateRefs: [...NAMED("", "ConfigMap"), ...NAMED("certificates.k8s.io", "ClusterTrustBundle")],
    },
  }),
  m.route(
    "user",
    [
      m.rule("/", "secured"),
      { backendRefs: [...NAMES, "pods"].map((name) => ({ group: EXPERIMENTAL_GROUP, kind: "XBackend", name })) },
    ],
    {
      hostnames: ["user.example"],
    },
  ),
  m.route(
    "0/user",
    [{ backendRefs: NAMED("", "Service").map((each) => ({ ...each, namespace: "default", port: 80 })) }],
    {
      parentRefs: [{ namespace: "default", name: "main" }],
      hostnames: ["user.example"],
    },
  ),
];

export function soundObjects(ports: Ports, backend: m.Target): m.Manifest[] {
  const named = (namespace: string, name: string, index: number): m.Manifest[] => {
    const key = `${namespace}/${name}`;
    const { cert, key: privateKey } = PAIRS[index]!;
    const both = (port: number) => [
      { name: "tcp", port },
      { name: "udp", port, protocol: "UDP" },
    ];
    return [
      m.manifest("v1", "Service", key, { spec: { clusterIP: backend.address, ports: both(80) } }),
      { ...m.slice(key, backend), ports: both(backend.port) },
      m.experimental("XBackend", key, {
        type: "EndpointSelector",
        endpointSelector: { matchLabels: LABELS },
        port: { number: backend.port },
      }),
      m.manifest("v1", "Secret", key, {
        data: inBase64({ "tls.crt": cert, "tls.key": privateKey, "ca.crt": cert, ...SOUND_CREDENTIALS }),
      }),
      m.manifest("v1", "ConfigMap", key, { data: { "ca.crt": cert, "jwks.json": SOUND_CREDENTIALS["jwks.json"] } }),
      m.proxyConfig(key, {}),
    ];
  };
  const grant = (namespace: string) =>
    m.object("ReferenceGrant", `${namespace}/${NAMES[0]}`, {
      from: ["HTTPRoute", "GRPCRoute", "TLSRoute", "Gateway"].flatMap((kind) =>
        NAMESPACES.map((each) => ({ group: GATEWAY_GROUP, kind, namespace: each })),
      ),
      to: [
        { group: "", kind: "Service" },
        { group: "", kind: "Secret" },
        { group: EXPERIMENTAL_GROUP, kind: "XBackend" },
      ],
    });
  return [
    m.gatewayClass("postern"),
    m.gateway("main", sharedListeners(ports)),
    ...USERS,
    ...SOUND_CONTROLLER,
    ...NAMESPACES.flatMap((namespace) => [
      grant(namespace),
      ...NAMES.flatMap((name, index) => named(namespace, name, index)),
    ]),
    ...NAMES.map((name) => ({
      apiVersion: "certificates.k8s.io/v1beta1",
      kind: "ClusterTrustBundle",
      metadata: { name },
      spec: { trustBundle: PAIRS[0].cert },
    })),
  ];
}

function metadataOf(random: Random, { kind, namespaced }: ObjectType, index: number): m.Manifest["metadata"] {
  if (kind === "GatewayClass") return { name: "postern" };
  if (kind === "Gateway") return { namespace: "default", name: "main" };
  if (kind === "Namespace") return { name: random.pick(NAMESPACES), labels: random.pick([LABELS, { toString: "" }]) };
  if (kind === "CustomResourceDefinition") {
    const annotations = ["bundle-version", "channel"].map((key) => [`${GATEWAY_GROUP}/${key}`, text(random, {})]);
    return { name: `gateways.${GATEWAY_GROUP}`, annotations: Object.fromEntries(annotations) };
  }
  const names = /Route$|^TrafficPolicy/.test(kind) ? ROUTE_NAMES : NAMES;
  const name = names[index % names.length]!;
  const labels = kind === "EndpointSlice" ? { "kubernetes.io/service-name": name } : LABELS;
  return { name, labels, ...(namespaced && { namespace: random.chance(0.9) ? "default" : random.pick(NAMESPACES) }) };
}

/** Any version that is served: the older ones check less. So does the standard channel, in places. */
function typeOf(random: Random, kind: string, channel: Channel): ObjectType {
  const ofKind = (types: readonly ObjectType[]) => types.filter((type) => type.kind === kind);
  const standard = channel === "standard" ? ofKind(CRDS.standard) : [];
  return random.pick(standard.length > 0 ? standard : ofKind([...TYPES, ...CLUSTER_TYPES]));
}

/** Awkward objects of every kind that Postern reads, no two with one key. */
export function awkwardObjects(seed: string, channel: Channel, shared: Ports, spare: Ports): m.Manifest[] {
  const random = new Random(seed);
  const values = new Values(random, hintsFor(shared, spare));
  return KINDS_READ.flatMap((kind) => {
    const first = random.below(ROUTE_NAMES.length);
    return Array.from({ length: COUNTS[kind] ?? 1 }, (_, index) => {
      if (kind === "Ingress")
        return JSON.parse(JSON.stringify(awkwardIngress(random, `ingress-${index}`))) as m.Manifest;
      if (kind === "IngressClass") return INGRESS_CLASS;
      const type = typeOf(random, kind, channel);
      const {
        apiVersion: _version,
        kind: _kind,
        metadata: _metadata,
        status: _status,
        ...body
      } = type.schema.properties ?? {};
      const required = ["spec", "ports"].filter((name) => body[name]?.["type"] ?? body[name]?.["enum"]);
      // Only a Pod's status is read, and a Pod without one is no endpoint.
      const schema = kind === "Pod" ? type.schema : { ...type.schema, required, properties: body };
      const fields = values.of(schema, kind) as { spec: { listeners: Fields[] } } | undefined;
      if (!fields) throw new Error(`No valid ${kind} was found. Add a hint for what its schema demands.`);
      if (kind === "Gateway")
        fields.spec.listeners = [...sharedListeners(shared), ...fields.spec.listeners].slice(0, 64);
      const object = {
        apiVersion: type.apiVersion,
        kind,
        metadata: metadataOf(random, type, first + index),
        ...fields,
      };
      return JSON.parse(JSON.stringify(object)) as m.Manifest;
    });
  });
}
