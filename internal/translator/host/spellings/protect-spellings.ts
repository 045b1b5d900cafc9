// Keeps a request from getting around a stricter rule by spelling its path, query, headers or method another way. This
// is the entry point of the folder, and one step of building a virtual host (../http/virtual-hosts.ts).
//
// Say `/admin` is protected and `/` is open. To Envoy, `/Admin`, `/admin;x` and `/admin%2Fx` miss `/admin` and go to
// the lenient rule `/`, but many backends read them as `/admin`. So the lenient rule gets a copy ahead of it, which
// matches just those spellings and has the checks of both rules (copies.ts). The request is still routed and forwarded
// as it was sent. Where a namespace has no room for such copies, the other spellings get 400 instead
// (shared-refusals.ts).
//
// A rule is "stricter" if it has an access requirement, such as a login, that the "lenient" rule lacks. An `Exposure`
// is a lenient rule with bit sets of the stricter rules that it could be a way around: `stricter` by a spelling, and
// `aliased` by its own path rewrite. `ruleBudget` limits the estimated memory ("weight") of each namespace's added
// rules, and a rule's `chargedTo` is the namespace that pays for them.
import { groupBy } from "../../../collection/group-by.ts";
import type { HttpRule } from "../../../ir/http.ts";
import { AddedRuleBudget } from "../../budget/added-rules.ts";
import { matchesAll } from "../../route/http/matches.ts";
import { type HostRule, type PositionedRule, toHttpRules, withPositions } from "../http/host-rule.ts";
import type { HostDefaults } from "../http/requirements.ts";
import { comparisonBudgets } from "../match/comparisons.ts";
import { NONE, type Selection } from "../match/selection.ts";
import { copiesFor, type CopyContext } from "./copies.ts";
import { pathSpellings } from "./patterns.ts";
import { sharedRefusals } from "./shared-refusals.ts";
import { type Exposure, StricterRules } from "./stricter-rules.ts";
import { traversalRefusals } from "./traversal-refusals.ts";

/**
 * The most copies for one namespace on one host. For its own stricter rules it gets `fixed`, plus `perRule` for each of
 * those. For other namespaces' stricter rules it gets an equal share of `fixed`, plus `perRule` for each lenient rule.
 */
const MAX_COPIES = { fixed: 200, perRule: 4 };

/**
 * Takes a host's rules in their final order, and returns them with the added copies and refusals among them.
 * `keepsEscapes` says that no backend reads `%2F` as a slash.
 */
export function protectOtherSpellings(
  hostRules: readonly HostRule[],
  host: HostDefaults,
  keepsEscapes: boolean,
  ruleBudget: AddedRuleBudget,
): HttpRule[] {
  // No request gets past a rule that matches everything, so the rules after one need no protection.
  const catchAll = hostRules.findIndex(({ rule }) => matchesAll(rule.match));
  const reachableCount = catchAll < 0 ? hostRules.length : catchAll + 1;
  const reachable = withPositions(hostRules.slice(0, reachableCount));
  const rules = new StricterRules(reachable);
  if (rules.lenient.length === 0) return hostRules.flatMap(toHttpRules);

  const paths = pathSpellings(keepsEscapes);
  const { copies, withoutCopies } = copiesThatFit(reachable, ruleBudget, { rules, host, paths });
  const refusals = sharedRefusals(withoutCopies, rules, paths, ruleBudget);
  // Paths with a hidden `..` or host, such as `/public/..%2Fadmin`, can lead anywhere, so they are refused for the
  // whole host.
  const traversals = traversalRefusals(rules.lenient, rules.strict, paths, ruleBudget);

  const finalRules: HttpRule[] = [];
  const append = (some: readonly HttpRule[] = []): void => {
    for (const rule of some) finalRules.push(rule);
  };
  for (const original of reachable) {
    for (const { position, rule } of traversals) if (position === original.position) finalRules.push(rule);
    append(refusals.get(original));
    append(copies.get(original));
    append(toHttpRules(original));
  }
  append(hostRules.slice(reachableCount).flatMap(toHttpRules));
  return finalRules;
}

/**
 * Returns the copies that go before each lenient rule, and the exposures that there was no room to make copies for.
 * A namespace has one budget for the copies that its own stricter rules need, and another for those that other
 * namespaces' rules need. Each of the two batches is made whole or not at all.
 */
function copiesThatFit(
  reachable: readonly PositionedRule[],
  ruleBudget: AddedRuleBudget,
  context: CopyContext,
): { copies: Map<PositionedRule, HttpRule[]>; withoutCopies: Exposure[] } {
  const { index, strict } = context.rules;
  const byAuthor = index.groupedBy(authorNamespace);
  const strictByAuthor = groupBy(strict, authorNamespace);
  const namespaces = reachable.map(({ chargedTo }) => chargedTo);
  const ownComparisons = comparisonBudgets(namespaces);
  const foreignComparisons = comparisonBudgets(namespaces);
  const exposuresByNamespace = groupBy(context.rules.exposures(), ({ lenient }) => lenient.chargedTo);

  const copies = new Map<PositionedRule, HttpRule[]>();
  const withoutCopies: Exposure[][] = [];
  for (const [namespace, exposures] of exposuresByNamespace) {
    const ownRules = byAuthor(namespace);
    const foreignRules = index.all ^ ownRules;
    // For a lenient rule that is itself a copy made by takeovers.ts, every stricter rule counts as foreign.
    const toOwn = exposures.map((exposure) => limitedTo(exposure, authorNamespace(exposure.lenient) ? ownRules : NONE));
    // The copies for foreign rules go first, so each must know, in `later`, the own rules whose copies it would shadow.
    const toForeign = exposures.map((exposure, position) => ({
      later: toOwn[position],
      ...(authorNamespace(exposure.lenient) ? limitedTo(exposure, foreignRules) : exposure),
    }));
    const batches = [
      {
        purpose: "foreignSpellings",
        exposures: toForeign.filter(isExposed),
        comparisons: foreignComparisons(namespace),
        maxCopies: MAX_COPIES.fixed / exposuresByNamespace.size + MAX_COPIES.perRule * exposures.length,
      },
      {
        purpose: "spellings",
        exposures: toOwn.filter(isExposed),
        comparisons: ownComparisons(namespace),
        maxCopies: MAX_COPIES.fixed + MAX_COPIES.perRule * (strictByAuthor.get(namespace)?.length ?? 0),
      },
    ] as const;

    for (const { purpose, exposures: batch, comparisons, maxCopies } of batches) {
      if (batch.length === 0) continue;
      const maxWeight = ruleBudget.remaining(namespace, purpose);
      const made = copiesFor(batch, { comparisons, maxCopies, maxWeight }, context);
      if (!made || !ruleBudget.trySpend(namespace, purpose, made.weight)) {
        withoutCopies.push(batch);
        continue;
      }
      for (const [lenient, added] of made.copies) copies.set(lenient, [...(copies.get(lenient) ?? []), ...added]);
    }
  }
  return { copies, withoutCopies: withoutCopies.flat() };
}

/** Returns the namespace that wrote the rule, or "" for a copy that Postern made on another namespace's account. */
function authorNamespace({ route, chargedTo }: HostRule): string {
  return chargedTo === route.namespace ? chargedTo : "";
}

/** Returns the exposure with only those of its stricter rules that are among `rules`. */
function limitedTo({ lenient, stricter, aliased }: Exposure, rules: Selection): Exposure {
  return { lenient, stricter: intersection(stricter, rules), aliased: intersection(aliased, rules) };
}

/** Returns `a & b`. On a large host a selection takes kilobytes, so `a` itself is returned if the result equals it. */
function intersection(a: Selection, b: Selection): Selection {
  if (a === NONE) return a;
  const both = a & b;
  return both === a ? a : both;
}

function isExposed({ stricter, aliased }: Exposure): boolean {
  return stricter !== NONE || aliased !== NONE;
}
