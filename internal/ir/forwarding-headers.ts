// What a proxy does with the headers that describe a client, such as X-Forwarded-For. The encoder configures Envoy with
// these constants and `postern explain` predicts the result with them, so the two agree.
/**
 * The headers in which a proxy tells a backend who the client is and what it asked for. Web frameworks trust them, so
 * they are removed unless they come from a trusted HTTP proxy in front of the Gateway. Envoy itself handles
 * X-Forwarded-For, -Proto and -Client-Cert.
 */
export const FORWARDING_HEADERS: readonly string[] = [
  // The client's address.
  "forwarded",
  "forwarded-for",
  "x-forwarded",
  "x-original-forwarded-for",
  "x-real-ip",
  "x-client-ip",
  "x-cluster-client-ip",
  "client-ip",
  "true-client-ip",
  "cf-connecting-ip",
  "fastly-client-ip",
  // The host and the port.
  "x-forwarded-host",
  "x-forwarded-server",
  "x-forwarded-port",
  "x-original-host",
  // The scheme.
  "x-forwarded-scheme",
  "x-forwarded-protocol",
  "x-forwarded-ssl",
  "x-url-scheme",
  "front-end-https",
  // The method and the path.
  "x-forwarded-method",
  "x-forwarded-prefix",
  "x-forwarded-path",
  "x-forwarded-uri",
  "x-original-uri",
  "x-original-url",
  "x-rewrite-url",
];

/**
 * If a ProxyConfig has `trustedRanges`, the proxy strips the port (as in 10.0.0.1:4321) from this many entries at the
 * end of X-Forwarded-For.
 */
export const PORTS_STRIPPED = 6;

/** With `trustedRanges`, Envoy reads no X-Forwarded-For that has more entries than this. */
export const MOST_ENTRIES = 20;

/**
 * An X-Forwarded-For with more than `MOST_ENTRIES` is cut to its last entries, this many. Otherwise a client could hide
 * its address by sending a header that is too long for Envoy to read.
 */
export const ENTRIES_KEPT = 8;
