// Encodes scoped RDS, by which a filter chain picks a shard of its route configuration for each request (xds/shards.ts).
// Before routing, a header is set to the shard's number. That is the key of a *scope*, an SRDS resource that names a
// route configuration. The scopes do not depend on the hosts, so a change to a route is one RDS update.
import { HeaderValueOption_HeaderAppendAction as AppendAction } from "../../../../api/envoy/envoy/config/core/v3/base_pb.ts";
import { ScopedRouteConfigurationSchema } from "../../../../api/envoy/envoy/config/route/v3/scoped_route_pb.ts";
import type { ScopedRoutesSchema } from "../../../../api/envoy/envoy/extensions/filters/network/http_connection_manager/v3/http_connection_manager_pb.ts";
import { HeaderMutationSchema } from "../../../../api/envoy/envoy/extensions/http/early_header_mutation/header_mutation/v3/header_mutation_pb.ts";
import { SHARD_EXPRESSION } from "../../shards.ts";
import { encode, extension, FROM_ADS, type Init, typedExtension } from "../common.ts";

/**
 * Holds the shard's number until the request is forwarded, since a filter may have the route matched again. With this
 * prefix, Envoy lets no ExternalAuth server change it.
 */
export const SHARD_HEADER = "x-envoy-postern-shard";

/** The early header mutation that sets `SHARD_HEADER`, in place of any that the client sent. */
export const SET_SHARD_HEADER = typedExtension(
  extension("envoy.http.early_header_mutation.header_mutation", HeaderMutationSchema, {
    mutations: [
      {
        action: {
          case: "append",
          value: {
            header: { key: SHARD_HEADER, value: `%CEL(${SHARD_EXPRESSION})%` },
            appendAction: AppendAction.OVERWRITE_IF_EXISTS_OR_ADD,
          },
        },
      },
    ],
  }),
);

const SCOPES_PREFIX = `xdstp://postern/${ScopedRouteConfigurationSchema.typeName}/`;

/**
 * Returns the SRDS name of one scope of a route configuration. With the key `*`, it is the glob by which a filter chain
 * subscribes to all of them. Without a glob, all chains would share one subscription, and a new chain would not wait
 * for its routes. Hex keeps the `/` and `*` of a route configuration's name out of the URL.
 */
export function scopeName(routeConfiguration: string, key: string): string {
  return `${SCOPES_PREFIX}${Buffer.from(routeConfiguration).toString("hex")}/${key}`;
}

/** Returns the route configuration that a `scopeName` belongs to. */
export function routeConfigurationOfScope(name: string): string {
  return Buffer.from(name.slice(SCOPES_PREFIX.length, name.lastIndexOf("/")), "hex").toString();
}

/** Returns the route specifier of a connection manager that has `SET_SHARD_HEADER`. */
export function scopedRoutes(routeConfiguration: string): Init<typeof ScopedRoutesSchema> {
  const extractor = { name: SHARD_HEADER, extractType: { case: "index", value: 0 } } as const;
  return {
    name: routeConfiguration,
    scopeKeyBuilder: { fragments: [{ type: { case: "headerValueExtractor", value: extractor } }] },
    rdsConfigSource: FROM_ADS,
    configSpecifier: {
      case: "scopedRds",
      value: { scopedRdsConfigSource: FROM_ADS, srdsResourcesLocator: scopeName(routeConfiguration, "*") },
    },
  };
}

/** Encodes the scope that gives the requests with this key to the RDS resource `routesName`. */
export function encodeScope(name: string, key: string, routesName: string): Uint8Array {
  return encode(ScopedRouteConfigurationSchema, {
    name,
    routeConfigurationName: routesName,
    key: { fragments: [{ type: { case: "stringKey", value: key } }] },
  });
}
