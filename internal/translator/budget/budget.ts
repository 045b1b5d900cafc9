// The basics of budgets, which keep one namespace from exhausting the proxies of a shared Gateway. Each namespace has a
// budget on each Gateway. What it puts there is given a "weight": an estimate of its cost to Envoy, in bytes of memory.
// Routes are weighed once they are translated, before they are merged into virtual hosts or encoded as xDS
// (admission.ts), and listeners when their Gateway is checked (listener-budget.ts). docs/budgets.md describes the
// limits for users.
import { mapValues } from "es-toolkit";
import { type BudgetSpec, DEFAULT_BUDGET } from "../../../api/v1alpha1/budget.ts";
import type { Collection } from "../../collection/collection.ts";
import { derive, type Read } from "../../collection/derive.ts";
import type { Config } from "../../ir/gateway.ts";
import { keyIn } from "../../ir/keys.ts";
import { Field, type FieldPath } from "../../object/field.ts";
import { Problem } from "../../object/problem.ts";
import { refTo } from "../../object/ref.ts";
import { compareText, type ObjectMeta, oldestFirst } from "../../table/resources.ts";
import type { Table } from "../../table/table.ts";
import { includesNamespace } from "../gateway/allowed-namespaces.ts";

export const KIB = 1024;
export const MIB = 1024 * KIB;

/** The reason in the status of a route that does not fit. */
export const OVER_BUDGET = "TooManyRules";

/**
 * The share of the budget that refused routes and listeners may take, on top of the budget itself. They still cost
 * something: a refused route keeps its matches and answers 500, and a refused listener keeps its hostname. Otherwise
 * their traffic would fall through to another route or listener, which may lack their access control.
 */
export const REFUSED_SHARE = 1 / 8;

/**
 * The limits that each namespace has on one Gateway:
 *
 * - `routes` and `listeners`: how many it may attach.
 * - `memoryMiB`: the weight of its routes beyond that of ordinary ones. Its listeners get the same amount again.
 * - `copiesMiB`: the weight of the copies of its wildcard and hostless routes in narrower virtual hosts.
 * - `endpoints`: how many endpoints its backends may have.
 */
export type Budget = Readonly<typeof DEFAULT_BUDGET>;

/** One namespace on one Gateway, which is what a budget is charged to. */
export interface Account {
  readonly gateway: string;
  readonly namespace: string;
}

/** Returns the key under which collections keep an account. */
export function accountKey({ gateway, namespace }: Account): string {
  return keyIn(gateway, namespace);
}

/** What the limits of every account follow from. */
export interface Budgets {
  /** The `budget` of each Gateway's ProxyConfig, by the Gateway's key. */
  readonly specs: Collection<BudgetSpec>;
  readonly table: Pick<Table, "namespaces">;
}

/** Keeps only `budget` of each Gateway's config, so that no other change of the Gateway reruns an account. */
export function budgetsOf(table: Table, gateways: Collection<{ readonly config: Config }>): Budgets {
  return { table, specs: derive("budgets", gateways, ({ config }) => config.budget) };
}

/** Returns the limits of an account. Going through `read` makes the caller rerun when those limits change. */
export function readBudget({ table, specs }: Budgets, read: Read, { gateway, namespace }: Account): Budget {
  return budgetFor(table, read, read.get(specs, gateway), namespace);
}

/** Returns a namespace's limits: those of the first override that includes it, then the Gateway's, then the defaults. */
export function budgetFor(
  table: Budgets["table"],
  read: Read,
  spec: BudgetSpec | undefined,
  namespace: string,
): Budget {
  if (!spec) return DEFAULT_BUDGET;
  const override = spec.overrides?.find(({ namespaces }) => includesNamespace(table, read, namespaces, namespace));
  return mapValues(DEFAULT_BUDGET, (byDefault, name) => override?.[name] ?? spec[name] ?? byDefault);
}

/** Identifies the route that a cost belongs to. Its age decides which routes are admitted first. */
export interface ChargedRoute {
  /** The route's id, which is unique among routes of all kinds. */
  readonly route: string;
  readonly kind: string;
  readonly metadata: ObjectMeta;
}

/** Sorts routes into the order in which they are admitted. */
export function oldestRoutesFirst<T extends ChargedRoute>(routes: readonly T[]): T[] {
  return routes.toSorted((a, b) => oldestFirst(a.metadata, b.metadata) || compareText(a.route, b.route));
}

/**
 * Returns the problem of a route that does not fit. The message names the limit and the remedy. `field` is the part of
 * the route that multiplies its cost, if one does.
 */
export function overBudget(
  { kind, metadata }: Pick<ChargedRoute, "kind" | "metadata">,
  message: string,
  field: FieldPath = [],
): Problem {
  return new Problem(Field.of(refTo(kind, metadata), ...field), OVER_BUDGET, message);
}

/** Made once, since a namespace over its budget words a message for each refused route on every change. */
const THREE_DIGITS = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });

/** Formats a weight for a message, as in "4.2 MiB". */
export function describeWeight(bytes: number): string {
  const isSmall = bytes < MIB;
  const amount = bytes / (isSmall ? KIB : MIB);
  return `${THREE_DIGITS.format(amount)} ${isSmall ? "KiB" : "MiB"}`;
}
