// Wires the ownership stage (ownership.ts) to its inputs. It comes before all others, since it reads objects as they are written.
import type { Collection } from "../../collection/collection.ts";
import { derive } from "../../collection/derive.ts";
import type { Index } from "../../collection/index.ts";
import type { ConfigLayers } from "../../ir/gateway.ts";
import { keyOf } from "../../object/ref.ts";
import type { ProvidedTable } from "../../table/table.ts";
import { asWrittenRoute } from "../ingress/owned-ingress.ts";
import type { ParsedIngresses } from "../ingress/parsed-ingress.ts";
import type { DefaultGateway } from "../route/default-gateways.ts";
import { ROUTE_KINDS_BY_PROTOCOL } from "../route/sources.ts";
import type { Settings } from "../settings.ts";
import type { ClaimMemory } from "./first-claim.ts";
import { Ownership } from "./ownership.ts";
import { ownershipRules } from "./rules.ts";

export function ownershipStage(
  table: ProvidedTable,
  settings: Settings,
  { controllers, parsed }: ParsedIngresses,
  defaultGateways: Index<DefaultGateway>,
  { savedConfigs, claims }: { readonly savedConfigs?: Collection<ConfigLayers>; readonly claims: ClaimMemory },
): Ownership {
  const rules = ownershipRules(table, settings, savedConfigs);
  const ingresses = derive("ingressesAsRoutes", parsed, (ingress, read) => {
    const controller = controllers.find(read, ingress.className);
    const hasOwners = controller?.gateways.some((gateway) => read.get(rules, keyOf(gateway)));
    return controller && hasOwners ? asWrittenRoute(ingress, controller) : undefined;
  });
  return new Ownership({ table, rules, defaultGateways, routeKinds: ROUTE_KINDS_BY_PROTOCOL, ingresses }, claims);
}
