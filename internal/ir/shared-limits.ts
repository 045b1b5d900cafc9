// What the translator, the encoder and the policy service agree on about shared rate limits, which that service counts for
// all of a Gateway's proxies (policy-service/limits/).
import { createHmac } from "node:crypto";

/** The name of the backend through which proxies reach the server for limits. */
export const LIMIT_SERVICE_BACKEND = "limit-service";

/** The name of that server's Deployment and Service, in Postern's namespace. */
export const LIMIT_SERVICE_NAME = "postern-limits";

/** How fast a client's allowance refills, and how large it is. */
export interface Rate {
  readonly requests: number;
  readonly seconds: number;
  readonly burst: number;
}

/** Whose counts a token is for: those of the policies in one namespace, on one Gateway. */
export interface LimitScope {
  /** The Gateway's key. */
  readonly gateway: string;
  readonly namespace: string;
}

/** A limit, as a proxy describes it in each call. The service therefore needs no configuration. */
export interface SharedLimit extends LimitScope, Rate {
  /** Tells the limit from the others of its scope. Its counts last for as long as this stays the same. */
  readonly name: string;
}

/** Returns the token that a proxy must show to use the counts of a scope. */
export function limitToken(limitKey: string, { gateway, namespace }: LimitScope): string {
  return createHmac("sha256", limitKey)
    .update(JSON.stringify([gateway, namespace]))
    .digest("hex");
}

/**
 * The response header in which each limit says where the client stands: "LIMIT REMAINING RESET". It stays inside the
 * proxy, which turns the one with the least remaining into the RateLimit headers.
 */
export const LIMIT_STATE_HEADER = "x-postern-rate-limit";
