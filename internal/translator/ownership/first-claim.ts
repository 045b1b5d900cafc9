// Decides who holds each hostname or port that goes to its first user.
//
// An object's age cannot say who was first, since an old object can be edited to name a new hostname. So each decision is
// recorded, in memory and in a ConfigMap (status/claims.ts), and comes back here as a claim that is older than any object.
// Age decides only among objects that Postern sees at the same moment, as when the operator first chooses FirstClaim.
//
// Claims that overlap cannot both hold. A wildcard is refused if another's earlier claim lies under it, and otherwise it
// takes every name under it.
import { DEFAULT_HOLD } from "../../../api/v1alpha1/hostnames.ts";
import type { Collection } from "../../collection/collection.ts";
import { derive, type Read } from "../../collection/derive.ts";
import { expand } from "../../collection/expand.ts";
import { Index } from "../../collection/index.ts";
import { keyIn, keyInGateway } from "../../ir/keys.ts";
import { compareText, type ConfigMap } from "../../table/resources.ts";
import { ANY_HOST, coveringHostnames, isWildcard } from "../host/hostnames.ts";
import { milliseconds } from "../values/duration.ts";
import type { OwnershipRules } from "./rules.ts";
import type { Use } from "./uses.ts";

export interface Claim extends Pick<Use, "gateway" | "name" | "claimant"> {
  readonly gatewayNamespace: string;
  /** When its object was created, or else `STORED` or `IN_MEMORY`. */
  readonly since: number;
}

/** All replicas share the stored record, so it comes before what one of them remembers. */
const STORED = -2;
const IN_MEMORY = -1;

/** A decision that is to be recorded. */
export interface HeldClaim extends Omit<Claim, "since"> {
  /** Set if no object uses it now. It is to expire after this long. */
  readonly holdMs?: number;
}

/** What the controller feeds back. Both are keyed by `keyInGateway`. */
export interface ClaimMemory {
  /** The `held` claims as of the last batch. */
  readonly remembered: Collection<HeldClaim>;
  /** The claims that have been unused for their `holdMs`. */
  readonly expired: Collection<true>;
}

export interface FirstClaims {
  /** The claimant that holds each name. */
  readonly holders: Collection<string>;
  /** The claims that hold, even if they have expired and their records are still to be removed. */
  readonly standing: Collection<HeldClaim>;
  /** Those of `standing` that have not expired. */
  readonly held: Collection<HeldClaim>;
}

export function keyOfClaim({ gateway, name, claimant, since }: Claim): string {
  return keyIn(gateway, name, claimant, since);
}

function earliestFirst(a: Claim, b: Claim): number {
  return a.since - b.since || compareText(a.claimant, b.claimant);
}

function storedClaims({ claims }: ConfigMap): Claim[] {
  if (!claims) return [];
  const { gateway, holder: claimant, names, configMap } = claims;
  return names.map((name) => ({ gateway, gatewayNamespace: configMap.namespace, name, claimant, since: STORED }));
}

/** `ofObjects` are the claims that objects make now. All results are keyed by `keyInGateway`. */
export function firstClaims(
  ofObjects: Collection<Claim>,
  configMaps: Collection<ConfigMap>,
  { remembered, expired }: ClaimMemory,
  rules: Collection<OwnershipRules>,
): FirstClaims {
  const stored = expand("storedClaims", [configMaps], storedClaims, keyOfClaim);
  const inMemory = derive("rememberedClaims", remembered, ({ holdMs: _, ...claim }): Claim => ({
    ...claim,
    since: IN_MEMORY,
  }));
  const claims = expand("claims", [ofObjects, stored, inMemory], (claim) => [claim], keyOfClaim);
  const claimsByName = new Index(claims, keyInGateway);
  const names = expand("claimedNames", [claims], ({ gateway, name }) => [{ gateway, name }], keyInGateway);
  const claimsOn = (read: Read, key: string): Claim[] => read.lookup(claimsByName, key).sort(earliestFirst);

  // The earliest claim to each name, with the keys of the claimed wildcards above it, widest first.
  const earliest = derive("earliestClaims", names, ({ gateway, name }, read, key) => ({
    claim: claimsOn(read, key)[0] as Claim,
    wildcards: coveringHostnames(name)
      .filter((wider) => wider !== name && wider !== ANY_HOST)
      .map((wider) => keyIn(gateway, wider))
      .filter((wider) => read.get(names, wider))
      .toReversed(),
  }));
  // Under each wildcard, a namespace's recorded claims are one entry, so a new hostname costs the same among thousands.
  const underWildcards = new Index(
    expand(
      "claimsUnderWildcards",
      [earliest],
      ({ claim, wildcards }) => wildcards.map((wildcard) => ({ ...claim, name: wildcard })),
      keyOfClaim,
    ),
    ({ name }) => name,
  );

  // Who would hold each name, if no wider wildcard took it.
  const winners = derive("claimWinners", names, ({ name }, read, key) => {
    const under = isWildcard(name) ? read.lookup(underWildcards, key) : [];
    const isBlocked = (claim: Claim): boolean =>
      under.some((other) => other.claimant !== claim.claimant && earliestFirst(other, claim) < 0);
    return claimsOn(read, key).find((claim) => !isBlocked(claim))?.claimant;
  });

  const holders = derive("claimHolders", earliest, ({ claim, wildcards }, read, key) => {
    // A wildcard of the Gateway's own namespace is a fallback, and leaves the names under it free.
    const takesAll = (claimant: string | undefined): boolean => !!claimant && claimant !== claim.gatewayNamespace;
    return wildcards.map((wildcard) => read.get(winners, wildcard)).find(takesAll) ?? read.get(winners, key);
  });

  const standing = derive("standingClaims", names, ({ gateway }, read, key): HeldClaim | undefined => {
    const claimant = read.get(holders, key);
    const own = claimsOn(read, key).filter((claim) => claim.claimant === claimant);
    const latest = own.at(-1);
    if (!latest) return undefined;
    const { since, ...claim } = latest;
    if (since > IN_MEMORY) return claim;
    // The Gateway or its ProxyConfig may be gone only for the length of a sync too.
    return { ...claim, holdMs: read.get(rules, gateway)?.holdMs ?? milliseconds(DEFAULT_HOLD) };
  });
  const held = derive("heldClaims", standing, (claim, read, key) =>
    claim.holdMs !== undefined && read.get(expired, key) ? undefined : claim,
  );
  return { holders, standing, held };
}
