// What all kinds of policy share: they attach to targets, and on each target the oldest wins.
import type { Collection } from "../../collection/collection.ts";
import type { Read } from "../../collection/derive.ts";
import { expand } from "../../collection/expand.ts";
import { Index } from "../../collection/index.ts";
import { keyIn } from "../../ir/gateway.ts";
import { type ObjectMeta, oldestFirst } from "../../table/resources.ts";
import type { Problem } from "../conditions.ts";
import { titleOf } from "../listeners.ts";

export interface Target {
  /** As in "Service default/web". */
  readonly object: string;
  /** Undefined for all of it. */
  readonly section?: string;
}

export interface Policy<Value> {
  readonly metadata: ObjectMeta;
  readonly targets: readonly Target[];
  /** What it sets, or why it is refused. */
  readonly value: Value | Problem;
  readonly unresolved: readonly Problem[];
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
): Target[] {
  return refs
    .filter(({ group, kind }) => kinds[kind] === group)
    .map(({ kind, name, sectionName }) => ({ object: titleOf(kind, { namespace, name }), section: sectionName }));
}

export class Policies<Value> {
  readonly #byObject: Index<Target & { readonly policy: Policy<Value> }>;

  constructor(readonly all: Collection<Policy<Value>>) {
    const targets = expand(
      `${all.name}Targets`,
      [all],
      (policy) => policy.targets.map((target) => ({ ...target, policy })),
      ({ object, section = "", policy }) => keyIn(object, section, policy.metadata.name),
    );
    this.#byObject = new Index(targets, ({ object }) => object);
  }

  /** The oldest with just this target. */
  winnerOn(read: Read, { object, section }: Target): Policy<Value> | undefined {
    return read
      .lookup(this.#byObject, object)
      .filter((target) => target.section === section)
      .map(({ policy }) => policy)
      .sort((a, b) => oldestFirst(a.metadata, b.metadata))[0];
  }

  /** A policy for the section wins over one for the whole object. */
  valueFor(read: Read, target: Target): Value | Problem | undefined {
    return (this.winnerOn(read, target) ?? this.winnerOn(read, { object: target.object }))?.value;
  }
}
