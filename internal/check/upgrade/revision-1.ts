// What changes for a cluster that runs the first release. CHANGELOG.md has the same steps.
import { ACCESS_FIELDS } from "../../../api/v1alpha1/traffic-policy/access.ts";
import { groupBy } from "../../explain/diff/group-by.ts";
import { matches } from "../../explain/matching.ts";
import type { Request } from "../../explain/request.ts";
import { valuesIn, type World } from "../../explain/world.ts";
import { type Check, consumedBy, MIN_RSA_BITS } from "../../ir/checkpoint.ts";
import { FORWARDING_HEADERS } from "../../ir/forwarding-headers.ts";
import { keyIn } from "../../ir/gateway.ts";
import { checksOf, describeOrigin, type HttpMatch, type HttpRule, nameOf, type VirtualHost } from "../../ir/http.ts";
import { keyOf, oldestFirst } from "../../table/resources.ts";
import { checksOverPlainHttp } from "../plain-http.ts";
import { limitsOfTwoProxies } from "./two-proxies.ts";
import type { Change, Installation, UpgradeStep } from "./step.ts";

export const REVISION_1: readonly Change[] = [
  stricterTokens,
  scriptsNotRedirected,
  secondRuleOfAKind,
  plainRequestsRefused,
  rulesReadAsStricterOnes,
  headReadAsGet,
  forwardingHeadersRemoved,
  identityHeadersRemoved,
  identityHeadersKeptFromAuthServers,
  credentialsKeptFromAuthServers,
  headerListsSplit,
  renamedCookies,
  localTrafficPolicy,
  ownAnnotationsWin,
  olderBackendTlsRead,
  fewerStreams,
  ipv4OutsideIpv6Ranges,
  mappedRangesRead,
  limitsOfTwoProxies,
];

/** Postern sees neither the tokens nor the keys that a proxy fetches, so it cannot tell which of these matter. */
function stricterTokens({ table }: World): UpgradeStep[] {
  const message =
    `spec.jwt will refuse a token that has no exp, is signed with an RSA key of under ${MIN_RSA_BITS} bits, or has an aud that is not exactly one of its audiences. ` +
    "Check your issuer's tokens. For those with no exp, apply the new CRDs and set spec.jwt.allowNoExpiry.";
  return [...table.trafficPolicies.entries()]
    .filter(([, { spec }]) => spec.jwt && !spec.jwt.allowNoExpiry)
    .map(([key]) => ({ kind: "TrafficPolicy", key, message }));
}

function scriptsNotRedirected({ table }: World): UpgradeStep[] {
  const message =
    "A script's request without a session will get 401, not a redirect to sign in. Have scripts reload the page on 401.";
  return [...table.trafficPolicies.entries()]
    .filter(([, { spec }]) => spec.oidc ?? spec.forwardAuth?.signInURL)
    .map(([key]) => ({ kind: "TrafficPolicy", key, message }));
}

function secondRuleOfAKind({ table }: World): UpgradeStep[] {
  const oldest = new Map<string, string>();
  return valuesIn(table.trafficPolicies)
    .sort((a, b) => oldestFirst(a.metadata, b.metadata))
    .flatMap(({ metadata, spec }) => {
      const key = keyOf(metadata);
      const fields = Object.keys(ACCESS_FIELDS).filter((field) => field in spec);
      return spec.targetRefs.flatMap(({ kind, name, sectionName }) =>
        fields.flatMap((field) => {
          const slot = [metadata.namespace, kind, name, sectionName, field].join("/");
          const older = oldest.get(slot) ?? key;
          oldest.set(slot, older);
          const message = `spec.${field} is ignored on ${kind} ${name} now, where ${older} has one too. Requests will have to pass both. Remove one if that is not meant.`;
          return older === key ? [] : { kind: "TrafficPolicy", key, message };
        }),
      );
    });
}

function plainRequestsRefused(world: World): UpgradeStep[] {
  return checksOverPlainHttp(world)
    .filter(({ check }) => check.httpsOnly)
    .map(({ rule, check }) =>
      stepFor(
        rule,
        `Its requests over plain HTTP will get 403, since TrafficPolicy ${check.policy} asks for credentials and for HTTPS. Serve its hostnames over HTTPS.`,
      ),
    );
}

/** Rules such as /Admin beside a protected /admin, whose requests change even as they are written in the rule. */
function rulesReadAsStricterOnes({ ir }: World): UpgradeStep[] {
  return valuesIn(ir.virtualHosts).flatMap(({ rules }) => {
    const copies = groupBy(
      rules.filter(({ readAs }) => readAs),
      ({ origin }) => nameOf(origin),
    );
    return rules
      .filter(({ readAs, match }) => !readAs && match.path.type !== "regex")
      .flatMap((rule) => {
        const request = requestFor(rule.match);
        const stricter = copies.get(nameOf(rule.origin))?.find(({ match }) => matches(match, request))?.readAs;
        if (!stricter) return [];
        const message = `A backend could read ${request.method} ${request.path} as a request for ${describeOrigin(stricter)}, so it will need that rule's checks, or get 400. Give one of the two another path, or both the same policies.`;
        return stepFor(rule, message);
      });
  });
}

function headReadAsGet({ ir }: World): UpgradeStep[] {
  return valuesIn(ir.virtualHosts).flatMap(({ rules }) => {
    const copies = groupBy(rules, ({ readAs }) => (readAs ? nameOf(readAs) : ""));
    return rules
      .filter(({ readAs, match }) => !readAs && match.method === "GET")
      .filter(({ origin, match }) => {
        const request = requestFor({ ...match, method: "HEAD" });
        return copies.get(nameOf(origin))?.some((copy) => match.path.type === "regex" || matches(copy.match, request));
      })
      .map((rule) =>
        stepFor(
          rule,
          `Its rule ${rule.origin.section} is for GET, and HEAD requests will have to pass its checks too. Give credentials to monitors that send HEAD.`,
        ),
      );
  });
}

function requestFor({ path, method = "GET", headers = [], queryParams = [] }: HttpMatch): Request {
  return {
    scheme: "https",
    port: 443,
    server: "",
    authority: "",
    method,
    path: path.value || "/",
    query: `?${queryParams.map(({ name, value }) => `${name}=${value}`).join("&")}`,
    headers: headers.map(({ name, value }) => [name.toLowerCase(), value]),
  };
}

/** A backend may read them too, which Postern cannot see. */
function forwardingHeadersRemoved(world: World): UpgradeStep[] {
  const remedy =
    "which will be removed unless it comes from a trusted proxy. Set clientAddress in the Gateway's ProxyConfig.";
  const isRemoved = (gateway: string, header: string | undefined): boolean => {
    const { trustedHops, trustedRanges } = world.ir.gateways.get(gateway)?.config.clientAddress ?? {};
    return !trustedHops && !trustedRanges && FORWARDING_HEADERS.includes(header?.toLowerCase() ?? "");
  };
  const ofRules = rulesIn(world).flatMap(({ host, rule }) => {
    const hashKey = rule.action.type === "forward" ? rule.action.hashKey : undefined;
    return [...(rule.match.headers ?? []), ...(hashKey?.type === "header" ? [hashKey] : [])]
      .filter(({ name }) => isRemoved(host.gateway, name))
      .map(({ name }) => stepFor(rule, `It routes by the header ${name}, ${remedy}`));
  });
  const ofLimits = valuesIn(world.ir.checkpoints).flatMap(({ gateway, policy, rateLimits = [] }) =>
    rateLimits
      .filter(({ header }) => isRemoved(gateway, header))
      .map(({ header }) => ({
        kind: "TrafficPolicy",
        key: policy,
        message: `spec.rateLimits counts by the header ${header}, ${remedy}`,
      })),
  );
  return [...ofRules, ...ofLimits];
}

/** These are the headers that a rule removes on its host, and that translating its route alone does not. */
function identityHeadersRemoved(installation: Installation): UpgradeStep[] {
  const ofRoutes = new Set(
    [installation.routes.HTTPRoute, installation.routes.GRPCRoute]
      .flatMap((routes) => valuesIn(routes))
      .flatMap((route) => [route, ...(route.variants?.values() ?? [])].flatMap(({ rules }) => rules))
      .flatMap((rule) =>
        ("match" in rule ? (rule.requestHeaders?.remove ?? []) : []).map((name) => keyIn(nameOf(rule.origin), name)),
      ),
  );
  return rulesIn(installation).flatMap(({ rule }) =>
    [...(rule.requestHeaders?.remove ?? []), ...(rule.removedBeforeAuth ?? [])]
      .filter((header) => !ofRoutes.has(keyIn(nameOf(rule.origin), header)))
      .filter((header) => !rule.requestHeaders?.set.some(({ name }) => name.toLowerCase() === header))
      .map((header) =>
        stepFor(
          rule,
          `A client's own ${header} will no longer reach its backend, which gets that header from an access rule elsewhere. If clients send it on purpose, give this route a Service of its own.`,
        ),
      ),
  );
}

function identityHeadersKeptFromAuthServers(world: World): UpgradeStep[] {
  return rulesIn(world).flatMap(({ host, rule }) =>
    [...(host.auth ?? []), ...checksOf(rule, host), ...(rule.auth ?? [])]
      .flatMap(({ withheld = [] }) => withheld)
      .map((header) =>
        stepFor(
          rule,
          `A client's own ${header} will no longer reach its auth server, which gets that header from an access rule elsewhere. If clients send it on purpose, give that server a second Service for this route.`,
        ),
      ),
  );
}

function credentialsKeptFromAuthServers(world: World): UpgradeStep[] {
  return rulesIn(world).flatMap(({ host, rule }) => {
    const checks = checksOf(rule, host);
    const change = (earlier: readonly Check[]): string[] =>
      consumedBy(earlier).map(
        (header) =>
          `server will no longer get ${header}, which an earlier policy has checked. If it needs to know the user, set that policy's identityHeader.`,
      );
    const ofPolicies = checks.flatMap(({ kinds, policy }, index) =>
      (kinds.includes("forwardAuth") ? change(checks.slice(0, index)) : []).map((text) => ({
        kind: "TrafficPolicy",
        key: policy,
        message: `spec.forwardAuth's ${text}`,
      })),
    );
    const ofFilters = (rule.auth?.length ? change(checks) : []).map((text) =>
      stepFor(rule, `Its ExternalAuth ${text}`),
    );
    return [...ofPolicies, ...ofFilters];
  });
}

/** A header that an access rule sets stays one value, and so does X-Forwarded-For. */
function headerListsSplit({ ir }: World): UpgradeStep[] {
  const checkpoints = valuesIn(ir.checkpoints);
  const whole = new Set(["x-forwarded-for", ...checkpoints.flatMap(({ identityHeaders }) => identityHeaders)]);
  return checkpoints.flatMap(({ policy, rateLimits = [] }) =>
    rateLimits
      .filter(({ header }) => header && !whole.has(header.toLowerCase()))
      .map(({ header }) => ({
        kind: "TrafficPolicy",
        key: policy,
        message: `spec.rateLimits will count each item of a list in ${header}, and refuse more than four. If its values have commas, count by another header.`,
      })),
  );
}

function renamedCookies(world: World): UpgradeStep[] {
  return rulesIn(world)
    .filter(({ rule }) => rule.origin.section.startsWith("[") && rule.session?.name.startsWith("session-"))
    .map(({ rule }) =>
      stepFor(
        rule,
        `spec.rules${rule.origin.section} shares its session cookie with another rule. It will get its own, so its sessions begin again once. There is nothing to do.`,
      ),
    );
}

function localTrafficPolicy({ ir, operator }: Installation): UpgradeStep[] {
  if (operator.settings.proxies !== "kubernetes") return [];
  return valuesIn(ir.gateways)
    .filter(({ requested, config: { service, hostPorts } }) => {
      const isLoadBalancer = service?.type ? service.type === "LoadBalancer" : !hostPorts;
      return isLoadBalancer && !requested.clusterOnly && !service?.externalTrafficPolicy;
    })
    .map(({ name }) => ({
      kind: "Gateway",
      key: name,
      message:
        "Its Service will get externalTrafficPolicy: Local, so access rules see clients' addresses in place of the nodes', and the load balancer must first find the nodes that have a proxy. " +
        "To choose that moment, set service.externalTrafficPolicy: Cluster in its ProxyConfig, and remove it later.",
    }));
}

/** Where the operator's ProxyConfig wins, the Gateway's status says so. */
function ownAnnotationsWin({ table, operator }: Installation): UpgradeStep[] {
  if (operator.settings.proxies !== "kubernetes") return [];
  return [...table.gateways.entries()].flatMap(([key, { metadata, spec }]) => {
    const { annotations = {}, parametersRef } = spec.infrastructure ?? {};
    const own = parametersRef && table.proxyConfigs.get(keyOf({ namespace: metadata.namespace, ...parametersRef }));
    return Object.entries(own?.spec.service?.annotations ?? {})
      .filter(([name, value]) => (annotations[name] ?? value) !== value)
      .map(([name]) => ({
        kind: "Gateway",
        key,
        message: `Its Service will get the annotation ${name} from its ProxyConfig, not from spec.infrastructure. Give the two one value.`,
      }));
  });
}

function olderBackendTlsRead({ table }: World): UpgradeStep[] {
  return [...table.gateways.entries()]
    .filter(([, { spec }]) => "backendTLS" in spec)
    .map(([key]) => ({
      kind: "Gateway",
      key,
      message: "spec.backendTLS is ignored now, and will be used. Check that its certificate is valid, or remove it.",
    }));
}

function fewerStreams({ ir, routes }: Installation): UpgradeStep[] {
  const withGrpc = new Set(
    valuesIn(routes.GRPCRoute).flatMap(({ listeners }) => listeners.map(({ gateway }) => gateway)),
  );
  const message =
    "An HTTP/2 connection will carry 100 streams, not 1,024. If its gRPC clients hold more on one, set limits.concurrentStreams in its ProxyConfig.";
  return valuesIn(ir.gateways)
    .filter(({ name, config }) => withGrpc.has(name) && !config.limits?.concurrentStreams)
    .map(({ name }) => ({ kind: "Gateway", key: name, message }));
}

/** Only a proxy in front names an IPv4 client in IPv6's form. */
function ipv4OutsideIpv6Ranges({ ir, table }: World): UpgradeStep[] {
  const message =
    "In spec.ip, ::/0 will not cover the IPv4 clients that a load balancer names in IPv6's form. If it should, add 0.0.0.0/0.";
  const hasOnlyAllOfIpv6 = (ranges: readonly string[] = []): boolean =>
    ranges.includes("::/0") && !ranges.includes("0.0.0.0/0");
  return valuesIn(ir.checkpoints)
    .filter(({ gateway }) => ir.gateways.get(gateway)?.config.clientAddress)
    .filter(({ policy }) => Object.values(table.trafficPolicies.get(policy)?.spec.ip ?? {}).some(hasOnlyAllOfIpv6))
    .map(({ policy }) => ({ kind: "TrafficPolicy", key: policy, message }));
}

function mappedRangesRead({ table }: World): UpgradeStep[] {
  return [...table.trafficPolicies.entries()].flatMap(([key, { spec }]) =>
    [...(spec.ip?.allow ?? []), ...(spec.ip?.deny ?? [])]
      .filter((range) => /^0[0:]*:ffff:/i.test(range))
      .map((range) => ({
        kind: "TrafficPolicy",
        key,
        message: `spec.ip has ${range}, which covers no IPv4 client now, and will. Remove it if that is not meant.`,
      })),
  );
}

function rulesIn({ ir }: World): { host: VirtualHost; rule: HttpRule }[] {
  return valuesIn(ir.virtualHosts).flatMap((host) =>
    host.rules.filter(({ origin, readAs }) => origin.kind.endsWith("Route") && !readAs).map((rule) => ({ host, rule })),
  );
}

function stepFor({ origin }: HttpRule, message: string): UpgradeStep {
  return { kind: origin.kind, key: origin.object, message };
}
