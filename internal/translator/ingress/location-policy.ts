// Works out the TrafficPolicy settings for one path of an Ingress, from its annotations and from what holds for its host.
// The result has only what differs from the controller's defaults (policy/defaults.ts).
import { isDeepStrictEqual } from "node:util";
import { pickBy } from "es-toolkit";
import { ACME_PREFIX } from "../../ir/http.ts";
import { trimSlash } from "../route/http/matches.ts";
import type { IngressContext } from "./context.ts";
import { type PolicySpec, withoutUndefined } from "./drafts.ts";
import { basicAuth, CERTIFICATE_HEADERS, clientCertificate, ipList, rateLimits } from "./policy/access.ts";
import { affinity, errorPages, fallback, protocolAndTls } from "./policy/backends.ts";
import { forwardAuth } from "./policy/external-auth.ts";
import { headerChanges } from "./policy/headers.ts";
import { cors, customHeaders } from "./policy/responses.ts";
import { tuning, UNDOING } from "./policy/tuning.ts";
import { type Location, rewrites, type Server } from "./servers.ts";
import type { HeaderTemplate, Snippet } from "./snippets/meaning.ts";
import { type KnownVariables, toTemplate } from "./variables.ts";

/** One path, with all that its settings depend on. */
export interface LocationInputs {
  readonly context: IngressContext;
  readonly server: Server;
  readonly location: Location;
  readonly known: KnownVariables;
  /** The Ingress's configuration-snippet, and the host's server-snippet. */
  readonly snippets: { readonly own: Snippet; readonly ofServer: Snippet };
}

/** Whether the path begins with one of these. By default, ingress-nginx exempts the paths of ACME challenges. */
function isUnder({ path }: Location, prefixes: readonly string[] = [trimSlash(ACME_PREFIX)]): boolean {
  return prefixes.some((prefix) => path.startsWith(prefix));
}

/** The settings for every response, even one that the proxy gives before any access rule. */
export function responseSettings({ context, snippets: { own, ofServer } }: LocationInputs): PolicySpec {
  // A location has the server's add_header directives only if it has none of its own.
  const adding = own.addedHeaders.length + own.successHeaders.length > 0 ? own : ofServer;
  return withoutUndefined({
    cors: cors(context),
    responseHeaders: headerChanges(
      [...ofServer.responseHeaders, ...own.responseHeaders, ...customHeaders(context)],
      adding.addedHeaders,
    ),
    successHeaders: adding.successHeaders.length > 0 ? adding.successHeaders : undefined,
  });
}

/** The client certificate that the whole host asks for. A certificate authority has none to show. */
export function hostAccess({ context, server, location }: LocationInputs): PolicySpec {
  const rule =
    server.clientCertificate && !isUnder(location) ? clientCertificate(context, server.clientCertificate) : undefined;
  return rule ? { clientCertificate: rule } : {};
}

/** The headers that describe a client's certificate, and that this path does not set. No client may send them instead. */
function unverifiedHeaders({ server: { clientCertificate: ofHost }, location }: LocationInputs): string[] {
  if (!ofHost) return [];
  if (isUnder(location)) return Object.values(CERTIFICATE_HEADERS);
  return ofHost.values["auth-tls-pass-certificate-to-upstream"] ? [] : [CERTIFICATE_HEADERS.certificate];
}

/** The settings that decide whether a request gets as far as the backend, and what an error looks like. */
export function admissionSettings(inputs: LocationInputs): PolicySpec {
  const { context, server, location, known } = inputs;
  const needsAuth = !isUnder(location, context.controller.config["no-auth-locations"]);
  const alternatives = withoutUndefined({
    ip: ipList(context),
    basicAuth: needsAuth ? basicAuth(context) : undefined,
    forwardAuth: needsAuth ? forwardAuth(context, server.hostname, known) : undefined,
  });
  return withoutUndefined({
    ...alternatives,
    satisfy: context.values.satisfy === "any" && Object.keys(alternatives).length > 1 ? "Any" : undefined,
    rateLimits: rateLimits(context),
    httpsRedirect: httpsRedirect(inputs),
    errorPages: errorPages(context, known),
  });
}

type HttpsRedirect = NonNullable<PolicySpec["httpsRedirect"]>;

function httpsRedirect({
  context: { values, controller },
  server,
  location,
}: LocationInputs): HttpsRedirect | undefined {
  const { "http-redirect-code": code = "308", "no-tls-redirect-locations": exempt } = controller.config;
  const isWanted = values["force-ssl-redirect"] || (server.hasTls && values["ssl-redirect"] !== false);
  if (!isWanted || isUnder(location, exempt)) return undefined;
  return withoutUndefined({
    statusCode: code === "308" ? undefined : (Number(code) as HttpsRedirect["statusCode"]),
    dropTrailingSlash: !values["preserve-trailing-slash"] || undefined,
    // A challenge has a path of its own, which is exempt. Only a wider path can take one.
    acmeChallenges: ACME_PREFIX.startsWith(location.path) || server.usesPatterns ? "Redirect" : undefined,
  });
}

/** Whether the proxy itself sends requests to the backend of `ssl-passthrough`, because they are neither redirected nor passed through. */
function reachesPassthroughBackend(inputs: LocationInputs): boolean {
  const { values, controller } = inputs.context;
  if (!values["ssl-passthrough"] || inputs.location.path !== "/" || !inputs.location.backend) return false;
  return controller.spec.sslPassthrough === false || !httpsRedirect(inputs);
}

/** The settings for a request on its way to the backend. */
export function backendSettings(inputs: LocationInputs): PolicySpec {
  const { context, location, known, snippets } = inputs;
  const { values, controller, findings } = context;
  const overridden = pickBy(UNDOING, (_, field) => field in controller.defaults);
  const tuned: PolicySpec = { ...overridden, ...tuning(values, controller.config, findings) };
  const loadBalancing = affinity(context, location.path);
  const differing = pickBy(
    { ...tuned, ...(loadBalancing && { loadBalancing }) },
    (value, field) => !isDeepStrictEqual(value, controller.defaults[field]),
  );

  function templateOf(name: "upstream-vhost" | "x-forwarded-prefix"): string | undefined {
    const converted = toTemplate(values[name] ?? "", "envoy", known);
    if ("template" in converted) return converted.template || undefined;
    findings.close(name, `has ${converted.unknown}, a variable that Postern lacks.`);
    return undefined;
  }

  const prefix = rewrites(values, location.path) ? templateOf("x-forwarded-prefix") : undefined;
  const isHost = ({ name }: HeaderTemplate): boolean => name.toLowerCase() === "host";
  const ofSnippet = [...snippets.ofServer.inputHeaders, ...snippets.own.inputHeaders, ...snippets.own.requestHeaders];
  const headers = [
    ...unverifiedHeaders(inputs).map((name) => ({ name, template: "" })),
    ...(prefix ? [{ name: "X-Forwarded-Prefix", template: prefix }] : []),
    ...ofSnippet.filter((header) => !isHost(header)),
  ];
  return withoutUndefined({
    ...differing,
    ...protocolAndTls(context, reachesPassthroughBackend(inputs)),
    backendHost: ofSnippet.findLast(isHost)?.template || templateOf("upstream-vhost"),
    requestHeaders: headerChanges(headers),
    fallback: location.isUnmatched ? undefined : fallback(context, known),
  });
}
