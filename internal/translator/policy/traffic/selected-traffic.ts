// Lets a TrafficPolicy go on protecting the traffic of a route that it selected by label, after that route is deleted or
// detached. protected-traffic.ts does the same for the targets that a policy names.
//
// A policy may select thousands of routes, so each has a record of its own, which is kept only in memory. When a route
// goes, its record moves into the policy's, and so into the policy's status. A route that only loses its label is not
// remembered, since that is how a user takes the policy off it.
import { uniqBy } from "es-toolkit";
import type { ProtectedTarget } from "../../../../api/v1alpha1/traffic-policy/protected.ts";
import type { Collection } from "../../../collection/collection.ts";
import { derive, type Read } from "../../../collection/derive.ts";
import { expand } from "../../../collection/expand.ts";
import { Index } from "../../../collection/index.ts";
import { isRoute, keyOf, titleOf } from "../../../object/ref.ts";
import { routesByKind } from "../../../table/table.ts";
import type { CheckedPolicy } from "./checked-policy.ts";
import { asStored, type ProtectedInputs, type ProtectedTrafficRecord, routeTraffic } from "./protected-traffic.ts";
import { namesWhole, type RouteSelection, selectionKey } from "./selection.ts";
import { isProtective, protectionOf } from "./target-policy.ts";

/** How many missing routes a policy remembers. Selected routes may come and go without end, as for previews. */
const MAX_REMEMBERED = 16;

export class SelectedTraffic {
  /** The traffic that each selected route takes now, by `selectionKey`. */
  readonly current: Collection<ProtectedTrafficRecord>;
  /** By policy, the records of the last batch whose route takes no traffic any more. */
  readonly #justEnded: Index<ProtectedTrafficRecord>;

  constructor(
    private readonly inputs: ProtectedInputs,
    private readonly selection: RouteSelection,
  ) {
    this.current = derive("selectedTraffic", selection.routes, ({ policy: key, route, isOverLimit }, read, id) => {
      const policy = read.get(inputs.policies, key) as CheckedPolicy;
      const protection = isOverLimit || namesWhole(policy, route) ? undefined : protectionOf(policy, route);
      const traffic = protection && routeTraffic(inputs, read, route, protection);
      if (!traffic) return undefined;
      const target = asStored({ target: titleOf(route), selected: { kind: route.kind, name: route.name }, ...traffic });
      const { uid, namespace, generation } = policy.metadata;
      return { key: id, policy: key, uid, namespace, observedGeneration: generation, targets: [target] };
    });
    const ofRoutes = expand(
      "selectedTrafficInMemory",
      [inputs.memory],
      (record) => (record.key === record.policy ? [] : [record]),
      ({ key }) => key,
    );
    const ended = derive("endedSelectedTraffic", ofRoutes, (record, read, key) =>
      read.get(this.current, key) ? undefined : record,
    );
    this.#justEnded = new Index(ended, ({ policy }) => policy);
  }

  /**
   * Returns the records of the routes that a policy selected and that are missing, the latest first. An edit of the
   * policy drops those that were missing before it.
   */
  readonly missingRoutes = (read: Read, policy: CheckedPolicy): ProtectedTarget[] => {
    if (!policy.spec.targetSelectors || !isProtective(policy)) return [];
    const { uid, generation } = policy.metadata;
    const key = keyOf(policy.metadata);
    const inMemory = read.get(this.inputs.memory, key);
    const earlier = inMemory?.uid === uid ? inMemory : read.get(this.inputs.table.trafficPolicies, key)?.savedProtected;
    const records = [
      ...read.lookup(this.#justEnded, key).flatMap((record) => (record.uid === uid ? record.targets : [])),
      ...(earlier?.observedGeneration === generation ? earlier.targets : []),
    ];
    return uniqBy(
      records.filter((record) => this.#isMissing(read, policy, record)),
      ({ target }) => target,
    )
      .slice(0, MAX_REMEMBERED)
      .map((record) => ({ ...record, missing: true }));
  };

  /** Whether a record is of a selected route that is gone, or that is still selected but attached to no listener. */
  #isMissing(read: Read, policy: CheckedPolicy, { selected }: ProtectedTarget): boolean {
    const route = selected && { ...selected, namespace: policy.metadata.namespace };
    if (!route || !isRoute(route) || namesWhole(policy, route)) return false;
    const id = selectionKey(keyOf(policy.metadata), route);
    if (read.get(this.selection.routes, id))
      return !read.get(this.inputs.routes[route.kind], keyOf(route))?.listeners.length;
    return !read.get(routesByKind(this.inputs.table)[route.kind], keyOf(route));
  }
}
