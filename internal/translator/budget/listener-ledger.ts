// Settles which listeners fit their namespace's budget on a Gateway. Its own go first, then those of the oldest ListenerSets.
import type { Backend } from "../../ir/backend.ts";
import type { CheckedListener } from "../check-listener.ts";
import { Problem } from "../conditions.ts";
import { isWildcard } from "../hostnames.ts";
import { carriesHttp, portNameOf, redirectsAll } from "../listeners.ts";
import { backendsUnder } from "../policy/traffic/stack.ts";
import { type Budget, describeWeight, MIB } from "./budget.ts";
import type { BackendClaim } from "./claims.ts";
import { depthCount } from "./hostname-depth.ts";
import { CLOSED_SHARE } from "./ledger.ts";
import { PORT_WEIGHT, settingsWeight } from "./listener-weight.ts";

/** Such a port gets a host for every HTTPS hostname of the Gateway, whoever's that is. */
const MAX_REDIRECTING_PORTS = 4;

interface Spent {
  /** With those that were refused. */
  listeners: number;
  memory: number;
  endpoints: number;
  readonly redirectingPorts: Set<number>;
}

/** For one pass over a Gateway's listeners, in order of precedence. */
export class ListenerLedger {
  readonly #spent = new Map<string, Spent>();
  /** The ports and backends that an earlier listener has paid for. */
  readonly #paidFor = new Set<string>();

  constructor(
    private readonly gateway: string,
    private readonly budget: Budget,
    private readonly weigh: (backends: readonly Backend[]) => readonly BackendClaim[],
  ) {}

  /**
   * The listeners of one object again. Those that do not fit are refused, and so keep their hostnames closed. A namespace
   * has room for only so many of those too, and then its ListenerSets are not attached at all.
   */
  admit(namespace: string, listeners: readonly CheckedListener[]): CheckedListener[] | Problem {
    const spent = this.#spent.get(namespace) ?? { listeners: 0, memory: 0, endpoints: 0, redirectingPorts: new Set() };
    this.#spent.set(namespace, spent);
    const isSet = listeners[0]?.origin.kind === "ListenerSet";
    if (isSet && spent.listeners >= this.budget.listeners * (1 + CLOSED_SHARE)) return this.#tooMany(namespace);
    return listeners.map((listener) => {
      spent.listeners += depthCount(listener.hostname);
      const refusal =
        spent.listeners > this.budget.listeners ? this.#tooMany(namespace) : this.#charge(namespace, spent, listener);
      return refusal
        ? { ...listener, refusal, isOverBudget: true, certificates: [], auth: [], backends: [], policy: undefined }
        : listener;
    });
  }

  #charge(namespace: string, spent: Spent, listener: CheckedListener): Problem | undefined {
    const { memoryMiB, endpoints: maxEndpoints } = this.budget;
    const redirectsWidely =
      listener.origin.kind === "ListenerSet" && redirectsAll(listener) && isWildcard(listener.hostname);
    if (redirectsWidely && new Set([...spent.redirectingPorts, listener.port]).size > MAX_REDIRECTING_PORTS)
      return this.#past(
        namespace,
        `${MAX_REDIRECTING_PORTS} ports that redirect to HTTPS`,
        "Give it an exact hostname",
      );

    const backends = [...listener.backends, ...(carriesHttp(listener) ? backendsUnder(listener.policy) : [])];
    const shared = [{ name: portNameOf(listener), weight: PORT_WEIGHT, endpoints: 0 }, ...this.weigh(backends)].filter(
      ({ name }) => !this.#paidFor.has(name),
    );
    const own = listener.tlsWeight + listener.namesWeight + settingsWeight(listener);
    const memory = shared.reduce((sum, { weight }) => sum + weight, own);
    const endpoints = shared.reduce((sum, each) => sum + each.endpoints, 0);
    if (spent.memory + memory > memoryMiB * MIB) {
      const remedy = `Its port, certificates and policies take ${describeWeight(memory)}. Use fewer or smaller ones, or ask the operator to raise budget.memoryMiB in the ProxyConfig`;
      return this.#past(namespace, `${memoryMiB} MiB of proxy memory for listeners`, remedy);
    }
    if (spent.endpoints + endpoints > maxEndpoints) {
      const remedy = "Use fewer auth servers, or ask the operator to raise budget.endpoints in the ProxyConfig";
      return this.#past(namespace, `${maxEndpoints.toLocaleString("en")} endpoints for listeners`, remedy);
    }
    spent.memory += memory;
    spent.endpoints += endpoints;
    if (redirectsWidely) spent.redirectingPorts.add(listener.port);
    for (const { name } of shared) this.#paidFor.add(name);
    return undefined;
  }

  #tooMany(namespace: string): Problem {
    const remedy = "Remove some, or ask the operator to raise budget.listeners in the ProxyConfig";
    return this.#past(namespace, `${this.budget.listeners.toLocaleString("en")} listeners`, remedy);
  }

  #past(namespace: string, limit: string, remedy: string): Problem {
    return new Problem(
      "TooManyListeners",
      `It would take namespace ${namespace} past its limit of ${limit} on Gateway ${this.gateway}. ${remedy}.`,
    );
  }
}
