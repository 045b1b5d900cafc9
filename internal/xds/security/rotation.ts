// When each authority comes, signs and goes. It all follows from the certificates' own times, so replicas agree.
//
//   old   |------------- signs -------------------|-- trusted --|
//   new                             |-- trusted --|------------- signs ---
import { type Certificate, CLOCK_SKEW_MS, createAuthority } from "./certificates.ts";

/** Drops those that are not valid, and adds a successor if one is due. The oldest comes first, here and below. */
export async function rotate(authorities: readonly Certificate[], lifetimeMs: number): Promise<Certificate[]> {
  const valid = authorities.filter(isValid);
  return valid.every(isAging) ? [...valid, await createAuthority(lifetimeMs)] : valid;
}

export function needsRotation(authorities: readonly Certificate[]): boolean {
  return !authorities.every(isValid) || authorities.every(isAging);
}

/** An authority signs until halfway through its overlap with the next, which gives proxies time to learn of that one. */
export function signerOf(authorities: readonly Certificate[]): Certificate | undefined {
  const valid = authorities.filter(isValid);
  return valid.find(({ expiresAt }, index) => {
    const next = valid[index + 1];
    return !next || Date.now() < (next.issuedAt + expiresAt) / 2;
  });
}

export function isValid({ issuedAt, expiresAt }: Certificate): boolean {
  return issuedAt - CLOCK_SKEW_MS <= Date.now() && Date.now() < expiresAt;
}

/** In the last third of its life, or past it. */
export function isAging({ issuedAt, expiresAt }: Certificate): boolean {
  return expiresAt - Date.now() < (expiresAt - issuedAt) / 3;
}
