import type { RetryPolicySchema, RouteSchema } from "../../../api/envoy/envoy/config/route/v3/route_components_pb.ts";
import { RouteConfigurationSchema } from "../../../api/envoy/envoy/config/route/v3/route_pb.ts";
import { PreviousHostsPredicateSchema } from "../../../api/envoy/envoy/extensions/retry/host/previous_hosts/v3/previous_hosts_pb.ts";
import type { HttpRule, VirtualHost } from "../../ir/http.ts";
import { encode, extension, type Init } from "./common.ts";
import { routeAction } from "./forward.ts";
import { headerFields } from "./header-modifier.ts";
import { routeMatch } from "./matches.ts";
import { redirectAction } from "./redirect.ts";

/** Tries another pod in just those cases where the first cannot have seen the request, which is safe for any method. */
const RETRY_UNSENT: Init<typeof RetryPolicySchema> = {
  retryOn: "connect-failure,refused-stream,reset-before-request",
  numRetries: 2,
  retryHostPredicate: [extension("envoy.retry_host_predicates.previous_hosts", PreviousHostsPredicateSchema, {})],
  hostSelectionRetryMaxAttempts: 5n,
};

/** Gives a route configuration that holds this one host and nothing else, ready to be joined to the others. */
export function encodeVirtualHost({ hostname, ruleMetrics, rules }: VirtualHost): Uint8Array {
  // The name is part of the names of stats, where a dot separates.
  const name = hostname.replaceAll(".", "_");
  return encode(RouteConfigurationSchema, {
    virtualHosts: [
      { name, domains: [hostname], routes: rules.map((rule) => route(rule, ruleMetrics)), retryPolicy: RETRY_UNSENT },
    ],
  });
}

/** Protobuf messages merge when their bytes are concatenated, so a host that has not changed is not encoded again. */
export function joinVirtualHosts(name: string, hosts: readonly Uint8Array[]): Uint8Array {
  return Buffer.concat([encode(RouteConfigurationSchema, { name, ignorePortInHostMatching: true }), ...hosts]);
}

function route(rule: HttpRule, hasMetrics: boolean): Init<typeof RouteSchema> {
  const { kind, object, section } = rule.origin;
  const name = `${kind}/${object}/${section}`;
  return {
    name,
    statPrefix: hasMetrics ? name : undefined,
    match: routeMatch(rule.match),
    action: actionOf(rule),
    ...headerFields(rule.requestHeaders, rule.responseHeaders),
  };
}

function actionOf({ action, match }: HttpRule): Init<typeof RouteSchema>["action"] {
  switch (action.type) {
    case "forward":
      return { case: "route", value: routeAction(action, match) };
    case "redirect":
      return { case: "redirect", value: redirectAction(action, match) };
    case "respond":
      return { case: "directResponse", value: { status: action.status } };
  }
}
