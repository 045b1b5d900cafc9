// Opens the ports and sockets of Postern's own servers. If one is taken, the error names the flag that chooses another.
import { once } from "node:events";
import type { AddressInfo, Server } from "node:net";
import type { LocalXds } from "../xds/encode/xds-cluster.ts";
import type { XdsServer } from "../xds/server/server.ts";

/** Resolves with the port that the server got, which differs from `port` if that is 0. */
export async function listenForHttp(server: Server, port: number, address: string, flagName: string): Promise<number> {
  // With no address, Node binds ::, or 0.0.0.0 where the kernel has no IPv6.
  server.listen(port, address === "::" ? undefined : address);
  await once(server, "listening").catch(suggestFlag(flagName));
  return (server.address() as AddressInfo).port;
}

/** Serves xDS to Envoys on this machine. Resolves with the address, in which a port of 0 has become the real one. */
export async function listenForLocalXds(xds: XdsServer, address: LocalXds): Promise<LocalXds> {
  if ("xdsPort" in address) return { xdsPort: await xds.listen(address.xdsPort).catch(suggestFlag("--xds-port")) };
  await xds.listenOnSocket(address.xdsSocket).catch(suggestFlag("--xds-socket", "path"));
  return address;
}

/** Returns a `catch` handler that throws the failure to listen again, with the remedy added. */
export function suggestFlag(flagName: string, what: "port" | "path" = "port"): (cause: Error) => never {
  return (cause) => {
    throw new Error(`${cause.message}. Choose another ${what} with ${flagName}.`, { cause });
  };
}
