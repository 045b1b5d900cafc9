// Compares two values field by field for `postern diff`, and describes each difference in words, as in "timeoutMs: 5000
// -> none". The words never hold a secret.
import { isDeepStrictEqual } from "node:util";
import { keyOfLimit, type RateLimit } from "../../ir/access-rules.ts";
import { CREDENTIAL_NAME, SECRET_FIELDS } from "../../ir/redaction.ts";
import { formatTemplate, type Template } from "../../ir/template.ts";

const MAX_VALUE_LENGTH = 200;

/** Fields whose values are not printed, because they are bulky or people put credentials there. */
const UNSHOWN_FIELD = /(^|\.)(pems?|chain|podPatch|tracing\.headers)(\.|$)/;

/** One field whose value differs. */
export interface Difference {
  /** Its path, with dots between the steps. */
  readonly field: string;
  readonly before: unknown;
  readonly after: unknown;
}

/**
 * Lists the fields in which two values differ. Goes into objects, and compares lists as a whole. A missing object or
 * list counts as an empty one.
 */
export function differences(before: unknown, after: unknown, field = ""): Difference[] {
  const isRecord = (value: unknown): boolean =>
    value === undefined || (typeof value === "object" && !Array.isArray(value));
  if (!isRecord(before) || !isRecord(after))
    return isDeepStrictEqual(before ?? [], after ?? []) ? [] : [{ field, before, after }];
  const oldFields = new Map<string, unknown>(Object.entries(before ?? {}));
  const newFields = new Map<string, unknown>(Object.entries(after ?? {}));
  return [...new Set([...oldFields.keys(), ...newFields.keys()])].flatMap((name) =>
    differences(oldFields.get(name), newFields.get(name), field ? `${field}.${name}` : name),
  );
}

/** Returns "field: old -> new", or "field changes" if the values are secret, bulky or would print the same. */
export function describeDifference({ field, before, after }: Difference): string {
  // Every step of the path is checked. That includes the parts of a user's own dotted key, such as an annotation's.
  const isSecret = field.split(".").some((name) => SECRET_FIELDS.has(name));
  const [oldText, newText] = [show(before), show(after)];
  return isSecret || UNSHOWN_FIELD.test(field) || oldText === newText
    ? `${field} changes`
    : `${field}: ${oldText} -> ${newText}`;
}

function show(value: unknown): string {
  if (value === undefined) return "none";
  if (isTemplate(value)) return formatTemplate(value);
  const text = Array.isArray(value) ? value.map(showItem).join(", ") : showItem(value);
  return text.length > MAX_VALUE_LENGTH ? `${text.slice(0, MAX_VALUE_LENGTH)}...` : text || "none";
}

/** Address ranges, rate limits and headers are printed as people write them. */
function showItem(item: unknown): string {
  if (typeof item !== "object" || !item) return item === "" ? '""' : String(item);
  if ("address" in item && "length" in item) return `${item.address}/${item.length}`;
  if ("requests" in item && "seconds" in item) return showRateLimit(item as RateLimit);
  if ("name" in item && "template" in item && !("value" in item))
    return showItem({
      name: item.name,
      value: Array.isArray(item.template) ? formatTemplate(item.template) : item.template,
    });
  if ("name" in item && "value" in item) {
    // `from` is set on a header whose value the proxy fills in, such as the request ID.
    const value = "from" in item && item.from ? `<${item.from}>` : item.value;
    return `${item.name}=${CREDENTIAL_NAME.test(String(item.name)) ? "[redacted]" : value}`;
  }
  // An error page has headers for its server.
  return JSON.stringify(item, (field, value: unknown) => (field === "headers" ? show(value) : value));
}

function showRateLimit(limit: RateLimit): string {
  const { requests, seconds, shared, burst, exempt, status } = limit;
  const key = keyOfLimit(limit);
  return [
    `${requests} in ${seconds} s`,
    key && `for each ${key}`,
    shared && "on all proxies together",
    burst && `with a burst of ${burst}`,
    exempt?.length && `except from ${exempt.map(showItem).join(" and ")}`,
    status && `answering ${status}`,
  ]
    .filter(Boolean)
    .join(" ");
}

/** Whether a value is a template with a value of the request in it. Any other prints well as a list. */
function isTemplate(value: unknown): value is Template {
  const isVariable = (part: unknown): boolean =>
    typeof part === "object" && !!part && ["value", "header"].includes(Object.keys(part).join());
  return Array.isArray(value) && value.some(isVariable);
}
