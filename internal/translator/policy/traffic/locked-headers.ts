// Says which changes to a response's headers a lock on `responseHeaders` or `hsts` allows (see locks.ts), and which
// headers the proxy must put right after all its other filters.
import { isDeepStrictEqual } from "node:util";
import type { Header, HeaderChanges } from "../../../ir/http.ts";
import { combineHeaderChanges } from "../../route/http/header-changes.ts";
import type { Lock } from "./locks.ts";

export const HSTS_HEADER = "strict-transport-security";

const NO_CHANGES: HeaderChanges = { set: [], add: [], remove: [] };

/** Returns the change that sends this value of Strict-Transport-Security, or that removes the header if there is none. */
export function hstsChanges(value: string | false | undefined): HeaderChanges {
  return value ? { ...NO_CHANGES, set: [{ name: HSTS_HEADER, value }] } : { ...NO_CHANGES, remove: [HSTS_HEADER] };
}

function changesOf(lock: Lock): HeaderChanges {
  if (lock.setting === "hsts") return hstsChanges(lock.value);
  return lock.setting === "responseHeaders" ? lock.value : NO_CHANGES;
}

/**
 * Whether a lock lets something narrower do this to a header. A header that it adds may get further values, and one
 * that it sets only if absent may get any value.
 */
export function mayChange(lock: Lock, action: keyof HeaderChanges, name: string): boolean {
  const { set, add, remove } = changesOf(lock);
  const isNamed = (other: string): boolean => other.toLowerCase() === name.toLowerCase();
  if (remove.some(isNamed)) return action === "remove";
  const locked = [...set, ...add].find((header) => isNamed(header.name));
  if (!locked) return true;
  if (locked.ifAbsent) return action !== "remove";
  return action === "add" && add.includes(locked);
}

/** Returns the changes that a lock allows. To set a header just as the lock does is allowed too. */
export function withoutLockedChanges({ set, add, remove }: HeaderChanges, lock: Lock): HeaderChanges {
  const repeatsLock = (header: Header): boolean =>
    changesOf(lock).set.some((locked) => isDeepStrictEqual(comparable(locked), comparable(header)));
  return {
    set: set.filter((header) => mayChange(lock, "set", header.name) || repeatsLock(header)),
    add: add.filter(({ name }) => mayChange(lock, "add", name)),
    remove: remove.filter((name) => mayChange(lock, "remove", name)),
  };
}

function comparable({ name, value, from, template, ifAbsent }: Header): unknown[] {
  return [name.toLowerCase(), value, from, template, !!ifAbsent];
}

/** Whether a lock decides which origins may read a response. Narrower CORS settings are then left out. */
export function locksCorsHeaders(lock: Lock): boolean {
  return !mayChange(lock, "set", "access-control-allow-origin");
}

/**
 * Returns the locked headers that are set or removed on a listener of this protocol, or undefined if there are none.
 * Those that are added are left out, since each rule adds them, and they would be sent twice.
 */
export function lockedHeadersOn(protocol: string, locks: readonly Lock[] = []): HeaderChanges | undefined {
  const applying = locks.filter(({ setting }) => setting !== "hsts" || protocol === "HTTPS");
  const { set, remove } =
    applying.map(changesOf).reduceRight<HeaderChanges | undefined>(combineHeaderChanges, undefined) ?? NO_CHANGES;
  const replaced = set.filter(({ ifAbsent }) => !ifAbsent);
  return replaced.length + remove.length > 0 ? { set: replaced, add: [], remove } : undefined;
}
