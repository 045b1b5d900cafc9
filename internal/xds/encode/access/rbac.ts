// Builds Envoy's RBAC filter, for the access rules that only compare something about a request, such as its address or
// a token's claims. A condition on the request is what RBAC calls a principal.
import type { PrincipalSchema } from "../../../../api/envoy/envoy/config/rbac/v3/rbac_pb.ts";
import { RBACSchema } from "../../../../api/envoy/envoy/extensions/filters/http/rbac/v3/rbac_pb.ts";
import type { ValueMatcherSchema } from "../../../../api/envoy/envoy/type/matcher/v3/value_pb.ts";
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

/** Returns the condition that the request's dynamic metadata has a matching value at this path of a namespace. */
export function metadataMatches(
  namespace: string,
  path: readonly string[],
  value: Init<typeof ValueMatcherSchema>,
): Principal {
  const segments = path.map((key) => ({ segment: { case: "key" as const, value: key } }));
  const metadataMatcher = { filter: namespace, path: segments, value };
  return { identifier: { case: "sourcedMetadata", value: { metadataMatcher } } };
}

export function or(ids: Principal[]): Principal {
  return { identifier: { case: "orIds", value: { ids } } };
}

export function and(ids: Principal[]): Principal {
  if (ids.length === 1 && ids[0]) return ids[0];
  return { identifier: { case: "andIds", value: { ids } } };
}

export function not(id: Principal): Principal {
  return { identifier: { case: "notId", value: id } };
}
