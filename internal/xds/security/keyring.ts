// What the replicas share, and its form in a Secret.
import { type Certificate, readAuthority } from "./certificates.ts";

export interface Keyring {
  /** The oldest first. */
  readonly authorities: readonly Certificate[];
  /** In base64. */
  readonly signingKey: string;
}

export type SecretData = Readonly<Record<string, string>>;

export const SIGNING_KEY_BYTES = 32;

/** Nothing is named `tls.key`, so no listener can be made to hand these keys to a proxy. */
export function encodeKeyring({ authorities, signingKey }: Keyring): SecretData {
  return {
    "ca.crt": btoa(bundleOf(authorities)),
    "ca.key": btoa(authorities.map(({ key }) => key).join("")),
    "signing.key": signingKey,
  };
}

/** A part that is missing or damaged is undefined. */
export function decodeKeyring(data: SecretData = {}): Partial<Keyring> {
  const keys = pemBlocks(data["ca.key"]);
  const authorities = pemBlocks(data["ca.crt"]).map((cert, index) => readAuthority({ cert, key: keys[index] ?? "" }));
  const isWhole = keys.length > 0 && keys.length === authorities.length;
  const signingKey = data["signing.key"] ?? "";
  return {
    authorities: isWhole && authorities.every((each) => each !== undefined) ? authorities : undefined,
    signingKey: atob(signingKey).length === SIGNING_KEY_BYTES ? signingKey : undefined,
  };
}

export function bundleOf(authorities: readonly Certificate[]): string {
  return authorities.map(({ cert }) => cert).join("");
}

function pemBlocks(base64 = ""): string[] {
  const blocks = atob(base64).match(/-----BEGIN [A-Z ]+-----[^-]+-----END [A-Z ]+-----/g) ?? [];
  return blocks.map((block) => `${block}\n`);
}
