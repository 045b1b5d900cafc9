// Translates the annotations that the controller's ConfigMap can give defaults for, and that say how backends are used: the
// body size, timeouts, retries, load balancing, and the rewriting of responses.
import type { AnnotationName, AnnotationValues } from "../annotations/table.ts";
import type { ConfigValues } from "../config-map.ts";
import { asDuration, type PolicySpec, withoutUndefined } from "../drafts.ts";
import type { Findings } from "../findings.ts";
import { toTemplate } from "../variables.ts";

/** For each setting that `tuning` may leave out, the value that undoes a default from the ConfigMap. */
export const UNDOING: PolicySpec = { retry: { attempts: 2 }, responseRewrites: {}, useClusterIP: false };

export function tuning(values: AnnotationValues, config: ConfigValues, findings: Findings): PolicySpec {
  const keepAlive = config["upstream-keepalive-timeout"];
  return withoutUndefined({
    maxRequestSize: asQuantity(values["proxy-body-size"] ?? 2 ** 20),
    timeouts: withoutUndefined({
      connect: asDuration(Math.min(values["proxy-connect-timeout"] || 5, 86_400)),
      idle: asDuration(values["proxy-read-timeout"] ?? 60),
      keepAlive: keepAlive ? asDuration(keepAlive) : undefined,
    }),
    retry: retry(values, config),
    loadBalancing: loadBalancing(values, findings),
    useClusterIP: values["service-upstream"] || undefined,
    responseRewrites: responseRewrites(values, findings),
  });
}

function asQuantity(bytes: number): number | string {
  const unit = (["Gi", "Mi", "Ki"] as const)
    .map((name, index) => ({ name, bytes: 1024 ** (3 - index) }))
    .find((each) => bytes > 0 && bytes % each.bytes === 0);
  return unit ? `${bytes / unit.bytes}${unit.name}` : bytes;
}

/** Undefined for ingress-nginx's defaults, since Postern's own also try three times to reach a backend. */
function retry(values: AnnotationValues, config: ConfigValues): PolicySpec["retry"] {
  const { "proxy-next-upstream": conditions, "proxy-next-upstream-tries": tries = 3 } = values;
  if (conditions?.includes("off")) return { attempts: 0 };
  const anyMethod = conditions?.includes("non_idempotent") || config["retry-non-idempotent"] || undefined;
  if (!conditions && !anyMethod && tries === 3) return undefined;
  const codes = (conditions ?? []).filter((name) => name.startsWith("http_")).map((name) => Number(name.slice(-3)));
  const onReset = (conditions?.includes("error") ?? true) || undefined;
  // To nginx, 0 tries means one for each endpoint.
  const attempts = Math.min(tries || 10, 100) - 1;
  return withoutUndefined({ attempts, codes: codes.length > 0 ? codes : undefined, onReset, anyMethod });
}

function loadBalancing(values: AnnotationValues, findings: Findings): PolicySpec["loadBalancing"] {
  const hashBy = values["upstream-hash-by"];
  const consistentHash = hashBy && hashKey(hashBy);
  if (consistentHash) return { consistentHash };
  if (hashBy)
    findings.ignore(
      "upstream-hash-by",
      "has no variable that Postern can hash. Use the URI, the address, a header, a cookie or an argument.",
    );
  return { algorithm: values["load-balance"] === "ewma" ? "LeastRequest" : "RoundRobin" };
}

function hashKey(text: string): NonNullable<PolicySpec["loadBalancing"]>["consistentHash"] {
  const [, kind, name = ""] = /\$\{?(http|cookie|arg)_(\w+)/.exec(text) ?? [];
  if (kind === "http") return { header: name.replaceAll("_", "-") };
  if (kind) return kind === "cookie" ? { cookie: name } : { queryParam: name };
  if (/\$\{?(request_)?uri\b/.test(text)) return { uri: true };
  if (/\$\{?(binary_)?remote_addr\b/.test(text)) return {};
  return /\$\{?host\b/.test(text) ? { header: "Host" } : undefined;
}

function responseRewrites(values: AnnotationValues, findings: Findings): PolicySpec["responseRewrites"] {
  function replacement(name: AnnotationName, pair: string | undefined): { from: string; to: string }[] | undefined {
    const [, from, to] = /^(\S+) +"?(.+?)"?$/.exec(pair ?? "") ?? [];
    if (!from || !to || from === "off" || from === "default" || to === "off") return undefined;
    const converted = toTemplate(to, "script");
    if ("template" in converted) return [{ from, to: converted.template }];
    findings.ignore(name, `has ${converted.unknown}, a variable that Postern lacks. It is ignored.`);
    return undefined;
  }

  const rewrites = withoutUndefined({
    location: replacement(
      "proxy-redirect-to",
      `${values["proxy-redirect-from"] ?? "off"} ${values["proxy-redirect-to"] ?? "off"}`,
    ),
    cookieDomain: replacement("proxy-cookie-domain", values["proxy-cookie-domain"]),
    cookiePath: replacement("proxy-cookie-path", values["proxy-cookie-path"]),
  });
  return Object.keys(rewrites).length > 0 ? rewrites : undefined;
}
