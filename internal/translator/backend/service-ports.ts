// Looks up the ports of a Service, for backendRefs and for policies with a sectionName. A Service may have thousands of
// ports and thousands of references to them, so the lookups use indexes. `onceEach` memoizes by object identity, so
// each index is built once for each version of the Service.
import { onceEach } from "../../collection/once-each.ts";
import type { Transport } from "../../ir/gateway.ts";
import type { Service, ServicePort } from "../../table/resources.ts";

/** Up to this many ports are searched without an index, to save memory. A message also names at most this many. */
const FEW_PORTS = 20;

const portsByNumber = onceEach(
  ({ ports }: Service) => new Map(ports.map((port) => [`${port.protocol} ${port.port}`, port])),
);
const portNames = onceEach(({ ports }: Service) => new Set(ports.map(({ name }) => name)));

/** Finds the Service's TCP or UDP port with this number. */
export function findPort(service: Service, transport: Transport, number: number | undefined): ServicePort | undefined {
  if (service.ports.length > FEW_PORTS) return portsByNumber(service).get(`${transport} ${number}`);
  return service.ports.find(({ protocol, port }) => protocol === transport && port === number);
}

/** Whether the Service exists and has a port with this name. */
export function hasPortNamed(service: Service | undefined, name: string): boolean {
  return !!service && portNames(service).has(name);
}

/** Lists the Service's TCP ports and its UDP ports for a message, as in "80, 443" or "none". */
export const listPorts = onceEach(({ ports }: Service): Record<Transport, string> => {
  function listFor(transport: Transport): string {
    const numbers = ports.filter(({ protocol }) => protocol === transport).map(({ port }) => port);
    if (numbers.length === 0) return "none";
    const listed = numbers.slice(0, FEW_PORTS).join(", ");
    return numbers.length > FEW_PORTS ? `${listed} and more` : listed;
  }
  return { TCP: listFor("TCP"), UDP: listFor("UDP") };
});
