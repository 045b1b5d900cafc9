// Upgrade steps from the first release for headers and cookies that are now removed, withheld, split or renamed. Each
// function finds the objects that one change concerns, and revision-1.ts lists them all. An upgrade step is a warning
// of `postern check --cluster`, and each function's comment states the change. An access rule is a field of a
// TrafficPolicy such as `jwt`, and an access listener enforces one policy's access rules.
import { type Check, consumedCredentialHeaders } from "../../../ir/access.ts";
import { FORWARDING_HEADERS } from "../../../ir/forwarding-headers.ts";
import { checksOf, type HttpRule, nameOf } from "../../../ir/http.ts";
import { keyIn } from "../../../ir/keys.ts";
import type { Problem } from "../../../object/problem.ts";
import { keyOf, type RouteKindName } from "../../../object/ref.ts";
import { routesByKind } from "../../../table/table.ts";
import { defaultSessionName } from "../../../translator/route/http/session.ts";
import { type Snapshot, valuesIn } from "../../snapshot.ts";
import { ruleIndex } from "../../status-lookup.ts";
import { type Installation, rulesIn, stepForRule, stepsForPolicy } from "./step.ts";

/** Forwarding headers from untrusted clients are now removed. A backend may read them too, which Postern cannot see. */
export function forwardingHeadersRemoved(snapshot: Snapshot): Problem[] {
  const remedy =
    "which will be removed unless it comes from a trusted proxy. Set clientAddress in the Gateway's ProxyConfig.";
  const isRemoved = (gateway: string, header: string | undefined): boolean => {
    const { trustedHops, trustedRanges } = snapshot.ir.gateways.get(gateway)?.config.clientAddress ?? {};
    return !trustedHops && !trustedRanges && FORWARDING_HEADERS.includes(header?.toLowerCase() ?? "");
  };
  const ofRules = rulesIn(snapshot).flatMap(({ host, rule }) => {
    const hashKey = rule.action.type === "forward" ? rule.action.hashKey : undefined;
    return [...(rule.match.headers ?? []), ...(hashKey?.type === "header" ? [hashKey] : [])]
      .filter(({ name }) => isRemoved(host.gateway, name))
      .map(({ name }) => stepForRule(rule, `It routes by the header ${name}, ${remedy}`));
  });
  const ofLimits = valuesIn(snapshot.ir.accessListeners).flatMap(({ gateway, policy, rateLimits = [] }) =>
    rateLimits
      .filter(({ header }) => isRemoved(gateway, header))
      .flatMap(({ header }) =>
        stepsForPolicy(snapshot, policy, `spec.rateLimits counts by the header ${header}, ${remedy}`),
      ),
  );
  return [...ofRules, ...ofLimits];
}

/**
 * A header that an access rule sets for a backend is now removed on other routes to that backend. To find those
 * removals, this takes the headers that each rule removes in the finished virtual host, and subtracts those that it
 * removed when its route was translated alone.
 */
export function identityHeadersRemoved(installation: Installation): Problem[] {
  const removedByRoutes = new Set(
    [installation.routes.HTTPRoute, installation.routes.GRPCRoute]
      .flatMap((routes) => valuesIn(routes))
      // `variants` has a route's rules for each listener, if its listeners differ in their policies.
      .flatMap((route) => [route, ...(route.variants?.values() ?? [])].flatMap(({ rules }) => rules))
      .flatMap((rule) =>
        ("match" in rule ? (rule.requestHeaders?.remove ?? []) : []).map((name) => keyIn(nameOf(rule.origin), name)),
      ),
  );
  return rulesIn(installation).flatMap(({ rule }) =>
    [...(rule.requestHeaders?.remove ?? []), ...(rule.removedBeforeAuth ?? [])]
      .filter((header) => !removedByRoutes.has(keyIn(nameOf(rule.origin), header)))
      .filter((header) => !rule.requestHeaders?.set.some(({ name }) => name.toLowerCase() === header))
      .map((header) =>
        stepForRule(
          rule,
          `A client's own ${header} will no longer reach its backend, which gets that header from an access rule elsewhere. If clients send it on purpose, give this route a Service of its own.`,
        ),
      ),
  );
}

/** A client's copy of a header that an access rule sets is now withheld from auth servers too. */
export function identityHeadersKeptFromAuthServers(snapshot: Snapshot): Problem[] {
  return rulesIn(snapshot).flatMap(({ host, rule }) =>
    [...(host.auth ?? []), ...checksOf(rule, host), ...(rule.auth ?? [])]
      // `withheld` lists the headers that are not sent to this auth server.
      .flatMap(({ withheld = [] }) => withheld)
      .map((header) =>
        stepForRule(
          rule,
          `A client's own ${header} will no longer reach its auth server, which gets that header from an access rule elsewhere. If clients send it on purpose, give that server a second Service for this route.`,
        ),
      ),
  );
}

/** Credentials that an earlier policy has checked are no longer sent to an auth server. */
export function credentialsKeptFromAuthServers(snapshot: Snapshot): Problem[] {
  return rulesIn(snapshot).flatMap(({ host, rule }) => {
    const checks = checksOf(rule, host);
    const describeLosses = (earlier: readonly Check[]): string[] =>
      consumedCredentialHeaders(earlier).map(
        (header) =>
          `server will no longer get ${header}, which an earlier policy has checked. If it needs to know the user, set that policy's identityHeader.`,
      );
    const ofPolicies = checks.flatMap(({ kinds, policy }, index) =>
      (kinds.includes("forwardAuth") ? describeLosses(checks.slice(0, index)) : []).flatMap((text) =>
        stepsForPolicy(snapshot, policy, `spec.forwardAuth's ${text}`),
      ),
    );
    const ofFilters = (rule.auth?.length ? describeLosses(checks) : []).map((text) =>
      stepForRule(rule, `Its ExternalAuth ${text}`),
    );
    return [...ofPolicies, ...ofFilters];
  });
}

/**
 * A rate limit now counts each item of a header's list. A header that an access rule sets stays one value,
 * and so does X-Forwarded-For.
 */
export function headerListsSplit(snapshot: Snapshot): Problem[] {
  const accessListeners = valuesIn(snapshot.ir.accessListeners);
  const unsplit = new Set(["x-forwarded-for", ...accessListeners.flatMap(({ identityHeaders }) => identityHeaders)]);
  return accessListeners.flatMap(({ policy, rateLimits = [] }) =>
    rateLimits
      .filter(({ header }) => header && !unsplit.has(header.toLowerCase()))
      .flatMap(({ header }) =>
        stepsForPolicy(
          snapshot,
          policy,
          `spec.rateLimits will count each item of a list in ${header}, and refuse more than four. If its values have commas, count by another header.`,
        ),
      ),
  );
}

/** Two rules of a route that had one name shared the default session cookie, and now each has its own. */
export function renamedCookies(snapshot: Snapshot): Problem[] {
  return rulesIn(snapshot)
    .filter(({ rule }) => hasDefaultCookie(rule) && sharesItsName(snapshot, rule))
    .map(({ rule }) =>
      stepForRule(
        rule,
        `spec.rules${rule.origin.section} shares its session cookie with another rule. It will get its own, so its sessions begin again once. There is nothing to do.`,
      ),
    );
}

function hasDefaultCookie({ session, origin }: HttpRule): boolean {
  return session?.name === defaultSessionName(nameOf(origin));
}

/**
 * Whether the rule's name, or its index if it has none, is also another rule's name. The translator then identifies it
 * by something else, so `origin.section` differs from what is written.
 */
function sharesItsName({ table }: Snapshot, { origin }: HttpRule): boolean {
  const index = ruleIndex(table, origin);
  const written = routesByKind(table)[origin.kind as RouteKindName].get(keyOf(origin))?.spec.rules?.[index];
  return origin.section !== (written?.name ?? String(index));
}
