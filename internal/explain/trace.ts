// Follows a request through the IR as Envoy would: port, filter chain, virtual host, rule.
import { isIP } from "node:net";
import { type FilterChain, keyIn, type Listener, portName } from "../ir/gateway.ts";
import { VALID_HOST } from "../ir/host-header.ts";
import { type HttpRule, MILLION, type Origin, type VirtualHost } from "../ir/http.ts";
import { compareText } from "../table/resources.ts";
import { ANY_HOST, covering } from "../translator/hostnames.ts";
import { matcherOf } from "../translator/regex.ts";
import { matches } from "./matching.ts";
import { type Answer, receive, refusedUpgrade } from "./reception.ts";
import { hostnameOf, type Request } from "./request.ts";
import { complaintsAbout, valuesIn, type World } from "./world.ts";

export interface Trace {
  readonly listener: Listener;
  readonly chain?: FilterChain;
  /** As the rules see it. */
  readonly request: Request;
  readonly host?: VirtualHost;
  /** Several if the rule's backends have filters of their own. Their shares add up to one. */
  readonly branches: readonly { readonly rule: HttpRule; readonly share: number }[];
  /** Set if it gets no further. */
  readonly answer?: Answer;
}

const isValidHost = matcherOf(VALID_HOST);

/** A wildcard host checks the whole header. Any other has had its name matched, so only a user could hide behind the port. */
function invalidHost({ hostname }: VirtualHost, { authority }: Request): Answer | undefined {
  const reason = "The Host header is not a hostname or an address, with or without a port.";
  if (hostname.startsWith(ANY_HOST)) return isValidHost(authority) ? undefined : { status: 400, reason };
  return authority.includes("@") ? { status: 404, reason } : undefined;
}

export class Tracer {
  readonly #listeners: readonly Listener[];
  readonly #hosts: ReadonlyMap<string, VirtualHost>;

  /** `candidates` gives a host's rules in order, and may leave out those that cannot match. */
  constructor(
    readonly world: World,
    private readonly candidates: (host: VirtualHost, request: Request) => Iterable<HttpRule> = ({ rules }) => rules,
  ) {
    this.#listeners = valuesIn(world.ir.listeners).sort((a, b) => compareText(a.gateway, b.gateway));
    this.#hosts = new Map(
      valuesIn(world.ir.virtualHosts).map((host) => [
        keyIn(host.gateway, host.routeConfiguration, host.hostname),
        host,
      ]),
    );
  }

  /** Those of every Gateway. */
  listenersFor({ scheme, port }: Request): Listener[] {
    return this.#listeners.filter(({ name }) => name === portName(scheme === "udp" ? "UDP" : "TCP", port));
  }

  hostAt(gateway: string, routeConfiguration: string, hostname: string): VirtualHost | undefined {
    return this.#hosts.get(keyIn(gateway, routeConfiguration, hostname));
  }

  trace(listener: Listener, sent: Request): Trace {
    const start = { listener, request: sent, branches: [] };
    if (listener.udpBackend) return start;
    const chain = chainFor(listener, sent);
    if ("reason" in chain) return { ...start, answer: chain };
    if (chain.type === "closed") return { ...start, chain, answer: this.#unserved(listener, chain.origin, "closed") };
    if (chain.type === "tcp") return { ...start, chain };

    const request = receive({ ...sent, scheme: chain.tls ? "https" : "http" }, listener.clients);
    if ("reason" in request) return { ...start, chain, answer: request };
    const hostname = hostnameOf(request);
    const [host] = covering(hostname).flatMap((each) => this.hostAt(listener.gateway, chain.name, each) ?? []);
    const invalid = host && invalidHost(host, request);
    if (invalid) return { ...start, chain, answer: invalid };
    const branches = host ? branchesFor(this.candidates(host, request), request) : [];
    const refusal = branches.length > 0 && refusedUpgrade(request, listener.clients);
    if (refusal) return { ...start, chain, answer: refusal };
    return { listener, chain, request, host, branches, answer: this.#answer({ listener, request, host, branches }) };
  }

  #answer({ listener, request, host, branches: [first] }: Trace): Answer | undefined {
    const hostname = hostnameOf(request);
    const { origin, action } = first?.rule ?? {};
    const misdirected = `The connection was made for ${request.server}, and ${hostname} belongs to another listener. A client then opens a new one.`;
    if (host?.ceded && hostname !== request.server) return { status: 421, reason: misdirected };
    if (action?.type === "disown") {
      const names = listener.chains.flatMap(({ type, serverName }) => (type === "tcp" ? [] : (serverName ?? [])));
      if (covering(hostname).some((each) => names.includes(each))) return { status: 421, reason: misdirected };
    }
    if (!host || action?.type === "disown")
      return { status: 404, reason: `No listener on port ${listener.port} has a hostname that covers ${hostname}.` };
    if (origin?.kind.endsWith("Route")) return undefined;
    if (action?.type === "redirect") return undefined;
    if (origin && action?.type === "respond" && action.status === 500) return this.#unserved(listener, origin, 500);
    const hasRules = host.rules.some((rule) => rule.origin.kind.endsWith("Route"));
    return {
      status: 404,
      reason: hasRules
        ? `No rule for ${hostname} matches.`
        : `No route on this listener has a hostname that covers ${hostname}.`,
    };
  }

  #unserved({ gateway }: Listener, origin: Origin, status: Answer["status"]): Answer {
    return {
      status,
      reason: ["The listener cannot be served.", ...complaintsAbout(this.world, origin, gateway)].join(" "),
    };
  }
}

function chainFor({ port, chains }: Listener, { scheme, server }: Request): FilterChain | Answer {
  const usesTls = scheme === "https" || scheme === "tls";
  const closed = (reason: string): Answer => ({ status: "closed", reason });
  const [only] = chains;
  if (only && !only.serverName)
    return usesTls && only.type === "http" ? closed(`Port ${port} speaks plain HTTP, not TLS.`) : only;
  if (!usesTls) return closed(`Port ${port} speaks TLS. Use https:// or tls://.`);
  const names = isIP(server) ? [ANY_HOST] : covering(server);
  const [chain] = names.flatMap((name) => chains.find(({ serverName }) => serverName === name) ?? []);
  const name = isIP(server) ? "a connection without SNI, as one to an address is" : server;
  return chain ?? closed(`No listener on port ${port} has a hostname that covers ${name}.`);
}

function branchesFor(rules: Iterable<HttpRule>, request: Request): Trace["branches"] {
  const branches = [];
  let taken = 0;
  for (const rule of rules) {
    const { upTo = MILLION } = rule.match;
    if (upTo <= taken || !matches(rule.match, request)) continue;
    branches.push({ rule, share: (upTo - taken) / MILLION });
    taken = upTo;
    if (taken === MILLION) break;
  }
  return branches;
}
