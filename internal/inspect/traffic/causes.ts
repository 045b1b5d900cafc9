// Says in plain words why a request failed. Envoy's flags and details tell what happened in the proxy, and the configuration
// tells which object is behind it.
import type { HttpRule, Origin } from "../../ir/http.ts";
import { keyOf, type RouteKindName } from "../../object/ref.ts";
import type { LoggedRequest } from "../../xds/logged-request.ts";
import { whyNoBackend, whyRuleAnswers } from "../explain/outcomes.ts";
import { sizeLimitSource } from "../explain/size-limit.ts";
import type { Subject } from "../overview/build.ts";
import type { RequestEntry } from "./model.ts";
import { causeOfRefusal } from "./refusals.ts";

/** The gRPC status codes that blame the server. gRPC sends them with the HTTP status 200. */
const GRPC_SERVER_ERRORS: Readonly<Record<string, string>> = {
  2: "UNKNOWN",
  4: "DEADLINE_EXCEEDED",
  12: "UNIMPLEMENTED",
  13: "INTERNAL",
  14: "UNAVAILABLE",
  15: "DATA_LOSS",
};

/** Returns what kind of failure the request is, or undefined for a success. */
export function failureOf({ status, grpcStatus, details, flags }: LoggedRequest): RequestEntry["failure"] {
  const code = Number(status);
  if (code >= 500) return "error";
  if (code >= 400 || code === 0) return "clientError";
  // A WebSocket ends with a reset as often as not.
  if (code === 101) return undefined;
  if (details.startsWith("upstream_reset") || flags.includes("UT") || GRPC_SERVER_ERRORS[grpcStatus]) return "error";
  return grpcStatus && grpcStatus !== "0" ? "clientError" : undefined;
}

/** What is known of a failed request besides its report. */
export interface Circumstances {
  /** The rule that it matched, if that is a route's. */
  readonly origin?: Origin;
  /** Its backend in words. */
  readonly backend: string;
  /** Names the TrafficPolicy that has this key. */
  readonly nameOfPolicy: (key: string) => string;
}

/** Returns a phrase such as "refused by TrafficPolicy shop/office". */
export function causeOf(subject: Subject, request: LoggedRequest, known: Circumstances): string {
  const { details, refusedBy } = request;
  if (refusedBy) return causeOfRefusal(subject, request, known.nameOfPolicy(refusedBy));
  if (details === "via_upstream") return ofAnswer(request, known);
  return (
    ofFlags(subject, request, known) ??
    ofRule(subject, request, known) ??
    CAUSES_BY_DETAILS.find(([pattern]) => pattern.test(details))?.[1] ??
    `the proxy ended it, with the details "${details}"`
  );
}

function ofAnswer({ status, grpcStatus, flags }: LoggedRequest, { backend }: Circumstances): string {
  const answer = Number(status) < 400 ? `gRPC ${GRPC_SERVER_ERRORS[grpcStatus] ?? `status ${grpcStatus}`}` : status;
  return `${backend} answered ${answer}${flags.includes("URX") ? ", on every try" : ""}`;
}

/** By Envoy's response flag. The first that a request has decides. */
const CAUSES_BY_FLAG: Readonly<Record<string, (backend: string) => string>> = {
  UO: (backend) => `too many requests or connections to ${backend}, for its circuit breaker`,
  UT: (backend) => `${backend} did not answer within the rule's timeout`,
  UPE: (backend) => `${backend} answered in another protocol than the proxy speaks to it`,
  UC: (backend) => `${backend} closed the connection before its answer was complete`,
  UR: (backend) => `${backend} reset the request`,
  DF: (backend) => `the name of ${backend} does not resolve to an address that may be used`,
  SI: () => "nothing was sent either way for the idle timeout",
  DC: () => "the client went away before the answer was complete",
  DR: () => "the client cancelled the request",
  DPE: () => "the request is not valid HTTP",
  OM: () => "the proxy is overloaded",
  NR: () => "no route matches the request",
};

function ofFlags({ ir }: Subject, request: LoggedRequest, { backend }: Circumstances): string | undefined {
  const flags = request.flags.split(",");
  if (flags.includes("UH")) {
    const hasEndpoints = !!ir.endpoints.get(request.cluster)?.addresses.length;
    return hasEndpoints ? `no endpoint of ${backend} passes its health checks` : `${backend} has no ready endpoints`;
  }
  if (flags.includes("UF")) return ofConnecting(`${request.backendFailure} ${request.details}`, backend);
  // Envoy takes a body that ends early for a protocol error.
  if (flags.includes("UPE") && request.details.startsWith("upstream_reset_after_response_started"))
    return `${backend} broke off its answer`;
  return Object.entries(CAUSES_BY_FLAG).find(([flag]) => flags.includes(flag))?.[1](backend);
}

function ofConnecting(reason: string, backend: string): string {
  if (/CERTIFICATE_VERIFY_FAILED|verify.cert/i.test(reason)) return `the certificate of ${backend} is not trusted`;
  if (/TLS.error/i.test(reason)) return `the TLS handshake with ${backend} failed`;
  if (/refused/i.test(reason)) return `${backend} refused the connection`;
  return /timeout|timed.out/i.test(reason) ? `connecting to ${backend} timed out` : `${backend} cannot be reached`;
}

/** Explains the answers that follow from the rule itself. */
function ofRule(subject: Subject, request: LoggedRequest, { origin }: Circumstances): string | undefined {
  const { gateway, details } = request;
  const status = Number(request.status);
  const isFixed = details === "direct_response";
  if (isFixed && !origin) return FIXED_WITHOUT_ROUTE[status];
  if (!origin) return undefined;
  const rules = rulesOf(subject, origin);
  if (status === 413) {
    const source = rules.map((rule) => sizeLimitSource(subject, rule)).find(Boolean);
    return source && `the body is over the maxRequestSize of ${source}`;
  }
  if (details === "cluster_not_found") return asPhrase(whyNoBackend(subject, origin, gateway));
  if (!isFixed) return undefined;
  const rule = rules.find(({ action }) => action.type === "respond" && action.status === status);
  if (rule?.action.type === "respond") return asPhrase(whyRuleAnswers(subject, rule, rule.action, gateway));
  // The translator adds such rules to a host, beside the route's own.
  return status === 400
    ? "the path is spelled in a way that the route's policies do not allow"
    : "the route is closed on this hostname, and its status says why";
}

const FIXED_WITHOUT_ROUTE: Readonly<Record<number, string>> = {
  400: "the Host header is not valid",
  404: "no route matches the request",
  500: "the listener cannot be served, and its status says why",
};

/** Returns what one rule of a route is translated to, on all its listeners. */
function rulesOf({ routes }: Subject, origin: Origin): HttpRule[] {
  const route = routes[origin.kind as RouteKindName].get(keyOf(origin));
  const served = route ? [...(route.variants?.values() ?? [route]), ...(route.refusedOn ?? [])] : [];
  return served
    .flatMap(({ rules }) => rules as readonly HttpRule[])
    .filter((rule) => rule.origin.section === origin.section);
}

/** Turns "The rule is..." into "the rule is...", and leaves "TrafficPolicy shop/a..." as it is. */
function asPhrase(sentences: string): string {
  return sentences.replace(/^(?:The|This|An?|No|It)\b/, (word) => word.toLowerCase()).replace(/\.$/, "");
}

const CAUSES_BY_DETAILS: readonly (readonly [RegExp, string])[] = [
  [/^ext_authz_denied/, "refused by the server of an ExternalAuth filter"],
  [/^ext_authz_error/, "the server of an ExternalAuth filter did not answer"],
  [/^request_payload_exceeded_retry/, "the backend failed, and the body was too large to send again"],
  [/payload_too_large|size_limit/, "the body is too large"],
  [/headers_too_large|too_many_headers/, "the headers are larger or more than the Gateway allows"],
  [/^request_(header|overall)_timeout/, "the client did not send its request in time"],
  [/^upgrade_failed/, "the upgrade that it asks for is not allowed"],
  [
    /^(path_normalization_failed|missing_host|missing_path|absolute_path|low_version)|^http[12]\./,
    "the request is not valid HTTP",
  ],
  [/^downstream_(remote|local)_disconnect/, "the connection closed before the answer was complete"],
];
