// Each namespace has a budget on each Gateway. Weights are bytes of a proxy's memory, and are worked out from the
// translated routes, before any host is gathered or anything is encoded.
import { DEFAULT_BUDGET } from "../../../api/v1alpha1/budget.ts";
import type { Collection } from "../../collection/collection.ts";
import { derive, type Read } from "../../collection/derive.ts";
import { keyIn } from "../../ir/gateway.ts";
import type { CheckedGateway } from "../gateways.ts";

export const KIB = 1024;
export const MIB = 1024 * KIB;

/** The reason in the status of whatever is refused. */
export const OVER_BUDGET = "TooManyRules";

export type Budget = Readonly<typeof DEFAULT_BUDGET>;

/** Whose budget pays. */
export interface Account {
  readonly gateway: string;
  readonly namespace: string;
}

export function accountKey({ gateway, namespace }: Account): string {
  return keyIn(gateway, namespace);
}

/** By Gateway. */
export function budgetCollection(gateways: Collection<CheckedGateway>): Collection<Budget> {
  return derive("budgets", gateways, ({ config }) => ({ ...DEFAULT_BUDGET, ...config.budget }));
}

export function budgetOf(budgets: Collection<Budget>, read: Read, { gateway }: Account): Budget {
  return read.get(budgets, gateway) ?? DEFAULT_BUDGET;
}

/** As in "4.2 MiB". */
export function describeWeight(bytes: number): string {
  const [amount, unit] = bytes < MIB ? [bytes / KIB, "KiB"] : [bytes / MIB, "MiB"];
  return `${amount.toLocaleString("en", { maximumSignificantDigits: 3 })} ${unit}`;
}
