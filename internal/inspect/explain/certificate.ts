// Tells `postern explain` which of a listener's certificates Envoy would present for a request, and whether it is valid
// for the name that the client asked for.
import { X509Certificate } from "node:crypto";
import { isIP } from "node:net";
import type { Certificate, ListenerTls } from "../../ir/gateway.ts";
import { keyIn } from "../../ir/keys.ts";
import type { Snapshot } from "../snapshot.ts";
import { tlsFor } from "./handshake.ts";
import type { Trace } from "./trace.ts";

export interface PresentedCertificate {
  /** The key of the Secret that it is from. */
  readonly secret: string;
  readonly names: readonly string[];
  /** In ISO 8601. */
  readonly expiresAt: string;
  /** Whether it is valid for the name that the client asked for. */
  readonly coversHost: boolean;
}

/** Returns the certificate for the request's SNI name, `server`. Undefined if the proxy does not terminate TLS. */
export function certificateOf(
  { ir }: Snapshot,
  { listener, chain, request: { server } }: Trace,
): PresentedCertificate | undefined {
  const wildcard = server.replace(/^[^.]+/, "*");
  const candidates = certificatesOf(ir, listener.gateway, tlsFor(listener, chain, server)).map(
    ({ secret, chain: pem, names, expiresAt }) => {
      const leaf = new X509Certificate(pem);
      const isEcdsa = leaf.publicKey.asymmetricKeyType === "ec";
      const coversHost = isIP(server) ? !!leaf.checkIP(server) : names.includes(server) || names.includes(wildcard);
      return {
        rank: rankOf(names.includes(server), names.includes(wildcard), isEcdsa),
        presented: { secret, names, expiresAt: new Date(expiresAt).toISOString(), coversHost },
      };
    },
  );
  return candidates.sort((a, b) => a.rank - b.rank)[0]?.presented;
}

/** Returns the certificates that TLS settings name. */
export function certificatesOf(ir: Snapshot["ir"], gateway: string, tls: ListenerTls | undefined): Certificate[] {
  return (tls?.certificates ?? []).flatMap(({ name }) => ir.certificates.get(keyIn(gateway, name)) ?? []);
}

/**
 * The lowest rank wins. Envoy prefers the exact name to a wildcard, and within each an ECDSA key, which all of today's
 * clients accept. If no certificate has the name, it takes the first.
 */
function rankOf(hasExactName: boolean, hasWildcard: boolean, isEcdsa: boolean): number {
  if (hasExactName) return isEcdsa ? 0 : 1;
  if (hasWildcard) return isEcdsa ? 2 : 3;
  return 4;
}
