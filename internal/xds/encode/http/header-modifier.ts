// Encodes the headers that a rule sets or adds, for `request_headers_to_add` and
// `response_headers_to_add` of its Envoy route.
import {
  HeaderValueOption_HeaderAppendAction as AppendAction,
  type HeaderValueOptionSchema,
} from "../../../../api/envoy/envoy/config/core/v3/base_pb.ts";
import { HeaderMutationSchema } from "../../../../api/envoy/envoy/extensions/filters/http/header_mutation/v3/header_mutation_pb.ts";
import type { Header, HeaderChanges } from "../../../ir/http.ts";
import { type Extension, extension, type Init } from "../common.ts";
import { FORMAT_COMMANDS, formatString, mayBeEmpty } from "../template.ts";

type HeaderOption = Init<typeof HeaderValueOptionSchema>;

/** Returns the headers to set and then those to add. The ones to remove go in another field of the route. */
export function headersToAdd(changes: HeaderChanges): HeaderOption[] {
  return [
    ...changes.set.map((header) => ({
      ...option(header, AppendAction.OVERWRITE_IF_EXISTS_OR_ADD),
      keepEmptyValue: mayBeSkipped(header) && isRead(header, changes),
    })),
    ...changes.add.map((header) => option(header, AppendAction.APPEND_IF_EXISTS_OR_ADD)),
  ];
}

/**
 * Returns the headers to remove, which Envoy does first. They include those that it may skip setting, or a client's own
 * copy would stay. One that a template reads must stay until then, so `headersToAdd` has it set even if it is empty.
 */
export function headersToRemove(changes: HeaderChanges): string[] {
  const skipped = changes.set.filter((header) => mayBeSkipped(header) && !isRead(header, changes));
  return [...changes.remove, ...skipped.map(({ name }) => name)];
}

/** Envoy does not set a header whose value comes out empty. */
function mayBeSkipped({ template, ifAbsent }: Header): boolean {
  return !!template && !ifAbsent && mayBeEmpty(template);
}

function isRead({ name }: Header, { set, add }: HeaderChanges): boolean {
  const command = `%REQ(${name})%`.toLowerCase();
  return [...set, ...add].some((header) => formatOf(header).toLowerCase().includes(command));
}

function option(header: Header, appendAction: AppendAction): HeaderOption {
  return {
    header: { key: header.name, value: formatOf(header) },
    appendAction: header.ifAbsent ? AppendAction.ADD_IF_ABSENT : appendAction,
  };
}

/**
 * Returns a header's value: the property of the request that `from` names, or a template, or else the user's text.
 * That text is escaped, since Envoy reads every value as a format string.
 */
function formatOf({ value, from, template }: Header): string {
  return from ? FORMAT_COMMANDS[from] : formatString(template ?? [value]);
}

/** Returns a filter that removes these headers from a request. */
export function headerRemoval(name: string, headers: readonly string[]): Extension {
  const requestMutations = headers.map((value) => ({ action: { case: "remove", value } as const }));
  return extension(name, HeaderMutationSchema, { mutations: { requestMutations } });
}
