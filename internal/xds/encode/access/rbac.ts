// Builds Envoy's RBAC filter, for the access rules that only compare something about a request, such as its address or
// a token's claims. A condition on the request is what RBAC calls a principal.
import type { PrincipalSchema } from "../../../../api/envoy/envoy/config/rbac/v3/rbac_pb.ts";
import { RBACSchema } from "../../../../api/envoy/envoy/extensions/filters/http/rbac/v3/rbac_pb.ts";
import { type Extension, extension, type Init } from "../common.ts";

export type Principal = Init<typeof PrincipalSchema>;

/** A filter that admits the requests that meet all of `conditions`, and answers the others with 403. */
export function rbacFilter(name: string, conditions: Principal[]): Extension {
  return extension(name, RBACSchema, {
    rules: {
      policies: { policy: { permissions: [{ rule: { case: "any", value: true } }], principals: [and(conditions)] } },
    },
  });
}

export function or(ids: Principal[]): Principal {
  return { identifier: { case: "orIds", value: { ids } } };
}

export function and(ids: Principal[]): Principal {
  return { identifier: { case: "andIds", value: { ids } } };
}

export function not(id: Principal): Principal {
  return { identifier: { case: "notId", value: id } };
}
