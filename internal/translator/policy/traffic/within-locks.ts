// Holds the TrafficPolicies on one target to the settings that wider ones have locked (locks.ts). Whatever would loosen
// a lock is replaced before the two levels are merged, and is reported in the status of the policy that has it.
import { isDeepStrictEqual } from "node:util";
import { mapValues } from "es-toolkit";
import { Field } from "../../../object/field.ts";
import type { Problem } from "../../../object/problem.ts";
import type { ObjectRef } from "../../../object/ref.ts";
import { HSTS_HEADER, locksCorsHeaders, mayChange, withoutLockedChanges } from "./locked-headers.ts";
import { atMost, type Lock, overriddenByLock } from "./locks.ts";
import type { Timeouts } from "./settings/backends.ts";
import type { PolicySettings } from "./settings/table.ts";

/** The parts of a `TargetPolicy` that locks concern. */
interface OnTarget {
  readonly target: ObjectRef;
  readonly settings: PolicySettings;
  readonly setBy?: Readonly<Record<string, ObjectRef>>;
  readonly locks?: readonly Lock[];
}

/** The settings and locks of the policies on one target, as far as the locks above it allow them. */
interface Permitted {
  readonly settings: PolicySettings;
  readonly locks: readonly Lock[];
  /** A problem for each setting that was changed. Its object is the policy that has the setting. */
  readonly overridden: readonly Problem[];
}

/** Applies the `inherited` locks, widest first, to the policies on a target. */
export function withinLocks(inherited: readonly Lock[], own: OnTarget): Permitted {
  let { settings } = own;
  const overridden: Problem[] = [];
  for (const lock of inherited) {
    const permitted = permittedBy(lock, settings);
    const changed = (Object.keys(permitted) as (keyof PolicySettings)[]).filter(
      (name) => settings[name] !== undefined && !isDeepStrictEqual(settings[name], permitted[name]),
    );
    for (const name of changed) {
      const field = Field.of(own.setBy?.[name] ?? own.target, "spec", name);
      overridden.push(overriddenByLock(field, lock));
      settings = { ...settings, [name]: permitted[name] };
    }
  }
  // A narrower lock holds what is left of its setting, so it cannot loosen a wider one either.
  const locks = (own.locks ?? []).flatMap((lock) => {
    const value = settings[lock.setting];
    return value === undefined ? [] : ({ ...lock, value } as Lock);
  });
  return { settings, locks, overridden };
}

/** Returns the settings that a lock concerns, each as the lock permits it. */
function permittedBy(lock: Lock, settings: PolicySettings): PolicySettings {
  switch (lock.setting) {
    case "maxRequestSize":
      return { maxRequestSize: atMost(settings.maxRequestSize ?? 0, lock.value) };
    case "timeouts":
      return {
        timeouts: mapValues(settings.timeouts ?? {}, (ms = 0, name: keyof Timeouts) => atMost(ms, lock.value[name])),
      };
    case "httpsRedirect": {
      if (!lock.value) return {};
      // The status and the port may differ, since the client is sent to HTTPS all the same.
      const redirect = settings.httpsRedirect || lock.value;
      return { httpsRedirect: { ...redirect, includesAcme: lock.value.includesAcme ?? redirect.includesAcme } };
    }
    case "hsts":
      // No other value counts as tighter: `includeSubDomains` or a longer age would bind other teams' hosts too.
      return { ...headersPermittedBy(lock, settings), hsts: lock.value };
    case "responseHeaders":
      return {
        ...headersPermittedBy(lock, settings),
        ...(!mayChange(lock, "set", HSTS_HEADER) && { hsts: undefined }),
        ...(locksCorsHeaders(lock) && { cors: undefined }),
      };
  }
}

function headersPermittedBy(lock: Lock, { responseHeaders, successHeaders }: PolicySettings): PolicySettings {
  return {
    responseHeaders: responseHeaders && withoutLockedChanges(responseHeaders, lock),
    successHeaders: successHeaders?.filter(({ name }) => mayChange(lock, "add", name)),
  };
}
