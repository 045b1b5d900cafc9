import { type TSchema, Type } from "@sinclair/typebox";
import { ProxyConfigSpec } from "./proxy-config.ts";
import { GROUP, VERSION } from "./schema.ts";

export interface Definition {
  readonly kind: string;
  readonly plural: string;
  readonly schema: TSchema;
  /** What `kubectl get` shows. */
  readonly columns: readonly { readonly name: string; readonly type: string; readonly jsonPath: string }[];
}

function withSpec(spec: TSchema): TSchema {
  const header = { apiVersion: Type.String(), kind: Type.String(), metadata: Type.Unsafe({ type: "object" }) };
  return Type.Partial(Type.Object({ ...header, spec: { ...spec, default: {} } }), { description: spec.description });
}

export const DEFINITIONS: readonly Definition[] = [
  {
    kind: "ProxyConfig",
    plural: "proxyconfigs",
    schema: withSpec(ProxyConfigSpec),
    columns: [
      { name: "Replicas", type: "integer", jsonPath: ".spec.replicas" },
      { name: "Service", type: "string", jsonPath: ".spec.service.type" },
      { name: "Image", type: "string", jsonPath: ".spec.image" },
    ],
  },
];

export function customResourceDefinition({ kind, plural, schema, columns }: Definition): object {
  const age = { name: "Age", type: "date", jsonPath: ".metadata.creationTimestamp" };
  return {
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: { name: `${plural}.${GROUP}` },
    spec: {
      group: GROUP,
      scope: "Namespaced",
      names: { kind, plural, singular: kind.toLowerCase(), categories: ["postern"] },
      versions: [
        {
          name: VERSION,
          served: true,
          storage: true,
          additionalPrinterColumns: [...columns, age],
          schema: { openAPIV3Schema: schema },
        },
      ],
    },
  };
}
