// Makes the error message of a NACK safe to repeat in logs, Events and the admin API. Envoy may quote the rejected
// resource in it, and that can hold credentials or other teams' rules. The text that is parsed here is Envoy's own.
import type { ResourceType } from "./resource.ts";

/**
 * Returns only what Envoy found wrong. A message of several lines is the whole resource, followed by a last line such
 * as ": Proto constraint validation failed". Undefined if there is no such line.
 */
export function withoutQuotedResource(reason: string): string | undefined {
  const quotesResource = reason.trim().includes("\n");
  return quotesResource ? /\n: (.*)$/.exec(reason)?.[1] : reason;
}

/** The types of resource that can hold keys and passwords. Routes hold those of inline access rules. */
const WITH_SECRETS: readonly ResourceType[] = ["extensions", "routes", "secrets"];

/** Returns the reason with all quoted text redacted if the resource can hold secrets, and otherwise as it is. */
export function withoutSecrets(type: ResourceType, reason: string): string {
  if (!WITH_SECRETS.includes(type)) return reason;
  // From the first quotation mark to the last, or to the end if there is only one.
  return withoutQuotedResource(reason)?.replace(/['"].*['"]|['"].*/s, "[redacted]") ?? "[redacted]";
}
