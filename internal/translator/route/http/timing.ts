// Translates the `timeouts` and `retry` of an HTTPRoute's rule. It also raises the rule's idle timeout where that would
// end a request sooner than the rule's own timeouts allow.
import type { HTTPRouteRule } from "../../../../api/gateway/types.ts";
import { Reused } from "../../../collection/reused.ts";
import type { Forward, HttpRule } from "../../../ir/http.ts";
import type { Retry } from "../../../ir/http.ts";
import { DEFAULTS, orDefault } from "../../defaults.ts";
import type { EffectivePolicy } from "../../policy/traffic/effective-policy.ts";
import { atMost } from "../../policy/traffic/locks.ts";
import { milliseconds, timeoutMs as limitMs } from "../../values/duration.ts";

/** The cap on `retry.attempts`. The CRD sets no maximum, and Envoy counts in 32 bits. */
const MOST_ATTEMPTS = 2 ** 32 - 1;

/**
 * The idle timeout of a rule that turns its request timeout off. It is finite because Envoy's overload manager can
 * shorten only a timeout that is set.
 */
const UNLIMITED_IDLE_MS = 24 * 3_600_000;

/** The longest duration that the CRD admits in one unit. */
const LONGEST_MS = 99_999 * 3_600_000;

/** Extra time on an idle timeout, so that the rule's own timeout fires first and its last try is not cut short. */
const MARGIN_MS = 1000;

/** The wait before a retry that Envoy starts from if it is given no backoff. */
const ENVOY_BACKOFF_MS = 25;

type Timing = Pick<HTTPRouteRule, "timeouts" | "retry">;

/**
 * Returns the fields of a forwarding action that come from the rule's `timeouts` and `retry`, or else from its
 * policies' settings of those names.
 */
export function translateTiming(
  { timeouts, retry }: Timing,
  policy?: EffectivePolicy,
): Pick<Forward, "timeoutMs" | "retry"> {
  const ofPolicy = policy?.settings.retry;
  const perTryMs = milliseconds(timeouts?.backendRequest);
  // With one try, `backendRequest` becomes the timeout of the whole request, which runs to the end of the response.
  const ownMs = (retry ? undefined : perTryMs) ?? limitMs(timeouts?.request);
  const timeoutMs = withinBounds(ownMs ?? policy?.settings.timeouts?.request ?? 0, "request", policy) || undefined;
  if (!retry) {
    const value = ofPolicy && { attempts: ofPolicy.attempts, codes: ofPolicy.codes ?? [], onReset: ofPolicy.onReset };
    return { timeoutMs, retry: orDefault<Retry>(value, DEFAULTS.retry) };
  }
  const configured = {
    attempts: Math.min(retry.attempts, MOST_ATTEMPTS),
    codes: retry.codes ?? [],
    backoffMs: milliseconds(retry.backoff),
    perTryMs,
  };
  return { timeoutMs, retry: { value: configured, isDefault: false } };
}

/** Shortens a timeout to the bounds that policies have locked. 0 means no limit. */
function withinBounds(ms: number, name: "request" | "idle", policy: EffectivePolicy | undefined): number {
  const bounds = (policy?.locks ?? []).map((lock) => (lock.setting === "timeouts" ? lock.value[name] : undefined));
  return bounds.reduce<number>(atMost, ms);
}

/**
 * Returns how far the rule's timeouts raise its idle timeout. They may raise an inherited one up to a locked bound, but
 * not one that a policy sets on the route itself.
 */
export function permittedIdleMs(rule: Timing, policy: EffectivePolicy | undefined): number | undefined {
  const ms = policy?.routeSetsIdle ? undefined : leastIdleMs(rule);
  return ms && withinBounds(ms, "idle", policy);
}

/**
 * Returns the shortest idle timeout that fits the rule's own timeouts, or undefined if it has none. A rule that allows
 * a request some time allows its backend to be silent for that long.
 */
export function leastIdleMs({ timeouts, retry }: Timing): number | undefined {
  // Each of these is undefined if it is not set, and 0 if it is turned off.
  const request = limitMs(timeouts?.request);
  const perTry = limitMs(timeouts?.backendRequest);
  if (request) return request + MARGIN_MS;
  if (!perTry) return request === 0 || perTry === 0 ? UNLIMITED_IDLE_MS : undefined;
  // A new try does not restart the idle timeout. Envoy waits up to ten times the backoff before one.
  const longestWait = 10 * (milliseconds(retry?.backoff) ?? ENVOY_BACKOFF_MS);
  const retries = (retry?.attempts ?? 0) * (longestWait + perTry);
  return Math.min(perTry + retries, LONGEST_MS) + MARGIN_MS;
}

/** Memoizes `withIdleTimeout`. The encoder caches by identity, so the same input must give the same object. */
const WITH_IDLE_TIMEOUT = new Reused<HttpRule>();

/**
 * Raises the idle timeout that a rule would have on a Gateway to its `leastIdleMs`, the result of the function above.
 * It never lowers the timeout, and leaves 0 (no limit) as it is.
 */
export function withIdleTimeout(rule: HttpRule, gatewayIdleMs: number): HttpRule {
  if (rule.action.type !== "forward" || !rule.action.leastIdleMs) return rule;
  const { leastIdleMs: least, ...action } = rule.action;
  const inherited = action.idleMs ?? gatewayIdleMs;
  const idleMs = inherited !== 0 && inherited < least ? least : action.idleMs;
  return WITH_IDLE_TIMEOUT.get(rule, rule, [idleMs], () => ({ ...rule, action: { ...action, idleMs } }));
}
