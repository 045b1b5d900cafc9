// Two logins on one host may both want a path, as they do by default. The first answers it, and the other can sign nobody in.
import type { Collection } from "../../collection/collection.ts";
import { derive } from "../../collection/derive.ts";
import { expand } from "../../collection/expand.ts";
import { Index } from "../../collection/index.ts";
import { keyIn } from "../../ir/gateway.ts";
import type { VirtualHost } from "../../ir/http.ts";
import { Problem } from "../conditions.ts";
import { matchesAll } from "./matches.ts";

export interface LostPath {
  readonly gateway: string;
  readonly loser: string;
  readonly winner: string;
}

/** By the policy that lost. */
export function lostLoginPaths(hosts: Collection<VirtualHost>): Index<LostPath> {
  const all = expand(
    "lostLoginPaths",
    [derive("hostLostLoginPaths", hosts, lostIn)],
    (each) => each,
    ({ gateway, loser, winner }) => keyIn(gateway, loser, winner),
  );
  return new Index(all, ({ loser }) => loser);
}

export function lostPathProblem({ winner }: LostPath): Problem {
  return new Problem(
    "Conflicted",
    `TrafficPolicy ${winner} takes its spec.oidc.callbackPath or logoutPath on a host that the two share, so signing in or out fails there. Give each its own.`,
  );
}

function lostIn({ gateway, rules }: VirtualHost): LostPath[] | undefined {
  const winners = new Map<string, string>();
  const lost: LostPath[] = [];
  for (const { match, action } of rules) {
    // The rules of a wider hostname come after, and then none of their users is on this host.
    if (matchesAll(match)) break;
    if (action.type !== "respond" || !action.login) continue;
    const path = match.path.value;
    const winner = winners.get(path) ?? action.login;
    winners.set(path, winner);
    if (winner !== action.login) lost.push({ gateway, loser: action.login, winner });
  }
  return lost.length > 0 ? lost : undefined;
}
