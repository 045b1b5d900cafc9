// Checks the certificate chain and the private key of a TLS Secret, and writes them out afresh as PEM. It finds what Envoy
// would reject a secret for before Envoy sees it, so that only the listener that uses the Secret fails, with a clear status.
import { createPrivateKey, createPublicKey, type KeyObject, X509Certificate } from "node:crypto";
import { onceEach } from "../../collection/once-each.ts";
import { Field } from "../../object/field.ts";
import { Problem } from "../../object/problem.ts";
import { type ObjectRef, titleOf } from "../../object/ref.ts";
import type { Secret } from "../../table/resources.ts";
import { bitsOf, extensionsOf, hasExactPublicKey, isStrictCertificate, isStrictDer } from "./der.ts";

/** A certificate chain and its private key, which Envoy is known to accept. */
export interface KeyPair {
  /** The certificates as PEM, leaf first. */
  readonly chain: string;
  /** The key as PKCS #8 PEM. */
  readonly privateKey: string;
  /** When the leaf expires, in milliseconds since the epoch. */
  readonly expiresAt: number;
  /** The hostnames that the leaf is for, in lower case. */
  readonly names: readonly string[];
  readonly keyType: KeyObject["asymmetricKeyType"];
}

const BEGIN_CERTIFICATE = "-----BEGIN CERTIFICATE-----";
/** The curves that Envoy supports, P-256, P-384 and P-521, by OpenSSL's names. */
const ENVOY_CURVES = ["prime256v1", "secp384r1", "secp521r1"];
/** Real chains have a few certificates, but some are saved with all the public roots after them. */
const MAX_CHAIN = 200;
/** The extensions that Envoy reads, by their OIDs as DER has them, in hex. With the last, a certificate demands OCSP stapling. */
const KEY_USAGE = "551d0f";
const SUBJECT_ALT_NAME = "551d11";
const TLS_FEATURE = "2b06010505070118";
/** The bit for digitalSignature in the first byte of a key usage. */
const DIGITAL_SIGNATURE = 0x80;
/** A hostname that a route could have. */
const ROUTE_HOSTNAME = /^(\*\.)?[a-z0-9-]+(\.[a-z0-9-]+)*$/;

/** Gives the Secret's key pair, or why Envoy could not use it. A problem never quotes the Secret's contents. */
export function checkSecret(secret: Secret, ref: ObjectRef): KeyPair | Problem {
  const pair = readKeyPair(secret);
  if (typeof pair !== "string") return pair;
  const message = `${titleOf(ref)} cannot be used: ${pair}. Replace its contents.`;
  return new Problem(Field.of(ref), "InvalidCertificateRef", message);
}

/** Gives the Secret's key pair, if Envoy could use it. */
export function usableKeyPair(secret: Secret): KeyPair | undefined {
  const pair = readKeyPair(secret);
  return typeof pair === "string" ? undefined : pair;
}

/**
 * Gives the key pair, or what is wrong in words that follow "cannot be used:". The pair is written out afresh, so that
 * Envoy never parses anything that more forgiving software let through.
 */
const readKeyPair = onceEach(({ certificate, privateKey }: Secret): KeyPair | string => {
  if (!certificate || !privateKey) return "it needs the keys tls.crt and tls.key";
  const pem = Buffer.from(certificate, "base64").toString();
  if (countCertificates(pem) > MAX_CHAIN) return `tls.crt has more than ${MAX_CHAIN} certificates`;
  const chain = parseChain(pem);
  const leaf = chain?.[0];
  if (!chain || !leaf) return "tls.crt is not a chain of well-formed PEM certificates";
  const key = unlessThrown(() => createPrivateKey(Buffer.from(privateKey, "base64")));
  if (!key) return "tls.key is not an unencrypted PEM private key";
  if (!leaf.checkPrivateKey(key)) return "tls.key is not the key of the first certificate in tls.crt";
  const fault = findKeyFault(key) ?? findLeafFault(leaf);
  if (fault) return fault;

  // OpenSSL accepts many encodings of one key, and Envoy does not. A round trip through JWK gives the standard
  // encoding, which the certificate's public key must then match byte for byte.
  const standardKey = unlessThrown(() => createPrivateKey({ key: key.export({ format: "jwk" }), format: "jwk" }));
  if (
    !standardKey ||
    !hasExactPublicKey(leaf.raw, createPublicKey(standardKey).export({ type: "spki", format: "der" }))
  ) {
    return "its certificate must have the key's usual encoding: for ECDSA, a named curve and an uncompressed point";
  }
  return {
    chain: chain.join(""),
    names: certifiedHostnames(leaf),
    keyType: key.asymmetricKeyType,
    expiresAt: Date.parse(leaf.validTo),
    privateKey: standardKey.export({ type: "pkcs8", format: "pem" }).toString(),
  };
});

/** Counts the certificates in a PEM text without parsing any, so that a limit can be checked before that work is done. */
export function countCertificates(pem: string): number {
  return pem.split(BEGIN_CERTIFICATE).length - 1;
}

/** Writes out the certificates of a PEM text afresh, and drops all else. It gives "" unless Envoy can read them all. */
export function normalizeChain(pem: string): string {
  return parseChain(pem)?.join("") ?? "";
}

/** Parses the certificates in a PEM text. It returns undefined if Envoy could not read one of them. */
function parseChain(pem: string): X509Certificate[] | undefined {
  const blocks = pem.split(/(?=-----BEGIN CERTIFICATE-----)/).filter((part) => part.startsWith(BEGIN_CERTIFICATE));
  return unlessThrown(() => {
    const chain = blocks.map((block) => new X509Certificate(block));
    return chain.every(({ raw }) => isStrictCertificate(raw)) ? chain : undefined;
  });
}

/**
 * Lists the hostnames that a certificate is for. As in Envoy, the common name counts only if there are no DNS names
 * among the subject alternative names.
 */
function certifiedHostnames({ subjectAltName, subject = "" }: X509Certificate): string[] {
  // Node gives these as text: "DNS:a.example, DNS:b.example", and a line for each attribute of the subject.
  const alternativeNames = subjectAltName?.match(/(?<=(?:^|, )DNS:)[^,]*/g);
  const names = alternativeNames ?? subject.match(/(?<=^CN=).*/m) ?? [];
  return names.map((name) => name.toLowerCase()).filter((name) => ROUTE_HOSTNAME.test(name));
}

/** Says why Envoy would reject a key of this type or size, in words that follow "cannot be used:". */
function findKeyFault(key: KeyObject): string | undefined {
  const { modulusLength = 0, publicExponent = 0n, namedCurve = "" } = key.asymmetricKeyDetails ?? {};
  if (key.asymmetricKeyType === "rsa" && modulusLength >= 2048 && modulusLength <= 8192) {
    const { n, p, q } = key.export({ format: "jwk" });
    const hasTwoPrimes = toBigInt(p) * toBigInt(q) === toBigInt(n);
    if (hasTwoPrimes && publicExponent < 2n ** 32n) return undefined;
    return "its RSA key must have two primes, and an exponent of at most 32 bits";
  }
  if (ENVOY_CURVES.includes(namedCurve) || key.asymmetricKeyType === "ed25519") return undefined;
  return "its key must be RSA of 2048 to 8192 bits, ECDSA on P-256, P-384 or P-521, or Ed25519";
}

/** Says why Envoy would reject the leaf for its names or its extensions, in words that follow "cannot be used:". */
function findLeafFault(leaf: X509Certificate): string | undefined {
  if (!leaf.subjectAltName && !/^CN=/m.test(leaf.subject ?? ""))
    return "its certificate has neither a subject alternative name nor a common name";

  const extensions = extensionsOf(leaf.raw);
  const valuesOf = (wanted: string): Buffer[] =>
    extensions.filter(({ oid }) => oid === wanted).map(({ value }) => value);
  const keyUsages = valuesOf(KEY_USAGE).map(bitsOf);
  if (keyUsages.includes(undefined) || !valuesOf(SUBJECT_ALT_NAME).every((value) => isStrictDer(value)))
    return "its certificate has an extension that cannot be read";
  if (valuesOf(TLS_FEATURE).length > 0) return "its certificate demands OCSP stapling, which Postern does not do";

  const maySign = keyUsages.every((bits) => (bits?.[0] ?? 0) & DIGITAL_SIGNATURE);
  // An RSA key can also serve for key encipherment. Any other type is of use in TLS only for signing.
  if (!maySign && leaf.publicKey.asymmetricKeyType !== "rsa")
    return "its certificate's key usage lacks digitalSignature";
  return undefined;
}

function toBigInt(base64url = ""): bigint {
  return BigInt(`0x0${Buffer.from(base64url, "base64url").toString("hex")}`);
}

/** Returns the result of `parse`, or undefined if it throws. */
function unlessThrown<T>(parse: () => T): T | undefined {
  try {
    return parse();
  } catch {
    return undefined;
  }
}
