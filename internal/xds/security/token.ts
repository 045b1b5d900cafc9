// Reads the claims of the ServiceAccount token, a JWT, with which an Envoy pod opens its xDS stream. Nothing here
// checks a signature: token-authenticator.ts uses the claims to refuse hopeless tokens cheaply,
// and then has the rest verified.

/** What a ServiceAccount token claims. None of it is verified. */
export interface Claims {
  /** The UID of the ServiceAccount. */
  readonly accountUid: string;
  readonly audiences: readonly unknown[];
  /** In milliseconds since the epoch. */
  readonly expiresAt: number;
  /** The object that the token is bound to. The token stops being valid when that is deleted. */
  readonly boundTo?: { readonly kind: (typeof BINDINGS)[number]; readonly uid: string };
}

/** The kinds that a token can be bound to. A pod's token names its node as well, so the pod comes first. */
const BINDINGS = ["pod", "secret", "node"] as const;

interface Payload {
  readonly aud?: unknown;
  readonly exp?: unknown;
  readonly "kubernetes.io"?: Readonly<Record<string, { readonly uid?: unknown } | undefined>>;
}

/** Real tokens are about 1 KiB. */
const MAX_LENGTH = 8192;

/** Decodes a token. Returns undefined for anything but a ServiceAccount's token that expires. */
export function readClaims(token: string): Claims | undefined {
  if (token.length > MAX_LENGTH) return undefined;
  // A JWT is HEADER.PAYLOAD.SIGNATURE, each in base64url.
  const encoded = /^[\w-]+\.([\w-]+)\.[\w-]+$/.exec(token)?.[1];
  if (!encoded) return undefined;
  try {
    const payload = JSON.parse(Buffer.from(encoded, "base64url").toString()) as Payload;
    const objects = payload["kubernetes.io"] ?? {};
    const accountUid = objects["serviceaccount"]?.uid;
    if (typeof accountUid !== "string" || typeof payload.exp !== "number") return undefined;
    const kind = BINDINGS.find((binding) => objects[binding]);
    const boundTo = kind && { kind, uid: String(objects[kind]?.uid) };
    return { accountUid, audiences: [payload.aud].flat(), expiresAt: payload.exp * 1000, boundTo };
  } catch {
    return undefined;
  }
}
