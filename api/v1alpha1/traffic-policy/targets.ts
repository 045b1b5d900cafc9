// The schema of the fields with which a TrafficPolicy chooses its targets: by name, or routes by their labels.
import type { Static } from "@sinclair/typebox";
import { choice, listOf, record, text } from "../schema.ts";
import { LABEL_SELECTOR_FIELDS } from "../selectors.ts";

/** The kinds that a policy can select by label. */
export const SELECTABLE_KINDS = ["HTTPRoute", "GRPCRoute", "TLSRoute", "TCPRoute", "UDPRoute"] as const;

const group = { ...choice("Its API group.", ["gateway.networking.k8s.io"]), default: "gateway.networking.k8s.io" };

const targetRef = record(
  "A target.",
  {
    kind: choice("Its kind.", ["Gateway", "ListenerSet", ...SELECTABLE_KINDS]),
    name: text("Its name.", 253, "^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$"),
  },
  {
    group,
    sectionName: text(
      "The name of one listener or rule. By default, all of them.",
      253,
      "^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$",
    ),
  },
);

// An expression that is malformed would select nothing, and so leave routes without the policy.
const targetSelector = record(
  "A selector. With only a kind, it selects every route of that kind.",
  { kind: choice("The kind of the routes.", SELECTABLE_KINDS) },
  { group, ...LABEL_SELECTOR_FIELDS },
  {
    "!has(self.matchExpressions) || self.matchExpressions.all(e, has(e.values) == (e.operator in ['In', 'NotIn']))":
      "In and NotIn need values, and Exists and DoesNotExist take none",
  },
);

export type TargetSelector = Static<typeof targetSelector>;

export const TARGET_FIELDS = {
  targetRefs: {
    ...listOf("The objects that the policy applies to, in its own namespace.", targetRef, 16, 0),
    default: [],
  },
  targetSelectors: listOf(
    "Applies the policy to each route in its own namespace that any of these selects.",
    targetSelector,
    8,
  ),
};

export const TARGET_RULES = {
  "has(self.targetSelectors) || has(self.targetRefs) && size(self.targetRefs) > 0": "set targetRefs or targetSelectors",
};
