import "reflect-metadata";
import { createPrivateKey, createPublicKey, type KeyObject, X509Certificate } from "node:crypto";
import * as x509 from "@peculiar/x509";
import type { Secret } from "../../table/resources.ts";
import { hasKey, isDer, isWellFormed } from "./der.ts";

export interface KeyPair {
  readonly chain: string;
  readonly privateKey: string;
  readonly expiresAt: number;
  readonly names: readonly string[];
}

/** `fault` completes "The Secret cannot be used: ...", and never quotes the Secret. */
export type CheckedSecret = KeyPair | { readonly fault: string };

const ENVOY_CURVES = ["prime256v1", "secp384r1", "secp521r1"];
/** Real chains have a few, but some are saved with all the public roots after them. */
const MAX_CHAIN = 200;
const MUST_STAPLE = "1.3.6.1.5.5.7.1.24";

/**
 * Finds here what Envoy would reject a secret for, so that only the listener that uses it fails.
 * The pair is written out afresh, so Envoy never parses anything more forgiving software let through.
 */
export function checkSecret({ certificate, privateKey }: Secret): CheckedSecret {
  if (!certificate || !privateKey) return { fault: "it needs the keys tls.crt and tls.key" };
  const pem = Buffer.from(certificate, "base64").toString();
  if (countCertificates(pem) > MAX_CHAIN) return { fault: `tls.crt has more than ${MAX_CHAIN} certificates` };
  const chain = attempt(() => parseChain(pem));
  const key = attempt(() => createPrivateKey(Buffer.from(privateKey, "base64")));
  const leaf = chain?.[0];
  if (!chain || !leaf) return { fault: "tls.crt is not a chain of well-formed PEM certificates" };
  if (!key) return { fault: "tls.key is not an unencrypted PEM private key" };
  if (!leaf.checkPrivateKey(key)) return { fault: "tls.key is not the key of the first certificate in tls.crt" };
  const fault = keyFault(key) ?? leafFault(leaf);
  if (fault) return { fault };
  // OpenSSL reads one key in many encodings, and Envoy does not. A JWK keeps none of them, so it yields the usual one.
  const usual = attempt(() => createPrivateKey({ key: key.export({ format: "jwk" }), format: "jwk" }));
  if (!usual || !hasKey(leaf.raw, createPublicKey(usual).export({ type: "spki", format: "der" })))
    return {
      fault: "its certificate must have the key's usual encoding: for ECDSA, a named curve and an uncompressed point",
    };
  return {
    chain: chain.join(""),
    names: hostnamesOf(leaf),
    expiresAt: Date.parse(leaf.validTo),
    privateKey: usual.export({ type: "pkcs8", format: "pem" }).toString(),
  };
}

/** Without parsing any. */
export function countCertificates(pem: string): number {
  return pem.split("-----BEGIN CERTIFICATE-----").length - 1;
}

/** Empty unless every certificate in the text can be read. */
export function normalizeChain(pem: string): string {
  return attempt(() => parseChain(pem))?.join("") ?? "";
}

/** Only those that a route could have. As in Envoy, the common name counts if there are no alternative ones. */
function hostnamesOf({ subjectAltName, subject = "" }: X509Certificate): string[] {
  const names = subjectAltName?.match(/(?<=(?:^|, )DNS:)[^,]*/g) ?? subject.match(/(?<=^CN=).*/m) ?? [];
  return names.map((name) => name.toLowerCase()).filter((name) => /^(\*\.)?[a-z0-9-]+(\.[a-z0-9-]+)*$/.test(name));
}

function attempt<T>(parse: () => T): T | undefined {
  try {
    return parse();
  } catch {
    return undefined;
  }
}

function parseChain(pem: string): X509Certificate[] | undefined {
  const chain = pem
    .split(/(?=-----BEGIN CERTIFICATE-----)/)
    .filter((part) => part.startsWith("-----BEGIN CERTIFICATE-----"))
    .map((part) => new X509Certificate(part));
  return chain.every(({ raw }) => isWellFormed(raw)) ? chain : undefined;
}

function keyFault(key: KeyObject): string | undefined {
  const { modulusLength = 0, publicExponent = 0n, namedCurve = "" } = key.asymmetricKeyDetails ?? {};
  if (key.asymmetricKeyType === "rsa" && modulusLength >= 2048 && modulusLength <= 8192) {
    const { n, p, q } = key.export({ format: "jwk" });
    const isPlain = publicExponent < 2n ** 32n && toBigInt(p) * toBigInt(q) === toBigInt(n);
    return isPlain ? undefined : "its RSA key must have two primes, and an exponent of at most 32 bits";
  }
  if (ENVOY_CURVES.includes(namedCurve)) return undefined;
  return "its key must be RSA of 2048 to 8192 bits, or ECDSA on P-256, P-384 or P-521";
}

function toBigInt(base64url = ""): bigint {
  return BigInt(`0x0${Buffer.from(base64url, "base64url").toString("hex")}`);
}

function leafFault(leaf: X509Certificate): string | undefined {
  if (!leaf.subjectAltName && !/^CN=/m.test(leaf.subject ?? "")) {
    return "its certificate has neither a subject alternative name nor a common name";
  }
  const extensions = attempt(() => new x509.X509Certificate(new Uint8Array(leaf.raw)).extensions);
  if (!extensions?.every((each) => !(each instanceof x509.KeyUsagesExtension) || isDer(Buffer.from(each.value))))
    return "its certificate has an extension that cannot be read";
  if (extensions.some(({ type }) => type === MUST_STAPLE))
    return "its certificate demands OCSP stapling, which Postern does not do";
  const maySign = extensions.every(
    (each) => !(each instanceof x509.KeyUsagesExtension) || each.usages & x509.KeyUsageFlags.digitalSignature,
  );
  return maySign || leaf.publicKey.asymmetricKeyType === "rsa"
    ? undefined
    : "its certificate's key usage lacks digitalSignature";
}
