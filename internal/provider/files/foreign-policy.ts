// Reads what another controller's policy aims at, such as Envoy Gateway's SecurityPolicy or Kuadrant's AuthPolicy.
// Postern does not enforce these, so it must say so. They have no common schema, and are known by their targets alone.
import { type ObjectRef, ROUTE_KIND_NAMES } from "../../object/ref.ts";
import { GATEWAY_GROUP } from "../../table/resources.ts";
import { type Fields, isFields, listAt, textAt } from "./admission/schema.ts";

/** A policy of a kind that Postern does not know, which targets objects of the Gateway API. */
export interface ForeignPolicy {
  readonly ref: ObjectRef;
  readonly targets: readonly ForeignTarget[];
}

/** One of a policy's `targetRefs`, which has a `name`, or one of its `targetSelectors`, which has a `selector`. */
export interface ForeignTarget {
  /** The field of the spec that has it. */
  readonly field: string;
  readonly kind: string;
  /** Unset if a selector reaches into other namespaces. */
  readonly namespace?: string;
  readonly name?: string;
  readonly selector?: Fields;
}

const TARGET_FIELDS = ["targetRef", "targetRefs", "targetSelectors"];
const TARGET_KINDS: readonly string[] = ["GatewayClass", "Gateway", "ListenerSet", ...ROUTE_KIND_NAMES];

/** Returns undefined for a document that targets nothing of the Gateway API, such as a VerticalPodAutoscaler. */
export function foreignPolicyIn(document: Fields, defaultNamespace: string): ForeignPolicy | undefined {
  const [kind, name] = [textAt(document, "kind"), textAt(document, "metadata", "name")];
  if (!kind || !name) return undefined;
  const namespace = textAt(document, "metadata", "namespace") ?? defaultNamespace;
  const targets = TARGET_FIELDS.flatMap((field) =>
    listAt(document, "spec", field)
      .filter(isFields)
      .flatMap((target) => readTarget(field, target, namespace) ?? []),
  );
  return targets.length > 0 ? { ref: { kind, namespace, name }, targets } : undefined;
}

function readTarget(field: string, target: Fields, ownNamespace: string): ForeignTarget | undefined {
  const kind = textAt(target, "kind") ?? "";
  if (!TARGET_KINDS.includes(kind) || (textAt(target, "group") ?? GATEWAY_GROUP) !== GATEWAY_GROUP) return undefined;
  const namespace = kind === "GatewayClass" ? "" : (textAt(target, "namespace") ?? ownNamespace);
  if (field !== "targetSelectors") return { field, kind, namespace, name: textAt(target, "name") ?? "" };
  const staysInNamespace = (textAt(target, "namespaces", "from") ?? "Same") === "Same";
  return { field, kind, namespace: staysInNamespace ? namespace : undefined, selector: target };
}
