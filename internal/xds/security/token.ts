/** What a ServiceAccount token says of itself. Its signature is not checked, so this can only be grounds to refuse. */
export interface Claims {
  readonly accountUid: string;
  readonly audiences: readonly unknown[];
  /** In milliseconds since the epoch. */
  readonly expiresAt: number;
}

interface Payload {
  readonly aud?: unknown;
  readonly exp?: unknown;
  readonly "kubernetes.io"?: { readonly serviceaccount?: { readonly uid?: unknown } };
}

/** Real tokens are about 1 KiB. */
const MAX_LENGTH = 8192;

/** Undefined for anything but a ServiceAccount's token that expires. */
export function readClaims(token: string): Claims | undefined {
  const encoded = token.length <= MAX_LENGTH && /^[\w-]+\.([\w-]+)\.[\w-]+$/.exec(token)?.[1];
  if (!encoded) return undefined;
  try {
    const payload = JSON.parse(Buffer.from(encoded, "base64url").toString()) as Payload;
    const accountUid = payload["kubernetes.io"]?.serviceaccount?.uid;
    if (typeof accountUid !== "string" || typeof payload.exp !== "number") return undefined;
    return { accountUid, audiences: [payload.aud].flat(), expiresAt: payload.exp * 1000 };
  } catch {
    return undefined;
  }
}
