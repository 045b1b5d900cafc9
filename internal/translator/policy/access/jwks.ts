// Checks a JSON Web Key Set that a user gives to the access rule `jwt`, in the policy or in a Secret or ConfigMap, and
// normalizes it for Envoy. Keys that are fetched from an issuer do not pass through here.
import { createPublicKey, hash, type JsonWebKey } from "node:crypto";
import { MIN_RSA_BITS } from "../../../ir/access-rules.ts";
import type { Parsed, SecretFormat } from "../traffic/secret-data.ts";

const MAX_RSA_BITS = 8192;

/** The algorithms that Envoy can verify, by the type or the curve of the key. */
const ALGORITHMS: Readonly<Record<string, readonly string[]>> = {
  RSA: ["RS256", "RS384", "RS512", "PS256", "PS384", "PS512"],
  "P-256": ["ES256"],
  "P-384": ["ES384"],
  "P-521": ["ES512"],
  Ed25519: ["EdDSA"],
  oct: ["HS256", "HS384", "HS512"],
};

/** The format of a key set in a Secret or a ConfigMap. `placeholder` makes one up for commands that lack the Secret. */
export const JWKS_FILE: SecretFormat<string> = {
  key: "jwks",
  parse: normalizeJwks,
  placeholder: (seed) => JSON.stringify({ keys: [{ kty: "oct", k: hash("sha1", seed, "base64url") }] }),
};

/**
 * Returns the signing keys of a set as normalized JSON, so that Envoy gets only what is known to load. A key that
 * cannot be used is skipped, as RFC 7517 asks. No message quotes the set, which may hold a secret key.
 */
export function normalizeJwks(text: string): Parsed<string> {
  const keys = parseKeys(text);
  if (!keys) return { fault: "is not a JSON Web Key Set, which is JSON with a list of keys. Correct it." };
  const signing = keys.flatMap((key) => {
    try {
      return key["use"] === "enc" ? [] : normalizeKey(key);
    } catch {
      return [];
    }
  });
  if (signing.length > 0) return { value: JSON.stringify({ keys: signing }) };
  return {
    fault: `has no signing key that can be used. Add one: RSA of ${MIN_RSA_BITS} to ${MAX_RSA_BITS} bits, P-256, P-384, P-521, Ed25519 or HMAC.`,
  };
}

function parseKeys(text: string): JsonWebKey[] | undefined {
  try {
    const { keys } = JSON.parse(text) as { keys: unknown };
    return Array.isArray(keys) ? (keys as JsonWebKey[]) : undefined;
  } catch {
    return undefined;
  }
}

/**
 * Keeps only the members that Envoy reads, and so drops the private half of a key pair.
 * Throws if the key cannot be used.
 */
function normalizeKey(key: JsonWebKey): JsonWebKey | JsonWebKey[] {
  const { kty, crv, k, kid, alg } = key;
  // Elliptic-curve keys are looked up by their curve, and others by their type.
  const algorithms = ALGORITHMS[String(kty === "EC" || kty === "OKP" ? crv : kty)];
  if (!algorithms?.includes((alg ?? algorithms[0]) as string)) throw new Error("unsupported");
  // Envoy cannot read JSON that has half of a surrogate pair.
  if (typeof (kid ?? "") !== "string" || /\p{Cs}/u.test(String(kid))) throw new Error("bad kid");
  if (kty === "oct") {
    const secret = Buffer.from(k ?? "", "base64url");
    if (secret.length === 0) throw new Error("empty");
    // Envoy needs to be told the algorithm of an HMAC key, so one that names none is listed once for each.
    return (alg ? [alg] : algorithms).map((algorithm) => ({
      kty,
      kid,
      alg: algorithm,
      k: secret.toString("base64url"),
    }));
  }
  const parsed = createPublicKey({ key, format: "jwk" });
  // Only RSA keys have these details. The defaults let other keys pass the check.
  const { modulusLength = MIN_RSA_BITS, publicExponent = 65_537n } = parsed.asymmetricKeyDetails ?? {};
  if (modulusLength < MIN_RSA_BITS || modulusLength > MAX_RSA_BITS || ![3n, 65_537n].includes(publicExponent))
    throw new Error("unusable");
  const exported = parsed.export({ format: "jwk" });
  // `n` is the RSA modulus, which is odd in every valid key.
  if (exported.n && isEven(exported.n)) throw new Error("even modulus");
  return { ...exported, kid, alg };
}

function isEven(base64url: string): boolean {
  const lastByte = Buffer.from(base64url, "base64url").at(-1) ?? 0;
  return lastByte % 2 === 0;
}
