// The request that `postern explain` is asked about. A `Question` is what the user typed: a URL, a method and header
// lines. This file checks it, and parses it into the `Request` that a client would send.
import { isIP } from "node:net";
import { TOKEN } from "../../translator/route/http/header-changes.ts";

/** A request as someone describes it. */
export interface Question {
  readonly url: string;
  readonly method?: string;
  /** Each as in "Name: value". A Host header takes the place of the URL's, but not of its SNI. */
  readonly headers?: readonly string[];
  /** The client's IP address. */
  readonly from?: string;
  /** The Gateway to ask, as "namespace/name" or by its name alone. By default, any that would serve the request. */
  readonly gateway?: string;
}

/** An HTTP request, or a connection of another protocol, as it arrives at the proxy. */
export interface Request {
  readonly scheme: "http" | "https" | "tcp" | "tls" | "udp";
  readonly port: number;
  /** The URL's host. It is sent as SNI unless it is an address. */
  readonly server: string;
  readonly method: string;
  /** The Host header. */
  readonly authority: string;
  readonly path: string;
  /** With its question mark, or empty. */
  readonly query: string;
  /** The names are in lower case. */
  readonly headers: readonly (readonly [name: string, value: string])[];
  readonly from?: string;
}

/** Thrown if a question cannot be answered as it is put. Its message is for the user. */
export class BadQuestion extends Error {}

/** For each scheme that a URL may have, the protocol and its usual port. */
const SCHEMES: Readonly<Record<string, readonly [Request["scheme"], port?: number]>> = {
  http: ["http", 80],
  ws: ["http", 80],
  https: ["https", 443],
  wss: ["https", 443],
  tls: ["tls", 443],
  tcp: ["tcp"],
  udp: ["udp"],
};

/** Questions are limited in size, since the controller answers them on the thread that serves xDS. */
const LONGEST_URL = 4096;
const LONGEST_HOST = 300;
const LONGEST_HEADERS = 16_384;

/** Parses a question into the request that a client would send. Throws `BadQuestion` if any part is invalid. */
export function parseQuestion({ url, method = "GET", headers: lines = [], from }: Question): Request {
  if (url.length > LONGEST_URL) throw new BadQuestion(`the URL must have at most ${LONGEST_URL} characters`);
  // Split into scheme, authority, path and query by hand. The URL class would resolve dot segments, which must be left
  // to the proxy.
  const [, name = "http", host = "", path = "", query = ""] =
    /^(?:(\w+):\/\/)?([^/?#]*)([^?#]*)(\?[^#]*)?/.exec(url.trim()) ?? [];
  const known = Object.hasOwn(SCHEMES, name.toLowerCase()) ? SCHEMES[name.toLowerCase()] : undefined;
  const [scheme, usualPort] = known ?? [];
  if (!scheme) throw new BadQuestion(`the URL's scheme must be one of ${Object.keys(SCHEMES).join(", ")}`);
  if (!URL.canParse(`http://${host}`) || host.includes("@"))
    throw new BadQuestion("the URL needs a host, as in https://www.example.com/path");
  const { hostname } = new URL(`http://${host}`);
  const port = Number(/:(\d+)$/.exec(host)?.[1] ?? usualPort);
  if (!port) throw new BadQuestion(`a ${scheme} URL needs a port, as in ${scheme}://example.com:5432`);
  if (!TOKEN.test(method)) throw new BadQuestion("the method must be one word, such as POST");
  if (from && !isIP(from)) throw new BadQuestion("the client's address must be an IP address");

  if (lines.join("").length > LONGEST_HEADERS)
    throw new BadQuestion(`the headers must have at most ${LONGEST_HEADERS} characters in all`);
  const headers = lines.map(parseHeader);
  const authority =
    headers.find(([header]) => header === "host")?.[1] ?? (port === usualPort ? hostname : `${hostname}:${port}`);
  if (Math.max(hostname.length, authority.length) > LONGEST_HOST)
    throw new BadQuestion(`the host must have at most ${LONGEST_HOST} characters`);
  return {
    scheme,
    port,
    // Without an IPv6 address's brackets, or a final dot.
    server: hostname.replace(/^\[|[\].]$/g, ""),
    method,
    authority,
    path: asSent(path || "/"),
    query: asSent(query),
    headers: headers.filter(([header]) => header !== "host"),
    from,
  };
}

function parseHeader(line: string): [string, string] {
  const [, name = "", value = ""] = /^([^:]*):(.*)$/.exec(line) ?? [];
  if (!TOKEN.test(name)) throw new BadQuestion('each header must be written as "Name: value"');
  return [name.toLowerCase(), value.trim()];
}

/** Percent-encodes what cannot stand in a request line, as a client does. */
function asSent(text: string): string {
  return text.replace(/[^!-~]+/g, (run) => Buffer.from(run).toString("hex").toUpperCase().replace(/../g, "%$&"));
}

/**
 * Returns the value of a header once for each time that it is sent. `name` is in lower case,
 * and may be a pseudo-header.
 */
export function valuesOf({ method, authority, path, query, headers }: Request, name: string): string[] {
  if (name === ":method") return [method];
  if (name === ":path") return [path + query];
  if (name === "host" || name === ":authority") return [authority];
  return headers.filter(([header]) => header === name).map(([, value]) => value);
}

/** Returns the Host header as virtual hosts are matched: in lower case, with no port and no final dot. */
export function hostnameOf({ authority }: Request): string {
  return authority
    .toLowerCase()
    .replace(/:[^:\]]*$/, "")
    .replace(/\.$/, "");
}
