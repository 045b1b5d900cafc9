// Decides which listeners fit their namespace's budget on a Gateway, which limits their number, their "weight"
// (estimated bytes of proxy memory), and the endpoints of their auth servers. It is used while a Gateway is checked:
// the Gateway's own listeners go first, and then those of its ListenerSets, oldest first. A listener that does not fit
// is refused.
import { sumBy } from "es-toolkit";
import type { Backend } from "../../ir/backend.ts";
import { Field } from "../../object/field.ts";
import { Problem } from "../../object/problem.ts";
import { wholeObject } from "../../object/ref.ts";
import { type CheckedListener, listenerField } from "../gateway/check-listener.ts";
import { carriesHttp, portNameOf, alwaysRedirectsToHttps } from "../gateway/listeners.ts";
import { isWildcard } from "../host/hostnames.ts";
import { backendsNeededBy } from "../policy/traffic/effective-policy.ts";
import type { BackendCost } from "./backend-cost.ts";
import { type Budget, describeWeight, MIB, REFUSED_SHARE } from "./budget.ts";
import { countsAsListeners } from "./hostname-depth.ts";
import { PORT_WEIGHT, settingsWeight } from "./listener-weight.ts";

/**
 * The most ports on which one namespace's ListenerSets may redirect to HTTPS without an exact hostname. Such a port
 * gets a virtual host for every HTTPS hostname of the Gateway, whichever namespace that belongs to.
 */
const MAX_REDIRECTING_PORTS = 4;

/** What one namespace's listeners have taken so far. */
interface Usage {
  readonly budget: Budget;
  /** Their number, including those that were refused. */
  listeners: number;
  memory: number;
  endpoints: number;
  readonly redirectingPorts: Set<number>;
}

/** Keeps the running totals for one pass over a Gateway's listeners, in order of precedence. */
export class ListenerBudget {
  readonly #usageByNamespace = new Map<string, Usage>();
  /** The names of the ports and backends that an earlier listener has been charged for. */
  readonly #alreadyCharged = new Set<string>();

  constructor(
    private readonly gateway: string,
    private readonly budgetOf: (namespace: string) => Budget,
    private readonly weighBackends: (backends: readonly Backend[]) => readonly BackendCost[],
  ) {}

  /**
   * Takes the listeners of one Gateway or ListenerSet, and returns them with a refusal on each that does not fit. A
   * refused listener still keeps its hostname from other listeners, so a namespace may have only so many of those too.
   * Beyond that, the result is a problem, and the ListenerSet is not attached at all.
   */
  admit(namespace: string, listeners: readonly CheckedListener[]): CheckedListener[] | Problem {
    const usage = this.usageOf(namespace);
    const { budget } = usage;
    // All the listeners come from one object, so the first tells which.
    const parent = listeners[0]?.origin;
    if (parent?.kind === "ListenerSet" && usage.listeners >= budget.listeners * (1 + REFUSED_SHARE))
      return this.#tooManyListeners(Field.of(wholeObject(parent)), budget);

    return listeners.map((listener) => {
      usage.listeners += countsAsListeners(listener.hostname);
      if (listener.isExcluded) return listener;
      const isOneTooMany = usage.listeners > budget.listeners;
      const refusal = isOneTooMany
        ? this.#tooManyListeners(listenerField(listener), budget)
        : this.#charge(usage, listener);
      if (!refusal) return listener;
      // Drop all that would cost memory. The listener keeps only its claim to the port and hostname.
      return { ...listener, refusal, isOverBudget: true, certificates: [], auth: [], backends: [], policy: undefined };
    });
  }

  /** Returns a namespace's running totals. */
  usageOf(namespace: string): Usage {
    let usage = this.#usageByNamespace.get(namespace);
    if (!usage) {
      usage = { budget: this.budgetOf(namespace), listeners: 0, memory: 0, endpoints: 0, redirectingPorts: new Set() };
      this.#usageByNamespace.set(namespace, usage);
    }
    return usage;
  }

  /** Adds the listener to the usage if it fits, and otherwise returns why it does not. */
  #charge(usage: Usage, listener: CheckedListener): Problem | undefined {
    const field = listenerField(listener);
    const { memoryMiB, endpoints: maxEndpoints } = usage.budget;
    const redirectsManyHosts =
      listener.origin.kind === "ListenerSet" && alwaysRedirectsToHttps(listener) && isWildcard(listener.hostname);
    if (redirectsManyHosts && new Set([...usage.redirectingPorts, listener.port]).size > MAX_REDIRECTING_PORTS)
      return this.#pastLimit(
        field,
        `${MAX_REDIRECTING_PORTS} ports that redirect to HTTPS`,
        "Give it an exact hostname",
      );

    const port = { name: portNameOf(listener), weight: PORT_WEIGHT, endpoints: 0 };
    const backends = [...listener.backends, ...(carriesHttp(listener) ? backendsNeededBy(listener.policy) : [])];
    const notYetCharged = [port, ...this.weighBackends(backends)].filter(({ name }) => !this.#alreadyCharged.has(name));
    // Its certificates, the hostnames in those certificates, and its filters and policies (see listener-weight.ts).
    const ownWeight = listener.tlsWeight + listener.namesWeight + settingsWeight(listener);
    const memory = ownWeight + sumBy(notYetCharged, (cost) => cost.weight);
    const endpoints = sumBy(notYetCharged, (cost) => cost.endpoints);
    if (usage.memory + memory > memoryMiB * MIB) {
      const remedy = `Its port, certificates and policies take ${describeWeight(memory)}. Use fewer or smaller ones, or ask the operator to raise budget.memoryMiB in the ProxyConfig`;
      return this.#pastLimit(field, `${memoryMiB} MiB of proxy memory for listeners`, remedy);
    }
    if (usage.endpoints + endpoints > maxEndpoints) {
      const remedy = "Use fewer auth servers, or ask the operator to raise budget.endpoints in the ProxyConfig";
      return this.#pastLimit(field, `${maxEndpoints.toLocaleString("en")} endpoints for listeners`, remedy);
    }

    usage.memory += memory;
    usage.endpoints += endpoints;
    if (redirectsManyHosts) usage.redirectingPorts.add(listener.port);
    for (const { name } of notYetCharged) this.#alreadyCharged.add(name);
    return undefined;
  }

  #tooManyListeners(field: Field, { listeners }: Budget): Problem {
    const remedy = "Remove some, or ask the operator to raise budget.listeners in the ProxyConfig";
    return this.#pastLimit(field, `${listeners.toLocaleString("en")} listeners`, remedy);
  }

  #pastLimit(field: Field, limit: string, remedy: string): Problem {
    return new Problem(
      field,
      "TooManyListeners",
      `It would take namespace ${field.object.namespace} past its limit of ${limit} on Gateway ${this.gateway}. ${remedy}.`,
    );
  }
}
