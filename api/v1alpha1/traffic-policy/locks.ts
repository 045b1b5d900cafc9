// The schema of a TrafficPolicy's `locked`, which names the settings that narrower policies and routes cannot loosen.
import { choice, listOf } from "../schema.ts";

/** The settings that a policy can lock. */
const LOCKABLE = ["httpsRedirect", "maxRequestSize", "responseHeaders", "hsts", "timeouts"] as const;

export type Lockable = (typeof LOCKABLE)[number];

export const LOCK_FIELDS = {
  locked: listOf(
    "The settings of this policy that narrower policies, routes and Ingresses may tighten but not loosen. While a locked setting is invalid, the policy's targets answer 500.",
    choice("A setting.", LOCKABLE),
    LOCKABLE.length,
  ),
};

/** The CEL rules of the spec: a policy can lock only what it sets. */
export const LOCK_RULES = Object.fromEntries(
  LOCKABLE.map((name) => [
    `!has(self.locked) || !('${name}' in self.locked) || has(self.${name})`,
    `locked has ${name}, which this policy does not set; set it here, or remove it from locked`,
  ]),
);
