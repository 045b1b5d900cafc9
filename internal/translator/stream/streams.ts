// Where each TCP port, SNI name and UDP port sends its traffic. Nothing tells two routes on one apart, so the first has it all.
import type { Collection } from "../../collection/collection.ts";
import { derive, type Read } from "../../collection/derive.ts";
import type { Sources } from "../../collection/expand.ts";
import type { Backend } from "../../ir/backend.ts";
import type { IpRule } from "../../ir/checkpoint.ts";
import { objectOf } from "../../ir/http.ts";
import type { TrafficPolicy } from "../../table/resources.ts";
import { allListeners, type CheckedGateway } from "../gateways.ts";
import { type Host, Hosts, type Owner, ownerOf, rulesIn } from "../hosts.ts";
import { carriesHttp, placeOf, portNameOf } from "../listeners.ts";
import { canCheck, type CheckpointDefinition } from "../policy/traffic/checkpoints.ts";
import { type MissingTargets, namespaceOf } from "../policy/traffic/missing-targets.ts";
import type { Route } from "../routes.ts";
import type { StreamRule } from "./stream-route.ts";
import { chooseRule, type Overruled } from "./takeovers.ts";
import { UnguardedStreams } from "./unguarded.ts";

export interface Stream extends Omit<StreamRule, "ipChecks"> {
  readonly ipRules: readonly IpRule[];
  readonly listener: Owner;
  readonly hostname: string;
  readonly name: string;
  /** The other routes of the winner's namespace that cover the hostname, as in "TLSRoute default/web". */
  readonly passedOver?: readonly string[];
  /** The policies that apply only because their own target, which is missing, used to take this traffic. */
  readonly inherited?: readonly string[];
  readonly overruled?: readonly Overruled[];
}

export function streamCollection(
  gateways: Collection<CheckedGateway>,
  owners: Collection<Owner>,
  checkpoints: Collection<CheckpointDefinition>,
  missing: MissingTargets,
  policies: Collection<TrafficPolicy>,
  routes: Sources<Route<StreamRule>>,
): Collection<Stream> {
  // A listener holds its own hostname even with no routes, so that its connections never reach another listener's.
  const own = derive("streamListenerHosts", gateways, (gateway): Host[] =>
    allListeners(gateway)
      .filter((each) => !carriesHttp(each))
      .map((each) => ({ listener: placeOf(each), hostname: each.hostname })),
  );
  const hosts = new Hosts("stream", [own, missing.streamHosts], routes);
  const unguarded = new UnguardedStreams(routes);

  return derive("streams", hosts.all, (host, read): Stream | undefined => {
    const listener = ownerOf(owners, read, host);
    if (listener?.id !== host.listener.id || listener.refused) return undefined;
    const lists = rulesIn(hosts.entriesFor(read, host));
    const { winner: first, overruled } = chooseRule({ policies, checkpoints }, read, hosts, host, lists.flat());
    const rank = lists.findIndex((rules) => first && rules.includes(first));
    const rule: StreamRule & Pick<Stream, "inherited"> = first
      ? underMissingTargets(missing, read, host, first, rank)
      : { origin: listener.origin, shares: [] };
    const { origin, idleMs, ipChecks = [] } = rule;
    const passedOver = lists
      .flat()
      .filter((each) => each !== first && namespaceOf(each.origin.object) === namespaceOf(origin.object))
      .map((each) => objectOf(each.origin));
    const ipRules = ipChecks.flatMap((name) => read.get(checkpoints, name)?.ip ?? []);
    // A list that is missing could not be used.
    const isClosed = ipRules.length < ipChecks.length || unguarded.closes(read, host, namespaceOf(origin.object), rank);
    const shares = isClosed ? [] : rule.shares;
    return {
      listener,
      hostname: host.hostname,
      name: `${portNameOf(listener)}/${host.hostname}`,
      origin,
      passedOver: passedOver.length > 0 ? passedOver : undefined,
      overruled: overruled.length > 0 ? overruled : undefined,
      inherited: rule.inherited,
      ipRules,
      idleMs,
      shares: listener.passthrough
        ? shares.map(({ backend, weight }) => ({ backend: backend && untouched(backend), weight }))
        : shares,
    };
  });
}

/** Adds the IP lists of the policies whose missing target used to take this traffic. Any other access rule closes it. */
function underMissingTargets(
  missing: MissingTargets,
  read: Read,
  host: Host,
  rule: StreamRule,
  rank: number,
): StreamRule & Pick<Stream, "inherited"> {
  const { origin, ipChecks = [] } = rule;
  const targets = missing
    .on(read, host)
    // A route that lacks the rule which a policy names has that policy's protection already.
    .filter((target) => target.object !== objectOf(origin) && missing.protects(read, host, target, { origin, rank }));
  if (targets.length === 0) return rule;
  const inherited = targets.map(({ policy }) => policy);
  const protections = targets.map(({ protection }) => protection);
  const guards = protections.flatMap((each) => each.guards).filter((guard) => !missing.skips(read, origin, guard));
  const isUdp = host.listener.protocol === "UDP";
  if (
    protections.some(({ refusal }) => refusal) ||
    guards.some(({ check, isAimed }) => !canCheck(isUdp, check.kinds, isAimed))
  )
    return { origin, inherited, shares: [] };
  const added = guards.filter(({ check }) => check.kinds.includes("ip")).map(({ check }) => check.name);
  return { ...rule, inherited, ipChecks: [...new Set([...ipChecks, ...added])] };
}

/** What is passed through is TLS already, so no BackendTLSPolicy may wrap it again. */
function untouched(backend: Backend): Backend {
  return { ...backend, name: `${backend.name}-passthrough`, protocol: "passthrough", tls: undefined };
}
