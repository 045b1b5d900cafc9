import { isIP, isIPv4, SocketAddress } from "node:net";
import type { GatewayAddress } from "../../api/gateway/types.ts";
import type { ProxyConfigSpec } from "../../api/v1alpha1/proxy-config.ts";
import { combine, Problem } from "./conditions.ts";
import type { Settings } from "./settings.ts";

export interface Addresses {
  /** What the proxy binds. */
  readonly addresses: readonly string[];
  /** What `spec.addresses` asks for. */
  readonly requestedAddresses: readonly string[];
  readonly badAddress?: Problem;
}

export function checkAddresses(
  specified: readonly GatewayAddress[],
  { service }: ProxyConfigSpec,
  { proxies, bindAddress }: Settings,
): Addresses {
  const supported = specified.filter(isSupported);
  const requestedAddresses = [...new Set(supported.flatMap(({ value }) => (value ? canonical(value) : [])))];
  const badAddress = combine(
    specified.flatMap((address, index) =>
      isSupported(address)
        ? []
        : new Problem(
            "UnsupportedAddress",
            `spec.addresses[${index}] is not supported. Give a plain IP address, with no routability.`,
          ),
    ),
  );

  // A pod binds every address that it has, and its Service gets the one that was asked for.
  if (proxies === "kubernetes") {
    const mayUseIPv6 = service?.ipFamilies?.includes("IPv6") || service?.ipFamilyPolicy?.endsWith("DualStack");
    return { addresses: [mayUseIPv6 ? "::" : bindAddress], requestedAddresses, badAddress };
  }
  const addresses = supported.length > 0 ? supported.map(({ value }) => value || bindAddress) : [bindAddress];
  return { addresses: withoutOverlap(addresses.map(canonical)), requestedAddresses, badAddress };
}

function canonical(address: string): string {
  return new SocketAddress({ address, family: isIPv4(address) ? "ipv4" : "ipv6" }).address;
}

/** A port cannot be bound both on a wildcard and on an address that it covers. */
function withoutOverlap(addresses: readonly string[]): string[] {
  if (addresses.includes("::")) return ["::"];
  return [...new Set(addresses.map((each) => (isIPv4(each) && addresses.includes("0.0.0.0") ? "0.0.0.0" : each)))];
}

function isSupported({ type, value, routability }: GatewayAddress): boolean {
  return type === "IPAddress" && !routability && (!value || isIP(value) > 0);
}
