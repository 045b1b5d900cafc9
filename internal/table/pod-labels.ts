// Indexes Pods by their labels, so that a selector looks only at those that have its rarest one.
import type { Collection } from "../collection/collection.ts";
import { derive, type Read } from "../collection/derive.ts";
import { expand } from "../collection/expand.ts";
import { Index } from "../collection/index.ts";
import type { Pod, XBackend } from "./resources.ts";

type Labels = Readonly<Record<string, string>>;

/** The namespace alone is the group of all its Pods. */
function groupsOf(namespace: string, labels: Labels): string[] {
  return [namespace, ...Object.entries(labels).map(([key, value]) => `${namespace} ${key}=${value}`)];
}

export class PodsByLabel {
  readonly #members: Index<{ readonly group: string; readonly pod: Pod }>;
  /** By XBackend's selector. It is apart so that a Pod with a common label wakes no search that does not use that label. */
  readonly #smallestGroups: Collection<string>;

  constructor(pods: Collection<Pod>, xBackends: Collection<XBackend>) {
    const memberships = derive("podGroups", pods, (pod, _read, key) =>
      groupsOf(pod.namespace, pod.labels).map((group) => ({ group, key, pod })),
    );
    const members = expand(
      "podGroupMembers",
      [memberships],
      (each) => each,
      ({ group, key }) => `${group} ${key}`,
    );
    this.#members = new Index(members, ({ group }) => group);
    this.#smallestGroups = derive(
      "smallestPodGroups",
      xBackends,
      ({ metadata, spec }, read) =>
        groupsOf(metadata.namespace, spec.endpointSelector?.matchLabels ?? {})
          .map((group) => ({ group, size: read.count(this.#members, group) }))
          .reduce((smallest, each) => (each.size <= smallest.size ? each : smallest)).group,
    );
  }

  /** Some Pods, among which are all that the XBackend with this key selects. */
  candidates(read: Read, xBackend: string): Pod[] {
    return read.lookup(this.#members, read.get(this.#smallestGroups, xBackend) ?? "").map(({ pod }) => pod);
  }

  countCandidates(read: Read, xBackend: string): number {
    return read.count(this.#members, read.get(this.#smallestGroups, xBackend) ?? "");
  }
}
