// Users' RE2 patterns. They are judged from their syntax, and compiled only to match a text.
import { RE2JS } from "re2js";
import { BoundedCache } from "./bounded-cache.ts";
import { asBytes, measurePattern, type PatternFault, type PatternMeasures } from "./regex-syntax.ts";

const MAX_SIZE = 1000;
/** RE2 gives up at about 700,000. A pattern within `MAX_SIZE` gets here only by repeating alternatives that are all alike. */
const MAX_ENVOY_SIZE = 300_000;

const MIB = 1024 * 1024;
const MEASURED = new BoundedCache<PatternMeasures | PatternFault>(16 * MIB, (pattern) => 150 + 2 * pattern.length);
const COMPILED = new BoundedCache<RE2JS>(
  64 * MIB,
  (pattern, compiled) => 2000 + 20 * pattern.length + 400 * compiled.programSize(),
);

/** Why Envoy could not compile the pattern, if it could not. One such pattern makes it reject every route. */
export function regexFault(pattern: string): string | undefined {
  if (pattern === "") return "it is empty";
  const measures = MEASURED.get(pattern, measurePattern);
  if ("fault" in measures) return measures.fault;
  const { size, envoySize } = measures;
  if (size > MAX_SIZE) return `it compiles to ${size} instructions, and the limit is ${MAX_SIZE}`;
  return envoySize > MAX_ENVOY_SIZE
    ? `its classes and alternatives come to ${envoySize} instructions in Envoy, and the limit is ${MAX_ENVOY_SIZE}`
    : undefined;
}

/** All are 0 if its syntax is wrong. */
export function patternMeasures(pattern: string): PatternMeasures {
  const measures = MEASURED.get(pattern, measurePattern);
  return "fault" in measures ? { size: 0, envoySize: 0, groups: 0, optionalSquares: 0, foldedBytes: 0 } : measures;
}

/** In RE2 instructions. */
export function patternSize(pattern: string): number {
  return patternMeasures(pattern).size;
}

export function groupCount(pattern: string): number {
  return patternMeasures(pattern).groups;
}

/** The syntax must be valid. Matches bytes, as `asBytes` gives them. */
export function compiledPattern(pattern: string): RE2JS {
  return COMPILED.get(pattern, () => RE2JS.compile(asBytes(pattern)));
}

/** The syntax must be valid. If it matches the whole text, as Envoy has it, the result gives the text and then each group. */
export function matcherOf(pattern: string): (text: string) => string[] | undefined {
  return (text) => {
    const compiled = compiledPattern(pattern);
    const matcher = compiled.matcher(asBytes(text));
    if (!matcher.matches()) return undefined;
    return Array.from({ length: compiled.groupCount() + 1 }, (_, index) => matcher.group(index) ?? "");
  };
}
