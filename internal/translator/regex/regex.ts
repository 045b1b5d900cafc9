// Validates, measures and runs the RE2 regular expressions ("patterns") that users write in routes and policies.
// Validating and measuring need only the syntax (regex-syntax.ts). A pattern is compiled only when a text has to be
// matched against it, because compiling can be very costly. Both results are cached.
import { RE2JS } from "re2js";
import { BoundedCache } from "../../collection/bounded-cache.ts";
import { asBytes } from "./pattern-text.ts";
import { measurePattern, type PatternFault, type PatternMeasures } from "./regex-syntax.ts";

/** The most RE2 instructions that a user's pattern may have. */
const MAX_SIZE = 1000;
/**
 * The most instructions that it may have in Envoy, whose RE2 gives up at about 700,000. A pattern within `MAX_SIZE`
 * reaches this only by repeating alternatives that are all alike.
 */
const MAX_ENVOY_SIZE = 300_000;

const MIB = 1024 * 1024;
// Both caches are keyed by the pattern's text. Each function estimates the bytes of one entry.
const MEASURED = new BoundedCache<PatternMeasures | PatternFault>(16 * MIB, (pattern) => 150 + 2 * pattern.length);
const COMPILED = new BoundedCache<RE2JS>(
  64 * MIB,
  (pattern, compiled) => 2000 + 20 * pattern.length + 400 * compiled.programSize(),
);

/**
 * Returns why a pattern must not be sent to Envoy, as a clause for a message, or undefined if the pattern is fine.
 * One pattern that Envoy cannot compile makes it reject the whole route configuration.
 */
export function regexFault(pattern: string): string | undefined {
  if (pattern === "") return "it is empty";
  const measures = MEASURED.get(pattern, measurePattern);
  if ("fault" in measures) return measures.fault;
  const { size, envoySize } = measures;
  if (size > MAX_SIZE) return `it compiles to ${size} instructions, and the limit is ${MAX_SIZE}`;
  if (envoySize > MAX_ENVOY_SIZE)
    return `its classes and alternatives come to ${envoySize} instructions in Envoy, and the limit is ${MAX_ENVOY_SIZE}`;
  return undefined;
}

/** Returns the figures that a pattern's cost is estimated from. All are 0 if the pattern's syntax is wrong. */
export function patternMeasures(pattern: string): PatternMeasures {
  const measures = MEASURED.get(pattern, measurePattern);
  return "fault" in measures ? { size: 0, envoySize: 0, groups: 0, optionalSquares: 0, foldedBytes: 0 } : measures;
}

/** Returns the number of RE2 instructions that a pattern compiles to. */
export function patternSize(pattern: string): number {
  return patternMeasures(pattern).size;
}

/** Returns the number of a pattern's capturing groups. */
export function groupCount(pattern: string): number {
  return patternMeasures(pattern).groups;
}

/** Compiles a pattern whose syntax is valid. The result matches bytes, so pass texts through `asBytes` first. */
export function compiledPattern(pattern: string): RE2JS {
  return COMPILED.get(pattern, () => RE2JS.compile(asBytes(pattern)));
}

/**
 * Returns a function that matches a text against a valid pattern. As in Envoy, the pattern must match the whole text.
 * The function returns the text followed by each capturing group, or undefined if there is no match.
 */
export function matcherOf(pattern: string): (text: string) => string[] | undefined {
  return (text) => {
    const compiled = compiledPattern(pattern);
    const matcher = compiled.matcher(asBytes(text));
    if (!matcher.matches()) return undefined;
    return Array.from({ length: compiled.groupCount() + 1 }, (_, index) => matcher.group(index) ?? "");
  };
}
