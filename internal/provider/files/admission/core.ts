// Schemas for the built-in kinds that a manifest file may define, such as Service and Secret, which have no CRD to take
// one from. They check the fields that Postern reads. Of the other fields they know only the names, so that a misspelt
// one is still caught.
import { DNS_LABEL, DNS_SUBDOMAIN } from "./formats.ts";
import type { Fields, Schema } from "./schema.ts";

const text = { type: "string" };
const flag = { type: "boolean" };
const port = { type: "integer", minimum: 1, maximum: 65535 };
const protocol = { type: "string", enum: ["TCP", "UDP", "SCTP"], default: "TCP" };
const dnsLabel = { type: "string", maxLength: 63, pattern: `^${DNS_LABEL}$` };
const dnsSubdomain = { type: "string", maxLength: 253, pattern: `^${DNS_SUBDOMAIN}$` };

/**
 * The schema of a map with fixed fields. `unread` lists, with spaces between them,
 * further fields that may hold anything.
 */
function fields(properties: Record<string, Schema>, unread = ""): Schema {
  const names = unread.match(/\w+/g) ?? [];
  return { type: "object", properties: { ...properties, ...Object.fromEntries(names.map((name) => [name, {}])) } };
}

function mapOf(values: Schema, keyFormat?: string): Schema {
  return { type: "object", additionalProperties: values, propertyNames: { format: keyFormat } };
}

/** The schema of a list of ports, in which no two have the same name. */
function portsOf(items: Schema): Schema {
  return { type: "array", items, "x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["name"] };
}

function nameSchema(kind: string): Schema {
  if (kind === "Namespace" || kind === "Service") return dnsLabel;
  return kind === "ClusterTrustBundle" ? text : dnsSubdomain;
}

/** Adds `apiVersion`, `kind` and `metadata` to the schema of a kind. */
export function withMetadata(kind: string, schema: Schema): Schema {
  const metadata = fields(
    {
      name: nameSchema(kind),
      namespace: dnsLabel,
      labels: mapOf({ type: "string", format: "label-value" }, "label-key"),
      annotations: mapOf(text, "annotation-key"),
      creationTimestamp: { type: "string", format: "date-time" },
    },
    `generateName uid resourceVersion generation selfLink finalizers ownerReferences managedFields
     deletionTimestamp deletionGracePeriodSeconds`,
  );
  const common = { apiVersion: text, kind: text, metadata: { ...metadata, required: ["name"] } };
  return { ...schema, properties: { ...schema.properties, ...common } };
}

const servicePort = fields(
  {
    name: text,
    port,
    protocol,
    targetPort: { ...port, type: ["integer", "string"], minimum: 0, format: "port-name" },
    appProtocol: text,
  },
  "nodePort",
);

const serviceSpec: Schema = {
  ...fields(
    {
      type: { type: "string", enum: ["ClusterIP", "NodePort", "LoadBalancer", "ExternalName"], default: "ClusterIP" },
      externalName: { type: "string", maxLength: 254, pattern: `^${DNS_SUBDOMAIN}\\.?$` },
      ports: portsOf({ ...servicePort, required: ["port"] }),
    },
    `selector clusterIP clusterIPs externalIPs ipFamilies ipFamilyPolicy sessionAffinity sessionAffinityConfig
     externalTrafficPolicy internalTrafficPolicy trafficDistribution publishNotReadyAddresses healthCheckNodePort
     loadBalancerIP loadBalancerClass loadBalancerSourceRanges allocateLoadBalancerNodePorts`,
  ),
  "x-kubernetes-validations": [
    {
      rule: "self.type != 'ExternalName' || has(self.externalName)",
      fieldPath: ".externalName",
      message: "is required when the type is ExternalName; add it",
    },
    {
      rule: "self.type == 'ExternalName' || has(self.ports) && size(self.ports) > 0 || has(self.clusterIP) && self.clusterIP == 'None'",
      fieldPath: ".ports",
      message: "is required unless the Service is headless; add a port",
    },
    {
      rule: "!has(self.ports) || size(self.ports) < 2 || self.ports.all(p, has(p.name) && p.name != '')",
      fieldPath: ".ports",
      message: "has several ports; give each a name",
    },
  ],
};

const endpoint = fields(
  {
    addresses: { type: "array", minItems: 1, items: text },
    conditions: fields({ ready: flag, serving: flag, terminating: flag }),
    hints: fields(
      { forZones: { type: "array", maxItems: 8, items: { ...fields({ name: text }), required: ["name"] } } },
      "forNodes",
    ),
  },
  "hostname nodeName zone targetRef deprecatedTopology",
);

// Unlike a cluster, files may name loopback addresses: that is where their backends are.
const endpointSlice: Schema = {
  ...fields({
    addressType: { type: "string", enum: ["IPv4", "IPv6", "FQDN"] },
    endpoints: { type: "array", items: { ...endpoint, required: ["addresses"] } },
    ports: portsOf(fields({ name: { ...text, default: "" }, port, protocol, appProtocol: text })),
  }),
  required: ["addressType"],
  "x-kubernetes-validations": [
    {
      rule: `self.addressType == 'FQDN' || !has(self.endpoints) ||
        self.endpoints.all(e, e.addresses.all(a, isIP(a) && a.contains(':') == (self.addressType == 'IPv6')))`,
      fieldPath: ".endpoints",
      message: "every address must be an IP address of the slice's addressType",
    },
  ],
};

const ingressBackend = fields(
  {
    service: { ...fields({ name: dnsLabel, port: fields({ name: text, number: port }) }), required: ["name", "port"] },
  },
  "resource",
);
const ingressHost = { type: "string", maxLength: 253, pattern: `^((\\*\\.)?${DNS_SUBDOMAIN})?$` };
const ingressPath = fields({
  path: { type: "string", pattern: "^(/|$)" },
  pathType: { type: "string", enum: ["Exact", "Prefix", "ImplementationSpecific"] },
  backend: ingressBackend,
});
const ingressRule = fields({
  host: ingressHost,
  http: fields({ paths: { type: "array", items: { ...ingressPath, required: ["pathType", "backend"] } } }),
});
const ingress = fields({
  spec: fields({
    ingressClassName: text,
    defaultBackend: ingressBackend,
    rules: { type: "array", items: ingressRule },
    tls: { type: "array", items: fields({ hosts: { type: "array", items: ingressHost }, secretName: text }) },
  }),
});

const secret: Schema = {
  ...fields({
    type: { ...text, default: "Opaque" },
    data: { ...mapOf({ type: "string", format: "byte" }), default: {} },
    stringData: { ...mapOf(text), default: {} },
    immutable: flag,
  }),
  "x-kubernetes-validations": [
    {
      rule: "self.type != 'kubernetes.io/tls' || ['tls.crt', 'tls.key'].all(k, k in self.data || k in self.stringData)",
      fieldPath: ".data",
      message: "must have tls.crt and tls.key when the type is kubernetes.io/tls",
    },
  ],
};

/** Moves a Secret's `stringData` into its `data`, as the API server does. */
function foldStringData(object: Fields): void {
  const { data, stringData } = object as Record<"data" | "stringData", Record<string, string>>;
  for (const [key, plain] of Object.entries(stringData)) data[key] = Buffer.from(plain).toString("base64");
  delete object["stringData"];
}

function defaultTargetPorts(object: Fields): void {
  const { ports = [] } = object["spec"] as { ports?: Fields[] };
  for (const portFields of ports) portFields["targetPort"] ||= portFields["port"];
}

/** The built-in types, in the form of `ObjectType`. */
export const CORE_TYPES = [
  { apiVersion: "networking.k8s.io/v1", kind: "Ingress", namespaced: true, schema: ingress },
  { apiVersion: "networking.k8s.io/v1", kind: "IngressClass", namespaced: false, schema: fields({}, "spec") },
  { apiVersion: "v1", kind: "Namespace", namespaced: false, schema: fields({}, "spec") },
  {
    apiVersion: "v1",
    kind: "Service",
    namespaced: true,
    schema: { ...fields({ spec: serviceSpec }), required: ["spec"] },
    complete: defaultTargetPorts,
  },
  { apiVersion: "discovery.k8s.io/v1", kind: "EndpointSlice", namespaced: true, schema: endpointSlice },
  { apiVersion: "v1", kind: "Secret", namespaced: true, schema: secret, complete: foldStringData },
  {
    apiVersion: "v1",
    kind: "ConfigMap",
    namespaced: true,
    schema: fields({ data: mapOf(text) }, "binaryData immutable"),
  },
  ...["v1", "v1beta1", "v1alpha1"].map((version) => ({
    apiVersion: `certificates.k8s.io/${version}`,
    kind: "ClusterTrustBundle",
    namespaced: false,
    schema: {
      ...fields({ spec: { ...fields({ trustBundle: text }, "signerName"), required: ["trustBundle"] } }),
      required: ["spec"],
    },
  })),
];
