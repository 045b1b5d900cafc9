import { expect, test } from "vitest";
import type { Forward, HttpRule } from "../../../ir/http.ts";
import { DEFAULTS } from "../../defaults.ts";
import { leastIdleMs, withIdleTimeout } from "./timing.ts";

const [SECOND, MINUTE, HOUR] = [1000, 60_000, 3_600_000];

/** The route's own idle timeout, given that of a wider policy and that of the Gateway. */
function idleOf(timing: object, inheritedMs?: number, gatewayMs = 5 * MINUTE): number | undefined {
  const action: Forward = {
    type: "forward",
    shares: [],
    retry: DEFAULTS.retry,
    idleMs: inheritedMs,
    leastIdleMs: leastIdleMs(timing),
  };
  const origin = { kind: "HTTPRoute", namespace: "default", name: "web", section: "0" };
  const rule: HttpRule = { origin, match: { path: { type: "prefix", value: "" } }, action };
  return (withIdleTimeout(rule, gatewayMs).action as Forward).idleMs;
}

test.each([
  [{}, undefined],
  [{ timeouts: { request: "10s" } }, undefined],
  [{ timeouts: { request: "15m" } }, 15 * MINUTE + SECOND],
  [{ timeouts: { backendRequest: "15m" } }, 15 * MINUTE + SECOND],
  [{ timeouts: { backendRequest: "4m" }, retry: { attempts: 2, backoff: "3s" } }, 13 * MINUTE + SECOND],
  [{ timeouts: { request: "0s" } }, 24 * HOUR],
  [{ timeouts: { backendRequest: "99999h" }, retry: { attempts: 2 ** 40 } }, 99_999 * HOUR + SECOND],
])("a rule with %j has the idle timeout %s", (timing, expected) => {
  expect(idleOf(timing)).toBe(expected);
});

test("a rule's timeout raises a shorter idle timeout of its Gateway or a wider policy, and lowers none", () => {
  const timing = { timeouts: { request: "15m" } };
  expect(idleOf(timing, MINUTE, HOUR)).toBe(15 * MINUTE + SECOND);
  expect([idleOf(timing, HOUR), idleOf(timing, 0)]).toEqual([HOUR, 0]);
  expect([idleOf(timing, undefined, HOUR), idleOf(timing, undefined, 0)]).toEqual([undefined, undefined]);
});
