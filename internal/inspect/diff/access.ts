// Finds how access control changes for one request, for `postern diff`. It takes the request's trace through the old
// and the new configuration, and says which checks the request loses, gains or finds changed, or that its rule now
// fails closed (answers with an error because it or its policy is invalid).
import { difference } from "es-toolkit";
import { Reused } from "../../collection/reused.ts";
import type { AccessRuleTypes, IpRule } from "../../ir/access-rules.ts";
import type { AddressRange } from "../../ir/clients.ts";
import { within } from "../../translator/values/address-ranges.ts";
import type { Trace } from "../explain/trace.ts";
import { type AccessRequirement, accessRequirements, isClosedPath, isServed } from "./access-requirements.ts";
import { describeDifference, differences } from "./fields.ts";
import type { BeforeAndAfter, DiffSide } from "./side.ts";

/** The kinds of change, in the order in which they are reported. What has "changed" may have become weaker. */
export const ACCESS_CHANGES = ["lost", "changed", "closed", "gained"] as const;

/** A change to one of the checks that a request must pass. */
export interface AccessChange {
  readonly change: (typeof ACCESS_CHANGES)[number];
  /** The check, as in "jwt of TrafficPolicy default/staff". */
  readonly check: string;
  /** Lines that say more, such as the fields that differ. */
  readonly details: readonly string[];
}

/**
 * Returns the changes to the checks that one request must pass. A trace is undefined if its side does not have the
 * request's port.
 */
export function accessChanges(
  sides: BeforeAndAfter<DiffSide>,
  [before, after]: BeforeAndAfter<Trace | undefined>,
): AccessChange[] {
  const [oldSide, newSide] = sides;
  const wasServed = isServed(oldSide, before);
  if (!after || !isServed(newSide, after)) {
    const becomesClosed = wasServed && isClosedRule(newSide, after);
    return becomesClosed ? [{ change: "closed", check: "the rule cannot be served", details: [] }] : [];
  }

  // A requirement is exempt if the request's path is among its policy's `exemptPaths`.
  const allOld = before ? accessRequirements(oldSide, before) : [];
  const allNew = accessRequirements(newSide, after);
  const enforcedOld = allOld.filter(({ isExempt }) => !isExempt);
  const enforcedNew = allNew.filter(({ isExempt }) => !isExempt);
  if (enforcedNew.some(isBroken)) {
    if (!wasServed || enforcedOld.some(isBroken)) return [];
    return enforcedNew
      .filter(isBroken)
      .map((broken) => ({ change: "closed", check: `${describe(broken)} cannot be used`, details: [] }));
  }

  const { pairs, removed, added } = pairUp(enforcedOld, enforcedNew);
  const changes = pairs.flatMap(([oldOne, newOne]) => [
    ...compareAlternatives(oldOne, newOne),
    ...compare(oldOne, newOne),
  ]);
  // An alternative that comes or goes is reported as a change to the rule that stays.
  const isAlternativeTo = (kept: AccessRequirement, { kind, source }: AccessRequirement): boolean =>
    kept.source === source && !!kept.alternatives?.includes(kind);
  const kindsHere = new Set([...allOld, ...allNew].map(({ kind }) => kind));
  for (const lost of requirementsWhereServedBefore(sides, before, after)) {
    const details = ["The rule had it wherever it was served before."];
    if (!kindsHere.has(lost.kind)) changes.push({ change: "lost", check: describe(lost), details });
  }
  for (const lost of removed) {
    if (pairs.some(([kept]) => isAlternativeTo(kept, lost))) continue;
    const details = isExemptIn(allNew, lost) ? ["The path becomes exempt."] : [];
    changes.push({ change: "lost", check: describe(lost), details });
  }
  for (const gained of added) {
    if (pairs.some(([, kept]) => isAlternativeTo(kept, gained))) continue;
    const details = isExemptIn(allOld, gained) ? ["The path was exempt."] : [];
    changes.push({ change: "gained", check: describe(gained), details });
  }
  // A check is no gain for a request that got nothing before.
  return changes.filter(({ change }) => wasServed || change !== "gained");
}

/**
 * For a request that is not served: whether a route's rule takes it and fails, as opposed to answering it on purpose.
 */
function isClosedRule(side: DiffSide, trace: Trace | undefined): boolean {
  if (!side.ruleOf(trace)) return false;
  const action = trace?.branches[0]?.rule.action;
  // A direct response with no `why` is the error for a rule that cannot be served.
  return !action || isClosedPath(action) || (action.type === "respond" && !action.why);
}

/** Whether the requirement's policy is invalid, so that it refuses every request. */
function isBroken({ value }: AccessRequirement): boolean {
  return value === undefined;
}

function isExemptIn(requirements: readonly AccessRequirement[], requirement: AccessRequirement): boolean {
  return requirements.some((other) => other.isExempt && describe(other) === describe(requirement));
}

function describe({ kind, source }: AccessRequirement): string {
  return source ? `${kind} of ${source}` : kind;
}

/**
 * The ways in which an old and a new requirement of one kind are taken for the same, best first. Equal settings come
 * before an equal source, so a rule that only moves to another policy is no change.
 */
const PAIRINGS: readonly ((a: AccessRequirement, b: AccessRequirement) => boolean)[] = [
  (a, b) => differences(a.value, b.value).length === 0,
  (a, b) => a.source === b.source,
  () => true,
];

/** Matches old requirements with new ones by `PAIRINGS`. Those left without a partner were removed or added. */
function pairUp(
  oldOnes: readonly AccessRequirement[],
  newOnes: readonly AccessRequirement[],
): { pairs: BeforeAndAfter<AccessRequirement>[]; removed: AccessRequirement[]; added: AccessRequirement[] } {
  const pairs: BeforeAndAfter<AccessRequirement>[] = [];
  const removed = new Set(oldOnes);
  const added = [...newOnes];
  for (const isSame of PAIRINGS) {
    for (const oldOne of removed) {
      const newOne = added.find((candidate) => candidate.kind === oldOne.kind && isSame(oldOne, candidate));
      if (!newOne) continue;
      pairs.push([oldOne, newOne]);
      removed.delete(oldOne);
      added.splice(added.indexOf(newOne), 1);
    }
  }
  return { pairs, removed: [...removed], added };
}

/**
 * Memoizes `requirementsWhereServedBefore`, by identity. A rule with no hostname is on every host, and is asked about
 * on each.
 */
const COMMON_REQUIREMENTS = new Reused<AccessRequirement[]>();

/**
 * For a request that a different rule takes now, returns the kinds of requirement that the new rule had everywhere that
 * it was served before. A rule that moves to another Gateway or hostname can lose the policies of its old place, and no
 * single request shows that, since the old and the new requests have different URLs.
 */
function requirementsWhereServedBefore(
  [oldSide, newSide]: BeforeAndAfter<DiffSide>,
  before: Trace | undefined,
  after: Trace,
): AccessRequirement[] {
  if (oldSide.ruleOf(before) === newSide.ruleOf(after)) return [];
  const occurrences = oldSide.occurrencesOf(newSide.identityOf(after));
  return COMMON_REQUIREMENTS.get(occurrences, oldSide, [], () => {
    const [first = [], ...rest] = occurrences.map((occurrence) => accessRequirements(oldSide, occurrence));
    return first.filter(({ kind }) => rest.every((others) => others.some((other) => other.kind === kind)));
  });
}

/** Under `satisfy: Any`, each further alternative is a way around the rule. */
function compareAlternatives(oldOne: AccessRequirement, newOne: AccessRequirement): AccessChange[] {
  const [before, after] = [oldOne.alternatives ?? [], newOne.alternatives ?? []];
  const [added, removed] = [difference(after, before), difference(before, after)];
  const check = describe(newOne);
  if (added.length > 0)
    return [{ change: "lost", check, details: [`Passing ${added.join(" or ")} now suffices instead.`] }];
  if (removed.length === 0) return [];
  return [{ change: "gained", check, details: [`Passing ${removed.join(" or ")} no longer suffices instead.`] }];
}

function compare(oldOne: AccessRequirement, newOne: AccessRequirement): AccessChange[] {
  const check = describe(newOne);
  if (isBroken(oldOne)) return [{ change: "changed", check, details: ["It was closed, and can now be used."] }];
  const details = differences(oldOne.value, newOne.value, newOne.kind).map(describeDifference);
  if (details.length === 0) return [];
  if (oldOne.kind === "clientCertificate" && isOptional(oldOne) !== isOptional(newOne)) {
    if (isOptional(newOne)) return [{ change: "lost", check: `part of ${check}`, details }];
    if (details.length === 1) return [{ change: "gained", check: `a required ${check}`, details }];
  }
  // Otherwise, only for IP lists can Postern tell whether a change admits more clients or fewer.
  if (oldOne.kind !== "ip") return [{ change: "changed", check, details }];
  const oldRule = oldOne.value as IpRule;
  const newRule = newOne.value as IpRule;
  if (admitsMore(newRule, oldRule)) return [{ change: "lost", check: `part of ${check}`, details }];
  if (admitsMore(oldRule, newRule)) return [{ change: "gained", check: `a narrower ${check}`, details }];
  return [];
}

function isOptional({ value }: AccessRequirement): boolean {
  return (value as AccessRuleTypes["clientCertificate"]).optional;
}

/**
 * Whether `rule` admits an address that `other` refuses. It errs towards yes, as for a range that two others cover
 * between them.
 */
function admitsMore(rule: IpRule, other: IpRule): boolean {
  if (!covers(rule.deny, other.deny)) return true;
  if (!other.allow) return false;
  return !rule.allow || !covers(other.allow, rule.allow);
}

/** Whether each of `inner` lies within a single one of `outer`. */
function covers(outer: readonly AddressRange[], inner: readonly AddressRange[]): boolean {
  return inner.every(({ address, length }) => {
    const wideEnough = outer.filter((range) => range.length <= length);
    return within(wideEnough, address);
  });
}
