import type { ObjectMeta } from "../table/resources.ts";

/** A condition as Postern wants it. Its `lastTransitionTime` depends on what is stored, so the writer adds that. */
export interface Condition {
  readonly type: string;
  readonly status: "True" | "False" | "Unknown";
  readonly reason: string;
  readonly message: string;
  readonly observedGeneration: number;
}

/** Something wrong with a user's object. The message names what is at fault, and the remedy. */
export class Problem {
  constructor(
    readonly reason: string,
    readonly message: string,
  ) {}
}

/** The CRDs allow 32,768 characters, and refuse the whole status beyond that. */
const MESSAGE_LIMIT = 8000;

/** It never cuts a surrogate pair in two. */
export function shortened(message: string, limit = MESSAGE_LIMIT): string {
  return message.length > limit ? `${message.slice(0, limit).replace(/[\ud800-\udbff]$/, "")}...` : message;
}

export function condition(
  { generation }: Pick<ObjectMeta, "generation">,
  type: string,
  status: Condition["status"],
  { reason, message }: Problem,
): Condition {
  return { type, status, reason, message: shortened(message), observedGeneration: generation };
}

/** A condition that is true unless there is a problem. The API's reason for a true one is its own type. */
export function verdict(metadata: ObjectMeta, type: string, problem: Problem | undefined, message: string): Condition {
  return condition(metadata, type, problem ? "False" : "True", problem ?? { reason: type, message });
}

export function resolvedRefs(metadata: ObjectMeta, unresolved: Problem | undefined): Condition {
  return verdict(metadata, "ResolvedRefs", unresolved, "All references are resolved.");
}

/** A condition has room for one reason, so the first gives it, and all give their message. */
export function combine(problems: readonly Problem[]): Problem | undefined {
  const [first] = problems;
  const messages = new Set<string>();
  let length = 0;
  // No condition has room for the rest.
  for (const { message } of problems) {
    if (length > MESSAGE_LIMIT) break;
    if (!messages.has(message)) length += message.length;
    messages.add(message);
  }
  return first && new Problem(first.reason, [...messages].join(" "));
}

export function unsupported(field: string, remedy = "Remove it."): Problem {
  return new Problem("UnsupportedValue", `${field} is not supported. ${remedy}`);
}
