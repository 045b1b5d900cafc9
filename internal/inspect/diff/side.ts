// One side of `postern diff`: the old or the new version. It traces requests, and describes what becomes of them in
// terms that can be compared with the other side's, leaving out what is no part of a change, such as pods' addresses
// and the IR's own names. The IR is the translator's output, and a trace is one request's path through it.
import { hash } from "node:crypto";
import { omitBy } from "es-toolkit";
import { groupBy } from "../../collection/group-by.ts";
import { onceEach } from "../../collection/once-each.ts";
import type { Backend, Endpoints } from "../../ir/backend.ts";
import { checksOf, type HttpRule, type VirtualHost } from "../../ir/http.ts";
import { keyIn } from "../../ir/keys.ts";
import { isRoute, keyOf } from "../../object/ref.ts";
import { compareText } from "../../table/resources.ts";
import type { Automata } from "../explain/automaton.ts";
import { fallbackOf } from "../explain/fallback.ts";
import { MatchIndex } from "../explain/match-index.ts";
import { describeTarget, type Outcome, outcomesOf, tcpProxyOf } from "../explain/outcomes.ts";
import type { Request } from "../explain/request.ts";
import { type Trace, Tracer } from "../explain/trace.ts";
import { describeAsWritten } from "../ingress-names.ts";
import { type Snapshot, valuesIn } from "../snapshot.ts";

/** A value for each side of the diff. */
export type BeforeAndAfter<T> = readonly [before: T, after: T];

/** The one endpoint that every backend is given. */
const ANY_POD = { address: "pod", port: 1 };

/** What to add to the status, for some of the reasons for which the proxy answers by itself. */
const RESPONSE_NOTES: Readonly<Record<string, string>> = {
  fixed: ", as a fixed response",
  login: ", unless the login answers",
  "ambiguous-path": ", as another spelling of a protected request",
};

/** A rule, or a TCP proxy, on one of the listeners and hosts that serve it. It is a trace without the request. */
export type RuleOnListener = Pick<Trace, "listener" | "chain" | "host" | "branches">;

/** Traces requests through one version, and describes the results. */
export class DiffSide {
  /** In this snapshot, every backend has an endpoint. Pods come and go, and are no part of a change. */
  readonly snapshot: Snapshot;
  readonly #tracer: Tracer;
  readonly #fingerprinters = new Map<string, (rule: HttpRule) => string>();
  #rulesByIdentity?: Map<string, RuleOnListener[]>;
  #lastHost?: { readonly host: VirtualHost; index?: MatchIndex<HttpRule> };

  constructor(
    { table, ir, statuses }: Snapshot,
    private readonly automata: Automata,
    /** The keys of the Secrets that were made up, whose certificates say nothing about the real ones. */
    readonly assumedSecrets: ReadonlySet<string> = new Set(),
  ) {
    // A view of the collection whose `get` answers every name with the placeholder endpoint.
    const endpoints = Object.create(ir.endpoints, {
      get: { value: (name: string): Endpoints => ({ name, addresses: [ANY_POD] }) },
    }) as Snapshot["ir"]["endpoints"];
    this.snapshot = { table, statuses, ir: { ...ir, endpoints } };
    this.#tracer = new Tracer(this.snapshot, (host, request) => this.#candidates(host, request));
  }

  /** `port` is the name of an Envoy listener. Returns undefined if the Gateway does not have it. */
  trace(gateway: string, port: string, request: Request): Trace | undefined {
    const listener = this.snapshot.ir.listeners.get(keyIn(gateway, port));
    return listener && this.#tracer.trace(listener, request);
  }

  /** Names the rule that takes the request, if a route's does. */
  ruleOf(trace: Trace | undefined): string | undefined {
    if (!trace || trace.answer) return undefined;
    const origin = (trace.branches[0]?.rule ?? tcpProxyOf(this.snapshot, trace))?.origin;
    return origin && isRoute(origin) ? describeAsWritten(this.snapshot.table, origin) : undefined;
  }

  /**
   * Identifies a rule by its route and its match. That outlasts a change of the rule's position, and of the route's
   * parents and hostnames.
   */
  identityOf(occurrence: RuleOnListener): string {
    const rule = occurrence.branches[0]?.rule;
    const origin = (rule ?? tcpProxyOf(this.snapshot, occurrence))?.origin;
    // `upTo` is the rule's share of a weighted split, which is no part of its identity.
    return JSON.stringify([origin?.kind, origin && keyOf(origin), { ...rule?.match, upTo: undefined }]);
  }

  /** Returns every place where the rule with this `identityOf` is served. */
  occurrencesOf(identity: string): RuleOnListener[] {
    this.#rulesByIdentity ??= groupBy(rulesOnListeners(this.snapshot), (rule) => this.identityOf(rule));
    return this.#rulesByIdentity.get(identity) ?? [];
  }

  /**
   * Returns a line for each outcome of the request. `forRule` leaves out the rewritten URL, so it holds for all of the
   * rule's requests.
   */
  resultOf(trace: Trace | undefined): { forRequest: string[]; forRule: string[] } {
    if (!trace) return { forRequest: ["closed"], forRule: ["closed"] };
    const outcomes = outcomesOf(this.snapshot, trace);
    const { authority, path, query } = trace.request;
    const action = trace.branches[0]?.rule.action;
    const why = action?.type === "respond" ? (RESPONSE_NOTES[action.why ?? ""] ?? "") : "";
    const details = ({ location, forwarded }: Outcome): string =>
      why +
      (location ? ` to ${location}` : "") +
      (forwarded && forwarded.host !== authority ? `, with Host ${forwarded.host}` : "") +
      (forwarded && forwarded.path !== path + query ? `, as ${forwarded.path}` : "");
    return {
      forRequest: withPercentages(outcomes, (outcome) => describeOutcome(outcome) + details(outcome)),
      forRule: withPercentages(outcomes, describeOutcome),
    };
  }

  backend(gateway: string, name: string): Backend | undefined {
    return this.snapshot.ir.backends.get(keyIn(gateway, name));
  }

  /**
   * Copies a part of the IR with the name of each backend replaced by its description. A name can change while the
   * backend does not.
   */
  withBackendsDescribed<T>(gateway: string, value: T): T {
    return JSON.parse(
      JSON.stringify(value, (field, name: unknown) => {
        const target =
          field === "backend" && typeof name === "string" ? this.backend(gateway, name)?.target : undefined;
        if (!target) return name;
        return target.type === "dns" ? `${target.hostname}:${target.port}` : describeTarget(target);
      }),
    ) as T;
  }

  /**
   * Returns a hash that is equal for two rules that treat every request alike. It includes `gatewayWide`, the settings
   * of the policies on the whole Gateway. A rule that many hosts share is hashed once.
   */
  fingerprintOf(host: VirtualHost, rule: HttpRule): string {
    const { gateway, gatewayWide } = host;
    const fingerprint = this.#fingerprinters.get(gateway) ?? this.#fingerprinterFor(gateway, gatewayWide);
    this.#fingerprinters.set(gateway, fingerprint);
    return fingerprint(rule);
  }

  /** Returns the path prefixes that the rule's checks let through. */
  exemptPathsOf(host: VirtualHost, rule: HttpRule): string[] {
    return checksOf(rule, host).flatMap(
      ({ name }) => this.snapshot.ir.accessListeners.get(keyIn(host.gateway, name))?.exemptPaths ?? [],
    );
  }

  /**
   * Returns the rules to try for a request. Most hosts get one request, and scanning their rules is quicker than
   * indexing them. Any other host gets its requests in a row, so a host is indexed when its second request comes.
   */
  #candidates(host: VirtualHost, request: Request): Iterable<HttpRule> {
    if (this.#lastHost?.host === host) {
      this.#lastHost.index ??= new MatchIndex(host.rules, this.automata);
      return this.#lastHost.index.forRequest(request);
    }
    this.#lastHost = { host };
    return host.rules;
  }

  /**
   * Returns a hash function for rules, memoized by identity (`onceEach`). Each Gateway needs its own, because a
   * backend's name is resolved within its Gateway.
   */
  #fingerprinterFor(gateway: string, gatewayWide: VirtualHost["gatewayWide"]): (rule: HttpRule) => string {
    // The matches of one rule share its filters, and many rules share a policy, so each of those is hashed once.
    const hashObject = onceEach((part: object) => digest(this.withBackendsDescribed(gateway, part)));
    const hashPart = (part: unknown): unknown => (typeof part === "object" && part ? hashObject(part) : part);
    return onceEach((rule: HttpRule) => {
      // Where a setting comes from makes no difference.
      const own = omitBy(rule, (part) => part === undefined) as HttpRule;
      const { origin: _, policies: _policies, checks = [], ...rest } = { ...gatewayWide, ...own };
      // An access listener holds the settings of one TrafficPolicy's access rules, which the rule only names.
      const accessListeners = checks.map(({ name }) => this.snapshot.ir.accessListeners.get(keyIn(gateway, name)));
      const shares = rest.action.type === "forward" ? rest.action.shares : [];
      const backends = shares.map(({ backend = "" }) => this.backend(gateway, backend));
      const fields = Object.entries(rest)
        .filter(([, part]) => part !== undefined)
        .sort(([a], [b]) => compareText(a, b));
      return digest([
        fields.map(([name, part]) => [name, hashPart(part)]),
        accessListeners.map(hashPart),
        backends.map(hashPart),
        fallbackOf(this.snapshot.table, rule),
      ]);
    });
  }
}

function digest(value: unknown): string {
  return hash("sha1", JSON.stringify(value), "base64");
}

function rulesOnListeners({ ir }: Snapshot): RuleOnListener[] {
  const hosts = groupBy(valuesIn(ir.virtualHosts), (host) => keyIn(host.gateway, host.routeConfiguration));
  return valuesIn(ir.listeners).flatMap((listener) =>
    listener.chains.flatMap((chain): RuleOnListener[] =>
      chain.type === "tcp"
        ? [{ listener, chain, branches: [] }]
        : (hosts.get(keyIn(listener.gateway, chain.name)) ?? []).flatMap((host) =>
            host.rules.map((rule) => ({ listener, chain, host, branches: [{ rule, share: 1 }] })),
          ),
    ),
  );
}

function describeOutcome({ status, backend }: Outcome): string {
  if (!backend) return status === "withheld" ? "not this namespace's" : String(status);
  // Any endpoint but the placeholder is the hostname of an external backend.
  const [external] = backend.endpoints.filter((endpoint) => endpoint !== `${ANY_POD.address}:${ANY_POD.port}`);
  const statusPrefix = status ? `${status} from ` : "";
  const externalHost = external ? ` (${external})` : "";
  return `${statusPrefix}${backend.name}${externalHost}${backend.tls ? ", over TLS" : ""}`;
}

/**
 * Adds up the outcomes that read the same, and sorts them. So neither the order of backends nor the scale of their
 * weights makes a difference.
 */
function withPercentages(outcomes: readonly Outcome[], describe: (outcome: Outcome) => string): string[] {
  const percents = new Map<string, number>();
  for (const outcome of outcomes) {
    const text = describe(outcome);
    percents.set(text, (percents.get(text) ?? 0) + outcome.percent);
  }
  return [...percents]
    .sort(([a], [b]) => compareText(a, b))
    .map(([text, percent]) => (percents.size === 1 ? text : `${Number(percent.toFixed(3))}%: ${text}`));
}
