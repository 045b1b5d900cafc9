// TLSRoute, TCPRoute and UDPRoute: a rule is nothing but backends.
import type { TLSRouteRule } from "../../../api/gateway/types.ts";
import type { Backend } from "../../ir/backend.ts";
import type { Origin } from "../../ir/http.ts";
import { unsupported } from "../conditions.ts";
import type { RouteKind } from "../routes.ts";

export interface StreamRule {
  readonly origin: Origin;
  /** Weights are positive. The connections of a share with no backend are closed, and its packets dropped. */
  readonly shares: readonly { readonly backend?: Backend; readonly weight: number }[];
}

function streamKind(name: string, protocol: Backend["protocol"]): RouteKind<TLSRouteRule, StreamRule> {
  return {
    name,
    protocol,
    translateRule({ backendRefs }, context) {
      if (context.field !== "spec.rules[0]")
        context.refuse(unsupported(`${context.field}, a further rule that no traffic could select,`));
      const shares = backendRefs.map((ref, index) => ({
        backend: context.backend(ref, `${context.field}.backendRefs[${index}]`),
        weight: ref.weight,
      }));
      return [{ origin: context.origin, shares: shares.filter(({ weight }) => weight > 0) }];
    },
    closeRule: (_, { origin }) => [{ origin, shares: [] }],
  };
}

export const TLS_ROUTE = streamKind("TLSRoute", "tcp");
export const TCP_ROUTE = streamKind("TCPRoute", "tcp");
export const UDP_ROUTE = streamKind("UDPRoute", "udp");
