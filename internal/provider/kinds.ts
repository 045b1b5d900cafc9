// Every kind that Postern reads: where the API server keeps it, and what is left of it in the table.
import type { V1ConfigMap, V1Endpoint, V1EndpointSlice, V1Secret, V1Service } from "@kubernetes/client-node";
import type { OlderBackendTLSPolicySpec, OlderGatewaySpec } from "../../api/gateway/older.ts";
import type { Static } from "@sinclair/typebox";
import type { TrafficPolicyStatus } from "../../api/v1alpha1/traffic-policy.ts";
import type { ApiResource, KubeObject } from "../kube/object.ts";
import type * as table from "../table/resources.ts";
import {
  CONTROLLER_NAME,
  EXPERIMENTAL_GROUP,
  GATEWAY_GROUP,
  keyOf,
  POSTERN_GROUP,
  SECRET_KEYS,
} from "../table/resources.ts";
import { PROXY_LABEL } from "./pod-zones.ts";

export interface Kind<Trimmed> extends ApiResource {
  /** Takes an object that an API server has admitted, or would have. Undefined keeps it out of the table. */
  readonly trim: (object: KubeObject) => Trimmed | undefined;
}

function gatewayKind<T extends table.Resource<unknown>>(
  kind: string,
  plural: string,
  olderVersions: readonly string[],
): Kind<T> {
  return {
    group: GATEWAY_GROUP,
    versions: ["v1", ...olderVersions],
    kind,
    plural,
    namespaced: kind !== "GatewayClass",
    trim: ({ metadata: { namespace = "", name, uid = "", generation = 1, creationTimestamp }, spec, status }) =>
      ({
        metadata: {
          namespace,
          name,
          uid,
          generation,
          createdAt: creationTimestamp ? Date.parse(creationTimestamp) : 0,
          ...otherAncestors(status),
        },
        spec,
      }) as T,
  };
}

function otherAncestors(status: unknown): Pick<table.ObjectMeta, "otherAncestors"> {
  const { ancestors = [] } = (status ?? {}) as { ancestors?: readonly { controllerName: string }[] };
  const count = ancestors.filter(({ controllerName }) => controllerName !== CONTROLLER_NAME).length;
  return count > 0 ? { otherAncestors: count } : {};
}

function alphaKind<T extends table.Resource<unknown>>(group: string, kind: string, plural: string): Kind<T> {
  return { ...gatewayKind<T>(kind, plural, []), group, versions: ["v1alpha1"] };
}

const policyKind = alphaKind<table.TrafficPolicy>(POSTERN_GROUP, "TrafficPolicy", "trafficpolicies");

const TrafficPolicy: Kind<table.TrafficPolicy> = {
  ...policyKind,
  trim(object) {
    const { status, malformed } = object as { status?: Static<typeof TrafficPolicyStatus>; malformed?: boolean };
    return {
      ...(policyKind.trim(object) as table.TrafficPolicy),
      savedIssuers: status?.issuers,
      savedProtected: status?.protected,
      malformed,
    };
  },
};

const plainGatewayKind = gatewayKind<table.Gateway>("Gateway", "gateways", ["v1beta1"]);

const Gateway: Kind<table.Gateway> = {
  ...plainGatewayKind,
  trim(object) {
    const { backendTLS: backend, ...rest } = (object.spec ?? {}) as OlderGatewaySpec;
    return plainGatewayKind.trim(backend ? { ...object, spec: { ...rest, tls: { backend } } } : object);
  },
};

const tlsPolicyKind = gatewayKind<table.BackendTLSPolicy>("BackendTLSPolicy", "backendtlspolicies", [
  "v1alpha3",
  "v1alpha2",
]);

/** v1alpha2 has other names for the same fields. If it were not read, its backends would get plain text. */
const BackendTLSPolicy: Kind<table.BackendTLSPolicy> = {
  ...tlsPolicyKind,
  trim(object) {
    const { targetRef, tls } = (object.spec ?? {}) as Partial<OlderBackendTLSPolicySpec>;
    if (!targetRef || !tls) return tlsPolicyKind.trim(object);
    const { namespace = object.metadata.namespace, ...target } = targetRef;
    const { hostname, caCertRefs: caCertificateRefs, wellKnownCACerts: wellKnownCACertificates } = tls;
    const spec = {
      // A policy cannot reach into another namespace.
      targetRefs: namespace === object.metadata.namespace ? [target] : [],
      validation: { hostname, caCertificateRefs, wellKnownCACertificates },
    };
    return tlsPolicyKind.trim({ ...object, spec });
  },
};

const Namespace: Kind<table.Namespace> = {
  group: "",
  versions: ["v1"],
  kind: "Namespace",
  plural: "namespaces",
  namespaced: false,
  trim: ({ metadata }) => ({ labels: metadata.labels ?? {} }),
};

const Service: Kind<table.Service> = {
  group: "",
  versions: ["v1"],
  kind: "Service",
  plural: "services",
  namespaced: true,
  trim(object) {
    const { type, externalName, ports = [] } = (object as Pick<V1Service, "spec">).spec ?? {};
    return {
      externalName: type === "ExternalName" ? externalName : undefined,
      ports: ports.map(({ name = "", port, protocol = "TCP", targetPort, appProtocol }) => ({
        name,
        port,
        protocol,
        targetPort,
        appProtocol,
      })),
    };
  },
};

/** The API gives meaning only to an endpoint's first address. An unset `ready` is true, and `serving` follows it. */
function trimEndpoint({ addresses: [address = ""], conditions, hints }: V1Endpoint): table.Endpoint {
  const ready = conditions?.ready ?? true;
  const endpoint = { address, ready, serving: conditions?.serving ?? ready };
  return hints?.forZones?.length ? { ...endpoint, forZones: hints.forZones.map(({ name }) => name) } : endpoint;
}

function zonesByPod(namespace: string | undefined, endpoints: readonly V1Endpoint[]): Map<string, string> {
  return new Map(
    endpoints.flatMap(({ targetRef, zone }) =>
      targetRef?.name && zone ? [[keyOf({ namespace, name: targetRef.name }), zone]] : [],
    ),
  );
}

const EndpointSlice: Kind<table.EndpointSlice> = {
  group: "discovery.k8s.io",
  versions: ["v1"],
  kind: "EndpointSlice",
  plural: "endpointslices",
  namespaced: true,
  trim(object) {
    const { addressType, endpoints, ports } = object as KubeObject & Omit<V1EndpointSlice, "metadata">;
    const name = object.metadata.labels?.["kubernetes.io/service-name"];
    // An FQDN slice would let a tenant aim the proxy at any host.
    if (!name || addressType === "FQDN") return undefined;
    return {
      service: keyOf({ namespace: object.metadata.namespace, name }),
      // The API server does not check the range of these ports.
      ports: (ports ?? [])
        .map((each) => ({ name: each.name ?? "", port: each.port ?? 0 }))
        .filter(({ port }) => port > 0 && port <= 65535),
      endpoints: (endpoints ?? []).map(trimEndpoint),
      ...(object.metadata.labels?.[PROXY_LABEL] && {
        proxyZones: zonesByPod(object.metadata.namespace, endpoints ?? []),
      }),
    };
  },
};

const Secret: Kind<table.Secret> = {
  group: "",
  versions: ["v1"],
  kind: "Secret",
  plural: "secrets",
  namespaced: true,
  fieldSelector: "type!=helm.sh/release.v1,type!=kubernetes.io/service-account-token",
  trim(object) {
    const { data } = object as Pick<V1Secret, "data">;
    return Object.fromEntries(
      Object.entries(SECRET_KEYS).flatMap(([field, key]) => (data?.[key] ? [[field, data[key]]] : [])),
    );
  },
};

const ConfigMap: Kind<table.ConfigMap> = {
  group: "",
  versions: ["v1"],
  kind: "ConfigMap",
  plural: "configmaps",
  namespaced: true,
  trim(object) {
    const { "ca.crt": pem, "jwks.json": jwks } = (object as Pick<V1ConfigMap, "data">).data ?? {};
    return pem || jwks ? { pem, jwks } : undefined;
  },
};

const ClusterTrustBundle: Kind<table.ConfigMap> = {
  group: "certificates.k8s.io",
  versions: ["v1", "v1beta1", "v1alpha1"],
  kind: "ClusterTrustBundle",
  plural: "clustertrustbundles",
  namespaced: false,
  trim: ({ spec }) => ({ pem: (spec as { trustBundle: string }).trustBundle }),
};

const CustomResourceDefinition: Kind<table.CustomResourceDefinition> = {
  group: "apiextensions.k8s.io",
  versions: ["v1"],
  kind: "CustomResourceDefinition",
  plural: "customresourcedefinitions",
  namespaced: false,
  metadataOnly: true,
  trim: ({ metadata: { name, annotations } }) =>
    name.endsWith(`.${GATEWAY_GROUP}`)
      ? {
          name,
          bundleVersion: annotations?.[`${GATEWAY_GROUP}/bundle-version`],
          channel: annotations?.[`${GATEWAY_GROUP}/channel`],
        }
      : undefined,
};

export const KINDS = {
  GatewayClass: gatewayKind<table.GatewayClass>("GatewayClass", "gatewayclasses", ["v1beta1"]),
  Gateway,
  ListenerSet: gatewayKind<table.ListenerSet>("ListenerSet", "listenersets", []),
  HTTPRoute: gatewayKind<table.HTTPRoute>("HTTPRoute", "httproutes", ["v1beta1"]),
  GRPCRoute: gatewayKind<table.GRPCRoute>("GRPCRoute", "grpcroutes", []),
  TLSRoute: gatewayKind<table.StreamRoute>("TLSRoute", "tlsroutes", ["v1alpha3", "v1alpha2"]),
  TCPRoute: gatewayKind<table.StreamRoute>("TCPRoute", "tcproutes", ["v1alpha2"]),
  UDPRoute: gatewayKind<table.StreamRoute>("UDPRoute", "udproutes", ["v1alpha2"]),
  BackendTLSPolicy,
  ReferenceGrant: gatewayKind<table.ReferenceGrant>("ReferenceGrant", "referencegrants", ["v1beta1"]),
  XBackend: alphaKind<table.XBackend>(EXPERIMENTAL_GROUP, "XBackend", "xbackends"),
  XBackendTrafficPolicy: alphaKind<table.XBackendTrafficPolicy>(
    EXPERIMENTAL_GROUP,
    "XBackendTrafficPolicy",
    "xbackendtrafficpolicies",
  ),
  XTelemetryPolicy: alphaKind<table.XTelemetryPolicy>(EXPERIMENTAL_GROUP, "XTelemetryPolicy", "xtelemetrypolicies"),
  ProxyConfig: alphaKind<table.ProxyConfig>(POSTERN_GROUP, "ProxyConfig", "proxyconfigs"),
  TrafficPolicy,
  Namespace,
  Service,
  EndpointSlice,
  Secret,
  ConfigMap,
  ClusterTrustBundle,
  CustomResourceDefinition,
};

export type KindName = keyof typeof KINDS;

export const KIND_NAMES = Object.keys(KINDS) as KindName[];
