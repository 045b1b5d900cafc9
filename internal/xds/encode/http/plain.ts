// A bare HTTP connection manager and a fixed route, for the listeners that Postern adds for its own use, such as a
// pod's readiness check and the listeners inside Envoy. None of a Gateway's settings applies to those.
import type { RouteSchema } from "../../../../api/envoy/envoy/config/route/v3/route_components_pb.ts";
import { RouterSchema } from "../../../../api/envoy/envoy/extensions/filters/http/router/v3/router_pb.ts";
import { HttpConnectionManagerSchema } from "../../../../api/envoy/envoy/extensions/filters/network/http_connection_manager/v3/http_connection_manager_pb.ts";
import { type Extension, extension, type Init } from "../common.ts";

/** Makes a connection manager with the given settings, and adds the router after its filters. */
export function plainConnectionManager({
  httpFilters = [],
  ...settings
}: Exclude<Init<typeof HttpConnectionManagerSchema>, { $typeName: string }>): Extension {
  return extension("envoy.filters.network.http_connection_manager", HttpConnectionManagerSchema, {
    ...settings,
    httpFilters: [...httpFilters, extension("envoy.filters.http.router", RouterSchema, {})],
  });
}

/** Makes a route that gives every request the same status. */
export function fixedRoute(status: number): Init<typeof RouteSchema> {
  return {
    match: { pathSpecifier: { case: "prefix", value: "/" } },
    action: { case: "directResponse", value: { status } },
  };
}
