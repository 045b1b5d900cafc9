// Lists, for each route's status, the TrafficPolicies that the route has inherited from a missing target. Such a policy
// does not name the route. It applies because its own target was renamed or deleted, and the route now gets that
// target's traffic.
import type { Collection } from "../../../collection/collection.ts";
import { derive } from "../../../collection/derive.ts";
import { expand } from "../../../collection/expand.ts";
import { Index } from "../../../collection/index.ts";
import type { VirtualHost } from "../../../ir/http.ts";
import { keyIn } from "../../../ir/keys.ts";
import { titleOf } from "../../../object/ref.ts";
import type { Stream } from "../../host/stream/streams.ts";

/** One policy that one route has inherited on one Gateway. */
export interface InheritedPolicy {
  /** The route's title, as in "HTTPRoute default/web". */
  readonly route: string;
  /** The key of the Gateway. */
  readonly gateway: string;
  /** The key of the TrafficPolicy. */
  readonly policy: string;
}

/**
 * Returns the inherited policies of the finished virtual hosts and TCP, TLS and UDP streams, indexed by the route's
 * title. `derive` lists them for each host or stream, again whenever that changes, and `expand` flattens the lists and
 * drops repeats (see collection/collection.ts).
 */
export function inheritances(hosts: Collection<VirtualHost>, streams: Collection<Stream>): Index<InheritedPolicy> {
  const onHosts = derive("hostInheritances", hosts, ({ gateway, rules }) => {
    // A rule with `readAs` is a generated copy for other spellings of a stricter rule's path, such as `/%61dmin`. It
    // has that rule's policies and not its own route's, so it is left out.
    const onHost = rules
      .filter(({ readAs, inherited }) => inherited && !readAs)
      .flatMap(({ origin, inherited = [] }) =>
        inherited.map((policy) => ({ route: titleOf(origin), gateway, policy })),
      );
    return onHost.length > 0 ? onHost : undefined;
  });
  const onStreams = derive("streamInheritances", streams, ({ origin, listener: { gateway }, inherited }) =>
    inherited?.map((policy) => ({ route: titleOf(origin), gateway, policy })),
  );
  const distinct = expand(
    "inheritances",
    [onHosts, onStreams],
    (list) => list,
    ({ route, gateway, policy }) => keyIn(gateway, route, policy),
  );
  return new Index(distinct, ({ route }) => route);
}
