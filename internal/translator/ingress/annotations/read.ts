// Reads an Ingress's annotations, or their defaults in the controller's ConfigMap, by the table in table.ts.
import { NGINX_PREFIX } from "../../../table/ingress.ts";
import { type Findings, quoted } from "../findings.ts";
import type { Annotation } from "./definition.ts";
import { ANNOTATIONS, type AnnotationValues } from "./table.ts";

const BY_NAME = new Map<string, Annotation>(Object.entries(ANNOTATIONS));

export function readAnnotations(annotations: Readonly<Record<string, string>>, findings: Findings): AnnotationValues {
  const values: Record<string, unknown> = {};
  for (const [key, text] of Object.entries(annotations)) {
    if (!key.startsWith(NGINX_PREFIX)) continue;
    const name = key.slice(NGINX_PREFIX.length);
    const annotation = BY_NAME.get(name);
    const value = annotation && readValue(annotation, name, text, findings);
    if (value !== undefined) values[name] = value;
    if (!annotation)
      findings.ignore(name, "is not an annotation of ingress-nginx, which ignores it too. Correct or remove it.");
  }
  return values;
}

/** Returns the values that the ConfigMap gives to annotations that an Ingress leaves out. */
export function readDefaults(data: Readonly<Record<string, string>>, findings: Findings): AnnotationValues {
  const values: Record<string, unknown> = {};
  for (const [name, annotation] of BY_NAME) {
    const { configKey = "" } = annotation;
    const value = Object.hasOwn(data, configKey)
      ? readValue(annotation, configKey, data[configKey] ?? "", findings)
      : undefined;
    if (value !== undefined) values[name] = value;
  }
  return values;
}

/** Returns the value, if it is valid, and reports what the table says of it. */
export function readValue(annotation: Annotation, name: string, written: string, findings: Findings): unknown {
  const { support, parser, note, guards } = annotation;
  const text = written.trim();
  // Charts often write an empty annotation for a setting that is not made.
  if (!text) return undefined;
  const value = parser.parse(text);
  if (value === undefined) {
    const fault = `is ${quoted(text)}, and must be ${parser.expected}.`;
    if (guards) findings.close(name, fault);
    else findings.ignore(name, `${fault} It is ignored.`);
    return undefined;
  }

  const isNoted = annotation.isNoted?.(value) ?? true;
  if (isNoted && support === "differs") findings.differ(name, `is served with a difference. ${note}`);
  if (isNoted && support === "notServed") findings[guards ? "close" : "ignore"](name, `is not served. ${note}`);
  return value;
}
