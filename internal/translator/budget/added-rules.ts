// Access control adds rules to a host: narrowed copies and refusals, most of them with patterns. How many depends on the
// host's other rules, so no route can be weighed for them beforehand. They are counted as they are added, for each
// namespace over all the hosts of a Gateway. Each step that adds them has a cheaper way for when there is no room.
import type { Collection } from "../../collection/collection.ts";
import { derive, type Read } from "../../collection/derive.ts";
import { expand } from "../../collection/expand.ts";
import { sum } from "../../collection/sum.ts";
import { keyIn } from "../../ir/gateway.ts";
import { type Account, accountKey, type Budget, budgetOf, MIB } from "./budget.ts";

/** What each kind of added rule may weigh, as a part of the budget's `memoryMiB`. One kind never takes another's room. */
const SHARES = {
  /** For the other spellings of the namespace's own stricter rules. */
  spellings: 1,
  /** For those of other namespaces' rules. */
  foreignSpellings: 1 / 8,
  /** The refusals that stand in for both. */
  refusals: 3 / 2,
  takeovers: 1 / 4,
  missingTargets: 1 / 4,
};

export type Purpose = keyof typeof SHARES;

interface Payer extends Account {
  readonly purpose: Purpose;
}

interface Spent extends Payer {
  readonly weight: number;
}

function payerKey(payer: Payer): string {
  return keyIn(accountKey(payer), payer.purpose);
}

function roomOf(budgets: Collection<Budget>, read: Read, payer: Payer): number {
  return SHARES[payer.purpose] * budgetOf(budgets, read, payer).memoryMiB * MIB;
}

/** What may be added to one host. */
export class Allowance {
  readonly #spent = new Map<string, Spent>();

  constructor(
    private readonly gateway: string,
    private readonly roomFor: (payer: Payer) => number,
  ) {}

  get spent(): Spent[] {
    return [...this.#spent.values()];
  }

  left(namespace: string, purpose: Purpose): number {
    const payer = { gateway: this.gateway, namespace, purpose };
    return this.roomFor(payer) - (this.#spent.get(payerKey(payer))?.weight ?? 0);
  }

  /** Takes all of the weight or none. */
  take(namespace: string, purpose: Purpose, weight: number): boolean {
    if (weight <= 0) return true;
    if (weight > this.left(namespace, purpose)) return false;
    const payer = { gateway: this.gateway, namespace, purpose };
    const key = payerKey(payer);
    this.#spent.set(key, { ...payer, weight: (this.#spent.get(key)?.weight ?? 0) + Math.ceil(weight) });
    return true;
  }
}

interface Built<T> {
  readonly value: T;
  readonly spent: readonly Spent[];
  /** The keys of the payers that had no room on this host. */
  readonly denied: readonly string[];
}

/**
 * Builds each host with all the room of each namespace. If the hosts together take more than that, those that take the
 * most are built again with none. What stands in there has a weight too, so that is done twice.
 */
export function withinAllowances<Host extends { readonly listener: { readonly gateway: string } }, T>(
  hosts: Collection<Host>,
  budgets: Collection<Budget>,
  build: (host: Host, read: Read, allowance: Allowance) => T | undefined,
  fallback: (host: Host, read: Read) => T | undefined,
): Collection<T> {
  function attempt(host: Host, read: Read, denied: readonly string[]): Built<T | undefined> {
    const allowance = new Allowance(host.listener.gateway, (payer) =>
      denied.includes(payerKey(payer)) ? 0 : roomOf(budgets, read, payer),
    );
    const value = build(host, read, allowance);
    return { value, spent: allowance.spent, denied };
  }
  function failed(host: Host | undefined, read: Read): Built<T | undefined> {
    return { value: host && fallback(host, read), spent: [], denied: [] };
  }
  function rationed(stage: string, earlier: Collection<Built<T | undefined>>): Collection<Built<T | undefined>> {
    const limits = hostLimits(stage, earlier, budgets);
    return derive(
      stage,
      earlier,
      (built, read, key) => {
        const over = built.spent.filter((each) => each.weight > (read.get(limits, payerKey(each)) ?? Infinity));
        const host = over.length > 0 ? read.get(hosts, key) : undefined;
        return host ? attempt(host, read, [...built.denied, ...over.map(payerKey)]) : built;
      },
      (_, read, key) => failed(read.get(hosts, key), read),
    );
  }

  const first = derive("virtualHosts", hosts, (host, read) => attempt(host, read, []), failed);
  const last = rationed("twiceRationedHosts", rationed("rationedHosts", first));
  return derive("affordableHosts", last, ({ value }) => value);
}

/** For each payer that has taken too much: the most that it may take on one host. It is a power of two, so it seldom changes. */
function hostLimits(name: string, hosts: Collection<Built<unknown>>, budgets: Collection<Budget>): Collection<number> {
  const spenders = derive(`${name}Spenders`, hosts, ({ spent }) => (spent.length > 0 ? spent : undefined));
  const byMagnitude = sum(`${name}Weights`, [spenders], (spent) =>
    spent.map((each) => [keyIn(payerKey(each), Math.ceil(Math.log2(each.weight))), each.weight]),
  );
  const payers = expand(
    `${name}Payers`,
    [spenders],
    (spent) => spent.map(({ gateway, namespace, purpose }): Payer => ({ gateway, namespace, purpose })),
    payerKey,
  );
  return derive(`${name}Limits`, payers, (payer, read, key) => {
    const room = roomOf(budgets, read, payer);
    for (let magnitude = 0, total = 0; 2 ** (magnitude - 1) < room; magnitude++) {
      total += read.get(byMagnitude, keyIn(key, magnitude)) ?? 0;
      if (total > room) return 2 ** (magnitude - 1);
    }
    return undefined;
  });
}
