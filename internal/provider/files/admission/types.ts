// Tells the types that Postern knows from misspellings of them, and both from other people's.
import gateway from "../../../../api/gateway/schemas.json" with { type: "json" };
import { DEFINITIONS } from "../../../../api/v1alpha1/definitions.ts";
import { GROUP, VERSION } from "../../../../api/v1alpha1/schema.ts";
import { EXPERIMENTAL_GROUP, GATEWAY_GROUP } from "../../../table/resources.ts";
import type { Fault } from "../mistake.ts";
import { CORE_TYPES, withMetadata } from "./core.ts";
import { withOlderFields } from "./older-fields.ts";
import { type Fields, isFields, type Schema } from "./schema.ts";
import { closest } from "./spelling.ts";

export interface ObjectType {
  readonly apiVersion: string;
  readonly kind: string;
  readonly namespaced: boolean;
  readonly schema: Schema;
  /** Does to a valid object what the API server does in code. */
  readonly complete?: (object: Fields) => void;
}

const OWN_TYPES = DEFINITIONS.map(({ kind, schema }) => ({
  apiVersion: `${GROUP}/${VERSION}`,
  kind,
  namespaced: true,
  schema: schema as Schema,
}));

export const TYPES: readonly ObjectType[] = [
  ...(gateway.schemas as unknown as ObjectType[]),
  ...OWN_TYPES,
  ...CORE_TYPES,
].map((type) => ({ ...type, schema: withMetadata(type.kind, type.schema) }));

const ADMITTED_TYPES = TYPES.map((type) => ({ ...type, schema: withOlderFields(type.kind, type.schema) }));

const KNOWN_KINDS = [...new Set(TYPES.map(({ kind }) => kind))];

export function typeOf({ apiVersion, kind }: Fields): ObjectType | undefined {
  return ADMITTED_TYPES.find((type) => type.apiVersion === apiVersion && type.kind === kind);
}

/** The known kind that this is, or misspells. */
export function closestKind(kind: unknown): string | undefined {
  return typeof kind === "string" ? closest(kind, KNOWN_KINDS) : undefined;
}

/** Whether some word of it is "postern", or nearly, as in postern.io/v1alpha1 and gateway.postren.dev/v1. */
export function resemblesOwnGroup(apiVersion: string): boolean {
  return apiVersion.split(/[^a-z]+/i).some((word) => /postern/i.test(word) || closest(word, ["postern"]));
}

function resemblesGatewayGroup(group: string): boolean {
  return /^\W*gateways?\.network(ing|s)?\./i.test(group) || !!closest(group, [GATEWAY_GROUP, EXPERIMENTAL_GROUP]);
}

/** For a document of no known type: what is wrong if it was meant to be of one, and nothing if it is not ours. */
export function misspeltType({ apiVersion, kind, metadata, spec }: Fields): Fault | undefined {
  const [group = ""] = typeof apiVersion === "string" ? apiVersion.split("/") : [];
  const hasTargets = isFields(spec) && "targetRefs" in spec;
  // A group that only resembles one of ours may be someone else's, so the rest of the document must fit as well.
  const looksLikeOurs = hasTargets || typeof kind !== "string" || !!closestKind(kind);
  const inOurGroups =
    group === GROUP ||
    /^gateway\.networking\.(x-)?k8s\./i.test(group) ||
    (looksLikeOurs && (resemblesOwnGroup(group) || resemblesGatewayGroup(group)));
  // Other projects have a Gateway, a Service or a TrafficPolicy too, in groups under their own domains.
  if (!inOurGroups && group.includes(".") && !group.endsWith("k8s.io")) return undefined;

  if (typeof kind !== "string") {
    const isManifest = inOurGroups || (apiVersion !== undefined && metadata !== undefined);
    const hasParents = isFields(spec) && "parentRefs" in spec;
    return isManifest || hasTargets || hasParents ? { path: ["kind"], message: "is required; add it" } : undefined;
  }
  if (kind === "List") return { path: ["items"], message: 'must be a list, with "- " before each item' };
  if (KNOWN_KINDS.includes(kind)) {
    const versions = TYPES.filter((type) => type.kind === kind).map((type) => type.apiVersion);
    return { path: ["apiVersion"], message: `must be ${versions.join(" or ")} for the kind ${kind}` };
  }
  const meant = apiVersion === undefined && metadata === undefined ? undefined : closestKind(kind);
  if (meant) return { path: ["kind"], message: `unknown kind; did you mean ${meant}?` };
  return inOurGroups || (hasTargets && !group.includes("."))
    ? { path: ["kind"], message: `unknown kind; use one of ${KNOWN_KINDS.join(", ")}` }
    : undefined;
}
