// Lists Postern's own Kubernetes kinds, ProxyConfig and TrafficPolicy, and makes the CustomResourceDefinition of each
// from its schema. The CRDs in the chart and their reference page are generated from this list.
import { type TSchema, Type } from "@sinclair/typebox";
import { ProxyConfigSpec } from "./proxy-config.ts";
import { GROUP, VERSION } from "./schema.ts";
import { TrafficPolicySpec, TrafficPolicyStatus } from "./traffic-policy.ts";

/** What it takes to make the CRD of one kind. */
export interface Definition {
  readonly kind: string;
  readonly plural: string;
  /** The schema of the whole object, with its metadata and any status. */
  readonly schema: TSchema;
  /** The columns that `kubectl get` shows. */
  readonly columns: readonly { readonly name: string; readonly type: string; readonly jsonPath: string }[];
}

/**
 * Returns the schema of a whole object. A kind with a status is a policy, and needs a spec for its targets. Any other
 * spec may be left out, and is then empty.
 */
function objectSchema(spec: TSchema, status?: TSchema): TSchema {
  const header = { apiVersion: Type.String(), kind: Type.String(), metadata: Type.Unsafe({ type: "object" }) };
  const needsSpec = status !== undefined;
  const properties = { ...header, spec: needsSpec ? spec : { ...spec, default: {} }, ...(status && { status }) };
  return Type.Unsafe({
    description: spec.description,
    type: "object",
    properties,
    ...(needsSpec && { required: ["spec"] }),
  });
}

const ACCEPTED = '.status.ancestors[0].conditions[?(@.type=="Accepted")]';

export const DEFINITIONS: readonly Definition[] = [
  {
    kind: "ProxyConfig",
    plural: "proxyconfigs",
    schema: objectSchema(ProxyConfigSpec),
    columns: [
      { name: "Replicas", type: "integer", jsonPath: ".spec.replicas" },
      { name: "Service", type: "string", jsonPath: ".spec.service.type" },
      { name: "Image", type: "string", jsonPath: ".spec.image" },
    ],
  },
  {
    kind: "TrafficPolicy",
    plural: "trafficpolicies",
    schema: objectSchema(TrafficPolicySpec, TrafficPolicyStatus),
    columns: [
      { name: "Kind", type: "string", jsonPath: ".spec.targetRefs[0].kind" },
      { name: "Target", type: "string", jsonPath: ".spec.targetRefs[0].name" },
      { name: "Section", type: "string", jsonPath: ".spec.targetRefs[0].sectionName" },
      { name: "Selects", type: "string", jsonPath: ".spec.targetSelectors[0].kind" },
      { name: "Accepted", type: "string", jsonPath: `${ACCEPTED}.status` },
      { name: "Reason", type: "string", jsonPath: `${ACCEPTED}.reason` },
    ],
  },
];

/**
 * Returns the CRD as a manifest. A kind with a status is a policy, and gets the label that the Gateway API gives those.
 */
export function customResourceDefinition({ kind, plural, schema, columns }: Definition): object {
  const isPolicy = "status" in schema["properties"];
  const labels = { "gateway.networking.k8s.io/policy": "Inherited" };
  const age = { name: "Age", type: "date", jsonPath: ".metadata.creationTimestamp" };
  return {
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: { name: `${plural}.${GROUP}`, ...(isPolicy && { labels }) },
    spec: {
      group: GROUP,
      scope: "Namespaced",
      names: { kind, plural, singular: kind.toLowerCase(), categories: ["postern"] },
      versions: [
        {
          name: VERSION,
          served: true,
          storage: true,
          ...(isPolicy && { subresources: { status: {} } }),
          additionalPrinterColumns: [...columns, age],
          schema: { openAPIV3Schema: schema },
        },
      ],
    },
  };
}
