// Opens the Unix socket on which Envoys on Postern's own machine reach xDS. Those streams are not authenticated and
// carry private keys, so the socket's file mode is all that keeps other users out.
import { once } from "node:events";
import { lstatSync, rmSync } from "node:fs";
import { connect, createServer, type Server, type Socket } from "node:net";

/** Listens on a Unix socket that only its owner can open. Closing the server removes the socket. */
export async function listenPrivately(path: string, onConnection: (socket: Socket) => void): Promise<Server> {
  if (await isAbandoned(path)) rmSync(path);
  const server = createServer(onConnection);
  // The socket is made within the call to listen. A chmod after it would leave a moment in which anyone could connect.
  const umask = process.umask(0o177);
  try {
    server.listen(path);
  } finally {
    process.umask(umask);
  }
  await once(server, "listening");
  return server;
}

/** Whether the path is a socket that nothing listens on, as a process that was killed leaves behind. */
async function isAbandoned(path: string): Promise<boolean> {
  if (!lstatSync(path, { throwIfNoEntry: false })?.isSocket()) return false;
  const probe = connect(path);
  return once(probe, "connect")
    .then(
      () => false,
      (error: NodeJS.ErrnoException) => error.code === "ECONNREFUSED",
    )
    .finally(() => probe.destroy());
}
