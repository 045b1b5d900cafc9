// What a listener costs a proxy, in bytes, beyond an ordinary one: that has one short certificate chain and a few settings.
import { answerAll } from "../../ir/http.ts";
import type { ClientValidation } from "../../ir/gateway.ts";
import type { CheckedListener } from "../check-listener.ts";
import { underPolicy } from "../http/under-policy.ts";
import { carriesHttp } from "../listeners.ts";
import { onceEach } from "../once-each.ts";
import type { KeyPair } from "../tls/certificates.ts";
import { bundleWeight } from "./backend-weight.ts";
import { KIB } from "./budget.ts";
import { HOST_WEIGHT, ruleWeight } from "./rule-weight.ts";

/** For the namespace that is the first to use it. */
export const PORT_WEIGHT = 128 * KIB;

const CERTIFICATE = 32 * KIB;
const PER_CHAIN_BYTE = 6.5;
/** Envoy loads all of a listener's certificates again as each one arrives. This stands for that time. */
const PER_PAIR_OF_CERTIFICATES = 4 * KIB;
const ORDINARY = { tls: 96 * KIB, settings: 32 * KIB };
/** A weight is rounded up to this, so that renewing a certificate seldom changes it. */
const STEP = 16 * KIB;

/** Of each filter chain that has these. */
export function tlsWeight(pairs: readonly KeyPair[], clientValidation: ClientValidation | undefined): number {
  const weight =
    pairs.reduce((sum, { chain }) => sum + CERTIFICATE + PER_CHAIN_BYTE * chain.length, 0) +
    PER_PAIR_OF_CERTIFICATES * pairs.length ** 2 +
    (clientValidation ? bundleWeight(clientValidation.bundle) : 0);
  return Math.ceil(Math.max(0, weight - ORDINARY.tls) / STEP) * STEP;
}

/** Where no hostname is given, each name in a certificate may get a host that redirects to HTTPS. */
export function certifiedNamesWeight(pairs: readonly KeyPair[]): number {
  return Math.floor((HOST_WEIGHT * pairs.reduce((sum, { names }) => sum + names.length, 0)) / STEP) * STEP;
}

/** Of the rule that has its filters and policies, for the requests that match no route. */
export const settingsWeight = onceEach((listener: CheckedListener): number => {
  const { origin, auth, policy } = listener;
  if (!carriesHttp(listener) || (!policy && auth.length === 0)) return 0;
  const rule = underPolicy({ ...answerAll(origin, 404), auth }, policy && { ...policy, gatewayWide: undefined });
  return Math.max(0, ruleWeight(rule) - ORDINARY.settings);
});
