// Writes the status conditions about rules that match requests of a rule with more access control. It collects what
// bypass-search.ts finds on every host, and gives each route and each TrafficPolicy the conditions that concern it:
// `Bypassed` if the lenient rule does get those requests, and `Overruled` if Postern keeps them from it.
//
// A rule is "stricter" if it has an access requirement, such as a login, that the "lenient" rule lacks. `derive` is a
// cached map over a collection, and `expand` a cached flatMap with new keys (see collection/collection.ts).
import { partition, uniq } from "es-toolkit";
import type { Collection } from "../../../collection/collection.ts";
import { derive, type Read } from "../../../collection/derive.ts";
import { expand } from "../../../collection/expand.ts";
import { Index } from "../../../collection/index.ts";
import { nameOf, type Origin, type VirtualHost } from "../../../ir/http.ts";
import { keyIn } from "../../../ir/keys.ts";
import { Field } from "../../../object/field.ts";
import { Problem, type Severity } from "../../../object/problem.ts";
import { keyOf, refTo, titleOf } from "../../../object/ref.ts";
import type { ObjectMeta } from "../../../table/resources.ts";
import { condition, type Condition } from "../../status/conditions.ts";
import type { Stream } from "../stream/streams.ts";
import { type Bypass, type ClosedRule, searchHost } from "./bypass-search.ts";

/**
 * The condition for a rule that takes requests from a protected rule, and for the policy that it thereby gets around.
 */
export const BYPASSED = "postern.dev/Bypassed";
/** The condition for a rule that does not get requests which it matches, and for the policy that is the cause. */
export const OVERRULED = "postern.dev/Overruled";

/** A message names at most this many rules, or pairs of rules. */
const MAX_IN_MESSAGE = 5;

/**
 * Indexes the search results of all virtual hosts, and of all TLS, TCP and UDP streams, by the routes and policies
 * whose status reports them.
 */
export class BypassConditions {
  /** The titles of the routes, and the keys of the policies, for which the search was cut short on some host. */
  readonly #unsearched: Collection<string>;
  /** The rules that answer 500 because they cannot be served safely, by the title of their route. */
  readonly #closedByRoute: Index<ClosedRule>;
  /** By the title of the lenient rule's route. */
  readonly #bypassesByRoute: Index<Bypass>;
  /** By the key of the TrafficPolicy that the lenient rule lacks. */
  readonly #bypassesByPolicy: Index<Bypass>;

  constructor(hosts: Collection<VirtualHost>, streams: Collection<Stream>) {
    // By host: what the search found. A host is searched again only when it changes.
    const hostReports = derive("hostBypassSearches", hosts, searchHost);
    this.#unsearched = expand("unsearchedForBypasses", [hostReports], ({ unsearched }) => unsearched, String);
    const closedRules = expand(
      "closedRules",
      [hostReports],
      ({ closed }) => closed,
      ({ origin, why }) => keyIn(nameOf(origin), why),
    );
    this.#closedByRoute = new Index(closedRules, ({ origin }) => titleOf(origin));

    const ofHosts = derive("hostBypasses", hostReports, ({ bypasses }) => bypasses);
    const ofStreams = derive("streamBypasses", streams, ({ overruled }): readonly Bypass[] | undefined =>
      overruled?.map((takeover) => ({ ...takeover, isPrevented: true })),
    );
    const bypasses = expand(
      "bypasses",
      [ofHosts, ofStreams],
      (list) => list,
      ({ lenient, stricter, policy = "", isPrevented }) =>
        keyIn(nameOf(lenient), nameOf(stricter), policy, String(!!isPrevented)),
    );
    this.#bypassesByRoute = new Index(bypasses, ({ lenient }) => titleOf(lenient));
    this.#bypassesByPolicy = new Index(bypasses, ({ policy = "" }) => policy);
  }

  /** Returns the conditions for a route that has the lenient rule. They never name another namespace's objects. */
  byRoute(read: Read, kind: string, metadata: ObjectMeta): Condition[] {
    const route = Field.of(refTo(kind, metadata));
    const title = titleOf(route.object);
    const bypasses = read.lookup(this.#bypassesByRoute, title);
    const closed = read.lookup(this.#closedByRoute, title);
    const inOwnNamespace = bypasses.filter(({ stricter }) => stricter.namespace === metadata.namespace);
    return [
      ...bypassedCondition(metadata, route, inOwnNamespace, !!read.get(this.#unsearched, title)),
      // Both of these are `Overruled` conditions, and a route can have only one, so the rules that answer 500 win.
      ...(closed.length > 0
        ? closedRulesCondition(metadata, route, closed)
        : yieldingRulesCondition(metadata, route, bypasses)),
    ];
  }

  /** Returns the conditions for a TrafficPolicy that the lenient rule lacks. */
  ofPolicy(read: Read, metadata: ObjectMeta): Condition[] {
    const policy = Field.of(refTo("TrafficPolicy", metadata));
    const bypasses = read.lookup(this.#bypassesByPolicy, keyOf(metadata));
    const [prevented, effective] = partition(bypasses, ({ isPrevented }) => !!isPrevented);
    const sentences = prevented.map(
      ({ lenient, stricter }) =>
        `Rule ${describeRule(lenient)} is kept from the requests of rule ${describeRule(stricter)}.`,
    );
    const remedy =
      "If it should get them, list its path in spec.exemptPaths, or its namespace in spec.exemptNamespaces.";
    const exemptPaths = policy.child("spec", "exemptPaths");
    return [
      ...bypassedCondition(metadata, policy, effective, !!read.get(this.#unsearched, keyOf(metadata))),
      ...overruledCondition(metadata, exemptPaths, "NewerRuleIsKeptOut", sentences, remedy, "warning"),
    ];
  }
}

function describeRule(origin: Origin): string {
  return `${origin.section} of ${titleOf(origin)}`;
}

const CUT_SHORT =
  "A host has more overlapping rules than Postern compares, so a rule may take protected requests without being named here.";

// Each of the functions below returns one condition, or none if there is nothing to report.

function bypassedCondition(
  metadata: ObjectMeta,
  field: Field,
  bypasses: readonly Bypass[],
  isCutShort: boolean,
): Condition[] {
  if (bypasses.length === 0) {
    if (!isCutShort) return [];
    const message = `${CUT_SHORT} Check single requests with postern explain.`;
    return [condition(metadata, BYPASSED, "Unknown", new Problem(field, "TooManyRulesToCompare", message, "warning"))];
  }
  const sentences = bypasses.slice(0, MAX_IN_MESSAGE).map(({ lenient, stricter, policy }) => {
    const missing = policy ? `TrafficPolicy ${policy}` : "ExternalAuth filter";
    return `Rule ${describeRule(lenient)} takes requests from rule ${describeRule(stricter)}, without its ${missing}.`;
  });
  sentences.push("Unless that is meant, protect it too, or narrow its match.");
  if (isCutShort) sentences.push(CUT_SHORT);
  const problem = new Problem(field, "OpenRuleTakesRequests", sentences.join(" "), "warning");
  return [condition(metadata, BYPASSED, "True", problem)];
}

function yieldingRulesCondition(metadata: ObjectMeta, field: Field, bypasses: readonly Bypass[]): Condition[] {
  const ruleNames = uniq(bypasses.filter(({ isPrevented }) => isPrevented).map(({ lenient }) => lenient.section));
  const sentences = ruleNames.map(
    (name) => `Rule ${name} does not get the requests that another namespace's older rule protects.`,
  );
  const remedy =
    "Give it another hostname or path, or ask that namespace to list this path in its TrafficPolicy's exemptPaths, " +
    `or ${metadata.namespace} in its exemptNamespaces.`;
  return overruledCondition(metadata, field, "OlderRuleIsProtected", sentences, remedy);
}

function closedRulesCondition(metadata: ObjectMeta, field: Field, closed: readonly ClosedRule[]): Condition[] {
  const sentences = uniq(closed.map(({ origin }) => `Rule ${origin.section} answers 500.`));
  // "lost-guard": a protected route is over budget, and these rules would have got its requests.
  if (closed.some(({ why }) => why === "lost-guard")) {
    const cause = `That is on the hostnames of a protected route which the budget of namespace ${metadata.namespace} has no room for. See that route's status.`;
    return overruledCondition(metadata, field, "ProtectedRouteRefused", sentences, cause);
  }
  const remedy =
    `Keeping the requests of stricter rules from it would take namespace ${metadata.namespace} past its limit on the rules that Postern adds. ` +
    "Give it the same access rules or another hostname, or ask the operator to raise budget.memoryMiB.";
  return overruledCondition(metadata, field, "TooCostlyToGuard", sentences, remedy);
}

function overruledCondition(
  metadata: ObjectMeta,
  field: Field,
  reason: string,
  sentences: readonly string[],
  remedy: string,
  severity?: Severity,
): Condition[] {
  if (sentences.length === 0) return [];
  const message = [...sentences.slice(0, MAX_IN_MESSAGE), remedy].join(" ");
  return [condition(metadata, OVERRULED, "True", new Problem(field, reason, message, severity))];
}
