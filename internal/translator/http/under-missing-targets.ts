// Gives the requests that a policy's missing target used to take that policy's protection, whichever rule has them now.
// A rule that takes other requests as well is split: a narrowed copy with the protection goes just before it.
import type { Read } from "../../collection/derive.ts";
import { MAX_CHECKS } from "../../ir/checkpoint.ts";
import { checksOf, type HttpMatch, type HttpRule } from "../../ir/http.ts";
import type { Host } from "../hosts.ts";
import type { MissingTarget, MissingTargets } from "../policy/traffic/missing-targets.ts";
import { type Stack, stacked } from "../policy/traffic/stack.ts";
import { followedBy } from "./header-modifier.ts";
import { narrowedTo } from "./narrowing.ts";
import { covers, mayOverlap } from "./overlap.ts";
import { byPrecedence } from "./precedence.ts";
import { loginRules, underPolicy } from "./under-policy.ts";

const EVERY_REQUEST: HttpMatch = { path: { type: "prefix", value: "" } };

/** One match of a missing target. */
interface OldMatch {
  readonly target: MissingTarget;
  readonly match: HttpMatch;
}

/** Takes a host's rules in order, as a list for each of the routes' own hostnames. `above` is the listener's stack. */
export function underMissingTargets(
  missing: MissingTargets,
  read: Read,
  host: Host,
  above: Stack | undefined,
  lists: HttpRule[][],
): HttpRule[][] {
  const targets = missing.on(read, host);
  if (targets.length === 0) return lists;
  let pending = targets
    .flatMap((target) => (target.matches ?? [EVERY_REQUEST]).map((match): OldMatch => ({ target, match })))
    .sort((a, b) => byPrecedence(a.match, b.match));
  const logins = new Set<string>();

  return lists.map((rules, rank) => {
    const added: HttpRule[] = [];
    const split = rules.flatMap((rule) => {
      const { origin, match, action } = rule;
      if (match.preflight) return rule;
      const isLogin = action.type === "respond" && !!action.login;
      const before = pending.filter(
        (old) =>
          !(isLogin && old.target.route) &&
          mayOverlap(old.match, match) &&
          missing.protects(read, host, old.target, { origin, rank, match }, old.match),
      );
      if (before.length === 0) return rule;
      // No later rule gets any of these requests.
      pending = pending.filter((old) => !(old.target.matches && before.includes(old) && covers(match, old.match)));

      for (const { policy, protection } of before.map(({ target }) => target)) {
        if (!logins.has(policy) && !rule.policies?.includes(policy) && logins.add(policy))
          added.push(...loginRules(origin, stacked(above, protection) ?? protection).filter(answersFor(policy)));
      }
      // `within` is a match that all the part's requests meet.
      const protect = (part: HttpRule, within: HttpMatch): HttpRule =>
        before
          .filter((old) => covers(old.match, within) || covers(old.match, part.match))
          .reduce((each, { target }) => withProtection(missing, read, above, target, each, match), part);
      const partial = before.filter((old) => !covers(old.match, match)).map((old) => old.match);
      const distinct = new Map(partial.map((each) => [JSON.stringify(each), each])).values();
      return [...Array.from(distinct, (each) => protect(narrowedTo(rule, each), each)), protect(rule, match)];
    });
    return [...added, ...split];
  });
}

function answersFor(policy: string): (rule: HttpRule) => boolean {
  return ({ action }) => action.type === "respond" && action.login === policy;
}

/** `original` is the rule's match before it was narrowed, which says how much of the path it rewrites. */
function withProtection(
  missing: MissingTargets,
  read: Read,
  above: Stack | undefined,
  { policy, protection, route }: MissingTarget,
  rule: HttpRule,
  original: HttpMatch,
): HttpRule {
  if (rule.policies?.includes(policy)) return rule;
  const { origin, action, auth } = rule;
  const marked = {
    ...rule,
    policies: [...(rule.policies ?? []), policy],
    inherited: [...(rule.inherited ?? []), policy],
  };
  const stack = stacked(above, protection) ?? protection;
  if (stack.refusal ?? protection.httpRefusal) return closed(marked);

  const all = stack.guards.filter(({ check }) => check.policy === policy);
  const lifted = all.filter((guard) => missing.skips(read, origin, guard));
  const guards = all.filter((guard) => !lifted.includes(guard));
  const own = checksOf(rule, above ?? {});
  const added = underPolicy({ origin, match: original, action, auth }, { ...protection, guards, lifted });
  // After the listener's checks, and before the route's.
  const wider = own.filter(({ name }) => above?.guards.some(({ check }) => check.name === name));
  const checks = [...wider, ...(added.checks ?? []), ...own.filter((check) => !wider.includes(check))];
  if (checks.length > MAX_CHECKS) return closed(marked);

  const vouched = own.flatMap(({ identityHeaders }) => identityHeaders);
  const remove = added.requestHeaders?.remove.filter((name) => !vouched.includes(name)) ?? [];
  const { headers, ...respond } = protection.settings.respond ?? {};
  return {
    ...marked,
    checks: added.checks ? checks : rule.checks,
    lifted: added.lifted ? [...(rule.lifted ?? []), ...added.lifted] : rule.lifted,
    errorPages: route ? rule.errorPages : rule.errorPages?.map((page) => ({ ...page, behindChecks: true })),
    httpsRedirect: rule.httpsRedirect ?? added.httpsRedirect,
    requestHeaders: followedBy(remove.length > 0 ? { set: [], add: [], remove } : undefined, rule.requestHeaders),
    ...("type" in respond && { action: respond, responseHeaders: followedBy(headers, rule.responseHeaders) }),
  };
}

function closed({ origin, match, policies, inherited, checks, httpsRedirect }: HttpRule): HttpRule {
  return { origin, match, policies, inherited, checks, httpsRedirect, action: { type: "respond", status: 500 } };
}
