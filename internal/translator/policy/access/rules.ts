// The translator's table of access rules: for each kind, how its field of a TrafficPolicy becomes IR. A small rule can
// be written in the table itself. The encoder's table is in xds/encode/access/rules.ts.
import type { ACCESS_FIELDS } from "../../../../api/v1alpha1/traffic-policy/access.ts";
import { ACCESS_RULE_KINDS, type AccessRuleKind } from "../../../ir/access-rules.ts";
import { API_KEYS } from "./api-keys.ts";
import { BASIC_AUTH } from "./basic-auth.ts";
import { CLIENT_CERTIFICATE } from "./client-certificate.ts";
import { FORWARD_AUTH } from "./forward-auth.ts";
import { IP } from "./ip.ts";
import { JWT } from "./jwt.ts";
import { OIDC } from "./oidc.ts";
import { RATE_LIMITS } from "./rate-limits.ts";
import type { AccessRuleTranslator } from "./rule-translator.ts";

/**
 * The translator of each kind. The keys come from the schema, so that a field that is added there does not compile
 * until it is enforced.
 */
export const ACCESS_RULES: { readonly [Kind in keyof typeof ACCESS_FIELDS]: AccessRuleTranslator<Kind> } = {
  clientCertificate: CLIENT_CERTIFICATE,
  ip: IP,
  rateLimits: RATE_LIMITS,
  basicAuth: BASIC_AUTH,
  apiKeys: API_KEYS,
  oidc: OIDC,
  jwt: JWT,
  forwardAuth: FORWARD_AUTH,
};

/** The `translate` function of each kind, in the order in which a request meets the rules. */
export const ACCESS_TRANSLATORS = Object.fromEntries(
  ACCESS_RULE_KINDS.map((kind) => [kind, ACCESS_RULES[kind].translate]),
) as { readonly [Kind in AccessRuleKind]: AccessRuleTranslator<Kind>["translate"] };
