// The schema of a ProxyConfig's `budget`, which limits what each namespace may put on a shared Gateway so that none can
// exhaust its proxies. translator/budget enforces it. The helpers are in schema.ts: a `section` is an object of
// optional fields, and `integer` takes a description, a minimum and a maximum.
import type { Static } from "@sinclair/typebox";
import { mapValues } from "es-toolkit";
import { integer, listOf, record, section } from "./schema.ts";
import { namespaceSet } from "./selectors.ts";

/** The limits where no ProxyConfig sets them. The translator and the descriptions below both read these. */
export const DEFAULT_BUDGET = { routes: 25_000, memoryMiB: 128, copiesMiB: 80, endpoints: 120_000, listeners: 2000 };

const LIMITS = {
  routes: integer(`How many routes a namespace may attach. The default is ${DEFAULT_BUDGET.routes}.`, 1, 1_000_000),
  memoryMiB: integer(
    `The memory that a namespace's routes may take in each proxy, beyond what the same number of ordinary routes would take. The namespace's listeners have a separate budget of the same size. The default is ${DEFAULT_BUDGET.memoryMiB}.`,
    1,
    65_536,
  ),
  endpoints: integer(
    `How many endpoints a namespace's backends may have. A Service's endpoints count once for each port, and once for each different set of backend settings. The default is ${DEFAULT_BUDGET.endpoints}.`,
    1,
    100_000_000,
  ),
  listeners: integer(
    `How many listeners a namespace may have, in the Gateway and in ListenerSets. The default is ${DEFAULT_BUDGET.listeners}.`,
    1,
    1_000_000,
  ),
  copiesMiB: integer(
    `The memory that a namespace may take in each proxy for copies of its routes that have no hostname or a wildcard. The default is ${DEFAULT_BUDGET.copiesMiB}.`,
    1,
    65_536,
  ),
};

const override = record(
  "The budget of some namespaces.",
  { namespaces: namespaceSet },
  mapValues(LIMITS, (limit, name) => ({ ...limit, description: `Takes the place of budget.${name}.` })),
);

export const budget = section(
  "What each namespace may put on the Gateway. This may be set only in a ProxyConfig in Postern's own namespace.",
  {
    ...LIMITS,
    overrides: listOf(
      "Larger or smaller budgets for chosen namespaces. The first entry that includes a namespace applies to it.",
      override,
      256,
      0,
    ),
  },
);

export type BudgetSpec = Static<typeof budget>;
