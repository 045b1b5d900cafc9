// The operator decides who can reach a Gateway's Service. This finds the tenant's settings that would change that.
import { isDeepStrictEqual } from "node:util";
import ipaddr from "ipaddr.js";
import type { ProxyConfigSpec } from "../../api/v1alpha1/proxy-config.ts";

export type ServiceSettings = NonNullable<ProxyConfigSpec["service"]>;

/**
 * Annotations that choose a load balancer's network, its address or its implementation. A provider often has several
 * for one purpose: on AWS, `aws-load-balancer-scheme` beats `aws-load-balancer-internal`.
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

/** `allowed` is the tenant's settings without those in `overridden`, which names each as a field of `service`. */
export function limitService(
  operator: ServiceSettings,
  tenant: ServiceSettings,
): { allowed: ServiceSettings; overridden: string[] } {
  const fixed = operator.annotations ?? {};
  const annotates = (patterns: readonly RegExp[]): boolean => Object.keys(fixed).some((key) => isAmong(key, patterns));
  const ranges = operator.loadBalancerSourceRanges ?? [];
  const setsNetwork = annotates(NETWORK_KEYS) || operator.loadBalancerClass !== undefined;
  const setsFirewall = annotates(FIREWALL_KEYS) || ranges.length > 0;
  // kube-proxy admits every client of an IP family for which there is no range.
  const leavesFamilyOpen = ranges.length > 0 && new Set(ranges.map((range) => range.includes(":"))).size === 1;
  const families = tenant.ipFamilies ?? [];

  const isFixed: Record<string, boolean> = {
    // A NodePort would do without the load balancer, and so without its restrictions.
    type: operator.type ? tenant.type !== "ClusterIP" : (setsNetwork || setsFirewall) && tenant.type === "NodePort",
    // Another implementation would ignore the operator's annotations.
    loadBalancerClass: setsNetwork || setsFirewall,
    loadBalancerSourceRanges: setsFirewall && !narrows(tenant.loadBalancerSourceRanges ?? [], ranges),
    externalTrafficPolicy: operator.externalTrafficPolicy === "Local",
    ipFamilies: leavesFamilyOpen && families.some((family) => (family === "IPv6") !== ranges[0]?.includes(":")),
    ipFamilyPolicy: leavesFamilyOpen && tenant.ipFamilyPolicy !== "SingleStack",
  };
  const fields = Object.entries(tenant).flatMap(([field, value]) =>
    isFixed[field] && !isDeepStrictEqual(value, operator[field as keyof ServiceSettings]) ? field : [],
  );
  const keys = Object.entries(tenant.annotations ?? {}).flatMap(([key, value]) => {
    if (Object.hasOwn(fixed, key)) return fixed[key] === value ? [] : key;
    return (setsNetwork && isAmong(key, NETWORK_KEYS)) || (setsFirewall && isAmong(key, FIREWALL_KEYS)) ? key : [];
  });

  const annotations = tenant.annotations && { annotations: without(tenant.annotations, keys) };
  return {
    allowed: { ...without(tenant, fields), ...annotations },
    overridden: [...fields.map((field) => `service.${field}`), ...keys.map((key) => `the annotation ${key}`)],
  };
}

function isAmong(key: string, patterns: readonly RegExp[]): boolean {
  return patterns.some((pattern) => pattern.test(key));
}

function without<T extends object>(object: T, keys: readonly string[]): T {
  return Object.fromEntries(Object.entries(object).filter(([key]) => !keys.includes(key))) as T;
}

/** Whether each range lies inside one of `outer`, and each IP family keeps a range. With none, it would admit everyone. */
function narrows(inner: readonly string[], outer: readonly string[]): boolean {
  const contains = (wide: string, narrow: string): boolean => {
    if (!ipaddr.isValidCIDR(wide) || !ipaddr.isValidCIDR(narrow)) return false;
    const [[network, bits], [address, length]] = [ipaddr.parseCIDR(wide), ipaddr.parseCIDR(narrow)];
    return network.kind() === address.kind() && length >= bits && address.match(network, bits);
  };
  return (
    inner.length > 0 &&
    inner.every((narrow) => outer.some((wide) => contains(wide, narrow))) &&
    outer.every((wide) => inner.some((narrow) => narrow.includes(":") === wide.includes(":")))
  );
}
