// Remembers for a while which Gateways each route, policy and ListenerSet has left. When a route moves from one Gateway
// to another, `postern wait` must also wait until the first one's proxies have dropped it. Status no longer names that
// one. An xDS revision is the xDS server's count of changes, and a title is text such as "HTTPRoute default/web".
import type { Observable } from "rxjs";
import type { Batch } from "../../collection/collection.ts";
import { refTo, titleOf } from "../../object/ref.ts";
import type { Translating } from "../inputs.ts";
import { type Attachment, gatewaysInAttachment } from "./gateways.ts";
import { type Target, TARGET_KINDS } from "./targets.ts";

/** How long a Gateway that an object has left is remembered, for a proxy that is cut off and still has the object. */
const REMEMBER_MS = 3_600_000;

/** An object that has left a Gateway. */
interface Departure {
  readonly title: string;
  readonly gateway: string;
}

/** Records the Gateways that objects leave. It watches the snapshot for as long as the process runs. */
export class FormerGateways {
  /** By the object's title and then by the Gateway's key, the first xDS revision that no longer had the object. */
  readonly #left = new Map<string, Map<string, number>>();

  constructor(
    private readonly snapshot: Translating,
    /** Gives the xDS server's current revision. */
    private readonly revision: () => number,
  ) {
    for (const kind of TARGET_KINDS) {
      if (kind === "Gateway") continue;
      // `changes` emits batches of entries, each with its previous and its new value. A ListenerSet names its Gateway
      // in its spec, and the other kinds in their status.
      const { changes } = kind === "ListenerSet" ? snapshot.table.listenerSets : snapshot.statuses[kind];
      (changes as Observable<Batch<Attachment>>).subscribe((batch) => this.#onChanges(kind, batch));
    }
  }

  /** Returns the Gateways that the object has left, each with the first revision that no longer had it. */
  of(target: Target): Record<string, number> {
    return Object.fromEntries(this.#left.get(titleOf(target)) ?? []);
  }

  #onChanges(kind: Target["kind"], batch: Batch<Attachment>): void {
    const { snapshot } = this;
    const departures: Departure[] = [];
    for (const { key, previous, value } of batch) {
      const object = snapshot.provider.inputs[kind].get(key);
      // Nobody can wait for an object that is deleted. Its key, "namespace/name", gives the same title as its ref.
      if (!object) this.#left.delete(titleOf({ kind, name: key }));
      if (!object || !previous) continue;
      const current = gatewaysInAttachment(snapshot, object.metadata, value);
      for (const gateway of gatewaysInAttachment(snapshot, object.metadata, previous)) {
        if (!current.includes(gateway)) departures.push({ title: titleOf(refTo(kind, object.metadata)), gateway });
      }
    }
    // The xDS server's subscriber runs after this one, so the new revision is read in a microtask.
    if (departures.length > 0) queueMicrotask(() => this.#remember(departures));
  }

  #remember(departures: readonly Departure[]): void {
    const revision = this.revision();
    for (const { title, gateway } of departures)
      this.#left.set(title, (this.#left.get(title) ?? new Map<string, number>()).set(gateway, revision));
    setTimeout(() => this.#forget(departures, revision), REMEMBER_MS).unref();
  }

  /** Drops expired departures. An entry with another revision is from a later departure, and stays. */
  #forget(departures: readonly Departure[], revision: number): void {
    for (const { title, gateway } of departures) {
      const gateways = this.#left.get(title);
      if (gateways?.get(gateway) !== revision) continue;
      gateways.delete(gateway);
      if (gateways.size === 0) this.#left.delete(title);
    }
  }
}
