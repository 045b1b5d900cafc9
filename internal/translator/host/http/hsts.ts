// Turns a rule's `hsts` into a response header on HTTPS listeners. Browsers ignore that header over plain HTTP, and RFC
// 6797 forbids sending it there.
import { onceEach } from "../../../collection/once-each.ts";
import type { HttpRule } from "../../../ir/http.ts";
import { hstsChanges } from "../../policy/traffic/locked-headers.ts";
import { combineHeaderChanges } from "../../route/http/header-changes.ts";

/** Returns the rule as a listener of this protocol serves it. */
export function withHsts(rule: HttpRule, protocol: string): HttpRule {
  return (rule.hsts ?? rule.locks?.hsts) && protocol === "HTTPS" ? withHeader(rule) : rule;
}

/**
 * It is memoized by the rule's identity, so that an unchanged rule is not encoded again. The rule's own header wins,
 * unless `hsts` is locked.
 */
const withHeader = onceEach((rule: HttpRule): HttpRule => {
  const [hsts, own] = [hstsChanges(rule.hsts), rule.responseHeaders];
  const responseHeaders = rule.locks?.hsts ? combineHeaderChanges(own, hsts) : combineHeaderChanges(hsts, own);
  return { ...rule, responseHeaders };
});
