// Finds the access rules that are served over plain HTTP, where clients would send their passwords, keys or tokens in
// the clear. `postern check` warns of each. An access rule is a field of a TrafficPolicy such as `jwt` or `basicAuth`.
// A `Check` stands for one policy's access rules on one route rule.
import type { Check } from "../../ir/access.ts";
import { ACCESS_RULE_TRAITS } from "../../ir/access-rules.ts";
import { checksOf, describeOrigin, type HttpRule, nameOf, type VirtualHost } from "../../ir/http.ts";
import { keyIn } from "../../ir/keys.ts";
import { Field } from "../../object/field.ts";
import { Problem } from "../../object/problem.ts";
import { isRoute, type ObjectRef, refTo, wholeObject } from "../../object/ref.ts";
import { NGINX_PREFIX } from "../../table/ingress.ts";
import { sourceOf } from "../ingress-names.ts";
import { type Snapshot, valuesIn } from "../snapshot.ts";

/** A policy's check that requests meet over plain HTTP, with the host and the rule on which they do. */
export interface PlainHttpCheck {
  readonly host: VirtualHost;
  readonly rule: HttpRule;
  readonly check: Check;
}

/**
 * Lists each check that plain HTTP meets with no redirect to HTTPS before it. Listeners that trust a proxy in front of
 * them are left out, since that proxy may have ended TLS.
 */
export function checksOverPlainHttp({ ir }: Snapshot): PlainHttpCheck[] {
  const plainRouteConfigurations = new Set(
    valuesIn(ir.listeners)
      .filter(({ clients }) => !clients.trustedHops && !clients.trustedRanges && !clients.proxyProtocol)
      .flatMap(({ gateway, chains }) =>
        chains.filter(({ type, tls }) => type === "http" && !tls).map(({ name }) => keyIn(gateway, name)),
      ),
  );
  return valuesIn(ir.virtualHosts)
    .filter(({ gateway, routeConfiguration }) => plainRouteConfigurations.has(keyIn(gateway, routeConfiguration)))
    .flatMap(checksWithoutRedirect);
}

function checksWithoutRedirect(host: VirtualHost): PlainHttpCheck[] {
  // The redirect to HTTPS is a copy of the rule with `match.insecure`, which matches only plain HTTP.
  const redirected = new Set(host.rules.filter(({ match }) => match.insecure).map(({ origin }) => nameOf(origin)));
  return (
    host.rules
      // A rule with `readAs` is a copy that the translator added for other spellings of a path, such as /%61dmin.
      .filter(({ origin, readAs }) => isRoute(origin) && !readAs && !redirected.has(nameOf(origin)))
      .flatMap((rule) => checksOf(rule, host).map((check) => ({ host, rule, check })))
  );
}

/** A warning about one access rule on one listener. */
interface CredentialsInClear {
  /** The warning, which points at the rule's field in the TrafficPolicy. */
  readonly problem: Problem;
  /** The routes that are served there with that rule. */
  readonly routes: ObjectRef[];
}

/** Gives one warning for each access rule and listener. */
export function credentialsInClear(snapshot: Snapshot): CredentialsInClear[] {
  const warnings = new Map<string, CredentialsInClear>();
  for (const { host, rule, check } of checksOverPlainHttp(snapshot)) {
    const policy = snapshot.table.trafficPolicies.get(check.policy);
    // With `httpsOnly`, plain HTTP gets 403 before any credential is asked for.
    if (!policy || check.httpsOnly) continue;
    for (const kind of check.kinds) {
      const { credentialsName } = ACCESS_RULE_TRAITS[kind];
      // Some kinds, such as IP lists, take no credentials.
      if (!credentialsName) continue;
      const { source } = policy.metadata;
      // The only credentials that an annotation can ask for are passwords.
      const field = source
        ? Field.of(source, "metadata", "annotations", `${NGINX_PREFIX}auth-type`)
        : Field.of(refTo("TrafficPolicy", policy.metadata), "spec", kind);
      const listener = describeOrigin(host.origin);
      const message =
        `${source ? "auth-type" : field} is served over plain HTTP by ${listener}, so its ${credentialsName} travel in the clear. ` +
        `Serve it over HTTPS, with ${source ? "spec.tls and ssl-redirect" : "spec.httpsRedirect"}. If a proxy in front ends TLS, set clientAddress in the Gateway's ProxyConfig.`;
      const key = keyIn(check.policy, kind, listener);
      const warning = warnings.get(key) ?? {
        problem: new Problem(field, "CredentialsInClear", message, "warning"),
        routes: [],
      };
      warning.routes.push(sourceOf(snapshot.table, rule.origin) ?? wholeObject(rule.origin));
      warnings.set(key, warning);
    }
  }
  return [...warnings.values()];
}
