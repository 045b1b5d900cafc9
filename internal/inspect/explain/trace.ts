// Follows a request through the IR as Envoy would: from the port to a filter chain, a virtual host and a rule. The
// translator has already put each host's rules in order, so no precedence is decided here. `explain` and `diff` are
// built on these traces. The IR is the translator's output, from which Envoy's configuration is encoded.
import { isIP } from "node:net";
import { type FilterChain, type Listener, portName } from "../../ir/gateway.ts";
import { VALID_HOST } from "../../ir/host-header.ts";
import { type HttpRule, MILLION, type Origin, type VirtualHost } from "../../ir/http.ts";
import { keyIn } from "../../ir/keys.ts";
import { slashRuleBefore } from "../../ir/slash-rule.ts";
import type { Slashes } from "../../ir/slashes.ts";
import { isRoute } from "../../object/ref.ts";
import { compareText } from "../../table/resources.ts";
import { ANY_HOST, coveringHostnames } from "../../translator/host/hostnames.ts";
import { matcherOf } from "../../translator/regex/regex.ts";
import { type Snapshot, valuesIn } from "../snapshot.ts";
import { problemMessagesFor } from "../status-lookup.ts";
import { matches } from "./matching.ts";
import { type Answer, receive, refusedUpgrade, withSlashesChanged } from "./reception.ts";
import { hostnameOf, type Request } from "./request.ts";

/** How far a request got on one port of one Gateway. The fields that it did not reach are unset. */
export interface Trace {
  /** Envoy's listener, which is one port. */
  readonly listener: Listener;
  readonly chain?: FilterChain;
  /** The request as the rules see it, after normalization. */
  readonly request: Request;
  readonly host?: VirtualHost;
  /**
   * The rule that takes the request. There are several if its backends have filters of their own, and their shares add
   * up to one.
   */
  readonly branches: readonly { readonly rule: HttpRule; readonly share: number }[];
  /** Set if the proxy answers by itself before a route's rule takes the request. */
  readonly answer?: Answer;
}

const UNWANTED_SLASHES: Answer = {
  status: 400,
  reason:
    "The path has repeated or escaped slashes that a TrafficPolicy's spec.slashes refuses, or that hide a dot segment.",
};

const isValidHost = matcherOf(VALID_HOST);

/**
 * Refuses a malformed Host header. A wildcard host checks the whole header. Any other has had its name matched, so all
 * that could hide in it is a "user@" after the colon.
 */
function invalidHost({ hostname }: VirtualHost, { authority }: Request): Answer | undefined {
  const reason = "The Host header is not a hostname or an address, with or without a port.";
  if (hostname.startsWith(ANY_HOST)) return isValidHost(authority) ? undefined : { status: 400, reason };
  return authority.includes("@") ? { status: 404, reason } : undefined;
}

/** Traces requests through the listeners and hosts that the snapshot has when the tracer is made. */
export class Tracer {
  readonly #listeners: readonly Listener[];
  readonly #hosts: ReadonlyMap<string, VirtualHost>;

  /** `candidates` gives a host's rules in order, and may leave out those that cannot match. */
  constructor(
    readonly snapshot: Snapshot,
    private readonly candidates: (host: VirtualHost, request: Request) => Iterable<HttpRule> = ({ rules }) => rules,
  ) {
    this.#listeners = valuesIn(snapshot.ir.listeners).sort((a, b) => compareText(a.gateway, b.gateway));
    this.#hosts = new Map(
      valuesIn(snapshot.ir.virtualHosts).map((host) => [
        keyIn(host.gateway, host.routeConfiguration, host.hostname),
        host,
      ]),
    );
  }

  /** Returns every Gateway's listener for the request's port. */
  listenersFor({ scheme, port }: Request): Listener[] {
    return this.#listeners.filter(({ name }) => name === portName(scheme === "udp" ? "UDP" : "TCP", port));
  }

  /** Returns the virtual host that has exactly this hostname, which may be a wildcard. */
  hostAt(gateway: string, routeConfiguration: string, hostname: string): VirtualHost | undefined {
    return this.#hosts.get(keyIn(gateway, routeConfiguration, hostname));
  }

  /** Follows one request through one port. `sent` is the request as the client sends it, before normalization. */
  trace(listener: Listener, sent: Request): Trace {
    const start = { listener, request: sent, branches: [] };
    if (listener.udpBackend) return start;
    const chain = chainFor(listener, sent);
    if ("reason" in chain) return { ...start, answer: chain };
    // A "closed" chain belongs to a listener that cannot be served, and closes the connection.
    if (chain.type === "closed") return { ...start, chain, answer: this.#unserved(listener, chain.origin, "closed") };
    if (chain.type === "tcp") return { ...start, chain };

    const received = receive({ ...sent, scheme: chain.tls ? "https" : "http" }, listener.clients);
    if ("reason" in received) return { ...start, chain, answer: received };
    const hostname = hostnameOf(received);
    const [host] = coveringHostnames(hostname).flatMap((name) => this.hostAt(listener.gateway, chain.name, name) ?? []);
    const invalid = host && invalidHost(host, received);
    if (invalid) return { ...start, chain, answer: invalid };
    const match = (request: Request): RuleMatch =>
      host ? matchRules(this.candidates(host, request), request) : { branches: [] };

    // If the first match is a rule whose policy changes slashes, Envoy changes them and matches again.
    const first = match(received);
    const request = first.unwantedSlashes ? withSlashesChanged(received, first.unwantedSlashes) : received;
    const { branches, unwantedSlashes } = request === received ? first : match(request);
    const isMatched = !!first.unwantedSlashes || first.branches.length > 0;
    const refusal = isMatched ? refusedUpgrade(request, listener.clients) : undefined;
    if (refusal) return { ...start, chain, answer: refusal };
    if (unwantedSlashes) return { ...start, chain, answer: UNWANTED_SLASHES };
    return { listener, chain, request, host, branches, answer: this.#answer({ listener, request, host, branches }) };
  }

  /** Returns the proxy's own answer if no route's rule and no redirect takes the request: 404, 421 or 500. */
  #answer({ listener, request, host, branches: [first] }: Trace): Answer | undefined {
    const hostname = hostnameOf(request);
    const { origin, action } = first?.rule ?? {};
    const misdirected = `The connection was made for ${request.server}, and ${hostname} belongs to another listener. A client then opens a new one.`;
    // `misdirected`: a more specific HTTPS listener has this hostname. A connection made for that very name is served.
    if (host?.misdirected && hostname !== request.server) return { status: 421, reason: misdirected };
    // "disown": the Host is outside this listener's hostname. It gets 421 if another listener has it,
    // and otherwise 404.
    if (action?.type === "disown") {
      const names = listener.chains.flatMap(({ type, serverName }) => (type === "tcp" ? [] : (serverName ?? [])));
      if (coveringHostnames(hostname).some((name) => names.includes(name))) return { status: 421, reason: misdirected };
    }
    if (!host || action?.type === "disown")
      return { status: 404, reason: `No listener on port ${listener.port} has a hostname that covers ${hostname}.` };
    if (origin && isRoute(origin)) return undefined;
    if (action?.type === "redirect") return undefined;
    if (origin && action?.type === "respond" && action.status === 500) return this.#unserved(listener, origin, 500);
    const hasRules = host.rules.some((rule) => isRoute(rule.origin));
    return {
      status: 404,
      reason: hasRules
        ? `No rule for ${hostname} matches.`
        : `No route on this listener has a hostname that covers ${hostname}.`,
    };
  }

  /** Returns the answer for a Gateway listener that cannot be served, with the reasons from its status. */
  #unserved({ gateway }: Listener, origin: Origin, status: Answer["status"]): Answer {
    return {
      status,
      reason: ["The listener cannot be served.", ...problemMessagesFor(this.snapshot, origin, gateway)].join(" "),
    };
  }
}

/** Picks the filter chain by SNI, or says why the connection is closed. */
function chainFor({ port, chains }: Listener, { scheme, server }: Request): FilterChain | Answer {
  const usesTls = scheme === "https" || scheme === "tls";
  const closed = (reason: string): Answer => ({ status: "closed", reason });
  // A port without TLS has one chain, which has no `serverName`.
  const [only] = chains;
  if (only && !only.serverName)
    return usesTls && only.type === "http" ? closed(`Port ${port} speaks plain HTTP, not TLS.`) : only;
  if (!usesTls) return closed(`Port ${port} speaks TLS. Use https:// or tls://.`);
  const names = isIP(server) ? [ANY_HOST] : coveringHostnames(server);
  const [chain] = names.flatMap((name) => chains.find(({ serverName }) => serverName === name) ?? []);
  const name = isIP(server) ? "a connection without SNI, as one to an address is" : server;
  return chain ?? closed(`No listener on port ${port} has a hostname that covers ${name}.`);
}

/** The result of trying a host's rules on a request. */
interface RuleMatch {
  readonly branches: Trace["branches"];
  /** Set, with no branches, if the path has slashes that the policy of its rule does not keep. It says what to do with them. */
  readonly unwantedSlashes?: Slashes;
}

/**
 * Finds the rules that take the request, with the share of each. A rule with `upTo` matches only if a random number
 * below a million is less than that. So a rule with `upTo` 300,000, followed by one with none, split 30% to 70%.
 */
function matchRules(rules: Iterable<HttpRule>, request: Request): RuleMatch {
  const branches = [];
  let taken = 0;
  for (const rule of rules) {
    const { upTo = MILLION } = rule.match;
    // If the rule's policy does not keep repeated or escaped slashes, Envoy has a route before it that catches them.
    const slashRule = slashRuleBefore(rule);
    if (rule.slashes && slashRule && matches(slashRule.match, request))
      return { branches: [], unwantedSlashes: rule.slashes };
    if (upTo <= taken || !matches(rule.match, request)) continue;
    branches.push({ rule, share: (upTo - taken) / MILLION });
    taken = upTo;
    if (taken === MILLION) break;
  }
  return { branches };
}
