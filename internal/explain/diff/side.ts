// One side of a diff, and what it does with a request, in terms that can be compared with the other's.
import { hash } from "node:crypto";
import type { Backend, Endpoints } from "../../ir/backend.ts";
import { keyIn } from "../../ir/gateway.ts";
import { checksOf, describeOrigin, type HttpRule, type VirtualHost } from "../../ir/http.ts";
import { compareText } from "../../table/resources.ts";
import type { Automata } from "../automaton.ts";
import { MatchIndex } from "../match-index.ts";
import { describeTarget, type Outcome, outcomesOf, tcpProxyOf } from "../outcomes.ts";
import type { Request } from "../request.ts";
import { type Trace, Tracer } from "../trace.ts";
import { valuesIn, type World } from "../world.ts";
import { groupBy } from "./group-by.ts";

const ANY_POD = { address: "pod", port: 1 };

const WHY: Readonly<Record<string, string>> = {
  fixed: ", as a fixed response",
  login: ", unless the login answers",
  "ambiguous-path": ", as another spelling of a protected request",
};

/** Where a request comes to a rule. */
export type Meeting = Pick<Trace, "listener" | "chain" | "host" | "branches">;

export class Side {
  /** Each of its backends has an endpoint: pods come and go, and are no part of a change. */
  readonly world: World;
  readonly #tracer: Tracer;
  readonly #prints = new Map<string, WeakMap<object, string>>();
  #meetings?: Map<string, Meeting[]>;
  #visited?: { readonly host: VirtualHost; index?: MatchIndex<HttpRule> };

  constructor(
    { table, ir, statuses }: World,
    private readonly automata: Automata,
  ) {
    const endpoints = Object.create(ir.endpoints, {
      get: { value: (name: string): Endpoints => ({ name, addresses: [ANY_POD] }) },
    }) as World["ir"]["endpoints"];
    this.world = { table, statuses, ir: { ...ir, endpoints } };
    this.#tracer = new Tracer(this.world, (host, request) => this.#candidates(host, request));
  }

  /** Undefined if the Gateway does not have the port. */
  trace(gateway: string, port: string, request: Request): Trace | undefined {
    const listener = this.world.ir.listeners.get(keyIn(gateway, port));
    return listener && this.#tracer.trace(listener, request);
  }

  /** The rule that takes the request, if a route's does. */
  ruleOf(trace: Trace | undefined): string | undefined {
    const origin = trace && !trace.answer && (trace.branches[0]?.rule ?? tcpProxyOf(this.world, trace))?.origin;
    return origin && origin.kind.endsWith("Route") ? describeOrigin(origin) : undefined;
  }

  /** Outlasts a change of a rule's place in its route, and of the route's parents and hostnames. */
  identityOf(meeting: Meeting): string {
    const rule = meeting.branches[0]?.rule;
    const origin = (rule ?? tcpProxyOf(this.world, meeting))?.origin;
    return JSON.stringify([origin?.kind, origin?.object, { ...rule?.match, upTo: undefined }]);
  }

  meetingsWith(identity: string): Meeting[] {
    this.#meetings ??= groupBy(meetingsIn(this.world), (each) => this.identityOf(each));
    return this.#meetings.get(identity) ?? [];
  }

  /** A line for each end that the request may come to. Without `forRequest`, they hold for all of the rule's requests. */
  resultOf(trace: Trace | undefined): { forRequest: string[]; forRule: string[] } {
    if (!trace) return { forRequest: ["closed"], forRule: ["closed"] };
    const outcomes = outcomesOf(this.world, trace);
    const { authority, path, query } = trace.request;
    const action = trace.branches[0]?.rule.action;
    const why = (action?.type === "respond" && action.why && WHY[action.why]) || "";
    const details = ({ location, forwarded }: Outcome): string =>
      why +
      (location ? ` to ${location}` : "") +
      (forwarded && forwarded.host !== authority ? `, with Host ${forwarded.host}` : "") +
      (forwarded && forwarded.path !== path + query ? `, as ${forwarded.path}` : "");
    return {
      forRequest: shared(outcomes, (each) => endOf(each) + details(each)),
      forRule: shared(outcomes, endOf),
    };
  }

  backend(gateway: string, name: string): Backend | undefined {
    return this.world.ir.backends.get(keyIn(gateway, name));
  }

  /** With each backend that it names described, since a backend's name is Postern's own affair. */
  resolved<T>(gateway: string, value: T): T {
    return JSON.parse(
      JSON.stringify(value, (field, name: unknown) => {
        const target = field === "backend" && typeof name === "string" && this.backend(gateway, name)?.target;
        return target ? (target.type === "dns" ? `${target.hostname}:${target.port}` : describeTarget(target)) : name;
      }),
    ) as T;
  }

  /** Two rules with the same print treat every request alike. A rule that many hosts share is printed once. */
  printOf(host: VirtualHost, rule: HttpRule): string {
    const { gateway, gatewayWide } = host;
    return this.#print(gateway, rule) + (gatewayWide ? this.#print(gateway, gatewayWide) : "");
  }

  /** The prefixes that the rule's checks let through. */
  exemptPathsOf(host: VirtualHost, rule: HttpRule): string[] {
    return checksOf(rule, host).flatMap(
      ({ name }) => this.world.ir.checkpoints.get(keyIn(host.gateway, name))?.exemptPaths ?? [],
    );
  }

  /** Most hosts get one request, which is quicker than indexing them. The others get theirs in a row. */
  #candidates(host: VirtualHost, request: Request): Iterable<HttpRule> {
    if (this.#visited?.host === host)
      return (this.#visited.index ??= new MatchIndex(host.rules, this.automata)).forRequest(request);
    this.#visited = { host };
    return host.rules;
  }

  #print(gateway: string, value: Partial<HttpRule>): string {
    const prints = this.#prints.get(gateway) ?? new WeakMap<object, string>();
    this.#prints.set(gateway, prints);
    const known = prints.get(value);
    if (known) return known;
    const { origin: _, checks, ...rest } = value;
    const checkpoints = checks?.map(({ name }) => this.world.ir.checkpoints.get(keyIn(gateway, name)));
    const shares = rest.action?.type === "forward" ? rest.action.shares : [];
    const backends = shares.map(({ backend = "" }) => this.backend(gateway, backend));
    // The matches of one rule share its filters, and many rules share a policy, so each of those is hashed once.
    const printOfPart = (part: unknown): unknown => {
      if (typeof part !== "object" || !part) return part;
      const ofPart = prints.get(part) ?? digest(this.resolved(gateway, part));
      prints.set(part, ofPart);
      return ofPart;
    };
    const fields = Object.entries(rest).filter(([, part]) => part !== undefined);
    const print = digest([
      fields.map(([name, part]) => [name, printOfPart(part)]),
      checkpoints?.map(printOfPart),
      backends.map(printOfPart),
    ]);
    prints.set(value, print);
    return print;
  }
}

function digest(value: unknown): string {
  return hash("sha1", JSON.stringify(value), "base64");
}

function meetingsIn({ ir }: World): Meeting[] {
  const hosts = groupBy(valuesIn(ir.virtualHosts), (host) => keyIn(host.gateway, host.routeConfiguration));
  return valuesIn(ir.listeners).flatMap((listener) =>
    listener.chains.flatMap((chain): Meeting[] =>
      chain.type === "tcp"
        ? [{ listener, chain, branches: [] }]
        : (hosts.get(keyIn(listener.gateway, chain.name)) ?? []).flatMap((host) =>
            host.rules.map((rule) => ({ listener, chain, host, branches: [{ rule, share: 1 }] })),
          ),
    ),
  );
}

function endOf({ status, backend }: Outcome): string {
  if (!backend) return String(status);
  const [external] = backend.endpoints.filter((each) => each !== `${ANY_POD.address}:${ANY_POD.port}`);
  return `${status ? `${status} from ` : ""}${backend.name}${external ? ` (${external})` : ""}${backend.tls ? ", over TLS" : ""}`;
}

/** Neither the order of backends nor the scale of their weights makes a difference. */
function shared(outcomes: readonly Outcome[], describe: (outcome: Outcome) => string): string[] {
  const percents = new Map<string, number>();
  for (const each of outcomes) percents.set(describe(each), (percents.get(describe(each)) ?? 0) + each.percent);
  return [...percents]
    .sort(([a], [b]) => compareText(a, b))
    .map(([text, percent]) => (percents.size === 1 ? text : `${Number(percent.toFixed(3))}%: ${text}`));
}
