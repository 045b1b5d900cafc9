// Generates RE2 patterns, for tests that compare Postern's judgement of them with a compiler's.
import type { Random } from "./awkward/random.ts";

const SCRAPS =
  String.raw`a b B é / - , : < > P i s 0 1 7 8 x . ^ $ | ( ) ( ) (?: (? (?i) (?) (?-) (?i-: (?-s: (?U) (?= (?<! (?P<n> (?<m> (?P=n)
  * + ? *? { } {0} {1} {2} {02} {2,} {,2} {3,2} {0,1} {40} {1000} {1001} {1,99999999999} [ ] [ ] [^ [: :] [:alpha:] [:^upper:] [:nope:]
  \ \\ \d \W \s \b \A \z \Z \C \E \Q \_ \- \] \0 \1 \18 \17 \377 \400 \x \x4 \x41 \x{ \x{ff} \x{100} \x{} \n \e \pL`.split(
    /\s+/,
  );

/** Pieces of syntax in any order. Most are not valid. */
export function scrambledPattern(random: Random): string {
  return random.some(7, () => random.pick(SCRAPS)).join("");
}

const ATOMS = String.raw`a a b b c A / / é . \d [0-9] [ab] [^/] \w \. [[:alpha:]] \Qab\E \x61 $ \b`.split(" ");
const REPEATS = "* + ? *? {2} {3} {2,} {1,4} {0,3} {20} {1,60} {300}".split(" ");

/** Mostly valid, with alternatives that often begin alike, and of any size. */
export function structuredPattern(random: Random, depth = 2): string {
  function piece(): string {
    const isGroup = depth > 0 && random.chance(0.3);
    const operand = isGroup
      ? `${random.pick(["(", "(?:", "(?:", "(?i:"])}${structuredPattern(random, depth - 1)})`
      : random.pick(ATOMS);
    return operand + (random.chance(0.25) ? random.pick(REPEATS) : "");
  }
  const start = random.chance(0.3) ? random.some(3, () => random.pick(ATOMS)).join("") : "";
  return random.some(4, () => start + random.some(3, piece).join("")).join("|");
}
