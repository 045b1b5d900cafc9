// Checks a reference to an object in another namespace against that namespace's ReferenceGrants. Every reference that can
// cross namespaces comes here first: backendRefs, certificateRefs, CA certificates, and the Secrets of policies.
import type { Read } from "../collection/derive.ts";
import type { Field } from "../object/field.ts";
import { Problem } from "../object/problem.ts";
import { keyOf, type ObjectRef } from "../object/ref.ts";
import { granteeKey, referentKey } from "../table/grants.ts";
import { GATEWAY_GROUP } from "../table/resources.ts";
import type { Table } from "../table/table.ts";

/** The object that has a reference, as a ReferenceGrant's `from` describes it. */
export interface Referrer {
  /** It is the Gateway API's standard group if left out. */
  readonly group?: string;
  readonly kind: string;
  readonly namespace: string;
  /**
   * Set for an object that Postern made from an Ingress. It needs no ReferenceGrant, because translator/ingress has
   * already checked its references to other namespaces.
   */
  readonly isGenerated?: boolean;
}

/** The object that a reference names. */
export interface Referent extends ObjectRef {
  readonly group: string;
}

/**
 * Returns a problem if the reference at `field` crosses namespaces and no ReferenceGrant allows it. Call this before
 * looking the referent up, so that status does not reveal which objects another namespace has.
 */
export function checkGrant(table: Table, read: Read, from: Referrer, to: Referent, field: Field): Problem | undefined {
  if (from.namespace === to.namespace || from.isGenerated) return undefined;
  // The table indexes grants by their namespace and their `from`. Each entry is the set of what `to` allows.
  const grantee = granteeKey(to.namespace, { ...from, group: from.group ?? GATEWAY_GROUP });
  const granted = read.get(table.grantedReferents, grantee);
  // A grant is either for every object of a kind, or for one by name.
  if (granted?.has(referentKey(to)) || granted?.has(referentKey(to, to.name))) return undefined;
  return new Problem(
    field,
    "RefNotPermitted",
    `${field} names ${to.kind} ${keyOf(to)}, in another namespace. ` +
      `Create a ReferenceGrant in ${to.namespace} from the kind ${from.kind} in ${from.namespace} to that ${to.kind}.`,
  );
}
