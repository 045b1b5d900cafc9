// Estimates how much of a proxy's memory a listener takes, in bytes, for its namespace's budget (listener-budget.ts).
// That estimate is called its "weight". Only what goes beyond an ordinary listener counts, and an ordinary listener has
// one short certificate chain and a few settings.
import { sumBy } from "es-toolkit";
import { onceEach } from "../../collection/once-each.ts";
import type { ClientValidation } from "../../ir/gateway.ts";
import { answerAll, type ExternalAuth } from "../../ir/http.ts";
import { carriesHttp, type ParentListener } from "../gateway/listeners.ts";
import { isWildcard } from "../host/hostnames.ts";
import { withPolicyApplied } from "../route/http/apply-policy.ts";
import type { KeyPair } from "../tls/certificates.ts";
import { bundleWeight } from "./backend-weight.ts";
import { KIB } from "./budget.ts";
import { HOST_WEIGHT, ruleWeight } from "./rule-weight.ts";

/** The weight of a port. It is charged to the first namespace that uses the port. */
export const PORT_WEIGHT = 128 * KIB;

/** The weight of a filter chain that one hostname has to itself, with its connection manager. */
export const HOSTNAME_CHAIN_WEIGHT = 300 * KIB;

const CERTIFICATE = 32 * KIB;
const PER_CHAIN_BYTE = 6.5;
/** Envoy loads all of a listener's certificates again as each one arrives. This weight stands for that time. */
const PER_PAIR_OF_CERTIFICATES = 4 * KIB;
/** What an ordinary listener's certificates, and its filters and policies, weigh. This much is free. */
const ORDINARY = { tls: 96 * KIB, settings: 32 * KIB };
/** Weights are rounded to a multiple of this, so that renewing a certificate seldom changes them. */
const STEP = 16 * KIB;

/** Returns the weight of a listener's certificates and client CAs, in each filter chain that has them. */
export function tlsWeight(pairs: readonly KeyPair[], clientValidation: ClientValidation | undefined): number {
  const certificates = sumBy(pairs, ({ chain }) => CERTIFICATE + PER_CHAIN_BYTE * chain.length);
  const reloading = PER_PAIR_OF_CERTIFICATES * pairs.length ** 2;
  const clientCas = clientValidation ? bundleWeight(clientValidation.bundle) : 0;
  const beyondOrdinary = Math.max(0, certificates + reloading + clientCas - ORDINARY.tls);
  return Math.ceil(beyondOrdinary / STEP) * STEP;
}

/** Returns the weight of a certificate for one hostname, beyond an ordinary one. A wildcard needs a filter chain too. */
export function hostnameCertificateWeight(pair: KeyPair, hostname: string): number {
  return tlsWeight([pair], undefined) + (isWildcard(hostname) ? HOSTNAME_CHAIN_WEIGHT : 0);
}

/**
 * Returns the weight of the names in a hostless listener's certificates. Each may get a host that redirects to HTTPS.
 */
export function certifiedNamesWeight(pairs: readonly KeyPair[]): number {
  const weight = HOST_WEIGHT * sumBy(pairs, ({ names }) => names.length);
  return Math.floor(weight / STEP) * STEP;
}

/**
 * Returns the weight of a listener's filters and policies, by weighing a catch-all 404 rule that has them all. It is
 * memoized by the listener's identity.
 */
export const settingsWeight = onceEach(
  (listener: ParentListener & { readonly auth: readonly ExternalAuth[] }): number => {
    const { origin, auth, policy } = listener;
    if (!carriesHttp(listener) || (!policy && auth.length === 0)) return 0;
    // Without `gatewayWide`, the settings that the whole Gateway has are put on the rule too, and so are weighed.
    const catchAll = withPolicyApplied(
      { ...answerAll(origin, 404), auth },
      policy && { ...policy, gatewayWide: undefined },
    );
    return Math.max(0, ruleWeight(catchAll) - ORDINARY.settings);
  },
);
