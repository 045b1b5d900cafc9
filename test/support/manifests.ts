// Short ways to write manifests. A key is "namespace/name", or a name in the default namespace.
import { CONTROLLER_NAME, EXPERIMENTAL_GROUP, GATEWAY_GROUP } from "../../internal/table/resources.ts";

export interface Manifest {
  readonly apiVersion: string;
  readonly kind: string;
  readonly metadata: { readonly name: string; readonly namespace?: string; readonly [field: string]: unknown };
  readonly [field: string]: unknown;
}

const GATEWAY_API = `${GATEWAY_GROUP}/v1`;

export function manifest(apiVersion: string, kind: string, key: string, rest: object, metadata: object = {}): Manifest {
  const [name = "", namespace = "default"] = key.split("/").reverse();
  return { apiVersion, kind, metadata: { namespace, name, ...metadata }, ...rest };
}

export const gatewayClass = (name: string, spec: object = {}): Manifest => ({
  apiVersion: GATEWAY_API,
  kind: "GatewayClass",
  metadata: { name },
  spec: { controllerName: CONTROLLER_NAME, ...spec },
});

export const namespace = (name: string, labels: object = {}): Manifest => ({
  apiVersion: "v1",
  kind: "Namespace",
  metadata: { name, labels },
});

export const http = (port: number, rest: object = {}) => ({ name: "http", protocol: "HTTP", port, ...rest });

export const https = (port: number, secrets: string[], rest: object = {}) => ({
  name: "https",
  protocol: "HTTPS",
  port,
  tls: { certificateRefs: secrets.map((name) => ({ name })) },
  ...rest,
});

export const gateway = (key: string, listeners: object[], spec: object = {}) =>
  manifest(GATEWAY_API, "Gateway", key, { spec: { gatewayClassName: "postern", listeners, ...spec } });

/** Attaches to the Gateway named "main" unless `spec` says otherwise. */
export const route = (key: string, rules: object[], spec: object = {}) =>
  manifest(GATEWAY_API, "HTTPRoute", key, { spec: { parentRefs: [{ name: "main" }], rules, ...spec } });

export const prefix = (value: string) => ({ path: { type: "PathPrefix", value } });

/** A rule that sends a path prefix to port 80 of a Service. */
export const rule = (path: string, backend: string, rest: object = {}) => ({
  matches: [prefix(path)],
  backendRefs: [{ name: backend, port: 80 }],
  ...rest,
});

export const grant = (key: string, fromKind: string, fromNamespace: string, toKind: string, name?: string) =>
  manifest(GATEWAY_API, "ReferenceGrant", key, {
    spec: {
      from: [{ group: GATEWAY_GROUP, kind: fromKind, namespace: fromNamespace }],
      to: [{ group: "", kind: toKind, name }],
    },
  });

export const service = (key: string, port: object = {}) =>
  manifest("v1", "Service", key, { spec: { ports: [{ name: "http", port: 80, ...port }] } });

export interface Target {
  readonly address: string;
  readonly port: number;
}

/** A slice named for its Service and `suffix`, with one endpoint. */
export function slice(key: string, { address, port }: Target, conditions: object = {}, suffix = ""): Manifest {
  const body = {
    addressType: address.includes(":") ? "IPv6" : "IPv4",
    endpoints: [{ addresses: [address], conditions }],
    ports: [{ name: "http", port }],
  };
  return manifest("discovery.k8s.io/v1", "EndpointSlice", key + suffix, body, {
    labels: { "kubernetes.io/service-name": key.split("/").at(-1) },
  });
}

export const backedService = (key: string, target: Target) => [service(key), slice(key, target)];

export const secret = (key: string, { cert, key: privateKey }: { cert: string; key: string }) =>
  manifest("v1", "Secret", key, {
    type: "kubernetes.io/tls",
    data: { "tls.crt": btoa(cert), "tls.key": btoa(privateKey) },
  });

export const proxyConfig = (key: string, spec: object) =>
  manifest("postern.dev/v1alpha1", "ProxyConfig", key, { spec });

export const parametersRef = (name: string, where?: string) => ({
  parametersRef: { group: "postern.dev", kind: "ProxyConfig", name, namespace: where },
});

/** Any kind of the Gateway API. */
export const object = (kind: string, key: string, spec: object) => manifest(GATEWAY_API, kind, key, { spec });

export const authority = (key: string, pem: string) => manifest("v1", "ConfigMap", key, { data: { "ca.crt": pem } });

export const experimental = (kind: string, key: string, spec: object) =>
  manifest(`${EXPERIMENTAL_GROUP}/v1alpha1`, kind, key, { spec });

/** Each target is as in "HTTPRoute/web", or "Gateway/main/https" for one section. */
export function trafficPolicy(key: string, targets: string | string[], spec: object, metadata?: object): Manifest {
  const targetRefs = [targets].flat().map((target) => {
    const [kind, name, sectionName] = target.split("/");
    return { kind, name, sectionName };
  });
  return manifest("postern.dev/v1alpha1", "TrafficPolicy", key, { spec: { targetRefs, ...spec } }, metadata);
}

/** A policy on the routes of one kind that have these labels. */
export const selectingPolicy = (key: string, matchLabels: object, spec: object, kind = "HTTPRoute") =>
  manifest("postern.dev/v1alpha1", "TrafficPolicy", key, {
    spec: { targetSelectors: [{ kind, matchLabels }], ...spec },
  });

export const labelled = (labels: object, each: Manifest): Manifest => ({
  ...each,
  metadata: { ...each.metadata, labels },
});

export const opaqueSecret = (key: string, stringData: object) => manifest("v1", "Secret", key, { stringData });
