// Upgrade steps from the first release for access rules that have become stricter, or that now apply to more requests.
// Each function finds the objects that one change concerns, and revision-1.ts lists them all. An access rule is a field
// of a TrafficPolicy such as `jwt` or `ip`, and each function's comment states the change. A route rule with `readAs`
// is a copy that the translator adds: it takes the requests that a backend could read as those of the stricter rule
// `readAs`, such as /%61dmin for /admin, and runs that rule's checks or refuses them.
import { ACCESS_FIELDS } from "../../../../api/v1alpha1/traffic-policy/access.ts";
import { groupBy } from "../../../collection/group-by.ts";
import { MIN_RSA_BITS } from "../../../ir/access-rules.ts";
import { describeOrigin, type HttpMatch, nameOf } from "../../../ir/http.ts";
import type { Problem } from "../../../object/problem.ts";
import { keyOf } from "../../../object/ref.ts";
import { oldestFirst } from "../../../table/resources.ts";
import { matches } from "../../explain/matching.ts";
import type { Request } from "../../explain/request.ts";
import { type Snapshot, valuesIn } from "../../snapshot.ts";
import { checksOverPlainHttp } from "../plain-http.ts";
import { stepForRule, stepsForPolicy, upgradeStep } from "./step.ts";

/**
 * JWTs are checked more strictly. Postern sees neither the tokens nor the keys,
 * so it cannot tell which policies that affects.
 */
export function stricterTokens({ table }: Snapshot): Problem[] {
  const message =
    `spec.jwt will refuse a token that has no exp, is signed with an RSA key of under ${MIN_RSA_BITS} bits, or has an aud that is not exactly one of its audiences. ` +
    "Check your issuer's tokens. For those with no exp, apply the new CRDs and set spec.jwt.allowNoExpiry.";
  return valuesIn(table.trafficPolicies)
    .filter(({ spec }) => spec.jwt && !spec.jwt.allowNoExpiry)
    .map(({ metadata }) => upgradeStep("TrafficPolicy", metadata, message));
}

/** A request from a script is no longer redirected to sign in. */
export function scriptsNotRedirected({ table }: Snapshot): Problem[] {
  const message =
    "A script's request without a session will get 401, not a redirect to sign in. Have scripts reload the page on 401.";
  return valuesIn(table.trafficPolicies)
    .filter(({ spec }) => spec.oidc ?? spec.forwardAuth?.signInURL)
    .map(({ metadata }) => upgradeStep("TrafficPolicy", metadata, message));
}

/** Where two policies set the same access rule on one target, both now apply. Before, only the older did. */
export function secondRuleOfAKind({ table }: Snapshot): Problem[] {
  // The key of the oldest policy that sets each field on each target.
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
          return older === key ? [] : upgradeStep("TrafficPolicy", metadata, message);
        }),
      );
    });
}

/** A policy that asks for credentials and for HTTPS now refuses plain HTTP. */
export function plainRequestsRefused(snapshot: Snapshot): Problem[] {
  return checksOverPlainHttp(snapshot)
    .filter(({ check }) => check.httpsOnly)
    .map(({ rule, check }) =>
      stepForRule(
        rule,
        `Its requests over plain HTTP will get 403, since TrafficPolicy ${check.policy} asks for credentials and for HTTPS. Serve its hostnames over HTTPS.`,
      ),
    );
}

/**
 * A rule such as /Admin beside a protected /admin now needs that rule's checks,
 * even for requests as the rule spells them.
 */
export function rulesReadAsStricterOnes({ ir }: Snapshot): Problem[] {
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
        return stepForRule(rule, message);
      });
  });
}

/** HEAD requests must now pass the checks of a protected rule for GET. */
export function headReadAsGet({ ir }: Snapshot): Problem[] {
  return valuesIn(ir.virtualHosts).flatMap(({ rules }) => {
    const copies = groupBy(rules, ({ readAs }) => (readAs ? nameOf(readAs) : ""));
    return rules
      .filter(({ readAs, match }) => !readAs && match.method === "GET")
      .filter(({ origin, match }) => {
        const request = requestFor({ ...match, method: "HEAD" });
        return copies.get(nameOf(origin))?.some((copy) => match.path.type === "regex" || matches(copy.match, request));
      })
      .map((rule) =>
        stepForRule(
          rule,
          `Its rule ${rule.origin.section} is for GET, and HEAD requests will have to pass its checks too. Give credentials to monitors that send HEAD.`,
        ),
      );
  });
}

/** Returns the simplest request that meets a match. */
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

/** IPv6 ranges no longer cover IPv4 clients. That matters only behind a proxy, which may name one in IPv6's form. */
export function ipv4OutsideIpv6Ranges(snapshot: Snapshot): Problem[] {
  const { ir, table } = snapshot;
  const message =
    "In spec.ip, ::/0 will not cover the IPv4 clients that a load balancer names in IPv6's form. If it should, add 0.0.0.0/0.";
  const hasOnlyAllOfIpv6 = (ranges: readonly string[] = []): boolean =>
    ranges.includes("::/0") && !ranges.includes("0.0.0.0/0");
  // An access listener enforces one policy's access rules on one Gateway. `clientAddress` means a proxy is in front.
  return valuesIn(ir.accessListeners)
    .filter(({ gateway }) => ir.gateways.get(gateway)?.config.clientAddress)
    .filter(({ policy }) => Object.values(table.trafficPolicies.get(policy)?.spec.ip ?? {}).some(hasOnlyAllOfIpv6))
    .flatMap(({ policy }) => stepsForPolicy(snapshot, policy, message));
}

/** A range of IPv4 addresses in IPv6's form now covers those IPv4 clients. */
export function mappedRangesRead({ table }: Snapshot): Problem[] {
  return valuesIn(table.trafficPolicies).flatMap(({ metadata, spec }) =>
    [...(spec.ip?.allow ?? []), ...(spec.ip?.deny ?? [])]
      // An IPv4-mapped range, as in 0:0:0:0:0:ffff:a00:0/104.
      .filter((range) => /^0[0:]*:ffff:/i.test(range))
      .map((range) =>
        upgradeStep(
          "TrafficPolicy",
          metadata,
          `spec.ip has ${range}, which covers no IPv4 client now, and will. Remove it if that is not meant.`,
        ),
      ),
  );
}
