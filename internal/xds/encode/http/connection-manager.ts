// Encodes the HTTP connection manager for one filter chain of a Gateway's listener, from the Gateway's client settings.
// It holds only the names of its routes (RDS) and of Postern's HTTP filters (ECDS), so a change to those drains no
// connection. A client setting that has a default is read from its `.value`.
import { HttpProtocolOptions_HeadersWithUnderscoresAction as Underscores } from "../../../../api/envoy/envoy/config/core/v3/protocol_pb.ts";
import {
  HttpConnectionManager_PathWithEscapedSlashesAction as EscapedSlashes,
  HttpConnectionManager_ServerHeaderTransformation as ServerHeader,
  HttpConnectionManagerSchema,
} from "../../../../api/envoy/envoy/extensions/filters/network/http_connection_manager/v3/http_connection_manager_pb.ts";
import type { FilterChain, Listener } from "../../../ir/gateway.ts";
import { routesNameOf } from "../../shards.ts";
import { httpAccessLogs } from "../access-log.ts";
import { addressDetection } from "../client-address.ts";
import { type Extension, extension, FROM_ADS, optionalMs } from "../common.ts";
import { http2Limits } from "../flow-control.ts";
import { liveTrafficLogger } from "../live-traffic.ts";
import { clientCertificateForwarding } from "./client-certificate.ts";
import { HTTP_FILTERS } from "./filters.ts";
import { localReplyCounter } from "./local-replies.ts";
import { HTTP1_OPTIONS, REQUEST_ID_OPTIONS } from "./message-options.ts";
import { FROM_STAND_IN } from "../access/unavailable-status.ts";
import { UNREACHABLE_REPLY } from "./unreachable-status.ts";
import { OUTGREW_BUFFER_REPLY } from "./retry.ts";
import { scopedRoutes, SET_SHARD_HEADER } from "./scoped-routes.ts";
import { tracingConfig } from "./tracing.ts";

/** The settings that a filter chain has from its port. */
export interface ChainSettings extends Pick<Listener, "gateway" | "port" | "clients" | "accessLog" | "tracing"> {
  /** The RDS names of the chains that pick a shard of their routes for each request, by scoped RDS. */
  readonly scopedChains?: readonly string[];
}

const ESCAPED_SLASHES = {
  Auto: EscapedSlashes.KEEP_UNCHANGED,
  Keep: EscapedSlashes.KEEP_UNCHANGED,
  Reject: EscapedSlashes.REJECT_REQUEST,
  // Envoy resolves dot segments and merges slashes after this.
  Decode: EscapedSlashes.UNESCAPE_AND_FORWARD,
};

const UNDERSCORES = { Drop: Underscores.DROP_HEADER, Keep: Underscores.ALLOW, Reject: Underscores.REJECT_REQUEST };

/** Returns the network filter. docs/behaviour.md gives the reason for each choice that differs from Envoy's default. */
export function connectionManager(
  statPrefix: string,
  chain: FilterChain,
  { gateway, port, clients, accessLog, tracing, scopedChains }: ChainSettings,
): Extension {
  const { escapedSlashes, underscoreHeaders, upgrades = [], http10 } = clients;
  const { connectionAgeMs, requestHeadersMs, requestIdleMs, closeMs } = clients;
  const routesName = routesNameOf(chain.routes ?? chain.name);
  const isScoped = !!scopedChains?.includes(routesName);
  const { earlyHeaderMutationExtensions: earlyMutations = [], ...detection } = addressDetection(clients);
  return extension("envoy.filters.network.http_connection_manager", HttpConnectionManagerSchema, {
    statPrefix,
    routeSpecifier: isScoped
      ? { case: "scopedRoutes", value: scopedRoutes(routesName) }
      : { case: "rds", value: { routeConfigName: routesName, configSource: FROM_ADS } },
    httpFilters: HTTP_FILTERS,
    tracing: tracing && tracingConfig(gateway, tracing),
    accessLog: [
      ...(accessLog ? httpAccessLogs(gateway, accessLog) : []),
      localReplyCounter(gateway),
      liveTrafficLogger(port),
    ],
    ...detection,
    earlyHeaderMutationExtensions: isScoped ? [...earlyMutations, SET_SHARD_HEADER] : earlyMutations,
    ...clientCertificateForwarding(chain.tls?.clientValidation),
    // Some servers refuse a `:scheme` that is not their connection's. X-Forwarded-Proto keeps the client's.
    schemeHeaderTransformation: { matchUpstream: true },
    ...REQUEST_ID_OPTIONS,
    // Leaves `Expect: 100-continue` to the backend, and passes on its 100, 102 or 103.
    proxy100Continue: !clients.dropsInformational,
    normalizePath: true,
    mergeSlashes: clients.repeatedSlashes.value === "Merge",
    pathWithEscapedSlashesAction: ESCAPED_SLASHES[escapedSlashes.value],
    commonHttpProtocolOptions: {
      headersWithUnderscoresAction: UNDERSCORES[underscoreHeaders.value],
      maxHeadersCount: clients.maxRequestHeaderCount.value,
      idleTimeout: optionalMs(clients.connectionIdleMs),
      // An age of 0 means no limit.
      maxConnectionDuration: optionalMs(connectionAgeMs || undefined),
    },
    // An HTTP/1.1 connection that is too old then closes after a response with `Connection: close`, and not while a
    // request may be on its way.
    http1SafeMaxConnectionDuration: !!connectionAgeMs,
    httpProtocolOptions: {
      ...HTTP1_OPTIONS,
      // Some HTTP clients offer this upgrade on every request, and Envoy would answer 403.
      ignoreHttp11Upgrade: [{ matchPattern: { case: "prefix", value: "TLS/" } }],
      acceptHttp10: !!http10,
      defaultHostForHttp10: http10?.defaultHost,
    },
    http2ProtocolOptions: http2Limits(clients),
    localReplyConfig: { mappers: [OUTGREW_BUFFER_REPLY, UNREACHABLE_REPLY, FROM_STAND_IN] },
    // When this passes with no progress, Envoy drops what the client has not taken. With 0, Envoy would wait for ever
    // for a client that never reads. It would also reset a client that is still uploading, before that client has read
    // its 413.
    delayedCloseTimeout: optionalMs(closeMs.value),
    maxRequestHeadersKb: clients.maxRequestHeadersKiB.value,
    requestHeadersTimeout: optionalMs(requestHeadersMs.value),
    serverHeaderTransformation: ServerHeader.PASS_THROUGH,
    streamIdleTimeout: optionalMs(requestIdleMs.value),
    upgradeConfigs: ["websocket", ...upgrades].map((upgradeType) => ({ upgradeType })),
  });
}
