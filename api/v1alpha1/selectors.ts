// The schemas with which Postern's own kinds choose objects by their labels, and namespaces by their names or labels.
import { type Static, type TUnsafe, Type } from "@sinclair/typebox";
import { choice, listOf, mapOf, record, section, text } from "./schema.ts";

const labelValue = Type.String({ description: "A label's value.", maxLength: 63 });

interface LabelSelector {
  readonly matchLabels?: Record<string, string>;
  readonly matchExpressions?: readonly { key: string; operator: string; values?: readonly string[] }[];
}

const expression = record(
  "A condition on one label.",
  { key: text("The label.", 317), operator: choice("How it is tested.", ["In", "NotIn", "Exists", "DoesNotExist"]) },
  { values: listOf("The values, for In and NotIn.", labelValue, 64) },
);

/** The fields of a Kubernetes label selector. */
export const LABEL_SELECTOR_FIELDS = {
  matchLabels: { ...mapOf("Labels that must have these values.", labelValue), maxProperties: 64 },
  matchExpressions: listOf("Conditions that must all hold.", expression, 16),
};

function labelSelector(description: string): TUnsafe<LabelSelector> {
  return Type.Unsafe(section(description, LABEL_SELECTOR_FIELDS));
}

/** Some namespaces. `includesNamespace` in the translator evaluates it. */
export const namespaceSet = section(
  "The namespaces. One that is named or selected is included.",
  {
    names: listOf("Their names.", text("A namespace.", 63), 256),
    selector: labelSelector("Selects them by their labels. An empty selector takes all."),
  },
  { "has(self.names) || has(self.selector)": "set names or selector" },
);

export type NamespaceSet = Static<typeof namespaceSet>;
