// Estimates how much of a proxy's memory one backend takes as an Envoy cluster, for its namespace's budget. The figures
// are the measured growth of Envoy's resident memory, in bytes and rounded up.
import { sumBy } from "es-toolkit";
import { type Backend, refusesLocal } from "../../ir/backend.ts";
import type { TrustBundle } from "../../ir/trust-bundle.ts";
import { KIB } from "./budget.ts";

const CLUSTER = 30 * KIB;
const TLS_CONTEXT = 12 * KIB;
/** Each cluster and each filter chain parses the CA certificates for itself, even if others have the same bundle. */
const PER_CA_BYTE = 1.5;
/** Each cluster also loads the certificate that it shows. */
const CLIENT_CERTIFICATE = 40 * KIB;
/** A Maglev table takes 40 KiB with two endpoints, and grows with the logarithm of their number. */
const HASH_TABLE = 100 * KIB;
const HEALTH_CHECKER = 10 * KIB;
/** The cluster for an issuer's keys at a checked name has a DNS cache for that host. */
const DNS_CACHE = 24 * KIB;

/**
 * Returns a backend's estimated bytes of memory (its "weight"), without its endpoints. A proxy holds one cluster for
 * each name, however many rules use it.
 */
export function backendWeight({ target, tls, tuning, servesKeys }: Backend): number {
  let weight = CLUSTER;
  if (tls) weight += TLS_CONTEXT;
  // Only `tls` in its object form has a CA bundle of its own.
  if (typeof tls === "object" && tls.bundle) weight += bundleWeight(tls.bundle);
  if (typeof tls === "object" && tls.clientCertificate) weight += CLIENT_CERTIFICATE;
  if (tuning?.algorithm === "ConsistentHash") weight += HASH_TABLE;
  if (tuning?.healthCheck) weight += HEALTH_CHECKER;
  if (servesKeys && refusesLocal(target)) weight += DNS_CACHE;
  return weight;
}

/** Returns the weight of a bundle of CA certificates, in each cluster or filter chain that uses it. */
export function bundleWeight({ pems }: TrustBundle): number {
  return Math.ceil(PER_CA_BYTE * sumBy(pems, (pem) => pem.length));
}
