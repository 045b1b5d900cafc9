// Every annotation that ingress-nginx documents, without its prefix. definition.ts says what an entry holds.
import { differs, noEffect, notServed, served } from "./definition.ts";
import * as is from "./parsers.ts";

const GUARD = { guards: true };
const unlessFalse = (text: string): boolean => is.boolean.parse(text) !== false;

const STREAMS = "Envoy streams bodies, and holds up to 256 KiB of a response's headers.";
const POOLS = "Envoy keeps its connections to an auth server open by itself.";
const NO_WAF = "Postern has no ModSecurity. Put a web application firewall in front, or waive it.";
const NO_FASTCGI = "Envoy does not speak FastCGI. Put an HTTP server beside the application.";
const NO_SHAPING = "Responses are sent at full speed.";
const NO_SUBSETS = "Each value of upstream-hash-by goes to one endpoint.";
const NO_TRACING = "Tracing is set for a whole Gateway, by an XTelemetryPolicy.";
const NO_AUTH_CACHE = "The auth server is asked about every request.";
const SNIPPETS =
  "It is never run. Directives that set headers, return, redirect or deny are understood, and any other closes the Ingress's paths.";

const ROUTING = {
  "use-regex": differs(
    is.boolean,
    "route",
    "Patterns are RE2, plus a negative lookahead of plain text before a final `.*`. Other PCRE features close their path. Of two patterns of one length, the older Ingress's wins.",
    { isNoted: () => false },
  ),
  "rewrite-target": served(is.matching("a path or a URL", /^[/$h][ -~]*$/), "rewrite", GUARD),
  "x-forwarded-prefix": served(is.oneLine, "requestHeaders"),
  "app-root": served(is.matching("a path", /^\/[!-~]*$/), "respond"),
  "server-alias": served(is.listOf(is.hostname), "route"),
  "from-to-www-redirect": served(is.boolean, "respond"),
  "permanent-redirect": served(
    is.matching("a URL or a path", /^((https?|\$scheme):\/\/[!-~]|\/)[!-~]*$/),
    "respond",
    GUARD,
  ),
  "permanent-redirect-code": served(is.statusBetween(300, 308), "respond"),
  "temporal-redirect": served(is.url, "respond", GUARD),
  "temporal-redirect-code": served(is.statusBetween(300, 307), "respond"),
  "relative-redirects": noEffect("Redirects have whole URLs, which lead to the same place."),
  "ssl-redirect": served(is.boolean, "httpsRedirect", { configKey: "ssl-redirect" }),
  "force-ssl-redirect": served(is.boolean, "httpsRedirect", { configKey: "force-ssl-redirect" }),
  "preserve-trailing-slash": served(is.boolean, "httpsRedirect", { configKey: "preserve-trailing-slash" }),
  "use-port-in-redirects": noEffect("A redirect to HTTPS has the HTTPS listener's port, unless that is 443."),
  "ssl-passthrough": served(is.boolean, "route", GUARD),
  canary: served(is.boolean, "route"),
  "canary-by-header": served(is.headerName, "route"),
  "canary-by-header-value": served(is.oneLine, "route"),
  "canary-by-header-pattern": served(is.oneLine, "route"),
  "canary-by-cookie": served(is.cookieName, "route"),
  "canary-weight": served(is.count, "route"),
  "canary-weight-total": served(is.count, "route"),
  "mirror-target": differs(
    is.url,
    "route",
    "It must be a Service's URL, over plain HTTP and with the path $request_uri.",
    { isNoted: () => false },
  ),
  "mirror-host": differs(is.anyText, "route", "The copy has the request's own Host."),
  "mirror-request-body": differs(is.oneOf("on", "off"), "route", "The copy always has the body.", {
    isNoted: (value) => value === "off",
  }),
  "default-backend": served(is.matching("a Service's name", /^[a-z][a-z0-9-]{0,62}$/), "fallback"),
  "custom-http-errors": served(is.listOf(is.statusBetween(400, 599)), "errorPages", {
    configKey: "custom-http-errors",
  }),
  "disable-proxy-intercept-errors": differs(
    is.boolean,
    "errorPages",
    "It also turns off the pages for the proxy's own errors.",
    {
      configKey: "disable-proxy-intercept-errors",
      isNoted: Boolean,
    },
  ),
  "configuration-snippet": differs(is.anyText, "route", SNIPPETS, { ...GUARD, isNoted: () => false }),
  "server-snippet": differs(is.anyText, "route", `${SNIPPETS} It holds for every Ingress on its hosts.`, {
    ...GUARD,
    isNoted: () => false,
  }),
  "stream-snippet": notServed("Use a TCPRoute or a UDPRoute."),
};

const ACCESS = {
  "allowlist-source-range": served(is.addressRanges, "ip", GUARD),
  "whitelist-source-range": served(is.addressRanges, "ip", { ...GUARD, configKey: "whitelist-source-range" }),
  "denylist-source-range": served(is.addressRanges, "ip", { ...GUARD, configKey: "denylist-source-range" }),
  satisfy: served(is.oneOf("any", "all"), "satisfy"),
  "auth-type": differs(is.oneOf("basic"), "basicAuth", "Digest authentication closes the paths.", {
    ...GUARD,
    isNoted: () => false,
  }),
  "auth-secret": served(is.objectName, "basicAuth", GUARD),
  "auth-secret-type": served(is.oneOf("auth-file", "auth-map"), "basicAuth", GUARD),
  "auth-realm": served(is.matching("ASCII text with no double quote", /^[ !#-~]{0,256}$/), "basicAuth"),
  "auth-url": served(is.url, "forwardAuth", { ...GUARD, configKey: "global-auth-url" }),
  "auth-method": served(is.oneOf("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"), "forwardAuth", {
    configKey: "global-auth-method",
  }),
  "auth-signin": served(is.url, "forwardAuth", { configKey: "global-auth-signin" }),
  "auth-signin-redirect-param": served(is.matching("a parameter's name", /^[\w.-]+$/), "forwardAuth", {
    configKey: "global-auth-signin-redirect-param",
  }),
  "auth-response-headers": served(is.listOf(is.headerName), "forwardAuth", {
    ...GUARD,
    configKey: "global-auth-response-headers",
  }),
  "auth-request-redirect": served(is.oneLine, "forwardAuth", { configKey: "global-auth-request-redirect" }),
  "auth-proxy-set-headers": served(is.objectName, "forwardAuth", GUARD),
  "auth-snippet": differs(
    is.anyText,
    "forwardAuth",
    "It is never run. proxy_set_header is understood, and any other directive closes the paths.",
    {
      ...GUARD,
      configKey: "global-auth-snippet",
      isNoted: () => false,
    },
  ),
  "auth-always-set-cookie": differs(
    is.boolean,
    "forwardAuth",
    "The auth server's cookies come with every response to a request that it allows, and with no 401 or 403.",
  ),
  "auth-cache-key": differs(is.anyText, "forwardAuth", NO_AUTH_CACHE, { configKey: "global-auth-cache-key" }),
  "auth-cache-duration": differs(is.anyText, "forwardAuth", NO_AUTH_CACHE, { configKey: "global-auth-cache-duration" }),
  "auth-keepalive": noEffect(POOLS),
  "auth-keepalive-requests": noEffect(POOLS),
  "auth-keepalive-share-vars": noEffect(POOLS),
  "auth-keepalive-timeout": noEffect(POOLS),
  "enable-global-auth": served(is.boolean, "forwardAuth"),
  "auth-tls-secret": differs(
    is.objectName,
    "clientCertificate",
    "Plain HTTP is refused if it is not redirected. A Secret with a ca.crl closes the paths, since revocation is not checked.",
    { ...GUARD, isNoted: () => false },
  ),
  "auth-tls-verify-client": differs(
    is.oneOf("on", "off", "optional", "optional_no_ca"),
    "clientCertificate",
    "optional_no_ca is served as optional, so an invalid certificate gets 400.",
    {
      isNoted: (value) => value === "optional_no_ca",
    },
  ),
  "auth-tls-verify-depth": differs(is.count, "clientCertificate", "A chain of any length up to the CA is accepted."),
  "auth-tls-error-page": served(is.matching("an http or https URL", /^https?:\/\/[!-#%-~]+$/), "clientCertificate"),
  "auth-tls-match-cn": served(is.oneLine, "clientCertificate", GUARD),
  "auth-tls-pass-certificate-to-upstream": served(is.boolean, "clientCertificate"),
  "limit-rps": served(is.count, "rateLimits"),
  "limit-rpm": served(is.count, "rateLimits"),
  "limit-burst-multiplier": served(is.count, "rateLimits"),
  "limit-allowlist": served(is.addressRanges, "rateLimits"),
  "limit-whitelist": served(is.addressRanges, "rateLimits"),
  "limit-connections": notServed(
    "A client's open requests are not counted. Use limit-rps, or connectionLimits in a TrafficPolicy.",
  ),
  "limit-rate": notServed(NO_SHAPING, { configKey: "limit-rate" }),
  "limit-rate-after": notServed(NO_SHAPING, { configKey: "limit-rate-after" }),
  "enable-modsecurity": notServed(NO_WAF, { ...GUARD, configKey: "enable-modsecurity", isNoted: unlessFalse }),
  "enable-owasp-core-rules": notServed(NO_WAF, { ...GUARD, isNoted: unlessFalse }),
  "modsecurity-snippet": notServed(NO_WAF, GUARD),
  "modsecurity-transaction-id": noEffect("Only ModSecurity's log has it."),
};

const HEADERS = {
  "enable-cors": served(is.boolean, "cors"),
  "cors-allow-origin": served(is.listOf(is.anyText), "cors"),
  "cors-allow-methods": served(is.matching("methods, with commas between them", /^[A-Za-z][A-Za-z, ]*$/), "cors"),
  "cors-allow-headers": served(is.matching("headers' names, with commas between them", /^[\w, -]+$/), "cors"),
  "cors-expose-headers": served(is.matching("headers' names or *, with commas between them", /^[\w*, -]+$/), "cors"),
  "cors-allow-credentials": served(is.boolean, "cors"),
  "cors-max-age": served(is.count, "cors"),
  "custom-headers": served(is.objectName, "responseHeaders", GUARD),
  "upstream-vhost": served(is.matching("a host", /^[\w$.:{}-]+$/), "backendHost", GUARD),
  "connection-proxy-header": noEffect("Envoy keeps its connections to backends open by itself."),
  "proxy-redirect-from": served(is.matching("off, default or the start of a URL", /^[^~\s$]\S*$/), "responseRewrites", {
    configKey: "proxy-redirect-from",
  }),
  "proxy-redirect-to": served(is.oneLine, "responseRewrites", { configKey: "proxy-redirect-to" }),
  "proxy-cookie-domain": served(is.matching("off, or two domains", /^(off|[\w.-]+ +\S+)$/), "responseRewrites", {
    configKey: "proxy-cookie-domain",
  }),
  "proxy-cookie-path": served(is.matching("off, or two paths", /^(off|\/\S* +\S.*)$/), "responseRewrites", {
    configKey: "proxy-cookie-path",
  }),
  "http2-push-preload": noEffect("Browsers no longer take HTTP/2 pushes."),
};

const BACKENDS = {
  "backend-protocol": differs(
    is.oneOf("HTTP", "HTTPS", "AUTO_HTTP", "GRPC", "GRPCS"),
    "backendProtocol",
    "AUTO_HTTP is served as HTTP. FCGI and AJP close the paths.",
    { ...GUARD, isNoted: (value) => value === "AUTO_HTTP" },
  ),
  "service-upstream": served(is.boolean, "useClusterIP", { configKey: "service-upstream" }),
  "load-balance": differs(
    is.oneOf("round_robin", "ewma"),
    "loadBalancing",
    "ewma picks the endpoint with fewer open requests.",
    {
      configKey: "load-balance",
      isNoted: (value) => value === "ewma",
    },
  ),
  "upstream-hash-by": differs(
    is.oneLine,
    "loadBalancing",
    "Only one variable is hashed, and a value may move to another endpoint once.",
    { configKey: "upstream-hash-by" },
  ),
  "upstream-hash-by-subset": notServed(NO_SUBSETS, { isNoted: unlessFalse }),
  "upstream-hash-by-subset-size": notServed(NO_SUBSETS),
  affinity: differs(
    is.oneOf("cookie"),
    "loadBalancing",
    "The cookies that ingress-nginx set are not understood, so each client is given an endpoint anew, once.",
  ),
  "affinity-mode": differs(
    is.oneOf("balanced", "persistent"),
    "loadBalancing",
    "Clients stay on their endpoint when others are added, as with persistent.",
    {
      isNoted: (value) => value === "balanced",
    },
  ),
  "affinity-canary-behavior": differs(
    is.oneOf("sticky", "legacy"),
    "loadBalancing",
    "Clients always stay on their side of a canary.",
    {
      isNoted: (value) => value === "legacy",
    },
  ),
  "session-cookie-name": served(is.cookieName, "loadBalancing"),
  "session-cookie-path": served(is.matching("a path", /^\/[!-:<-~]*$/), "loadBalancing"),
  "session-cookie-domain": served(is.matching("a domain", /^[\w.-]{1,253}$/), "loadBalancing"),
  "session-cookie-samesite": served(is.oneOf("None", "Lax", "Strict"), "loadBalancing"),
  "session-cookie-secure": served(is.boolean, "loadBalancing"),
  "session-cookie-max-age": served(is.count, "loadBalancing"),
  "session-cookie-expires": served(is.count, "loadBalancing"),
  "session-cookie-conditional-samesite-none": differs(
    is.boolean,
    "loadBalancing",
    "Browsers from before 2020 get SameSite=None too.",
    { isNoted: Boolean },
  ),
  "session-cookie-change-on-failure": differs(
    is.boolean,
    "loadBalancing",
    "A client moves only once its endpoint is no longer ready.",
    { isNoted: Boolean },
  ),
  "proxy-body-size": served(is.size, "maxRequestSize", { configKey: "proxy-body-size" }),
  "proxy-connect-timeout": served(is.count, "timeouts", { configKey: "proxy-connect-timeout" }),
  "proxy-read-timeout": served(is.count, "timeouts", { configKey: "proxy-read-timeout" }),
  "proxy-send-timeout": noEffect("proxy-read-timeout limits a pause in either direction."),
  "proxy-next-upstream": differs(
    is.listOf(is.matching("a condition", /^(error|timeout|invalid_header|non_idempotent|off|http_[45]\d\d)$/)),
    "retry",
    "A request that times out after it was sent is not tried again.",
    {
      configKey: "proxy-next-upstream",
      isNoted: (conditions) => conditions.includes("timeout"),
    },
  ),
  "proxy-next-upstream-tries": served(is.count, "retry", { configKey: "proxy-next-upstream-tries" }),
  "proxy-next-upstream-timeout": differs(is.count, "retry", "Only the number of tries is limited.", {
    isNoted: Boolean,
  }),
  "proxy-http-version": differs(is.oneOf("1.0", "1.1"), "backendProtocol", "Backends always get HTTP/1.1.", {
    isNoted: (value) => value === "1.0",
  }),
  "proxy-ssl-secret": served(is.objectName, "backendTLS", GUARD),
  "proxy-ssl-verify": served(is.oneOf("on", "off"), "backendTLS", GUARD),
  "proxy-ssl-name": served(is.matching("a hostname", /^[\w.-]{1,253}$/), "backendTLS", GUARD),
  "proxy-ssl-server-name": differs(is.oneOf("on", "off"), "backendTLS", "proxy-ssl-name is always sent in SNI.", {
    isNoted: (value) => value === "off",
  }),
  "proxy-ssl-verify-depth": differs(is.count, "backendTLS", "A chain of any length up to the CA is accepted."),
  "proxy-ssl-ciphers": notServed("Backends are offered Envoy's ciphers."),
  "proxy-ssl-protocols": notServed("Backends are offered TLS 1.2 and 1.3."),
  "fastcgi-index": notServed(NO_FASTCGI),
  "fastcgi-params-configmap": notServed(NO_FASTCGI),
};

const NGINX_ITSELF = {
  "client-body-buffer-size": noEffect(STREAMS),
  "proxy-buffer-size": noEffect(STREAMS),
  "proxy-buffering": noEffect(STREAMS),
  "proxy-buffers-number": noEffect(STREAMS),
  "proxy-busy-buffers-size": noEffect(STREAMS),
  "proxy-max-temp-file-size": noEffect(STREAMS),
  "proxy-request-buffering": noEffect(STREAMS),
  "ssl-ciphers": notServed("Ciphers are set for a whole Gateway, in a ProxyConfig's tls."),
  "ssl-prefer-server-ciphers": noEffect("Envoy always prefers its own order."),
  "enable-access-log": notServed("The access log is set for a whole Gateway, in a ProxyConfig's accessLog."),
  "enable-rewrite-log": noEffect("`postern explain` shows what a rewrite does."),
  "enable-opentelemetry": notServed(NO_TRACING, { isNoted: unlessFalse }),
  "opentelemetry-operation-name": noEffect(NO_TRACING),
  "opentelemetry-trust-incoming-span": noEffect(NO_TRACING),
};

/** The annotations under the headings of the reference page. */
export const ANNOTATION_GROUPS = {
  Routing: ROUTING,
  Access: ACCESS,
  "Headers and cookies": HEADERS,
  Backends: BACKENDS,
  "nginx itself": NGINX_ITSELF,
};

export const ANNOTATIONS = { ...ROUTING, ...ACCESS, ...HEADERS, ...BACKENDS, ...NGINX_ITSELF };

export type AnnotationName = keyof typeof ANNOTATIONS;

/** The values of the annotations that are set and valid. */
export type AnnotationValues = {
  readonly [Name in AnnotationName]?: NonNullable<ReturnType<(typeof ANNOTATIONS)[Name]["parser"]["parse"]>>;
};
