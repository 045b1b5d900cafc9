// Reduces objects of Kubernetes' built-in kinds to the few fields that translation reads. That saves memory, and an
// edit to any other field gives an equal result, so nothing is translated again. kinds.ts says which function trims
// which kind.
import type { V1ConfigMap, V1Endpoint, V1EndpointSlice, V1Secret, V1Service } from "@kubernetes/client-node";
import { isIP } from "node:net";
import { omitBy } from "es-toolkit";
import { interned } from "../../collection/interned.ts";
import type { KubeObject } from "../../kube/object.ts";
import { PROXY_LABEL } from "../../object/proxy-label.ts";
import { keyOf } from "../../object/ref.ts";
import type * as table from "../resources.ts";
import { CLAIMS_LABEL, GATEWAY_GROUP, SECRET_KEYS } from "../resources.ts";

/** Keeps the labels, for namespace selectors, and whether OpenShift assigns the namespace's user IDs. */
export function trimNamespace({ metadata }: KubeObject): table.Namespace {
  return {
    labels: metadata.labels ?? {},
    assignsUsers: !!metadata.annotations?.["openshift.io/sa.scc.uid-range"],
  };
}

/** Keeps the ports, and what sets an ExternalName or a dual-stack Service apart. */
export function trimService(object: KubeObject): table.Service {
  const { type, externalName, clusterIP, ipFamilies, ports = [] } = (object as Pick<V1Service, "spec">).spec ?? {};
  return {
    externalName: type === "ExternalName" ? externalName : undefined,
    clusterIP: clusterIP && isIP(clusterIP) ? clusterIP : undefined,
    primaryFamily: ipFamilies?.length === 2 ? (ipFamilies[0] as table.IpFamily) : undefined,
    ports: interned(
      ports.map(({ name = "", port, protocol = "TCP", targetPort, appProtocol }) => ({
        name,
        port,
        protocol,
        targetPort,
        appProtocol,
      })),
    ),
  };
}

/** Keeps the ports and endpoints of a slice that belongs to a Service and holds IP addresses. */
export function trimEndpointSlice(object: KubeObject): table.EndpointSlice | undefined {
  const { addressType, endpoints, ports } = object as KubeObject & Omit<V1EndpointSlice, "metadata">;
  const { namespace, labels } = object.metadata;
  const serviceName = labels?.["kubernetes.io/service-name"];
  // An FQDN slice would let anyone who can write EndpointSlices aim the proxy at any host.
  if (!serviceName || addressType === "FQDN") return undefined;
  return {
    service: keyOf({ namespace, name: serviceName }),
    // The API server does not check the range of these ports.
    ports: interned(
      (ports ?? [])
        .filter(({ port }) => port && port > 0 && port <= 65535)
        .map(({ name, port }) => ({ name: name ?? "", port: port as number })),
    ),
    endpoints: (endpoints ?? []).map(trimEndpoint),
    // The slices of a Gateway's own Service say which zone each of its proxies is in.
    ...(labels?.[PROXY_LABEL] && { proxyZones: zonesByPod(namespace, endpoints ?? []) }),
  };
}

/**
 * The API gives meaning only to an endpoint's first address. An unset `ready` is true,
 * and an unset `serving` equals `ready`.
 */
function trimEndpoint({ addresses: [address = ""], conditions, hints, targetRef }: V1Endpoint): table.Endpoint {
  const ready = conditions?.ready ?? true;
  const pod = targetRef?.name && keyOf({ namespace: targetRef.namespace, name: targetRef.name });
  const endpoint = { address, ready, serving: conditions?.serving ?? ready, pod };
  return hints?.forZones?.length ? { ...endpoint, forZones: hints.forZones.map(({ name }) => name) } : endpoint;
}

function zonesByPod(namespace: string | undefined, endpoints: readonly V1Endpoint[]): Map<string, string> {
  const zones = new Map<string, string>();
  for (const { targetRef, zone } of endpoints) {
    if (targetRef?.name && zone) zones.set(keyOf({ namespace, name: targetRef.name }), zone);
  }
  return zones;
}

/** Keeps only the keys in `SECRET_KEYS` and password hashes, so Postern holds no secret that it has no use for. */
export function trimSecret(object: KubeObject): table.Secret {
  const { data } = object as Pick<V1Secret, "data">;
  const kept: Record<string, string> = {};
  for (const [field, key] of Object.entries(SECRET_KEYS)) {
    if (data?.[key]) kept[field] = data[key];
  }
  kept["usersByKey"] = usersByKey(data ?? {});
  if (data?.["ca.crl"]) kept["hasRevocations"] = "true";
  return omitBy(kept, (value) => !value);
}

/** Matches the start of a salted or named password hash. */
const PASSWORD_HASH = /^(\$(apr1|[156]|2[aby])\$|\{S?SHA\})/;

/** Returns an htpasswd file, in base64, of the keys whose values are password hashes. It is empty if there are none. */
function usersByKey(data: Readonly<Record<string, string>>): string {
  const lines = Object.entries(data)
    .filter(([, value]) => PASSWORD_HASH.test(Buffer.from(value.slice(0, 8), "base64").toString()))
    .map(([user, value]) => `${user}:${Buffer.from(value, "base64").toString().trim()}`);
  return Buffer.from(lines.join("\n")).toString("base64");
}

/** Keeps `ca.crt` and `jwks.json`. A ConfigMap that has neither stays out of the table. */
export function trimConfigMap(object: KubeObject): table.ConfigMap | undefined {
  const { "ca.crt": pem, "jwks.json": jwks, gateway, holder, names } = (object as Pick<V1ConfigMap, "data">).data ?? {};
  const { namespace = "", name, labels } = object.metadata;
  // Only the Gateway's own namespace can say who holds its hostnames.
  if (labels?.[CLAIMS_LABEL] && gateway?.startsWith(`${namespace}/`) && holder)
    return { claims: { configMap: { namespace, name }, gateway, holder, names: names?.match(/\S+/g) ?? [] } };
  return pem || jwks ? { pem, jwks } : undefined;
}

/** Keeps the certificates, in the shape of a ConfigMap that has a `ca.crt`. */
export function trimClusterTrustBundle({ spec }: KubeObject): table.ConfigMap {
  return { pem: (spec as { trustBundle: string }).trustBundle };
}

/** Keeps the release and channel of the Gateway API's CRDs. Other CRDs stay out of the table. */
export function trimDefinition({ metadata }: KubeObject): table.CustomResourceDefinition | undefined {
  const { name, annotations } = metadata;
  // Only a CRD's metadata is fetched, but Kubernetes requires its name to be PLURAL.GROUP.
  if (!name.endsWith(`.${GATEWAY_GROUP}`)) return undefined;
  return {
    name,
    bundleVersion: annotations?.[`${GATEWAY_GROUP}/bundle-version`],
    channel: annotations?.[`${GATEWAY_GROUP}/channel`],
  };
}
