// Makes the Kubernetes conditions of a status from the problems that the translator has found. The files beside this one
// use it to write the status of each kind.
import { Field } from "../../object/field.ts";
import { joinMessages, MESSAGE_LIMIT, Problem } from "../../object/problem.ts";
import { type ObjectRef, wholeObject } from "../../object/ref.ts";
import type { ObjectMeta } from "../../table/resources.ts";

/**
 * A condition as Postern wants it. Its `lastTransitionTime` depends on what is stored, so that is added when the status
 * is written to the API server.
 */
export interface Condition extends ConditionReason {
  readonly type: string;
  readonly status: "True" | "False" | "Unknown";
  readonly observedGeneration: number;
  /** What the message was made from, if it reports a problem. It is for Postern's commands, and is never stored. */
  readonly problem?: Problem;
}

/** Why a condition has its status. A `Problem` is one too; this plain form is for when the object has no mistake. */
export interface ConditionReason {
  readonly reason: string;
  readonly message: string;
}

/** Cuts a message that is longer than `limit`, but never between the halves of a surrogate pair. */
export function shortened(message: string, limit = MESSAGE_LIMIT): string {
  return message.length > limit ? `${message.slice(0, limit).replace(/[\ud800-\udbff]$/, "")}...` : message;
}

/** Sums up several reasons for one condition. The first gives the reason, and each adds its message. */
export function joinReasons(reasons: readonly ConditionReason[]): ConditionReason | undefined {
  const [first] = reasons;
  return first && { reason: first.reason, message: joinMessages(reasons) };
}

/** Makes a condition for the object's current generation. If `why` is a `Problem`, the condition keeps it. */
export function condition(
  { generation }: Pick<ObjectMeta, "generation">,
  type: string,
  status: Condition["status"],
  why: ConditionReason,
): Condition {
  const plain = { type, status, reason: why.reason, message: shortened(why.message), observedGeneration: generation };
  return why instanceof Problem ? { ...plain, problem: why } : plain;
}

/**
 * Makes a condition that is True unless there is an `obstacle`. When it is True, it has `message`, and its reason
 * repeats its type (Accepted, Accepted), as is the Gateway API's convention.
 */
export function trueUnless(
  metadata: ObjectMeta,
  type: string,
  obstacle: ConditionReason | undefined,
  message: string,
): Condition {
  if (obstacle) return condition(metadata, type, "False", obstacle);
  return condition(metadata, type, "True", { reason: type, message });
}

/** Gives the problem that a condition of `object` reports, with the message as its status has it. */
export function problemIn(object: ObjectRef, { problem, reason, message }: Condition): Problem {
  return problem?.summarizedAs(message) ?? new Problem(Field.of(wholeObject(object)), reason, message);
}

/** Makes the ResolvedRefs condition. `unresolved` sums up the object's invalid references, if it has any. */
export function resolvedRefs(metadata: ObjectMeta, unresolved: Problem | undefined): Condition {
  return trueUnless(metadata, "ResolvedRefs", unresolved, "All references are resolved.");
}
