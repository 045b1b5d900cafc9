import type { Collection } from "../collection/collection.ts";
import { derive } from "../collection/derive.ts";
import { Index } from "../collection/index.ts";
import { CONTROLLER_NAME, type Gateway, type GatewayClass, oldestFirst } from "../table/resources.ts";

export type AcceptClasses = "oldest" | "all";

/** A GatewayClass that names our controller. */
export interface Candidate {
  readonly gatewayClass: GatewayClass;
  /** The class that was elected instead, if this one was not. */
  readonly lostTo?: string;
}

export interface Election {
  readonly candidates: Collection<Candidate>;
  readonly gatewayClasses: Collection<GatewayClass>;
  readonly gateways: Collection<Gateway>;
}

/**
 * Failover needs no code of its own. Each candidate has read all the others and each Gateway has read its class, so
 * the batch that deletes a class also elects the next, drops the old Gateways and admits the new.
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
