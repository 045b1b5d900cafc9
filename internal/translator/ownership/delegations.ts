// Reads the annotation with which the owner of a hostname lets another namespace serve a path of it, as in
// `postern.dev/delegate: /blog=blog-team, /docs=docs-team`. It holds for the hostnames of the route or Ingress that has it.
import type { HttpMatch } from "../../ir/http.ts";
import { Field } from "../../object/field.ts";
import { Problem } from "../../object/problem.ts";
import type { ObjectRef } from "../../object/ref.ts";
import { DELEGATE_ANNOTATION } from "../../table/resources.ts";
import { coversPath } from "../host/match/overlap.ts";
import { quoted } from "../ingress/findings.ts";
import { trimSlash } from "../route/http/matches.ts";

/** The right of one namespace to serve the requests under a path prefix. */
export interface Delegation {
  readonly prefix: string;
  readonly namespace: string;
}

const MAX_DELEGATIONS = 64;
const ENTRY = /^(?<prefix>(?:\/[\w.~-]+){1,32}\/?|\/) *= *(?<namespace>[a-z0-9-]{1,63})$/;

function entriesIn(annotation = ""): string[] {
  return annotation
    .split(/[,\n]/)
    .map((entry) => entry.trim())
    .filter(Boolean);
}

/** Returns the entries that can be read. `delegationProblem` reports the others. */
export function delegationsIn(annotation: string | undefined): Delegation[] {
  return entriesIn(annotation)
    .slice(0, MAX_DELEGATIONS)
    .flatMap((entry) => {
      const { prefix, namespace } = ENTRY.exec(entry)?.groups ?? {};
      return prefix && namespace ? { prefix, namespace } : [];
    });
}

export function delegationProblem(object: ObjectRef, annotation: string | undefined): Problem | undefined {
  if (annotation === undefined) return undefined;
  const entries = entriesIn(annotation);
  const unreadable = entries.find((entry) => !ENTRY.test(entry));
  if (!unreadable && entries.length <= MAX_DELEGATIONS) return undefined;
  const fault = unreadable
    ? `has ${quoted(unreadable)}, which delegates nothing. Write each entry as /PATH=NAMESPACE, with commas between them.`
    : `has more than ${MAX_DELEGATIONS} entries, and the others delegate nothing. Move them to another route.`;
  const field = Field.of(object, "metadata", "annotations", DELEGATE_ANNOTATION);
  return new Problem(field, "InvalidDelegation", `The annotation ${DELEGATE_ANNOTATION} ${fault}`, "warning");
}

/** Whether every request for a path is certain to be under one of the prefixes. */
export function isWithin(prefixes: readonly string[], path: HttpMatch["path"]): boolean {
  return prefixes.some((prefix) => coversPath({ type: "prefix", value: trimSlash(prefix) }, path));
}
