// The parts of a ProxyConfig that say how its listeners treat clients. They travel by xDS, so none restarts a pod.
import type { TArray, TString } from "@sinclair/typebox";
import { atMostOne, choice, duration, integer, listOf, satisfying, section, text, toggle } from "./schema.ts";

const DRAINS = "Changing it drains open connections.";
const DRAINS_HTTP = "Changing it drains open HTTP connections.";

function ranges(description: string): TArray<TString> {
  const range = text("An IP address, or a range such as 10.0.0.0/8.", 49);
  const rules = { "isIP(self) || isCIDR(self)": "must be an IP address, or a range such as 10.0.0.0/8" };
  return listOf(description, satisfying(range, rules), 256);
}

export const clientAddress = section(
  "How to find the client's address behind a load balancer. By default it is that of the connection, and no header is believed.",
  {
    trustedRanges: ranges(
      `The HTTP proxies in front. X-Forwarded-For and X-Forwarded-Proto are believed only on connections from them, and the client is the last address in X-Forwarded-For that is not theirs. The default is none. ${DRAINS_HTTP}`,
    ),
    trustedHops: integer(
      `How many HTTP proxies are in front. The client is that many addresses from the end of X-Forwarded-For, and X-Forwarded-Proto is believed, whoever connects. The default is 0. ${DRAINS_HTTP}`,
      0,
      16,
    ),
    proxyProtocol: section("The PROXY protocol, version 1 or 2, on every listener but UDP.", {
      mode: choice(
        `Whether a connection must begin with its header. Optional is for the time of a switch. The default is Off. ${DRAINS}`,
        ["Off", "Optional", "Required"],
      ),
      from: ranges(
        `The load balancers. Unless the mode is Off, connections from anywhere else are closed. By default, whoever can connect can claim any address. ${DRAINS}`,
      ),
    }),
  },
  atMostOne("trustedRanges", "trustedHops"),
);

/** These work from TLS 1.0 on. */
export const CBC_CIPHERS = [
  "ECDHE-ECDSA-AES128-SHA",
  "ECDHE-RSA-AES128-SHA",
  "ECDHE-ECDSA-AES256-SHA",
  "ECDHE-RSA-AES256-SHA",
] as const;

/** Envoy's default. */
export const AEAD_CIPHERS = [
  "ECDHE-ECDSA-AES128-GCM-SHA256",
  "ECDHE-RSA-AES128-GCM-SHA256",
  "ECDHE-ECDSA-CHACHA20-POLY1305",
  "ECDHE-RSA-CHACHA20-POLY1305",
  "ECDHE-ECDSA-AES256-GCM-SHA384",
  "ECDHE-RSA-AES256-GCM-SHA384",
] as const;

const RSA_CIPHERS = ["AES128-GCM-SHA256", "AES256-GCM-SHA384", "AES128-SHA", "AES256-SHA"] as const;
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

export const limits = section("How much clients may ask of each proxy.", {
  connections: integer(
    `The most open connections to one listener, or to one hostname of a TLSRoute. Further ones are closed. Those from trustedRanges are counted apart. The default is 0, which leaves only the cap that follows from a proxy's memory. ${DRAINS}`,
    0,
    10_000_000,
  ),
  requestHeadersKiB: integer(
    `The most that a request's path and headers may hold. More gets 431. The default is 60. ${DRAINS_HTTP}`,
    1,
    1024,
  ),
  requestHeaderCount: integer(
    `The most headers in a request. More get 431. The default is 100. ${DRAINS_HTTP}`,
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
    `For the PROXY header and TLS's first message, and again for the rest of TLS's handshake. The default is 15s. ${DRAINS}`,
  ),
  requestHeaders: duration(
    `For a request's headers, from their first byte. The client then gets 408. The default is 30s. ${DRAINS_HTTP}`,
  ),
  requestIdle: duration(
    `For the next byte of a request, a response or a WebSocket, unless a TrafficPolicy says otherwise. The default is 5m. ${DRAINS_HTTP}`,
  ),
  connectionIdle: duration(`For the next request on an HTTP connection. The default is 1h. ${DRAINS_HTTP}`),
  connectionAge: duration(
    `Until an HTTP connection is closed, once its requests have ended, so that clients spread over new proxies. The default is 0s. ${DRAINS_HTTP}`,
  ),
  tcpIdle: duration(
    "For the next byte on a connection of a TCPRoute or a TLSRoute. The default is 1h. Changing it drains nothing, and holds for new connections.",
  ),
});

const upgrade = satisfying(text("A value of the Upgrade header, in any case.", 64, "^[A-Za-z0-9][A-Za-z0-9._/+-]*$"), {
  // Envoy takes CONNECT for an upgrade, and a tunnel of HTTP would carry requests past every rule.
  "!self.matches('(?i)^(connect|h2|http/|tls/)')":
    "must not be CONNECT, h2c, HTTP or TLS, which would bypass the routes",
});

export const http = section("What to do with unusual HTTP requests.", {
  escapedSlashes: choice(
    "For %2F and %5C in a path. Auto, the default, keeps them, and also applies the checks of the rule that the decoded path would meet. Keep does not apply those. Reject answers 400. Decode turns them into slashes before anything is matched. Changing it drains open HTTP connections, except between Auto and Keep.",
    ["Auto", "Keep", "Reject", "Decode"],
  ),
  underscoreHeaders: choice(
    `For a request header with an underscore in its name. Reject answers 400. The default is Drop. ${DRAINS_HTTP}`,
    ["Drop", "Keep", "Reject"],
  ),
  http10: section("HTTP/1.0.", {
    enabled: toggle(`Whether it is served. The default is false, which answers 426. ${DRAINS_HTTP}`),
    defaultHost: text(
      `The Host of such a request that has none. By default it gets 400. ${DRAINS_HTTP}`,
      253,
      "^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$",
    ),
  }),
  upgrades: listOf(
    `The protocols, besides WebSocket, to which a request may upgrade, such as SPDY/3.1. Others get 403. The default is none. ${DRAINS_HTTP}`,
    upgrade,
    16,
    0,
  ),
});
