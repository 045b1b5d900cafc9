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

/** A process that is killed leaves its socket behind. */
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
