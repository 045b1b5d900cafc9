// Tests whether this machine lets a Gateway have its addresses and ports, by binding them for a moment. The fleet of Envoy
// processes does that first, so that a failure becomes a clear message in the Gateway's status.
import { createSocket } from "node:dgram";
import { once } from "node:events";
import { createServer, isIPv4 } from "node:net";
import type { Port, Transport } from "../../ir/gateway.ts";

/** Binds a socket and closes it again. Returns the error code if that fails. Port 0 tests the address alone. */
async function tryBind(address: string, port: number, transport: Transport = "TCP"): Promise<string | undefined> {
  const socket =
    transport === "UDP"
      ? createSocket(isIPv4(address) ? "udp4" : "udp6").bind(port, address)
      : createServer((connection) => connection.destroy()).listen(port, address);
  const code = await once(socket, "listening").then(
    () => undefined,
    (error: NodeJS.ErrnoException) => error.code,
  );
  await new Promise<void>((resolve) => socket.close(() => resolve()));
  return code;
}

/** Returns why one of the addresses cannot be bound, with the remedy, or undefined if all can. */
export async function testAddresses(addresses: readonly string[]): Promise<string | undefined> {
  for (const address of addresses) {
    if (await tryBind(address, 0))
      return `${address} is not an address of this machine. Change spec.addresses, or --bind.`;
  }
  return undefined;
}

/** Returns why the port cannot be bound on one of the addresses, with the remedy, or undefined if it is free on all. */
export async function testPort(addresses: readonly string[], { port, transport }: Port): Promise<string | undefined> {
  for (const address of addresses) {
    const code = await tryBind(address, port, transport);
    if (code === "EADDRINUSE")
      return `Port ${port} of ${address} is in use. Stop the program that has it, or choose another port.`;
    if (code)
      return `Port ${port} of ${address} cannot be bound (${code}). Below 1024 that takes privileges; choose a higher port.`;
  }
  return undefined;
}

/** Whether two proxies that bind these addresses cannot both have the same port. `::` takes both IP families. */
export function addressesOverlap(a: readonly string[], b: readonly string[]): boolean {
  const covers = (wide: string, narrow: string): boolean =>
    wide === narrow || wide === "::" || (wide === "0.0.0.0" && isIPv4(narrow));
  return a.some((one) => b.some((other) => covers(one, other) || covers(other, one)));
}
