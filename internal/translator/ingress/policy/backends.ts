// Translates the annotations that say how a path's backend is reached and what stands in for it: its protocol and TLS, cookie
// affinity, mirrors, error pages and the default backend.
import type { HTTPRouteFilter } from "../../../../api/gateway/types.ts";
import { keyOf } from "../../../object/ref.ts";
import { type IngressContext, localRef, namedObject, serviceInDns, type ServiceRef, serviceRef } from "../context.ts";
import { asDuration, type PolicySpec, withoutUndefined } from "../drafts.ts";
import type { KnownVariables } from "../variables.ts";

/** `expectsTls` says that the backend speaks only TLS, whatever `backend-protocol` is. */
export function protocolAndTls(context: IngressContext, expectsTls: boolean): PolicySpec {
  const protocol = context.values["backend-protocol"];
  const usesTls = expectsTls || protocol === "HTTPS" || protocol === "GRPCS";
  const backendTLS = usesTls ? backendTls(context) : undefined;
  return withoutUndefined({
    backendProtocol: protocol?.startsWith("GRPC") ? "HTTP2" : undefined,
    backendTLS,
    unverifiedTLS: (usesTls && !backendTLS) || undefined,
  });
}

/** Without a Secret, ingress-nginx ignores the other proxy-ssl annotations. */
function backendTls(context: IngressContext): PolicySpec["backendTLS"] {
  const { values, table, read, findings } = context;
  const { "proxy-ssl-secret": secretName, "proxy-ssl-name": serverName } = values;
  const verifies = values["proxy-ssl-verify"] === "on";
  if (verifies && !(secretName && serverName))
    findings.close("proxy-ssl-verify", "needs a proxy-ssl-secret and a proxy-ssl-name to verify by.");
  const secret = secretName && namedObject(context, "proxy-ssl-secret", secretName);
  if (!secret) return undefined;
  const data = read.get(table.secrets, keyOf(secret));
  const hasOnlyCas = !!data && !data.privateKey;
  return withoutUndefined({
    serverName,
    caRef: verifies && serverName ? { kind: "Secret", ...localRef(context, secret) } : undefined,
    clientCertificateRef: hasOnlyCas ? undefined : localRef(context, secret),
  });
}

/** The cookie's Path is that of the Ingress's rule, unless an annotation gives one. */
export function affinity({ values }: IngressContext, path: string): PolicySpec["loadBalancing"] {
  if (!values.affinity) return undefined;
  const seconds = values["session-cookie-max-age"] ?? values["session-cookie-expires"];
  const cookiePath = values["session-cookie-path"] ?? (/^\/[\w./~-]*$/.test(path) ? path : "/");
  return {
    cookieAffinity: withoutUndefined({
      name: values["session-cookie-name"] ?? "INGRESSCOOKIE",
      path: cookiePath === "/" ? undefined : cookiePath,
      lifetime: seconds ? asDuration(seconds) : undefined,
      domain: values["session-cookie-domain"],
      sameSite: values["session-cookie-samesite"],
      secure: values["session-cookie-secure"] || undefined,
    }),
  };
}

export function mirrorFilter(context: IngressContext): HTTPRouteFilter | undefined {
  const target = context.values["mirror-target"];
  if (!target) return undefined;
  const [, host = "", port = "80"] = /^http:\/\/([^/:$]+)(?::(\d+))?\/?\$request_uri$/.exec(target) ?? [];
  const service = serviceInDns(context, host);
  const backendRef = service && serviceRef(context, service, Number(port));
  if (backendRef) return { type: "RequestMirror", requestMirror: { backendRef } };
  context.findings.ignore(
    "mirror-target",
    "is not of the form http://NAME.NAMESPACE.svc$request_uri, so no request is copied.",
  );
  return undefined;
}

/** The Service that `default-backend` names. ingress-nginx uses its first port. */
function ownDefaultBackend(context: IngressContext): ServiceRef | undefined {
  const name = context.values["default-backend"];
  return name ? serviceRef(context, { namespace: context.ingress.metadata.namespace, name }) : undefined;
}

/** The Service for requests that no path takes, if the operator has named one. */
export function controllerDefaultBackend(
  context: Pick<IngressContext, "controller" | "table" | "read" | "noteMissingService">,
): ServiceRef | undefined {
  const ref = context.controller.spec.defaultBackendRef;
  return ref && serviceRef(context, ref, ref.port);
}

/** The headers that tell a default backend whose request it has got. */
function describingHeaders(known: KnownVariables): { name: string; template: string }[] {
  const variables = {
    "X-Namespace": "namespace",
    "X-Ingress-Name": "ingress_name",
    "X-Service-Name": "service_name",
    "X-Service-Port": "service_port",
  };
  const named = Object.entries(variables).map(([name, variable]) => ({ name, template: known.get(variable) ?? "" }));
  return [{ name: "X-Format", template: "{Header:Accept}" }, ...named.filter(({ template }) => template)];
}

export function fallback(context: IngressContext, known: KnownVariables): PolicySpec["fallback"] {
  const backendRef = ownDefaultBackend(context);
  return backendRef && { backendRef, headers: [{ name: "X-Code", value: "503" }, ...describingHeaders(known)] };
}

export function errorPages(context: IngressContext, known: KnownVariables): PolicySpec["errorPages"] {
  const { "custom-http-errors": codes, "disable-proxy-intercept-errors": isDisabled } = context.values;
  if (!codes || isDisabled) return undefined;
  const backendRef = ownDefaultBackend(context) ?? controllerDefaultBackend(context);
  // ingress-nginx's own default backend answers everything with 404.
  if (!backendRef) return [{ codes, statusCode: 404, body: "404 Not Found\n", contentType: "text/plain" }];
  const ofRequest = [
    { name: "X-Original-URI", template: "{URI}" },
    { name: "X-Request-ID", template: "{RequestID}" },
  ];
  return [{ codes, backendRef, proxied: true, headers: [...ofRequest, ...describingHeaders(known)] }];
}
