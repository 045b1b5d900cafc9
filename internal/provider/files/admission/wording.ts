// Turns an error of ajv, the JSON Schema validator, into plain words that say what to write. Each message is printed
// after the name of the field, and none quotes the value, which may be a Secret's.
import type { DefinedError } from "ajv";
import { DNS_LABEL, DNS_SUBDOMAIN, FORMATS } from "./formats.ts";

const TYPE_DESCRIPTIONS: Readonly<Record<string, string>> = {
  string: "text",
  integer: "a whole number",
  boolean: "true or false",
  array: 'a list, with "- " before each item',
  object: 'a map of "field: value" lines',
};

const DNS_NAME = 'lower-case letters, digits, "-" and ".", with a letter or digit at each end';

/** What each of the schemas' patterns asks for. A pattern that is not here is printed as it is. */
const PATTERN_DESCRIPTIONS: Readonly<Record<string, string>> = {
  [`^${DNS_LABEL}$`]: 'lower-case letters, digits and "-", with a letter or digit at each end',
  [`^${DNS_SUBDOMAIN}$`]: DNS_NAME,
  [`^${DNS_SUBDOMAIN}\\.?$`]: "a host name in lower case, with no scheme or port",
  [`^$|^${DNS_SUBDOMAIN}$`]: 'an API group such as gateway.networking.k8s.io, or "" for the core group',
  [`^(\\*\\.)?${DNS_SUBDOMAIN}$`]: "a host name in lower case, such as example.com or *.example.com, with no port",
  [`^${DNS_SUBDOMAIN}\\/[A-Za-z0-9\\/\\-._~%!$&'()*+,;=:]+$`]: "a domain and a path, such as example.com/name",
  "^[a-zA-Z]([-a-zA-Z0-9]*[a-zA-Z0-9])?$": "the name of a kind, such as Service",
  "^[A-Za-z0-9!#$%&'*+\\-.^_\\x60|~]+$": "an HTTP token: letters, digits and !#$%&'*+-.^_`|~",
  "^[!-~]+([\\t ]?[!-~]+)*$": "printable ASCII, with single spaces and none at either end",
  "^(?:[-A-Za-z0-9/._~!$&'()*+,;=:@]|[%][0-9a-fA-F]{2})+$": "a URL path, with other characters percent-encoded",
  "^([0-9]{1,5}(h|m|s|ms)){1,4}$": "a duration such as 500ms, 10s or 1h30m",
  "^[0-9]{1,9}([KMG]i|[kMG])?$": "a number of bytes, or a size such as 512Ki, 8Mi or 1Gi",
  "^[0-9]+(\\.[0-9]+)?([KMGTPE]i|[mkMGTPE])?$": "a quantity such as 500m or 1Gi",
  "^(100|[0-9]{1,2})%$": "a number, or a percentage such as 25%",
  "^[A-Za-z0-9-]+$": 'a header name, of letters, digits and "-"',
  "^https?://[!-~]+$": "a URL that begins with https:// or http://, with no spaces",
  "^(/[A-Za-z0-9._~-]*)+$": 'a path that begins with "/", of letters, digits and /._~-',
  "^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$": DNS_NAME,
};

function describeWrongType(types: readonly string[], value: unknown): string {
  const demand = `must be ${types.map((type) => TYPE_DESCRIPTIONS[type] ?? type).join(" or ")}`;
  if (types.includes("string") && typeof value === "boolean")
    return `${demand}, but YAML reads this word as true or false; put it in quotes`;
  if (types.includes("string") && typeof value === "number")
    return `${demand}, but YAML reads it as a number; put it in quotes`;
  if (
    typeof value === "string" &&
    /^(\d+|true|false)$/.test(value) &&
    (types.includes("integer") || types.includes("boolean"))
  )
    return `${demand}; remove the quotes`;
  return demand;
}

/** Returns text such as "must be at most 65535". */
export function describeSchemaError(error: DefinedError): string {
  switch (error.keyword) {
    case "required":
      return "is required; add it";
    case "type":
      return describeWrongType([error.params.type].flat(), error.data);
    case "enum":
      return `must be one of ${error.params.allowedValues.map((value) => JSON.stringify(value)).join(", ")}`;
    case "pattern":
      return `must be ${PATTERN_DESCRIPTIONS[error.params.pattern] ?? `text that matches ${error.params.pattern}`}`;
    case "format":
      return FORMATS[error.params.format]?.demand ?? "must fit in 32 bits";
    case "minimum":
      return `must be at least ${error.params.limit}`;
    case "maximum":
      return `must be at most ${error.params.limit}`;
    case "minLength":
    case "minItems":
    case "minProperties":
      return error.params.limit === 1 ? "must not be empty" : `is too short; the least is ${error.params.limit}`;
    case "maxLength":
      return `must be at most ${error.params.limit} characters long`;
    case "maxItems":
    case "maxProperties":
      return `must have at most ${error.params.limit} entries`;
    default:
      return "fits none of the forms that the API allows here";
  }
}
