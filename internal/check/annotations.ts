import { printable } from "../text/escape.ts";
import type { Finding } from "./findings.ts";

/** A workflow command, which GitHub shows on the pull request's line. */
export function githubAnnotation({ severity, file, line, object, field, message }: Finding): string {
  const properties = Object.entries({ file, line, title: object })
    .filter(([, value]) => value !== undefined && value !== "<stdin>")
    .map(([name, value]) => `${name}=${printable(String(value)).replace(/[%:,]/g, encodeURIComponent)}`);
  const text = printable(field ? `${field}: ${message}` : message);
  return `::${severity} ${properties.join(",")}::${text.replaceAll("%", "%25")}`;
}
