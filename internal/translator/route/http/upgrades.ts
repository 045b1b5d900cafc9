// Makes the backends by which a WebSocket or another upgrade reaches a Service that speaks HTTP/2. Such a server may
// take upgrades over HTTP/2 (RFC 8441) or only over HTTP/1.1, and nothing says which. So an upgrade tries both, each on
// connections of its own, since a server that refuses one may close the whole connection.
import type { Backend } from "../../../ir/backend.ts";
import type { WeightedBackend } from "../../../ir/http.ts";
import type { RuleContext } from "../rules.ts";

/**
 * Adds an HTTP/1.1 and an HTTP/2 copy of `backend` to the rule, and returns their names in the order to try them. It
 * returns nothing if `backend` needs none. Envoy honours session persistence only on the first try, so a rule with
 * sessions begins with HTTP/1.1, which most servers want. Other rules begin with HTTP/2, since a server's rejection of
 * that is easier to tell from an error of the application.
 */
export function upgradeBackends(
  backend: Backend | undefined,
  hasSessions: boolean,
  context: RuleContext,
): Pick<WeightedBackend, "upgrades"> {
  if (backend?.protocol !== "h2c" || context.origin.kind !== "HTTPRoute") return {};
  const protocols = hasSessions ? (["http1", "h2c"] as const) : (["h2c", "http1"] as const);
  const { tuning } = backend;
  // `tuning` is what TrafficPolicies set for the cluster. Both copies are health-checked over HTTP/2, as `backend` is,
  // since the server may not speak HTTP/1.1.
  const healthCheck = tuning?.healthCheck && { ...tuning.healthCheck, overHttp2: true };
  const backends = protocols.map((protocol): Backend => ({
    ...backend,
    name: `${backend.name}/upgrade-${protocol}`,
    protocol,
    // The cluster gets no default retry policy, so the route alone decides what is retried.
    leavesRetries: true,
    // A try in the wrong protocol is not the endpoint's fault,
    // so it must not spend the retry budget or eject the endpoint.
    retryBudget: undefined,
    tuning: tuning && { ...tuning, healthCheck, outlierEjection: undefined },
  }));
  for (const added of backends) context.use(added);
  return { upgrades: backends.map(({ name }) => name) };
}
