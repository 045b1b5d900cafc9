// Encodes the retries of a rule or a backend as an Envoy RetryPolicy, and corrects the status that Envoy gives when a
// request is too large to retry.
import type { RetryPolicySchema } from "../../../../api/envoy/envoy/config/route/v3/route_components_pb.ts";
import { ExpressionFilterSchema } from "../../../../api/envoy/envoy/extensions/access_loggers/filters/cel/v3/cel_pb.ts";
import type { ResponseMapperSchema } from "../../../../api/envoy/envoy/extensions/filters/network/http_connection_manager/v3/http_connection_manager_pb.ts";
import { PreviousHostsPredicateSchema } from "../../../../api/envoy/envoy/extensions/retry/host/previous_hosts/v3/previous_hosts_pb.ts";
import type { Retry } from "../../../ir/http.ts";
import { extension, type Init, seconds } from "../common.ts";

/**
 * The retry conditions in which the backend cannot have seen the request,
 * so that trying another is safe for any method.
 */
const UNSENT = ["connect-failure", "refused-stream", "reset-before-request"];

/**
 * The backoff for a request that no backend received. Such a retry burdens no backend, so the first need not wait, and
 * each further one waits twice as long. Waiting has a cost: Envoy goes on reading an upload, and gives up once it
 * cannot hold it.
 */
const AT_ONCE = { baseInterval: seconds(0.001), maxInterval: seconds(0.25) };

const OUTGREW_BUFFER = extension("envoy.access_loggers.extension_filters.cel", ExpressionFilterSchema, {
  expression: "response.code_details == 'request_payload_exceeded_retry_buffer_limit'",
});

/**
 * Turns the 507 that Envoy answers if an upload outgrows its buffer between two tries into 503. Clients take 507 as
 * final, and 503 as temporary.
 */
export const OUTGREW_BUFFER_REPLY: Init<typeof ResponseMapperSchema> = {
  filter: { filterSpecifier: { case: "extensionFilter", value: OUTGREW_BUFFER } },
  statusCode: 503,
};

/** Returns the RetryPolicy. A request that no backend received is always retried, whatever else the rule asks for. */
export function retryPolicy({ attempts, codes, onReset, backoffMs, perTryMs }: Retry): Init<typeof RetryPolicySchema> {
  // Envoy counts a try that has timed out as a reset.
  const conditions = [
    ...UNSENT,
    ...(codes.length > 0 ? ["retriable-status-codes"] : []),
    ...(perTryMs || onReset ? ["reset"] : []),
  ];
  const retriesOnlyUnsent = conditions.length === UNSENT.length;
  const defaultBackoff = retriesOnlyUnsent ? AT_ONCE : undefined;
  return {
    retryOn: conditions.join(),
    numRetries: attempts,
    retriableStatusCodes: [...codes],
    perTryTimeout: perTryMs ? seconds(perTryMs / 1000) : undefined,
    retryBackOff: backoffMs ? { baseInterval: seconds(backoffMs / 1000) } : defaultBackoff,
    retryHostPredicate: [extension("envoy.retry_host_predicates.previous_hosts", PreviousHostsPredicateSchema, {})],
    // The endpoint that just failed has the fewest requests,
    // so the load balancer may pick it many times before another.
    hostSelectionRetryMaxAttempts: 100n,
  };
}
