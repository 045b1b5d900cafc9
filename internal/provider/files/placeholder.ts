// Makes a placeholder for a TrafficPolicy, HTTPRoute or GRPCRoute that failed validation: a valid object with the same
// name that answers 500 to every request that the refused one was to cover. Without it, a policy's targets would be
// served unprotected, and a route's requests would fall to a wider rule. fail-closed.ts decides when one is used.
import { pick } from "es-toolkit";
import { TARGET_FIELDS } from "../../../api/v1alpha1/traffic-policy/targets.ts";
import { admit, type Manifest } from "./admission/admit.ts";
import { type Fields, isFields } from "./admission/schema.ts";
import { closest } from "./admission/spelling.ts";
import { closestKind, TYPES } from "./admission/types.ts";
import type { UnknownField } from "./admission/validate.ts";

const TARGET_FIELD_NAMES = Object.keys(TARGET_FIELDS);

/**
 * Returns the placeholder for a document, or undefined if there is any doubt about which requests the document covers.
 * It is marked `malformed`, which makes a policy fail closed.
 */
export function placeholderFor(document: Fields, defaultNamespace: string): Manifest | undefined {
  const kind = closestKind(document["kind"]);
  const { metadata, spec } = document;
  const isPolicy = kind === "TrafficPolicy";
  if (!isPolicy && kind !== "HTTPRoute" && kind !== "GRPCRoute") return undefined;
  if (!isFields(metadata) || !isFields(spec)) return undefined;

  const type = { apiVersion: TYPES.find((known) => known.kind === kind)?.apiVersion, kind };
  const { unknownFields = [] } = admit({ ...document, ...type });
  if (unknownFields.some(mayBeNamespace)) return undefined;
  if (unknownFields.some(isPolicy ? mayBeTargets : mayChangeMatches)) return undefined;

  const { name, namespace, creationTimestamp } = metadata;
  const kept = isPolicy ? pick(spec, TARGET_FIELD_NAMES) : withOnlyMatches(spec);
  const withLabels = (labels: unknown): Manifest | undefined =>
    admit({ ...type, metadata: { name, namespace, creationTimestamp, labels }, spec: kept }, defaultNamespace).object;
  // A route keeps the labels by which policies select it, unless those are the mistake.
  const object = withLabels(metadata["labels"]) ?? withLabels(undefined);
  return object && ({ ...object, malformed: true } as Manifest);
}

/** Keeps only the name and the matches of each of a route's rules. A rule with no backend answers 500. */
function withOnlyMatches(spec: Fields): Fields {
  const { rules } = spec;
  if (!Array.isArray(rules)) return spec;
  return {
    ...spec,
    rules: rules.map((rule: unknown) => (isFields(rule) ? { name: rule["name"], matches: rule["matches"] } : rule)),
  };
}

/** Whether the field may be `metadata.namespace`, misspelt or wrongly indented. */
function mayBeNamespace({ path, suggestion }: UnknownField): boolean {
  const resemblesNamespace = path.length <= 2 && !!closest(String(path.at(-1)), ["namespace"]);
  return resemblesNamespace || (path[0] === "metadata" && !suggestion);
}

/** Whether the field may be one of a policy's two lists of targets, misspelt or wrongly indented. */
function mayBeTargets({ path }: UnknownField): boolean {
  return !!closest(String(path.at(-1)), TARGET_FIELD_NAMES) || /selector/i.test(String(path.at(-1)));
}

/** An unknown field may be a match that is misspelt or wrongly indented, unless it is close to another field there. */
function mayChangeMatches({ suggestion }: UnknownField): boolean {
  return !suggestion || suggestion === "matches";
}
