// Translates the `accessLog` settings of a Gateway's ProxyConfig: which fields each entry has, and whether entries go to
// standard output, to an OpenTelemetry collector, or to both. gateways.ts calls this for each Gateway.
import { DEFAULT_LOG_FIELDS, LOG_FIELDS, type LogField } from "../../../api/v1alpha1/access-log.ts";
import type { Read } from "../../collection/derive.ts";
import { type Backend, withoutDots } from "../../ir/backend.ts";
import type { AccessLog } from "../../ir/clients.ts";
import type { Config } from "../../ir/gateway.ts";
import { Field } from "../../object/field.ts";
import { Problem } from "../../object/problem.ts";
import { type NamespacedName, refTo, titleOf } from "../../object/ref.ts";
import { POSTERN_GROUP } from "../../table/resources.ts";
import { type BackendInputs, resolveBackend } from "../backend/backends.ts";
import { distinctNames } from "./clients.ts";

/** A Gateway's access log. */
export interface Logging {
  /** It is undefined if nothing is logged. */
  readonly accessLog?: AccessLog;
  /** The backend that `accessLog.otlp` names, or why it cannot be used. */
  readonly logCollector?: Backend | Problem;
}

/** Translates the access log of one Gateway. By default, only proxies in pods log to standard output. */
export function translateAccessLog(
  inputs: BackendInputs,
  read: Read,
  gateway: NamespacedName,
  config: Config,
): Logging {
  const { accessLog = {} } = config;
  const { enabled = inputs.settings.proxies === "kubernetes", extraFields = [], omitFields = [], otlp } = accessLog;
  if (!enabled && !otlp) return {};

  const fields = new Set<LogField>([...DEFAULT_LOG_FIELDS, ...extraFields]);
  for (const field of omitFields) fields.delete(field);
  // The collector's cluster is named after the Gateway, not after its backendRef. Envoy's listeners contain this name,
  // so a new name would drain their connections.
  const collectorName = `log-collector:${gateway.namespace}:${withoutDots(gateway.name)}`;
  return {
    accessLog: {
      stdout: enabled,
      collector: otlp ? collectorName : undefined,
      fields: LOG_FIELDS.filter((field) => fields.has(field)),
      requestHeaders: distinctNames(accessLog.requestHeaders),
      responseHeaders: distinctNames(accessLog.responseHeaders),
    },
    logCollector: resolveCollector(inputs, read, config, collectorName),
  };
}

/**
 * Resolves the collector's backendRef to a backend called `name`. The reference is relative to `otlpOwner`, the
 * ProxyConfig that has it, which may be in another namespace than the Gateway.
 */
function resolveCollector(
  inputs: BackendInputs,
  read: Read,
  { accessLog, otlpOwner }: Config,
  name: string,
): Backend | Problem | undefined {
  if (!accessLog?.otlp || !otlpOwner) return undefined;
  const field = Field.of(refTo("ProxyConfig", otlpOwner), "spec", "accessLog", "otlp", "backendRef");
  const backend = resolveBackend(
    inputs,
    read,
    { group: POSTERN_GROUP, kind: "ProxyConfig", namespace: otlpOwner.namespace, protocol: "h2c" },
    accessLog.otlp.backendRef,
    field.printedAs(`${field} of ${titleOf(field.object)}`),
  );
  return backend instanceof Problem ? backend : { ...backend, name };
}
