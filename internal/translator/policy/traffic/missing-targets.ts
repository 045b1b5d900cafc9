// Keeps a TrafficPolicy's protection in force after its target is renamed or deleted. This file takes the record of the
// traffic that the target took (protected-traffic.ts), and finds the hosts that get that traffic now. The code that
// builds a virtual host or a TCP proxy then asks `MissingTargets` which policies to add, and to which rules.
//
// A *host* is one hostname on one listener. A *neighbour* is a rule or listener of the target's namespace that had
// precedence over the target while it existed. `derive` is a cached map over a collection, `expand` flattens lists into
// a keyed collection, and whatever looks something up through `read` reruns when that changes (see
// collection/collection.ts).
import type { ProtectedTarget } from "../../../../api/v1alpha1/traffic-policy/protected.ts";
import type { Collection } from "../../../collection/collection.ts";
import { derive, type Read } from "../../../collection/derive.ts";
import { expand } from "../../../collection/expand.ts";
import { Index } from "../../../collection/index.ts";
import type { HttpMatch, Origin } from "../../../ir/http.ts";
import { keyIn } from "../../../ir/keys.ts";
import { isRoute, keyOf, type ObjectRef, titleOf } from "../../../object/ref.ts";
import { carriesHttp, type ListenerRef, listenerRefOf, portNameOf } from "../../gateway/listeners.ts";
import { coveringHostnames, intersect } from "../../host/hostnames.ts";
import { type Host, hostKey } from "../../host/hosts.ts";
import { byPrecedence } from "../../host/match/precedence.ts";
import type { AttachedCheck } from "./access-listeners.ts";
import type { TargetPolicies, TargetPolicy } from "./effective-policy.ts";
import { isNewNeighbour } from "./neighbour-ids.ts";
import {
  backendTitles,
  findRecordedTarget,
  type ProtectedInputs,
  type ProtectedTrafficRecord,
} from "./protected-traffic.ts";
import { protectionOf } from "./target-policy.ts";

/** A missing target of one policy, on one host of a listener that exists now. */
export interface MissingTarget extends Host {
  /** The key of the TrafficPolicy. */
  readonly policy: string;
  /** The target that is missing. It is in the policy's namespace, as every target is. */
  readonly ref: ObjectRef;
  /** The part of the policy that stays in force. */
  readonly protection: TargetPolicy;
  /**
   * Set if the target was a route or a rule. Together with `matches`, this decides which of today's rules the target
   * had precedence over.
   */
  readonly route?: Pick<ProtectedTarget, "backends" | "neighbours"> & {
    /** The route's own hostname that covers the host. */
    readonly hostname: string;
    readonly createdAt: number;
  };
  /** The requests that the target took. Left out if it took every request. */
  readonly matches?: readonly HttpMatch[];
}

/** A rule that is on a host now, with what decides its precedence there. */
interface RankedRule {
  readonly origin: Origin;
  /** The place of its route's own hostname among those that cover the host. The narrowest has rank 0. */
  readonly rank: number;
  /** Left out for TCP, TLS and UDP. */
  readonly match?: HttpMatch;
}

type RecordedListener = ProtectedTarget["listeners"][number];

/** The missing targets of all policies, indexed by host. */
export class MissingTargets {
  readonly all: Collection<MissingTarget>;
  /**
   * The HTTP hosts with a missing target. Each needs a virtual host of its own, so that the protection does not spread
   * to the other hostnames under a wildcard.
   */
  readonly httpHosts: Collection<Host[]>;
  /** The TCP, TLS and UDP hosts with a missing target. Each needs a filter chain of its own, for the same reason. */
  readonly streamHosts: Collection<Host[]>;
  readonly #byHost: Index<MissingTarget>;
  /**
   * The current listeners, indexed by Gateway, port, namespace and each wildcard that covers their hostname. A listener
   * for `a.example.com` is found under `*.example.com` and under `*`.
   */
  readonly #listenersByWiderHostname: Index<{ readonly group: string; readonly listener: ListenerRef }>;

  constructor(
    // `targetPolicies` has the merged policies on each object, by the object's title and then by section.
    private readonly inputs: ProtectedInputs & { readonly targetPolicies: Collection<TargetPolicies> },
    traffic: Collection<ProtectedTrafficRecord>,
  ) {
    // `owners` has the listener that serves each hostname on each port. `slice(1)` drops the hostname itself.
    const narrowerListeners = expand(
      "narrowerListeners",
      [inputs.owners],
      (owner) =>
        coveringHostnames(owner.hostname)
          .slice(1)
          .map((wider) => ({
            group: keyIn(owner.gateway, portNameOf(owner), owner.origin.namespace, wider),
            listener: listenerRefOf(owner),
          })),
      ({ group, listener }) => keyIn(group, listener.hostname),
    );
    this.#listenersByWiderHostname = new Index(narrowerListeners, ({ group }) => group);

    // By policy: its missing targets, once for each host that now gets their traffic.
    const byPolicy = derive("policyMissingTargets", traffic, ({ targets }, read, policy) => {
      const missing = targets.filter((record) => record.missing);
      const onHosts = missing.flatMap((record) => this.#placeOnHosts(read, policy, record));
      return onHosts.length > 0 ? onHosts : undefined;
    });
    this.all = expand(
      "missingTargets",
      [byPolicy],
      (targets) => targets,
      ({ listener, hostname, policy, ref, route }) =>
        keyIn(hostKey(listener, hostname), policy, titleOf(ref), ref.section ?? "", route?.hostname ?? ""),
    );
    this.#byHost = new Index(this.all, ({ listener, hostname }) => hostKey(listener, hostname));
    this.httpHosts = derive("missingTargetHttpHosts", this.all, ({ listener, hostname }) =>
      carriesHttp(listener) ? [{ listener, hostname }] : undefined,
    );
    this.streamHosts = derive("missingTargetStreamHosts", this.all, ({ listener, hostname }) =>
      carriesHttp(listener) ? undefined : [{ listener, hostname }],
    );
  }

  /** The missing targets that took traffic of this host, under its own hostname or a wider one. */
  on(read: Read, { listener, hostname }: Host): MissingTarget[] {
    return coveringHostnames(hostname).flatMap((wider) => read.lookup(this.#byHost, hostKey(listener, wider)));
  }

  /** The listeners of a namespace that take part of a recorded listener's hostname, on the same port. */
  narrowerThan(read: Read, { gateway, port, hostname }: RecordedListener, namespace: string): ListenerRef[] {
    const group = keyIn(gateway, port, namespace, hostname);
    return read.lookup(this.#listenersByWiderHostname, group).map(({ listener }) => listener);
  }

  /**
   * Whether `rule` gets the target's protection, for the requests that it shares with `oldMatch`,
   * one of the target's matches.
   */
  protects(read: Read, host: Host, target: MissingTarget, rule: RankedRule, oldMatch?: HttpMatch): boolean {
    const { ref, route: oldRoute, matches } = target;
    const { origin, rank, match } = rule;
    // The target was a listener or a ListenerSet. Its policy applies only if the rule, the new listener or the Gateway
    // is in the policy's namespace, so a namespace that gives up a hostname cannot control the next one to use it.
    if (!oldRoute)
      return [origin.namespace, host.listener.origin.namespace, host.listener.gatewayNamespace].includes(ref.namespace);
    if (origin.namespace !== ref.namespace) return false;
    // If the route's matches were too many to record, any rule may have been among them.
    if (match && !matches) return true;

    // Precedence goes by hostname, then by match, then by age. A positive order means that the old route came first.
    let order = rank - coveringHostnames(host.hostname).indexOf(oldRoute.hostname);
    if (order === 0 && match && oldMatch) order = byPrecedence(match, oldMatch);
    if (order > 0) return true;
    const route = isRoute(origin) ? read.get(this.inputs.routes[origin.kind], keyOf(origin)) : undefined;
    if (!route || (order === 0 && route.metadata.createdAt >= oldRoute.createdAt)) return true;

    // The rule has precedence over the old route, so it stays unprotected if it was already there. But if it is new and
    // leads to the same backend, it is taken for the old route with narrower matches.
    const { neighbours, backends: oldBackends = [] } = oldRoute;
    if (!isNewNeighbour(neighbours, host.hostname, match)) return false;
    return backendTitles(route).some((backend) => oldBackends.includes(backend));
  }

  /**
   * Whether the rule at `origin` skips a missing listener's check: it has `skipInheritedAccess`, and the check's policy
   * lists its namespace in `exemptNamespaces`.
   */
  skips(read: Read, origin: Origin, { exemptNamespaces, ofRoute }: AttachedCheck): boolean {
    if (ofRoute || exemptNamespaces.length === 0) return false;
    const bySection = read.get(this.inputs.targetPolicies, titleOf(origin));
    // The empty section has the policies on the whole route.
    return ["", origin.section].some((section) => exemptNamespaces.includes(bySection?.get(section)?.skipsAs ?? ""));
  }

  /** Finds the hosts that now get the traffic of one missing target. */
  #placeOnHosts(read: Read, policy: string, record: ProtectedTarget): MissingTarget[] {
    const checkedPolicy = read.get(this.inputs.policies, policy);
    const ref = checkedPolicy && findRecordedTarget(checkedPolicy, record);
    const protection = ref && protectionOf(checkedPolicy, ref);
    if (!protection) return [];
    const hosts = record.listeners.flatMap((oldListener) =>
      record.hostnames
        ? this.#hostsOfRoute(read, ref, record, oldListener)
        : this.#hostsOfListener(read, ref, record, oldListener),
    );
    return hosts.map((host) => ({ policy, ref, protection, matches: record.matches, ...host }));
  }

  /**
   * Returns the hosts that get a missing listener's traffic: those of the listeners that cover its hostname, and of
   * narrower listeners that did not exist beside it.
   */
  #hostsOfListener(read: Read, ref: ObjectRef, { neighbours }: ProtectedTarget, oldListener: RecordedListener): Host[] {
    const wider = this.#listenersCovering(read, oldListener);
    const narrower = this.narrowerThan(read, oldListener, ref.namespace);
    const newNarrower = narrower.filter(({ hostname }) => isNewNeighbour(neighbours, hostname));
    return [
      ...wider.map((listener) => ({ listener, hostname: oldListener.hostname })),
      ...newNarrower.map((listener) => ({ listener, hostname: listener.hostname })),
    ];
  }

  /** Returns the hosts that get a missing route's traffic: each of its hostnames that its old listener accepted. */
  #hostsOfRoute(
    read: Read,
    ref: ObjectRef,
    { hostnames = [], createdAt = "", backends, neighbours }: ProtectedTarget,
    oldListener: RecordedListener,
  ): (Host & Pick<MissingTarget, "route">)[] {
    const wasHttp = ref.kind === "HTTPRoute" || ref.kind === "GRPCRoute";
    const listeners = this.#listenersCovering(read, oldListener).filter(
      (listener) => carriesHttp(listener) === wasHttp,
    );
    return hostnames.flatMap((routeHostname) => {
      const hostname = intersect(routeHostname, oldListener.hostname);
      if (!hostname) return [];
      const route = { hostname: routeHostname, createdAt: Date.parse(createdAt) || 0, backends, neighbours };
      return listeners.map((listener) => ({ listener, hostname, route }));
    });
  }

  /**
   * Returns the current listeners whose hostname covers a recorded listener's. It returns all and not only the most
   * specific, since a less specific one may still have connections that were made for the hostname.
   */
  #listenersCovering(read: Read, { gateway, port, hostname }: RecordedListener): ListenerRef[] {
    return coveringHostnames(hostname)
      .flatMap((wider) => read.get(this.inputs.owners, keyIn(gateway, port, wider)) ?? [])
      .map(listenerRefOf);
  }
}
