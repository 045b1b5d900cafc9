// Lets an access listener refuse a request with 503. ext_authz takes any 5xx for a failure of the check itself, and
// answers 500. So the access listener answers with a stand-in from 4xx, which the Gateway's listener turns into 503.
import { ComparisonFilter_Op } from "../../../../api/envoy/envoy/config/accesslog/v3/accesslog_pb.ts";
import { ExpressionFilterSchema } from "../../../../api/envoy/envoy/extensions/access_loggers/filters/cel/v3/cel_pb.ts";
import type { ResponseMapperSchema } from "../../../../api/envoy/envoy/extensions/filters/network/http_connection_manager/v3/http_connection_manager_pb.ts";
import { extension, type Init } from "../common.ts";

type Mapper = Init<typeof ResponseMapperSchema>;

const STAND_IN = 499;

/** The status with which an access listener's script must answer, for the client to get this one. */
export function refusalStatus(status: number): number {
  return status === 503 ? STAND_IN : status;
}

const RATE_LIMITED = extension("envoy.access_loggers.extension_filters.cel", ExpressionFilterSchema, {
  expression: "response.code == 503 && response.code_details in ['local_rate_limited', 'request_rate_limited']",
});

/** The local reply mapper of an internal listener. It turns a rate limit's 503 into the stand-in. */
export const TO_STAND_IN: Mapper = {
  filter: { filterSpecifier: { case: "extensionFilter", value: RATE_LIMITED } },
  statusCode: STAND_IN,
};

const IS_STAND_IN = { comparison: { op: ComparisonFilter_Op.EQ, value: { defaultValue: STAND_IN } } };

/**
 * The local reply mapper of the Gateway's listener, which turns the stand-in into 503. UAEX is Envoy's flag for a
 * refusal by ext_authz.
 */
export const FROM_STAND_IN: Mapper = {
  filter: {
    filterSpecifier: {
      case: "andFilter",
      value: {
        filters: [
          { filterSpecifier: { case: "responseFlagFilter", value: { flags: ["UAEX"] } } },
          { filterSpecifier: { case: "statusCodeFilter", value: IS_STAND_IN } },
        ],
      },
    },
  },
  statusCode: 503,
};
