// Tells `postern check --cluster` what an upgrade to this version changes for a cluster's objects, though nothing is
// wrong with them afterwards. An object that this version refuses needs no entry here, since translating it shows that.
import { keyOf, type ObjectRef } from "../../../object/ref.ts";
import type { Snapshot } from "../../snapshot.ts";
import { REVISION_1 } from "./revision-1.ts";
import type { Problem } from "../../../object/problem.ts";
import type { Change, Installation } from "./step.ts";

/** A list for each release that changes a working setup, oldest first. */
const CHANGES: readonly (readonly Change[])[] = [REVISION_1];

/**
 * How many of those lists this Postern has. A running Postern reports its own number, so a cluster that is up to date
 * gets no steps.
 */
export const REVISION = CHANGES.length;

/** Returns a warning for each object that needs attention before an upgrade from `runningRevision`. */
export function upgradeSteps(installation: Installation, runningRevision: number): Problem[] {
  return CHANGES.slice(runningRevision)
    .flat()
    .flatMap((find) => find(installation));
}

/**
 * Whether the object is a policy that refuses all requests until it is edited for this version. That is worth saying
 * after the upgrade too.
 */
export function awaitsUpgradeStep({ table }: Snapshot, ref: ObjectRef): boolean {
  if (ref.kind !== "TrafficPolicy") return false;
  const { jwt, oidc } = table.trafficPolicies.get(keyOf(ref))?.spec ?? {};
  // A policy must now either restrict whom it accepts, or say explicitly that it accepts any.
  const lacksAudiences = !!jwt && !jwt.audiences?.length && !jwt.allowAnyAudience;
  const lacksClaims = !!oidc && !oidc.requiredClaims?.length && !oidc.allowAnyAccount;
  return lacksAudiences || lacksClaims;
}
