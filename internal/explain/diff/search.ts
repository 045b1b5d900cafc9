// Makes a request for each pair of an old and a new rule that could both take it. It only proposes: the tracer decides.
import { headerConditions } from "../../ir/header-conditions.ts";
import { ACME_PREFIX, describeOrigin, type HttpMatch, type HttpRule, type VirtualHost } from "../../ir/http.ts";
import { matchesAll, trimSlash } from "../../translator/http/matches.ts";
import type { Automata } from "../automaton.ts";
import { MatchIndex } from "../match-index.ts";
import { describeMatch, pathMatches } from "../matching.ts";
import type { Question } from "../request.ts";
import type { Trace } from "../trace.ts";
import { groupBy } from "./group-by.ts";
import { type Place, urlOf } from "./places.ts";
import type { Comparison, Sampler, SamplesOf, Shape } from "./samples.ts";
import type { Side } from "./side.ts";

export type Both<T> = readonly [before: T, after: T];

export interface Search {
  readonly sides: Both<Side>;
  readonly sampler: Sampler;
  /** Traces the request on both sides, and takes note of how they differ. */
  probe(question: Question): Both<Trace | undefined>;
  /** Says what could not be settled. */
  doubt(message: string): void;
}

/** The rules of a host that have one match. More than one is reached if they split its requests. */
interface Choice {
  readonly rule?: HttpRule;
  readonly match: HttpMatch;
  readonly key: string;
  readonly rank: number;
  print: string;
}

/** Its `part` is a header's name, `:method`, or a query parameter's name after a question mark. */
type Condition = Comparison & { readonly part: string };

const ANY_PATH: Comparison = { type: "prefix", value: "" };
const GRPC: Condition = { part: "content-type", type: "regex", value: String.raw`application/grpc(\+.*)?` };
const METHODS = ["GET", "POST", "PUT", "DELETE", "PATCH", "HEAD", "OPTIONS", "PROPFIND"];
const MOST_TRIES = { forPair: 200, forPlace: 50_000 };

const TOO_MANY = "The matches overlap in more ways than were tried, so other requests may differ too.";

/** With `isAlike`, what stands before the hosts is the same, so rules that are the same can be passed over. */
export function searchPlace(
  search: Search,
  place: Place,
  hosts: Both<VirtualHost | undefined>,
  isAlike: boolean,
): void {
  const { sides, sampler } = search;
  const [olds, news] = [choicesOf(sides[0], hosts[0]), choicesOf(sides[1], hosts[1])];
  const isSame = (a: readonly Choice[], b: readonly Choice[]): boolean =>
    isAlike && a.length === b.length && a.every(({ print }, index) => print === b[index]?.print);
  if (isSame(olds, news)) return;
  doubtPatterns(search, olds, news);
  doubtPatterns(search, news, olds);

  const all = [...olds, ...news];
  const special = [
    ...hosts.flatMap(
      (host, index) => host?.rules.flatMap((rule) => sides[index]?.exemptPathsOf(host, rule) ?? []) ?? [],
    ),
    ...(all.some(({ match }) => match.insecure) ? [trimSlash(ACME_PREFIX)] : []),
  ].map((value) => ({ type: "prefix", value }) as const);
  const changed = isAlike ? [...changedIn(olds, news), ...changedIn(news, olds)] : all;
  const pathsOf = sampler.among("path", [...all.map(({ match }) => match.path), ...special]);
  const paths = pathsOf(changed.map(({ match }) => match.path));
  if (!paths.isComplete) search.doubt(TOO_MANY);

  const changes = new MatchIndex(changed, sampler.automata);
  const [oldsAt, newsAt] = [byPath(olds, sampler.automata), byPath(news, sampler.automata)];
  let tries = 0;
  for (const path of paths.texts) {
    if (changes.atPath(path).next().done) continue;
    const [before, after] = [oldsAt(path), newsAt(path)];
    if (isSame(before, after)) continue;
    const rivals = rivalsAmong([...before, ...after], sampler);
    for (const pair of pairsOf(before, after)) {
      if (isAlike && pair[0].print === pair[1].print) continue;
      let left = MOST_TRIES.forPair;
      for (const question of questionsFor(search, place, path, pair, rivals)) {
        if (++tries > MOST_TRIES.forPlace) return search.doubt(TOO_MANY);
        const taken = search.probe(question).map((trace) => trace?.branches[0]?.rule);
        if (taken.every((rule, index) => rule === pair[index]?.rule || rule?.readAs)) break;
        if (--left > 0) continue;
        search.doubt(TOO_MANY);
        break;
      }
    }
  }
}

const KEYS = new WeakMap<HttpMatch, string>();

/** The last is for the requests that no rule takes. */
function choicesOf(side: Side, host: VirtualHost | undefined): Choice[] {
  const choices = new Map<string, Choice>();
  const whole = new Set<string>();
  // The guards against other spellings follow from the rules, and differ only where those do.
  for (const rule of host?.rules.filter(({ readAs }) => !readAs) ?? []) {
    const { upTo, ...match } = rule.match;
    const key = KEYS.get(rule.match) ?? JSON.stringify(match);
    KEYS.set(rule.match, key);
    if (!host || whole.has(key)) continue;
    if (!upTo) whole.add(key);
    const choice = choices.get(key) ?? { rule, match, key, rank: choices.size, print: "" };
    choice.print += side.printOf(host, rule);
    choices.set(key, choice);
  }
  return [...choices.values(), { match: { path: ANY_PATH }, key: "", rank: choices.size, print: "" }];
}

/** Those that the other side lacks, or has in another place. A request that meets none of either side's fares the same on both. */
function changedIn(ours: readonly Choice[], theirs: readonly Choice[]): Choice[] {
  const [ourPrints, theirPrints] = [ours, theirs].map((side) => new Set(side.map(({ print }) => print)));
  const common = theirs.filter(({ print }) => ourPrints?.has(print));
  let place = 0;
  return ours.filter(({ print }) => !theirPrints?.has(print) || common[place++]?.print !== print);
}

/** Gives those that a path meets, up to the first that asks for nothing more. */
function byPath(choices: readonly Choice[], automata: Automata): (path: string) => Choice[] {
  const index = new MatchIndex(choices, automata);
  return (path) => {
    const met: Choice[] = [];
    for (const choice of index.atPath(path)) {
      if (!pathMatches(choice.match.path, path)) continue;
      met.push(choice);
      if (matchesAll({ ...choice.match, path: ANY_PATH })) return met;
    }
    return [];
  };
}

/** Leaves out a pair if either's match is also on the other side, and there comes before its partner. */
function* pairsOf(before: readonly Choice[], after: readonly Choice[]): Generator<Both<Choice>> {
  const [oldRanks, newRanks] = [before, after].map((each) => new Map(each.map(({ key, rank }) => [key, rank])));
  const open = new Set(after);
  for (const a of before) {
    const last = newRanks?.get(a.key) ?? Infinity;
    for (const b of open) {
      if (b.rank > last) break;
      if ((oldRanks?.get(b.key) ?? Infinity) >= a.rank) yield [a, b];
      else open.delete(b);
    }
  }
}

/** For each part of a request that some of the choices ask about: what they ask, and samples of its values. */
type Rivals = ReadonlyMap<string, { readonly conditions: readonly Condition[]; readonly samplesOf: SamplesOf }>;

function rivalsAmong(choices: readonly Choice[], sampler: Sampler): Rivals {
  const byPart = groupBy(
    choices.flatMap(({ match }) => conditionsOf(match)),
    ({ part }) => part,
  );
  return new Map(
    Array.from(byPart, ([part, all]) => {
      const conditions = [...new Map(all.map((each) => [`${each.type} ${each.value}`, each])).values()];
      return [part, { conditions, samplesOf: sampler.among(shapeOf(part), conditions) }];
    }),
  );
}

function conditionsOf(match: HttpMatch): Condition[] {
  return [
    ...(match.grpc ? [GRPC] : []),
    ...headerConditions(match)
      .filter(({ name }) => name !== ":path")
      .map((each) => ({ ...each, part: each.name === ":authority" ? "host" : each.name })),
    ...(match.queryParams ?? []).map((each) => ({ ...each, part: `?${each.name}` })),
  ];
}

function shapeOf(part: string): Shape {
  return part === "host" ? "host" : part.startsWith("?") ? "query" : "header";
}

/** No rule asks for a header to be absent, so a request with no more than the pair asks for meets the fewest rivals. */
function* questionsFor(
  { doubt }: Search,
  place: Place,
  path: string,
  pair: Both<Choice>,
  rivals: Rivals,
): Generator<Question> {
  const wanted = pair.flatMap(({ match }) => conditionsOf(match));
  const parts = [...new Set([...wanted.map(({ part }) => part), ":method", "host"])];
  const origin = urlOf(place, place.server);
  const usualHost = origin.slice(`${place.scheme}://`.length);

  function optionsFor(part: string): string[][] {
    const own = wanted.filter((condition) => condition.part === part);
    const { conditions: all = [], samplesOf } = rivals.get(part) ?? {};
    // An exact value is its own sample, however many others there are.
    const isExact = own.length > 0 && own.every(({ type }) => type === "exact") && part !== ":method";
    const { texts, isComplete } =
      isExact || !samplesOf
        ? { texts: own.map(({ value }) => value), isComplete: true }
        : samplesOf(own.length > 0 ? own : "all");
    if (!isComplete) doubt(TOO_MANY);
    const meeting = (values: readonly string[], conditions = own): string[] =>
      [...new Set(values)].filter((value) => conditions.every((each) => pathMatches(each, value)));
    if (part === ":method") {
      const usual = wanted.includes(GRPC) ? "POST" : "GET";
      const unnamed = texts.includes(usual) ? METHODS.filter((each) => !texts.includes(each)).slice(0, 1) : [];
      return meeting([usual, ...unnamed, ...(own.length > 0 ? texts : [])]).map((each) => [each]);
    }
    if (part === "host") {
      const usual = all.length > 0 ? [usualHost, place.server, `${place.server}:${place.port}`] : [usualHost];
      const here = texts.filter((each) => place.has(each.toLowerCase().replace(/:\d+$/, "")));
      return meeting([...usual, ...here]).map((each) => [each]);
    }
    const single = meeting(texts).map((each) => [each]);
    if (part.startsWith("?") || own.length < 2) return single;
    // A header that is sent twice meets a match with either value.
    return [...single, ...combinations(own.map((each) => meeting(texts, [each])))];
  }

  for (const values of combinations(parts.map(optionsFor))) {
    const sent = parts.flatMap((part, index) => (values[index] ?? []).map((value) => ({ part, value })));
    const [method, host] = [":method", "host"].map((part) => values[parts.indexOf(part)]?.[0]);
    const query = sent.filter(({ part }) => part.startsWith("?")).map(({ part, value }) => `${part.slice(1)}=${value}`);
    const headers = sent
      .filter(({ part }) => !/^[?:]/.test(part) && (part !== "host" || host !== usualHost))
      .map(({ part, value }) => `${part}: ${value}`)
      // No Question can hold a line break, nor can a request.
      .filter((line) => /^.*$/.test(line));
    yield {
      url: `${origin}${path}${query.length > 0 ? `?${query.join("&")}` : ""}`,
      ...(method !== "GET" && { method }),
      ...(headers.length > 0 && { headers }),
    };
  }
}

function* combinations<T>([first, ...rest]: readonly (readonly T[])[]): Generator<T[]> {
  if (!first) return yield [];
  if (first.length > 0) for (const others of combinations(rest)) for (const each of first) yield [each, ...others];
}

/** A rule that no example can be made for would otherwise change unseen. */
function doubtPatterns({ sampler, doubt }: Search, ours: readonly Choice[], theirs: readonly Choice[]): void {
  const prints = new Set(theirs.map(({ print }) => print));
  for (const { rule, match } of ours.filter(({ print }) => !prints.has(print))) {
    const isUnmet = (shape: Shape, comparison: Comparison): boolean =>
      comparison.type === "regex" &&
      !sampler
        .among(shape, [comparison])([comparison])
        .texts.some((text) => pathMatches(comparison, text));
    if (rule && (isUnmet("path", match.path) || conditionsOf(match).some((each) => isUnmet(shapeOf(each.part), each))))
      doubt(
        `${describeOrigin(rule.origin)} differs, but no request was found that meets its match: ${describeMatch(match)}`,
      );
  }
}
