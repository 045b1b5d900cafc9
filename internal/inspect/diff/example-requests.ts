// Makes the example requests of `postern diff`. Given a path and two matches, an old and a new one, it fills in the method,
// host, headers and query so that a request meets both. Where other rules ask about the same parts of a request, it tries
// one value for each way in which their conditions can come out, so that some example gets past them.
import { uniq } from "es-toolkit";
import { groupBy } from "../../collection/group-by.ts";
import { headerConditions } from "../../ir/header-conditions.ts";
import type { HttpMatch } from "../../ir/http.ts";
import { pathMatches } from "../explain/matching.ts";
import type { Question } from "../explain/request.ts";
import { type EntryPoint, urlOf } from "./entry-points.ts";
import type { Sampler, Samples, SamplesOf, Shape, TextMatch } from "./samples.ts";

/** What a match asks of one part of a request. `part` is a header's name, ":method", or "?" and a query parameter's name. */
type Condition = TextMatch & { readonly part: string };

/** For each part of a request that some matches ask about, a way to sample values that tell their conditions apart. */
export type SamplesByPart = ReadonlyMap<string, SamplesOf>;

const GRPC: Condition = { part: "content-type", type: "regex", value: String.raw`application/grpc(\+.*)?` };
const METHODS = ["GET", "POST", "PUT", "DELETE", "PATCH", "HEAD", "OPTIONS", "PROPFIND"];

/** Lists all that a match asks for, apart from its path. */
export function conditionsOf(match: HttpMatch): Condition[] {
  return [
    ...(match.grpc ? [GRPC] : []),
    ...headerConditions(match)
      .filter(({ name }) => name !== ":path")
      .map((header) => ({ ...header, part: header.name === ":authority" ? "host" : header.name })),
    ...(match.queryParams ?? []).map((parameter) => ({ ...parameter, part: `?${parameter.name}` })),
  ];
}

/** Says which texts can be sent in a part of a request. */
export function shapeOf(part: string): Shape {
  if (part === "host") return "host";
  return part.startsWith("?") ? "query" : "header";
}

/**
 * Prepares a sampler of values for each header, query parameter or method that the matches ask about. `matches` are all
 * that compete for the requests to one path.
 */
export function samplesByPart(matches: readonly HttpMatch[], sampler: Sampler): SamplesByPart {
  const byPart = groupBy(matches.flatMap(conditionsOf), ({ part }) => part);
  return new Map(Array.from(byPart, ([part, conditions]) => [part, sampler.among(shapeOf(part), conditions)]));
}

export interface ExampleOptions {
  readonly entryPoint: EntryPoint;
  readonly path: string;
  /** The matches that every example must meet. */
  readonly matches: readonly HttpMatch[];
  readonly samples: SamplesByPart;
  /** Called if there are more kinds of value than could be tried. */
  readonly onIncomplete: () => void;
}

/**
 * Yields requests that meet all of `matches`, the plainest first. None has a header that the matches do not ask for. No
 * rule can require a header to be absent, so fewer headers can only mean fewer competing rules.
 */
export function* exampleRequests({
  entryPoint,
  path,
  matches,
  samples,
  onIncomplete,
}: ExampleOptions): Generator<Question> {
  const wanted = matches.flatMap(conditionsOf);
  const parts = uniq([...wanted.map(({ part }) => part), ":method", "host"]);
  const origin = urlOf(entryPoint, entryPoint.server);
  const usualHost = origin.slice(`${entryPoint.scheme}://`.length);

  /** Returns the ways to send one part. Each is a list of values, since a header can be sent more than once. */
  function optionsFor(part: string): string[][] {
    const conditions = wanted.filter((condition) => condition.part === part);
    const { texts, isComplete } = sampleValues(part, conditions, samples.get(part));
    if (!isComplete) onIncomplete();
    const sentOnce = (values: readonly string[]): string[][] => meeting(values, conditions).map((value) => [value]);

    if (part === ":method") {
      const usual = wanted.includes(GRPC) ? "POST" : "GET";
      // If some rule asks for the usual method, one that no rule asks for is tried too.
      const unnamed = texts.includes(usual) ? METHODS.filter((method) => !texts.includes(method)).slice(0, 1) : [];
      return sentOnce([usual, ...unnamed, ...(conditions.length > 0 ? texts : [])]);
    }
    if (part === "host") {
      const { server, port } = entryPoint;
      const usual = samples.has(part) ? [usualHost, server, `${server}:${port}`] : [usualHost];
      const leadingHere = texts.filter((host) => entryPoint.has(host.toLowerCase().replace(/:\d+$/, "")));
      return sentOnce([...usual, ...leadingHere]);
    }
    if (shapeOf(part) === "query" || conditions.length < 2) return sentOnce(texts);
    // A header that is sent twice meets a match with either value.
    return [...sentOnce(texts), ...combinations(conditions.map((condition) => meeting(texts, [condition])))];
  }

  for (const values of combinations(parts.map(optionsFor))) {
    const method = values[parts.indexOf(":method")]?.[0];
    const query: string[] = [];
    const headers: string[] = [];
    for (const [index, part] of parts.entries()) {
      for (const value of values[index] ?? []) {
        const isImplied = part.startsWith(":") || (part === "host" && value === usualHost);
        // No request can hold a line break, and neither can a Question.
        const isOneLine = /^.*$/.test(part + value);
        if (shapeOf(part) === "query") query.push(`${part.slice(1)}=${value}`);
        else if (!isImplied && isOneLine) headers.push(`${part}: ${value}`);
      }
    }
    yield {
      url: `${origin}${path}${query.length > 0 ? `?${query.join("&")}` : ""}`,
      ...(method !== "GET" && { method }),
      ...(headers.length > 0 && { headers }),
    };
  }
}

/** Returns the values to try for one part of a request. */
function sampleValues(part: string, conditions: readonly Condition[], samplesOf: SamplesOf | undefined): Samples {
  // An exact value is its own sample, however many others there are.
  const isExact = conditions.length > 0 && conditions.every(({ type }) => type === "exact") && part !== ":method";
  if (isExact || !samplesOf) return { texts: conditions.map(({ value }) => value), isComplete: true };
  return samplesOf(conditions.length > 0 ? conditions : "all");
}

/** Keeps the values that meet every condition, each once. */
function meeting(values: readonly string[], conditions: readonly Condition[]): string[] {
  return uniq(values).filter((value) => conditions.every((condition) => pathMatches(condition, value)));
}

/** Yields every way to pick one item from each list. */
function* combinations<T>([first, ...rest]: readonly (readonly T[])[]): Generator<T[]> {
  if (!first) yield [];
  if (!first?.length) return;
  for (const others of combinations(rest)) for (const item of first) yield [item, ...others];
}
