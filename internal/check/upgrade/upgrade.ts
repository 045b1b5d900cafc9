// What an upgrade to this version changes for a cluster's objects, though nothing is wrong with them afterwards.
// An object that this version refuses needs no entry: translating it shows that.
import type { World } from "../../explain/world.ts";
import { REVISION_1 } from "./revision-1.ts";
import type { Change, Installation, UpgradeStep } from "./step.ts";

/** A list for each release that changes a working setup, oldest first. */
const CHANGES: readonly (readonly Change[])[] = [REVISION_1];

/** How many of those a Postern has. One that runs tells its own, so a cluster that is up to date hears of none. */
export const REVISION = CHANGES.length;

export function upgradeSteps(installation: Installation, runningRevision: number): UpgradeStep[] {
  return CHANGES.slice(runningRevision)
    .flat()
    .flatMap((find) => find(installation));
}

/** A policy that is closed until it is edited for this version. That is worth saying after the upgrade too. */
export function awaitsUpgradeStep({ table }: World, kind: string, key: string): boolean {
  const { jwt, oidc } = (kind === "TrafficPolicy" && table.trafficPolicies.get(key)?.spec) || {};
  return (
    (!!jwt && !jwt.audiences?.length && !jwt.allowAnyAudience) ||
    (!!oidc && !oidc.requiredClaims?.length && !oidc.allowAnyAccount)
  );
}
