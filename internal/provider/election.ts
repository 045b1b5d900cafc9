// Decides which GatewayClasses Postern serves, and so which Gateways reach the translator. The candidates are the
// classes that name Postern's controller. By default only the oldest is elected, and the others are on standby until it
// is deleted.
import type { Collection } from "../collection/collection.ts";
import { derive } from "../collection/derive.ts";
import { Index } from "../collection/index.ts";
import { CONTROLLER_NAME, type Gateway, type GatewayClass, oldestFirst } from "../table/resources.ts";

/** The value of --accept-classes: whether to serve only the oldest candidate, or all of them. */
export type AcceptClasses = "oldest" | "all";

/** A GatewayClass that names Postern's controller. */
export interface Candidate {
  readonly gatewayClass: GatewayClass;
  /** The name of the class that was elected instead. Undefined if this one was elected. */
  readonly lostTo?: string;
}

/** The outcome of the election, which follows every change to the classes and Gateways. */
export interface Election {
  readonly candidates: Collection<Candidate>;
  /** The elected classes. */
  readonly gatewayClasses: Collection<GatewayClass>;
  /** The Gateways of the elected classes. */
  readonly gateways: Collection<Gateway>;
}

/**
 * Derives the election from all classes and Gateways. `derive` is a cached map over a collection, which drops an entry
 * whose result is undefined, and computes one again when anything changes that it looked up through `read`.
 *
 * So failover needs no code of its own. Each candidate has looked up all the others, and each Gateway its class. The
 * update that deletes a class therefore also elects the next, drops the old class's Gateways and adds the new one's.
 */
export function elect(
  allClasses: Collection<GatewayClass>,
  allGateways: Collection<Gateway>,
  accept: AcceptClasses,
): Election {
  const byController = new Index(allClasses, (gatewayClass) => gatewayClass.spec.controllerName);

  const candidates = derive("candidates", allClasses, (gatewayClass, read, name): Candidate | undefined => {
    if (gatewayClass.spec.controllerName !== CONTROLLER_NAME) return undefined;
    if (accept === "all") return { gatewayClass };
    const [oldest] = read
      .lookup(byController, CONTROLLER_NAME)
      .map(({ metadata }) => metadata)
      .sort(oldestFirst);
    return oldest?.name === name ? { gatewayClass } : { gatewayClass, lostTo: oldest?.name };
  });

  const gatewayClasses = derive("electedClasses", candidates, ({ gatewayClass, lostTo }) =>
    lostTo ? undefined : gatewayClass,
  );

  const gateways = derive("electedGateways", allGateways, (gateway, read) =>
    read.get(gatewayClasses, gateway.spec.gatewayClassName) ? gateway : undefined,
  );

  return { candidates, gatewayClasses, gateways };
}
