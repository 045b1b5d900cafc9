// An index, by hostname, of the HTTP listeners whose policies redirect all their routes to HTTPS. For each hostname
// that is served over HTTPS, https-redirect.ts asks it which HTTP listeners must redirect that hostname.
import type { Collection } from "../../../collection/collection.ts";
import type { Read } from "../../../collection/derive.ts";
import { expand } from "../../../collection/expand.ts";
import { Index } from "../../../collection/index.ts";
import { keyIn } from "../../../ir/keys.ts";
import { allListeners, type CheckedGateway } from "../../gateway/gateways.ts";
import { type ListenerRef, listenerRefOf, alwaysRedirectsToHttps } from "../../gateway/listeners.ts";
import { coveringHostnames } from "../hostnames.ts";

/** Finds the listeners that redirect to HTTPS, without going through all of a Gateway's listeners. */
export class RedirectingListeners {
  /** The keys of the Gateways that have such a listener. */
  readonly #gateways: Collection<string>;
  /**
   * Finds listeners by Gateway and hostname. A listener for `a.example.com` has the keys "at a.example.com", "under
   * *.example.com", "under *.com" and "under *".
   */
  readonly #byHostname: Index<{ readonly listener: ListenerRef }>;

  constructor(gateways: Collection<CheckedGateway>) {
    // `expand` is a cached flatMap with new keys, so a change to one Gateway updates only that Gateway's entries.
    const listeners = expand(
      "redirectingListeners",
      [gateways],
      (gateway) =>
        allListeners(gateway)
          .filter((listener) => alwaysRedirectsToHttps(listener) && !listener.refusal)
          .map(listenerRefOf),
      ({ gateway, id }) => keyIn(gateway, id),
    );
    const entries = expand(
      "redirectingHostnames",
      [listeners],
      (listener) =>
        // The first of these is the listener's own hostname, and the rest are ever wider wildcards.
        coveringHostnames(listener.hostname).map((hostname, index) => ({
          listener,
          group: keyIn(listener.gateway, index === 0 ? "at" : "under", hostname),
        })),
      ({ listener, group }) => keyIn(group, listener.id),
    );
    this.#gateways = expand("redirectingGateways", [listeners], ({ gateway }) => [gateway], String);
    this.#byHostname = new Index(entries, ({ group }) => group);
  }

  /** Whether any listener of the Gateway redirects. */
  existIn(read: Read, gateway: string): boolean {
    return !!read.get(this.#gateways, gateway);
  }

  /** Returns the Gateway's redirecting listeners whose hostname has some host in common with this one. */
  intersecting(read: Read, gateway: string, hostname: string): ListenerRef[] {
    const sameOrWider = coveringHostnames(hostname).map((name) => keyIn(gateway, "at", name));
    const narrower = keyIn(gateway, "under", hostname);
    return [...sameOrWider, narrower]
      .flatMap((group) => read.lookup(this.#byHostname, group))
      .map(({ listener }) => listener);
  }
}
