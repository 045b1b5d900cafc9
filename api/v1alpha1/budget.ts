import { integer, section } from "./schema.ts";

export const DEFAULT_BUDGET = { routes: 25_000, memoryMiB: 128, copiesMiB: 80, endpoints: 120_000, listeners: 2000 };

export const budget = section(
  "What each namespace may put on the Gateway. Only in a ProxyConfig in Postern's own namespace.",
  {
    routes: integer(`How many routes it may attach. The default is ${DEFAULT_BUDGET.routes}.`, 1, 1_000_000),
    memoryMiB: integer(
      `The memory that its routes may take in each proxy, beyond what as many ordinary routes would. Its listeners may take as much again. The default is ${DEFAULT_BUDGET.memoryMiB}.`,
      1,
      65_536,
    ),
    endpoints: integer(
      `How many endpoints its backends may have. Each port and each set of settings counts a Service's again. The default is ${DEFAULT_BUDGET.endpoints}.`,
      1,
      100_000_000,
    ),
    listeners: integer(
      `How many listeners it may have, in the Gateway and in ListenerSets. The default is ${DEFAULT_BUDGET.listeners}.`,
      1,
      1_000_000,
    ),
    copiesMiB: integer(
      `The memory that the copies of its hostless and wildcard routes may take in each proxy. The default is ${DEFAULT_BUDGET.copiesMiB}.`,
      1,
      65_536,
    ),
  },
);
