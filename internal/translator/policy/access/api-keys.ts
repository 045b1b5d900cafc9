// Translates the access rule `apiKeys`, which requires a header to hold one of the keys that a Secret lists.
import { hash } from "node:crypto";
import type { ApiKeys } from "../../../ir/access-rules.ts";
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

const DEFAULT_HEADER = "X-API-Key";

/**
 * The format of the Secret: CLIENT:KEY on each line. `placeholder` makes up a list for commands that lack the Secret.
 */
const KEY_LIST: SecretFormat<Pick<ApiKeys, "keys" | "count">> = {
  key: "apiKeys",
  parse(text) {
    const parsed = parseCredentials(text, "CLIENT:KEY");
    if ("fault" in parsed) return parsed;
    const keys = parsed.value;
    const repeated = firstRepeated(keys, "value");
    if (repeated) return { fault: `repeats a key on line ${repeated.line}. Remove one.` };
    return { value: { keys: formatCredentials(keys), count: keys.length } };
  },
  placeholder: (seed) => `stand-in:${hash("sha1", seed, "base64")}`,
};

/**
 * The entry for `apiKeys` in the table of access rules.
 * `weight` estimates the bytes of Envoy's memory that a rule takes.
 */
export const API_KEYS: AccessRuleTranslator<"apiKeys"> = {
  translate({ secretRef, header = DEFAULT_HEADER, identityHeader }, context) {
    const list = context.data(secretRef, KEY_LIST, context.field.child("secretRef"));
    if (list instanceof Problem) return list;
    return checkHeaders(context.field, [header, identityHeader]) ?? { ...list, header, identityHeader };
  },
  weight: ({ count, keys }) => credentialListWeight(count, keys),
  identityHeaders: ({ identityHeader }) => [identityHeader],
  credentialHeaders: ({ header = DEFAULT_HEADER }) => [header],
  secret: { format: KEY_LIST, ref: ({ secretRef }) => secretRef },
  // A long list moves to a credential store: an internal listener that all policies with this Secret share. So the
  // store's rule has none of this policy's own settings.
  forCredentialStore: ({ keys, count }) =>
    keys.length > LONGEST_INLINE_LIST ? { keys, count, header: "" } : undefined,
};
