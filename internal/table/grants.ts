// Indexes ReferenceGrants, so that checking a reference costs the same however many there are.
import type { Collection } from "../collection/collection.ts";
import { derive } from "../collection/derive.ts";
import { expand } from "../collection/expand.ts";
import { Index } from "../collection/index.ts";
import type { ReferenceGrant } from "./resources.ts";

interface GroupKind {
  readonly group: string;
  readonly kind: string;
}

/** The referrers of one kind in one namespace, as the namespace `granter` sees them. */
export function granteeKey(granter: string, { group, kind, namespace }: GroupKind & { namespace: string }): string {
  return `${granter}|${group}|${kind}|${namespace}`;
}

/** Without a name, it stands for every object of the kind. */
export function referentKey({ group, kind }: GroupKind, name = ""): string {
  return `${group}|${kind}|${name}`;
}

/** By `granteeKey`, the `referentKey` of all that may be referred to. */
export function grantedReferents(grants: Collection<ReferenceGrant>): Collection<ReadonlySet<string>> {
  const entries = expand(
    "grantEntries",
    [grants],
    ({ metadata, spec }) => {
      const referents = spec.to.map((to) => referentKey(to, to.name));
      return spec.from.map((from) => ({
        grantee: granteeKey(metadata.namespace, from),
        name: metadata.name,
        referents,
      }));
    },
    ({ grantee, name }) => `${grantee}|${name}`,
  );
  const byGrantee = new Index(entries, ({ grantee }) => grantee);
  const grantees = expand("grantees", [entries], ({ grantee }) => [grantee], String);
  return derive(
    "grantedReferents",
    grantees,
    (grantee, read) => new Set(read.lookup(byGrantee, grantee).flatMap(({ referents }) => referents)),
  );
}
