// Builds the conditions under which one of Envoy's access loggers runs. Envoy tries them in order, and stops as soon as the
// result is known.
import {
  type AccessLogFilterSchema,
  ComparisonFilter_Op as Op,
} from "../../../api/envoy/envoy/config/accesslog/v3/accesslog_pb.ts";
import { ExpressionFilterSchema } from "../../../api/envoy/envoy/extensions/access_loggers/filters/cel/v3/cel_pb.ts";
import { extension, fraction, type Init } from "./common.ts";

export type LogFilter = Init<typeof AccessLogFilterSchema>;

export function allOf(...filters: LogFilter[]): LogFilter {
  return { filterSpecifier: { case: "andFilter", value: { filters } } };
}

export function anyOf(...filters: LogFilter[]): LogFilter {
  return { filterSpecifier: { case: "orFilter", value: { filters } } };
}

export function statusAtLeast(status: number): LogFilter {
  return statusFilter(Op.GE, status);
}

export function statusAtMost(status: number): LogFilter {
  return statusFilter(Op.LE, status);
}

function statusFilter(op: Op, defaultValue: number): LogFilter {
  return { filterSpecifier: { case: "statusCodeFilter", value: { comparison: { op, value: { defaultValue } } } } };
}

/** Holds for as many requests in a million as the runtime value says, and for none while that is not set. */
export function sampledBy(runtimeKey: string): LogFilter {
  // By default the choice would follow from X-Request-ID, which a client can set.
  const value = { runtimeKey, percentSampled: fraction(0).defaultValue, useIndependentRandomness: true };
  return { filterSpecifier: { case: "runtimeFilter", value } };
}

export function celFilter(expression: string): LogFilter {
  const value = extension("envoy.access_loggers.extension_filters.cel", ExpressionFilterSchema, { expression });
  return { filterSpecifier: { case: "extensionFilter", value } };
}
