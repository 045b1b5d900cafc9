// Resolves a list of `caCertificateRefs` to one bundle of CA certificates. The references may name ConfigMaps, Secrets or
// ClusterTrustBundles. The bundle validates either a Gateway's clients (frontend.ts) or a backend (validation.ts).
import type { GatewayCaCertificateRef as CaRef } from "../../../api/gateway/types.ts";
import type { Read } from "../../collection/derive.ts";
import { onceEach } from "../../collection/once-each.ts";
import type { TrustBundle } from "../../ir/trust-bundle.ts";
import type { Field } from "../../object/field.ts";
import { Problem } from "../../object/problem.ts";
import { keyOf } from "../../object/ref.ts";
import type { ConfigMap, Secret } from "../../table/resources.ts";
import type { Table } from "../../table/table.ts";
import { checkGrant, type Referrer } from "../grants.ts";
import { countCertificates, normalizeChain } from "./certificates.ts";

/** The result for one list of references. */
export interface ResolvedCaCertificates {
  /** The certificates of the references that are valid. It is undefined if none is. */
  readonly bundle?: TrustBundle;
  /** A problem for each of the other references. */
  readonly unresolved: readonly Problem[];
}

/** The Gateway API's reason for a list in which no reference is valid. */
export const NO_VALID_CA = "NoValidCACertificate";

/** The limit for all the objects that one list names together. The public roots are about 150. */
const MAX_CA_CERTIFICATES = 1000;

// These are memoized by the identity of the object (`onceEach`), since many policies may name one large bundle. The
// table keeps only the PEM text of a ConfigMap or a ClusterTrustBundle, so the type `ConfigMap` serves for both.
const countIn = onceEach(({ pem = "" }: ConfigMap) => countCertificates(pem));
const normalizedPemIn = onceEach(({ pem = "" }: ConfigMap) => normalizeChain(pem));

/** Decodes a Secret's `ca.crt`, and gives it in the form of a ConfigMap. No other key of the Secret is read. */
export const caCertificatesOf = onceEach(({ authorities = "" }: Secret): ConfigMap => ({
  pem: Buffer.from(authorities, "base64").toString(),
}));

/**
 * Resolves the list at `field`. One invalid reference does not spoil the others. `unknownKindReason` is the reason for a
 * reference to another kind, which the API names differently for Gateways and for backends.
 */
export function resolveCaCertificates(
  table: Table,
  read: Read,
  from: Referrer,
  refs: readonly CaRef[],
  field: Field,
  unknownKindReason: string,
): ResolvedCaCertificates {
  let certificatesLeft = MAX_CA_CERTIFICATES;

  function resolve({ group, kind, namespace = from.namespace, name }: CaRef, refField: Field): TrustBundle | Problem {
    const isClusterBundle = group === "certificates.k8s.io" && kind === "ClusterTrustBundle";
    const isNamespaced = group === "" && (kind === "ConfigMap" || kind === "Secret");
    if (!isClusterBundle && !isNamespaced) {
      const message = `${refField} names kind ${kind} of group "${group}". Name a ConfigMap, a Secret or a ClusterTrustBundle.`;
      return new Problem(refField, unknownKindReason, message);
    }
    if (isNamespaced) {
      const denied = checkGrant(table, read, from, { group, kind, namespace, name }, refField);
      if (denied) return denied;
    }

    const key = isClusterBundle ? name : keyOf({ namespace, name });
    const unusable = (clause: string): Problem =>
      new Problem(refField, "InvalidCACertificateRef", `${refField} names ${kind} ${key}, ${clause}`);
    const caSource = readCaSource(table, read, kind, key);
    if (countIn(caSource) > certificatesLeft) {
      const limit = MAX_CA_CERTIFICATES.toLocaleString("en");
      return unusable(
        `which takes the list past its limit of ${limit} CA certificates. Keep only those that are needed.`,
      );
    }
    certificatesLeft -= countIn(caSource);

    const pem = normalizedPemIn(caSource);
    const source = isClusterBundle ? undefined : { kind, namespace, name };
    if (pem) return { name: `${kind}/${key}`, pems: [pem], source };
    const where = isClusterBundle ? "spec.trustBundle" : "the key ca.crt";
    return unusable(`which does not exist or has no PEM certificates in ${where}. Put them there.`);
  }

  const valid: TrustBundle[] = [];
  const unresolved: Problem[] = [];
  for (const [index, ref] of refs.entries()) {
    const bundleOrProblem = resolve(ref, field.child(index));
    if (bundleOrProblem instanceof Problem) unresolved.push(bundleOrProblem);
    else valid.push(bundleOrProblem);
  }
  return { bundle: valid.length > 0 ? mergeBundles(valid) : undefined, unresolved };
}

/** Reads the PEM text of a Secret, a ConfigMap or a ClusterTrustBundle. An object that does not exist has none. */
function readCaSource(table: Table, read: Read, kind: string, key: string): ConfigMap {
  if (kind === "Secret") return caCertificatesOf(read.get(table.secrets, key) ?? {});
  return read.get(kind === "ConfigMap" ? table.configMaps : table.clusterTrustBundles, key) ?? {};
}

function mergeBundles(bundles: readonly TrustBundle[]): TrustBundle {
  return {
    name: bundles.map(({ name }) => name).join(),
    pems: bundles.flatMap(({ pems }) => pems),
    source: bundles.find(({ source }) => source)?.source,
  };
}
