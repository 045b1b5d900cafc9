// Translates `auth-url` and the annotations that go with it to a TrafficPolicy's `forwardAuth`.
import { uniqBy } from "es-toolkit";
import { keyOf } from "../../../object/ref.ts";
import type { AnnotationName, AnnotationValues } from "../annotations/table.ts";
import { type IngressContext, namedObject, serviceInDns, serviceRef } from "../context.ts";
import { type PolicySpec, withoutUndefined } from "../drafts.ts";
import { type HeaderTemplate, readSnippet } from "../snippets/meaning.ts";
import { type KnownVariables, toTemplate } from "../variables.ts";
import { headersIn } from "./headers.ts";

type ForwardAuth = NonNullable<PolicySpec["forwardAuth"]>;

/** `hostname` is that of the path, for a URL with `$host`. */
export function forwardAuth(context: IngressContext, hostname: string, known: KnownVariables): ForwardAuth | undefined {
  const { ingress, controller, findings } = context;
  // An Ingress has either its own auth server or the ConfigMap's, with none of the other's settings.
  const hasOwn = !!ingress.values["auth-url"];
  const values = hasOwn ? ingress.values : controller.annotations;
  const written = values["auth-url"];
  if (!written || (!hasOwn && ingress.values["enable-global-auth"] === false)) return undefined;

  function template(name: AnnotationName, text: string | undefined): string | undefined {
    const converted = text === undefined ? undefined : toTemplate(text, "script", known);
    if (!converted || "template" in converted) return converted?.template;
    findings.close(name, `has ${converted.unknown}, a variable that Postern lacks.`);
    return undefined;
  }

  const url = template("auth-url", written);
  const server = url && serverOf(context, url, hostname);
  if (!server) return undefined;
  const returnTo = {
    name: "X-Auth-Request-Redirect",
    template: template("auth-request-redirect", values["auth-request-redirect"]) ?? "{URI}",
  };
  const headers = [returnTo, ...extraHeaders(context, values, known)];
  return withoutUndefined({
    url,
    ...server,
    method: values["auth-method"],
    strict: true,
    headers: uniqBy(headers.toReversed(), ({ name }) => name.toLowerCase()).reverse(),
    identityHeaders: values["auth-response-headers"],
    signInLocation: template("auth-signin", signInUrl(values)),
  });
}

/**
 * Finds the Service behind the URL. It may be named by its name in the cluster's DNS, or by a host that this Gateway serves,
 * in which case the proxy asks it directly. An empty result leaves the URL's host to DNS.
 */
function serverOf(
  context: IngressContext,
  url: string,
  hostname: string,
): Pick<ForwardAuth, "backendRef" | "unverifiedTLS"> | undefined {
  const [, scheme, host = "", port, path = "", rest = ""] =
    /^(.*?):\/\/(\{Host(?:name)?\}|[^/?:{]*)(?::(\d+))?([^?{]*)(.*)/.exec(url) ?? [];
  const isHttps = scheme === "https";
  const inDns = serviceInDns(context, host);
  if (inDns) {
    const backendRef = serviceRef(context, inDns, Number(port ?? (isHttps ? 443 : 80)));
    // ingress-nginx does not verify an auth server's certificate.
    return { backendRef, ...(isHttps && { unverifiedTLS: true }) };
  }

  const isOwnHost = host.startsWith("{");
  // If a variable gives some of the host or all of the path, there is no telling which Service a request would reach.
  const isKnown = !!host && !port && /^(\/|$)/.test(path) && (!rest.startsWith("{") || path.length > 1);
  const behindGateway = isKnown
    ? context.serviceBehind(isOwnHost ? hostname : host.toLowerCase(), path || "/")
    : undefined;
  const backendRef = behindGateway && serviceRef(context, behindGateway, behindGateway.port);
  if (backendRef) return { backendRef };
  if (!isOwnHost) return {};
  context.findings.close(
    "auth-url",
    "leads to this host, which has no open path for it. Give the auth server's Service by its name in the cluster.",
  );
  return undefined;
}

/** Adds the URL that the client wanted, unless the annotation has that parameter already. */
function signInUrl({
  "auth-signin": url,
  "auth-signin-redirect-param": parameter = "rd",
}: AnnotationValues): string | undefined {
  if (!url) return undefined;
  const [, query] = url.split(/\?(.*)/);
  if (new URLSearchParams(query).get(parameter)) return url;
  return `${url}${query ? "&" : "?"}${parameter}=$scheme://$http_host$escaped_request_uri`;
}

function extraHeaders(context: IngressContext, values: AnnotationValues, known: KnownVariables): HeaderTemplate[] {
  const { table, read, findings } = context;
  const configMap =
    values["auth-proxy-set-headers"] &&
    namedObject(context, "auth-proxy-set-headers", values["auth-proxy-set-headers"]);
  const ofConfigMap = configMap ? headersIn(read.get(table.configMapData, keyOf(configMap)), "script", known) : [];
  if (typeof ofConfigMap === "string") findings.close("auth-proxy-set-headers", ofConfigMap);

  const snippet = readSnippet(values["auth-snippet"] ?? "", known, "script");
  const fault =
    snippet.respond || snippet.locations.length > 0 ? "answers in place of the auth server." : snippet.fault;
  if (fault) findings.close("auth-snippet", fault);
  return [...(typeof ofConfigMap === "string" ? [] : ofConfigMap), ...snippet.inputHeaders, ...snippet.requestHeaders];
}
