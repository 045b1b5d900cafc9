// The warnings about rules that match requests of a later rule with more access control.
//
// Within a namespace the open rule gets them. That may be meant, as for a health check, or not, as when a canary is added
// beside a rule that a policy names, so it is `Bypassed`. Another namespace's newer rule does not get them, and is `Overruled`.
import type { Collection } from "../../collection/collection.ts";
import { derive, type Read } from "../../collection/derive.ts";
import { expand } from "../../collection/expand.ts";
import { Index } from "../../collection/index.ts";
import { restricts } from "../../ir/checkpoint.ts";
import { keyIn } from "../../ir/gateway.ts";
import { checksOf, type HttpRule, nameOf, objectOf, type Origin, type VirtualHost } from "../../ir/http.ts";
import { keyOf, type ObjectMeta, titleOf } from "../../table/resources.ts";
import { condition, type Condition } from "../conditions.ts";
import type { Stream } from "../stream/streams.ts";
import { mayOverlap, prefixesOf } from "./overlap.ts";
import { PathIndex } from "./path-index.ts";

export const BYPASSED = "postern.dev/Bypassed";
export const OVERRULED = "postern.dev/Overruled";

const MOST_PER_HOST = 1000;
const MOST_IN_MESSAGE = 5;

interface Bypass {
  readonly open: Origin;
  readonly guarded: Origin;
  /** Undefined if what it lacks is an ExternalAuth filter or a fixed refusal. */
  readonly policy?: string;
  /** The guarded rule keeps its requests. */
  readonly isPrevented?: boolean;
}

export class Bypasses {
  readonly #byRoute: Index<Bypass>;
  readonly #byPolicy: Index<Bypass>;

  constructor(hosts: Collection<VirtualHost>, streams: Collection<Stream>) {
    const ofHosts = derive("hostBypasses", hosts, (host) => {
      const found = [...preventedIn(host), ...bypassesIn(host)];
      return found.length > 0 ? found : undefined;
    });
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
    return [...bypassed(metadata, own), ...overruled(metadata, "OlderRuleIsProtected", sentences, remedy)];
  }

  ofPolicy(read: Read, metadata: ObjectMeta): Condition[] {
    const all = read.lookup(this.#byPolicy, keyOf(metadata));
    const sentences = all
      .filter(({ isPrevented }) => isPrevented)
      .map(({ open, guarded }) => `Rule ${describe(open)} is kept from the requests of rule ${describe(guarded)}.`);
    const remedy =
      "If it should get them, list its path in spec.exemptPaths, or its namespace in spec.exemptNamespaces.";
    const taken = all.filter(({ isPrevented }) => !isPrevented);
    return [...bypassed(metadata, taken), ...overruled(metadata, "NewerRuleIsKeptOut", sentences, remedy)];
  }
}

function describe(origin: Origin): string {
  return `${origin.section} of ${objectOf(origin)}`;
}

function bypassed(metadata: ObjectMeta, bypasses: readonly Bypass[]): Condition[] {
  const found = bypasses.slice(0, MOST_IN_MESSAGE).map(({ open, guarded, policy }) => {
    const what = policy ? `TrafficPolicy ${policy}` : "ExternalAuth filter";
    return `Rule ${describe(open)} takes requests from rule ${describe(guarded)}, without its ${what}.`;
  });
  const message = `${found.join(" ")} Unless that is meant, protect it too, or narrow its match.`;
  return found.length > 0 ? [condition(metadata, BYPASSED, "True", { reason: "OpenRuleTakesRequests", message })] : [];
}

function overruled(metadata: ObjectMeta, reason: string, sentences: readonly string[], remedy: string): Condition[] {
  const message = [...sentences.slice(0, MOST_IN_MESSAGE), remedy].join(" ");
  return sentences.length > 0 ? [condition(metadata, OVERRULED, "True", { reason, message })] : [];
}

function preventedIn({ rules }: VirtualHost): Bypass[] {
  return rules.flatMap(({ origin: open, yieldsTo = [] }) =>
    yieldsTo.map(({ origin: guarded, policy }) => ({ open, guarded, policy, isPrevented: true })),
  );
}

function bypassesIn(host: VirtualHost): Bypass[] {
  if (!host.rules.some(({ auth, checks }) => auth?.length || checks?.length)) return [];
  const bypasses: Bypass[] = [];
  const later = new PathIndex<HttpRule>();

  for (const rule of host.rules.toReversed()) {
    if (rule.action.type !== "forward" || rule.match.preflight || rule.match.also) continue;
    const prefixes = prefixesOf(rule.match);
    const checks = checksOf(rule, host).filter(restricts);
    const has = [...checks.map(({ name }) => name), ...(rule.lifted ?? [])];
    const yielded = rule.yieldsTo?.map(({ origin }) => nameOf(origin)) ?? [];
    for (const guarded of later.related(prefixes)) {
      if (!mayOverlap(rule.match, guarded.match) || yielded.includes(nameOf(guarded.origin))) continue;
      if (guarded.yieldsTo?.some(({ origin }) => nameOf(origin) === nameOf(rule.origin))) continue;
      const pair = { open: rule.origin, guarded: guarded.origin };
      const lacked = checksOf(guarded, host).filter((check) => restricts(check) && !has.includes(check.name));
      bypasses.push(...lacked.map(({ policy }) => ({ ...pair, policy })));
      if (guarded.auth?.length && !rule.auth?.length) bypasses.push(pair);
    }
    if (rule.auth?.length || rule.checks?.some(restricts)) later.add(prefixes, rule);
    if (bypasses.length >= MOST_PER_HOST) break;
  }
  return bypasses;
}
