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
import { classifyHash, HASH_FORMATS } from "../../../ir/policy-service.ts";
import { policyServiceBackend } from "../../backend/policy-service.ts";
import { checkHeaders } from "./headers.ts";
import type { AccessRuleTranslator } from "./rule-translator.ts";

/** The format of the Secret. `placeholder` makes up a file for commands that lack the Secret. */
const HTPASSWD_FILE: SecretFormat<Pick<BasicAuth, "users" | "count" | "needsService">> = {
  key: "users",
  parse(text) {
    const parsed = parseCredentials(text, "USER:HASH");
    if ("fault" in parsed) return parsed;
    const users = parsed.value;
    const hashes = users.map(({ line, value }) => ({ line, ...classifyHash(value) }));
    const unknown = hashes.find(({ kind }) => !kind);
    if (unknown)
      return {
        fault: `has plain text or an unknown kind of hash on line ${unknown.line}. Make it again with htpasswd -B.`,
      };
    const costly = hashes.find(({ isTooCostly }) => isTooCostly);
    if (costly) {
      const { bcrypt, shaCrypt } = HASH_FORMATS;
      return {
        fault: `has a hash on line ${costly.line} that takes too long to check. Use a bcrypt cost of at most ${bcrypt.maxCost}, or at most ${shaCrypt.maxCost} rounds.`,
      };
    }
    const repeated = firstRepeated(users, "name");
    if (repeated) return { fault: `repeats a user on line ${repeated.line}. Remove one.` };
    // Envoy itself can check only SHA-1.
    const needsService = hashes.some(({ kind }) => kind !== "sha1") || undefined;
    return { value: { users: formatCredentials(users), count: users.length, needsService } };
  },
  placeholder: (seed) => `stand-in:{SHA}${hash("sha1", seed, "base64")}`,
};

/** The format of a Secret that has a key for each user. */
export const USER_KEYS: typeof HTPASSWD_FILE = { ...HTPASSWD_FILE, madeOfKeys: "usersByKey" };

/**
 * The entry for `basicAuth` in the table of access rules.
 * `weight` estimates the bytes of Envoy's memory that a rule takes.
 */
export const BASIC_AUTH: AccessRuleTranslator<"basicAuth"> = {
  translate({ secretRef, userKeys, realm = "Restricted", identityHeader }, context) {
    const file = context.data(secretRef, userKeys ? USER_KEYS : HTPASSWD_FILE, context.field.child("secretRef"));
    if (file instanceof Problem) return file;
    if (file.needsService) context.use(policyServiceBackend(context.settings.operatorNamespace));
    return checkHeaders(context.field, [identityHeader]) ?? { ...file, realm, identityHeader };
  },
  weight: ({ count, users }) => credentialListWeight(count, users),
  identityHeaders: ({ identityHeader }) => [identityHeader],
  credentialHeaders: () => ["authorization"],
  secret: { format: HTPASSWD_FILE, ref: ({ secretRef }) => secretRef },
  // A long list moves to a credential store: an internal listener that all policies with this Secret share. So the
  // store's rule has none of this policy's own settings.
  forCredentialStore: ({ users, count, needsService }) =>
    users.length > LONGEST_INLINE_LIST && !needsService ? { users, count, realm: "" } : undefined,
};
