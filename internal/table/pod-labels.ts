// Indexes Pods by their labels, for XBackends that choose their endpoints with a label selector. The translator then
// tests a selector only against the Pods that have the rarest of its `matchLabels`, and not the whole namespace.
// (`derive` is a cached map over a collection, `expand` flattens lists into a keyed one, and an `Index` groups one by a
// second key; see collection/collection.ts.)
import type { Collection } from "../collection/collection.ts";
import { derive, type Read } from "../collection/derive.ts";
import { expand } from "../collection/expand.ts";
import { Index } from "../collection/index.ts";
import type { Pod, XBackend } from "./resources.ts";

type Labels = Readonly<Record<string, string>>;

/** The index groups for a set of labels: one for each label, and one for all the Pods of the namespace. */
function labelGroups(namespace: string, labels: Labels): string[] {
  return [namespace, ...Object.entries(labels).map(([key, value]) => `${namespace} ${key}=${value}`)];
}

/** Narrows down the Pods that each XBackend's selector may match. */
export class PodsByLabel {
  /** Each Pod, once in each of its `labelGroups`. */
  readonly #members: Index<{ readonly group: string; readonly pod: Pod }>;
  /**
   * By XBackend's key, the smallest of the groups that its selector names. This is a collection of its own so that a
   * new Pod in one of the larger groups reruns only this choice, and not the search for the XBackend's endpoints.
   */
  readonly #smallestGroups: Collection<string>;

  constructor(pods: Collection<Pod>, xBackends: Collection<XBackend>) {
    const memberships = derive("podGroups", pods, (pod, _read, key) =>
      labelGroups(pod.namespace, pod.labels).map((group) => ({ group, key, pod })),
    );
    const members = expand(
      "podGroupMembers",
      [memberships],
      (podMemberships) => podMemberships,
      ({ group, key }) => `${group} ${key}`,
    );
    this.#members = new Index(members, ({ group }) => group);
    this.#smallestGroups = derive(
      "smallestPodGroups",
      xBackends,
      ({ metadata, spec }, read) =>
        labelGroups(metadata.namespace, spec.endpointSelector?.matchLabels ?? {})
          .map((group) => ({ group, size: read.count(this.#members, group) }))
          .reduce((smallest, next) => (next.size <= smallest.size ? next : smallest)).group,
    );
  }

  /** A superset of the Pods that the XBackend with this key selects. The caller still has to apply the selector. */
  candidates(read: Read, xBackend: string): Pod[] {
    return read.lookup(this.#members, read.get(this.#smallestGroups, xBackend) ?? "").map(({ pod }) => pod);
  }

  /** How many Pods `candidates` would return. */
  countCandidates(read: Read, xBackend: string): number {
    return read.count(this.#members, read.get(this.#smallestGroups, xBackend) ?? "");
  }
}
