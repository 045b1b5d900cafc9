import type { Read } from "../collection/derive.ts";
import { granteeKey, referentKey } from "../table/grants.ts";
import { GATEWAY_GROUP, keyOf } from "../table/resources.ts";
import type { Table } from "../table/table.ts";
import { Problem } from "./conditions.ts";

/** An object of the Gateway API that refers to another. */
export interface Referrer {
  /** The standard one if left out. */
  readonly group?: string;
  readonly kind: string;
  readonly namespace: string;
}

export interface Referent {
  readonly group: string;
  readonly kind: string;
  readonly namespace: string;
  readonly name: string;
}

/** Call this before looking the referent up, so that status does not tell what another namespace holds. */
export function checkGrant(table: Table, read: Read, from: Referrer, to: Referent, field: string): Problem | undefined {
  if (from.namespace === to.namespace) return undefined;
  const grantee = granteeKey(to.namespace, { ...from, group: from.group ?? GATEWAY_GROUP });
  const granted = read.get(table.grantedReferents, grantee);
  if (granted?.has(referentKey(to)) || granted?.has(referentKey(to, to.name))) return undefined;
  return new Problem(
    "RefNotPermitted",
    `${field} names ${to.kind} ${keyOf(to)}, in another namespace. ` +
      `Create a ReferenceGrant in ${to.namespace} from the kind ${from.kind} in ${from.namespace} to that ${to.kind}.`,
  );
}
