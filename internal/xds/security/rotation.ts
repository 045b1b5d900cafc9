// Decides when the xDS certificate authority is replaced, for authority.ts. A successor is made in the last third of
// the old one's life, and both are trusted while they overlap, so no proxy meets a certificate from an authority that
// it does not know. It all follows from the certificates' own times, so replicas agree. Lists of authorities have the
// oldest first.
//
//   old   |------------- signs -------------------|-- trusted --|
//   new                             |-- trusted --|------------- signs ---
import { type Certificate, CLOCK_SKEW_MS, createAuthority } from "./certificates.ts";

/** Returns the authorities that should exist now: the valid ones, and a new successor if one is due. */
export async function rotate(authorities: readonly Certificate[], lifetimeMs: number): Promise<Certificate[]> {
  const valid = authorities.filter(isValid);
  return valid.every(isDueForRenewal) ? [...valid, await createAuthority(lifetimeMs)] : valid;
}

/** Whether `rotate` would change anything. */
export function needsRotation(authorities: readonly Certificate[]): boolean {
  return !authorities.every(isValid) || authorities.every(isDueForRenewal);
}

/**
 * The authority that signs now. Each signs until halfway through its overlap with the next, which gives proxies time to
 * learn of that one.
 */
export function currentSigner(authorities: readonly Certificate[]): Certificate | undefined {
  const valid = authorities.filter(isValid);
  return valid.find(({ expiresAt }, index) => {
    const next = valid[index + 1];
    return !next || Date.now() < (next.issuedAt + expiresAt) / 2;
  });
}

/** Whether the present is within a certificate's period of validity. */
export function isValid({ issuedAt, expiresAt }: Certificate): boolean {
  return issuedAt - CLOCK_SKEW_MS <= Date.now() && Date.now() < expiresAt;
}

/** Whether a certificate is in the last third of its life, or past it. */
export function isDueForRenewal({ issuedAt, expiresAt }: Certificate): boolean {
  return expiresAt - Date.now() < (expiresAt - issuedAt) / 3;
}
