// Translates the part of a Gateway's ProxyConfig that says how its listeners treat clients, and fills in the defaults.
// Nothing here can fail, since the schema has already refused every bad value.
import { AEAD_CIPHERS, CBC_CIPHERS } from "../../../api/v1alpha1/clients.ts";
import type { ProxyConfigSpec } from "../../../api/v1alpha1/proxy-config.ts";
import { onceEach } from "../../collection/once-each.ts";
import type { ClientSettings, TlsParameters } from "../../ir/clients.ts";
import { DEFAULTS, orDefault } from "../defaults.ts";
import { addressRanges } from "../values/address-ranges.ts";
import { timeoutMs } from "../values/duration.ts";

/** Returns the client settings for all of a Gateway's listeners. It is memoized by the identity of `config`. */
export const translateClientSettings = onceEach((config: ProxyConfigSpec): ClientSettings => {
  const { clientAddress, tls, limits, timeouts, http } = config;
  const { trustedRanges, trustedHops, proxyProtocol: { mode = "Off", from } = {} } = clientAddress ?? {};
  // Envoy would send 1xx responses to HTTP/1.0 clients too, which take the first response for the final one. So they
  // are dropped by default where HTTP/1.0 is enabled.
  const informational = http?.informationalResponses ?? (http?.http10?.enabled ? "Drop" : "Forward");
  return {
    trustedRanges: trustedRanges && addressRanges(trustedRanges),
    trustedHops: trustedHops || undefined,
    recordsForwardedFor: clientAddress?.recordForwardedFor || undefined,
    proxyProtocol: mode === "Off" ? undefined : { optional: mode === "Optional", from: from && addressRanges(from) },
    tls: tls && tlsParameters(tls),
    maxConnections: limits?.connections || undefined,
    maxRequestHeadersKiB: orDefault(limits?.requestHeadersKiB, DEFAULTS.maxRequestHeadersKiB),
    maxRequestHeaderCount: orDefault(limits?.requestHeaderCount, DEFAULTS.maxRequestHeaderCount),
    maxConcurrentStreams: limits?.concurrentStreams,
    streamWindowKiB: limits?.streamWindowKiB,
    handshakeMs: timeoutMs(timeouts?.handshake),
    requestHeadersMs: orDefault(timeoutMs(timeouts?.requestHeaders), DEFAULTS.requestHeadersMs),
    requestIdleMs: orDefault(timeoutMs(timeouts?.requestIdle), DEFAULTS.requestIdleMs),
    connectionIdleMs: timeoutMs(timeouts?.connectionIdle),
    connectionAgeMs: timeoutMs(timeouts?.connectionAge),
    closeMs: orDefault(timeoutMs(timeouts?.close), DEFAULTS.closeMs),
    repeatedSlashes: orDefault(http?.repeatedSlashes, DEFAULTS.repeatedSlashes),
    escapedSlashes: orDefault(http?.escapedSlashes, DEFAULTS.escapedSlashes),
    underscoreHeaders: orDefault(http?.underscoreHeaders, DEFAULTS.underscoreHeaders),
    http10: http?.http10?.enabled ? { defaultHost: http.http10.defaultHost } : undefined,
    dropsInformational: informational === "Drop" || undefined,
    // WebSocket upgrades are always allowed, so this lists only the others.
    upgrades: http?.upgrades && distinctNames(http.upgrades).filter((name) => name !== "websocket"),
  };
});

/** Returns the names in lower case, sorted and each once. It is for lists in which case and order mean nothing. */
export function distinctNames(names: readonly string[] = []): string[] {
  return [...new Set(names.map((name) => name.toLowerCase()))].sort();
}

function tlsParameters(tls: NonNullable<ProxyConfigSpec["tls"]>): TlsParameters {
  const { minVersion = "TLSv1.2", maxVersion = "TLSv1.3" } = tls;
  // TLS 1.0 and 1.1 have no AEAD ciphers, so they need the CBC ones. The versions' names sort as text.
  const defaultCiphers = minVersion < "TLSv1.2" ? [...AEAD_CIPHERS, ...CBC_CIPHERS] : [...AEAD_CIPHERS];
  return {
    minVersion,
    // The two versions may come from different ProxyConfigs, so the schema cannot keep them in order.
    maxVersion: minVersion > maxVersion ? minVersion : maxVersion,
    ciphers: tls.ciphers ?? defaultCiphers,
  };
}
