import { Index } from "../../collection/index.ts";
import { keyIn } from "../../ir/gateway.ts";
import { type Resource, RESOURCE_TYPES, type Resources, type ResourceType } from "../resource.ts";

/** One Gateway's resources of one type: all that a subscription can see. */
export interface View {
  get(name: string): Resource | undefined;
  all(): readonly Resource[];
}

/** `resource` is the last version of one that is `gone`. */
export type Watcher = (type: ResourceType, resource: Resource, gone: boolean) => void;

/** Splits the resources by Gateway, so that a change reaches that Gateway's streams and costs the others nothing. */
export class Cache {
  readonly #byGateway = new Map<ResourceType, Index<Resource>>();
  readonly #watchers = new Map<string, Set<Watcher>>();

  constructor(private readonly resources: Resources) {
    for (const type of RESOURCE_TYPES) {
      const collection = resources[type];
      if (!collection) continue;
      this.#byGateway.set(type, new Index(collection, ({ gateway }) => gateway));
      collection.changes.subscribe((batch) => {
        for (const { previous, value } of batch) {
          const resource = (value ?? previous) as Resource;
          for (const watcher of this.#watchers.get(resource.gateway) ?? []) watcher(type, resource, !value);
        }
      });
    }
  }

  view(gateway: string, type: ResourceType): View {
    return {
      get: (name) => this.resources[type]?.get(keyIn(gateway, name)),
      all: () => this.#byGateway.get(type)?.lookup(gateway) ?? [],
    };
  }

  /** Returns the function that ends the watch. */
  watch(gateway: string, watcher: Watcher): () => void {
    const watchers = this.#watchers.get(gateway) ?? new Set();
    this.#watchers.set(gateway, watchers.add(watcher));
    return () => {
      if (watchers.delete(watcher) && watchers.size === 0) this.#watchers.delete(gateway);
    };
  }
}
