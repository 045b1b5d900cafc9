// Tells the types that Postern knows from misspellings of them, and both from other people's.
import gateway from "../../../../api/gateway/schemas.json" with { type: "json" };
import { DEFINITIONS } from "../../../../api/v1alpha1/definitions.ts";
import { GROUP, VERSION } from "../../../../api/v1alpha1/schema.ts";
import type { Fault } from "../mistake.ts";
import { CORE_TYPES, withMetadata } from "./core.ts";
import type { Fields, Schema } from "./schema.ts";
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

const KNOWN_KINDS = [...new Set(TYPES.map(({ kind }) => kind))];

export function typeOf({ apiVersion, kind }: Fields): ObjectType | undefined {
  return TYPES.find((type) => type.apiVersion === apiVersion && type.kind === kind);
}

/** For a document of no known type: what is wrong if it was meant to be of one, and nothing if it is not ours. */
export function misspeltType({ apiVersion, kind, metadata }: Fields): Fault | undefined {
  const [group = ""] = typeof apiVersion === "string" ? apiVersion.split("/") : [];
  const inOurGroups = group === GROUP || /^gateway\.networking\.(x-)?k8s\./i.test(group);
  // Other projects have a Gateway or a Service too, in groups under their own domains.
  if (!inOurGroups && group.includes(".") && !group.endsWith("k8s.io")) return undefined;

  if (typeof kind !== "string") {
    const isManifest = inOurGroups || (apiVersion !== undefined && metadata !== undefined);
    return isManifest ? { path: ["kind"], message: "is required; add it" } : undefined;
  }
  if (kind === "List") return { path: ["items"], message: 'must be a list, with "- " before each item' };
  if (KNOWN_KINDS.includes(kind)) {
    const versions = TYPES.filter((type) => type.kind === kind).map((type) => type.apiVersion);
    return { path: ["apiVersion"], message: `must be ${versions.join(" or ")} for the kind ${kind}` };
  }
  const meant = apiVersion === undefined && metadata === undefined ? undefined : closest(kind, KNOWN_KINDS);
  if (meant) return { path: ["kind"], message: `unknown kind; did you mean ${meant}?` };
  return inOurGroups ? { path: ["kind"], message: `unknown kind; use one of ${KNOWN_KINDS.join(", ")}` } : undefined;
}
