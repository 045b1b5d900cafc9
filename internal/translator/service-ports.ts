// Finds a Service's ports. It may have thousands, and thousands of references to them.
import type { Transport } from "../ir/gateway.ts";
import type { Service, ServicePort } from "../table/resources.ts";
import { onceEach } from "./once-each.ts";

/** Up to this many are searched one by one, which takes no memory, and are named in a message. */
const FEW = 20;

const byNumber = onceEach(
  ({ ports }: Service) => new Map(ports.map((each) => [`${each.protocol} ${each.port}`, each])),
);
const names = onceEach(({ ports }: Service) => new Set(ports.map(({ name }) => name)));

export function findPort(service: Service, transport: Transport, port: number | undefined): ServicePort | undefined {
  return service.ports.length > FEW
    ? byNumber(service).get(`${transport} ${port}`)
    : service.ports.find((each) => each.protocol === transport && each.port === port);
}

export function hasPortNamed(service: Service | undefined, name: string): boolean {
  return !!service && names(service).has(name);
}

/** For messages, as in "80, 443". */
export const listPorts = onceEach(({ ports }: Service): Record<Transport, string> => {
  function over(transport: Transport): string {
    const numbers = ports.filter(({ protocol }) => protocol === transport).map(({ port }) => port);
    return (numbers.slice(0, FEW).join(", ") || "none") + (numbers.length > FEW ? " and more" : "");
  }
  return { TCP: over("TCP"), UDP: over("UDP") };
});
