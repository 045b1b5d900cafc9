// Translates the access rule `ip`, which admits clients by their address.
import { Problem } from "../../../object/problem.ts";
import { checkedRanges } from "../../values/address-ranges.ts";
import type { AccessRuleTranslator } from "./rule-translator.ts";

/** An estimate of Envoy's memory. */
export const BYTES_PER_RANGE = 750;

/**
 * The entry for `ip` in the table of access rules. `weight` estimates the bytes of Envoy's memory that a rule takes.
 */
export const IP: AccessRuleTranslator<"ip"> = {
  translate(spec, { field }) {
    const allow = spec.allow && checkedRanges(spec.allow, field.child("allow"));
    if (allow instanceof Problem) return allow;
    const deny = checkedRanges(spec.deny ?? [], field.child("deny"));
    if (deny instanceof Problem) return deny;
    return { allow, deny };
  },
  weight: ({ allow = [], deny }) => BYTES_PER_RANGE * (allow.length + deny.length),
};
