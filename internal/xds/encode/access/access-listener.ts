// Encodes an *access listener*: the internal listener that runs one TrafficPolicy's access rules when a route asks it
// about a request by ext_authz. Its filters travel as one ECDS resource, so an edit takes effect atomically. Rate limit
// counts and JWKS are kept elsewhere (limiter.ts, jwks-cache.ts), so that an edit loses neither.
//
// A *credential store* is an internal listener that holds one long list of users or keys, for all the policies that
// name its Secret. It has the same IR type, and is encoded here too. Either kind is `closed` if one of its rules cannot
// be used, and then fails closed with 500.
import { type AccessListener, isOnlyLimiter } from "../../../ir/access.ts";
import { omit } from "es-toolkit";
import { ALTERNATIVES_CONSENT, alternativesFilter } from "./alternatives.ts";
import {
  type AccessRuleKind,
  type AccessRules,
  ALTERNATIVE_KINDS,
  flatMapAccessRules,
} from "../../../ir/access-rules.ts";
import { type Resource, versioned } from "../../resource.ts";
import type { Extension } from "../common.ts";
import { fixedRoute } from "../http/plain.ts";
import { storeFilters } from "./credential-store.ts";
import { entryFilter, exitFilter, refusalFilter } from "./entry-and-exit.ts";
import { refusalStatus } from "./unavailable-status.ts";
import { encodeFilters, encodeInternalListener } from "./internal-listener.ts";
import { ACCESS_RULE_ENCODERS } from "./rules.ts";
import { RETURN_USER } from "./verified-user.ts";

/**
 * Returns the access listener if it needs an Envoy listener of its own. One that has only rate limits does not, since
 * routes then call the listener that keeps the counts (limiter.ts) directly.
 */
export function withOwnListener(accessListener: AccessListener): AccessListener | undefined {
  return isOnlyLimiter(accessListener) ? undefined : accessListener;
}

/** Encodes the LDS resource, which holds only names, and so stays the same when a rule is edited. */
export function encodeAccessListener({ gateway, name }: AccessListener): Resource {
  // The last filter gives the answer, so a request reaches the route only if the access listener is closed or a script
  // has failed.
  const body = encodeInternalListener(name, [name], [fixedRoute(500)]);
  return { gateway, name, ...versioned(body), filterNames: [name] };
}

/**
 * Encodes the ECDS resource with the listener's filters. `attempt` counts the retries after a NACK. It changes only the
 * bytes, so that Envoy builds the filters again.
 */
export function encodeAccessFilters(accessListener: AccessListener, attempt?: number): Uint8Array {
  const isStore = accessListener.secret !== undefined;
  const filters = isStore ? filtersForStore(accessListener) : filtersForPolicy(accessListener);
  return encodeFilters(accessListener.name, filters, attempt);
}

function filtersForPolicy(listener: AccessListener): Extension[] {
  // With only the entry filter, exempt paths are still admitted, and every other request reaches the route's 500.
  if (listener.closed)
    return [
      entryFilter(listener),
      ...(listener.closedStatus ? [refusalFilter(refusalStatus(listener.closedStatus))] : []),
    ];

  // The rules of which one is enough run in listeners of their own.
  const { alternatives } = listener;
  const rules: AccessRules = alternatives ? omit<AccessRules, AccessRuleKind>(listener, ALTERNATIVE_KINDS) : listener;
  const asks: string[] = flatMapAccessRules(rules, (kind, rule) =>
    ACCESS_RULE_ENCODERS[kind].needsConsent?.(rule) ? [kind] : [],
  );
  return [
    entryFilter(listener),
    RETURN_USER,
    ...flatMapAccessRules(rules, (kind, rule) => ACCESS_RULE_ENCODERS[kind].filters(rule, listener)),
    ...(alternatives ? [alternativesFilter(listener)] : []),
    ...flatMapAccessRules(rules, (kind, rule) => ACCESS_RULE_ENCODERS[kind].lateFilters?.(rule, listener)),
    exitFilter(listener, alternatives ? [...asks, ALTERNATIVES_CONSENT] : asks),
  ];
}

function filtersForStore(store: AccessListener): Extension[] {
  if (store.closed) return [];
  return flatMapAccessRules(store, (kind, rule) => {
    // A kind of rule with no `storeFilter` adds no filters at all. Nothing then admits a request,
    // so the store answers 500.
    const credentialFilter = ACCESS_RULE_ENCODERS[kind].storeFilter?.(rule);
    return credentialFilter && storeFilters(credentialFilter);
  });
}
