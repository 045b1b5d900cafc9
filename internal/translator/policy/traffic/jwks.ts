import { createPublicKey, type JsonWebKey } from "node:crypto";
import { MIN_RSA_BITS } from "../../../ir/checkpoint.ts";
import type { Problem } from "../../conditions.ts";
import { invalid } from "./references.ts";

const MAX_RSA_BITS = 8192;

/** By key type or curve. */
const ALGORITHMS: Readonly<Record<string, readonly string[]>> = {
  RSA: ["RS256", "RS384", "RS512", "PS256", "PS384", "PS512"],
  "P-256": ["ES256"],
  "P-384": ["ES384"],
  "P-521": ["ES512"],
  Ed25519: ["EdDSA"],
  oct: ["HS256", "HS384", "HS512"],
};

/**
 * The signing keys of a JSON Web Key Set, written anew, so that Envoy gets only what is known to load. A key that cannot
 * be used is skipped, as RFC 7517 asks. No message quotes the set, which may hold a secret key.
 */
export function normalizeJwks(text: string, field: string): string | Problem {
  const keys = keysIn(text);
  if (!keys) return invalid(`${field} is not a JSON Web Key Set, which is JSON with a list of keys. Correct it.`);
  const signing = keys.flatMap((key) => {
    try {
      return key["use"] === "enc" ? [] : normalizeKey(key);
    } catch {
      return [];
    }
  });
  if (signing.length > 0) return JSON.stringify({ keys: signing });
  return invalid(
    `${field} has no signing key that can be used. Add one: RSA of ${MIN_RSA_BITS} to ${MAX_RSA_BITS} bits, P-256, P-384, P-521, Ed25519 or HMAC.`,
  );
}

function keysIn(text: string): JsonWebKey[] | undefined {
  try {
    const { keys } = JSON.parse(text) as { keys: unknown };
    return Array.isArray(keys) ? (keys as JsonWebKey[]) : undefined;
  } catch {
    return undefined;
  }
}

/** Throws if the key cannot be used. */
function normalizeKey(key: JsonWebKey): JsonWebKey | JsonWebKey[] {
  const { kty, crv, k, kid, alg } = key;
  const known = ALGORITHMS[String(kty === "EC" || kty === "OKP" ? crv : kty)];
  if (!known?.includes((alg ?? known[0]) as string)) throw new Error("unsupported");
  // Envoy cannot read JSON that has half of a surrogate pair.
  if (typeof (kid ?? "") !== "string" || /\p{Cs}/u.test(String(kid))) throw new Error("bad kid");
  if (kty === "oct") {
    const secret = Buffer.from(k ?? "", "base64url");
    if (secret.length === 0) throw new Error("empty");
    // Envoy needs to be told the algorithm of such a key.
    return (alg ? [alg] : known).map((each) => ({ kty, kid, alg: each, k: secret.toString("base64url") }));
  }
  const parsed = createPublicKey({ key, format: "jwk" });
  const { modulusLength = MIN_RSA_BITS, publicExponent = 65_537n } = parsed.asymmetricKeyDetails ?? {};
  if (modulusLength < MIN_RSA_BITS || modulusLength > MAX_RSA_BITS || ![3n, 65_537n].includes(publicExponent))
    throw new Error("unusable");
  const exported = parsed.export({ format: "jwk" });
  if (exported.n && (Buffer.from(exported.n, "base64url").at(-1) ?? 0) % 2 === 0) throw new Error("even modulus");
  return { ...exported, kid, alg };
}
