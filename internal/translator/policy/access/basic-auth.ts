// Translates the access rule `basicAuth`, which requires a name and a password from an htpasswd file in a Secret.
import { hash } from "node:crypto";
import type { BasicAuth } from "../../../ir/access-rules.ts";
import { Problem } from "../../../object/problem.ts";
import type { SecretFormat } from "../traffic/secret-data.ts";
import {
  credentialListWeight,
  firstRepeated,
  formatCredentials,
  LONGEST_INLINE_LIST,
  parseCredentials,
} from "./credential-lists.ts";
import { checkHeaders } from "./headers.ts";
import type { AccessRuleTranslator } from "./rule-translator.ts";

/** The only kind of hash that Envoy can check. */
const SHA1_HASH = /^\{SHA\}[A-Za-z0-9+/]{27}=$/;

/** The other kinds that htpasswd files have, so that a message can say which one it found. */
const OTHER_HASHES = [
  { pattern: /^\$2[abxy]?\$/, name: "a bcrypt hash" },
  { pattern: /^\$(apr)?1\$/, name: "an MD5 hash" },
  { pattern: /^\$5\$/, name: "a SHA-256 hash" },
  { pattern: /^\$6\$/, name: "a SHA-512 hash" },
  { pattern: /^\{SSHA\}/, name: "a salted SHA-1 hash" },
];

/** The format of the Secret. `placeholder` makes up a file for commands that lack the Secret. */
const HTPASSWD_FILE: SecretFormat<Pick<BasicAuth, "users" | "count">> = {
  key: "users",
  parse(text) {
    const parsed = parseCredentials(text, "USER:HASH");
    if ("fault" in parsed) return parsed;
    const users = parsed.value;
    const unusable = users.find(({ value }) => !SHA1_HASH.test(value));
    if (unusable) {
      const kind =
        OTHER_HASHES.find(({ pattern }) => pattern.test(unusable.value))?.name ?? "a crypt hash or plain text";
      return {
        fault: `has ${kind} on line ${unusable.line}, and Envoy can check only SHA-1. Make it again with htpasswd -s.`,
      };
    }
    const repeated = firstRepeated(users, "name");
    if (repeated) return { fault: `repeats a user on line ${repeated.line}. Remove one.` };
    return { value: { users: formatCredentials(users), count: users.length } };
  },
  placeholder: (seed) => `stand-in:{SHA}${hash("sha1", seed, "base64")}`,
};

/**
 * The entry for `basicAuth` in the table of access rules.
 * `weight` estimates the bytes of Envoy's memory that a rule takes.
 */
export const BASIC_AUTH: AccessRuleTranslator<"basicAuth"> = {
  translate({ secretRef, realm = "Restricted", identityHeader }, context) {
    const file = context.data(secretRef, HTPASSWD_FILE, context.field.child("secretRef"));
    if (file instanceof Problem) return file;
    return checkHeaders(context.field, [identityHeader]) ?? { ...file, realm, identityHeader };
  },
  weight: ({ count, users }) => credentialListWeight(count, users),
  identityHeaders: ({ identityHeader }) => [identityHeader],
  credentialHeaders: () => ["authorization"],
  secret: { format: HTPASSWD_FILE, ref: ({ secretRef }) => secretRef },
  // A long list moves to a credential store: an internal listener that all policies with this Secret share. So the
  // store's rule has none of this policy's own settings.
  forCredentialStore: ({ users, count }) =>
    users.length > LONGEST_INLINE_LIST ? { users, count, realm: "" } : undefined,
};
