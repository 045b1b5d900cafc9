// Matches the addresses that a Gateway's running proxy has (its `ProxyReport`) to the entries of `spec.addresses`. The
// result is the Gateway's `status.addresses`, and the problem for its AddressesAssigned condition.
//
// An entry's routability says from where the address must be reachable. By default it asks for an "ordinary" address,
// such as the load balancer's. With `Cluster` it asks for a cluster IP of the Service.
import { isIP } from "node:net";
import { partition } from "es-toolkit";
import type { ProxyReport } from "../../ir/report.ts";
import { Field } from "../../object/field.ts";
import { Problem } from "../../object/problem.ts";
import type { ObjectRef } from "../../object/ref.ts";
import { type AddressRequest, hasDefaultRoutability } from "./addresses.ts";

/** One entry of a Gateway's `status.addresses`. */
export interface StatusAddress {
  readonly type: string;
  readonly value: string;
  /** It is empty for the default, and left out where the installed CRD has no such field. */
  readonly routability?: string;
}

/** What a Gateway's status says about its addresses. */
export interface Assignment {
  /** The addresses to publish. It is undefined while they are not known, so that the stored ones stay. */
  readonly addresses?: readonly StatusAddress[];
  /** Set if the proxy lacks some or all of the addresses that the Gateway asks for. */
  readonly shortfall?: Problem;
}

/** Matches the addresses in `report` to `requests`. */
export function assignAddresses(
  gateway: ObjectRef,
  requests: readonly AddressRequest[],
  report: Pick<ProxyReport, "addresses" | "clusterAddresses">,
): Assignment {
  const { addresses: ordinaryAddresses, clusterAddresses = [] } = report;
  const notAssigned = (message: string): Problem => new Problem(Field.of(gateway), "NotAssigned", message);
  if (!ordinaryAddresses) return { shortfall: notAssigned("The proxy's addresses are not known now.") };

  const toStatus = (value: string, routability = ""): StatusAddress => ({
    type: isIP(value) ? "IPAddress" : "Hostname",
    value,
    routability: routability || (clusterAddresses.includes(value) ? "Cluster" : ""),
  });
  const available = ordinaryAddresses.map((value) => toStatus(value));
  if (requests.length === 0) {
    const shortfall = available.length > 0 ? undefined : notAssigned("The proxy has no address yet.");
    return { addresses: available, shortfall };
  }

  const assigned = matchRequests(requests, ordinaryAddresses, clusterAddresses);
  const satisfied: StatusAddress[] = [];
  const unsatisfied: Field[] = [];
  for (const [index, request] of requests.entries()) {
    const value = assigned.get(request);
    if (value) satisfied.push(toStatus(value, request.routability));
    else unsatisfied.push(Field.of(gateway, "spec", "addresses", index));
  }
  const [firstUnsatisfied] = unsatisfied;
  if (!firstUnsatisfied) return { addresses: satisfied };

  const message = `The proxy has no address for ${unsatisfied.join(", ")}. Ask for one that it can have, with the routability Cluster or none.`;
  if (satisfied.length > 0)
    return { addresses: satisfied, shortfall: new Problem(firstUnsatisfied, "PartiallyAssigned", message) };
  // No request is met. The addresses that the proxy does have stay published, so that their DNS records survive, unless
  // the Gateway asks for no ordinary address at all.
  const addresses = requests.some(hasDefaultRoutability) ? available : [];
  return { addresses, shortfall: new Problem(firstUnsatisfied, "NotAssigned", message) };
}

/** Assigns each request a distinct IP address of its routability. Requests that name an address choose first. */
function matchRequests(
  requests: readonly AddressRequest[],
  ordinaryAddresses: readonly string[],
  clusterAddresses: readonly string[],
): Map<AddressRequest, string> {
  function candidatesFor(request: AddressRequest): readonly string[] {
    if (hasDefaultRoutability(request)) return ordinaryAddresses;
    return request.routability === "Cluster" ? clusterAddresses : [];
  }

  const assigned = new Map<AddressRequest, string>();
  const taken = new Set<string>();
  const [specific, unspecific] = partition(requests, ({ value }) => !!value);
  for (const request of [...specific, ...unspecific]) {
    const isWanted = (candidate: string): boolean => request.value === undefined || candidate === request.value;
    const address = candidatesFor(request).find(
      (candidate) => isIP(candidate) && !taken.has(candidate) && isWanted(candidate),
    );
    if (!address) continue;
    assigned.set(request, address);
    taken.add(address);
  }
  return assigned;
}
