import type { LogField } from "../../api/v1alpha1/access-log.ts";

/** How a Gateway's listeners treat clients. What is left out has its default, and a timeout of 0 never ends. */
export interface Clients {
  readonly trustedRanges?: readonly AddressRange[];
  readonly trustedHops?: number;
  readonly proxyProtocol?: { readonly optional: boolean; readonly from?: readonly AddressRange[] };
  readonly tls?: TlsParameters;
  readonly maxConnections?: number;
  readonly maxRequestHeadersKiB?: number;
  readonly maxRequestHeaderCount?: number;
  readonly maxConcurrentStreams?: number;
  readonly streamWindowKiB?: number;
  readonly handshakeMs?: number;
  readonly requestHeadersMs?: number;
  readonly requestIdleMs?: number;
  readonly connectionIdleMs?: number;
  readonly connectionAgeMs?: number;
  readonly escapedSlashes?: "Auto" | "Keep" | "Reject" | "Decode";
  readonly underscoreHeaders?: "Drop" | "Keep" | "Reject";
  readonly http10?: { readonly defaultHost?: string };
  /** Besides WebSocket. In lower case, and each once. */
  readonly upgrades?: readonly string[];
}

/** Stands for a client whose entry in X-Forwarded-For is no address. No allow list admits it. */
export const UNKNOWN_CLIENT = "::";

/** The address has no bits set past the length. */
export interface AddressRange {
  readonly address: string;
  readonly length: number;
}

export type TlsVersion = "TLSv1.0" | "TLSv1.1" | "TLSv1.2" | "TLSv1.3";

export interface TlsParameters {
  readonly minVersion: TlsVersion;
  readonly maxVersion: TlsVersion;
  readonly ciphers: readonly string[];
}

export interface AccessLog {
  readonly stdout: boolean;
  /** The backend that gets it over OTLP. It need not exist. */
  readonly collector?: string;
  readonly fields: readonly LogField[];
  /** In lower case. */
  readonly requestHeaders: readonly string[];
  readonly responseHeaders: readonly string[];
}
