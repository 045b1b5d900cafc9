// Makes up a value for a field that has a variable with no known value, where the variable's name alone would be invalid.
import type { FieldPath } from "../../../object/field.ts";

/** These fields' schemas take any text. It is the translator that reads them as addresses, or as URLs. */
const ADDRESSES = /^spec\.(ip\.(allow|deny)|rateLimits\.exempt|clientAddress\.(trustedRanges|proxyProtocol\.from))$/;
const URLS = /^spec\.(.*URL|forwardAuth\.url|(jwt|oidc)\.issuer|cors\.allowOrigins)$/;

/** Returns a value in the field's format, or undefined if the text will do. */
export function standInForFormat(field: FieldPath, text: string): string | undefined {
  const name = field.filter((step) => typeof step === "string").join(".");
  // The last step of an item's path is its index. The list itself may be a variable too.
  if (ADDRESSES.test(name)) return typeof field.at(-1) === "number" ? addressFor(text) : undefined;
  return URLS.test(name) && !text.includes("://") ? `https://${text}` : undefined;
}

/** Returns a value of each other common type, to try in turn against a schema. */
export function standInsFor(text: string): unknown[] {
  return [20_000 + numberFor(text), 1, addressFor(text), "192.0.2.0/24", `/${text}`, `https://${text}`, "1s"];
}

function addressFor(text: string): string {
  return `192.0.2.${1 + (numberFor(text) % 250)}`;
}

/** Different variables mostly get different numbers. */
function numberFor(text: string): number {
  return [...text].reduce((sum, char) => (sum * 31 + char.charCodeAt(0)) % 9000, 0);
}
