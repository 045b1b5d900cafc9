// Finds, for each host, the policies whose missing target used to take requests there. Their protection stays in force.
import type { ProtectedTarget } from "../../../../api/v1alpha1/traffic-policy/protected.ts";
import type { Collection } from "../../../collection/collection.ts";
import { derive, type Read } from "../../../collection/derive.ts";
import { expand } from "../../../collection/expand.ts";
import { Index } from "../../../collection/index.ts";
import { keyIn } from "../../../ir/gateway.ts";
import { type HttpMatch, objectOf, type Origin } from "../../../ir/http.ts";
import type { RouteKindName } from "../../../table/resources.ts";
import { fingerprint } from "../../fingerprint.ts";
import { covering, intersect } from "../../hostnames.ts";
import { groupOf, type Host } from "../../hosts.ts";
import { byPrecedence } from "../../http/precedence.ts";
import { carriesHttp, type Place, placeOf, portNameOf } from "../../listeners.ts";
import type { Guard } from "./checkpoints.ts";
import { type Layer, type Layers, protectionOf } from "./layers.ts";
import { backendsOf, type ProtectedInputs, type Remembered } from "./protected-traffic.ts";

/** A missing target of one policy, on one host of a listener that exists now. */
export interface MissingTarget extends Host {
  readonly policy: string;
  /** As in "HTTPRoute default/web". */
  readonly object: string;
  readonly section?: string;
  readonly protection: Layer;
  /** Set if it was a route. With its matches, these say which rules it came before. */
  readonly route?: Pick<ProtectedTarget, "backends" | "neighbours"> & {
    readonly hostname: string;
    readonly createdAt: number;
  };
  /** Left out if it took every request. */
  readonly matches?: readonly HttpMatch[];
}

/** Where a rule stands among those of a host. */
export interface Standing {
  readonly origin: Origin;
  /** Its route's own hostname, among those that cover the host. The narrowest has rank 0. */
  readonly rank: number;
  /** Left out for TCP, TLS and UDP. */
  readonly match?: HttpMatch;
}

type OldListener = ProtectedTarget["listeners"][number];

export class MissingTargets {
  readonly all: Collection<MissingTarget>;
  /** Each needs a virtual host or a filter chain of its own, since the rest of a wider hostname stays open. */
  readonly httpHosts: Collection<Host[]>;
  readonly streamHosts: Collection<Host[]>;
  readonly #byHost: Index<MissingTarget>;
  /** By Gateway, port, namespace and each wider hostname. */
  readonly #narrower: Index<{ readonly group: string; readonly listener: Place }>;

  constructor(
    private readonly inputs: ProtectedInputs & { readonly policyLayers: Collection<Layers> },
    traffic: Collection<Remembered>,
  ) {
    const narrower = expand(
      "narrowerListeners",
      [inputs.owners],
      (owner) =>
        covering(owner.hostname)
          .slice(1)
          .map((wider) => ({
            group: keyIn(owner.gateway, portNameOf(owner), namespaceOf(owner.origin.object), wider),
            listener: placeOf(owner),
          })),
      ({ group, listener }) => keyIn(group, listener.hostname),
    );
    this.#narrower = new Index(narrower, ({ group }) => group);
    const byPolicy = derive("policyMissingTargets", traffic, ({ targets }, read, policy) => {
      const placed = targets.filter(({ missing }) => missing).flatMap((record) => this.#place(read, policy, record));
      return placed.length > 0 ? placed : undefined;
    });
    this.all = expand(
      "missingTargets",
      [byPolicy],
      (each) => each,
      ({ listener, hostname, policy, object, section = "", route }) =>
        keyIn(groupOf(listener, hostname), policy, object, section, route?.hostname ?? ""),
    );
    this.#byHost = new Index(this.all, ({ listener, hostname }) => groupOf(listener, hostname));
    const hostsOf = (name: string, isHttp: boolean): Collection<Host[]> =>
      derive(name, this.all, ({ listener, hostname }) =>
        carriesHttp(listener) === isHttp ? [{ listener, hostname }] : undefined,
      );
    this.httpHosts = hostsOf("missingTargetHttpHosts", true);
    this.streamHosts = hostsOf("missingTargetStreamHosts", false);
  }

  on(read: Read, { listener, hostname }: Host): MissingTarget[] {
    return covering(hostname).flatMap((each) => read.lookup(this.#byHost, groupOf(listener, each)));
  }

  /** The listeners of the policy's namespace that take part of the old one's hostname. */
  narrowerThan(read: Read, { gateway, port, hostname }: OldListener, policy: string): Place[] {
    const group = keyIn(gateway, port, namespaceOf(policy), hostname);
    return read.lookup(this.#narrower, group).map(({ listener }) => listener);
  }

  /** Whether the rule has the target's protection for the requests that they share. `old` is one of the target's matches. */
  protects(read: Read, host: Host, target: MissingTarget, { origin, rank, match }: Standing, old?: HttpMatch): boolean {
    const { policy, route, matches } = target;
    // A tenant that gives up a hostname has no say over the next one to use it.
    const owners = route ? [origin.object] : [origin.object, host.listener.origin.object, host.listener.gateway];
    if (!owners.some((key) => namespaceOf(key) === namespaceOf(policy))) return false;
    // If a route's matches were too many to record, any rule may have been among them.
    if (!route || (match && !matches)) return true;

    const order = rank - covering(host.hostname).indexOf(route.hostname) || (match && old && byPrecedence(match, old));
    if (order && order > 0) return true;
    const rival = read.get(this.inputs.routes[origin.kind as RouteKindName], origin.object);
    if (!rival || (!order && rival.metadata.createdAt >= route.createdAt)) return true;
    // The rule has precedence. If it is new and leads to the same backend, it is the old route with narrower matches.
    const { neighbours, backends = [] } = route;
    return isNew(neighbours, host.hostname, match) && backendsOf(rival).some((each) => backends.includes(each));
  }

  /** Whether the rule has `skipInheritedAccess`, and a listener's policy allows that. */
  skips(read: Read, origin: Origin, { exemptNamespaces, ofRoute }: Guard): boolean {
    if (ofRoute || exemptNamespaces.length === 0) return false;
    const layers = read.get(this.inputs.policyLayers, objectOf(origin));
    return ["", origin.section].some((section) => exemptNamespaces.includes(layers?.get(section)?.skipsAs ?? ""));
  }

  #place(read: Read, policy: string, record: ProtectedTarget): MissingTarget[] {
    const { target: object, sectionName: section, hostnames, createdAt = "", matches, backends, neighbours } = record;
    const checked = read.get(this.inputs.policies, policy);
    const protection = checked && protectionOf(checked, { object, section });
    if (!protection) return [];
    const shared = { policy, object, section, protection, matches };

    return record.listeners.flatMap((old): MissingTarget[] => {
      // Not only the narrowest: a wider listener may still have connections that were made for the hostname.
      const listeners = covering(old.hostname)
        .flatMap((each) => read.get(this.inputs.owners, keyIn(old.gateway, old.port, each)) ?? [])
        .map(placeOf);
      if (!hostnames) {
        const successors = this.narrowerThan(read, old, policy).filter(({ hostname }) => isNew(neighbours, hostname));
        return [
          ...listeners.map((listener) => ({ ...shared, listener, hostname: old.hostname })),
          ...successors.map((listener) => ({ ...shared, listener, hostname: listener.hostname })),
        ];
      }
      const wasHttp = /^(HTTP|GRPC)Route /.test(object);
      return hostnames.flatMap((own) => {
        const hostname = intersect(own, old.hostname);
        const route = { hostname: own, createdAt: Date.parse(createdAt) || 0, backends, neighbours };
        return listeners.flatMap((listener) =>
          hostname && carriesHttp(listener) === wasHttp ? { ...shared, listener, hostname, route } : [],
        );
      });
    });
  }
}

export function namespaceOf(key: string): string {
  return key.split("/")[0] as string;
}

/** Stands for a listener or a stream's route on a hostname, or for one match of a rule there. */
export function neighbourId(hostname: string, match?: HttpMatch): string {
  const { path, method, headers, queryParams } = match ?? {};
  const idOf = (): string => fingerprint(JSON.stringify([hostname, path, method, headers, queryParams]));
  if (!match) return idOf();
  const known = NEIGHBOUR_IDS.get(match) ?? new Map<string, string>();
  const id = known.get(hostname) ?? idOf();
  if (known.size < MOST_HOSTNAMES_KEPT) NEIGHBOUR_IDS.set(match, known.set(hostname, id));
  return id;
}

/** A match is asked for its id once for each protected rule that it meets. One without a hostname is on every host. */
const NEIGHBOUR_IDS = new WeakMap<HttpMatch, Map<string, string>>();
const MOST_HOSTNAMES_KEPT = 8;

/** Whether it is known not to have been beside the target. */
function isNew(neighbours: readonly string[] | undefined, hostname: string, match?: HttpMatch): boolean {
  return !!neighbours && !covering(hostname).some((each) => neighbours.includes(neighbourId(each, match)));
}
