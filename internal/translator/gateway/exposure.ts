// Keeps a tenant (a Gateway's owner) from exposing the Gateway's Service more widely than the operator (the
// administrator who runs Postern) does. It compares their settings for the Service, and drops those of the tenant's
// that could let in more clients, such as an annotation that makes an internal load balancer public. parameters.ts
// calls it while it merges a Gateway's ProxyConfigs.
import { isDeepStrictEqual } from "node:util";
import ipaddr from "ipaddr.js";
import type { ProxyConfigSpec } from "../../../api/v1alpha1/proxy-config.ts";

/** A ProxyConfig's `spec.service`. */
export type ServiceSettings = NonNullable<ProxyConfigSpec["service"]>;

/**
 * Annotations that choose a load balancer's network, its address or its implementation. A provider often has several
 * for one purpose: on AWS, `aws-load-balancer-scheme` beats `aws-load-balancer-internal`. So if the operator sets any of
 * these, a tenant may set none.
 */
const NETWORK_KEYS = [
  /(load-?balancer|\blb)-(internal|private|scheme|type|address-type|network|network-type|class|id)$/i,
  /internal-load-?balancer$|\/internal$/i,
  /(disable-public-network|ip-provider-ip-type|eip-allocations|floating-network-id|azure-pip-(name|prefix-id))(-ipv6)?$/i,
  /azure-additional-public-ips$|azure-load-balancer-ipv[46]$/i,
  /\/(address-pool|loadBalancerIPs|allow-shared-ip|lb-ipam-ips)$|^lbipam\.cilium\.io\//i,
];

/** Annotations that choose which clients a load balancer admits. */
const FIREWALL_KEYS = [
  /(source-ranges|allowed-ip-ranges|allowed-service-tags|load-?balancer-allow-rules|firewall-acl)$/i,
  /security-(groups?|group-prefix-lists)$/i,
];

/** What the operator's settings restrict. */
interface Restrictions {
  /** Whether the operator chooses the load balancer's network. */
  readonly network: boolean;
  /** Whether the operator chooses which clients the load balancer admits. */
  readonly firewall: boolean;
}

/** Gives the tenant's settings that are `allowed`, and the names of those that are `overridden`, for a message. */
export function limitService(
  operator: ServiceSettings,
  tenant: ServiceSettings,
): { allowed: ServiceSettings; overridden: string[] } {
  const operatorKeys = Object.keys(operator.annotations ?? {});
  const restrictions: Restrictions = {
    network: operatorKeys.some((key) => matchesAny(key, NETWORK_KEYS)) || operator.loadBalancerClass !== undefined,
    firewall: operatorKeys.some((key) => matchesAny(key, FIREWALL_KEYS)) || !!operator.loadBalancerSourceRanges?.length,
  };
  const fields = overriddenFields(operator, tenant, restrictions);
  const annotationKeys = overriddenAnnotations(operator, tenant, restrictions);

  const annotations = tenant.annotations && { annotations: without(tenant.annotations, annotationKeys) };
  return {
    allowed: { ...without(tenant, fields), ...annotations },
    overridden: [...fields.map((field) => `service.${field}`), ...annotationKeys.map((key) => `the annotation ${key}`)],
  };
}

/** Lists the fields in which the tenant differs from the operator, and could thereby let more clients in. */
function overriddenFields(operator: ServiceSettings, tenant: ServiceSettings, restrictions: Restrictions): string[] {
  const isRestricted = restrictions.network || restrictions.firewall;
  const ranges = operator.loadBalancerSourceRanges ?? [];
  // kube-proxy admits every client of an IP family for which there is no range.
  const rangeFamilies = new Set(ranges.map(familyOf));
  const leavesFamilyOpen = rangeFamilies.size === 1;

  const couldOpen: Record<string, boolean> = {
    // If the operator sets a type, a tenant may only narrow it to ClusterIP. Otherwise only NodePort is a risk, since it
    // bypasses the load balancer and its restrictions.
    type: operator.type ? tenant.type !== "ClusterIP" : isRestricted && tenant.type === "NodePort",
    // Another implementation would ignore the operator's annotations.
    loadBalancerClass: isRestricted,
    loadBalancerSourceRanges: restrictions.firewall && !isNarrower(tenant.loadBalancerSourceRanges ?? [], ranges),
    // Local preserves the client's source address, which IP allow and deny lists rely on.
    externalTrafficPolicy: operator.externalTrafficPolicy === "Local",
    ipFamilies: leavesFamilyOpen && (tenant.ipFamilies ?? []).some((family) => !rangeFamilies.has(family)),
    ipFamilyPolicy: leavesFamilyOpen && tenant.ipFamilyPolicy !== "SingleStack",
  };
  const fields = Object.keys(tenant) as (keyof ServiceSettings)[];
  return fields.filter((field) => couldOpen[field] && !isDeepStrictEqual(tenant[field], operator[field]));
}

/** Lists the tenant's annotations that give one of the operator's another value, or that serve the same purpose as one. */
function overriddenAnnotations(
  { annotations: operator = {} }: ServiceSettings,
  { annotations: tenant = {} }: ServiceSettings,
  { network, firewall }: Restrictions,
): string[] {
  return Object.keys(tenant).filter((key) => {
    if (Object.hasOwn(operator, key)) return operator[key] !== tenant[key];
    return (network && matchesAny(key, NETWORK_KEYS)) || (firewall && matchesAny(key, FIREWALL_KEYS));
  });
}

function matchesAny(key: string, patterns: readonly RegExp[]): boolean {
  return patterns.some((pattern) => pattern.test(key));
}

function without<T extends object>(object: T, keys: readonly string[]): T {
  return Object.fromEntries(Object.entries(object).filter(([key]) => !keys.includes(key))) as T;
}

/** Whether each of the tenant's ranges lies inside one of the operator's, and no IP family is left without a range. */
function isNarrower(tenantRanges: readonly string[], operatorRanges: readonly string[]): boolean {
  // A family with no range at all would be open to everyone.
  const tenantFamilies = new Set(tenantRanges.map(familyOf));
  return (
    tenantRanges.length > 0 &&
    tenantRanges.every((inner) => operatorRanges.some((outer) => containsRange(outer, inner))) &&
    operatorRanges.every((range) => tenantFamilies.has(familyOf(range)))
  );
}

function containsRange(outer: string, inner: string): boolean {
  if (!ipaddr.isValidCIDR(outer) || !ipaddr.isValidCIDR(inner)) return false;
  const [outerNetwork, outerLength] = ipaddr.parseCIDR(outer);
  const [innerNetwork, innerLength] = ipaddr.parseCIDR(inner);
  if (outerNetwork.kind() !== innerNetwork.kind()) return false;
  return innerLength >= outerLength && innerNetwork.match(outerNetwork, outerLength);
}

function familyOf(range: string): "IPv4" | "IPv6" {
  return range.includes(":") ? "IPv6" : "IPv4";
}
