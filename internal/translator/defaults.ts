// The defaults of the settings for clients, requests and backends. The translator writes them into the IR, where the
// encoder and `postern explain` read them, so each is changed here alone. docs/behaviour.md gives the reasons for them.
// Each default is one constant object, which all the routes and backends that use it share.
import type { Algorithm } from "../ir/backend.ts";
import type { EscapedSlashes, RepeatedSlashes, UnderscoreHeaders } from "../ir/clients.ts";
import type { Defaulted } from "../ir/defaulted.ts";
import type { Retry } from "../ir/http.ts";

const SECOND = 1000;
const MINUTE = 60 * SECOND;

/** Each default, marked with `isDefault` so that later code can tell it from a value that a user set. */
export const DEFAULTS = {
  // How listeners treat clients.
  /** The limit on the size of a request's headers. A Kerberos ticket alone can take 64 KiB. */
  maxRequestHeadersKiB: byDefault(128),
  /** The limit on the number of headers. Over HTTP/2 each cookie is one, and a browser keeps 180 for a site. */
  maxRequestHeaderCount: byDefault(500),
  requestHeadersMs: byDefault(30 * SECOND),
  requestIdleMs: byDefault(5 * MINUTE),
  tcpIdleMs: byDefault(60 * MINUTE),
  closeMs: byDefault(10 * SECOND),
  repeatedSlashes: byDefault<RepeatedSlashes>("Keep"),
  escapedSlashes: byDefault<EscapedSlashes>("Auto"),
  underscoreHeaders: byDefault<UnderscoreHeaders>("Drop"),

  // How requests reach backends.
  /** With no status codes, only a request that no backend received is retried, which is safe for any method. */
  retry: byDefault<Retry>({ attempts: 2, codes: [] }),
  connectMs: byDefault(5 * SECOND),
  /**
   * How long an idle connection to a backend is kept. It is below the 5 s of Node's HTTP server, so that a backend does
   * not close a connection just as Envoy reuses it.
   */
  keepAliveMs: byDefault(4 * SECOND),
  algorithm: byDefault<Algorithm>("LeastRequest"),
  /** UDP has no requests for LeastRequest to count. */
  udpAlgorithm: byDefault<Algorithm>("RoundRobin"),
};

/** Returns the value that an object sets, or the default if it sets none. */
export function orDefault<T>(configured: T | undefined, fallback: Defaulted<T>): Defaulted<T> {
  return configured === undefined ? fallback : { value: configured, isDefault: false };
}

function byDefault<T>(value: T): Defaulted<T> {
  return { value, isDefault: true };
}
