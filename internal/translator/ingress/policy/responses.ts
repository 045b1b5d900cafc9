// Translates the annotations that add headers to responses: those for CORS, and `custom-headers`.
import { partition } from "es-toolkit";
import { keyOf } from "../../../object/ref.ts";
import { ORIGIN } from "../../policy/traffic/settings/responses.ts";
import { type IngressContext, namedObject } from "../context.ts";
import { type PolicySpec, withoutUndefined } from "../drafts.ts";
import { quoted } from "../findings.ts";
import type { HeaderTemplate } from "../snippets/meaning.ts";

/** What ingress-nginx sends unless an annotation says otherwise. */
const CORS_DEFAULTS = {
  methods: "GET, PUT, POST, DELETE, PATCH, OPTIONS",
  headers:
    "DNT,Keep-Alive,User-Agent,X-Requested-With,If-Modified-Since,Cache-Control,Content-Type,Range,Authorization",
  maxAgeSeconds: 1_728_000,
};

export function cors({ values, findings }: IngressContext): PolicySpec["cors"] {
  if (!values["enable-cors"]) return undefined;
  const listed = values["cors-allow-origin"] ?? ["*"];
  const [valid, [invalid]] = partition(listed, (origin) => origin === "*" || ORIGIN.test(origin));
  if (invalid)
    findings.ignore(
      "cors-allow-origin",
      `has ${quoted(invalid)}, which is not an origin such as https://example.com. That one is ignored.`,
    );
  if (valid.length === 0) return undefined;
  return withoutUndefined({
    allowOrigins: valid.includes("*") ? ["*"] : valid,
    allowMethods: values["cors-allow-methods"] ?? CORS_DEFAULTS.methods,
    allowHeaders: values["cors-allow-headers"] ?? CORS_DEFAULTS.headers,
    exposeHeaders: values["cors-expose-headers"],
    allowCredentials: values["cors-allow-credentials"] ?? true,
    maxAgeSeconds: values["cors-max-age"] ?? CORS_DEFAULTS.maxAgeSeconds,
  });
}

/** The operator lists the headers that an Ingress may set this way. Their values have no variables. */
export function customHeaders(context: IngressContext): HeaderTemplate[] {
  const { values, table, read, controller, findings } = context;
  const configMap = values["custom-headers"] && namedObject(context, "custom-headers", values["custom-headers"]);
  if (!configMap) return [];
  const data = read.get(table.configMapData, keyOf(configMap));
  if (!data) findings.close("custom-headers", `names ConfigMap ${keyOf(configMap)}, which does not exist.`);
  const allowed = controller.config["global-allowed-response-headers"] ?? [];
  const [permitted, [barred]] = partition(
    Object.entries(data ?? {}),
    ([name]) => !controller.spec.configMapRef || allowed.includes(name),
  );
  if (barred)
    findings.close(
      "custom-headers",
      `sets ${barred[0]}, which global-allowed-response-headers in the controller's ConfigMap does not list.`,
    );
  return permitted.map(([name, value]) => ({ name, template: value.trim().replaceAll("{", "{{") }));
}
