// Parsers for the values of ingress-nginx's annotations. Each returns undefined for a value that it cannot read, and says
// in `expected` what it can.
import { isIP } from "node:net";

export interface Parser<T> {
  /** What a valid value is, as in "Give a whole number." */
  readonly expected: string;
  parse(text: string): T | undefined;
}

function parser<T>(expected: string, parse: (text: string) => T | undefined): Parser<T> {
  return { expected, parse };
}

export const anyText = parser("any text", (text) => text);

/** The spellings are those of Go's strconv.ParseBool. */
export const boolean = parser("true or false", (text) => {
  if (/^(1|t|T|true|True|TRUE)$/.test(text)) return true;
  return /^(0|f|F|false|False|FALSE)$/.test(text) ? false : undefined;
});

export const count = parser("a whole number, with no unit", (text) =>
  /^\d{1,9}$/.test(text) ? Number(text) : undefined,
);

const UNIT_BYTES: Readonly<Record<string, number>> = { k: 2 ** 10, m: 2 ** 20, g: 2 ** 30 };

/** A number of bytes. */
export const size = parser("a size such as 8m", (text) => {
  const [, digits, unit = ""] = /^(\d{1,12})([kmg]?)$/.exec(text.toLowerCase()) ?? [];
  return digits ? Number(digits) * (UNIT_BYTES[unit] ?? 1) : undefined;
});

export function matching(expected: string, pattern: RegExp): Parser<string> {
  return parser(expected, (text) => (pattern.test(text) ? text : undefined));
}

/** One of several words, in any case. */
export function oneOf<const Word extends string>(...words: readonly Word[]): Parser<Word> {
  return parser(`one of ${words.join(", ")}`, (text) =>
    words.find((word) => word.toLowerCase() === text.toLowerCase()),
  );
}

/** A list with commas or spaces between its items. */
export function listOf<T>(item: Parser<T>, separator = /[,\s]/): Parser<T[]> {
  return parser(`a list, in which each item is ${item.expected}`, (text) => {
    const items = text
      .split(separator)
      .map((each) => each.trim())
      .filter(Boolean)
      .map((each) => item.parse(each));
    return items.length > 0 && items.every((each) => each !== undefined) ? items : undefined;
  });
}

export const addressRanges = listOf(
  parser("an address or a range such as 10.0.0.0/8, with commas between them", (text) => {
    const [, address = "", length = "0"] = /^([\da-fA-F.:]+)(?:\/(\d{1,3}))?$/.exec(text) ?? [];
    const family = isIP(address);
    return family && Number(length) <= (family === 4 ? 32 : 128) ? text : undefined;
  }),
  // ingress-nginx closes a path whose ranges have only a space between them.
  /,/,
);

export function statusBetween(least: number, most: number): Parser<number> {
  return parser(`a status from ${least} to ${most}`, (text) => {
    const status = count.parse(text) ?? 0;
    return status >= least && status <= most ? status : undefined;
  });
}

export const headerName = matching("a header's name, of letters, digits and hyphens", /^[A-Za-z0-9-]{1,256}$/);
export const cookieName = matching("a cookie's name", /^[\w.-]{1,128}$/);
export const objectName = matching("a name, or NAMESPACE/NAME", /^([a-z0-9-]{1,63}\/)?[a-z0-9][a-z0-9.-]{0,252}$/);
export const url = matching("an http or https URL", /^(https?|\$scheme):\/\/[!-~]+$/);
export const oneLine = matching("one line of ASCII text", /^[ -~]+$/);

/** A name in lower case, such as the Gateway API takes for a hostname. */
const HOSTNAME = /^(?=.{1,253}$)(\*\.)?[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$/;

export const hostname = parser("a hostname", (text) =>
  HOSTNAME.test(text.toLowerCase()) && !isIP(text) ? text.toLowerCase() : undefined,
);
