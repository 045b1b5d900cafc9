import { HttpProtocolOptions_HeadersWithUnderscoresAction as Underscores } from "../../../../api/envoy/envoy/config/core/v3/protocol_pb.ts";
import type { FilterSchema } from "../../../../api/envoy/envoy/config/listener/v3/listener_components_pb.ts";
import {
  HttpConnectionManager_PathWithEscapedSlashesAction as EscapedSlashes,
  HttpConnectionManager_ServerHeaderTransformation as ServerHeader,
  HttpConnectionManagerSchema,
} from "../../../../api/envoy/envoy/extensions/filters/network/http_connection_manager/v3/http_connection_manager_pb.ts";
import type { FilterChain, Listener } from "../../../ir/gateway.ts";
import { httpAccessLogs } from "../access-log.ts";
import { addressDetection } from "../client-address.ts";
import { extension, FROM_ADS, type Init, optionalMs } from "../common.ts";
import { http2Limits } from "../flow-control.ts";
import { HTTP_FILTERS } from "./filters.ts";
import { tracingOf } from "./tracing.ts";

/** What a chain has from its port. */
export type ChainSettings = Pick<Listener, "gateway" | "port" | "clients" | "accessLog" | "tracing">;

const ESCAPED_SLASHES = {
  Auto: EscapedSlashes.KEEP_UNCHANGED,
  Keep: EscapedSlashes.KEEP_UNCHANGED,
  Reject: EscapedSlashes.REJECT_REQUEST,
  // Envoy resolves dot segments and merges slashes after this.
  Decode: EscapedSlashes.UNESCAPE_AND_FORWARD,
};

const UNDERSCORES = { Drop: Underscores.DROP_HEADER, Keep: Underscores.ALLOW, Reject: Underscores.REJECT_REQUEST };

/** docs/behaviour.md gives the reason for each of these defaults. */
export function connectionManager(
  statPrefix: string,
  chain: FilterChain,
  { gateway, clients, accessLog, tracing }: ChainSettings,
): Init<typeof FilterSchema> {
  const { escapedSlashes = "Auto", underscoreHeaders = "Drop", requestIdleMs = 300_000, upgrades = [] } = clients;
  const { http10, connectionAgeMs, requestHeadersMs = 30_000 } = clients;
  return extension("envoy.filters.network.http_connection_manager", HttpConnectionManagerSchema, {
    statPrefix,
    routeSpecifier: { case: "rds", value: { routeConfigName: chain.name, configSource: FROM_ADS } },
    httpFilters: HTTP_FILTERS,
    tracing: tracing && tracingOf(gateway, tracing),
    accessLog: accessLog && httpAccessLogs(gateway, accessLog),
    ...addressDetection(clients),
    normalizePath: true,
    mergeSlashes: true,
    pathWithEscapedSlashesAction: ESCAPED_SLASHES[escapedSlashes],
    commonHttpProtocolOptions: {
      headersWithUnderscoresAction: UNDERSCORES[underscoreHeaders],
      maxHeadersCount: clients.maxRequestHeaderCount,
      idleTimeout: optionalMs(clients.connectionIdleMs),
      maxConnectionDuration: optionalMs(connectionAgeMs || undefined),
    },
    // Closes after a response that says so, and not while a request may be on its way.
    http1SafeMaxConnectionDuration: !!connectionAgeMs,
    httpProtocolOptions: {
      // Some HTTP clients offer this upgrade on every request, and Envoy would answer 403.
      ignoreHttp11Upgrade: [{ matchPattern: { case: "prefix", value: "TLS/" } }],
      acceptHttp10: !!http10,
      defaultHostForHttp10: http10?.defaultHost,
    },
    http2ProtocolOptions: http2Limits(clients),
    maxRequestHeadersKb: clients.maxRequestHeadersKiB,
    requestHeadersTimeout: optionalMs(requestHeadersMs),
    serverHeaderTransformation: ServerHeader.PASS_THROUGH,
    streamIdleTimeout: optionalMs(requestIdleMs),
    upgradeConfigs: ["websocket", ...upgrades].map((upgradeType) => ({ upgradeType })),
  });
}
