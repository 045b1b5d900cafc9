// Translates the RequestMirror filter, which sends copies of some of a rule's requests to another backend.
import type { Backend } from "../../../ir/backend.ts";
import { MILLION } from "../../../ir/http.ts";
import type { RouteFilter } from "./filter.ts";

/** Adds a mirror to those of the earlier filters. If its backend is invalid, the rule is served without it. */
export const REQUEST_MIRROR: RouteFilter<"requestMirror"> = {
  name: "requestMirror",
  translate({ backendRef, percent = 100, fraction }, { field, earlier, rule }) {
    // With no protocol given, the mirror is spoken to as the route's own backends are.
    const backend = rule.backend(backendRef, field.child("requestMirror", "backendRef"), undefined, asMirror);
    const share = fraction ? fraction.numerator / fraction.denominator : percent / 100;
    const added = backend ? [{ backend: backend.name, perMillion: Math.round(share * MILLION) }] : [];
    return { mirrors: [...(earlier.mirrors ?? []), ...added] };
  },
};

/**
 * Returns a copy of the backend with a cluster of its own, so that mirrored requests do not use up the connections and
 * circuit breakers of real requests to the same Service.
 */
function asMirror(backend: Backend): Backend {
  return { ...backend, name: `${backend.name}/mirror`, isMirror: true };
}
