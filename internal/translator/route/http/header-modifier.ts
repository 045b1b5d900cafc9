// Translates the RequestHeaderModifier and ResponseHeaderModifier filters. Each adds its changes to those of the
// `earlier` filters, which for a backendRef include its rule's. header-changes.ts checks the headers themselves.
import { Problem } from "../../../object/problem.ts";
import type { RouteFilter } from "./filter.ts";
import { combineHeaderChanges, translateHeaderModifier } from "./header-changes.ts";

export const REQUEST_HEADER_MODIFIER: RouteFilter<"requestHeaderModifier"> = {
  name: "requestHeaderModifier",
  translate(spec, { field, earlier }) {
    const changes = translateHeaderModifier(spec, field);
    return changes instanceof Problem
      ? changes
      : { requestHeaders: combineHeaderChanges(earlier.requestHeaders, changes) };
  },
};

export const RESPONSE_HEADER_MODIFIER: RouteFilter<"responseHeaderModifier"> = {
  name: "responseHeaderModifier",
  translate(spec, { field, earlier }) {
    const changes = translateHeaderModifier(spec, field);
    return changes instanceof Problem
      ? changes
      : { responseHeaders: combineHeaderChanges(earlier.responseHeaders, changes) };
  },
};
