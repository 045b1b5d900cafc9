// The keys of ingress-nginx's ConfigMap that change what a client or a backend sees, besides those that are the defaults of
// annotations (annotations/table.ts). Any other key only tunes nginx, and is passed over.
import { CIPHERS } from "../../../api/v1alpha1/clients.ts";
import type { ProxyConfigSpec } from "../../../api/v1alpha1/proxy-config.ts";
import type { ConfigMapData } from "../../table/ingress.ts";
import { type Annotation, notServed } from "./annotations/definition.ts";
import * as is from "./annotations/parsers.ts";
import { readValue } from "./annotations/read.ts";
import { asDuration, withoutUndefined } from "./drafts.ts";
import type { Findings } from "./findings.ts";

const GUARD = { guards: true };
const SNIPPET = "Snippets in the ConfigMap are never run. Say the same in a TrafficPolicy on the Gateway.";
const BY_HEADER = "Refuse those requests with an HTTPRoute that matches the header, and a TrafficPolicy's respond.";
const NO_LOG_FORMAT = "Set the access log in a ProxyConfig's accessLog.";

function key<T>(parser: is.Parser<T>, options: Pick<Annotation<T>, "guards"> = {}): Annotation<T> {
  return { support: "served", parser, ...options };
}

export const CONFIG_KEYS = {
  hsts: key(is.boolean),
  "hsts-max-age": key(is.count),
  "hsts-include-subdomains": key(is.boolean),
  "hsts-preload": key(is.boolean),
  "http-redirect-code": key(is.oneOf("301", "302", "307", "308")),
  "no-tls-redirect-locations": key(is.listOf(is.anyText)),
  "no-auth-locations": key(is.listOf(is.anyText)),
  "limit-req-status-code": key(is.oneOf("403", "408", "429", "503")),
  "block-cidrs": key(is.addressRanges, GUARD),
  "use-forwarded-headers": key(is.boolean),
  "enable-real-ip": key(is.boolean),
  "compute-full-forwarded-for": key(is.boolean),
  "proxy-real-ip-cidr": key(is.addressRanges, GUARD),
  "use-proxy-protocol": key(is.boolean),
  "proxy-add-original-uri-header": key(is.boolean),
  "enable-underscores-in-headers": key(is.boolean),
  "add-headers": key(is.objectName),
  "proxy-set-headers": key(is.objectName, GUARD),
  "hide-headers": key(is.listOf(is.headerName)),
  "allow-backend-server-header": key(is.boolean),
  "global-allowed-response-headers": key(is.listOf(is.headerName)),
  "allow-snippet-annotations": key(is.boolean),
  "annotations-risk-level": {
    ...key(is.oneOf("Low", "Medium", "High", "Critical")),
    support: "differs",
    note: "Below Critical, snippets close their paths. Every other annotation is served at any level.",
    isNoted: (level: string) => level === "Low" || level === "Medium",
  } satisfies Annotation<string>,
  "annotation-value-word-blocklist": key(is.anyText),
  "allow-cross-namespace-resources": key(is.boolean),
  "retry-non-idempotent": key(is.boolean),
  "use-gzip": key(is.boolean),
  "enable-brotli": key(is.boolean),
  "gzip-types": key(is.listOf(is.matching("a type such as text/html", /^[\w.+-]+\/[\w.+-]+$/))),
  "ssl-protocols": key(is.listOf(is.oneOf("TLSv1", "TLSv1.1", "TLSv1.2", "TLSv1.3"))),
  "ssl-ciphers": key(is.anyText),
  "keep-alive": key(is.count),
  "client-header-timeout": key(is.count),
  "upstream-keepalive-timeout": key(is.count),
  "forwarded-for-header": notServed("The client's address is read from X-Forwarded-For or the PROXY protocol only.", {
    ...GUARD,
    isNoted: (name) => name.toLowerCase() !== "x-forwarded-for",
  }),
  "block-user-agents": notServed(BY_HEADER, GUARD),
  "block-referers": notServed(BY_HEADER, GUARD),
  "http-snippet": notServed(SNIPPET, GUARD),
  "server-snippet": notServed(SNIPPET, GUARD),
  "location-snippet": notServed(SNIPPET, GUARD),
  "stream-snippet": notServed("Use a TCPRoute or a UDPRoute."),
  plugins: notServed("Lua plugins are never run.", GUARD),
  "ssl-reject-handshake": notServed("A client that asks for an unknown hostname gets the listener's certificate.", {
    isNoted: (text) => text !== "false",
  }),
  "use-http2": notServed("HTTPS listeners always offer HTTP/2.", { isNoted: (text) => text === "false" }),
  "use-geoip2": notServed("Postern has no GeoIP variables.", { isNoted: (text) => text !== "false" }),
  "enable-ocsp": notServed("OCSP responses are not stapled.", { isNoted: (text) => text !== "false" }),
  "enable-opentelemetry": notServed("Use an XTelemetryPolicy.", { isNoted: (text) => text !== "false" }),
  "log-format-upstream": notServed(NO_LOG_FORMAT),
};

export type ConfigValues = {
  readonly [Name in keyof typeof CONFIG_KEYS]?: NonNullable<ReturnType<(typeof CONFIG_KEYS)[Name]["parser"]["parse"]>>;
};

export function readConfig(data: ConfigMapData, findings: Findings): ConfigValues {
  const entries = Object.entries<Annotation>(CONFIG_KEYS).map(([name, entry]) => [
    name,
    readValue(entry, name, data[name] ?? "", findings),
  ]);
  return withoutUndefined(Object.fromEntries(entries) as ConfigValues);
}

const EVERYONE = ["0.0.0.0/0", "::/0"];

/** Returns the settings that the ConfigMap gives a whole Gateway, because they hold for connections and not for routes. */
export function clientSettings(config: ConfigValues): ProxyConfigSpec {
  const {
    "proxy-real-ip-cidr": balancers,
    "use-proxy-protocol": usesProxyProtocol,
    "ssl-protocols": protocols,
  } = config;
  const trustsHeaders = config["use-forwarded-headers"] || config["enable-real-ip"];
  const versions = protocols?.map((version) => (version === "TLSv1" ? ("TLSv1.0" as const) : version)).toSorted();
  const listed = config["ssl-ciphers"]?.split(":") ?? [];
  const ciphers = listed.flatMap((name) => CIPHERS.find((known) => known === name) ?? []);
  const tls = withoutUndefined({
    minVersion: versions?.[0],
    maxVersion: versions && !versions.includes("TLSv1.3") ? ("TLSv1.2" as const) : undefined,
    ciphers: ciphers.length > 0 ? [...new Set(ciphers)] : undefined,
  });
  const timeouts = withoutUndefined({
    connectionIdle: config["keep-alive"] ? asDuration(config["keep-alive"]) : undefined,
    requestHeaders: config["client-header-timeout"] ? asDuration(config["client-header-timeout"]) : undefined,
  });
  return {
    clientAddress: {
      recordForwardedFor: true,
      // With the PROXY protocol, ingress-nginx takes the client's address from that alone.
      ...(trustsHeaders && !usesProxyProtocol && { trustedRanges: balancers ?? EVERYONE }),
      ...(usesProxyProtocol && { proxyProtocol: { mode: "Required", ...(balancers && { from: balancers }) } }),
    },
    http: { http10: { enabled: true }, ...(config["enable-underscores-in-headers"] && { underscoreHeaders: "Keep" }) },
    ...(Object.keys(tls).length > 0 && { tls }),
    ...(Object.keys(timeouts).length > 0 && { timeouts }),
  };
}
