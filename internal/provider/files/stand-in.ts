// For a policy or a route that was refused: an object with the same name that answers 500 for all that it covers.
import { admit, type Manifest } from "./admission/admit.ts";
import { type Fields, isFields } from "./admission/schema.ts";
import { closest } from "./admission/spelling.ts";
import { closestKind, TYPES } from "./admission/types.ts";
import type { Fault } from "./mistake.ts";

/** Undefined if there is any doubt about what the document covers. */
export function standInFor(document: Fields, defaultNamespace: string): Manifest | undefined {
  const kind = closestKind(document["kind"]);
  const { metadata, spec } = document;
  const isPolicy = kind === "TrafficPolicy";
  if (!(isPolicy || kind === "HTTPRoute" || kind === "GRPCRoute") || !isFields(metadata) || !isFields(spec))
    return undefined;

  const type = { apiVersion: TYPES.find((each) => each.kind === kind)?.apiVersion, kind };
  const { faults } = admit({ ...document, ...type });
  if (faults.some((fault) => mayBeNamespace(fault) || (!isPolicy && mayChangeMatches(fault)))) return undefined;

  const { name, namespace, creationTimestamp } = metadata;
  const { object } = admit(
    {
      ...type,
      metadata: { name, namespace, creationTimestamp },
      spec: isPolicy ? { targetRefs: spec["targetRefs"] } : withoutActions(spec),
    },
    defaultNamespace,
  );
  return object && ({ ...object, malformed: true } as Manifest);
}

/** A rule with no backend answers 500. */
function withoutActions(spec: Fields): Fields {
  const { rules } = spec;
  if (!Array.isArray(rules)) return spec;
  return {
    ...spec,
    rules: rules.map((rule: unknown) => (isFields(rule) ? { name: rule["name"], matches: rule["matches"] } : rule)),
  };
}

function mayBeNamespace({ path, unknown }: Fault): boolean {
  const isOutOfPlace = path.length <= 2 && !!closest(String(path.at(-1)), ["namespace"]);
  return !!unknown && (isOutOfPlace || (path[0] === "metadata" && !unknown.meant));
}

/** An unknown field may be a match that is misspelt or wrongly indented, unless it is close to another field there. */
function mayChangeMatches({ unknown }: Fault): boolean {
  return !!unknown && (!unknown.meant || unknown.meant.at(-1) === "matches");
}
