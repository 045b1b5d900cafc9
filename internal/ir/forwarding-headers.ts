/**
 * The headers in which a proxy tells a backend who the client is and what it asked for. Frameworks believe them, so they
 * are removed unless they come from a trusted proxy. Envoy itself sees to X-Forwarded-For, -Proto and -Client-Cert.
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

/** With `trustedRanges`, how many entries of X-Forwarded-For lose their ports, from its end. */
export const PORTS_STRIPPED = 6;

/** With `trustedRanges`, Envoy reads no X-Forwarded-For that has more entries than this. */
export const MOST_ENTRIES = 20;

/** How many entries such a header is cut down to, from its end. */
export const ENTRIES_KEPT = 8;
