// The warnings about rules that match requests of a later rule with more access control.
//
// Within a namespace the open rule gets them. That may be meant, as for a health check, or not, as when a canary is added
// beside a rule that a policy names, so it is `Bypassed`. Another namespace's newer rule does not get them, and is `Overruled`.
import type { Collection } from "../../collection/collection.ts";
import { derive, type Read } from "../../collection/derive.ts";
import { expand } from "../../collection/expand.ts";
import { Index } from "../../collection/index.ts";
import { keyIn } from "../../ir/gateway.ts";
import { type HttpRule, nameOf, objectOf, type Origin, type VirtualHost } from "../../ir/http.ts";
import { keyOf, type ObjectMeta, titleOf } from "../../table/resources.ts";
import { condition, type Condition } from "../conditions.ts";
import { namespaceOf } from "../policy/traffic/missing-targets.ts";
import type { Stream } from "../stream/streams.ts";
import { comparisonsFor } from "./comparisons.ts";
import { demandsOf, differInDemands, lacking, noStricterIn } from "./host-rule.ts";
import { MatchIndex, NONE } from "./match-index.ts";
import { keysOf } from "./match-keys.ts";
import { mayOverlap } from "./overlap.ts";

export const BYPASSED = "postern.dev/Bypassed";
export const OVERRULED = "postern.dev/Overruled";

/** A warning is much more work than a comparison: it goes through two indexes, and into two statuses. */
const COMPARISONS_PER_WARNING = 8;
const MOST_IN_MESSAGE = 5;

interface Bypass {
  readonly open: Origin;
  readonly guarded: Origin;
  /** Undefined if what it lacks is an ExternalAuth filter or a fixed refusal. */
  readonly policy?: string;
  /** The guarded rule keeps its requests. */
  readonly isPrevented?: boolean;
}

/** A route or a policy that has rules on a host which were not compared with all the others. */
interface Unsearched {
  /** As in "HTTPRoute default/web", or a policy's key. */
  readonly object: string;
}

/** A rule that answers 500 on some host, since it would be a way around a stricter one. */
interface Closed {
  readonly origin: Origin;
  readonly why: "unguardable" | "lost-guard";
}

export class Bypasses {
  readonly #unsearched: Collection<Unsearched>;
  /** By route. */
  readonly #closed: Index<Closed>;
  readonly #byRoute: Index<Bypass>;
  readonly #byPolicy: Index<Bypass>;

  constructor(hosts: Collection<VirtualHost>, streams: Collection<Stream>) {
    const searches = derive("hostBypassSearches", hosts, (host) => {
      const { bypasses, unsearched } = bypassesIn(host);
      const found = [...preventedIn(host), ...bypasses];
      const closed = host.rules.flatMap(({ origin, action }): Closed[] =>
        action.type === "respond" && (action.why === "unguardable" || action.why === "lost-guard")
          ? [{ origin, why: action.why }]
          : [],
      );
      return found.length + unsearched.length + closed.length > 0 ? { found, unsearched, closed } : undefined;
    });
    this.#unsearched = expand(
      "unsearchedForBypasses",
      [searches],
      ({ unsearched }) => unsearched,
      ({ object }) => object,
    );
    this.#closed = new Index(
      expand(
        "closedRules",
        [searches],
        ({ closed }) => closed,
        ({ origin, why }) => keyIn(nameOf(origin), why),
      ),
      ({ origin }) => objectOf(origin),
    );
    const ofHosts = derive("hostBypasses", searches, ({ found }) => found);
    const ofStreams = derive("streamBypasses", streams, ({ overruled }) =>
      overruled?.map((each): Bypass => ({ ...each, isPrevented: true })),
    );
    const all = expand(
      "bypasses",
      [ofHosts, ofStreams],
      (each) => each,
      ({ open, guarded, policy = "", isPrevented }) =>
        keyIn(nameOf(open), nameOf(guarded), policy, String(!!isPrevented)),
    );
    this.#byRoute = new Index(all, ({ open }) => objectOf(open));
    this.#byPolicy = new Index(all, ({ policy = "" }) => policy);
  }

  /** For the route whose rule is the open one. It is not told the names of another namespace's objects. */
  byRoute(read: Read, kind: string, metadata: ObjectMeta): Condition[] {
    const all = read.lookup(this.#byRoute, titleOf(kind, metadata));
    const own = all.filter(({ guarded }) => guarded.object.startsWith(`${metadata.namespace}/`));
    const rules = new Set(all.filter(({ isPrevented }) => isPrevented).map(({ open }) => open.section));
    const sentences = [...rules].map(
      (rule) => `Rule ${rule} does not get the requests that another namespace's older rule protects.`,
    );
    const remedy =
      "Give it another hostname or path, or ask that namespace to list this path in its TrafficPolicy's exemptPaths, " +
      `or ${metadata.namespace} in its exemptNamespaces.`;
    const closed = read.lookup(this.#closed, titleOf(kind, metadata));
    return [
      ...bypassed(metadata, own, !!read.get(this.#unsearched, titleOf(kind, metadata))),
      ...(closed.length > 0
        ? closedRules(metadata, closed)
        : overruled(metadata, "OlderRuleIsProtected", sentences, remedy)),
    ];
  }

  ofPolicy(read: Read, metadata: ObjectMeta): Condition[] {
    const all = read.lookup(this.#byPolicy, keyOf(metadata));
    const sentences = all
      .filter(({ isPrevented }) => isPrevented)
      .map(({ open, guarded }) => `Rule ${describe(open)} is kept from the requests of rule ${describe(guarded)}.`);
    const remedy =
      "If it should get them, list its path in spec.exemptPaths, or its namespace in spec.exemptNamespaces.";
    const taken = all.filter(({ isPrevented }) => !isPrevented);
    return [
      ...bypassed(metadata, taken, !!read.get(this.#unsearched, keyOf(metadata))),
      ...overruled(metadata, "NewerRuleIsKeptOut", sentences, remedy),
    ];
  }
}

function describe(origin: Origin): string {
  return `${origin.section} of ${objectOf(origin)}`;
}

const CUT_SHORT =
  "A host has more overlapping rules than Postern compares, so a rule may take protected requests without being named here.";

function bypassed(metadata: ObjectMeta, bypasses: readonly Bypass[], isCutShort: boolean): Condition[] {
  const found = bypasses.slice(0, MOST_IN_MESSAGE).map(({ open, guarded, policy }) => {
    const what = policy ? `TrafficPolicy ${policy}` : "ExternalAuth filter";
    return `Rule ${describe(open)} takes requests from rule ${describe(guarded)}, without its ${what}.`;
  });
  if (found.length === 0) {
    const problem = {
      reason: "TooManyRulesToCompare",
      message: `${CUT_SHORT} Check single requests with postern explain.`,
    };
    return isCutShort ? [condition(metadata, BYPASSED, "Unknown", problem)] : [];
  }
  const remedy = "Unless that is meant, protect it too, or narrow its match.";
  const message = [...found, remedy, ...(isCutShort ? [CUT_SHORT] : [])].join(" ");
  return [condition(metadata, BYPASSED, "True", { reason: "OpenRuleTakesRequests", message })];
}

function closedRules(metadata: ObjectMeta, closed: readonly Closed[]): Condition[] {
  const sentences = [...new Set(closed.map(({ origin }) => `Rule ${origin.section} answers 500.`))];
  if (closed.some(({ why }) => why === "lost-guard")) {
    const cause = `That is on the hostnames of a protected route which the budget of namespace ${metadata.namespace} has no room for. See that route's status.`;
    return overruled(metadata, "ProtectedRouteRefused", sentences, cause);
  }
  const remedy =
    `Keeping the requests of stricter rules from it would take namespace ${metadata.namespace} past its limit on the rules that Postern adds. ` +
    "Give it the same access rules or another hostname, or ask the operator to raise budget.memoryMiB.";
  return overruled(metadata, "TooCostlyToGuard", sentences, remedy);
}

function overruled(metadata: ObjectMeta, reason: string, sentences: readonly string[], remedy: string): Condition[] {
  const message = [...sentences.slice(0, MOST_IN_MESSAGE), remedy].join(" ");
  return sentences.length > 0 ? [condition(metadata, OVERRULED, "True", { reason, message })] : [];
}

function preventedIn({ rules }: VirtualHost): Bypass[] {
  return rules
    .filter(({ yieldsTo }) => yieldsTo)
    .flatMap(({ origin: open, yieldsTo = [] }) =>
      yieldsTo.map(({ origin: guarded, policy }) => ({ open, guarded, policy, isPrevented: true })),
    );
}

/** It is advice, so the search for a namespace's open rules ends when that has had its share of comparisons. */
function bypassesIn(host: VirtualHost): { bypasses: Bypass[]; unsearched: Unsearched[] } {
  const bypasses: Bypass[] = [];
  const forwarding = host.rules.filter(
    ({ action, match }) => action.type === "forward" && !match.preflight && !match.also,
  );
  if (!differInDemands(forwarding, host)) return { bypasses, unsearched: [] };
  const rules = forwarding.map((rule, position) => ({
    rule,
    position,
    ...demandsOf(rule, host),
    yielded: namesYieldedTo(rule),
  }));
  const index = new MatchIndex(rules, ({ rule }) => keysOf(rule.match));
  const guardedRules = index.where(({ rule, restrictions }) => restrictions && (rule.auth ?? rule.checks));
  const noStricter = noStricterIn(index, ({ restrictions }) => restrictions);
  const comparisonsOf = comparisonsFor(forwarding.map(({ origin }) => namespaceOf(origin.object)));
  const byNamespace = index.groupedBy(({ rule }) => namespaceOf(rule.origin.object));
  const unsearched = new Set<string>();
  let unsearchedGuarded = NONE;

  for (const open of rules) {
    const { origin, match, auth, lifted } = open.rule;
    const related = index.related(keysOf(match), guardedRules & index.after(open.position));
    const candidates = related && related & ~noStricter(open);
    if (candidates === NONE) continue;
    const comparisons = comparisonsOf(namespaceOf(origin.object));
    const skipped = new Set(lifted);
    for (const guarded of comparisons.isSpent ? [] : index.in(candidates)) {
      if (!comparisons.take()) break;
      if (open.yielded?.has(nameOf(guarded.rule.origin)) || guarded.yielded?.has(nameOf(origin))) continue;
      const policies = lacking(open, guarded).flatMap(({ id, policy, restricts }) =>
        restricts && policy && !skipped.has(id) ? policy : [],
      );
      const lacked = guarded.rule.auth?.length && !auth?.length ? [...policies, undefined] : policies;
      if (lacked.length === 0 || !mayOverlap(match, guarded.rule.match, comparisons) || comparisons.isSpent) continue;
      for (const policy of lacked) bypasses.push({ open: origin, guarded: guarded.rule.origin, policy });
      comparisons.take(COMPARISONS_PER_WARNING * lacked.length);
    }
    if (!comparisons.isSpent) continue;
    // The open rule's route is told only of its own namespace's rules.
    if (candidates & byNamespace(namespaceOf(origin.object))) unsearched.add(objectOf(origin));
    unsearchedGuarded |= candidates;
  }
  for (const { requirements } of index.in(unsearchedGuarded))
    for (const { policy, restricts } of requirements) if (policy && restricts) unsearched.add(policy);
  return { bypasses, unsearched: Array.from(unsearched, (object) => ({ object })) };
}

function namesYieldedTo({ yieldsTo }: HttpRule): Set<string> | undefined {
  return yieldsTo && new Set(yieldsTo.map(({ origin }) => nameOf(origin)));
}
