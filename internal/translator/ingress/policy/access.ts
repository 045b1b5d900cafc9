// Translates the annotations that decide who gets in: IP lists, rate limits, passwords and client certificates.
// external-auth.ts has the auth server.
import { keyOf, type NamespacedName } from "../../../object/ref.ts";
import type { AnnotationValues } from "../annotations/table.ts";
import { type IngressContext, localRef, namedObject } from "../context.ts";
import { type PolicySpec, withoutUndefined } from "../drafts.ts";

export function ipList({ values, controller }: IngressContext): PolicySpec["ip"] {
  const allow = values["allowlist-source-range"] ?? values["whitelist-source-range"];
  const deny = [...(controller.config["block-cidrs"] ?? []), ...(values["denylist-source-range"] ?? [])];
  return allow || deny.length > 0 ? withoutUndefined({ allow, deny: deny.length > 0 ? deny : undefined }) : undefined;
}

type RateLimit = NonNullable<PolicySpec["rateLimits"]>[number];

export function rateLimits({ values, controller }: IngressContext): PolicySpec["rateLimits"] {
  const multiplier = values["limit-burst-multiplier"] || 5;
  const exempt = values["limit-allowlist"] ?? values["limit-whitelist"];
  const statusCode = Number(controller.config["limit-req-status-code"] ?? 503) as RateLimit["statusCode"];
  const rates = [
    ["Second", values["limit-rps"]],
    ["Minute", values["limit-rpm"]],
  ] as const;
  const limits = rates.flatMap(([per, requests]) =>
    // nginx admits its burst on top of the first request.
    requests
      ? withoutUndefined({ requests, per, burst: Math.min(requests * multiplier + 1, 1e9), exempt, statusCode })
      : [],
  );
  return limits.length > 0 ? limits : undefined;
}

export function basicAuth(context: IngressContext): PolicySpec["basicAuth"] {
  const { values, findings } = context;
  const { "auth-type": type, "auth-secret": secretName, "auth-realm": realm = "" } = values;
  if (!type) {
    if (secretName)
      findings.close(
        "auth-secret",
        "has no effect without auth-type, so ingress-nginx asks for no password. Add auth-type: basic.",
      );
    return undefined;
  }
  if (!secretName) findings.close("auth-type", "needs an auth-secret.");
  const secret = secretName && namedObject(context, "auth-secret", secretName);
  if (!secret) return undefined;
  return {
    secretRef: localRef(context, secret),
    ...(values["auth-secret-type"] === "auth-map" && { userKeys: true }),
    realm,
  };
}

/** The `auth-tls-*` annotations of the Ingress that sets them for a host, which all the host's paths then have. */
export interface HostClientCertificate {
  readonly namespace: string;
  readonly values: AnnotationValues;
}

/** Whether an Ingress's annotations ask for client certificates. */
export function asksForCertificates(values: AnnotationValues): boolean {
  return !!values["auth-tls-secret"] && values["auth-tls-verify-client"] !== "off";
}

export const CERTIFICATE_HEADERS = {
  result: "ssl-client-verify",
  subject: "ssl-client-subject-dn",
  issuer: "ssl-client-issuer-dn",
  certificate: "ssl-client-cert",
};

export function clientCertificate(
  context: IngressContext,
  { namespace: owner, values }: HostClientCertificate,
): PolicySpec["clientCertificate"] {
  const { table, read, controller, findings } = context;
  const [name = "", namespace = owner] = (values["auth-tls-secret"] ?? "").split("/").reverse();
  const secret: NamespacedName = { namespace, name };
  if (namespace !== owner && !controller.config["allow-cross-namespace-resources"]) {
    findings.close(
      "auth-tls-secret",
      "names a Secret in another namespace. Copy it to that of the Ingress that names it.",
    );
    return undefined;
  }
  if (read.get(table.secrets, keyOf(secret))?.hasRevocations)
    findings.close(
      "auth-tls-secret",
      "names a Secret with a ca.crl, and Postern does not check whether a certificate is revoked.",
    );

  const certificate = values["auth-tls-pass-certificate-to-upstream"] ? CERTIFICATE_HEADERS.certificate : undefined;
  return withoutUndefined({
    caRef: { kind: "Secret", ...localRef(context, secret) },
    optional: values["auth-tls-verify-client"]?.startsWith("optional") || undefined,
    subjectPattern: values["auth-tls-match-cn"],
    errorURL: values["auth-tls-error-page"],
    headers: withoutUndefined({ ...CERTIFICATE_HEADERS, certificate }),
  });
}
