// Works out how much of a proxy's memory one policy's access listener takes, for the budget of the policy's namespace.
// That is the internal Envoy listener which enforces a TrafficPolicy's access rules, such as JWT or IP lists. Each kind
// of access rule estimates its own share, in translator/policy/access.
import { sum } from "es-toolkit";
import { isOnlyLimiter } from "../../ir/access.ts";
import { flatMapAccessRules } from "../../ir/access-rules.ts";
import { ACCESS_RULES } from "../policy/access/rules.ts";
import type { AccessListenerDefinition } from "../policy/traffic/access-listeners.ts";
import { KIB } from "./budget.ts";

/** An internal listener, with its cluster and its first and last filter. */
const LISTENER_BYTES = 100 * KIB;

/**
 * Returns the growth of Envoy's resident memory, in bytes and rounded up. It leaves out the backends and credential
 * stores that the listener calls, which are estimated separately, and what traffic adds: the counts of clients, and
 * fetched keys.
 */
export function accessListenerWeight(accessListener: AccessListenerDefinition): number {
  const ruleWeights = flatMapAccessRules(accessListener, (kind, rule) =>
    // A rule whose credentials are in a separate credential store adds nothing to this listener.
    accessListener.stores?.[kind] ? [] : [ACCESS_RULES[kind].weight(rule)],
  );
  // If the listener only limits rates, the estimate for the rate limits already includes the listener.
  return sum(ruleWeights) + (isOnlyLimiter(accessListener) ? 0 : LISTENER_BYTES);
}
