// Prints a finding of `postern check -o github` as a GitHub Actions workflow command, which GitHub shows on that line
// of the pull request.
import { printable } from "../../text/escape.ts";
import type { Finding } from "./finding.ts";

/**
 * Returns a line such as "::error file=web.yaml,line=7,title=HTTPRoute default/web::message", with GitHub's escapes.
 */
export function githubAnnotation({ severity, file, line, object, field, message }: Finding): string {
  // Standard input and the output of -k are no files that GitHub could annotate.
  // In a property, "%", ":" and "," must be percent-encoded.
  const properties = Object.entries({ file, line, title: object })
    .filter(([, value]) => value !== undefined && !/^<(stdin|kustomize .*)>$/.test(String(value)))
    .map(([name, value]) => `${name}=${printable(String(value)).replace(/[%:,]/g, encodeURIComponent)}`);
  const text = printable(field ? `${field}: ${message}` : message);
  return `::${severity} ${properties.join(",")}::${text.replaceAll("%", "%25")}`;
}
