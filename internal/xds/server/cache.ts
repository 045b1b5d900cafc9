// Holds the current xDS resources for the server, by Gateway and type. It follows the pipeline's collections of encoded
// resources, and tells each stream of the changes to its own Gateway, so a change costs other Gateways' streams nothing.
import { keyIn } from "../../ir/keys.ts";
import { type Resource, RESOURCE_TYPES, type Resources, type ResourceType } from "../resource.ts";

/** One Gateway's current resources of one type. A stream can see nothing else of that type. */
export interface View {
  get(name: string): Resource | undefined;
  all(): readonly Resource[];
}

/** A callback for one change to a resource. If the resource was deleted, `resource` is its last version. */
type Watcher = (type: ResourceType, resource: Resource, isDeleted: boolean) => void;

/**
 * The types whose deleted resources are remembered for a while. A reconnecting proxy may still be using a cluster or an
 * access listener (an internal listener that runs a policy's access checks), and those cannot warm without their EDS,
 * SDS and ECDS (`extensions`) resources.
 */
const REMEMBERED_TYPES: readonly ResourceType[] = ["clusters", "endpoints", "secrets", "listeners", "extensions"];

/** The last version of a resource that has been deleted. */
interface Deletion {
  readonly type: ResourceType;
  readonly resource: Resource;
}

/** An in-memory index of the resources. A `gateway` is a Gateway's key, as "namespace/name". */
export class Cache {
  /** The current resources, by `keyIn(gateway, type)` and then by name. */
  readonly #groups = new Map<string, Map<string, Resource>>();
  readonly #watchersByGateway = new Map<string, Set<Watcher>>();
  /** The resources that were deleted within `rememberMs`: one list for each batch of changes, oldest first. */
  readonly #recentDeletions = new Set<readonly Deletion[]>();
  #revision = 0;

  /** `rememberMs` is how long `recentlyDeleted` lists a resource. */
  constructor(
    resources: Resources,
    private readonly rememberMs = 0,
  ) {
    for (const type of RESOURCE_TYPES) {
      // Each change in a batch has a resource's `previous` and new `value`. A deleted resource has no `value`.
      resources[type]?.watch().subscribe((batch) => {
        this.#revision++;
        if (rememberMs > 0 && REMEMBERED_TYPES.includes(type))
          this.#remember(
            batch.flatMap(({ previous, value }) => (previous && !value ? { type, resource: previous } : [])),
          );
        for (const { previous, value } of batch) {
          const resource = (value ?? previous) as Resource;
          const isDeleted = !value;
          this.#store(type, resource, isDeleted);
          for (const watcher of this.#watchersByGateway.get(resource.gateway) ?? []) watcher(type, resource, isDeleted);
        }
      });
    }
  }

  /** A counter that rises with every change. `postern wait` uses it to tell whether a proxy has caught up. */
  get revision(): number {
    return this.#revision;
  }

  /** Returns a view that always shows the current resources. */
  view(gateway: string, type: ResourceType): View {
    const group = keyIn(gateway, type);
    return {
      get: (name) => this.#groups.get(group)?.get(name),
      all: () => [...(this.#groups.get(group)?.values() ?? [])],
    };
  }

  /** Lists the Gateway's resources that were deleted within `rememberMs` and have not come back, oldest first. */
  recentlyDeleted(gateway: string): Deletion[] {
    return [...this.#recentDeletions]
      .flat()
      .filter(({ type, resource }) => resource.gateway === gateway && !this.view(gateway, type).get(resource.name));
  }

  /** Calls `watcher` for each change to the Gateway's resources. Returns the function that ends the watch. */
  watch(gateway: string, watcher: Watcher): () => void {
    const watchers = this.#watchersByGateway.get(gateway) ?? new Set();
    this.#watchersByGateway.set(gateway, watchers.add(watcher));
    return () => {
      if (watchers.delete(watcher) && watchers.size === 0) this.#watchersByGateway.delete(gateway);
    };
  }

  #store(type: ResourceType, resource: Resource, isDeleted: boolean): void {
    const key = keyIn(resource.gateway, type);
    const group = this.#groups.get(key) ?? new Map<string, Resource>();
    if (isDeleted) group.delete(resource.name);
    else group.set(resource.name, resource);
    if (group.size > 0) this.#groups.set(key, group);
    else this.#groups.delete(key);
  }

  #remember(deletions: readonly Deletion[]): void {
    if (deletions.length === 0) return;
    this.#recentDeletions.add(deletions);
    setTimeout(() => this.#recentDeletions.delete(deletions), this.rememberMs).unref();
  }
}
