// The access rules whose credentials clients would send in the clear.
import { valuesIn, type World } from "../explain/world.ts";
import type { Check } from "../ir/checkpoint.ts";
import { keyIn } from "../ir/gateway.ts";
import { checksOf, describeOrigin, type HttpRule, nameOf, type Origin, type VirtualHost } from "../ir/http.ts";

export interface PlainRule {
  readonly host: VirtualHost;
  readonly rule: HttpRule;
  readonly check: Check;
}

/** What a client sends for each kind of access rule. */
const CREDENTIALS: Partial<Record<Check["kinds"][number], string>> = {
  basicAuth: "passwords",
  apiKeys: "keys",
  jwt: "tokens",
  oidc: "session cookies",
};

/** Each check that plain HTTP meets with no redirect before it. A trusted proxy in front may have ended TLS, so those Gateways are left out. */
export function checksOverPlainHttp({ ir }: World): PlainRule[] {
  const plain = new Set(
    valuesIn(ir.listeners)
      .filter(({ clients }) => !clients.trustedHops && !clients.trustedRanges && !clients.proxyProtocol)
      .flatMap(({ gateway, chains }) =>
        chains.filter(({ type, tls }) => type === "http" && !tls).map(({ name }) => keyIn(gateway, name)),
      ),
  );
  return valuesIn(ir.virtualHosts)
    .filter(({ gateway, routeConfiguration }) => plain.has(keyIn(gateway, routeConfiguration)))
    .flatMap((host) => {
      const redirected = new Set(host.rules.filter(({ match }) => match.insecure).map(({ origin }) => nameOf(origin)));
      return host.rules
        .filter(({ origin, readAs }) => origin.kind.endsWith("Route") && !readAs && !redirected.has(nameOf(origin)))
        .flatMap((rule) => checksOf(rule, host).map((check) => ({ host, rule, check })));
    });
}

/** One for each access rule and listener. `routes` are those that are served so. */
export function credentialsInClear(world: World): { policy: string; routes: Origin[]; message: string }[] {
  const found = new Map<string, { policy: string; routes: Origin[]; message: string }>();
  for (const { host, rule, check } of checksOverPlainHttp(world).filter((each) => !each.check.httpsOnly)) {
    for (const kind of check.kinds.filter((each) => CREDENTIALS[each])) {
      const message =
        `spec.${kind} is served over plain HTTP by ${describeOrigin(host.origin)}, so its ${CREDENTIALS[kind]} travel in the clear. ` +
        "Serve it over HTTPS, with spec.httpsRedirect. If a proxy in front ends TLS, set clientAddress in the Gateway's ProxyConfig.";
      const key = keyIn(check.policy, message);
      const entry = found.get(key) ?? { policy: check.policy, routes: [], message };
      entry.routes.push(rule.origin);
      found.set(key, entry);
    }
  }
  return [...found.values()];
}
