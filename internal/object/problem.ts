// The one type for something that is wrong with a user's object. Status, `check`, `explain` and the dashboard all print
// a `Problem`, and find where it belongs by its object, field and reason, and not from its message.
import type { Field, FieldPath } from "./field.ts";
import type { ObjectRef } from "./ref.ts";

export type Severity = "error" | "warning";

/**
 * Something that is wrong with a user's object. A function that can meet bad input returns a `Problem` in place of its
 * result, and never throws it.
 *
 * A problem always has an object, except in a manifest file: text that cannot be parsed, or that has no valid kind and
 * name, identifies none. Only the code that reads files sets `Subject`, to say so.
 */
export class Problem<Subject extends ObjectRef | undefined = ObjectRef> {
  /** The object to correct. It may differ from the one whose status reports the problem. */
  readonly object: Subject;
  /** The path of the field at fault. Empty if the problem is about the whole object. */
  readonly field: FieldPath;

  constructor(
    at: { readonly object: Subject; readonly path: FieldPath },
    /** In CamelCase, as a condition's reason. */
    readonly reason: string,
    /** Whole sentences that name what is wrong, and then the remedy. */
    readonly message: string,
    readonly severity: Severity = "error",
    /** Set if it sums up other problems. Use `partsOf` to read it. */
    readonly parts?: readonly Problem[],
  ) {
    this.object = at.object;
    this.field = at.path;
  }

  /** The same problem with another reason or message, as when it is reported in another condition. */
  with(
    this: Problem,
    { reason = this.reason, message = this.message }: { reason?: string; message?: string },
  ): Problem {
    return new Problem(locationOf(this), reason, message, this.severity, this.parts);
  }

  /** Returns a copy with a summary as its message, for a condition. `partsOf` still gives the original messages. */
  summarizedAs(this: Problem, message: string): Problem {
    return new Problem(locationOf(this), this.reason, message, this.severity, partsOf(this));
  }
}

/** No condition has room for a longer message than this. */
export const MESSAGE_LIMIT = 8000;

/** Sums up several problems for one condition. The first gives the reason, and each adds its message once. */
export function combine(problems: readonly Problem[]): Problem | undefined {
  const [first] = problems;
  if (problems.length <= 1 || !first) return first;
  const parts = new Map(problems.flatMap(partsOf).map((part) => [part.message, part]));
  return new Problem(locationOf(first), first.reason, joinMessages(problems), first.severity, [...parts.values()]);
}

/** Joins the messages, each once, and stops soon after `MESSAGE_LIMIT`. */
export function joinMessages(all: readonly { readonly message: string }[]): string {
  const messages = new Set<string>();
  let length = 0;
  for (const { message } of all) {
    if (length > MESSAGE_LIMIT) break;
    if (!messages.has(message)) length += message.length;
    messages.add(message);
  }
  return [...messages].join(" ");
}

/** The single problems that one sums up, including those that its message has no room for. */
export function partsOf(problem: Problem): readonly Problem[] {
  return problem.parts ?? [problem];
}

/** Returns a problem that says "`what` is not supported". `what` must name the field. */
export function unsupported(field: Field, what: string, remedy = "Remove it."): Problem {
  return new Problem(field, "UnsupportedValue", `${what} is not supported. ${remedy}`);
}

/**
 * Returns a problem with the reason "Invalid". `fault` continues a sentence that begins with the field's name, as in
 * "is negative. Give a size such as 10Mi."
 */
export function invalid(field: Field, fault: string): Problem {
  return new Problem(field, "Invalid", `${field} ${fault}`);
}

function locationOf({ object, field }: Problem): Pick<Field, "object" | "path"> {
  return { object, path: field };
}
