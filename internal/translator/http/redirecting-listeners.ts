// Finds, by hostname, the HTTP listeners whose policies redirect to HTTPS.
import type { Collection } from "../../collection/collection.ts";
import type { Read } from "../../collection/derive.ts";
import { expand } from "../../collection/expand.ts";
import { Index } from "../../collection/index.ts";
import { keyIn } from "../../ir/gateway.ts";
import { allListeners, type CheckedGateway } from "../gateways.ts";
import { covering } from "../hostnames.ts";
import { type Place, placeOf, redirectsAll } from "../listeners.ts";

export class RedirectingListeners {
  readonly #gateways: Collection<string>;
  /** Each is "at" its own hostname, and "under" the wildcards that cover it. */
  readonly #byHostname: Index<{ readonly listener: Place }>;

  constructor(gateways: Collection<CheckedGateway>) {
    const all = expand(
      "redirectingListeners",
      [gateways],
      (gateway) =>
        allListeners(gateway)
          .filter((each) => redirectsAll(each) && !each.refusal)
          .map(placeOf),
      ({ gateway, id }) => keyIn(gateway, id),
    );
    const entries = expand(
      "redirectingHostnames",
      [all],
      (listener) =>
        covering(listener.hostname).map((hostname, index) => ({
          listener,
          group: keyIn(listener.gateway, index === 0 ? "at" : "under", hostname),
        })),
      ({ listener, group }) => keyIn(group, listener.id),
    );
    this.#gateways = expand("redirectingGateways", [all], ({ gateway }) => [gateway], String);
    this.#byHostname = new Index(entries, ({ group }) => group);
  }

  anyIn(read: Read, gateway: string): boolean {
    return !!read.get(this.#gateways, gateway);
  }

  /** Those whose hostname has some host in common with this one. */
  sharing(read: Read, gateway: string, hostname: string): Place[] {
    return [...covering(hostname).map((each) => keyIn(gateway, "at", each)), keyIn(gateway, "under", hostname)]
      .flatMap((group) => read.lookup(this.#byHostname, group))
      .map(({ listener }) => listener);
  }
}
