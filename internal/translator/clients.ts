// From a Gateway's settings to how its listeners treat clients. The schema has refused every bad value already.
import { AEAD_CIPHERS, CBC_CIPHERS } from "../../api/v1alpha1/clients.ts";
import type { ProxyConfigSpec } from "../../api/v1alpha1/proxy-config.ts";
import type { Clients, TlsParameters } from "../ir/clients.ts";
import { addressRanges } from "./address-ranges.ts";
import { timeoutMs } from "./duration.ts";

export function clientsOf({ clientAddress, tls, limits, timeouts, http }: ProxyConfigSpec): Clients {
  const { trustedRanges, trustedHops, proxyProtocol: { mode = "Off", from } = {} } = clientAddress ?? {};
  return {
    trustedRanges: trustedRanges && addressRanges(trustedRanges),
    trustedHops: trustedHops || undefined,
    proxyProtocol: mode === "Off" ? undefined : { optional: mode === "Optional", from: from && addressRanges(from) },
    tls: tls && tlsParameters(tls),
    maxConnections: limits?.connections || undefined,
    maxRequestHeadersKiB: limits?.requestHeadersKiB,
    maxRequestHeaderCount: limits?.requestHeaderCount,
    maxConcurrentStreams: limits?.concurrentStreams,
    streamWindowKiB: limits?.streamWindowKiB,
    handshakeMs: timeoutMs(timeouts?.handshake),
    requestHeadersMs: timeoutMs(timeouts?.requestHeaders),
    requestIdleMs: timeoutMs(timeouts?.requestIdle),
    connectionIdleMs: timeoutMs(timeouts?.connectionIdle),
    connectionAgeMs: timeoutMs(timeouts?.connectionAge),
    escapedSlashes: http?.escapedSlashes,
    underscoreHeaders: http?.underscoreHeaders,
    http10: http?.http10?.enabled ? { defaultHost: http.http10.defaultHost } : undefined,
    upgrades: http?.upgrades && distinctNames(http.upgrades).filter((name) => name !== "websocket"),
  };
}

/** For names whose case and order mean nothing. */
export function distinctNames(names: readonly string[] = []): string[] {
  return [...new Set(names.map((name) => name.toLowerCase()))].sort();
}

function tlsParameters(tls: NonNullable<ProxyConfigSpec["tls"]>): TlsParameters {
  const { minVersion = "TLSv1.2", maxVersion = "TLSv1.3" } = tls;
  const { ciphers = [...AEAD_CIPHERS, ...(minVersion < "TLSv1.2" ? CBC_CIPHERS : [])] } = tls;
  // The two versions may come from different ProxyConfigs.
  return { minVersion, maxVersion: minVersion > maxVersion ? minVersion : maxVersion, ciphers };
}
