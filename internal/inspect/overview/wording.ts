// Short phrases about the overview's items, which `postern status` and the dashboard both print. The browser loads this
// file too.
import type { BackendItem, ListenerItem, PolicyItem, Rule, Share } from "./model.ts";

const NUMBERS = new Intl.NumberFormat("en");

/** Returns text such as "1 proxy" or "2,000 proxies". */
export function count(number: number, noun: string): string {
  // In the plural, a final "y" after a consonant becomes "ies".
  return `${NUMBERS.format(number)} ${number === 1 ? noun : `${noun.replace(/(?<![aeiou])y$/, "ie")}s`}`;
}

/** Returns text such as "HTTPS 443, *.example.com". */
export function describeListener({ protocol, port, hostname }: ListenerItem): string {
  return `${protocol} ${port}, ${hostname ?? "any host"}`;
}

/** Returns text such as "3 ready endpoints" or "does not exist". */
export function describeBackend({ state, hostname, readyEndpoints = 0 }: BackendItem): string {
  if (state !== "resolved") return state === "missing" ? "does not exist" : "not in use";
  return hostname ? `external, ${hostname}` : count(readyEndpoints, "ready endpoint");
}

/** Returns text such as ", rule admin" to follow one of a policy's targets, or nothing if the policy is for all of it. */
export function describeRulesNamed({ rules }: PolicyItem, target: string): string {
  const names = rules?.[target];
  return names ? `, ${names.length > 1 ? "rules" : "rule"} ${names.join(", ")}` : "";
}

/**
 * Returns a backend's part of its rule's traffic, as in "25%". It is undefined for a rule's only backend, unless its
 * weight is 0.
 */
export function percentOf({ weight }: Share, { shares }: Rule): string | undefined {
  const total = shares.reduce((sum, share) => sum + share.weight, 0);
  const percent = (100 * weight) / (total || 1);
  return shares.length > 1 || weight === 0 ? `${Number(percent.toPrecision(3))}%` : undefined;
}
