// If a backend could read a request as one that has stricter access rules or limits, it is not served without them.
//
// `/Admin`, `/admin;x` and `/admin%2Fx` miss a rule for `/admin`, and go to the one for `/`. So that rule gets a copy ahead
// of it, which matches just those spellings and has the checks of both. The request is still routed and forwarded as it was sent.
// Where a namespace's rules would need too many copies, the other spellings are refused instead.
import type { HttpRule, VirtualHost } from "../../../ir/http.ts";
import type { Allowance } from "../../budget/added-rules.ts";
import { groupedBy } from "../../grouped.ts";
import { comparisonsFor } from "../comparisons.ts";
import { type HostRule, inPlace, type PlacedRule, rulesOf } from "../host-rule.ts";
import { NONE, type Selection } from "../match-index.ts";
import { matchesAll } from "../matches.ts";
import { type CopyContext, copiesFor } from "./copies.ts";
import { pathSpellings } from "./patterns.ts";
import { hiddenParentRefusal } from "./refusals.ts";
import { sharedRefusals } from "./shared-refusals.ts";
import { type Exposure, StricterRules } from "./stricter-rules.ts";

/** For one namespace on one host. For other namespaces' rules it has its share of `fixed`, and `perRule` for each lenient rule. */
const COPIES = { fixed: 200, perRule: 4 };

type Host = Pick<VirtualHost, "gatewayWide">;

/** Takes a host's rules in order of precedence. */
export function guardSpellings(
  all: readonly HostRule[],
  host: Host,
  keepsEscapes: boolean,
  allowance: Allowance,
): HttpRule[] {
  const end = all.findIndex(({ rule }) => matchesAll(rule.match)) + 1 || all.length;
  const placed = inPlace(all.slice(0, end));
  const rules = new StricterRules(placed);
  if (rules.lenient.length === 0) return all.flatMap(rulesOf);

  const paths = pathSpellings(keepsEscapes);
  const { copies, unguarded } = affordableCopies(placed, allowance, { rules, host, paths });
  const refusals = sharedRefusals(unguarded, rules, paths, allowance);
  const traversal = hiddenParentRefusal(rules.lenient, rules.demanding, paths, allowance);
  const guarded: HttpRule[] = [];
  const add = (some: readonly HttpRule[] = []): void => some.forEach((rule) => guarded.push(rule));
  for (const each of placed) {
    if (traversal?.position === each.position) guarded.push(traversal.rule);
    add(refusals.get(each));
    add(copies.get(each));
    add(rulesOf(each));
  }
  add(all.slice(end).flatMap(rulesOf));
  return guarded;
}

/**
 * A namespace has room for the copies that its own stricter rules need, and apart from that for those that other
 * namespaces' do. Each lot is made whole or not at all.
 */
function affordableCopies(
  placed: readonly PlacedRule[],
  allowance: Allowance,
  context: CopyContext,
): { copies: Map<PlacedRule, HttpRule[]>; unguarded: Exposure[] } {
  const { rules } = context;
  const ownerOf = ({ route, payer }: HostRule): string => (payer === route.namespace ? payer : "");
  const byOwner = rules.index.groupedBy(ownerOf);
  const protectedRules = groupedBy(rules.demanding, ownerOf);
  const payers = placed.map(({ payer }) => payer);
  const [ownComparisons, foreignComparisons] = [comparisonsFor(payers), comparisonsFor(payers)];
  const byPayer = groupedBy(rules.exposures(), ({ lenient }) => lenient.payer);

  const copies = new Map<PlacedRule, HttpRule[]>();
  const unguarded: Exposure[][] = [];
  for (const [payer, exposures] of byPayer) {
    const ownRules = byOwner(payer);
    const otherRules = rules.index.all ^ ownRules;
    const own = exposures.map((each) => within(each, ownerOf(each.lenient) ? ownRules : NONE));
    const foreign = exposures.map((each, index) => ({
      later: own[index],
      ...(ownerOf(each.lenient) ? within(each, otherRules) : each),
    }));
    const lots = [
      {
        purpose: "foreignSpellings",
        exposures: foreign.filter(isExposed),
        comparisons: foreignComparisons(payer),
        copies: COPIES.fixed / byPayer.size + COPIES.perRule * exposures.length,
      },
      {
        purpose: "spellings",
        exposures: own.filter(isExposed),
        comparisons: ownComparisons(payer),
        copies: COPIES.fixed + COPIES.perRule * (protectedRules.get(payer)?.length ?? 0),
      },
    ] as const;
    for (const lot of lots.filter((each) => each.exposures.length > 0)) {
      const made = copiesFor(lot.exposures, { ...lot, weight: allowance.left(payer, lot.purpose) }, context);
      if (!made || !allowance.take(payer, lot.purpose, made.weight)) unguarded.push(lot.exposures);
      else for (const [lenient, each] of made.copies) copies.set(lenient, [...(copies.get(lenient) ?? []), ...each]);
    }
  }
  return { copies, unguarded: unguarded.flat() };
}

function within({ lenient, stricter, aliased }: Exposure, rules: Selection): Exposure {
  // On a large host a selection takes kilobytes, so one that has not changed is shared.
  const narrow = (all: Selection, some = all & rules): Selection => (some === all ? all : some);
  return { lenient, stricter: narrow(stricter), aliased: aliased && narrow(aliased) };
}

function isExposed({ stricter, aliased }: Exposure): boolean {
  return stricter !== NONE || aliased !== NONE;
}
