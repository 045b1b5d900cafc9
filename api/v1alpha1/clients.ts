// The schema of the parts of a ProxyConfig that say how a Gateway's listeners treat clients: `clientAddress`, `tls`,
// `limits`, `timeouts` and `http`. They reach the proxies by xDS, so changing one restarts no pod. The helpers are in
// schema.ts: a `section` is an object of optional fields, and its last argument maps CEL rules to their messages. Bare
// numbers are bounds: of a value, of a text's length, or of a list's.
import type { TArray, TString } from "@sinclair/typebox";
import { atMostOne, choice, duration, integer, listOf, satisfying, section, text, toggle } from "./schema.ts";

/** Sentences for the descriptions, which say what a change does to open connections. */
const DRAINS = "Changing it drains open connections.";
const DRAINS_HTTP = "Changing it drains open HTTP connections.";
const RECONNECTS = "Changing it replaces the connections to backends.";

function ranges(description: string): TArray<TString> {
  const range = text("An IP address, or a range such as 10.0.0.0/8.", 49);
  const rules = { "isIP(self) || isCIDR(self)": "must be an IP address, or a range such as 10.0.0.0/8" };
  return listOf(description, satisfying(range, rules), 256);
}

export const clientAddress = section(
  "How to find the client's address behind a load balancer. By default, the proxy uses the connection's address and trusts no header.",
  {
    trustedRanges: ranges(
      `The addresses of the HTTP proxies in front of the Gateway. X-Forwarded-For and X-Forwarded-Proto are trusted only on connections from these addresses. The client is the last address in X-Forwarded-For that is not in these ranges. The default is none. ${DRAINS_HTTP}`,
    ),
    trustedHops: integer(
      `How many HTTP proxies are in front of the Gateway. The client is that many addresses from the end of X-Forwarded-For. That header and X-Forwarded-Proto are then trusted on every connection. The default is 0. ${DRAINS_HTTP}`,
      0,
      16,
    ),
    recordForwardedFor: toggle(
      `Keeps X-Forwarded-For as it arrived, for {ReceivedForwardedFor} and {FullForwardedFor} in templates. The default is false. ${DRAINS_HTTP}`,
    ),
    proxyProtocol: section("The PROXY protocol, version 1 or 2, on every listener but UDP.", {
      mode: choice(
        `Whether a connection must begin with a PROXY header. Use Optional while you switch the load balancer over. The default is Off. ${DRAINS}`,
        ["Off", "Optional", "Required"],
      ),
      from: ranges(
        `The addresses of the load balancers. Unless the mode is Off, connections from anywhere else are closed. By default, whoever can connect can claim any address. ${DRAINS}`,
      ),
    }),
  },
  atMostOne("trustedRanges", "trustedHops"),
);

/** The ciphers with forward secrecy that work from TLS 1.0 on. */
export const CBC_CIPHERS = [
  "ECDHE-ECDSA-AES128-SHA",
  "ECDHE-RSA-AES128-SHA",
  "ECDHE-ECDSA-AES256-SHA",
  "ECDHE-RSA-AES256-SHA",
] as const;

/** The ciphers that Envoy offers by default. They need TLS 1.2. */
export const AEAD_CIPHERS = [
  "ECDHE-ECDSA-AES128-GCM-SHA256",
  "ECDHE-RSA-AES128-GCM-SHA256",
  "ECDHE-ECDSA-CHACHA20-POLY1305",
  "ECDHE-RSA-CHACHA20-POLY1305",
  "ECDHE-ECDSA-AES256-GCM-SHA384",
  "ECDHE-RSA-AES256-GCM-SHA384",
] as const;

/** The ciphers without forward secrecy, which are offered only if `ciphers` lists them. */
const RSA_CIPHERS = ["AES128-GCM-SHA256", "AES256-GCM-SHA384", "AES128-SHA", "AES256-SHA"] as const;
/** All that `ciphers` may list. */
export const CIPHERS = [...AEAD_CIPHERS, ...CBC_CIPHERS, ...RSA_CIPHERS];

const DRAINS_TLS = "Changing it drains open TLS connections.";

export const tls = section(
  "TLS towards clients, on the listeners that terminate it.",
  {
    minVersion: choice(`The oldest version. The default is TLSv1.2. ${DRAINS_TLS}`, [
      "TLSv1.0",
      "TLSv1.1",
      "TLSv1.2",
      "TLSv1.3",
    ]),
    maxVersion: choice(
      `The newest version. The default is TLSv1.3. A higher minVersion in another ProxyConfig wins. ${DRAINS_TLS}`,
      ["TLSv1.2", "TLSv1.3"],
    ),
    ciphers: listOf(
      `The ciphers for TLS 1.2 and older, best first. Those of TLS 1.3 are fixed. The default is the ECDHE ones with GCM or CHACHA20, and all ECDHE ones if minVersion is below TLSv1.2. ${DRAINS_TLS}`,
      choice("A cipher, by OpenSSL's name.", CIPHERS),
      CIPHERS.length,
    ),
  },
  {
    "!has(self.minVersion) || !has(self.maxVersion) || self.minVersion != 'TLSv1.3' || self.maxVersion == 'TLSv1.3'":
      "minVersion must not exceed maxVersion",
  },
);

export const limits = section("How much clients and backends may ask of each proxy.", {
  connections: integer(
    `The most open connections to one listener, or to one hostname of a TLSRoute. Further connections are closed. Connections from trustedRanges are counted separately. The default is 0, which leaves only the cap that follows from a proxy's memory. ${DRAINS}`,
    0,
    10_000_000,
  ),
  requestHeadersKiB: integer(
    `The largest size of a request's path and headers together. A larger request gets 431. The default is 128. ${DRAINS_HTTP}`,
    1,
    1024,
  ),
  requestHeaderCount: integer(
    `The most headers in a request. Over HTTP/2, each cookie counts as one. A request with more gets 431. The default is 500. ${DRAINS_HTTP}`,
    10,
    10_000,
  ),
  responseHeadersKiB: integer(
    `The largest size of the headers of a backend's response. If they are larger, the client gets 502 or 503. The default is 256. ${RECONNECTS}`,
    1,
    4096,
  ),
  responseHeaderCount: integer(
    `The most headers in a backend's response. With more, the client gets 502 or 503. The default is 1000. ${RECONNECTS}`,
    10,
    10_000,
  ),
  concurrentStreams: integer(
    `The most requests at once on one HTTP/2 connection. The default is 100. ${DRAINS_HTTP}`,
    1,
    100_000,
  ),
  streamWindowKiB: integer(
    `How much of one HTTP/2 request or response a proxy holds for a peer that is slow. An upload from a client, or a response from a backend, moves at most this much in each round trip. The default is 128. ${DRAINS_HTTP}`,
    64,
    65_536,
  ),
});

export const timeouts = section("How long a proxy waits for clients. Each is a duration such as 30s, or 0s for ever.", {
  handshake: duration(
    `How long to wait for the PROXY header and the first TLS message. The rest of the TLS handshake may take as long again. The default is 15s. ${DRAINS}`,
  ),
  requestHeaders: duration(
    `How long to wait for a request's headers, counted from their first byte. The client then gets 408. The default is 30s. ${DRAINS_HTTP}`,
  ),
  requestIdle: duration(
    `How long to wait for the next byte of a request, a response or a WebSocket, unless a TrafficPolicy says otherwise. The default is 5m. ${DRAINS_HTTP}`,
  ),
  connectionIdle: duration(
    `How long to wait for the next request on an HTTP connection. The default is 1h. ${DRAINS_HTTP}`,
  ),
  connectionAge: duration(
    `The age at which an HTTP connection is closed, once its requests have ended. This makes clients spread over new proxies. The default is 0s. ${DRAINS_HTTP}`,
  ),
  close: duration(
    `How long to wait for a client to read the last bytes of an HTTP connection that is closing, and to close its own end. With 0s, the proxy waits for ever for the client to read, but does not wait for it to close. A client that is still sending may then lose its answer. The default is 10s. ${DRAINS_HTTP}`,
  ),
  tcpIdle: duration(
    "How long to wait for the next byte on a connection of a TCPRoute or a TLSRoute. The default is 1h. Changing it drains nothing, and the new value applies to new connections.",
  ),
});

const upgrade = satisfying(text("A value of the Upgrade header, in any case.", 64, "^[A-Za-z0-9][A-Za-z0-9._/+-]*$"), {
  // Envoy treats CONNECT as an upgrade. After an upgrade to a tunnel, HTTP or TLS, a client could send the backend
  // further requests that no route rule checks.
  "!self.matches('(?i)^(connect|h2|http/|tls/)')":
    "must not be CONNECT, h2c, HTTP or TLS, which would bypass the routes",
});

export const http = section("What to do with unusual HTTP requests.", {
  escapedSlashes: choice(
    "What to do with %2F and %5C in a path. Auto, the default, keeps them, and also applies the checks of the rule that the decoded path would match. Keep keeps them without applying those checks. Reject answers 400. Decode turns them into slashes before anything is matched. Changing it drains open HTTP connections, except between Auto and Keep.",
    ["Auto", "Keep", "Reject", "Decode"],
  ),
  repeatedSlashes: choice(
    `What to do with // in a path. Keep, the default, matches and forwards the path as it is, and also applies the checks of the rule that the merged path would match. Merge makes the slashes one before anything is matched. ${DRAINS_HTTP}`,
    ["Keep", "Merge"],
  ),
  underscoreHeaders: choice(
    `What to do with a request header that has an underscore in its name. Reject answers 400. The default is Drop. ${DRAINS_HTTP}`,
    ["Drop", "Keep", "Reject"],
  ),
  http10: section("HTTP/1.0.", {
    enabled: toggle(
      `Whether HTTP/1.0 requests are served. The default is false, and they then get 426. ${DRAINS_HTTP}`,
    ),
    defaultHost: text(
      `The Host to assume for an HTTP/1.0 request that has none. By default, such a request gets 400. ${DRAINS_HTTP}`,
      253,
      "^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$",
    ),
  }),
  informationalResponses: choice(
    `What to do with a backend's 100, 102 and 103 responses. With Drop, the proxy itself answers Expect: 100-continue. The default is Forward, or Drop if http10 is enabled, since HTTP/1.0 clients cannot read them. ${DRAINS_HTTP}`,
    ["Forward", "Drop"],
  ),
  upgrades: listOf(
    `The protocols, besides WebSocket, to which a request may upgrade, such as SPDY/3.1. Others get 403. The default is none. ${DRAINS_HTTP}`,
    upgrade,
    16,
    0,
  ),
});
