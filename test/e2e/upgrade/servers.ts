// What the policies of the upgrade test call, on the node's address so that pods reach it.
import type { KeyObject } from "node:crypto";
import { once } from "node:events";
import { createServer as createHttpServer } from "node:http";
import { type AddressInfo, connect, createServer } from "node:net";
import { pipeline } from "node:stream";
import { NODE_IP } from "../../support/cluster.ts";
import { jwksOf } from "../../support/issuers.ts";
import type { Target } from "../../support/manifests.ts";

/** An issuer with its keys at /keys, and a forward auth server at /auth that wants the header X-Pass. */
export async function startAuthServer(key: KeyObject) {
  const server = createHttpServer(({ url, headers }, response) => {
    const issuer = started.url;
    if (url === "/keys") return response.end(jwksOf(key));
    // Slowly, so that some requests are always in flight when a proxy's configuration changes.
    if (url === "/auth") return setTimeout(() => response.writeHead(headers["x-pass"] ? 200 : 403).end(), 1000);
    if (!started.answersDiscovery) return response.writeHead(503).end();
    const endpoints = ["authorization", "token", "end_session"].map((name) => [
      `${name}_endpoint`,
      `${issuer}/${name}`,
    ]);
    return response.end(JSON.stringify({ issuer, jwks_uri: `${issuer}/keys`, ...Object.fromEntries(endpoints) }));
  });
  await once(server.listen(0, NODE_IP), "listening");
  const { address, port } = server.address() as AddressInfo;
  const started = {
    address,
    port,
    url: `http://${address}:${port}`,
    answersDiscovery: true,
    stop: () => server.close().closeAllConnections(),
  };
  return started;
}

/** Passes each connection on to `target`. */
export async function startRelay(listenOn: string, target: Target) {
  const server = createServer((client) => pipeline(client, connect(target.port, target.address), client, () => {}));
  await once(server.listen(0, listenOn), "listening");
  return { ...(server.address() as AddressInfo), stop: () => void server.close() };
}
