// Decides which certificates of Ingresses fit their namespace's budget on a Gateway. They belong to no listener, and a proxy
// loads one for each hostname, so a single Secret and a list of aliases could otherwise take any amount of memory.
import type { Collection } from "../../collection/collection.ts";
import { derive } from "../../collection/derive.ts";
import { expand } from "../../collection/expand.ts";
import { Index } from "../../collection/index.ts";
import { sum } from "../../collection/sum.ts";
import { keyIn } from "../../ir/keys.ts";
import { Problem } from "../../object/problem.ts";
import { keyOf } from "../../object/ref.ts";
import { type CertificateOffer, compareText, oldestFirst } from "../../table/resources.ts";
import { isCertifiedFor } from "../host/hostnames.ts";
import type { CheckedSecret } from "../tls/secrets.ts";
import { type Account, accountKey, type Budget, type Budgets, MIB, readBudget } from "./budget.ts";
import { hostnameCertificateWeight } from "./listener-weight.ts";

/** An offer whose certificate is valid for its hostname, with what that would weigh. */
interface WeighedOffer extends Account {
  readonly offer: CertificateOffer;
  readonly weight: number;
}

export interface AdmittedCertificates {
  readonly admitted: Collection<CertificateOffer>;
  /** The offers that do not fit, by the key of their Ingress. */
  readonly refused: Index<CertificateOffer>;
}

/** A namespace may have `budget.routes` such hostnames, whose weights add up to `budget.memoryMiB`. The oldest go first. */
export function certificatesWithinBudget(
  offers: Collection<CertificateOffer>,
  secrets: Collection<CheckedSecret>,
  budgets: Budgets,
): AdmittedCertificates {
  const weighed = derive("weighedCertificateOffers", offers, (offer, read): WeighedOffer | undefined => {
    const { gateway, hostname, metadata, secret } = offer;
    const pair = read.get(secrets, secret);
    if (!pair || pair instanceof Problem || !isCertifiedFor(pair.names, hostname)) return undefined;
    return { gateway, namespace: metadata.namespace, offer, weight: hostnameCertificateWeight(pair, hostname) };
  });
  // Several Ingresses may offer one certificate for one hostname. So these totals can only be too high, which is safe.
  const counts = sum("certificateCounts", [weighed], (each) => [[accountKey(each), 1]]);
  const weights = sum("certificateWeights", [weighed], (each) => [[accountKey(each), each.weight]]);
  const byAccount = new Index(weighed, accountKey);
  const accounts = expand(
    "certificateAccounts",
    [weighed],
    ({ gateway, namespace }) => [{ gateway, namespace }],
    accountKey,
  );

  const refusals = derive("certificateRefusals", accounts, (account, read, key) => {
    const budget = readBudget(budgets, read, account);
    const allFit =
      (read.get(counts, key) ?? 0) <= budget.routes && (read.get(weights, key) ?? 0) <= budget.memoryMiB * MIB;
    return allFit ? undefined : refusedAmong(read.lookup(byAccount, key), budget);
  });
  const refused = expand("refusedCertificateOffers", [refusals], (each) => each, keyOfOffer);
  return {
    admitted: derive("admittedCertificateOffers", weighed, ({ offer }, read) =>
      read.get(refused, keyOfOffer(offer)) ? undefined : offer,
    ),
    refused: new Index(refused, ({ metadata }) => keyOf(metadata)),
  };
}

function keyOfOffer({ gateway, hostname, metadata, secret }: CertificateOffer): string {
  return keyIn(gateway, hostname, keyOf(metadata), secret);
}

function refusedAmong(offers: readonly WeighedOffer[], budget: Budget): CertificateOffer[] {
  const ordered = offers.toSorted(
    ({ offer: a }, { offer: b }) => oldestFirst(a.metadata, b.metadata) || compareText(keyOfOffer(a), keyOfOffer(b)),
  );
  const paidFor = new Set<string>();
  const refused: CertificateOffer[] = [];
  let room = budget.memoryMiB * MIB;
  for (const { offer, weight } of ordered) {
    // Only the oldest offer for a hostname is loaded.
    if (paidFor.has(offer.hostname)) continue;
    if (weight > room || paidFor.size >= budget.routes) {
      refused.push(offer);
      continue;
    }
    paidFor.add(offer.hostname);
    room -= weight;
  }
  return refused;
}
