import type { HTTPRouteRequestMirror } from "../../../api/gateway/types.ts";
import type { Backend } from "../../ir/backend.ts";
import { type Mirror, MILLION } from "../../ir/http.ts";
import type { RuleContext } from "../rules.ts";

/** A mirror whose backend is invalid is dropped, and the rule goes on without it. */
export function translateMirror(
  { backendRef, percent = 100, fraction }: HTTPRouteRequestMirror,
  field: string,
  context: RuleContext,
): Mirror[] {
  const backend = context.backend(backendRef, `${field}.requestMirror.backendRef`, undefined, asMirror);
  const share = fraction ? fraction.numerator / fraction.denominator : percent / 100;
  return backend ? [{ backend: backend.name, perMillion: Math.round(share * MILLION) }] : [];
}

/** A mirror has connections of its own, with larger buffers. */
function asMirror(backend: Backend): Backend {
  return { ...backend, name: `${backend.name}/mirror`, isMirror: true };
}
