// Holds the translated policies of one of the Gateway API's own kinds, such as BackendTLSPolicy, and says which applies
// to a target. Of several on one target, the oldest wins as a whole. TrafficPolicies are merged instead,
// in the folder `traffic`.
import type { Collection } from "../../collection/collection.ts";
import { derive, type Read } from "../../collection/derive.ts";
import type { Problem } from "../../object/problem.ts";
import { type ObjectRef, titleOf } from "../../object/ref.ts";
import type { ObjectMeta } from "../../table/resources.ts";
import { policiesByObject } from "./targets.ts";

/** One translated policy. */
export interface Policy<Value> {
  readonly kind: string;
  readonly metadata: ObjectMeta;
  readonly targets: readonly ObjectRef[];
  /** What it sets, or why it is refused. */
  readonly value: Value | Problem;
  /** Its references that lead nowhere or are not permitted, for the condition `ResolvedRefs`. */
  readonly unresolved: readonly Problem[];
}

/**
 * All the policies of one kind. `derive` is a cached map over a collection, and a caller that passes its `read` reruns
 * when the answer changes (see collection/collection.ts).
 */
export class Policies<Value> {
  /**
   * The oldest policy on each target, by the title of the object (such as "Service default/web") and then by section.
   * The empty name is for the whole object.
   */
  readonly winners: Collection<ReadonlyMap<string, Policy<Value>>>;

  constructor(readonly all: Collection<Policy<Value>>) {
    this.winners = derive(
      `${all.name}Winners`,
      policiesByObject(all),
      ({ sections }) => new Map([...sections].map(([section, [oldest]]) => [section, oldest as Policy<Value>])),
    );
  }

  /** The oldest policy that names exactly this object or section. */
  winnerOn(read: Read, target: ObjectRef): Policy<Value> | undefined {
    return read.get(this.winners, titleOf(target))?.get(target.section ?? "");
  }

  /**
   * What applies to a target, or why its policy is refused.
   * A policy for the section wins over one for the whole object.
   */
  valueFor(read: Read, target: ObjectRef): Value | Problem | undefined {
    const winners = read.get(this.winners, titleOf(target));
    return (winners?.get(target.section ?? "") ?? winners?.get(""))?.value;
  }
}
