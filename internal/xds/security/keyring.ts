// The keys that Postern's controller replicas share (the CAs for xDS, and an HMAC key), and how they are laid out in a
// Secret. authority.ts reads and writes that Secret.
import { type Certificate, readAuthority } from "./certificates.ts";

/** The keys that all replicas share. */
export interface Keyring {
  /** The xDS certificate authorities, the oldest first. There are two during a rotation. */
  readonly authorities: readonly Certificate[];
  /** The HMAC key that signs the ProxyConfig settings saved in a Gateway's ConfigMap, in base64. */
  readonly signingKey: string;
}

/** A Secret's `data`, whose values are base64. */
export type SecretData = Readonly<Record<string, string>>;

/** The length of `signingKey` before it is encoded. */
export const SIGNING_KEY_BYTES = 32;

/**
 * Lays out a keyring as a Secret's data. Nothing is named `tls.key`, so a Gateway that names this Secret in its
 * certificateRefs cannot get these keys sent to its proxy.
 */
export function encodeKeyring({ authorities, signingKey }: Keyring): SecretData {
  return {
    "ca.crt": btoa(toPemBundle(authorities)),
    "ca.key": btoa(authorities.map(({ key }) => key).join("")),
    "signing.key": signingKey,
  };
}

/** Reads a keyring from a Secret's data. A part that is missing or damaged is undefined. */
export function decodeKeyring(data: SecretData = {}): Partial<Keyring> {
  const keys = pemBlocks(data["ca.key"]);
  const authorities = pemBlocks(data["ca.crt"]).map((cert, index) => readAuthority({ cert, key: keys[index] ?? "" }));
  const isWhole = keys.length > 0 && keys.length === authorities.length;
  const signingKey = data["signing.key"] ?? "";
  return {
    authorities: isWhole && authorities.every((authority) => authority !== undefined) ? authorities : undefined,
    signingKey: atob(signingKey).length === SIGNING_KEY_BYTES ? signingKey : undefined,
  };
}

/** Joins the authorities' certificates, without their keys, into one PEM text. */
export function toPemBundle(authorities: readonly Certificate[]): string {
  return authorities.map(({ cert }) => cert).join("");
}

function pemBlocks(base64 = ""): string[] {
  const blocks = atob(base64).match(/-----BEGIN [A-Z ]+-----[^-]+-----END [A-Z ]+-----/g) ?? [];
  return blocks.map((block) => `${block}\n`);
}
