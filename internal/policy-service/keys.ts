// The keys of the policy service in a cluster, and how they are laid out in its Secret. The controller writes that Secret
// (controller/policy-service-keys.ts), and the service's pods mount it.
import { createPrivateKey, hash, X509Certificate } from "node:crypto";

/** The service's certificate and key, and the certificate of the authority by which proxies verify it. All are PEM. */
export interface ServiceKeys {
  readonly ca: string;
  readonly cert: string;
  readonly key: string;
}

/** The Secret's entries. None is named `tls.key`, so a Gateway that names the Secret cannot get the key sent to its proxy. */
export const KEY_FILES = { ca: "ca.crt", cert: "server.crt", key: "server.key" } as const;

/** Reads the keys through `read`, which gives one entry's text. Returns undefined unless they belong together. */
export function readKeys(read: (name: string) => string): ServiceKeys | undefined {
  try {
    const keys = { ca: read(KEY_FILES.ca), cert: read(KEY_FILES.cert), key: read(KEY_FILES.key) };
    const certificate = new X509Certificate(keys.cert);
    const belongTogether =
      certificate.checkPrivateKey(createPrivateKey(keys.key)) &&
      certificate.verify(new X509Certificate(keys.ca).publicKey);
    return belongTogether ? keys : undefined;
  } catch {
    return undefined;
  }
}

/** Returns the token of the service with these keys. Whoever can read them can work it out, and nobody else can. */
export function tokenOf({ key }: ServiceKeys): string {
  return hash("sha256", `policy service token\n${key}`);
}

/** Returns the key from which the tokens for shared limits are derived. It cannot be worked out from `tokenOf`'s result. */
export function limitKeyOf({ key }: ServiceKeys): string {
  return hash("sha256", `shared limits key\n${key}`);
}
