// What a backend costs a proxy. The figures are the growth of Envoy's resident memory, rounded up.
import type { Backend } from "../../ir/backend.ts";
import type { TrustBundle } from "../../ir/gateway.ts";

const KIB = 1024;
const CLUSTER = 30 * KIB;
const TLS_CONTEXT = 12 * KIB;
/** Each cluster and each filter chain parses the CA certificates for itself, even if others have the same bundle. */
const PER_CA_BYTE = 1.5;
/** A Maglev table takes 40 KiB with two endpoints, and grows with the logarithm of their number. */
const HASH_TABLE = 100 * KIB;
const HEALTH_CHECKER = 10 * KIB;

/** In bytes, without its endpoints. A proxy holds one cluster for each name, however many rules use it. */
export function backendWeight({ tls, tuning }: Backend): number {
  return (
    CLUSTER +
    (tls ? TLS_CONTEXT : 0) +
    (typeof tls === "object" ? bundleWeight(tls.bundle) : 0) +
    (tuning?.algorithm === "ConsistentHash" ? HASH_TABLE : 0) +
    (tuning?.healthCheck ? HEALTH_CHECKER : 0)
  );
}

export function bundleWeight({ pems }: TrustBundle): number {
  return Math.ceil(PER_CA_BYTE * pems.reduce((sum, pem) => sum + pem.length, 0));
}
