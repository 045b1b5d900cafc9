// Makes the two rules that let a browser call one gRPC rule: a copy that takes gRPC-Web calls, and a rule that answers
// their CORS preflights. It also decides which origins may call.
// grpc-web.ts puts these rules in their places on a host.
//
// `Reused` memoizes by object identity, so that an unchanged rule stays the same object and is
// not encoded for Envoy again.
import { onceEach } from "../../../collection/once-each.ts";
import { Reused } from "../../../collection/reused.ts";
import { checksOf, type Cors, type HeaderChanges, type HttpRule, type ValueMatch } from "../../../ir/http.ts";
import { matcherOf } from "../../regex/regex.ts";
import { preflightAction } from "../../route/http/cors.ts";
import type { HostDefaults } from "./requirements.ts";

/**
 * Matches exactly the content types that Envoy translates. A browser needs a CORS preflight before it sends any of them
 * to another origin.
 */
const GRPC_WEB_CONTENT_TYPE: ValueMatch = {
  name: "content-type",
  type: "regex",
  value: String.raw`application/grpc-web(-text)?(\+proto)?`,
};

/**
 * The default CORS settings. Without credentials, a web page can do only what its author could do with a gRPC client.
 */
const ANY_ORIGIN: Cors = {
  origins: ["*"],
  methods: ["POST"],
  headers: ["*"],
  exposeHeaders: ["grpc-status", "grpc-message", "grpc-status-details-bin", "*"],
  credentials: false,
  maxAgeSeconds: 600,
};

const NO_ORIGIN: Cors = { ...ANY_ORIGIN, origins: [] };

/** Returns the rules that one gRPC rule may add to a host, so that the estimate of its memory can include them. */
export function grpcWebRulesFor(rule: HttpRule): HttpRule[] {
  return [grpcWebCopy(rule, {}), grpcWebPreflight(rule, {})];
}

/**
 * Whether the rule is a GRPCRoute's, and matches gRPC calls. An HTTPRoute's rule can have a gRPC match too, where
 * takeovers.ts has narrowed it to keep its requests from a GRPCRoute.
 */
export function isGrpcRouteRule({ origin, match }: HttpRule): boolean {
  return origin.kind === "GRPCRoute" && !!match.grpc;
}

/** Whether one of the rule's policies has an IP list. */
export function hasIpList(rule: HttpRule, host: HostDefaults): boolean {
  return checksOf(rule, host).some(({ kinds }) => kinds.includes("ip"));
}

const COPIES = new Reused<HttpRule>();

/** Returns a gRPC rule's copy for gRPC-Web calls. Only a GRPCRoute's copy translates them to gRPC and has CORS. */
export function grpcWebCopy(rule: HttpRule, host: HostDefaults): HttpRule {
  const cors = corsFor(rule, host);
  return COPIES.get(rule, cors, [], () => {
    // `grpc` is dropped, since it matches only gRPC's own content type. `also` holds conditions that Postern adds,
    // which do not count for precedence.
    const { grpc: _, headers, also = [], ...rest } = rule.match;
    const match = {
      ...rest,
      // Every call has gRPC's content type once it is translated, but not yet when it is matched.
      headers: headers?.filter((header) => !acceptsGrpcContentType(header)),
      also: [...also, GRPC_WEB_CONTENT_TYPE],
    };
    return isGrpcRouteRule(rule) ? { ...rule, match: { ...match, grpcWeb: true }, cors } : { ...rule, match };
  });
}

function acceptsGrpcContentType({ name, type, value }: ValueMatch): boolean {
  if (name !== "content-type") return false;
  return type === "exact" ? value === "application/grpc" : !!matcherOf(value)("application/grpc");
}

const PREFLIGHTS = new Reused<HttpRule>();

/** Returns the rule that answers the CORS preflights for a gRPC rule's path. */
export function grpcWebPreflight(rule: HttpRule, host: HostDefaults): HttpRule {
  const cors = corsFor(rule, host);
  const { path, also } = rule.match;
  return PREFLIGHTS.get(rule, cors, [], () => ({
    origin: rule.origin,
    // With `preflight`, this matches the OPTIONS request that announces such a POST. That request has none of the
    // call's headers, so only the conditions on the path are kept.
    match: { path, method: "POST", also: also?.filter(({ name }) => name === ":path"), preflight: true },
    action: preflightAction(),
    cors,
  }));
}

function corsFor(rule: HttpRule, host: HostDefaults): Cors {
  const configured = rule.responseHeaders && corsFromHeaders(rule.responseHeaders);
  if (configured) return configured;
  // A visitor's address is a credential too, so by default a rule with an IP list admits no page of another origin.
  return hasIpList(rule, host) ? NO_ORIGIN : ANY_ORIGIN;
}

/**
 * Returns the CORS settings that a rule's response headers imply, memoized by identity. A GRPCRoute has no CORS filter,
 * so its author names an origin by setting the response's headers.
 */
const corsFromHeaders = onceEach(({ set, add }: HeaderChanges): Cors | undefined => {
  const headerValue = (wanted: string): string | undefined =>
    [...set, ...add].find(({ name }) => name.toLowerCase() === wanted)?.value;
  const origin = headerValue("access-control-allow-origin");
  if (origin === undefined) return undefined;
  if (origin === "*") return ANY_ORIGIN;
  // Anything but one plain origin, such as "https://app.example.com:8443", allows none.
  if (!/^https?:\/\/[\w.:-]+$/.test(origin)) return NO_ORIGIN;
  return { ...ANY_ORIGIN, origins: [origin], credentials: headerValue("access-control-allow-credentials") === "true" };
});
