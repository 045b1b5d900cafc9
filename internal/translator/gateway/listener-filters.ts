// Translates a listener's `filters.requests`, which run on every request before a route is chosen. ExternalAuth is the only
// type that Postern serves. check-listener.ts calls this for each listener.
import type { GatewayListener } from "../../../api/gateway/types.ts";
import type { Read } from "../../collection/derive.ts";
import type { Backend } from "../../ir/backend.ts";
import type { ExternalAuth } from "../../ir/http.ts";
import type { Field } from "../../object/field.ts";
import { combine, Problem, unsupported } from "../../object/problem.ts";
import { type BackendInputs, resolveBackend } from "../backend/backends.ts";
import { type Resolve, translateExternalAuth } from "../route/http/external-auth.ts";

/** A listener's translated filters. */
export interface ListenerFilters {
  /** Its ExternalAuth filters, in order. */
  readonly auth: readonly ExternalAuth[];
  /** The authorization servers that they call. */
  readonly backends: readonly Backend[];
  /** Set if a filter cannot be served. The whole listener is then refused, and not served without that filter. */
  readonly refusal?: Problem;
  /** The filters' invalid backendRefs, for ResolvedRefs. */
  readonly unresolved: readonly Problem[];
}

/** Translates the filters of the listener at `listenerField`. */
export function translateListenerFilters(
  inputs: BackendInputs,
  read: Read,
  { filters }: GatewayListener,
  listenerField: Field,
): ListenerFilters {
  const backends: Backend[] = [];
  const unresolved: Problem[] = [];
  const resolve: Resolve = (ref, field, protocol) => {
    const backend = resolveBackend(inputs, read, { ...listenerField.object, protocol }, ref, field);
    if (backend instanceof Problem) {
      unresolved.push(backend);
      return undefined;
    }
    backends.push(backend);
    return backend;
  };

  const translated = (filters?.requests ?? []).map(({ type, externalAuth }, index) => {
    const field = listenerField.child("filters", "requests", index);
    if (!externalAuth) return unsupported(field, `${field}, of type ${type},`);
    return translateExternalAuth(externalAuth, field, resolve, index);
  });
  const refusal = combine(translated.filter((result) => result instanceof Problem));
  if (refusal) return { auth: [], backends: [], refusal, unresolved };
  return { auth: translated as ExternalAuth[], backends, unresolved };
}
