// Chooses the Unix socket or loopback port on which xDS is served to Envoys on Postern's own machine.
import { join } from "node:path";
import { temporaryFolder, userFolder } from "../proxy/process/private-folder.ts";
import type { LocalXds } from "../xds/encode/xds-cluster.ts";
import type { XdsOptions } from "./options.ts";

const SOCKET_NAME = "xds.sock";

/**
 * Returns the address for Envoys that the user starts (`--proxies none`). It follows from the options alone, so that
 * `postern bootstrap` and the control plane arrive at the same one.
 */
export function xdsAddressForUsersEnvoys({ xdsPort, xdsSocket }: XdsOptions): LocalXds {
  if (xdsPort !== undefined) return { xdsPort };
  return { xdsSocket: xdsSocket ?? join(userFolder(), SOCKET_NAME) };
}

/**
 * Returns the address for Envoys that Postern starts. Unless the options name one, it is a socket in a new folder, so
 * that several Posterns can run at once.
 */
export function xdsAddressForChildProcesses(options: XdsOptions, onStop: (stop: () => void) => void): LocalXds {
  if (options.xdsPort !== undefined || options.xdsSocket) return xdsAddressForUsersEnvoys(options);
  const folder = temporaryFolder();
  onStop(folder.remove);
  return { xdsSocket: join(folder.path, SOCKET_NAME) };
}
