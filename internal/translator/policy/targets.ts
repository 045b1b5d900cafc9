// What policies attach to. On each target the oldest wins.
import type { Collection } from "../../collection/collection.ts";
import { derive } from "../../collection/derive.ts";
import { expand } from "../../collection/expand.ts";
import { Index } from "../../collection/index.ts";
import { keyIn } from "../../ir/gateway.ts";
import { type ObjectMeta, oldestFirst, titleOf } from "../../table/resources.ts";

export interface PolicyTarget {
  /** As in "Service default/web". */
  readonly object: string;
  /** Undefined for all of it. */
  readonly section?: string;
}

interface TargetRef {
  readonly group: string;
  readonly kind: string;
  readonly name: string;
  readonly sectionName?: string;
}

/** `kinds` maps each kind that the policy can attach to, to its group. Other targets are not Postern's. */
export function targetsOf(
  { namespace }: ObjectMeta,
  refs: readonly TargetRef[],
  kinds: Readonly<Record<string, string>>,
): PolicyTarget[] {
  return refs
    .filter(({ group, kind }) => kinds[kind] === group)
    .map(({ kind, name, sectionName }) => ({ object: titleOf(kind, { namespace, name }), section: sectionName }));
}

/** The policies on one object, by section and oldest first. The empty name is for the whole object. */
export type BySection<Policy> = ReadonlyMap<string, readonly Policy[]>;

/** By the title of the object that they attach to. They are sorted here once, and not by each that competes for it. */
export function policiesByObject<
  Policy extends { readonly metadata: ObjectMeta; readonly targets: readonly PolicyTarget[] },
>(all: Collection<Policy>): Collection<BySection<Policy>> {
  const attachments = expand(
    `${all.name}Targets`,
    [all],
    (policy) => policy.targets.map((target) => ({ ...target, policy })),
    ({ object, section = "", policy }) => keyIn(object, section, policy.metadata.name),
  );
  const byObject = new Index(attachments, ({ object }) => object);
  const objects = expand(`${all.name}Objects`, [attachments], ({ object }) => [object], String);
  return derive(`${all.name}ByObject`, objects, (object, read) => {
    const sections = new Map<string, Policy[]>();
    for (const { section = "", policy } of read.lookup(byObject, object)) {
      if (!sections.has(section)) sections.set(section, []);
      sections.get(section)?.push(policy);
    }
    for (const policies of sections.values()) policies.sort((a, b) => oldestFirst(a.metadata, b.metadata));
    return sections;
  });
}
