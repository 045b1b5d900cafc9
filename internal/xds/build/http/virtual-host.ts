import { VirtualHostSchema } from "../../../../api/envoy/envoy/config/route/v3/route_components_pb.ts";
import { RouteConfigurationSchema } from "../../../../api/envoy/envoy/config/route/v3/route_pb.ts";
import { withoutDots } from "../../../ir/backend.ts";
import { isLogin } from "../../../ir/checkpoint.ts";
import { withFinalDot } from "../../../ir/host-header.ts";
import type { VirtualHost } from "../../../ir/http.ts";
import { embed, type Part } from "../../wire.ts";
import { encode } from "../common.ts";
import { CEDED_SETTINGS } from "./ceded.ts";
import { authSettings, LISTENER_AUTH } from "./external-auth.ts";
import { switchedOn } from "./filters.ts";
import { INVALID_HOST_ROUTE } from "./invalid-host.ts";
import { LOGIN_COOKIES_SETTINGS } from "./login-cookies.ts";
import { encodeRules } from "./route.ts";

/** Gives a route configuration that holds this one host and nothing else, ready to be joined to the others. */
export function encodeVirtualHost({ hostname, auth, ceded, getsLoginCookies, rules, ...setting }: VirtualHost): Part {
  const { field } = VirtualHostSchema;
  // For a login on the whole Gateway, the route configuration hides the cookies.
  const hidesCookies = getsLoginCookies && !setting.gatewayWide?.checks.some(isLogin);
  const settings = switchedOn({
    ...(ceded && CEDED_SETTINGS),
    ...(hidesCookies && LOGIN_COOKIES_SETTINGS),
    ...authSettings(LISTENER_AUTH, auth),
  });
  const host = [
    embed(field.name, [withoutDots(hostname)]),
    ...withFinalDot(hostname).map((domain) => embed(field.domains, [domain])),
    ...(auth || ceded || hidesCookies ? [encode(VirtualHostSchema, { typedPerFilterConfig: settings })] : []),
    ...(hostname.startsWith("*") ? [INVALID_HOST_ROUTE] : []),
    ...encodeRules(rules, setting),
  ];
  return embed(RouteConfigurationSchema.field.virtualHosts, host);
}
