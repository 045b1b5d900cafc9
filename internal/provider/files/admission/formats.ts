// Checks strings against the formats and patterns of Kubernetes: DNS names, labels, IP addresses, base64 and so on.
// Admission uses them for the `format` and `pattern` keywords of schemas, and for functions in CEL rules.
import { isIP, SocketAddress } from "node:net";
import { RE2JS } from "re2js";

const compiled = new Map<string, RE2JS>();

/**
 * Whether `pattern` matches somewhere in `text`. The CRDs' patterns are written for RE2. JavaScript's engine refuses
 * some, and takes exponential time on others.
 */
export function matches(text: string, pattern: string): boolean {
  const expression = compiled.get(pattern) ?? RE2JS.compile(pattern);
  compiled.set(pattern, expression);
  return expression.test(text);
}

/** The patterns of RFC 1123 names, without anchors. */
export const DNS_LABEL = "[a-z0-9]([-a-z0-9]*[a-z0-9])?";
export const DNS_SUBDOMAIN = `${DNS_LABEL}(\\.${DNS_LABEL})*`;

/** Returns 4 or 6, or 0 if the text is no IP address. Kubernetes allows no IPv6 zone. */
function ipFamily(text: string): number {
  return text.includes("%") ? 0 : isIP(text);
}

export function isDnsSubdomain(text: string): boolean {
  return text.length <= 253 && matches(text, `^${DNS_SUBDOMAIN}$`);
}

function isShortName(text: string): boolean {
  return /^[a-z0-9]([-\w.]{0,61}[a-z0-9])?$/i.test(text);
}

/** Whether the text can be the key of a label: a short name, with an optional "domain/" before it. */
export function isQualifiedName(text: string): boolean {
  const slash = text.indexOf("/");
  return isShortName(text.slice(slash + 1)) && (slash === -1 || isDnsSubdomain(text.slice(0, slash)));
}

function isBase64(text: string): boolean {
  const unwrapped = text.replaceAll("\n", "");
  return unwrapped.length % 4 === 0 && /^[A-Za-z0-9+/]*={0,2}$/.test(unwrapped);
}

const AN_ADDRESS = "must be an IPv4 or IPv6 address";
const SHORT_NAME = 'at most 63 letters, digits, "-", "_" and ".", with a letter or digit at each end';

/** The values of the `format` keyword. `demand` is the message for a string that fails `test`. */
export const FORMATS: Readonly<Record<string, { test: (text: string) => boolean; demand: string }>> = {
  ipv4: { test: (text) => ipFamily(text) === 4, demand: AN_ADDRESS },
  ipv6: { test: (text) => ipFamily(text) === 6, demand: AN_ADDRESS },
  byte: { test: isBase64, demand: "must be base64; plain text goes under stringData" },
  "date-time": {
    test: (text) => /^\d{4}-\d\d-\d\dT[\d:.]+(Z|[-+]\d\d:\d\d)$/.test(text) && !Number.isNaN(Date.parse(text)),
    demand: "must be a time such as 2025-01-31T12:00:00Z",
  },
  "port-name": {
    test: (text) =>
      text === "" || (/^[a-z0-9](-?[a-z0-9]){0,14}$/.test(text) && text.length <= 15 && /[a-z]/.test(text)),
    demand: "must be a number without quotes, or a port's name in lower case",
  },
  "label-key": { test: isQualifiedName, demand: `must be an optional "domain/" and then ${SHORT_NAME}` },
  "annotation-key": {
    test: (text) => isQualifiedName(text.toLowerCase()),
    demand: `must be an optional "domain/" and then ${SHORT_NAME}`,
  },
  "label-value": { test: (text) => text === "" || isShortName(text), demand: `must be ${SHORT_NAME}` },
};

/** CEL's `isIP`. Unlike the format ipv6, it refuses an IPv4 address that is mapped into IPv6. */
export function isCelIp(text: string): boolean {
  const family = ipFamily(text);
  if (family !== 6) return family === 4;
  const canonical = new SocketAddress({ address: text, family: "ipv6" }).address;
  const isMappedIPv4 = /^::ffff:[\d.]+\.\d+$/.test(canonical);
  return !isMappedIPv4;
}

/** CEL's `isCIDR`. */
export function isCidr(text: string): boolean {
  const [, address = "", length] = /^(.+)\/(0|[1-9]\d*)$/.exec(text) ?? [];
  return isCelIp(address) && Number(length) <= (ipFamily(address) === 4 ? 32 : 128);
}
