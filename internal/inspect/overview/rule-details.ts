// Says what really applies to each rule of one route, for the dashboard. It reads the rules as the virtual hosts have them, since
// only there has every policy been applied, those whose own target is missing too.
import { memoize, uniq } from "es-toolkit";
import { groupBy } from "../../collection/group-by.ts";
import type { Steps } from "../../collection/slices.ts";
import type { Check } from "../../ir/access.ts";
import type { Listener } from "../../ir/gateway.ts";
import { checksOf, type HttpRule, type PathChange, type VirtualHost } from "../../ir/http.ts";
import { keyIn } from "../../ir/keys.ts";
import { formatTemplate } from "../../ir/template.ts";
import { isRoute, titleOf } from "../../object/ref.ts";
import { describeLimits } from "../explain/access-rules.ts";
import { nameOfBackend } from "../explain/outcomes.ts";
import { describeChanges } from "../explain/rewriting.ts";
import { settingsOf } from "../explain/settings.ts";
import { originAsWritten, ruleNameOf, titleOfPolicy } from "../ingress-names.ts";
import { parseReceivedKey, parseReceivedTitleKey } from "../received-key.ts";
import { type Snapshot, valuesIn } from "../snapshot.ts";
import { listenerId, type RuleDetails } from "./model.ts";

/** `route` is an id such as "HTTPRoute shop/web". A rule has several entries if its listeners or its backends differ in what applies. */
export function* describingRules(snapshot: Snapshot, route: string): Steps<RuleDetails[]> {
  const { table, ir } = snapshot;
  const { namespace } = parseReceivedKey(parseReceivedTitleKey(route));
  const ports = new Map(
    valuesIn(ir.listeners).flatMap((port) => port.chains.map(({ name }) => [keyIn(port.gateway, name), port] as const)),
  );
  const found: { details: RuleDetails; listener: string }[] = [];
  // A rule for several hosts of a listener is mostly the same object in each.
  const seenOn = memoize((_listener: string) => new Set<HttpRule>());
  for (const host of valuesIn(ir.virtualHosts)) {
    const port = ports.get(keyIn(host.gateway, host.routeConfiguration));
    const listener = listenerId(titleOf(host.origin), host.origin.section);
    const seen = seenOn(listener);
    for (const rule of host.rules) {
      if (rule.origin.namespace !== namespace || !port || host.misdirected || seen.has(rule) || !isWritten(rule))
        continue;
      seen.add(rule);
      const written = originAsWritten(table, rule.origin);
      if (titleOf(written) !== route) continue;
      found.push({ listener, details: { name: ruleNameOf(written), ...detailsOf(snapshot, port, host, rule) } });
    }
    yield;
  }

  const listenerCount = new Set(found.map(({ listener }) => listener)).size;
  return Array.from(groupBy(found, ({ details }) => JSON.stringify(details)).values(), (alike) => {
    const listeners = uniq(alike.map(({ listener }) => listener));
    return {
      ...(alike[0]?.details as RuleDetails),
      listeners: listeners.length < listenerCount ? listeners : undefined,
    };
  });
}

/** Leaves out the rules that Postern adds for preflights, for the redirect to HTTPS, for logins and for other spellings. */
function isWritten({ origin, match, action, readAs }: HttpRule): boolean {
  const isLogin = action.type === "respond" && action.why === "login";
  return isRoute(origin) && !match.preflight && !match.insecure && !readAs && !isLogin;
}

function detailsOf(
  snapshot: Snapshot,
  listener: Listener,
  host: VirtualHost,
  rule: HttpRule,
): Omit<RuleDetails, "name"> {
  const { policies = [], inherited = [], auth = [] } = rule;
  const settings = settingsOf(snapshot, { listener, host, branches: [{ rule, share: 1 }] });
  return {
    // Those that were made from an Ingress show as its annotations.
    policies: policies
      .filter((key) => !snapshot.table.trafficPolicies.get(key)?.metadata.source)
      .map((key) => ({ id: `TrafficPolicy ${key}`, isInherited: inherited.includes(key) })),
    facts: [
      ...(rule.httpsRedirect ? ["redirects plain HTTP to HTTPS"] : []),
      ...checksOf(rule, host).flatMap((check) => describeCheck(snapshot, host.gateway, check)),
      ...[...(host.auth ?? []), ...auth].map(({ backend }) => `asks ${nameOfBackend(snapshot, host.gateway, backend)}`),
      ...describeAction(rule),
      ...describeChanges(rule.requestHeaders).map((change) => `request headers: ${change}`),
      ...settings.filter(({ isDefault }) => !isDefault).map(({ name, value }) => `${name}: ${value}`),
    ],
  };
}

function describeCheck({ table, ir, tenant }: Snapshot, gateway: string, { name, policy, kinds }: Check): string[] {
  const source = titleOfPolicy(table, policy);
  const {
    closed,
    closedStatus = 500,
    rateLimits,
    exemptPaths = [],
  } = (tenant?.ir ?? ir).accessListeners.get(keyIn(gateway, name)) ?? {};
  if (closed) return [`answers ${closedStatus}, since ${source} cannot be used`];
  const except = exemptPaths.length > 0 ? `, except under ${exemptPaths.map((path) => path || "/").join(", ")}` : "";
  return kinds.map((kind) => {
    const what = kind === "rateLimits" && rateLimits ? `rate limit: ${describeLimits(rateLimits)}` : `checks ${kind}`;
    return `${what}${except} (${source})`;
  });
}

function describeAction({ action }: HttpRule): string[] {
  if (action.type === "redirect") {
    const { status, scheme, hostname, port, isPortImplied, path } = action;
    const changes = [
      scheme && `scheme ${scheme}`,
      hostname && `host ${hostname}`,
      !isPortImplied && port && `port ${port}`,
      path && describePathChange(path),
    ];
    return [`redirects with ${[status, ...changes.filter(Boolean)].join(", ")}`];
  }
  if (action.type !== "forward") return [];
  return [
    ...(action.path ? [`rewrites to ${describePathChange(action.path)}`] : []),
    ...(action.hostname ? [`rewrites to host ${action.hostname}`] : []),
    ...(action.backendHost && !action.hostname ? [`rewrites to host ${formatTemplate(action.backendHost)}`] : []),
  ];
}

function describePathChange(change: PathChange): string {
  if (change.type === "regex") return `path ${change.value} from ${change.pattern}`;
  return `${change.type === "full" ? "path" : "path prefix"} ${change.value || "/"}`;
}
