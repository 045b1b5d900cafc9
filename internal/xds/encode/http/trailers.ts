// The filter that removes unsafe trailers from requests. Some servers, such as uvicorn, give an application a request's
// trailers as if they were headers. So no trailer may have the name of a header that the proxy removes, sets or checks.
import {
  HeaderMutationPerRouteSchema,
  HeaderMutationSchema,
} from "../../../../api/envoy/envoy/extensions/filters/http/header_mutation/v3/header_mutation_pb.ts";
import { FORWARDING_HEADERS } from "../../../ir/forwarding-headers.ts";
import { checksOf, type ExternalAuth, type HttpRule, type VirtualHost } from "../../../ir/http.ts";
import { extension, pack } from "../common.ts";
import type { FilterSettings } from "./filter.ts";

/**
 * A pattern for the trailers that every host removes. It takes underscores for hyphens,
 * as CGI reads X_Real_IP as X-Real-IP.
 */
const ALWAYS_REMOVED = [
  ...FORWARDING_HEADERS.filter((name) => !name.startsWith("x-forwarded")),
  "x-(?:forwarded|envoy|postern).*",
  "x-(?:http-)?method(?:-override)?",
  "(?:proxy-)?authorization|cookie|host|origin|content-type|x-request-id",
]
  .join("|")
  .replaceAll("-", "[-_]");

/**
 * The header_mutation filter that removes those trailers. Most of Postern's HTTP filters are in a group that is
 * disabled on routes that need none (filter-group.ts). This one must run on every route, so it is outside the group.
 */
export const TRAILERS_FILTER = extension("postern.trailers", HeaderMutationSchema, {
  mutations: {
    requestTrailersMutations: [
      {
        action: {
          case: "removeOnMatch",
          value: {
            keyMatcher: {
              matchPattern: { case: "safeRegex", value: { regex: ALWAYS_REMOVED } },
            },
          },
        },
      },
    ],
  },
});

/**
 * Returns the settings that remove further trailers on one virtual host: those named like a header that its rules, its
 * ExternalAuth servers or its TrafficPolicies set or remove.
 */
export function trailerSettings(host: Pick<VirtualHost, "rules" | "auth" | "gatewayWide">): FilterSettings {
  // `readAs` marks a rule that the translator added to protect a stricter rule, so the host's rules differ in their
  // access checks. A header that a rule matches can then decide which checks apply, so its name is removed too.
  const hasMixedAccess = host.rules.some(({ readAs }) => readAs);
  const names = new Set(headersSetByServers(host.auth));
  for (const rule of host.rules) {
    for (const name of headersChangedBy(rule)) names.add(name.toLowerCase());
    for (const { identityHeaders } of checksOf(rule, host)) {
      for (const name of identityHeaders) names.add(name);
    }
    if (hasMixedAccess) {
      for (const { name } of rule.match.headers ?? []) names.add(name);
    }
  }
  if (names.size === 0) return {};
  // `ALWAYS_REMOVED` covers Host, and a pseudo-header cannot be a trailer.
  const requestTrailersMutations = [...names]
    .filter((name) => name !== "host" && !name.startsWith(":"))
    .map((value) => ({ action: { case: "remove", value } as const }));
  return { [TRAILERS_FILTER.name]: pack(HeaderMutationPerRouteSchema, { mutations: { requestTrailersMutations } }) };
}

function headersChangedBy({ requestHeaders, removedBeforeAuth = [], auth }: HttpRule): readonly string[] {
  const { set = [], remove = [] } = requestHeaders ?? {};
  return [...set.map(({ name }) => name), ...remove, ...removedBeforeAuth, ...headersSetByServers(auth)];
}

function headersSetByServers(auth: readonly ExternalAuth[] = []): string[] {
  return auth.flatMap(({ responseHeaders }) => responseHeaders.map((name) => name.toLowerCase()));
}
