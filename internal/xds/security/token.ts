/** What a ServiceAccount token says of itself. Reading it does not check its signature. */
export interface Claims {
  readonly accountUid: string;
  readonly audiences: readonly unknown[];
  /** In milliseconds since the epoch. */
  readonly expiresAt: number;
  /** The object with which the token dies. */
  readonly boundTo?: { readonly kind: (typeof BINDINGS)[number]; readonly uid: string };
}

/** A pod's token names its node as well, so the pod comes first. */
const BINDINGS = ["pod", "secret", "node"] as const;

interface Payload {
  readonly aud?: unknown;
  readonly exp?: unknown;
  readonly "kubernetes.io"?: Readonly<Record<string, { readonly uid?: unknown } | undefined>>;
}

/** Real tokens are about 1 KiB. */
const MAX_LENGTH = 8192;

/** Undefined for anything but a ServiceAccount's token that expires. */
export function readClaims(token: string): Claims | undefined {
  const encoded = token.length <= MAX_LENGTH && /^[\w-]+\.([\w-]+)\.[\w-]+$/.exec(token)?.[1];
  if (!encoded) return undefined;
  try {
    const payload = JSON.parse(Buffer.from(encoded, "base64url").toString()) as Payload;
    const objects = payload["kubernetes.io"] ?? {};
    const accountUid = objects["serviceaccount"]?.uid;
    if (typeof accountUid !== "string" || typeof payload.exp !== "number") return undefined;
    const kind = BINDINGS.find((each) => objects[each]);
    const boundTo = kind && { kind, uid: String(objects[kind]?.uid) };
    return { accountUid, audiences: [payload.aud].flat(), expiresAt: payload.exp * 1000, boundTo };
  } catch {
    return undefined;
  }
}
