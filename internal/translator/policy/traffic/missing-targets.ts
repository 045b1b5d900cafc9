// Finds, for each host, the policies whose missing target used to take requests there. Their protection stays in force.
import type { Collection } from "../../../collection/collection.ts";
import { derive, type Read } from "../../../collection/derive.ts";
import { expand } from "../../../collection/expand.ts";
import { Index } from "../../../collection/index.ts";
import { keyIn } from "../../../ir/gateway.ts";
import { type HttpMatch, objectOf, type Origin } from "../../../ir/http.ts";
import type { RouteKindName } from "../../../table/resources.ts";
import { routesOf } from "../../../table/table.ts";
import { covering, intersect } from "../../hostnames.ts";
import { groupOf, type Host } from "../../hosts.ts";
import { carriesHttp, placeOf } from "../../listeners.ts";
import type { Guard } from "./checkpoints.ts";
import { type Layer, type Layers, protectionOf } from "./layers.ts";
import type { ProtectedInputs, Remembered } from "./protected-traffic.ts";

/** A missing target of one policy, on one host of a listener that exists now. */
export interface MissingTarget extends Host {
  readonly policy: string;
  /** As in "HTTPRoute default/web". */
  readonly object: string;
  readonly section?: string;
  readonly protection: Layer;
  /** Set if it was a route. With its matches, these say which rules it came before. */
  readonly route?: { readonly hostname: string; readonly createdAt: number };
  /** Left out if it took every request. */
  readonly matches?: readonly HttpMatch[];
}

/** Where a rule stands among those of a host. */
export interface Standing {
  readonly origin: Origin;
  /** Its route's own hostname, among those that cover the host. The narrowest has rank 0. */
  readonly rank: number;
}

export class MissingTargets {
  readonly all: Collection<MissingTarget>;
  /** Each needs a virtual host or a filter chain of its own, since the rest of a wider hostname stays open. */
  readonly httpHosts: Collection<Host[]>;
  readonly streamHosts: Collection<Host[]>;
  readonly #byHost: Index<MissingTarget>;

  constructor(
    private readonly inputs: ProtectedInputs & { readonly policyLayers: Collection<Layers> },
    traffic: Collection<Remembered>,
  ) {
    const byPolicy = derive("policyMissingTargets", traffic, (each, read, key) => place(inputs, read, key, each));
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

  /**
   * Whether the target came before this rule, and may protect it. `byMatch` is negative if the rule's match has
   * precedence over the target's, and zero if they tie.
   */
  precedes(read: Read, host: Host, missing: MissingTarget, { origin, rank }: Standing, byMatch = 0): boolean {
    const { policy, route, matches } = missing;
    // A tenant that gives up a hostname has no say over the next one to use it.
    const owners = route ? [origin.object] : [origin.object, host.listener.origin.object, host.listener.gateway];
    if (!owners.some((key) => namespaceOf(key) === namespaceOf(policy))) return false;
    // If a route's matches were too many to record, any rule may have been among them.
    if (!route || (!matches && carriesHttp(host.listener))) return true;
    const order = rank - covering(host.hostname).indexOf(route.hostname) || byMatch;
    if (order !== 0) return order > 0;
    const rival = read.get(routesOf(this.inputs.table)[origin.kind as RouteKindName], origin.object);
    return (rival?.metadata.createdAt ?? Infinity) >= route.createdAt;
  }

  /** Whether the rule has `skipInheritedAccess`, and a listener's policy allows that. */
  skips(read: Read, origin: Origin, { exemptNamespaces, ofRoute }: Guard): boolean {
    if (ofRoute || exemptNamespaces.length === 0) return false;
    const layers = read.get(this.inputs.policyLayers, objectOf(origin));
    return ["", origin.section].some((section) => exemptNamespaces.includes(layers?.get(section)?.skipsAs ?? ""));
  }
}

function namespaceOf(key: string): string | undefined {
  return key.split("/")[0];
}

/** On every listener that covers the old one's hostname: a wider one may still have connections that were made for it. */
function place(
  { policies, owners }: ProtectedInputs,
  read: Read,
  policy: string,
  { targets }: Remembered,
): MissingTarget[] | undefined {
  const placed = targets
    .filter(({ missing }) => missing)
    .flatMap(({ target: object, sectionName: section, listeners, hostnames, createdAt = "", matches }) => {
      const checked = read.get(policies, policy);
      const protection = checked && protectionOf(checked, { object, section });
      if (!protection) return [];
      const wasHttp = /^(HTTP|GRPC)Route /.test(object);
      return listeners.flatMap((old) =>
        covering(old.hostname)
          .flatMap((each) => read.get(owners, keyIn(old.gateway, old.port, each)) ?? [])
          .filter((owner) => !hostnames || carriesHttp(owner) === wasHttp)
          .flatMap((owner) =>
            (hostnames ?? [old.hostname]).flatMap((own): MissingTarget | [] => {
              const hostname = intersect(own, old.hostname);
              const route = hostnames && { hostname: own, createdAt: Date.parse(createdAt) || 0 };
              return hostname
                ? { listener: placeOf(owner), hostname, policy, object, section, protection, route, matches }
                : [];
            }),
          ),
      );
    });
  return placed.length > 0 ? placed : undefined;
}
