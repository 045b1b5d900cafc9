import type { GatewayCaCertificateRef as CaRef } from "../../../api/gateway/types.ts";
import type { Read } from "../../collection/derive.ts";
import type { TrustBundle } from "../../ir/gateway.ts";
import { type ConfigMap, keyOf } from "../../table/resources.ts";
import type { Table } from "../../table/table.ts";
import { Problem } from "../conditions.ts";
import { checkGrant, type Referrer } from "../grants.ts";
import { onceEach } from "../once-each.ts";
import { countCertificates, normalizeChain } from "./certificates.ts";

export interface Trust {
  /** Of the references that are valid. Undefined if none is. */
  readonly bundle?: TrustBundle;
  readonly unresolved: readonly Problem[];
}

/** In all the objects that one list names. The public roots are about 150. */
const MAX_AUTHORITIES = 1000;

const countIn = onceEach(({ pem = "" }: ConfigMap) => countCertificates(pem));
const certificatesIn = onceEach(({ pem = "" }: ConfigMap) => normalizeChain(pem));

/** `kindReason` is for an unknown kind, which the API names differently in each place. */
export function resolveTrust(
  table: Table,
  read: Read,
  from: Referrer,
  refs: readonly CaRef[],
  field: string,
  kindReason: string,
): Trust {
  let room = MAX_AUTHORITIES;
  function resolve({ group, kind, namespace = from.namespace, name }: CaRef, index: number): TrustBundle | Problem {
    const here = `${field}[${index}]`;
    const isClusterBundle = group === "certificates.k8s.io" && kind === "ClusterTrustBundle";
    if (!isClusterBundle && (group !== "" || kind !== "ConfigMap")) {
      return new Problem(
        kindReason,
        `${here} names kind ${kind} of group "${group}". Name a ConfigMap or a ClusterTrustBundle.`,
      );
    }
    const denied = isClusterBundle ? undefined : checkGrant(table, read, from, { group, kind, namespace, name }, here);
    if (denied) return denied;

    const key = isClusterBundle ? name : keyOf({ namespace, name });
    const source = read.get(isClusterBundle ? table.clusterTrustBundles : table.configMaps, key) ?? {};
    if (countIn(source) > room) {
      return new Problem(
        "InvalidCACertificateRef",
        `${here} names ${kind} ${key}, which takes the list past its limit of ${MAX_AUTHORITIES.toLocaleString("en")} CA certificates. Keep only those that are needed.`,
      );
    }
    room -= countIn(source);
    const pem = certificatesIn(source);
    if (pem) return { name: `${kind}/${key}`, pems: [pem] };
    const where = isClusterBundle ? "spec.trustBundle" : "the key ca.crt";
    return new Problem(
      "InvalidCACertificateRef",
      `${here} names ${kind} ${key}, which does not exist or has no PEM certificates in ${where}. Put them there.`,
    );
  }

  const results = refs.map(resolve);
  const valid = results.filter((each): each is TrustBundle => !(each instanceof Problem));
  return {
    bundle:
      valid.length > 0
        ? { name: valid.map(({ name }) => name).join(), pems: valid.flatMap(({ pems }) => pems) }
        : undefined,
    unresolved: results.filter((each) => each instanceof Problem),
  };
}

export const NO_VALID_CA = "NoValidCACertificate";
