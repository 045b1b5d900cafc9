// The settings that ingress-nginx gives every path: its forwarding headers, HSTS, limits and timeouts. Postern adds them to
// each Ingress's policy, and `postern migrate` writes them once, in a policy on the Gateway.
import type { ConfigMapData } from "../../../table/ingress.ts";
import type { AnnotationValues } from "../annotations/table.ts";
import type { ConfigValues } from "../config-map.ts";
import { type PolicySpec, withoutUndefined } from "../drafts.ts";
import type { Findings } from "../findings.ts";
import type { HeaderTemplate } from "../snippets/meaning.ts";
import { followedBy, headerChanges, headersIn } from "./headers.ts";
import { fittingSchema } from "./schema-check.ts";
import { tuning } from "./tuning.ts";

type DataOf = (configMap: string) => ConfigMapData | undefined;

export function gatewayDefaults(
  annotations: AnnotationValues,
  config: ConfigValues,
  dataOf: DataOf,
  findings: Findings,
): PolicySpec {
  function headersOf(key: "add-headers" | "proxy-set-headers"): HeaderTemplate[] {
    const name = config[key];
    const headers = name ? headersIn(dataOf(name), "envoy") : [];
    if (typeof headers !== "string") return headers;
    // A backend may trust that the proxy has set a header of the request.
    findings[key === "proxy-set-headers" ? "close" : "ignore"](key, headers);
    return [];
  }

  const hidden = [...(config["allow-backend-server-header"] ? [] : ["Server"]), ...(config["hide-headers"] ?? [])];
  const encodings = [
    ...(config["enable-brotli"] ? ["br" as const] : []),
    ...(config["use-gzip"] ? ["gzip" as const] : []),
  ];
  const types = config["gzip-types"];
  const fitting = (policy: PolicySpec, key?: string): PolicySpec =>
    fittingSchema(withoutUndefined(policy), key ? [] : Object.keys(annotations), findings, key);
  const ofOperator = fitting({ requestHeaders: headerChanges(headersOf("proxy-set-headers")) }, "proxy-set-headers");
  const responseHeaders = headerChanges([
    ...hidden.map((name) => ({ name, template: "" })),
    ...headersOf("add-headers"),
  ]);
  const compression = { encodings, ...(types && { contentTypes: [...new Set(["text/html", ...types])] }) };
  return withoutUndefined({
    ...fitting(tuning(annotations, config, findings)),
    slashes: { repeated: "MatchMerged", escaped: "MatchDecoded" },
    statusCodes: { invalid: 503, unreachable: 502 },
    hsts: config.hsts === false ? undefined : hsts(config),
    backendHost: config["use-forwarded-headers"] ? "{Header:X-Forwarded-Host}" : undefined,
    ...(encodings.length > 0 && fitting({ compression }, "gzip-types")),
    requestHeaders: followedBy(forwardingHeaders(config), ofOperator.requestHeaders),
    ...fitting({ responseHeaders }, config["add-headers"] ? "add-headers" : "hide-headers"),
  });
}

function hsts(config: ConfigValues): PolicySpec["hsts"] {
  const {
    "hsts-max-age": maxAgeSeconds,
    "hsts-include-subdomains": includeSubDomains = true,
    "hsts-preload": preload,
  } = config;
  return withoutUndefined({ maxAgeSeconds, includeSubDomains, preload });
}

function forwardingHeaders(config: ConfigValues): PolicySpec["requestHeaders"] {
  // Only a trusted proxy's copies of these get as far as a route.
  const fromTrustedProxy = config["use-forwarded-headers"] ? { ifAbsent: true } : {};
  const isFull = config["use-forwarded-headers"] && config["compute-full-forwarded-for"];
  return {
    set: [
      { name: "X-Real-IP", from: "ClientAddress" },
      { name: "X-Forwarded-For", ...(isFull ? { template: "{FullForwardedFor}" } : { from: "ClientAddress" }) },
      { name: "X-Forwarded-Host", from: "Host", ...fromTrustedProxy },
      { name: "X-Forwarded-Port", from: "Port", ...fromTrustedProxy },
      { name: "X-Forwarded-Scheme", from: "Scheme" },
      { name: "X-Scheme", from: "Scheme" },
      { name: "X-Original-Forwarded-For", template: "{ReceivedForwardedFor}" },
      ...(config["proxy-add-original-uri-header"] ? [{ name: "X-Original-URI", template: "{URI}" }] : []),
    ],
    // CGI would take this header for the variable HTTP_PROXY.
    remove: ["Proxy"],
  };
}
