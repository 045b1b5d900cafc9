// Compares what the old and the new version do with requests, for `postern diff`. At each entry point, search.ts
// proposes requests for the rules that differ. This file traces each through both versions, and gathers the differences
// so that one cause is reported once, however many requests show it. An entry point is a scheme, a port and a set of
// hostnames on one Gateway. A `Question` is an example request, and a trace is its path through one version. Pairs are
// always [old, new].
import { isDeepStrictEqual } from "node:util";
import { describeOrigin } from "../../ir/http.ts";
import { tlsFor } from "../explain/handshake.ts";
import type { Question, Request } from "../explain/request.ts";
import type { Trace } from "../explain/trace.ts";
import { ACCESS_CHANGES, type AccessChange, accessChanges } from "./access.ts";
import { type EntryPoint, requestTo, urlOf } from "./entry-points.ts";
import type { Diff, Extent, Routing } from "./result.ts";
import { Sampler } from "./samples.ts";
import { searchEntryPoint } from "./search.ts";
import { resourceSettingChanges, ruleSettingChanges, type SettingChange, tlsSettingChanges } from "./settings.ts";
import { type BeforeAndAfter, DiffSide } from "./side.ts";

/**
 * Keeps one entry for each cause on each Gateway. It has the first change and example, and the hosts and rules of all.
 */
class ChangesByCause<T> {
  readonly #entries = new Map<
    string,
    { change: T; gateway: string; example: Question; hosts: Set<string>; rules: Set<string> }
  >();

  /** `cause` is any JSON that is equal for changes that should be reported as one. */
  add(
    cause: unknown,
    change: T,
    entryPoint: EntryPoint,
    example: Question,
    rules: readonly (string | undefined)[],
  ): void {
    const { gateway } = entryPoint;
    const key = JSON.stringify([gateway, cause]);
    const entry = this.#entries.get(key) ?? {
      change,
      gateway,
      example: { ...example, gateway },
      hosts: new Set(),
      rules: new Set(),
    };
    this.#entries.set(key, entry);
    entry.hosts.add(urlOf(entryPoint, entryPoint.hostname));
    for (const rule of rules) if (rule) entry.rules.add(rule);
  }

  list(): (T & Extent)[] {
    return Array.from(this.#entries.values(), ({ change, gateway, example, hosts, rules }) => ({
      ...change,
      gateway,
      hosts: [...hosts],
      rules: [...rules],
      example,
    }));
  }
}

/** Limits a comparison to what a tenant may see (inspect/tenant). */
export interface Restriction {
  isVisible(entryPoint: EntryPoint): boolean;
  /** Returns the traces to compare, in place of those through the two sides. */
  visibleTraces(
    entryPoint: EntryPoint,
    request: Request,
    traces: BeforeAndAfter<Trace | undefined>,
    doubt: (message: string) => void,
  ): BeforeAndAfter<Trace | undefined>;
}

/** Collects the differences between two versions. Call `visit` for each entry point, and then `entries`. */
export class Comparison {
  readonly #routing = new ChangesByCause<{ before: Routing; after: Routing }>();
  readonly #access = new ChangesByCause<AccessChange>();
  /** For each changed setting, in words, the Gateways, rules or backends that have it. */
  readonly #settings = new Map<string, Set<string>>();
  /** Those keys of `#settings` that are about a rewrite. */
  readonly #rewrites = new Set<string>();
  /** For each reason why a difference may have been missed, the hosts concerned. */
  readonly #doubts = new Map<string, Set<string>>();

  constructor(
    private readonly sides: BeforeAndAfter<DiffSide>,
    private readonly sampler: Sampler,
    private readonly restriction?: Restriction,
  ) {
    this.#addSettingChanges(resourceSettingChanges(sides));
  }

  /** Compares a plain request to the entry point and then, if it serves HTTP, the requests that the search proposes. */
  visit(entryPoint: EntryPoint): void {
    if (this.restriction?.isVisible(entryPoint) === false) return;
    const origin = urlOf(entryPoint, entryPoint.server);
    const plainRequest = { url: entryPoint.scheme.startsWith("http") ? `${origin}/` : origin };
    const traces = this.#trace(entryPoint, plainRequest);
    const [before, after] = traces;
    this.#addSettingChanges(tlsSettingChanges(traces, urlOf(entryPoint, entryPoint.hostname)));
    if (!before?.host && !after?.host) return this.#compare(entryPoint, plainRequest, traces);

    // What a request meets before any rule: whether there is a host, its auth servers, and client certificates.
    const beforeRules = traces.map((trace, index) =>
      this.sides[index]?.withBackendsDescribed(entryPoint.gateway, [
        !!trace?.host,
        trace?.host?.auth,
        trace && tlsFor(trace.listener, trace.chain, entryPoint.server)?.clientValidation,
      ]),
    );
    const isSameUpToRules = isDeepStrictEqual(beforeRules[0], beforeRules[1]);
    const search = {
      sides: this.sides,
      sampler: this.sampler,
      probe: (question: Question): BeforeAndAfter<Trace | undefined> => {
        const probed = this.#trace(entryPoint, question);
        this.#compare(entryPoint, question, probed);
        return probed;
      },
      doubt: (message: string) => this.#doubt(entryPoint, message),
    };
    searchEntryPoint(search, entryPoint, [before?.host, after?.host], isSameUpToRules);
  }

  entries(): Pick<Diff, "access" | "routing" | "settings" | "doubts"> {
    const routing = this.#routing.list();
    const rerouted = new Set(routing.flatMap(({ rules }) => rules));
    return {
      access: this.#access.list().sort((a, b) => ACCESS_CHANGES.indexOf(a.change) - ACCESS_CHANGES.indexOf(b.change)),
      routing,
      settings: Array.from(this.#settings, ([change, subjects]) => ({
        change,
        // A changed rewrite can show as a setting for one example and as a rerouting for another.
        // Only the rerouting is kept.
        of: [...subjects].filter((subject) => !(this.#rewrites.has(change) && rerouted.has(subject))).sort(),
      })).filter(({ of }) => of.length > 0),
      doubts: Array.from(this.#doubts, ([message, hosts]) => ({ message, hosts: [...hosts] })),
    };
  }

  #trace(entryPoint: EntryPoint, question: Question): BeforeAndAfter<Trace | undefined> {
    const { gateway, listener } = entryPoint;
    const request = requestTo(entryPoint, question);
    const [oldSide, newSide] = this.sides;
    const traces = [oldSide.trace(gateway, listener, request), newSide.trace(gateway, listener, request)] as const;
    const doubt = (message: string): void => this.#doubt(entryPoint, message);
    return this.restriction?.visibleTraces(entryPoint, request, traces, doubt) ?? traces;
  }

  #doubt(entryPoint: EntryPoint, message: string): void {
    addTo(this.#doubts, message, urlOf(entryPoint, entryPoint.hostname));
  }

  /** Records how the routing, the access rules and the settings differ for one request. */
  #compare(entryPoint: EntryPoint, question: Question, traces: BeforeAndAfter<Trace | undefined>): void {
    const { sides } = this;
    const [before, after] = traces;
    const [oldResult, newResult] = [sides[0].resultOf(before), sides[1].resultOf(after)];
    const rules = [sides[0].ruleOf(before), sides[1].ruleOf(after)] as const;
    // `forRequest` describes where this request goes. `forRule` is the same without the rewritten URL.
    const isRerouted = !isDeepStrictEqual(oldResult.forRequest, newResult.forRequest);
    if (isRerouted) {
      // Rules that keep their requests, and change in the same way, have one cause.
      const whichRules = rules[0] === rules[1] ? "same" : rules;
      const cause = sharedCause(entryPoint, traces, rules) ?? [
        whichRules,
        oldResult.forRule,
        newResult.forRule,
        traces.map(rewriteIn),
      ];
      const routings = {
        before: { rule: rules[0], result: oldResult.forRequest },
        after: { rule: rules[1], result: newResult.forRequest },
      };
      this.#routing.add(cause, routings, entryPoint, question, rules);
    }
    for (const change of accessChanges(sides, traces)) this.#access.add(change, change, entryPoint, question, rules);
    // Settings are compared unless another rule takes the request and also sends it elsewhere.
    if (before && after && rules[0] && rules[1] && (!isRerouted || rules[0] === rules[1]))
      this.#addSettingChanges(ruleSettingChanges(sides, [before, after], rules[1], isRerouted));
  }

  #addSettingChanges(changes: readonly SettingChange[]): void {
    for (const { change, of, isRewrite } of changes) {
      addTo(this.#settings, change, of);
      if (isRewrite) this.#rewrites.add(change);
    }
  }
}

/**
 * Returns a cause that reroutes many rules' requests at once, if there is one: a port, a listener, an HTTPS redirect,
 * or the refusal of ambiguous paths.
 */
function sharedCause(
  { listener }: EntryPoint,
  traces: BeforeAndAfter<Trace | undefined>,
  rules: BeforeAndAfter<string | undefined>,
): unknown {
  // On each side, in order: nothing on the port takes the connection; the path could be read as a protected one; the
  // rule is the redirect that matches only plain HTTP; the proxy itself refuses, with anything but 404.
  const causes = traces.map((trace) => {
    if (!trace?.chain && !trace?.listener.udpBackend) return listener;
    const { origin, action } = trace.branches[0]?.rule ?? {};
    if (action?.type === "respond" && action.why === "ambiguous-path") return action.why;
    if (trace.branches[0]?.rule.match.insecure) return "HTTPS redirect";
    const refusal = trace.answer && trace.answer.status !== 404 && (origin ?? trace.chain?.origin);
    return refusal && describeOrigin(refusal);
  });
  // On a side with no such cause, the key says whether a route takes the request. Otherwise requests that a route takes
  // would be grouped with those that get 404, and a 404 could become their example.
  return causes.some(Boolean) ? causes.map((cause, index) => cause || !!rules[index]) : undefined;
}

function rewriteIn(trace: Trace | undefined): unknown {
  return trace?.branches.map(({ rule: { action } }) => ("path" in action ? [action.hostname, action.path] : []));
}

function addTo(groups: Map<string, Set<string>>, key: string, member: string): void {
  groups.set(key, (groups.get(key) ?? new Set<string>()).add(member));
}
