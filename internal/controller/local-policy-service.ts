// Runs the policy service inside Postern's own process, for Envoys on the same machine.
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { type AddressInfo, createServer, type Server, type Socket } from "node:net";
import type { Logger } from "pino";
import type { Input } from "../collection/input.ts";
import { POLICY_SERVICE_KEY, type PolicyServiceAddress, type ServerAddress } from "../ir/policy-service.ts";
import { openCounts } from "../policy-service/limits/open-counts.ts";
import { createLimitServer } from "../policy-service/limits/server.ts";
import { createPolicyServer } from "../policy-service/server.ts";
import type { LocalXds } from "../xds/encode/xds-cluster.ts";
import { listenPrivately } from "../xds/server/unix-listener.ts";
import type { ControlPlaneOptions } from "./options.ts";

const LOOPBACK = "127.0.0.1";

/** They are short, since the path of the xDS socket may be close to the longest that the system allows. */
const SOCKET_SUFFIXES = { passwords: ".pol", limits: ".lim" };

/**
 * Starts its two servers where the Envoys can reach them as they reach xDS: on sockets beside that of xDS, or else on free
 * ports. Tells the translator where, and registers with `onStop` what stops them.
 */
export async function startLocalPolicyService(
  xds: LocalXds,
  address: Input<PolicyServiceAddress>,
  options: ControlPlaneOptions,
  { log, onStop }: { readonly log: Logger; readonly onStop: (stop: () => unknown) => void },
): Promise<void> {
  async function listen(suffix: string, accept: (connection: Socket) => void): Promise<ServerAddress> {
    const socket = "xdsSocket" in xds ? xds.xdsSocket + suffix : undefined;
    const listener = await (socket ? listenPrivately(socket, accept) : listenOnLoopback(accept));
    onStop(() => listener.close());
    return socket ? { socket } : { hostname: LOOPBACK, port: (listener.address() as AddressInfo).port };
  }

  const [token, limitKey] = [randomBytes(32).toString("hex"), randomBytes(32).toString("hex")];
  const counts = await openCounts(options, log);
  onStop(() => counts.close());
  const limitServer = createLimitServer(limitKey, counts);
  onStop(() => limitServer.close());
  const passwordServer = createPolicyServer(token);
  onStop(() => passwordServer.close().closeAllConnections());

  const passwords = await listen(SOCKET_SUFFIXES.passwords, (connection) =>
    passwordServer.emit("connection", connection),
  );
  const limits = await listen(SOCKET_SUFFIXES.limits, limitServer.accept);
  address.set(POLICY_SERVICE_KEY, { passwords, token, limits, limitKey, limitTimeoutMs: options.limitTimeoutMs });
}

async function listenOnLoopback(accept: (connection: Socket) => void): Promise<Server> {
  const listener = createServer({ noDelay: true }, accept).listen(0, LOOPBACK);
  await once(listener, "listening");
  return listener;
}
