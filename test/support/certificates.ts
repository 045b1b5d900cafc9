import "reflect-metadata";
import { KeyObject, randomUUID, webcrypto } from "node:crypto";
import { SubjectAlternativeNameExtension, X509CertificateGenerator } from "@peculiar/x509";

export const ECDSA = { name: "ECDSA", namedCurve: "P-256", hash: "SHA-256" };

export const rsa = (modulusLength: number) => ({
  name: "RSASSA-PKCS1-v1_5",
  hash: "SHA-256",
  modulusLength,
  publicExponent: new Uint8Array([1, 0, 1]),
});

/** With no hostname, the certificate names nobody. */
export async function selfSigned(
  hostname: string | string[] | undefined,
  algorithm: typeof ECDSA | ReturnType<typeof rsa> = ECDSA,
  notAfter?: Date,
) {
  const keys = await webcrypto.subtle.generateKey(algorithm, true, ["sign", "verify"]);
  const certificate = await X509CertificateGenerator.createSelfSigned(
    {
      // A verifier finds an issuer by its name, so two in one bundle must differ.
      name: `O=Postern tests, OU=${randomUUID()}`,
      keys,
      notAfter,
      signingAlgorithm: algorithm,
      extensions: hostname
        ? [new SubjectAlternativeNameExtension([hostname].flat().map((value) => ({ type: "dns", value })))]
        : [],
    },
    webcrypto,
  );
  const key = KeyObject.from(keys.privateKey).export({ type: "pkcs8", format: "pem" }).toString();
  return { cert: `${certificate.toString("pem")}\n`, key };
}
