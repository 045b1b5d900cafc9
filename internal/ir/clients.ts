// The IR of the ProxyConfig settings that apply to a whole listener: how it treats clients, and what it logs.
// translator/gateway makes these, and xds/encode turns them into Envoy's listeners and HTTP connection managers.
import type { LogField } from "../../api/v1alpha1/access-log.ts";
import type { Defaulted } from "./defaulted.ts";

/**
 * How a Gateway's listeners treat clients. A timeout of 0 means no limit. A `Defaulted` field always has a value, and
 * says whether that is the default.
 */
export interface ClientSettings {
  /** The addresses of the HTTP proxies in front of the Gateway, whose X-Forwarded-For is trusted. */
  readonly trustedRanges?: readonly AddressRange[];
  /** How many HTTP proxies in front of the Gateway add to X-Forwarded-For. It is the alternative to `trustedRanges`. */
  readonly trustedHops?: number;
  /** X-Forwarded-For is kept as it arrived, for templates. */
  readonly recordsForwardedFor?: boolean;
  /** Set if connections begin with the PROXY protocol. `from` limits the addresses that may send it. */
  readonly proxyProtocol?: { readonly optional: boolean; readonly from?: readonly AddressRange[] };
  readonly tls?: TlsParameters;
  readonly maxConnections?: number;
  readonly maxRequestHeadersKiB: Defaulted<number>;
  readonly maxRequestHeaderCount: Defaulted<number>;
  /** The most HTTP/2 streams on one connection. */
  readonly maxConcurrentStreams?: number;
  /** The flow-control window of each HTTP/2 stream. */
  readonly streamWindowKiB?: number;
  /** How long a client may take over the PROXY protocol and the TLS handshake. */
  readonly handshakeMs?: number;
  /** How long a client may take to send a request's headers. */
  readonly requestHeadersMs: Defaulted<number>;
  /** How long a request may pass no data, unless its rule has an `idleMs`. */
  readonly requestIdleMs: Defaulted<number>;
  /** How long a connection may have no request. */
  readonly connectionIdleMs?: number;
  /** The age at which a connection is asked to close. */
  readonly connectionAgeMs?: number;
  /** How long a closing connection waits for the client to take more of the last response. */
  readonly closeMs: Defaulted<number>;
  readonly repeatedSlashes: Defaulted<RepeatedSlashes>;
  readonly escapedSlashes: Defaulted<EscapedSlashes>;
  readonly underscoreHeaders: Defaulted<UnderscoreHeaders>;
  /** Set if HTTP/1.0 is accepted. `defaultHost` is for its requests without a Host. */
  readonly http10?: { readonly defaultHost?: string };
  /** The proxy answers `Expect: 100-continue` itself, and passes on no 1xx response. */
  readonly dropsInformational?: boolean;
  /** The protocols that a request may upgrade to besides WebSocket, in lower case and each once. */
  readonly upgrades?: readonly string[];
}

/** What a listener does with `//` in a path. */
export type RepeatedSlashes = "Keep" | "Merge";

/**
 * What a listener does with `%2F` and `%5C` in a path. `Auto` keeps them, and also applies the access checks of the
 * rule that the decoded path would match.
 */
export type EscapedSlashes = "Auto" | "Keep" | "Reject" | "Decode";

/** What a listener does with a request header whose name has an underscore. */
export type UnderscoreHeaders = "Drop" | "Keep" | "Reject";

/** The address given to a client whose entry in X-Forwarded-For is not an address. No allow list admits it. */
export const UNKNOWN_CLIENT = "::";

/** A CIDR range. The address has no bits set past the prefix length. */
export interface AddressRange {
  readonly address: string;
  readonly length: number;
}

export type TlsVersion = "TLSv1.0" | "TLSv1.1" | "TLSv1.2" | "TLSv1.3";

/** The versions and ciphers of TLS that listeners offer to clients. */
export interface TlsParameters {
  readonly minVersion: TlsVersion;
  readonly maxVersion: TlsVersion;
  readonly ciphers: readonly string[];
}

/** Where a Gateway's access log goes, and what each entry holds. */
export interface AccessLog {
  readonly stdout: boolean;
  /** The name of the backend that gets the log over OTLP. That backend need not exist. */
  readonly collector?: string;
  readonly fields: readonly LogField[];
  /** The headers to log. Their names are in lower case. */
  readonly requestHeaders: readonly string[];
  readonly responseHeaders: readonly string[];
}
