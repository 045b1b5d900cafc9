// Where xDS is served to Envoys on Postern's own machine.
import { join } from "node:path";
import { temporaryFolder, userFolder } from "../../internal/proxy/process/private-folder.ts";
import type { LocalXds } from "../../internal/xds/build/xds-cluster.ts";
import type { XdsFlags } from "./flags.ts";

const SOCKET = "xds.sock";

/** For Envoys that the user runs. `bootstrap` and the control plane come to the same address from the same flags. */
export function agreedXds({ xdsPort, xdsSocket }: XdsFlags): LocalXds {
  return xdsPort === undefined ? { xdsSocket: xdsSocket ?? join(userFolder(), SOCKET) } : { xdsPort };
}

/** For Envoys that Postern runs. Unless the flags say where, it is a new socket, so that several Posterns can run at once. */
export function ownXds(flags: XdsFlags, onStop: (stop: () => void) => void): LocalXds {
  if (flags.xdsPort !== undefined || flags.xdsSocket) return agreedXds(flags);
  const folder = temporaryFolder();
  onStop(folder.remove);
  return { xdsSocket: join(folder.path, SOCKET) };
}
