// Finds OIDC policies whose logins get in each other's way. Each login has a callback path and a logout path, and two
// policies on one host have the same ones unless they set their own. The first rule for such a path answers it, so the
// other policy can sign nobody in. This file reads the finished virtual hosts,
// and writes the status problem for that policy.
import type { Collection } from "../../../collection/collection.ts";
import { derive } from "../../../collection/derive.ts";
import { expand } from "../../../collection/expand.ts";
import { Index } from "../../../collection/index.ts";
import type { VirtualHost } from "../../../ir/http.ts";
import { keyIn } from "../../../ir/keys.ts";
import { Field } from "../../../object/field.ts";
import { Problem } from "../../../object/problem.ts";
import type { ObjectRef } from "../../../object/ref.ts";
import { matchesAll } from "../../route/http/matches.ts";

/** Two TrafficPolicies that want the same login path on some host of a Gateway. Each is given by its key. */
export interface LoginPathConflict {
  readonly gateway: string;
  /** The policy whose rule for the path is never reached. */
  readonly shadowed: string;
  /** The policy that answers the path. */
  readonly answering: string;
}

/**
 * Returns the conflicts on all hosts, indexed by the policy that is shadowed. A host is searched again only when it
 * changes (`derive`), and `expand` merges equal conflicts from different hosts.
 */
export function loginPathConflicts(hosts: Collection<VirtualHost>): Index<LoginPathConflict> {
  const conflicts = expand(
    "lostLoginPaths",
    [derive("hostLostLoginPaths", hosts, conflictsOn)],
    (ofHost) => ofHost,
    ({ gateway, shadowed, answering }) => keyIn(gateway, shadowed, answering),
  );
  return new Index(conflicts, ({ shadowed }) => shadowed);
}

/** Returns the problem for the status of the policy that is shadowed. */
export function loginPathProblem(policy: ObjectRef, { answering }: LoginPathConflict): Problem {
  return new Problem(
    Field.of(policy, "spec", "oidc", "callbackPath"),
    "Conflicted",
    `TrafficPolicy ${answering} takes its spec.oidc.callbackPath or logoutPath on a host that the two share, so signing in or out fails there. Give each its own.`,
  );
}

function conflictsOn({ gateway, rules }: VirtualHost): LoginPathConflict[] | undefined {
  const policyByPath = new Map<string, string>();
  const conflicts: LoginPathConflict[] = [];
  for (const { match, action } of rules) {
    // No request gets past this rule. Any logins after it are for a wider hostname, and have no users on this host.
    if (matchesAll(match)) break;
    // On the rule for a callback or logout path, `login` is the key of its policy.
    if (action.type !== "respond" || !action.login) continue;
    const path = match.path.value;
    const answering = policyByPath.get(path) ?? action.login;
    policyByPath.set(path, answering);
    if (answering !== action.login) conflicts.push({ gateway, shadowed: action.login, answering });
  }
  return conflicts.length > 0 ? conflicts : undefined;
}
