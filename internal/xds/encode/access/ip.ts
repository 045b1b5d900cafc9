// Encodes the access rule `ip` for HTTP, as an RBAC filter on the client's address. TCP and TLS connections are checked
// by a network filter instead (../tcp-choice.ts).
import type { IpRule } from "../../../ir/access-rules.ts";
import { type AddressRange, UNKNOWN_CLIENT } from "../../../ir/clients.ts";
import { cidrRanges } from "../address-ranges.ts";
import { and, not, or, type Principal, rbacFilter } from "./rbac.ts";
import type { AccessRuleEncoder } from "./rule-encoder.ts";

export const IP: AccessRuleEncoder<"ip"> = {
  filters: (rule) => [rbacFilter("postern.ip", [ipCondition(rule)])],
  canBeInline: () => true,
};

/** Returns the condition that the rule admits the client. */
export function ipCondition({ allow, deny }: IpRule): Principal {
  const conditions: Principal[] = [];
  if (allow) conditions.push(clientIsIn(allow));
  // A client whose entry in X-Forwarded-For is unreadable gets the address `UNKNOWN_CLIENT` (::). An allow list must
  // not admit that client, even if the list is as wide as ::/0.
  const refused = allow ? [...deny, { address: UNKNOWN_CLIENT, length: 128 }] : deny;
  if (refused.length > 0) conditions.push(not(clientIsIn(refused)));
  return and(conditions);
}

function clientIsIn(ranges: readonly AddressRange[]): Principal {
  return or(cidrRanges(ranges).map((value) => ({ identifier: { case: "remoteIp", value } })));
}
