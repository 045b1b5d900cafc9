// Matches the addresses that a proxy has to the entries of `spec.addresses`.
import { isIP } from "node:net";
import type { ProxyReport } from "../ir/report.ts";
import { type AddressRequest, isDefaultScope } from "./addresses.ts";
import { Problem } from "./conditions.ts";

export interface StatusAddress {
  readonly type: string;
  readonly value: string;
  /** Empty for the default. Left out where the CRD has no such field. */
  readonly routability?: string;
}

export interface Assignment {
  /** Undefined while they are not known, so that those which are stored stay. */
  readonly addresses?: readonly StatusAddress[];
  /** For the AddressesAssigned condition. */
  readonly shortfall?: Problem;
}

export function assignAddresses(requests: readonly AddressRequest[], report: ProxyReport | undefined): Assignment {
  const { addresses: ordinary, clusterAddresses = [] } = report ?? { addresses: [] };
  if (!ordinary) return { shortfall: new Problem("NotAssigned", "The proxy's addresses are not known now.") };
  const describe = (value: string, routability = ""): StatusAddress => ({
    type: isIP(value) ? "IPAddress" : "Hostname",
    value,
    routability: routability || (clusterAddresses.includes(value) ? "Cluster" : ""),
  });
  const all = ordinary.map((value) => describe(value));
  if (requests.length === 0)
    return {
      addresses: all,
      shortfall: all.length > 0 ? undefined : new Problem("NotAssigned", "The proxy has no address yet."),
    };

  // Each entry gets an address of its own, and never one of another scope. Those that name theirs choose first.
  const assigned = new Map<AddressRequest, string>();
  for (const request of requests.toSorted((a, b) => Number(!a.value) - Number(!b.value))) {
    const pool = isDefaultScope(request) ? ordinary : request.routability === "Cluster" ? clusterAddresses : [];
    const value = pool.find(
      (each) => isIP(each) && each === (request.value ?? each) && ![...assigned.values()].includes(each),
    );
    if (value) assigned.set(request, value);
  }

  const satisfied = requests.flatMap((request) =>
    assigned.has(request) ? describe(assigned.get(request) as string, request.routability) : [],
  );
  const missed = requests.flatMap((request, index) => (assigned.has(request) ? [] : `spec.addresses[${index}]`));
  if (missed.length === 0) return { addresses: satisfied };
  const message = `The proxy has no address for ${missed.join(", ")}. Ask for one that it can have, with the routability Cluster or none.`;
  if (satisfied.length > 0) return { addresses: satisfied, shortfall: new Problem("PartiallyAssigned", message) };
  // An address that is still in use stays published, so that its DNS records do.
  return { addresses: requests.some(isDefaultScope) ? all : [], shortfall: new Problem("NotAssigned", message) };
}
