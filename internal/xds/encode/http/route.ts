// Encodes the rules of the IR as Envoy routes. matches.ts encodes a rule's match, forward.ts and redirect.ts its
// action, and filters.ts its filters' settings. The results are `Part`s: pieces of protobuf that wire.ts joins later.
// Most rules become one route. Unusual slashes, upgrades and CORS can each add another.
import { RouteSchema, VirtualHostSchema } from "../../../../api/envoy/envoy/config/route/v3/route_components_pb.ts";
import { type HttpRule, nameOf } from "../../../ir/http.ts";
import { slashRuleBefore } from "../../../ir/slash-rule.ts";
import { embed, type Part } from "../../wire.ts";
import { checksInRoute, type InlinePolicy, matchesAgain, type PlacedHost } from "../access/inline.ts";
import { encode, type Init } from "../common.ts";
import { directoryName } from "../directory.ts";
import { RETRY_BUFFER_BYTES } from "../flow-control.ts";
import { withCorsHeaders } from "./cors.ts";
import type { FilterSettings, HostContext } from "./filter.ts";
import { filterFieldsOfRoute } from "./filters.ts";
import { routeAction } from "./forward.ts";
import { routeMatch } from "./matches.ts";
import { redirectAction } from "./redirect.ts";
import { sharedFields } from "./shared-fields.ts";
import { slashSettings } from "./slashes.ts";
import { withUpgrades } from "./upgrades.ts";

/** A rule's bytes, with what else they depend on. */
interface EncodedRule {
  readonly parts: readonly Part[];
  /** The JSON of the host's settings, without its inline access rules. */
  readonly hostKey: string;
  /** The inline access rules that its routes hold. */
  readonly policies: readonly (InlinePolicy | undefined)[];
}

/** The bytes of each rule, so that it is encoded once however many hosts it is in and however often its neighbours change. */
const ENCODED_RULES = new WeakMap<HttpRule, EncodedRule>();

const NO_POLICIES: EncodedRule["policies"] = [];

/** Returns the `routes` field of a VirtualHost. */
export function encodeRules(host: PlacedHost): Part[] {
  const { ruleMetrics, gatewayWide, inline } = host;
  const context: HostContext = { ruleMetrics, gatewayWide, inline, isMatchedAgain: matchesAgain(host) };
  const hostKey = JSON.stringify([ruleMetrics, context.isMatchedAgain, gatewayWide?.checks]);
  return host.rules.flatMap((rule) => {
    const policies = rule.checks ? checksInRoute(rule, host).map(({ name }) => inline?.[name]) : NO_POLICIES;
    const cached = ENCODED_RULES.get(rule);
    if (cached?.hostKey === hostKey && cached.policies.every((policy, index) => policy === policies[index]))
      return cached.parts;
    const parts = encodeRule(rule, context);
    ENCODED_RULES.set(rule, { hostKey, policies, parts });
    return parts;
  });
}

/**
 * Encodes all the Envoy routes of a rule. If a TrafficPolicy's `slashes` applies, an extra rule comes first. It takes
 * the paths with repeated or escaped slashes, to normalize or reject them.
 */
function encodeRule(rule: HttpRule, host: HostContext): Part[] {
  const routes = encodeRoutes(rule, host);
  const slashRule = slashRuleBefore(rule);
  if (!slashRule || !rule.slashes) return routes;
  return [...encodeRoutes(slashRule, host, slashSettings(rule.slashes)), ...routes];
}

/** Encodes a rule's route, after any copies for upgrades and CORS, each as one entry of `VirtualHost.routes`. */
function encodeRoutes(rule: HttpRule, host: HostContext, settings?: FilterSettings): Part[] {
  const shared = sharedFields(rule);
  return withUpgrades(routeOf(rule, host, settings), rule)
    .flatMap((route) => withCorsHeaders(route, rule.cors))
    .map((route) => embed(VirtualHostSchema.field.routes, [...shared, encode(RouteSchema, route)]));
}

/**
 * Returns a rule's route without its `sharedFields`,
 * the large fields that are encoded once for all of a rule's matches.
 */
function routeOf(rule: HttpRule, host: HostContext, settings?: FilterSettings): Init<typeof RouteSchema> {
  const name = nameOf(rule.origin);
  const asksForRetries = rule.action.type === "forward" && !rule.action.retry.isDefault;
  return {
    name,
    statPrefix: host.ruleMetrics ? name : undefined,
    match: routeMatch(rule.match),
    action: actionOf(rule),
    requestBodyBufferLimit: asksForRetries ? RETRY_BUFFER_BYTES : undefined,
    ...filterFieldsOfRoute(rule, host, settings),
  };
}

function actionOf({ action, match }: HttpRule): Init<typeof RouteSchema>["action"] {
  switch (action.type) {
    case "forward":
      return { case: "route", value: routeAction(action, match) };
    case "redirect":
      return { case: "redirect", value: redirectAction(action, match) };
    case "disown":
      // The Host is outside this HTTPS listener's hostname. The request goes to the port's *directory*, an internal
      // listener that answers 421 if another listener has that Host, and otherwise 404.
      return { case: "route", value: { clusterSpecifier: { case: "cluster", value: directoryName(action.port) } } };
    case "respond":
      return { case: "directResponse", value: { status: action.status } };
  }
}
