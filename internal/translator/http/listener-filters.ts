import type { GatewayListener } from "../../../api/gateway/types.ts";
import type { Read } from "../../collection/derive.ts";
import type { Backend } from "../../ir/backend.ts";
import type { ExternalAuth } from "../../ir/http.ts";
import { type BackendInputs, resolveBackend } from "../backends.ts";
import { combine, Problem, unsupported } from "../conditions.ts";
import type { Referrer } from "../grants.ts";
import { type Resolve, translateExternalAuth } from "./external-auth.ts";

export interface ListenerFilters {
  readonly auth: readonly ExternalAuth[];
  readonly backends: readonly Backend[];
  readonly refusal?: Problem;
  readonly unresolved: readonly Problem[];
}

/** The filters that run before a route is chosen. One that cannot be served refuses the listener. */
export function translateListenerFilters(
  inputs: BackendInputs,
  read: Read,
  from: Referrer,
  { filters }: GatewayListener,
): ListenerFilters {
  const backends: Backend[] = [];
  const unresolved: Problem[] = [];
  const resolve: Resolve = (ref, field, protocol) => {
    const result = resolveBackend(inputs, read, { ...from, protocol }, ref, field);
    if (result instanceof Problem) return void unresolved.push(result);
    backends.push(result);
    return result;
  };
  const results = (filters?.requests ?? []).map(({ type, externalAuth }, index) => {
    const field = `filters.requests[${index}]`;
    return externalAuth
      ? translateExternalAuth(externalAuth, field, resolve, index)
      : unsupported(`${field}, of type ${type},`);
  });
  const refusal = combine(results.filter((each) => each instanceof Problem));
  return refusal
    ? { auth: [], backends: [], refusal, unresolved }
    : { auth: results as ExternalAuth[], backends, unresolved };
}
