// The budget for the rules that Postern itself adds to a virtual host so that no request gets around access control:
// narrowed copies and refusals, most of them with regular expressions. How many are needed depends on the host's other
// rules, so no route can be weighed for them beforehand. They are counted as they are added, for each namespace over
// all the hosts of a Gateway. Each step that adds them has a cheaper fallback for when the budget is used up.
//
// A "host" is one hostname on one listener. A "weight" is an estimate of what something costs Envoy, in bytes of
// memory. A rule is "stricter" if it has an access requirement, such as a login, that the "lenient" rule lacks.
// `derive` is a cached map over a collection, and `expand` a cached flatMap with new keys (see
// collection/collection.ts).
import type { Collection } from "../../collection/collection.ts";
import { derive, type Read } from "../../collection/derive.ts";
import { expand } from "../../collection/expand.ts";
import { sum } from "../../collection/sum.ts";
import { keyIn } from "../../ir/keys.ts";
import { type Account, accountKey, type Budgets, MIB, readBudget } from "./budget.ts";

/**
 * What each kind of added rule may weigh, as a multiple of the budget's `memoryMiB`.
 * One kind never takes another's room.
 */
const SHARES = {
  /** Copies that protect other spellings, such as `/Admin` for `/admin`, of the namespace's own stricter rules. */
  spellings: 1,
  /** Copies for the other spellings of other namespaces' stricter rules. */
  foreignSpellings: 1 / 8,
  /** The refusals that are used where those copies do not fit. */
  refusals: 3 / 2,
  /** Copies that keep requests with another namespace's older protected rule. */
  takeovers: 1 / 4,
  /** Copies that keep a TrafficPolicy in force after its target was deleted. */
  missingTargets: 1 / 4,
};

type Purpose = keyof typeof SHARES;

/** Identifies one namespace's limit on one Gateway for one kind of added rule. */
interface Quota extends Account {
  readonly purpose: Purpose;
}

/** How much of a quota one host has used. */
interface Spending extends Quota {
  readonly weight: number;
}

function quotaKey(quota: Quota): string {
  return keyIn(accountKey(quota), quota.purpose);
}

function quotaSize(budgets: Budgets, read: Read, quota: Quota): number {
  return SHARES[quota.purpose] * readBudget(budgets, read, quota).memoryMiB * MIB;
}

/** Counts the weight of the rules that are added while one host is built. */
export class AddedRuleBudget {
  readonly #spent = new Map<string, Spending>();

  /** `roomFor` returns how much of a quota this host may use. */
  constructor(
    private readonly gateway: string,
    private readonly roomFor: (quota: Quota) => number,
  ) {}

  /** What the host has used so far. */
  get spent(): Spending[] {
    return [...this.#spent.values()];
  }

  /** Returns the weight that may still be added to the host, for one namespace and purpose. */
  remaining(namespace: string, purpose: Purpose): number {
    const quota = { gateway: this.gateway, namespace, purpose };
    return this.roomFor(quota) - (this.#spent.get(quotaKey(quota))?.weight ?? 0);
  }

  /** Charges all of the weight, or returns false and charges none. A weight of zero or less always fits. */
  trySpend(namespace: string, purpose: Purpose, weight: number): boolean {
    if (weight <= 0) return true;
    if (weight > this.remaining(namespace, purpose)) return false;
    const quota = { gateway: this.gateway, namespace, purpose };
    const key = quotaKey(quota);
    this.#spent.set(key, { ...quota, weight: (this.#spent.get(key)?.weight ?? 0) + Math.ceil(weight) });
    return true;
  }
}

/** The outcome of one attempt to build a host. */
interface Attempt<T> {
  readonly value: T | undefined;
  readonly spent: readonly Spending[];
  /** The keys of the quotas that the host was given no room in. */
  readonly denied: readonly string[];
}

/**
 * Builds every host, and keeps the hosts together within each quota. `afterException` builds a host if `build` throws.
 *
 * Each host is first built as if it had every quota to itself, so that it does not depend on the other hosts. If the
 * hosts together then exceed a quota, those that use the most of it are built again with no room in it. The fallback
 * rules that they get instead have a weight too, and may exceed another quota, so hosts are rebuilt in two passes.
 */
export function withinAddedRuleBudgets<Host extends { readonly listener: { readonly gateway: string } }, T>(
  hosts: Collection<Host>,
  budgets: Budgets,
  build: (host: Host, read: Read, ruleBudget: AddedRuleBudget) => T | undefined,
  afterException: (host: Host, read: Read) => T | undefined,
): Collection<T> {
  function attempt(host: Host, read: Read, denied: readonly string[]): Attempt<T> {
    const ruleBudget = new AddedRuleBudget(host.listener.gateway, (quota) =>
      denied.includes(quotaKey(quota)) ? 0 : quotaSize(budgets, read, quota),
    );
    const value = build(host, read, ruleBudget);
    return { value, spent: ruleBudget.spent, denied };
  }

  function failedAttempt(host: Host | undefined, read: Read): Attempt<T> {
    return { value: host && afterException(host, read), spent: [], denied: [] };
  }

  /** Builds again each host that uses more of a quota than the limit per host, with no room in that quota. */
  function rebuildHeaviest(name: string, attempts: Collection<Attempt<T>>): Collection<Attempt<T>> {
    const limits = perHostLimits(name, attempts, budgets);
    return derive(
      name,
      attempts,
      (previous, read, key) => {
        const exceeded = previous.spent.filter((used) => used.weight > (read.get(limits, quotaKey(used)) ?? Infinity));
        const host = exceeded.length > 0 ? read.get(hosts, key) : undefined;
        return host ? attempt(host, read, [...previous.denied, ...exceeded.map(quotaKey)]) : previous;
      },
      (_, read, key) => failedAttempt(read.get(hosts, key), read),
    );
  }

  const first = derive("virtualHosts", hosts, (host, read) => attempt(host, read, []), failedAttempt);
  const second = rebuildHeaviest("rationedHosts", first);
  const third = rebuildHeaviest("twiceRationedHosts", second);
  return derive("affordableHosts", third, ({ value }) => value);
}

/**
 * Returns, for each quota that the hosts exceed together, the most that one host may use of it. The hosts' weights are
 * summed in classes, one for each power of two, and the limit is the top of the last class that still fits with all the
 * lighter ones. Being a power of two, it seldom changes.
 */
function perHostLimits(name: string, attempts: Collection<Attempt<unknown>>, budgets: Budgets): Collection<number> {
  // By host: what it has used of each quota.
  const spendings = derive(`${name}Spenders`, attempts, ({ spent }) => (spent.length > 0 ? spent : undefined));
  // By quota and exponent: the total weight of the hosts whose own weight rounds up to that power of two.
  const weightsByClass = sum(`${name}Weights`, [spendings], (spent) =>
    spent.map((used) => [keyIn(quotaKey(used), Math.ceil(Math.log2(used.weight))), used.weight]),
  );
  // Each quota that some host uses. Its limit is worked out again when its budget, or a total that it read, changes.
  const quotas = expand(
    `${name}Payers`,
    [spendings],
    (spent) => spent.map(({ gateway, namespace, purpose }): Quota => ({ gateway, namespace, purpose })),
    quotaKey,
  );
  return derive(`${name}Limits`, quotas, (quota, read, key) => {
    const room = quotaSize(budgets, read, quota);
    let total = 0;
    for (let exponent = 0; 2 ** (exponent - 1) < room; exponent++) {
      total += read.get(weightsByClass, keyIn(key, exponent)) ?? 0;
      if (total > room) return 2 ** (exponent - 1);
    }
    return undefined;
  });
}
