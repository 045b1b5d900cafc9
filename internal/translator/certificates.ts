import { createPrivateKey, type KeyObject, X509Certificate } from "node:crypto";
import type { Secret } from "../table/resources.ts";

export interface KeyPair {
  readonly chain: string;
  readonly privateKey: string;
}

/** `fault` completes "The Secret cannot be used: ...", and never quotes the Secret. */
export type CheckedSecret = KeyPair | { readonly fault: string };

const ENVOY_CURVES = ["prime256v1", "secp384r1", "secp521r1"];

/**
 * Finds here what Envoy would reject a secret for, so that only the listener that uses it fails.
 * The pair is written out afresh, so Envoy never parses anything more forgiving software let through.
 */
export function checkSecret({ certificate, privateKey }: Secret): CheckedSecret {
  if (!certificate || !privateKey) return { fault: "it needs the keys tls.crt and tls.key" };
  const chain = parseChain(Buffer.from(certificate, "base64").toString());
  const key = parseKey(Buffer.from(privateKey, "base64").toString());
  const leaf = chain?.[0];
  if (!chain || !leaf) return { fault: "tls.crt is not a chain of PEM certificates" };
  if (!key) return { fault: "tls.key is not an unencrypted PEM private key" };
  if (!leaf.checkPrivateKey(key)) return { fault: "tls.key is not the key of the first certificate in tls.crt" };
  if (!isStrong(key)) return { fault: "its key must be RSA of 2048 bits or more, or ECDSA on P-256, P-384 or P-521" };
  if (!leaf.subjectAltName && !/^CN=/m.test(leaf.subject ?? "")) {
    return { fault: "its certificate has neither a subject alternative name nor a common name" };
  }
  return { chain: chain.join(""), privateKey: key.export({ type: "pkcs8", format: "pem" }).toString() };
}

function parseChain(pem: string): X509Certificate[] | undefined {
  try {
    return pem
      .split(/(?=-----BEGIN CERTIFICATE-----)/)
      .filter((part) => part.startsWith("-----BEGIN CERTIFICATE-----"))
      .map((part) => new X509Certificate(part));
  } catch {
    return undefined;
  }
}

function parseKey(pem: string): KeyObject | undefined {
  try {
    return createPrivateKey(pem);
  } catch {
    return undefined;
  }
}

function isStrong({ asymmetricKeyType: type, asymmetricKeyDetails: details }: KeyObject): boolean {
  if (type === "rsa") return (details?.modulusLength ?? 0) >= 2048;
  return type === "ec" && ENVOY_CURVES.includes(details?.namedCurve ?? "");
}
