// Reads a Gateway's rules of ownership from its ProxyConfigs, and answers from their list of owners. Only a Gateway whose
// `hostnames.ownership` is Listed or FirstClaim has such rules.
import { DEFAULT_HOLD } from "../../../api/v1alpha1/hostnames.ts";
import type { ListenerSetLimits } from "../../../api/v1alpha1/listener-sets.ts";
import type { NamespaceSet } from "../../../api/v1alpha1/selectors.ts";
import type { Collection } from "../../collection/collection.ts";
import { derive, type Read } from "../../collection/derive.ts";
import type { ConfigLayers } from "../../ir/gateway.ts";
import type { ProvidedTable } from "../../table/table.ts";
import { includesNamespace } from "../gateway/allowed-namespaces.ts";
import { gatewayConfig } from "../gateway/parameters.ts";
import { ANY_HOST, coveringHostnames, intersect, isWildcard } from "../host/hostnames.ts";
import type { Settings } from "../settings.ts";
import { milliseconds } from "../values/duration.ts";

export interface OwnershipRules {
  /** The Gateway's own namespace, which may use every hostname. */
  readonly namespace: string;
  readonly isFirstClaim: boolean;
  /** The sets of namespaces that each listed pattern is given to. */
  readonly owners: ReadonlyMap<string, readonly NamespaceSet[]>;
  /** How long a claim lasts after its last use. */
  readonly holdMs: number;
  /** A listener that is outside these claims nothing. */
  readonly listenerLimits?: ListenerSetLimits;
}

/** Returns the rules by the key of the Gateway. While a parametersRef is invalid, the saved settings stay in force. */
export function ownershipRules(
  table: ProvidedTable,
  settings: Settings,
  savedConfigs: Collection<ConfigLayers> | undefined,
): Collection<OwnershipRules> {
  return derive("ownershipRules", table.gateways, (gateway, read, key): OwnershipRules | undefined => {
    const { config } = gatewayConfig(table, settings, read, gateway, () => savedConfigs && read.get(savedConfigs, key));
    const { ownership = "Shared", owners: entries = [], holdFor = DEFAULT_HOLD } = config.hostnames ?? {};
    if (ownership === "Shared") return undefined;
    const owners = new Map<string, NamespaceSet[]>();
    for (const { hostnames, namespaces } of entries)
      for (const pattern of hostnames) owners.set(pattern, [...(owners.get(pattern) ?? []), namespaces]);
    return {
      namespace: gateway.metadata.namespace,
      isFirstClaim: ownership === "FirstClaim",
      owners,
      holdMs: milliseconds(holdFor) ?? 0,
      listenerLimits: config.listenerSets,
    };
  });
}

/** What the rules say of a hostname. One that is `claimable` belongs to the namespace that has used it longest. */
export type Listing = "own" | "foreign" | "coversForeign" | "unlisted" | "claimable";

/**
 * Looks a hostname up in the list of owners. A wildcard takes the requests of every name under it, so a namespace may use one
 * only if no pattern under it is listed for others alone.
 */
export function listingOf(
  table: Pick<ProvidedTable, "namespaces">,
  read: Read,
  { owners, isFirstClaim }: OwnershipRules,
  hostname: string,
  namespace: string,
): Listing {
  const isGiven = (pattern: string): boolean =>
    !!owners.get(pattern)?.some((set) => includesNamespace(table, read, set, namespace));
  const narrowest = coveringHostnames(hostname).find((pattern) => owners.has(pattern));
  if (narrowest && !isGiven(narrowest)) return "foreign";
  // One route without hostnames would otherwise claim them all.
  if (!narrowest && (!isFirstClaim || hostname === ANY_HOST)) return "unlisted";
  const listedUnder = isWildcard(hostname)
    ? [...owners.keys()].filter((each) => intersect(each, hostname) === each)
    : [];
  if (!listedUnder.every(isGiven)) return "coversForeign";
  return narrowest ? "own" : "claimable";
}
