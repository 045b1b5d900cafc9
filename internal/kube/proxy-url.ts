// Chooses the HTTP or SOCKS proxy through which to reach an API server, by kubectl's rules for `proxy-url`, HTTPS_PROXY
// and NO_PROXY. npm's packages for this know no CIDRs in NO_PROXY, and send loopback addresses to the proxy.
import ipaddr from "ipaddr.js";

const PROXY_PROTOCOLS = ["http:", "https:", "socks5:", "socks5h:"];

/** Parses a URL, or returns undefined. A bare host and port is taken to be plain HTTP, as in kubectl. */
export function parseUrl(text: string): URL | undefined {
  const full = text.includes("://") ? text : `http://${text}`;
  return URL.canParse(full) ? new URL(full) : undefined;
}

/** A URL's host, without the brackets of an IPv6 address. */
export function hostOf(url: URL): string {
  return url.hostname.replace(/^\[(.*)\]$/, "$1");
}

/** A URL's port, or else the default for HTTP, HTTPS or SOCKS. */
export function portOf(url: URL): number {
  return Number(url.port || ({ "http:": 80, "https:": 443 }[url.protocol] ?? 1080));
}

/**
 * The proxy for a server, or undefined for none. The cluster's `proxy-url` always wins. Without one,
 * the environment decides.
 */
export function chooseProxy(server: URL, proxyUrl: string | undefined): URL | undefined {
  if (proxyUrl) return parseProxy(proxyUrl, "The kubeconfig's proxy-url");
  const variable = server.protocol === "https:" ? "HTTPS_PROXY" : "HTTP_PROXY";
  const proxy = fromEnvironment(variable);
  if (!proxy || isLoopback(hostOf(server))) return undefined;
  const exceptions = fromEnvironment("NO_PROXY").toLowerCase().split(",");
  return exceptions.some((entry) => covers(entry.trim(), server)) ? undefined : parseProxy(proxy, variable);
}

function fromEnvironment(name: string): string {
  return process.env[name] || process.env[name.toLowerCase()] || "";
}

function parseProxy(text: string, source: string): URL {
  const url = parseUrl(text);
  if (url && PROXY_PROTOCOLS.includes(url.protocol)) return url;
  // The error does not quote the text, which may hold a password.
  throw new Error(`${source} is not valid. Set it to an http://, https:// or socks5:// URL.`);
}

function isLoopback(host: string): boolean {
  return host === "localhost" || (ipaddr.isValid(host) && ipaddr.process(host).range() === "loopback");
}

/**
 * Whether one entry of NO_PROXY covers the server. An entry is `*`, a CIDR,
 * or an address or domain with an optional port.
 */
function covers(entry: string, server: URL): boolean {
  if (entry === "*") return true;
  const host = hostOf(server);
  const address = ipaddr.isValid(host) ? ipaddr.process(host) : undefined;
  if (ipaddr.isValidCIDR(entry)) {
    const range = ipaddr.parseCIDR(entry);
    return address?.kind() === range[0].kind() && address.match(range);
  }

  // Splits "[IPv6]:port" or "host:port". An entry with no port does not match, and is used whole.
  const { bracketed, plain, port } =
    /^(?:\[(?<bracketed>.+)\]|(?<plain>[^:]+)):(?<port>\d+)$/.exec(entry)?.groups ?? {};
  const name = bracketed ?? plain ?? entry;
  if (!name || (port && Number(port) !== portOf(server))) return false;
  if (address) return ipaddr.isValid(name) && ipaddr.process(name).toString() === address.toString();
  // "example.com" covers itself and its subdomains. ".example.com" and "*.example.com" cover only the subdomains.
  return host === name || host.endsWith(`.${name.replace(/^\*?\./, "")}`);
}
