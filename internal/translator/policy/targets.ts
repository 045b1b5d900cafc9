// Reads the `targetRefs` of policies, and groups policies by the object that they attach to. Every kind of policy uses
// this to find those that compete for one target, of which the oldest wins.
import type { Collection } from "../../collection/collection.ts";
import { derive } from "../../collection/derive.ts";
import { expand } from "../../collection/expand.ts";
import { Index } from "../../collection/index.ts";
import { keyIn } from "../../ir/keys.ts";
import { type ObjectRef, titleOf, wholeObject } from "../../object/ref.ts";
import { type ObjectMeta, oldestFirst } from "../../table/resources.ts";

interface TargetRef {
  readonly group: string;
  readonly kind: string;
  readonly name: string;
  readonly sectionName?: string;
}

/**
 * The targets of a policy, which are in its own namespace. `groupByKind` has the API group of each kind that the policy
 * can attach to. Other targets are not Postern's, and are left out.
 */
export function targetsOf(
  { namespace }: ObjectMeta,
  refs: readonly TargetRef[],
  groupByKind: Readonly<Record<string, string>>,
): ObjectRef[] {
  return refs
    .filter(({ group, kind }) => groupByKind[kind] === group)
    .map(({ kind, name, sectionName }) => ({ kind, namespace, name, section: sectionName }));
}

/** One policy on one of its targets. */
export interface Attachment<Policy> {
  readonly target: ObjectRef;
  readonly policy: Policy;
}

/** The policies of one kind that attach to an object, or to sections of it. */
export interface PoliciesOnObject<Policy> {
  readonly object: ObjectRef;
  /** The policies by `sectionName`, oldest first. The empty name is for the whole object. */
  readonly sections: ReadonlyMap<string, readonly Policy[]>;
}

/**
 * Groups policies by the object that they attach to, keyed by its title, such as "Service default/web". `expand`
 * flattens lists into a keyed collection and `derive` is a cached map (see collection/collection.ts), so an object's
 * policies are sorted once, and again only when one of them changes. `selected` has further targets, which the policies
 * do not name.
 */
export function policiesByObject<
  Policy extends { readonly metadata: ObjectMeta; readonly targets: readonly ObjectRef[] },
>(all: Collection<Policy>, ...selected: Collection<Attachment<Policy>>[]): Collection<PoliciesOnObject<Policy>> {
  // One entry for each pair of a policy and a target.
  const attachments = expand<Policy | Attachment<Policy>, Attachment<Policy> & { readonly isNamed?: boolean }>(
    `${all.name}Targets`,
    [all, ...selected],
    (each) => ("targets" in each ? each.targets.map((target) => ({ target, policy: each, isNamed: true })) : [each]),
    ({ target, policy, isNamed }) =>
      keyIn(titleOf(target), isNamed ? (target.section ?? "") : "*", policy.metadata.name),
  );
  const byObject = new Index(attachments, ({ target }) => titleOf(target));
  const objects = expand(`${all.name}Objects`, [attachments], ({ target }) => [wholeObject(target)], titleOf);
  return derive(`${all.name}ByObject`, objects, (object, read, title) => {
    const sections = new Map<string, Policy[]>();
    for (const { target, policy } of read.lookup(byObject, title)) {
      const { section = "" } = target;
      const onSection = sections.get(section) ?? [];
      onSection.push(policy);
      sections.set(section, onSection);
    }
    for (const policies of sections.values()) policies.sort((a, b) => oldestFirst(a.metadata, b.metadata));
    return { object, sections };
  });
}
