// Indexes ReferenceGrants, so that checking a reference across namespaces takes one lookup however many grants there
// are. The translator looks up `granteeKey(...)` in `table.grantedReferents`, and tests the set for `referentKey(...)`.
import type { Collection } from "../collection/collection.ts";
import { derive } from "../collection/derive.ts";
import { expand } from "../collection/expand.ts";
import { Index } from "../collection/index.ts";
import type { ReferenceGrant } from "./resources.ts";

interface GroupKind {
  readonly group: string;
  readonly kind: string;
}

/**
 * The key for one entry of a grant's `from`, such as "HTTPRoutes in the namespace shop". `granter` is the namespace of
 * the grant, and so of the objects that are referred to.
 */
export function granteeKey(granter: string, { group, kind, namespace }: GroupKind & { namespace: string }): string {
  return `${granter}|${group}|${kind}|${namespace}`;
}

/** The key for one entry of a grant's `to`. Without a name, it stands for every object of the kind. */
export function referentKey({ group, kind }: GroupKind, name = ""): string {
  return `${group}|${kind}|${name}`;
}

/**
 * For each `granteeKey`, the `referentKey` of everything that some grant lets that grantee refer to. `expand` flattens
 * lists into a keyed collection and `derive` is a cached map (see collection/collection.ts), so a changed grant
 * rebuilds only the sets of its own grantees.
 */
export function grantedReferents(grants: Collection<ReferenceGrant>): Collection<ReadonlySet<string>> {
  // One item for each entry in the `from` of each grant.
  const entries = expand(
    "grantEntries",
    [grants],
    ({ metadata, spec }) => {
      const referents = spec.to.map((to) => referentKey(to, to.name));
      return spec.from.map((from) => ({
        grantee: granteeKey(metadata.namespace, from),
        grantName: metadata.name,
        referents,
      }));
    },
    ({ grantee, grantName }) => `${grantee}|${grantName}`,
  );
  const entriesByGrantee = new Index(entries, ({ grantee }) => grantee);
  // The distinct grantee keys. Each string is its own key.
  const grantees = expand("grantees", [entries], ({ grantee }) => [grantee], String);
  return derive(
    "grantedReferents",
    grantees,
    (grantee, read) => new Set(read.lookup(entriesByGrantee, grantee).flatMap(({ referents }) => referents)),
  );
}
