import type { Gateway, GatewayClass } from "../table/resources.ts";
import { Problem } from "./conditions.ts";

function refuse(field: string, ref: { readonly kind: string; readonly name: string } | undefined): Problem | undefined {
  return (
    ref &&
    new Problem(
      "InvalidParameters",
      `${field} names ${ref.kind} ${ref.name}, but Postern takes no parameters. Remove it.`,
    )
  );
}

export function checkClassParameters({ metadata, spec }: GatewayClass): Problem | undefined {
  return refuse(`spec.parametersRef of GatewayClass ${metadata.name}`, spec.parametersRef);
}

export function checkParameters({ spec }: Gateway, gatewayClass: GatewayClass | undefined): Problem | undefined {
  return (
    refuse("spec.infrastructure.parametersRef", spec.infrastructure?.parametersRef) ??
    (gatewayClass && checkClassParameters(gatewayClass))
  );
}
