// Proxies of the kind that HTTPS_PROXY names. Whatever host they are asked for, they connect to its port on loopback.
import { once } from "node:events";
import { createServer, type IncomingMessage, request, type ServerResponse } from "node:http";
import { createServer as createHttpsServer } from "node:https";
import { connect, createServer as createTcpServer, type Server, type Socket } from "node:net";
import { type Duplex, pipeline } from "node:stream";
import { freePort } from "./ports.ts";

export interface Relay {
  readonly port: number;
  /** The host that each connection, or each plain request, asked for. */
  readonly asked: string[];
  stop(): void;
}

function join(client: Duplex, port: number): void {
  pipeline(client, connect(port, "127.0.0.1"), client, () => {});
}

async function listen(server: Server, asked: string[], address = "127.0.0.1"): Promise<Relay> {
  const sockets: Socket[] = [];
  server.on("connection", (socket) => sockets.push(socket.on("error", () => {})));
  const port = await freePort();
  await once(server.listen(port, address), "listening");
  return {
    port,
    asked,
    stop() {
      server.close();
      for (const socket of sockets) socket.destroy();
    },
  };
}

/** `login` is "user:password". */
export function startHttpProxy({ login, tls }: { login?: string; tls?: { cert: string; key: string } } = {}) {
  const asked: string[] = [];
  const server = tls ? createHttpsServer(tls) : createServer();
  server.on("connect", ({ url, headers }: IncomingMessage, client: Duplex) => {
    if (login && headers["proxy-authorization"] !== `Basic ${btoa(login)}`) {
      return void client.end("HTTP/1.1 407 Proxy Authentication Required\r\n\r\n");
    }
    const { hostname, port } = new URL(`http://${url}`);
    asked.push(hostname);
    client.write("HTTP/1.1 200 OK\r\n\r\n");
    join(client, Number(port));
  });
  server.on("request", (incoming: IncomingMessage, response: ServerResponse) => {
    const { hostname, port, pathname, search } = new URL(incoming.url!);
    asked.push(`plain ${hostname}`);
    const { method, headers } = incoming;
    const outgoing = request({ host: "127.0.0.1", port, path: pathname + search, method, headers }, (answer) =>
      answer.pipe(response.writeHead(answer.statusCode!, answer.headers)),
    );
    pipeline(incoming, outgoing, () => {});
  });
  return listen(server, asked);
}

/** SOCKS 5 with no login, for hosts that are given by name. */
export function startSocksProxy() {
  const asked: string[] = [];
  const server = createTcpServer((client) =>
    client.once("data", () => {
      client.write(Buffer.from([5, 0]));
      client.once("data", (command) => {
        asked.push(command.subarray(5, -2).toString());
        client.write(Buffer.from([5, 0, 0, 1, 0, 0, 0, 0, 0, 0]));
        join(client, command.readUInt16BE(command.length - 2));
      });
    }),
  );
  return listen(server, asked);
}

/** Makes a loopback port reachable at another address. */
export function startRelay(address: string, port: number) {
  return listen(
    createTcpServer((client) => join(client, port)),
    [],
    address,
  );
}
