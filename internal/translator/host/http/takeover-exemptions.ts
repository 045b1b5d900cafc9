// A newer rule (the "newcomer") normally may not take requests that another namespace's rule protects with access
// control (see takeovers.ts). This file has the exceptions: the protecting policy exempts the newer rule's path or
// namespace, or the rule answers ACME challenges.
import type { Collection } from "../../../collection/collection.ts";
import type { Read } from "../../../collection/derive.ts";
import { ACME_PREFIX } from "../../../ir/http.ts";
import type { TrafficPolicy } from "../../../table/resources.ts";
import type { ListenerRef } from "../../gateway/listeners.ts";
import { trimSlash } from "../../route/http/matches.ts";
import { pathPrefixes } from "../match/overlap.ts";
import type { HostRule } from "./host-rule.ts";
import type { Requirement } from "./requirements.ts";

/** What is needed to look up the exemptions on one host. */
export interface ExemptionInputs {
  /** Reads `policies`, and makes the host be rebuilt when a policy that it has read changes. */
  readonly read: Read;
  readonly policies: Collection<TrafficPolicy>;
  readonly listener: ListenerRef;
}

/**
 * Whether the rule is under the path of ACME challenges, and in the namespace of the listener or of its Gateway.
 * cert-manager answers challenges from the namespace of the listener's certificate, and whoever holds that certificate
 * can read all the listener's traffic anyway.
 */
export function answersAcmeChallenges({ rule, route }: HostRule, { listener }: ExemptionInputs): boolean {
  const ownsListener = route.namespace === listener.gatewayNamespace || route.namespace === listener.origin.namespace;
  return ownsListener && pathPrefixes(rule.match).includes(trimSlash(ACME_PREFIX));
}

/** Whether the newer rule may go without one requirement of a protected rule, and still take that rule's requests. */
export function isExemptFrom(newcomer: HostRule, { policy }: Requirement, inputs: ExemptionInputs): boolean {
  if (answersAcmeChallenges(newcomer, inputs)) return true;
  const spec = policy ? inputs.read.get(inputs.policies, policy)?.spec : undefined;
  const { exemptPaths = [], exemptNamespaces = [] } = spec ?? {};
  const prefixes = pathPrefixes(newcomer.rule.match);
  return (
    exemptNamespaces.includes(newcomer.route.namespace) ||
    exemptPaths.some((path) => prefixes.includes(trimSlash(path)))
  );
}
