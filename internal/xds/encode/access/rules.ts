// The encoder's table of access rules: for each kind, the Envoy filters that enforce it. A small rule can be written in
// the table itself. The order of the filters is that of `ACCESS_RULE_TRAITS` in the IR, and not that of this table.
//
// An access rule is a TrafficPolicy field that decides who may pass, such as `ip` or `jwt`. An *access listener* is the
// internal listener for a TrafficPolicy's rules that are not inline. Routes call it by ext_authz.
import type { AccessListener } from "../../../ir/access.ts";
import { type AccessRuleKind, flatMapAccessRules } from "../../../ir/access-rules.ts";
import { API_KEYS } from "./api-keys.ts";
import { BASIC_AUTH } from "./basic-auth.ts";
import { CLIENT_CERTIFICATE } from "./client-certificate.ts";
import { FORWARD_AUTH } from "./forward-auth.ts";
import { IP } from "./ip.ts";
import { JWT } from "./jwt.ts";
import { OIDC } from "./oidc.ts";
import { RATE_LIMITS } from "./rate-limits.ts";
import type { AccessRuleEncoder, SdsSecret } from "./rule-encoder.ts";

/** The encoder of each kind. */
export const ACCESS_RULE_ENCODERS: { readonly [Kind in AccessRuleKind]: AccessRuleEncoder<Kind> } = {
  clientCertificate: CLIENT_CERTIFICATE,
  ip: IP,
  rateLimits: RATE_LIMITS,
  basicAuth: BASIC_AUTH,
  apiKeys: API_KEYS,
  oidc: OIDC,
  jwt: JWT,
  forwardAuth: FORWARD_AUTH,
};

/** The secrets that an access listener's filters take by SDS. */
export function accessListenerSecrets(accessListener: AccessListener): SdsSecret[] {
  return flatMapAccessRules(accessListener, (kind, rule) => ACCESS_RULE_ENCODERS[kind].secrets?.(rule, accessListener));
}
