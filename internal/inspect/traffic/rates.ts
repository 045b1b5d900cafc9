// Adds up the replicas' tallies into the figures for each route, rule and backend.
import { maxBy, sumBy, uniq } from "es-toolkit";
import { groupBy } from "../../collection/group-by.ts";
import type { Destination, Rates, ReplicaTraffic, Tally, Traffic } from "./model.ts";

/** `gaps` has a sentence for each replica that did not answer. */
export function trafficOf(answers: readonly ReplicaTraffic[], gaps: readonly string[]): Traffic {
  const tallies = answers.flatMap((answer) => answer.tallies);
  return {
    proxies: sumBy(answers, ({ proxies }) => proxies),
    isSampled: answers.some(({ isSampled }) => isSampled),
    gaps: uniq([...gaps, ...answers.flatMap((answer) => answer.gaps)]),
    total: ratesOf({}, tallies),
    routes: ratesBy(tallies, ({ route }) => ({ route })),
    rules: ratesBy(tallies, ({ route, rule }) => (route ? { route, rule } : undefined)),
    backends: ratesBy(tallies, ({ backend }) => (backend ? { backend } : undefined)),
  };
}

function ratesBy(tallies: readonly Tally[], keyOf: (tally: Tally) => Destination | undefined): Rates[] {
  const groups = groupBy(tallies.filter(keyOf), (tally) => JSON.stringify(keyOf(tally)));
  const errors = ({ requestsPerSecond, errorShare }: Rates): number => requestsPerSecond * errorShare;
  return Array.from(groups.values(), (group) => ratesOf(keyOf(group[0] as Tally) ?? {}, group)).sort(
    (a, b) => errors(b) - errors(a) || b.requestsPerSecond - a.requestsPerSecond,
  );
}

function ratesOf(destination: Destination, tallies: readonly Tally[]): Rates {
  const requests = sumBy(tallies, (tally) => tally.requests);
  const shareOf = (field: "errors" | "clientErrors"): number =>
    rounded(sumBy(tallies, (tally) => tally[field]) / (requests || 1));
  const mostFrequent = (field: "errorCauses" | "clientErrorCauses"): string | undefined =>
    maxBy(merged(tallies, field), ([, perSecond]) => perSecond)?.[0];
  const durations = merged(tallies, "durations").sort(([a], [b]) => Number(a) - Number(b));
  return {
    ...destination,
    requestsPerSecond: rounded(requests),
    errorShare: shareOf("errors"),
    clientErrorShare: shareOf("clientErrors"),
    p50Ms: quantile(durations, 0.5),
    p99Ms: quantile(durations, 0.99),
    cause: mostFrequent("errorCauses") ?? mostFrequent("clientErrorCauses"),
  };
}

type Counts = [key: string, perSecond: number][];

function merged(tallies: readonly Tally[], field: "durations" | "errorCauses" | "clientErrorCauses"): Counts {
  const sums = new Map<string, number>();
  for (const tally of tallies) {
    for (const [key, perSecond] of Object.entries(tally[field])) sums.set(key, (sums.get(key) ?? 0) + perSecond);
  }
  return [...sums];
}

/** `durations` are sorted, the shortest first. */
function quantile(durations: Counts, share: number): number | undefined {
  let rest = share * sumBy(durations, ([, perSecond]) => perSecond);
  for (const [ms, perSecond] of durations) {
    rest -= perSecond;
    if (rest <= 0) return Number(ms);
  }
  return undefined;
}

function rounded(value: number): number {
  return Number(value.toPrecision(4));
}
