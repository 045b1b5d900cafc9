import { RouteConfigurationSchema } from "../../../../api/envoy/envoy/config/route/v3/route_pb.ts";
import { isLogin } from "../../../ir/checkpoint.ts";
import type { GatewayWide } from "../../../ir/shaping.ts";
import { concat, type Part } from "../../wire.ts";
import { checkSettings } from "../checkpoint/checks.ts";
import { EXTERNAL_ADDRESS } from "../client-address.ts";
import { encode } from "../common.ts";
import { switchedOn } from "./filters.ts";
import { LOGIN_COOKIES_SETTINGS } from "./login-cookies.ts";
import { shapingSettings } from "./shaping.ts";

/** Four bytes for each character that a policy's body may have. */
const MAX_BODY_BYTES = 65_536;

/** What a route configuration has from its port. */
export interface RouteConfiguration {
  readonly name: string;
  /** Whether any proxy in front is trusted. */
  readonly isBehindProxies: boolean;
}

/** What holds for the whole Gateway is said once, here, or Envoy would build it for each route whenever one changes. */
export function joinVirtualHosts(
  { name, isBehindProxies }: RouteConfiguration,
  hosts: readonly Part[],
  gatewayWide?: GatewayWide,
): Uint8Array {
  const own = encode(RouteConfigurationSchema, {
    name,
    ignorePortInHostMatching: true,
    requestHeadersToAdd: isBehindProxies ? [EXTERNAL_ADDRESS] : [],
    maxDirectResponseBodySizeBytes: MAX_BODY_BYTES,
    typedPerFilterConfig: {
      ...checkSettings([]),
      ...(gatewayWide &&
        switchedOn({
          ...checkSettings(gatewayWide.checks, []),
          ...shapingSettings(gatewayWide),
          ...(gatewayWide.checks.some(isLogin) && LOGIN_COOKIES_SETTINGS),
        })),
    },
  });
  return concat([own, ...hosts]);
}
