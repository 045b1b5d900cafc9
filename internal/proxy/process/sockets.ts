import { once } from "node:events";
import { createServer, isIPv6 } from "node:net";
import type { Gateway } from "../../ir/gateway.ts";

/** The error code of binding the socket, if that fails. Port 0 tests the address alone. */
async function tryBind(host: string, port: number): Promise<string | undefined> {
  const server = createServer((connection) => connection.destroy());
  try {
    await once(server.listen({ host, port, ipv6Only: true }), "listening");
    await once(server.close(), "close");
    return undefined;
  } catch (error) {
    return (error as NodeJS.ErrnoException).code;
  }
}

export async function addressFault({ addresses }: Gateway): Promise<string | undefined> {
  for (const address of addresses) {
    if (await tryBind(address, 0))
      return `${address} is not an address of this machine. Change spec.addresses, or --bind.`;
  }
  return undefined;
}

export async function portFault({ addresses }: Gateway, port: number): Promise<string | undefined> {
  for (const address of addresses) {
    const code = await tryBind(address, port);
    if (code === "EADDRINUSE")
      return `Port ${port} of ${address} is in use. Stop the program that has it, or choose another port.`;
    if (code)
      return `Port ${port} of ${address} cannot be bound (${code}). Below 1024 that takes privileges; choose a higher port.`;
  }
  return undefined;
}

/** Whether the two cannot both have one port. */
export function shareAnAddress(a: Gateway, b: Gateway): boolean {
  const isWildcard = (address: string): boolean => address === "0.0.0.0" || address === "::";
  return a.addresses.some((one) =>
    b.addresses.some(
      (other) => one === other || (isIPv6(one) === isIPv6(other) && (isWildcard(one) || isWildcard(other))),
    ),
  );
}
