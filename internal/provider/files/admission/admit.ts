// Does for a document in a file what an API server does for a new object: fills in its defaults, validates it, and
// admits or refuses it. The translator checks no schema, so every object from a file passes through here first.
import type { KubeObject } from "../../../kube/object.ts";
import type { FieldPath } from "../../../object/field.ts";
import type { ObjectRef } from "../../../object/ref.ts";
import { type ManifestProblem, manifestProblem } from "../file-problem.ts";
import { type ForeignPolicy, foreignPolicyIn } from "../foreign-policy.ts";
import { applyDefaults, type Fields, isFields } from "./schema.ts";
import { misspeltType, typeOf } from "./types.ts";
import { type UnknownField, validate } from "./validate.ts";

/** An object from a file that has been admitted. */
export interface Manifest extends KubeObject {
  readonly kind: string;
}

/** The result of admitting one document. One that is not for Postern, such as a Deployment, has no object and no problems. */
export interface Admission {
  /** The object that the document defines. It is set if the kind and the name are valid, even if the rest is not. */
  readonly ref?: ObjectRef;
  /** Set if the document was admitted. */
  readonly object?: Manifest;
  readonly problems: readonly ManifestProblem[];
  /** The fields that the schema lacks. Each is also among the problems. */
  readonly unknownFields?: readonly UnknownField[];
  /** Set if the document is another controller's policy. */
  readonly foreignPolicy?: ForeignPolicy;
}

/** The key of an object among objects of all kinds, given its key within its kind. It equals the object's `titleOf`. */
export function idOf(kind: string, key: string): string {
  return `${kind} ${key}`;
}

/**
 * Defaults and validates a copy of `document`, and returns the object or its problems. An object that names no
 * namespace gets `defaultNamespace`.
 */
export function admit(document: Fields, defaultNamespace = "default"): Admission {
  const type = typeOf(document);
  if (!type) {
    const problem = misspeltType(document);
    if (problem) return { problems: [problem] };
    const foreignPolicy = foreignPolicyIn(document, defaultNamespace);
    return { problems: [], ...(foreignPolicy && { foreignPolicy }) };
  }

  const object = deepCopy(document) as Fields;
  delete object["status"];
  object["metadata"] ??= {};
  const metadata = isFields(object["metadata"]) ? object["metadata"] : {};
  if (!type.namespaced) delete metadata["namespace"];
  else if ((metadata["namespace"] ?? "") === "") metadata["namespace"] = defaultNamespace;

  applyDefaults(type.schema, object);
  const { problems, unknownFields } = validate(type.schema, object);
  const { name, namespace, labels, annotations, creationTimestamp } = metadata as KubeObject["metadata"];
  const hasValidName = name !== undefined && !problems.some(({ field }) => identifiesObject(field));
  const ref = hasValidName ? { kind: type.kind, namespace: namespace ?? "", name } : undefined;
  if (problems.length > 0) {
    const withObject = problems.map(({ field, reason, message }) => manifestProblem(field, reason, message, ref));
    return { ref, problems: withObject, unknownFields };
  }

  type.complete?.(object);
  const keptMetadata = { name, namespace, labels, annotations, creationTimestamp };
  return { ref, problems, object: { ...object, kind: type.kind, metadata: keptMetadata } };
}

/** Whether the field is `metadata` itself, `metadata.name` or `metadata.namespace`. */
function identifiesObject(field: FieldPath): boolean {
  if (field[0] !== "metadata" || field.length > 2) return false;
  return field.length === 1 || field[1] === "name" || field[1] === "namespace";
}

/**
 * Copies parsed YAML. Unlike `structuredClone`, this gives each use of a YAML anchor a copy of its own,
 * to take its own defaults.
 */
function deepCopy(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(deepCopy);
  if (!isFields(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([name, field]) => [name, deepCopy(field)]));
}
