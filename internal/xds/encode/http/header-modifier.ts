// Encodes the headers that a rule sets or adds, for `request_headers_to_add` and
// `response_headers_to_add` of its Envoy route.
import {
  HeaderValueOption_HeaderAppendAction as AppendAction,
  type HeaderValueOptionSchema,
} from "../../../../api/envoy/envoy/config/core/v3/base_pb.ts";
import { HeaderMutationSchema } from "../../../../api/envoy/envoy/extensions/filters/http/header_mutation/v3/header_mutation_pb.ts";
import type { Header, HeaderChanges } from "../../../ir/http.ts";
import { type Extension, extension, type Init } from "../common.ts";
import { FORMAT_COMMANDS, formatString } from "../template.ts";

type HeaderOption = Init<typeof HeaderValueOptionSchema>;

/** Returns the headers to set and then those to add. The ones to remove go in another field of the route. */
export function headersToAdd(changes: HeaderChanges): HeaderOption[] {
  return [
    ...changes.set.map((header) => option(header, AppendAction.OVERWRITE_IF_EXISTS_OR_ADD)),
    ...changes.add.map((header) => option(header, AppendAction.APPEND_IF_EXISTS_OR_ADD)),
  ];
}

/**
 * Returns one header to add. Its value is the property of the request that `from` names, or a template, or else the
 * user's text. That text is escaped, since Envoy reads every value as a format string.
 */
function option({ name, value, from, template, ifAbsent }: Header, appendAction: AppendAction): HeaderOption {
  const format = from ? FORMAT_COMMANDS[from] : formatString(template ?? [value]);
  return { header: { key: name, value: format }, appendAction: ifAbsent ? AppendAction.ADD_IF_ABSENT : appendAction };
}

/** Returns a filter that removes these headers from a request. */
export function headerRemoval(name: string, headers: readonly string[]): Extension {
  const requestMutations = headers.map((value) => ({ action: { case: "remove", value } as const }));
  return extension(name, HeaderMutationSchema, { mutations: { requestMutations } });
}
