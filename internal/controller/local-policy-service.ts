// Runs the policy service inside Postern's own process, for Envoys on the same machine.
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import type { AddressInfo } from "node:net";
import type { Input } from "../collection/input.ts";
import { POLICY_SERVICE_KEY, type PolicyServiceAddress } from "../ir/policy-service.ts";
import { createPolicyServer } from "../policy-service/server.ts";
import type { LocalXds } from "../xds/encode/xds-cluster.ts";
import { listenPrivately } from "../xds/server/unix-listener.ts";

const LOOPBACK = "127.0.0.1";

/** It is short, since the path of the xDS socket may be close to the longest that the system allows. */
const SOCKET_SUFFIX = ".pol";

/**
 * Starts it where the Envoys can reach it as they reach xDS: on a socket beside that of xDS, or else on a free port.
 * Tells the translator where, and returns the function that stops it.
 */
export async function startLocalPolicyService(
  xds: LocalXds,
  address: Input<PolicyServiceAddress>,
): Promise<() => void> {
  const token = randomBytes(32).toString("hex");
  const server = createPolicyServer(token);
  if ("xdsSocket" in xds) {
    const socket = xds.xdsSocket + SOCKET_SUFFIX;
    const listener = await listenPrivately(socket, (connection) => server.emit("connection", connection));
    server.on("close", () => listener.close());
    address.set(POLICY_SERVICE_KEY, { socket, token });
  } else {
    await once(server.listen(0, LOOPBACK), "listening");
    address.set(POLICY_SERVICE_KEY, { hostname: LOOPBACK, port: (server.address() as AddressInfo).port, token });
  }
  return () => server.close().closeAllConnections();
}
