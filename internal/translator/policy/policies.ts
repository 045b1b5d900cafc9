// The Gateway API's own policies, each of which wins or loses a target as a whole.
import type { Collection } from "../../collection/collection.ts";
import { derive, type Read } from "../../collection/derive.ts";
import type { ObjectMeta } from "../../table/resources.ts";
import type { Problem } from "../conditions.ts";
import { policiesByObject, type PolicyTarget } from "./targets.ts";

export interface Policy<Value> {
  readonly metadata: ObjectMeta;
  readonly targets: readonly PolicyTarget[];
  /** What it sets, or why it is refused. */
  readonly value: Value | Problem;
  readonly unresolved: readonly Problem[];
}

export class Policies<Value> {
  /** By object and section, the oldest policy there. The empty name is for the whole object. */
  readonly winners: Collection<ReadonlyMap<string, Policy<Value>>>;

  constructor(readonly all: Collection<Policy<Value>>) {
    this.winners = derive(
      `${all.name}Winners`,
      policiesByObject(all),
      (sections) => new Map([...sections].map(([section, [oldest]]) => [section, oldest as Policy<Value>])),
    );
  }

  winnerOn(read: Read, { object, section = "" }: PolicyTarget): Policy<Value> | undefined {
    return read.get(this.winners, object)?.get(section);
  }

  /** A policy for the section wins over one for the whole object. */
  valueFor(read: Read, target: PolicyTarget): Value | Problem | undefined {
    return (this.winnerOn(read, target) ?? this.winnerOn(read, { object: target.object }))?.value;
  }
}
