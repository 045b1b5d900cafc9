// A lock is a setting that a TrafficPolicy lists in `locked`. Narrower policies and routes may tighten it, and whatever
// would loosen it is overridden and reported. within-locks.ts does that for policies, and route/http/locks.ts for routes.
import type { Lockable } from "../../../../api/v1alpha1/traffic-policy/locks.ts";
import type { Field } from "../../../object/field.ts";
import { Problem } from "../../../object/problem.ts";
import { type ObjectRef, titleOf } from "../../../object/ref.ts";
import type { PolicySettings } from "./settings/table.ts";

/** One locked setting. It holds for the policy's target, and for everything below that. */
export type Lock = {
  readonly [Name in Lockable]: {
    readonly setting: Name;
    readonly policy: ObjectRef;
    readonly value: NonNullable<PolicySettings[Name]>;
  };
}[Lockable];

/** The reason of a problem with something that a lock overrides. */
export const LOCKED = "Locked";

/** Returns the smaller of a limit and its bound. In both, 0 means no limit. */
export function atMost(limit: number, bound = 0): number {
  return bound > 0 && (limit === 0 || limit > bound) ? bound : limit;
}

/** Returns the problem with a field of a policy or a route that a lock overrides. */
export function overriddenByLock(field: Field, lock: Lock): Problem {
  const message = `${field} is overridden where it conflicts with ${titleOf(lock.policy)}, which locks ${lock.setting}${describeLock(lock)}. Keep within that, or ask that policy's owner to change it.`;
  return new Problem(field, LOCKED, message);
}

/** Says what a lock allows, since a tenant may have no right to read its policy. */
function describeLock(lock: Lock): string {
  switch (lock.setting) {
    case "maxRequestSize":
      return ` at ${lock.value} bytes or less`;
    case "timeouts": {
      const bounds = Object.entries(lock.value).flatMap(([name, ms]) => (ms ? `${name} at most ${ms / 1000}s` : []));
      return ` (${bounds.join(", ")})`;
    }
    case "httpsRedirect":
      return lock.value && lock.value.includesAcme ? " on, for ACME challenges too" : " on";
    case "hsts":
      return lock.value ? ` at "${lock.value}"` : " off";
    case "responseHeaders": {
      const { set, add, remove } = lock.value;
      return ` (${[...[...set, ...add].map(({ name }) => name), ...remove].join(", ")})`;
    }
  }
}
