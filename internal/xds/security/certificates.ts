// Makes and reads the X.509 certificates that secure the xDS connections: the self-signed certificate authority, and
// the serving certificates that it issues. authority.ts decides when. The policy service gets its own pair in the same way.
// All keys are ECDSA P-256.
import "reflect-metadata";
import { createPrivateKey, KeyObject, randomUUID, webcrypto, X509Certificate } from "node:crypto";
import * as x509 from "@peculiar/x509";
import type { KeyPair } from "../server/tls-listener.ts";

/** A certificate and its private key in PEM, with its times in milliseconds since the epoch. */
export interface Certificate extends KeyPair {
  readonly issuedAt: number;
  readonly expiresAt: number;
}

/** A certificate is valid from this long before it was issued, for peers whose clocks are behind. */
export const CLOCK_SKEW_MS = 60 * 60 * 1000;

const ECDSA = { name: "ECDSA", namedCurve: "P-256", hash: "SHA-256" };

/** Creates a self-signed authority with a new key. It may sign only leaf certificates. */
export async function createAuthority(lifetimeMs: number, purpose = "xDS"): Promise<Certificate> {
  const keys = await generateKeys();
  const certificate = await x509.X509CertificateGenerator.createSelfSigned(
    {
      // A verifier finds an issuer by its name, so no two in a bundle may share one.
      name: `CN=Postern ${purpose} CA ${randomUUID()}`,
      notBefore: new Date(Date.now() - CLOCK_SKEW_MS),
      notAfter: new Date(Date.now() + lifetimeMs),
      keys,
      signingAlgorithm: ECDSA,
      extensions: [
        // The arguments are: CA, a path length of 0, critical.
        new x509.BasicConstraintsExtension(true, 0, true),
        new x509.KeyUsagesExtension(x509.KeyUsageFlags.keyCertSign, true),
      ],
    },
    webcrypto,
  );
  return exportPair(certificate, keys);
}

/** Issues a server certificate for `hostname`, with a new key. It does not outlive its authority. */
export async function issueServing(
  authority: Certificate,
  hostname: string,
  lifetimeMs: number,
  purpose = "xDS",
): Promise<Certificate> {
  const keys = await generateKeys();
  const authorityKey = createPrivateKey(authority.key).export({ type: "pkcs8", format: "der" });
  const certificate = await x509.X509CertificateGenerator.create(
    {
      subject: `CN=Postern ${purpose} server`,
      issuer: new x509.X509Certificate(authority.cert).subjectName,
      notBefore: new Date(Date.now() - CLOCK_SKEW_MS),
      notAfter: new Date(Math.min(Date.now() + lifetimeMs, authority.expiresAt)),
      publicKey: keys.publicKey,
      signingKey: await webcrypto.subtle.importKey("pkcs8", authorityKey, ECDSA, false, ["sign"]),
      signingAlgorithm: ECDSA,
      extensions: [
        new x509.KeyUsagesExtension(x509.KeyUsageFlags.digitalSignature, true),
        new x509.ExtendedKeyUsageExtension([x509.ExtendedKeyUsage.serverAuth]),
        new x509.SubjectAlternativeNameExtension([{ type: "dns", value: hostname }]),
      ],
    },
    webcrypto,
  );
  return exportPair(certificate, keys);
}

/** Reads a stored authority. Returns undefined unless the pair is one that `issueServing` can sign with. */
export function readAuthority(pair: KeyPair): Certificate | undefined {
  try {
    const certificate = new X509Certificate(pair.cert);
    const key = createPrivateKey(pair.key);
    const isUsable =
      certificate.ca && certificate.checkPrivateKey(key) && key.asymmetricKeyDetails?.namedCurve === "prime256v1";
    return isUsable ? withTimes(pair) : undefined;
  } catch {
    return undefined;
  }
}

function generateKeys(): Promise<webcrypto.CryptoKeyPair> {
  return webcrypto.subtle.generateKey(ECDSA, true, ["sign", "verify"]);
}

function exportPair(certificate: x509.X509Certificate, { privateKey }: webcrypto.CryptoKeyPair): Certificate {
  const key = KeyObject.from(privateKey).export({ type: "pkcs8", format: "pem" }).toString();
  return withTimes({ cert: `${certificate.toString("pem")}\n`, key });
}

function withTimes({ cert, key }: KeyPair): Certificate {
  const { validFrom, validTo } = new X509Certificate(cert);
  return { cert, key, issuedAt: Date.parse(validFrom) + CLOCK_SKEW_MS, expiresAt: Date.parse(validTo) };
}
