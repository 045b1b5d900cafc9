// Tells a route which policies apply to it only because their own target is missing.
import type { Collection } from "../../../collection/collection.ts";
import { derive } from "../../../collection/derive.ts";
import { expand } from "../../../collection/expand.ts";
import { Index } from "../../../collection/index.ts";
import { keyIn } from "../../../ir/gateway.ts";
import { objectOf, type VirtualHost } from "../../../ir/http.ts";
import type { Stream } from "../../stream/streams.ts";

export interface Inheritance {
  /** As in "HTTPRoute default/web". */
  readonly route: string;
  readonly gateway: string;
  readonly policy: string;
}

/** By route. */
export function inheritances(hosts: Collection<VirtualHost>, streams: Collection<Stream>): Index<Inheritance> {
  const ofHosts = derive("hostInheritances", hosts, ({ gateway, rules }) => {
    const found = rules
      .filter(({ readAs, inherited }) => inherited && !readAs)
      .flatMap(({ origin, inherited = [] }) =>
        inherited.map((policy) => ({ route: objectOf(origin), gateway, policy })),
      );
    return found.length > 0 ? found : undefined;
  });
  const ofStreams = derive("streamInheritances", streams, ({ origin, listener: { gateway }, inherited }) =>
    inherited?.map((policy) => ({ route: objectOf(origin), gateway, policy })),
  );
  const all = expand(
    "inheritances",
    [ofHosts, ofStreams],
    (each) => each,
    ({ route, gateway, policy }) => keyIn(gateway, route, policy),
  );
  return new Index(all, ({ route }) => route);
}
