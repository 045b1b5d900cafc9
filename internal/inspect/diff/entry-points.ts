// Divides all that a client could connect to into entry points, which `postern diff` compares one by one. An entry
// point is a scheme, a port of a Gateway and a set of hostnames, for which the old and the new configuration each have
// one list of rules. With hosts a.example.com and *.example.com on one port, there are three: those two,
// and all other names.
import type { Listener } from "../../ir/gateway.ts";
import { keyIn } from "../../ir/keys.ts";
import { compareText } from "../../table/resources.ts";
import { ANY_HOST, coveringHostnames } from "../../translator/host/hostnames.ts";
import { tlsByHostname } from "../explain/handshake.ts";
import { parseQuestion, type Question, type Request } from "../explain/request.ts";
import { type Snapshot, valuesIn } from "../snapshot.ts";

export interface EntryPoint {
  readonly gateway: string;
  /** The name of Envoy's listener, as in "tcp-443". */
  readonly listener: string;
  readonly scheme: Request["scheme"];
  readonly port: number;
  /** A hostname, a wildcard or `*`. It stands for the names that no narrower entry point takes. */
  readonly hostname: string;
  /** One name that leads here, for example requests. */
  readonly server: string;
  /** Whether a name leads here. */
  readonly has: (server: string) => boolean;
}

const PLACEHOLDER_HOST = "_server_";

/** Returns the entry points of all the snapshots together, in a stable order. */
export function entryPointsIn(snapshots: readonly Snapshot[]): EntryPoint[] {
  // By Gateway and port: that port's Envoy listener in each snapshot, and every SNI name and virtual host on it.
  const ports = new Map<string, { listeners: [Listener, ...Listener[]]; hostnames: Set<string> }>();
  for (const { ir } of snapshots) {
    // A chain's route configuration has the chain's name. This leads from that name to the set of the chain's port.
    const hostnamesByChain = new Map<string, Set<string>>();
    for (const [key, listener] of ir.listeners.entries()) {
      const { listeners = [], hostnames = new Set([ANY_HOST]) } = ports.get(key) ?? {};
      ports.set(key, { listeners: [listener, ...listeners], hostnames });
      for (const hostname of tlsByHostname(listener).keys()) hostnames.add(hostname);
      for (const { name, serverName = ANY_HOST } of listener.chains) {
        hostnames.add(serverName);
        hostnamesByChain.set(keyIn(listener.gateway, name), hostnames);
      }
    }
    for (const { gateway, routeConfiguration, hostname } of valuesIn(ir.virtualHosts))
      hostnamesByChain.get(keyIn(gateway, routeConfiguration))?.add(hostname);
  }
  return [...ports]
    .sort(([a], [b]) => compareText(a, b))
    .flatMap(([, { listeners, hostnames }]) => entryPointsOn(listeners, hostnames));
}

/** `listeners` are the versions of one port in the snapshots that have it. */
function entryPointsOn(listeners: readonly [Listener, ...Listener[]], hostnames: ReadonlySet<string>): EntryPoint[] {
  const [{ gateway, name: listener, port, udpBackend }] = listeners;
  const chains = listeners.flatMap((version) => version.chains);
  // A chain with no `serverName` does not match on SNI, and takes plaintext.
  const plainChains = chains.filter(({ serverName }) => !serverName);
  const httpsNames = new Set(chains.filter(({ type }) => type === "http").map(({ serverName }) => serverName));
  const schemesOf = (hostname: string): Request["scheme"][] => {
    if (udpBackend) return ["udp"];
    const schemes: Request["scheme"][] = [];
    if (plainChains.length > 0) schemes.push(plainChains.some(({ type }) => type === "http") ? "http" : "tcp");
    const hasTlsChains = plainChains.length < chains.length;
    if (hasTlsChains) schemes.push(coveringHostnames(hostname).some((name) => httpsNames.has(name)) ? "https" : "tls");
    return schemes;
  };
  return [...hostnames].sort(compareText).flatMap((hostname) => {
    // `coveringHostnames` lists the name and then ever wider wildcards, so the first that the port has is the one used.
    const has = (server: string): boolean => coveringHostnames(server).find((name) => hostnames.has(name)) === hostname;
    const server = exampleName(hostname, has);
    return schemesOf(hostname).map((scheme) => ({ gateway, listener, scheme, port, hostname, server, has }));
  });
}

/** Makes up a name for a wildcard that no narrower entry point takes. */
function exampleName(hostname: string, has: EntryPoint["has"]): string {
  if (!hostname.startsWith(ANY_HOST)) return hostname;
  if (has("example.com") && hostname === ANY_HOST) return "example.com";
  let label = "any";
  while (!has(hostname.replace(ANY_HOST, label))) label += "x";
  return hostname.replace(ANY_HOST, label);
}

/** Returns a URL with no path, as in "https://example.com:8443". */
export function urlOf({ scheme, port }: EntryPoint, host: string): string {
  const isUsual = (scheme === "http" && port === 80) || (scheme === "https" && port === 443);
  return `${scheme}://${host}${isUsual ? "" : `:${port}`}`;
}

/**
 * Parses a question for this entry point. A hostname that no URL can hold, such as `a.1`, can still be routed, so a
 * placeholder is parsed in its place.
 */
export function requestTo({ server }: EntryPoint, question: Question): Request {
  const request = parseQuestion({ ...question, url: question.url.replace(`://${server}`, `://${PLACEHOLDER_HOST}`) });
  return { ...request, server, authority: request.authority.replace(PLACEHOLDER_HOST, server) };
}
