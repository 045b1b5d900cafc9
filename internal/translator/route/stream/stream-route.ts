// Translates the rules of TLSRoutes, TCPRoutes and UDPRoutes. Such a rule has no matches and no filters, only weighted
// backends, so the three kinds share one translation. host/stream then picks the one route that serves each port or SNI name.
import type { TLSRouteRule } from "../../../../api/gateway/types.ts";
import type { Backend } from "../../../ir/backend.ts";
import type { Origin } from "../../../ir/http.ts";
import { Field } from "../../../object/field.ts";
import { type Problem, unsupported } from "../../../object/problem.ts";
import { canServeStream } from "../../policy/traffic/access-listeners.ts";
import type { RouteKind, RuleContext } from "../rules.ts";

/** A translated rule of a TLSRoute, a TCPRoute or a UDPRoute. */
export interface StreamRule {
  readonly origin: Origin;
  /** Its backends, with positive weights. The connections of a share with no backend are closed, and its packets dropped. */
  readonly shares: readonly { readonly backend?: Backend; readonly weight: number }[];
  /**
   * The IP allow and deny lists that its clients must pass,
   * by the names of the internal Envoy listeners that check them.
   */
  readonly ipChecks?: readonly string[];
  /** The idle timeout that a TrafficPolicy sets. 0 means no limit. */
  readonly idleMs?: number;
}

/** The translation of a TLSRoute's rules. */
export const TLS_ROUTE = streamKind("TLSRoute", "tcp");
/** The translation of a TCPRoute's rules. */
export const TCP_ROUTE = streamKind("TCPRoute", "tcp");
/** The translation of a UDPRoute's rules. */
export const UDP_ROUTE = streamKind("UDPRoute", "udp");

function streamKind(name: string, protocol: Backend["protocol"]): RouteKind<TLSRouteRule, StreamRule> {
  return {
    name,
    protocol,
    translateRule({ backendRefs }, context) {
      // With no matches to tell rules apart, the first takes all the traffic.
      if (context.index > 0)
        context.refuse(unsupported(context.field, `${context.field}, a further rule that no traffic could select,`));
      const unenforceable = findUnenforceablePolicy(context, protocol === "udp");
      if (unenforceable) context.refuse(unenforceable);

      const shares = backendRefs.map((ref, index) => ({
        backend: context.destination(ref, context.field.child("backendRefs", index)),
        weight: ref.weight,
      }));
      return [{ origin: context.origin, shares: shares.filter(({ weight }) => weight > 0) }];
    },
    applyPolicy(rules, { guards, settings }) {
      // `guards` has one access check for each TrafficPolicy with access rules. Only IP lists can apply to a stream.
      const ipChecks = guards.filter(({ check }) => check.kinds.includes("ip")).map(({ check }) => check.name);
      return rules.map((rule) => ({ ...rule, ipChecks, idleMs: settings.timeouts?.idle }));
    },
    // A rule that cannot be served keeps its port or SNI name, and with no backends it closes every connection.
    closeRule: (_, { origin }) => [{ origin, shares: [] }],
  };
}

/** Finds a TrafficPolicy whose access rules are meant for this rule but cannot be checked on a stream, such as a JWT. */
function findUnenforceablePolicy({ policy, origin, field }: RuleContext, isUdp: boolean): Problem | undefined {
  // HTTP-only rules on a whole Gateway are taken to be meant for its HTTP listeners. They count here only if the policy
  // names this listener or route (`namesTarget`).
  const check = policy?.guards.find((access) => !canServeStream(isUdp, access.check.kinds, access.namesTarget))?.check;
  if (!check) return undefined;
  return unsupported(
    Field.of(field.object, "spec", "parentRefs"),
    `For a ${origin.kind}, the ${check.kinds.join(" and ")} of TrafficPolicy ${check.policy}`,
    "Aim that policy at other listeners or routes, by name.",
  );
}
