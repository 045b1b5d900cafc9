// Evaluates a Kubernetes label selector, as for a listener's allowed namespaces or the pods
// behind a backend or a Service.
import type { GatewayMatchExpression, GatewaySelector } from "../../api/gateway/types.ts";

type Labels = Readonly<Record<string, string>>;

/**
 * Whether the selector matches the labels. As in Kubernetes,
 * an empty selector matches everything and a missing one nothing.
 */
export function selects(selector: GatewaySelector | undefined, labels: Labels): boolean {
  if (!selector) return false;
  return (
    Object.entries(selector.matchLabels ?? {}).every(([key, value]) => labels[key] === value) &&
    (selector.matchExpressions ?? []).every((expression) => matchesExpression(expression, labels))
  );
}

/** Whether any of a TrafficPolicy's `targetSelectors` matches a route of this kind with these labels. */
export function selectsRoute(
  selectors: readonly (GatewaySelector & { readonly kind: string })[] | undefined,
  kind: string,
  labels: Labels = {},
): boolean {
  return !!selectors?.some((selector) => selector.kind === kind && selects(selector, labels));
}

function matchesExpression({ key, operator, values = [] }: GatewayMatchExpression, labels: Labels): boolean {
  const isListed = values.some((value) => labels[key] === value);
  switch (operator) {
    case "In":
      return isListed;
    case "NotIn":
      return values.length > 0 && !isListed;
    case "Exists":
      return Object.hasOwn(labels, key);
    case "DoesNotExist":
      return !Object.hasOwn(labels, key);
    default:
      // The CRD lets any operator through. A malformed expression admits nobody.
      return false;
  }
}
