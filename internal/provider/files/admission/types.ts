// The types of object that a manifest file may define, each with its schema. For a document of any other type, this
// file tells a misspelling of a known type, which is an error, from another project's object, which is ignored.
import gateway from "../../../../api/gateway/schemas.json" with { type: "json" };
import { DEFINITIONS } from "../../../../api/v1alpha1/definitions.ts";
import { GROUP, VERSION } from "../../../../api/v1alpha1/schema.ts";
import { EXPERIMENTAL_GROUP, GATEWAY_GROUP } from "../../../table/resources.ts";
import { type ManifestProblem, manifestProblem } from "../file-problem.ts";
import { CORE_TYPES, withMetadata } from "./core.ts";
import { withOlderFields } from "./older-fields.ts";
import { type Fields, isFields, type Schema } from "./schema.ts";
import { closest } from "./spelling.ts";

/** One version of one kind. */
export interface ObjectType {
  readonly apiVersion: string;
  readonly kind: string;
  readonly namespaced: boolean;
  readonly schema: Schema;
  /**
   * Applies to a valid object the defaults that the API server has in code and not in a schema,
   * such as a Service's `targetPort`.
   */
  readonly complete?: (object: Fields) => void;
}

const OWN_TYPES = DEFINITIONS.map(({ kind, schema }) => ({
  apiVersion: `${GROUP}/${VERSION}`,
  kind,
  namespaced: true,
  schema: schema as Schema,
}));

/** The Gateway API's types, Postern's own, and the built-in ones that it reads. */
export const TYPES: readonly ObjectType[] = [
  ...(gateway.schemas as unknown as ObjectType[]),
  ...OWN_TYPES,
  ...CORE_TYPES,
].map((type) => ({ ...type, schema: withMetadata(type.kind, type.schema) }));

/** `TYPES`, with the fields that only older CRDs had. */
const ADMITTED_TYPES = TYPES.map((type) => ({ ...type, schema: withOlderFields(type.kind, type.schema) }));

const KNOWN_KINDS = [...new Set(TYPES.map(({ kind }) => kind))];

/** Returns the type that has exactly the document's `apiVersion` and `kind`. */
export function typeOf({ apiVersion, kind }: Fields): ObjectType | undefined {
  return ADMITTED_TYPES.find((type) => type.apiVersion === apiVersion && type.kind === kind);
}

/** Returns the known kind that `kind` is, or misspells. */
export function closestKind(kind: unknown): string | undefined {
  return typeof kind === "string" ? closest(kind, KNOWN_KINDS) : undefined;
}

/** Whether some word of `apiVersion` is "postern", or nearly, as in postern.io/v1alpha1 and gateway.postren.dev/v1. */
export function resemblesOwnGroup(apiVersion: string): boolean {
  return apiVersion.split(/[^a-z]+/i).some((word) => /postern/i.test(word) || closest(word, ["postern"]));
}

function resemblesGatewayGroup(group: string): boolean {
  return /^\W*gateways?\.network(ing|s)?\./i.test(group) || !!closest(group, [GATEWAY_GROUP, EXPERIMENTAL_GROUP]);
}

/** Whether a spec has the targets of a policy. */
export function hasTargets(spec: unknown): boolean {
  return isFields(spec) && ("targetRefs" in spec || "targetSelectors" in spec);
}

/**
 * Checks a document of no known type. Returns the problem if it looks like a misspelling of a known type, and undefined
 * if it is another project's object.
 */
export function misspeltType({ apiVersion, kind, metadata, spec }: Fields): ManifestProblem | undefined {
  const [group = ""] = typeof apiVersion === "string" ? apiVersion.split("/") : [];
  // A group that only resembles one of ours may be someone else's, so the rest of the document must fit as well.
  const looksLikeOurs = hasTargets(spec) || typeof kind !== "string" || !!closestKind(kind);
  const inOurGroups =
    group === GROUP ||
    /^gateway\.networking\.(x-)?k8s\./i.test(group) ||
    (looksLikeOurs && (resemblesOwnGroup(group) || resemblesGatewayGroup(group)));
  // Other projects have a Gateway, a Service or a TrafficPolicy too, in groups under their own domains.
  if (!inOurGroups && group.includes(".") && !group.endsWith("k8s.io")) return undefined;

  const wrong = (field: string, message: string): ManifestProblem => manifestProblem([field], "UnknownType", message);
  if (typeof kind !== "string") {
    const isManifest = inOurGroups || (apiVersion !== undefined && metadata !== undefined);
    const hasParents = isFields(spec) && "parentRefs" in spec;
    return isManifest || hasTargets(spec) || hasParents ? wrong("kind", "is required; add it") : undefined;
  }
  if (kind === "List") return wrong("items", 'must be a list, with "- " before each item');
  if (KNOWN_KINDS.includes(kind)) {
    const versions = TYPES.filter((type) => type.kind === kind).map((type) => type.apiVersion);
    return wrong("apiVersion", `must be ${versions.join(" or ")} for the kind ${kind}`);
  }
  const suggestion = apiVersion === undefined && metadata === undefined ? undefined : closestKind(kind);
  if (suggestion) return wrong("kind", `unknown kind; did you mean ${suggestion}?`);
  return inOurGroups || (hasTargets(spec) && !group.includes("."))
    ? wrong("kind", `unknown kind; use one of ${KNOWN_KINDS.join(", ")}`)
    : undefined;
}
