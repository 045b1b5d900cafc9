// What a change would do. Requests are proposed where the two sides' rules differ, and the tracer says what becomes of each.
import { isDeepStrictEqual } from "node:util";
import { describeOrigin } from "../../ir/http.ts";
import { compareText } from "../../table/resources.ts";
import { Automata } from "../automaton.ts";
import type { Question } from "../request.ts";
import type { Trace } from "../trace.ts";
import type { World } from "../world.ts";
import { ACCESS_CHANGES, type AccessFinding, accessFindings } from "./access.ts";
import { type Builders, type Drain, drainsOf, type Restart, restartsOf } from "./disruption.ts";
import { type Place, placesIn, requestTo, urlOf } from "./places.ts";
import { Sampler } from "./samples.ts";
import { type Both, searchPlace } from "./search.ts";
import { connectionFindings, ruleFindings, type SettingFinding, standingFindings } from "./settings.ts";
import { Side } from "./side.ts";

export interface Complaint {
  /** As in "HTTPRoute default/web". */
  readonly object: string;
  readonly message: string;
}

export interface Version extends World {
  readonly complaints: readonly Complaint[];
  /** The Gateways, routes and TrafficPolicies in the files, by title. A foreign one belongs to no Gateway of Postern's. */
  readonly objects: ReadonlyMap<string, { readonly spec: unknown; readonly isForeign: boolean }>;
}

/** All that one cause touches. */
export interface Extent {
  readonly gateway: string;
  /** As in "https://*.example.com". */
  readonly hosts: string[];
  /** Of either side. */
  readonly rules: string[];
  readonly example: Question;
}

export interface Way {
  readonly rule?: string;
  readonly result: readonly string[];
}

/** docs/commands.md describes this, as `postern diff -o json` prints it. */
export interface Diff {
  readonly access: readonly (AccessFinding & Extent)[];
  readonly refused: readonly Complaint[];
  /** `before` and `after` are the example's. */
  readonly routing: readonly ({ readonly before: Way; readonly after: Way } & Extent)[];
  readonly settings: readonly { readonly change: string; readonly of: readonly string[] }[];
  readonly drains: readonly Drain[];
  readonly pods: readonly Restart[];
  /** Where there may be a difference that has no entry. */
  readonly doubts: readonly { readonly message: string; readonly hosts: readonly string[] }[];
}

export function diff(before: Version, after: Version, builders: Builders): Diff {
  const automata = new Automata();
  const comparison = new Comparison([new Side(before, automata), new Side(after, automata)], new Sampler(automata));
  for (const place of placesIn([before, after])) comparison.visit(place);
  const known = new Set(before.complaints.map((each) => JSON.stringify(each)));
  const { access, routing, settings, doubts } = comparison.entries();
  return {
    access,
    refused: after.complaints
      .filter((each) => !known.has(JSON.stringify(each)))
      .sort((a, b) => compareText(a.object, b.object)),
    routing,
    settings,
    drains: drainsOf([before, after], builders),
    pods: restartsOf([before, after], builders),
    doubts: [...doubts, ...foreignDoubts(before, after)],
  };
}

/** Its Gateway or its class may only be missing from the files. */
function foreignDoubts({ objects: olds }: Version, { objects: news }: Version): Diff["doubts"] {
  return [...new Set([...olds.keys(), ...news.keys()])]
    .filter((title) => olds.get(title)?.isForeign || news.get(title)?.isForeign)
    .filter((title) => !isDeepStrictEqual(olds.get(title)?.spec, news.get(title)?.spec))
    .sort(compareText)
    .map((title) => ({
      message: `${title} differs, but belongs to no Gateway of Postern's in these files. If it does in the cluster, add the Gateway, --class or --cluster.`,
      hosts: [],
    }));
}

/** Gathers findings into one entry for each cause. */
class Causes<T> {
  readonly #entries = new Map<
    string,
    { first: T; gateway: string; example: Question; hosts: Set<string>; rules: Set<string> }
  >();

  add(cause: unknown, first: T, place: Place, example: Question, rules: readonly (string | undefined)[]): void {
    const { gateway } = place;
    const key = JSON.stringify([gateway, cause]);
    const entry = this.#entries.get(key) ?? {
      first,
      gateway,
      example: { ...example, gateway },
      hosts: new Set(),
      rules: new Set(),
    };
    this.#entries.set(key, entry);
    entry.hosts.add(urlOf(place, place.hostname));
    for (const rule of rules) if (rule) entry.rules.add(rule);
  }

  list(): (T & Extent)[] {
    return Array.from(this.#entries.values(), ({ first, gateway, example, hosts, rules }) => ({
      ...first,
      gateway,
      hosts: [...hosts],
      rules: [...rules],
      example,
    }));
  }
}

class Comparison {
  readonly #routing = new Causes<{ before: Way; after: Way }>();
  readonly #access = new Causes<AccessFinding>();
  readonly #settings = new Map<string, Set<string>>();
  readonly #doubts = new Map<string, Set<string>>();

  constructor(
    private readonly sides: Both<Side>,
    private readonly sampler: Sampler,
  ) {
    this.#note(standingFindings(sides));
  }

  visit(place: Place): void {
    const origin = urlOf(place, place.server);
    const plain = { url: place.scheme.startsWith("http") ? `${origin}/` : origin };
    const traces = this.#trace(place, plain);
    const [before, after] = traces;
    this.#note(connectionFindings(traces));
    if (!before?.host && !after?.host) return this.#compare(place, plain, traces);

    const entrances = traces.map((trace, index) =>
      this.sides[index]?.resolved(place.gateway, [
        !!trace?.host,
        trace?.host?.auth,
        trace?.chain?.tls?.clientValidation,
      ]),
    );
    const search = {
      sides: this.sides,
      sampler: this.sampler,
      probe: (question: Question): Both<Trace | undefined> => {
        const found = this.#trace(place, question);
        this.#compare(place, question, found);
        return found;
      },
      doubt: (message: string) => addTo(this.#doubts, message, urlOf(place, place.hostname)),
    };
    searchPlace(search, place, [before?.host, after?.host], isDeepStrictEqual(entrances[0], entrances[1]));
  }

  entries(): Pick<Diff, "access" | "routing" | "settings" | "doubts"> {
    const routing = this.#routing.list();
    const rerouted = new Set(routing.flatMap(({ rules }) => rules));
    return {
      access: this.#access.list().sort((a, b) => ACCESS_CHANGES.indexOf(a.change) - ACCESS_CHANGES.indexOf(b.change)),
      routing,
      settings: Array.from(this.#settings, ([change, subjects]) => ({
        change,
        // A rewrite that leaves one example alone is no news if it shows in another.
        of: [...subjects].filter((each) => !(change.startsWith("rewrite.") && rerouted.has(each))).sort(),
      })).filter(({ of }) => of.length > 0),
      doubts: Array.from(this.#doubts, ([message, hosts]) => ({ message, hosts: [...hosts] })),
    };
  }

  #trace(place: Place, question: Question): Both<Trace | undefined> {
    const { gateway, listener } = place;
    const request = requestTo(place, question);
    return [this.sides[0].trace(gateway, listener, request), this.sides[1].trace(gateway, listener, request)];
  }

  #compare(place: Place, question: Question, traces: Both<Trace | undefined>): void {
    const { sides } = this;
    const [before, after] = traces;
    const [old, fresh] = [sides[0].resultOf(before), sides[1].resultOf(after)];
    const rules = [sides[0].ruleOf(before), sides[1].ruleOf(after)] as const;
    const isRerouted = !isDeepStrictEqual(old.forRequest, fresh.forRequest);
    if (isRerouted) {
      const cause = wideCause(place, traces, rules) ?? [
        rules[0] === rules[1] || rules,
        old.forRule,
        fresh.forRule,
        traces.map(rewriteIn),
      ];
      const ways = {
        before: { rule: rules[0], result: old.forRequest },
        after: { rule: rules[1], result: fresh.forRequest },
      };
      this.#routing.add(cause, ways, place, question, rules);
    }
    for (const finding of accessFindings(sides, traces)) this.#access.add(finding, finding, place, question, rules);
    if (before && after && rules[0] && rules[1] && (!isRerouted || rules[0] === rules[1]))
      this.#note(ruleFindings(sides, [before, after], rules[1], isRerouted));
  }

  #note(findings: readonly SettingFinding[]): void {
    for (const { change, of } of findings) addTo(this.#settings, change, of);
  }
}

/** What changes the way of many rules' requests at once: a port, a listener, or the guard against ambiguous paths. */
function wideCause({ listener }: Place, traces: Both<Trace | undefined>, rules: Both<string | undefined>): unknown {
  const causes = traces.map((trace) => {
    if (!trace?.chain && !trace?.listener.udpBackend) return listener;
    const { origin, action } = trace.branches[0]?.rule ?? {};
    if (action?.type === "respond" && action.why === "ambiguous-path") return action.why;
    if (trace.branches[0]?.rule.match.insecure) return "HTTPS redirect";
    const refusal = trace.answer && trace.answer.status !== 404 && (origin ?? trace.chain?.origin);
    return refusal && describeOrigin(refusal);
  });
  // Requests that a route takes are kept apart, or a 404 could be the example for them.
  return causes.some(Boolean) ? causes.map((each, index) => each || !!rules[index]) : undefined;
}

function rewriteIn(trace: Trace | undefined): unknown {
  return trace?.branches.map(({ rule: { action } }) => ("path" in action ? [action.hostname, action.path] : []));
}

function addTo(groups: Map<string, Set<string>>, key: string, member: string): void {
  groups.set(key, (groups.get(key) ?? new Set<string>()).add(member));
}
