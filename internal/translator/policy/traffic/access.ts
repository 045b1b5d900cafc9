// The access rules that need no issuer. No message here may quote a Secret's contents.
import type { ApiKeys, BasicAuth, ForwardAuth, IpRule, RateLimit } from "../../../ir/checkpoint.ts";
import { checkedRanges } from "../../address-ranges.ts";
import { Problem } from "../../conditions.ts";
import { fetchFrom, invalid, type SettingContext, type Spec } from "./references.ts";

export const API_KEY_HEADER = "X-API-Key";

const SECONDS = { Second: 1, Minute: 60, Hour: 3600, Day: 86_400 };

/** A checkpoint gets none of these, and may not set them: they frame or route the request, or are Postern's own. */
export const RESERVED =
  /^(host|content-(type|length)|transfer-encoding|connection|keep-alive|upgrade|expect|te|date|set-cookie|x-forwarded-proto|x-(envoy|postern)-.*)$/i;

/** The first of the headers that an access rule cannot read or set, as a problem. */
export function checkHeaders(field: string, names: readonly (string | undefined)[]): Problem | undefined {
  const reserved = names.find((name) => name && RESERVED.test(name));
  return reserved ? invalid(`${field} names the header ${reserved}, which is reserved. Use another.`) : undefined;
}

export function translateIp({ allow, deny = [] }: Spec<"ip">): IpRule | Problem {
  const allowed = allow && checkedRanges(allow, "spec.ip.allow");
  const denied = checkedRanges(deny, "spec.ip.deny");
  return allowed instanceof Problem ? allowed : denied instanceof Problem ? denied : { allow: allowed, deny: denied };
}

export function translateRateLimits(limits: Spec<"rateLimits">): RateLimit[] | Problem {
  return (
    checkHeaders(
      "spec.rateLimits",
      limits.map(({ header }) => header),
    ) ?? limits.map(({ requests, per = "Second", header }) => ({ requests, seconds: SECONDS[per], header }))
  );
}

const OTHER_HASHES: readonly [RegExp, string][] = [
  [/^\$2[abxy]?\$/, "a bcrypt hash"],
  [/^\$(apr)?1\$/, "an MD5 hash"],
  [/^\$5\$/, "a SHA-256 hash"],
  [/^\$6\$/, "a SHA-512 hash"],
  [/^\{SSHA\}/, "a salted SHA-1 hash"],
];

export function translateBasicAuth(
  { secretRef, realm = "Restricted", identityHeader }: Spec<"basicAuth">,
  context: SettingContext,
): BasicAuth | Problem {
  const file = context.data(secretRef, "users", "spec.basicAuth.secretRef", parseUsers);
  if (file instanceof Problem) return file;
  return checkHeaders("spec.basicAuth", [identityHeader]) ?? { ...file, realm, identityHeader };
}

export function parseUsers(text: string, field: string): Pick<BasicAuth, "users" | "count"> | Problem {
  const entries = entriesOf(text, field, "USER:HASH");
  if (entries instanceof Problem) return entries;
  const bad = entries.find(({ value }) => !/^\{SHA\}[A-Za-z0-9+/]{27}=$/.test(value));
  if (bad) {
    const kind = OTHER_HASHES.find(([pattern]) => pattern.test(bad.value))?.[1] ?? "a crypt hash or plain text";
    return invalid(
      `${field} has ${kind} on line ${bad.line}, and Envoy can check only SHA-1. Make it again with htpasswd -s.`,
    );
  }
  return repeated(entries, "name", `${field} repeats a user`) ?? { users: linesOf(entries), count: entries.length };
}

export function translateApiKeys(
  { secretRef, header = API_KEY_HEADER, identityHeader }: Spec<"apiKeys">,
  context: SettingContext,
): ApiKeys | Problem {
  const file = context.data(secretRef, "apiKeys", "spec.apiKeys.secretRef", parseApiKeys);
  if (file instanceof Problem) return file;
  return checkHeaders("spec.apiKeys", [header, identityHeader]) ?? { ...file, header, identityHeader };
}

export function parseApiKeys(text: string, field: string): Pick<ApiKeys, "keys" | "count"> | Problem {
  const entries = entriesOf(text, field, "CLIENT:KEY");
  if (entries instanceof Problem) return entries;
  return repeated(entries, "value", `${field} repeats a key`) ?? { keys: linesOf(entries), count: entries.length };
}

export function translateForwardAuth(
  { backendRef, path, signInURL, identityHeaders = [] }: Spec<"forwardAuth">,
  context: SettingContext,
): ForwardAuth | Problem {
  const backend = context.backend(backendRef, "spec.forwardAuth.backendRef");
  if (backend instanceof Problem) return backend;
  if (signInURL?.includes("#")) return invalid("spec.forwardAuth.signInURL has a fragment. Remove it.");
  return (
    checkHeaders("spec.forwardAuth", identityHeaders) ?? {
      server: fetchFrom(backend, path),
      signInUrl: signInURL,
      identityHeaders: identityHeaders.map((name) => name.toLowerCase()),
    }
  );
}

interface Entry {
  readonly line: number;
  readonly name: string;
  readonly value: string;
}

/** Of a file with a NAME:VALUE on each line that is not blank or a comment. */
function entriesOf(file: string, field: string, form: string): Entry[] | Problem {
  const entries: Entry[] = [];
  for (const [index, line] of file.split(/\r\n?|\n/).entries()) {
    if (/^\s*(#|$)/.test(line)) continue;
    const [, name, value] = /^([^:\p{C}]*[^:\p{C}\s])\s*:\s*([!-~]+)$/u.exec(line.trim()) ?? [];
    if (!name || !value)
      return invalid(`${field} has something other than ${form} on line ${index + 1}. Correct it, in UTF-8.`);
    entries.push({ line: index + 1, name, value });
  }
  return entries.length > 0 ? entries : invalid(`${field} has no line ${form}. Add one.`);
}

function linesOf(entries: readonly Entry[]): string {
  return entries.map(({ name, value }) => `${name}:${value}`).join("\n");
}

function repeated(entries: readonly Entry[], part: "name" | "value", what: string): Problem | undefined {
  const seen = new Set<string>();
  const again = entries.find((entry) => seen.size === seen.add(entry[part]).size);
  return again && invalid(`${what} on line ${again.line}. Remove one.`);
}
