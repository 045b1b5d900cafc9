// A refused route may have no room even to close its connections. If it has an IP list, they must not reach another
// route of its namespace, which may well lead to the same backend.
import type { Collection } from "../../collection/collection.ts";
import type { Read } from "../../collection/derive.ts";
import { expand, type Sources } from "../../collection/expand.ts";
import { keyIn } from "../../ir/gateway.ts";
import { covering } from "../hostnames.ts";
import type { Host } from "../hosts.ts";
import { type Place, portNameOf } from "../listeners.ts";
import type { Route } from "../routes.ts";
import type { StreamRule } from "./stream-route.ts";

export class UnguardedStreams {
  readonly #hostnames: Collection<string>;
  readonly #ports: Collection<string>;

  // Apart, since their product is what the route had no room for.
  constructor(routes: Sources<Route<StreamRule>>) {
    const lost = ({ refusedOn = [] }: Route<StreamRule>): Place[] =>
      refusedOn.filter(({ rules, isProtected }) => isProtected && rules.length === 0).map(({ listener }) => listener);
    this.#ports = expand(
      "unguardedPorts",
      routes,
      (route) => lost(route).map((each) => keyIn(route.metadata.namespace, each.gateway, portNameOf(each))),
      String,
    );
    this.#hostnames = expand(
      "unguardedHostnames",
      routes,
      (route) =>
        lost(route).length === 0
          ? []
          : route.hostnames
              .flatMap((own) => covering(own).map((each, index) => keyIn(index === 0 ? "at" : "under", each)))
              .map((each) => keyIn(route.metadata.namespace, each)),
      String,
    );
  }

  /** `rank` is the place, among the hostnames that cover the host, of the one by which the namespace's route has it. */
  closes(read: Read, { listener, hostname }: Host, namespace: string, rank: number): boolean {
    if (!read.get(this.#ports, keyIn(namespace, listener.gateway, portNameOf(listener)))) return false;
    const asSpecific = covering(hostname).slice(0, rank + 1);
    return [keyIn("under", hostname), ...asSpecific.map((each) => keyIn("at", each))].some((each) =>
      read.get(this.#hostnames, keyIn(namespace, each)),
    );
  }
}
