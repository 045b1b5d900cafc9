import { RouteSchema, VirtualHostSchema } from "../../../../api/envoy/envoy/config/route/v3/route_components_pb.ts";
import { consumedBy } from "../../../ir/checkpoint.ts";
import { checksOf, type HttpRule, nameOf, type VirtualHost } from "../../../ir/http.ts";
import { embed, type Part } from "../../wire.ts";
import { checkSettings } from "../checkpoint/checks.ts";
import { encode, type Init } from "../common.ts";
import { directoryName } from "../directory.ts";
import { RETRY_BUFFER_BYTES } from "../flow-control.ts";
import { corsSettings, withCorsHeaders } from "./cors.ts";
import { authSettings, ROUTE_AUTH } from "./external-auth.ts";
import { switchedOn } from "./filters.ts";
import { routeAction } from "./forward.ts";
import { routeMatch } from "./matches.ts";
import { redirectAction } from "./redirect.ts";
import { isBudgeted, RESPONSE_FLAGS_HEADER, RETRY_BUDGET_SETTINGS } from "./retry-budget.ts";
import { sessionSettings } from "./session.ts";
import { shapingSettings } from "./shaping.ts";
import { sharedFields } from "./shared-fields.ts";

/** What a rule's bytes depend on beside itself. */
type HostSettings = Pick<VirtualHost, "ruleMetrics" | "gatewayWide">;

/** A rule is encoded once, however many hosts it is in and however often its neighbours change. */
const ENCODED_RULES = new WeakMap<HttpRule, { readonly setting: string; readonly parts: readonly Part[] }>();

export function encodeRules(rules: readonly HttpRule[], host: HostSettings): Part[] {
  const setting = JSON.stringify([host.ruleMetrics, host.gatewayWide?.checks]);
  return rules.flatMap((rule) => {
    const known = ENCODED_RULES.get(rule);
    if (known?.setting === setting) return known.parts;
    const parts = encodeRule(rule, host);
    ENCODED_RULES.set(rule, { setting, parts });
    return parts;
  });
}

function encodeRule(rule: HttpRule, host: HostSettings): Part[] {
  const shared = sharedFields(rule);
  return withCorsHeaders(route(rule, host), rule.cors).map((each) =>
    embed(VirtualHostSchema.field.routes, [...shared, encode(RouteSchema, each)]),
  );
}

/** Without the `sharedFields`. */
function route(rule: HttpRule, { ruleMetrics, gatewayWide }: HostSettings): Init<typeof RouteSchema> {
  const name = nameOf(rule.origin);
  return {
    name,
    statPrefix: ruleMetrics ? name : undefined,
    match: routeMatch(rule.match),
    action: actionOf(rule),
    requestBodyBufferLimit: rule.action.type === "forward" && rule.action.retry ? RETRY_BUFFER_BYTES : undefined,
    typedPerFilterConfig: switchedOn({
      ...(rule.cors && corsSettings(rule.cors)),
      ...(rule.session && sessionSettings(rule.session)),
      ...(isBudgeted(rule) && RETRY_BUDGET_SETTINGS),
      ...shapingSettings({ ...rule, errorPages: undefined }),
      ...(rule.checks && checkSettings(rule.checks, gatewayWide?.checks ?? [])),
      ...authSettings(
        ROUTE_AUTH,
        rule.auth,
        rule.auth && consumedBy(checksOf(rule, { gatewayWide })),
        rule.removedBeforeAuth,
      ),
    }),
    responseHeadersToAdd: isBudgeted(rule) ? [RESPONSE_FLAGS_HEADER] : [],
  };
}

function actionOf({ action, match }: HttpRule): Init<typeof RouteSchema>["action"] {
  switch (action.type) {
    case "forward":
      return { case: "route", value: routeAction(action, match) };
    case "redirect":
      return { case: "redirect", value: redirectAction(action, match) };
    case "disown":
      return { case: "route", value: { clusterSpecifier: { case: "cluster", value: directoryName(action.port) } } };
    case "respond":
      return { case: "directResponse", value: { status: action.status } };
  }
}
