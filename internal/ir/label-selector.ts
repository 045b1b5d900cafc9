import type { GatewayMatchExpression, GatewaySelector } from "../../api/gateway/types.ts";

type Labels = Readonly<Record<string, string>>;

/** As in Kubernetes, an empty selector matches everything and a missing one nothing. */
export function selects(selector: GatewaySelector | undefined, labels: Labels): boolean {
  if (!selector) return false;
  return (
    Object.entries(selector.matchLabels ?? {}).every(([key, value]) => labels[key] === value) &&
    (selector.matchExpressions ?? []).every((expression) => holds(expression, labels))
  );
}

function holds({ key, operator, values = [] }: GatewayMatchExpression, labels: Labels): boolean {
  const listed = values.some((value) => labels[key] === value);
  switch (operator) {
    case "In":
      return listed;
    case "NotIn":
      return values.length > 0 && !listed;
    case "Exists":
      return Object.hasOwn(labels, key);
    case "DoesNotExist":
      return !Object.hasOwn(labels, key);
    default:
      // The CRD lets any operator through. A malformed expression admits nobody.
      return false;
  }
}
