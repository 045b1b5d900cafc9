import type { RouteMatchSchema } from "../../../api/envoy/envoy/config/route/v3/route_components_pb.ts";
import type { StringMatcherSchema } from "../../../api/envoy/envoy/type/matcher/v3/string_pb.ts";
import type { HttpMatch, ValueMatch } from "../../ir/http.ts";
import { fraction, type Init } from "./common.ts";

type RouteMatch = Init<typeof RouteMatchSchema>;

export function routeMatch({ path, method, headers = [], queryParams = [], grpc, upTo }: HttpMatch): RouteMatch {
  const methods: ValueMatch[] = method ? [{ name: ":method", type: "exact", value: method }] : [];
  return {
    pathSpecifier: pathSpecifier(path),
    grpc: grpc && {},
    runtimeFraction: upTo ? fraction(upTo) : undefined,
    headers: [...methods, ...headers].map((each) => ({
      name: each.name,
      headerMatchSpecifier: { case: "stringMatch", value: stringMatcher(each) },
    })),
    queryParameters: queryParams.map((each) => ({
      name: each.name,
      queryParameterMatchSpecifier: { case: "stringMatch", value: stringMatcher(each) },
    })),
  };
}

function pathSpecifier({ type, value }: HttpMatch["path"]): RouteMatch["pathSpecifier"] {
  if (type === "exact") return { case: "path", value };
  if (type === "regex") return { case: "safeRegex", value: { regex: value } };
  return value === "" ? { case: "prefix", value: "/" } : { case: "pathSeparatedPrefix", value };
}

export function stringMatcher({ type, value }: Omit<ValueMatch, "name">): Init<typeof StringMatcherSchema> {
  return { matchPattern: type === "exact" ? { case: "exact", value } : { case: "safeRegex", value: { regex: value } } };
}
