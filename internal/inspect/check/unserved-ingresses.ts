// Warns of the Ingresses that no ProxyConfig asks for. Nothing of them is translated, so `postern check` would otherwise
// say that they have no problems.
import { groupBy } from "../../collection/group-by.ts";
import { keyOf, type ObjectRef, refTo, titleOf } from "../../object/ref.ts";
import { count } from "../overview/wording.ts";
import { type Snapshot, valuesIn } from "../snapshot.ts";

/** Returns one sentence for each class, however many Ingresses it has. */
export function unservedIngresses({ table }: Snapshot, isChecked: (object: ObjectRef) => boolean): string[] {
  const unserved = valuesIn(table.ingresses).filter(
    ({ metadata }) => isChecked(refTo("Ingress", metadata)) && !table.ingressRoutes.get(keyOf(metadata)),
  );
  const servesNone = table.ingressRoutes.size === 0;
  const byClass = groupBy(unserved, ({ className }) => {
    if (servesNone) return "spec.ingress";
    return className ? `the class ${className} in spec.ingress` : "spec.ingress for Ingresses with no class";
  });
  return Array.from(byClass, ([setting, [first, ...others]]) => {
    const title = first && titleOf(refTo("Ingress", first.metadata));
    const subject = others.length > 0 ? `${title} and ${count(others.length, "other")} are` : `${title} is`;
    return `${subject} not checked, and would not be served: none of the operator's ProxyConfigs has ${setting}. Add that and its Gateway to the files, or use --cluster, or run postern migrate --report.`;
  });
}
