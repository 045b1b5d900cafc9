// Takes a token's claims from the rule that verifies it to the rate limits that count by them. Each travels in a header of
// Postern's own, which a client cannot send to an access listener, and which does not reach the backend.
import { hash } from "node:crypto";
import type { AccessListener } from "../../../ir/access.ts";
import type { Jwt } from "../../../ir/access-rules.ts";

export function claimHeader(path: readonly string[]): string {
  return `x-postern-claim-${hash("sha256", JSON.stringify(path)).slice(0, 16)}`;
}

/** Returns the rule, with a header for each claim that the policy's limits count by. */
export function withCountedClaims(jwt: Jwt, { countedClaims = [] }: AccessListener): Jwt {
  const counted = countedClaims.map((path) => ({ path, header: claimHeader(path) }));
  return { ...jwt, claimHeaders: [...jwt.claimHeaders, ...counted] };
}

/** The headers that an access listener's rules may set: its identity headers, and those of the counted claims. */
export function verifiedHeaders({ identityHeaders, countedClaims = [] }: AccessListener): string[] {
  return [...identityHeaders, ...countedClaims.map(claimHeader)];
}
