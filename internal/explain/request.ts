import { isIP } from "node:net";
import { TOKEN } from "../translator/http/header-modifier.ts";

/** A request as someone describes it. */
export interface Question {
  readonly url: string;
  readonly method?: string;
  /** Each as in "Name: value". A Host header takes the place of the URL's, but not of its SNI. */
  readonly headers?: readonly string[];
  /** The client's IP address. */
  readonly from?: string;
  /** "namespace/name", or the name alone. By default, any that would serve the request. */
  readonly gateway?: string;
}

export interface Request {
  readonly scheme: "http" | "https" | "tcp" | "tls" | "udp";
  readonly port: number;
  /** The URL's. It is sent as SNI unless it is an address. */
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

/** The question is at fault. */
export class BadQuestion extends Error {}

const SCHEMES: Readonly<Record<string, readonly [Request["scheme"], port?: number]>> = {
  http: ["http", 80],
  ws: ["http", 80],
  https: ["https", 443],
  wss: ["https", 443],
  tls: ["tls", 443],
  tcp: ["tcp"],
  udp: ["udp"],
};

/** The controller answers questions on the thread that serves xDS. */
const LONGEST_URL = 4096;
const LONGEST_HOST = 300;

export function parseQuestion({ url, method = "GET", headers: lines = [], from }: Question): Request {
  if (url.length > LONGEST_URL) throw new BadQuestion(`the URL must have at most ${LONGEST_URL} characters`);
  // URL would resolve dot segments, which is the proxy's to do.
  const [, name = "http", host = "", path = "", query = ""] =
    /^(?:(\w+):\/\/)?([^/?#]*)([^?#]*)(\?[^#]*)?/.exec(url.trim()) ?? [];
  const [scheme, usualPort] = (Object.hasOwn(SCHEMES, name.toLowerCase()) && SCHEMES[name.toLowerCase()]) || [];
  if (!scheme) throw new BadQuestion(`the URL's scheme must be one of ${Object.keys(SCHEMES).join(", ")}`);
  if (!URL.canParse(`http://${host}`) || host.includes("@"))
    throw new BadQuestion("the URL needs a host, as in https://www.example.com/path");
  const { hostname } = new URL(`http://${host}`);
  const port = Number(/:(\d+)$/.exec(host)?.[1] ?? usualPort);
  if (!port) throw new BadQuestion(`a ${scheme} URL needs a port, as in ${scheme}://example.com:5432`);
  if (!TOKEN.test(method)) throw new BadQuestion("the method must be one word, such as POST");
  if (from && !isIP(from)) throw new BadQuestion("the client's address must be an IP address");

  const headers = lines.map(parseHeader);
  const authority =
    headers.find(([header]) => header === "host")?.[1] ?? (port === usualPort ? hostname : `${hostname}:${port}`);
  if (Math.max(hostname.length, authority.length) > LONGEST_HOST)
    throw new BadQuestion(`the host must have at most ${LONGEST_HOST} characters`);
  return {
    scheme,
    port,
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

/** A client escapes what cannot stand in a request line. */
function asSent(text: string): string {
  return text.replace(/[^!-~]+/g, (run) => Buffer.from(run).toString("hex").toUpperCase().replace(/../g, "%$&"));
}

/** One for each time that it is sent. */
export function valuesOf({ method, authority, path, query, headers }: Request, name: string): string[] {
  if (name === ":method") return [method];
  if (name === ":path") return [path + query];
  if (name === "host" || name === ":authority") return [authority];
  return headers.filter(([each]) => each === name).map(([, value]) => value);
}

export function hostnameOf({ authority }: Request): string {
  return authority
    .toLowerCase()
    .replace(/:[^:\]]*$/, "")
    .replace(/\.$/, "");
}
