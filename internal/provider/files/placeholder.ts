// Makes a placeholder for a TrafficPolicy, HTTPRoute or GRPCRoute that failed validation: a valid object with the same
// name that answers 500 to every request that the refused one was to cover. Without it, a policy's targets would be
// served unprotected, and a route's requests would fall to a wider rule. fail-closed.ts decides when one is used.
import { admit, type Manifest } from "./admission/admit.ts";
import { type Fields, isFields } from "./admission/schema.ts";
import { closest } from "./admission/spelling.ts";
import { closestKind, TYPES } from "./admission/types.ts";
import type { UnknownField } from "./admission/validate.ts";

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
  if (!isPolicy && unknownFields.some(mayChangeMatches)) return undefined;

  const { name, namespace, creationTimestamp } = metadata;
  const { object } = admit(
    {
      ...type,
      metadata: { name, namespace, creationTimestamp },
      spec: isPolicy ? { targetRefs: spec["targetRefs"] } : withOnlyMatches(spec),
    },
    defaultNamespace,
  );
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

/** An unknown field may be a match that is misspelt or wrongly indented, unless it is close to another field there. */
function mayChangeMatches({ suggestion }: UnknownField): boolean {
  return !suggestion || suggestion === "matches";
}
