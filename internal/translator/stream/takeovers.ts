// As for HTTP, a narrower hostname takes no connections from another namespace's older route with an IP list.
import type { Collection } from "../../collection/collection.ts";
import type { Read } from "../../collection/derive.ts";
import { objectOf, type Origin } from "../../ir/http.ts";
import type { TrafficPolicy } from "../../table/resources.ts";
import { hasPriorClaim, type Host, type Hosts, routesIn } from "../hosts.ts";
import type { CheckpointDefinition } from "../policy/traffic/checkpoints.ts";
import type { StreamRule } from "./stream-route.ts";

/** A rule that would have had the traffic, the one that keeps it, and the policy whose IP list the first lacks. */
export interface Overruled {
  readonly open: Origin;
  readonly guarded: Origin;
  readonly policy: string;
}

export interface StreamPolicies {
  readonly policies: Collection<TrafficPolicy>;
  readonly checkpoints: Collection<CheckpointDefinition>;
}

/** The rule that gets the host's traffic, and those ahead of it that do not. Takes the host's rules in order. */
export function chooseRule(
  { policies, checkpoints }: StreamPolicies,
  read: Read,
  hosts: Hosts<StreamRule>,
  host: Host,
  rules: readonly StreamRule[],
): { winner?: StreamRule; overruled: Overruled[] } {
  const guarded = rules.filter(({ ipChecks }) => ipChecks?.length);
  if (rules.length < 2 || guarded.length === 0) return { winner: rules[0], overruled: [] };
  const routes = routesIn(hosts.entriesFor(read, host));

  function claimAgainst(rule: StreamRule, other: StreamRule): Overruled[] {
    const [newcomer, owner] = [rule, other].map(({ origin }) => routes.get(objectOf(origin)));
    if (!newcomer || !owner || !hasPriorClaim(owner, newcomer)) return [];
    return (other.ipChecks ?? [])
      .filter((name) => !rule.ipChecks?.includes(name))
      .flatMap((name) => read.get(checkpoints, name)?.policy ?? [])
      .filter((policy) => !read.get(policies, policy)?.spec.exemptNamespaces?.includes(newcomer.route.namespace))
      .map((policy) => ({ open: rule.origin, guarded: other.origin, policy }));
  }

  const overruled: Overruled[] = [];
  const later = new Set(guarded);
  // A rule with a claim against one newcomer mostly has one against the next, so those are asked first.
  const claimants = new Set<StreamRule>();
  function firstClaim(rule: StreamRule): Overruled | undefined {
    for (const others of [claimants, later]) {
      for (const other of others) {
        const [claim] = claimAgainst(rule, other);
        if (claim && claimants.add(other)) return claim;
      }
    }
    return undefined;
  }
  for (const rule of rules) {
    later.delete(rule);
    claimants.delete(rule);
    const claim = firstClaim(rule);
    if (!claim) return { winner: rule, overruled };
    overruled.push(claim);
  }
  return { overruled };
}
