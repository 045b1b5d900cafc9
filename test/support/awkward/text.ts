// Awkward strings, in families. A schema's pattern picks out those that it admits.
import { matches } from "../../../internal/provider/files/admission/formats.ts";
import { Random } from "./random.ts";

export type Family = (random: Random) => string;

const words = (list: string): string[] => list.trim().split(/\s+/);
const joined =
  (parts: readonly string[], most: number, separator = ""): Family =>
  (random) =>
    random.some(most, () => random.pick(parts)).join(separator);

const TOKENS = words(`a A 0 x-a X-A x_a % %% %s 100% ' * . $1 | ~ # ! & + ^ \` __proto__ constructor toString host Host
  content-length transfer-encoding connection upgrade te cookie set-cookie location grpc-timeout x-envoy-original-path`);

const WILD = [
  ...TOKENS,
  ...words(
    String.raw`" \ \\ \n \1 / // ? : ; , = { } [ ] ( ) < @ .. :path :authority :status null é ß İ 日本 😀 %REQ(x)% %REQ(
    %START_TIME% %NO_SUCH% %DYNAMIC_METADATA(["a","b"])% %UPSTREAM_METADATA( %PER_REQUEST_STATE(a)% {{a}}`,
  ),
  "",
  " ",
  "\t",
  "\n",
  "\r\n",
  "\0",
  "\x01",
  "\x1b",
  "\x7f",
  "\x80",
  "\xff",
  "\u2028",
  "\ufeff",
  "\ud800",
  "\udfff",
];

const PATTERN_PARTS = words(
  String.raw`a / . .* .+ ? * + | ^ $ ( ) (a) (|a) (?i) (?s) (?U) (?-i) (?i:é) (?P<n>a) (?<n>a) (?P<1>a) (?=a) (?<=a) (?<!a)
  [a-z] [^/] [^\x00-\xff] []a] [a-] [\d-z] [[:alpha:]] [[:^word:]] [é-ÿ] {0} {2} {2,} {,2} {01} {30} {999} {1001} { \Q \E \Qa.\E
  \d \W \b \B \A \z \Z \C \pL \1 \8 \0 \12 \377 \x00 \xff \x{ff} \x{100} \_ \- \/ \é \e \\ \ é 😀 % ${"\0"}`,
);

const PATH_PARTS = words(
  "a A / / /a . .. %20 %25 %00 %0a %2e %2E%2e %2F %3F %5C %7E %ff $1 & ' ( ) * + , ; = : @ ~ __proto__",
);
const LABELS = [...words("a b 0 1 255 a-b xn--a constructor localhost svc test"), "a".repeat(63), "b".repeat(64)];
const DURATIONS = words("0s 0ms 1ms 999ms 1s 5s 00001m 1h 99999h 99999ms");

/** All are loopback, unspecified or reserved for documentation. */
export const IPV4 = words("192.0.2.1 192.0.2.10 192.0.2.255 198.51.100.1");
export const IPV6 = words("2001:db8::1 2001:db8::10 2001:db8:: 2001:db8:0:1:1:1:1:1");
export const ADDRESSES = [...IPV4, ...IPV6, ...words("127.0.0.1 0.0.0.0 :: ::1 ::ffff:192.0.2.1 2001:DB8:0::1")];

export const token = joined(TOKENS, 2);
export const pattern = joined(PATTERN_PARTS, 4);
export const path: Family = (random) => `/${joined(PATH_PARTS, 4)(random)}`;
const hostname = joined(LABELS, 3, ".");
/** For whatever a proxy would connect to. */
export const unresolvable: Family = (random) => `${hostname(random)}.invalid`;
const wild = joined(WILD, 3);
const wildcard: Family = (random) => `*.${hostname(random)}`;

const FAMILIES: readonly Family[] = [
  wild,
  wild,
  token,
  pattern,
  path,
  hostname,
  wildcard,
  joined(DURATIONS, 4),
  (random) => random.pick(ADDRESSES),
  (random) => `${hostname(random)}/${token(random)}`,
  (random) =>
    `${random.pick(["http", "https"])}://${random.pick([hostname, wildcard, () => "*"])(random)}${random.pick(["", ":0", ":80", ":99999"])}`,
  (random) => `spiffe://${wild(random)}`,
];

export interface Limits {
  readonly pattern?: string;
  readonly minLength?: number;
  readonly maxLength?: number;
}

/** For a string with no limit: longer than any header that Envoy takes. */
const VERY_LONG = 70_000;

/** Now and then it is repeated up to the limit. As in the API server, that counts code points. */
export function draw(random: Random, family: Family, { minLength = 0, maxLength = VERY_LONG }: Limits): string {
  const text = family(random).padEnd(minLength, "a");
  const times = text && random.chance(0.03) ? Math.ceil(maxLength / [...text].length) : 1;
  return [...text.repeat(times)].slice(0, maxLength).join("");
}

const pools = new Map<string, string[]>();

/** Undefined if no family has anything that fits. */
export function text(random: Random, limits: Limits): string | undefined {
  const { pattern: demand, minLength, maxLength } = limits;
  if (!demand) return draw(random, random.pick(FAMILIES), limits);
  const key = `${demand} ${minLength} ${maxLength}`;
  if (!pools.has(key)) {
    const own = new Random(key);
    const candidates = Array.from({ length: 1500 }, () =>
      draw(own, own.pick(FAMILIES), { minLength, maxLength: maxLength ?? 100 }),
    );
    pools.set(
      key,
      candidates.filter((each) => matches(each, demand)),
    );
  }
  const pool = pools.get(key)!;
  return pool.length > 0 ? random.pick(pool) : undefined;
}
