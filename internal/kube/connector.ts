// Opens connections to an API server, directly or through the HTTP or SOCKS proxy that proxy-url.ts chose. The proxy
// agents of @kubernetes/client-node are not used: they reuse no connection, cannot name an IPv6 server, and look up a
// name themselves where only the SOCKS proxy may know it.
import type { Cluster } from "@kubernetes/client-node/dist/config_types.js";
import { once } from "node:events";
import http from "node:http";
import https from "node:https";
import net from "node:net";
import { unescape } from "node:querystring";
import type { Duplex } from "node:stream";
import tls from "node:tls";
import { SocksClient } from "socks";
import { hostOf, portOf } from "./proxy-url.ts";
import { systemRoots } from "./system-roots.ts";

/** The time allowed for a proxy to accept the connection and reach the server. */
const PROXY_DEADLINE_SECONDS = 30;

/** The connections to one API server. */
export class Connector {
  /** An agent whose connections lead to the server, through a tunnel if need be, so it can also carry WebSockets. */
  readonly agent: http.Agent;
  readonly #server: string;
  readonly #secure: boolean;
  /**
   * Set for a plain HTTP server behind an HTTP proxy. Requests then go to the proxy with their whole URL and not
   * through a tunnel, since many proxies allow CONNECT only to port 443.
   */
  readonly #forwarding?: { readonly proxy: URL; readonly agent: http.Agent };
  /** Connections to the proxy that no agent holds yet. */
  readonly #opening = new Set<net.Socket>();

  constructor({ server, proxyUrl }: Cluster, options: http.AgentOptions = {}) {
    this.#server = server;
    this.#secure = server.startsWith("https:");
    this.agent = this.#secure ? httpsAgent(options) : new http.Agent(options);
    if (!proxyUrl) return;

    const proxy = new URL(proxyUrl);
    const isSocks = proxy.protocol.startsWith("socks");
    const tunnel = isSocks ? socksTunnel : httpTunnel;
    connectWith(this.agent, async (settings) => {
      const socket = await this.#connectToProxy(proxy, settings, (opened) => tunnel(opened, proxy, new URL(server)));
      return this.#secure ? tls.connect({ ...withSystemRoots(settings), socket }) : socket;
    });
    if (this.#secure || isSocks) return;

    this.#forwarding = { proxy, agent: new http.Agent(options) };
    connectWith(this.#forwarding.agent, (settings) => this.#connectToProxy(proxy, settings));
  }

  /** Starts a request to the server. The caller ends it. */
  request(path: string, options: https.RequestOptions): http.ClientRequest {
    const url = this.#server + path;
    if (!this.#forwarding) return (this.#secure ? https : http).request(url, { ...options, agent: this.agent });
    const { proxy, agent } = this.#forwarding;
    return http.request(url, {
      ...options,
      agent,
      path: url,
      headers: { ...options.headers, ...proxyAuthorization(proxy) },
    });
  }

  /** Ends every connection. New ones can still be made. */
  disconnect(): void {
    for (const socket of this.#opening) socket.destroy(new Error("the connection was given up"));
    this.agent.destroy();
    this.#forwarding?.agent.destroy();
  }

  /** Connects to the proxy, and then runs `handshake`, which may turn the connection into a tunnel to the server. */
  async #connectToProxy(
    proxy: URL,
    { ca, rejectUnauthorized }: tls.ConnectionOptions,
    handshake?: (socket: net.Socket) => Promise<void>,
  ): Promise<net.Socket> {
    const address = { host: hostOf(proxy), port: portOf(proxy), noDelay: true };
    const secure = proxy.protocol === "https:";
    // kubectl verifies a proxy with the cluster's own settings, so its CA may be in the kubeconfig.
    const socket = secure
      ? tls.connect({
          ...address,
          servername: net.isIP(address.host) ? undefined : address.host,
          ca: [systemRoots(), ca ?? []].flat(),
          rejectUnauthorized: rejectUnauthorized ?? true,
        })
      : net.connect(address);
    const giveUp = (): void => {
      socket.destroy(new Error(`no answer in ${PROXY_DEADLINE_SECONDS} s`));
    };
    const deadline = setTimeout(giveUp, PROXY_DEADLINE_SECONDS * 1000);
    this.#opening.add(socket);
    try {
      await once(socket, secure ? "secureConnect" : "connect");
      await handshake?.(socket);
      return socket;
    } catch (error) {
      socket.destroy();
      // The SOCKS library's error carries the proxy's password, so it is not kept as the cause.
      throw new Error(`cannot connect through the proxy ${proxy.host}: ${(error as Error).message}`);
    } finally {
      clearTimeout(deadline);
      this.#opening.delete(socket);
    }
  }
}

/**
 * Returns an agent that trusts the machine's CAs if a request names none. They are added as a connection opens, and not to
 * each request: an agent makes the key of its pool from a request's CAs, and these are several hundred KiB.
 */
function httpsAgent(options: http.AgentOptions): https.Agent {
  const agent = new https.Agent(options);
  const connect = agent.createConnection.bind(agent);
  agent.createConnection = (settings, done) => connect(withSystemRoots(settings), done);
  return agent;
}

function withSystemRoots<Settings extends Pick<tls.ConnectionOptions, "ca" | "rejectUnauthorized">>(
  settings: Settings,
): Settings {
  const needsRoots = !settings.ca && settings.rejectUnauthorized !== false;
  return needsRoots ? { ...settings, ca: systemRoots() } : settings;
}

/** Makes an agent get its new connections from `connect`. */
function connectWith(agent: http.Agent, connect: (settings: tls.ConnectionOptions) => Promise<Duplex>): void {
  const createConnection = (settings: tls.ConnectionOptions, done: (error: unknown, socket?: Duplex) => void): void => {
    connect(settings).then((socket) => done(null, socket), done);
  };
  Object.assign(agent, { createConnection });
}

async function httpTunnel(socket: net.Socket, proxy: URL, server: URL): Promise<void> {
  const authority = `${server.hostname}:${portOf(server)}`;
  const request = http.request({
    method: "CONNECT",
    path: authority,
    headers: { host: authority, connection: "keep-alive", ...proxyAuthorization(proxy) },
    createConnection: () => socket,
  });
  const [{ statusCode, statusMessage }] = (await once(request.end(), "connect")) as [http.IncomingMessage];
  if (statusCode !== 200) throw new Error(`it answered ${statusCode} ${statusMessage}`);
}

async function socksTunnel(socket: net.Socket, proxy: URL, server: URL): Promise<void> {
  const credentials = { userId: unescape(proxy.username), password: unescape(proxy.password) };
  await SocksClient.createConnection({
    command: "connect",
    proxy: { type: 5, host: hostOf(proxy), port: portOf(proxy), ...credentials },
    destination: { host: hostOf(server), port: portOf(server) },
    existing_socket: socket,
  });
}

function proxyAuthorization({ username, password }: URL): Record<string, string> {
  if (!username && !password) return {};
  return { "proxy-authorization": `Basic ${Buffer.from(unescape(`${username}:${password}`)).toString("base64")}` };
}
