// Awkward values for ingress-nginx's annotations and for the keys of its ConfigMap. Each one's own parser sorts the candidates
// into those that it reads and those that are malformed, so a new entry in the table needs nothing here.
import type { Annotation } from "../../../internal/translator/ingress/annotations/definition.ts";
import { CONFIG_KEYS } from "../../../internal/translator/ingress/config-map.ts";
import { ANNOTATIONS } from "../../../internal/translator/ingress/annotations/table.ts";
import { NAMES } from "./hints.ts";
import { Random } from "./random.ts";
import { ADDRESSES, type Family, path, pattern, text, token, unresolvable } from "./text.ts";

export const ANNOTATION_TABLE: Readonly<Record<string, Annotation>> = ANNOTATIONS;

/** Every key of the ConfigMap, with those that are the defaults of annotations. */
export const CONFIG_TABLE: Readonly<Record<string, Annotation>> = {
  ...Object.fromEntries(
    Object.values(ANNOTATION_TABLE).flatMap((each) => (each.configKey ? [[each.configKey, each]] : [])),
  ),
  ...CONFIG_KEYS,
};

/** A ConfigMap of headers, which each namespace has. */
export const HEADER_MAP = "headers";

const words = (list: string): string[] => list.trim().split(/\s+/);

const VARIABLES = words(`$host $http_host $request_uri $uri $args $scheme $remote_addr $req_id $server_port $namespace
  $location_path $service_port $escaped_request_uri $proxy_add_x_forwarded_for $http_x_a $http_ $http_x_postern_a
  \${host} $cookie_a $arg_a $is_args $no_such $1 $9 $ \${ $$`);
const PUNCTUATION = words(String.raw`" ' \ \\ \" % %% %REQ(x)% { } {{ {Host} {Header:a} ]] ]=] -- ; # ? & = , é`);
const NUMBERS = words(
  "0 1 2 007 100 101 301 304 308 403 404 429 503 599 65536 86401 100000 999999999 4294967296 -1 1.5",
);
const SIZES = words("1k 8M 4g 999999999999g 999999999999 1t");
const WORDS =
  words(`true false T on off any all basic digest auth-file auth-map optional optional_no_ca GET POST HEAD None Lax
  HTTP HTTPS GRPC GRPCS AUTO_HTTP FCGI cookie balanced persistent sticky legacy ewma round_robin 1.0 1.1 default * null`);
const LIST_ITEMS = [
  words("error timeout http_503 http_404 non_idempotent off"),
  words("400 404 500 503 599"),
  words("TLSv1 TLSv1.1 TLSv1.2 TLSv1.3"),
  words("text/html text/css a.b/c+d"),
  words("https://a.invalid https://*.a.invalid http://a.invalid:99999 * null a://b"),
  words("X-A x-a a 0 - Host Cookie Authorization Content-Length Connection X-Forwarded-For X-Envoy-A X-Postern-A"),
  ADDRESSES.flatMap((address) => ["", "/0", "/032", "/128"].map((length) => address + length)),
];

const withVariables: Family = (random) =>
  random.some(3, () => random.pick([random.pick(VARIABLES), random.pick(PUNCTUATION), token(random), "a"])).join("");
const pathAndMore: Family = (random) => random.pick(["/", path(random)]) + random.pick(["", withVariables(random)]);
const list: Family = (random) => {
  const items = random.pick(LIST_ITEMS);
  return random.some(random.chance(0.05) ? 2000 : 3, () => random.pick(items)).join(random.pick([",", " ", " ,\n"]));
};

/** Each leads to a Service of the scene, or to a name that cannot be resolved. */
const url: Family = (random) => {
  const host = random.pick([unresolvable(random), `${NAMES[0]}.default.svc`, `${NAMES[0]}.default.svc`, "$host"]);
  const origin = `${random.pick(["http", "http", "https", "$scheme"])}://${host}${random.pick(["", "", "", ":0", ":99999"])}`;
  return origin + random.pick(["", "$request_uri", pathAndMore(random), `?${withVariables(random)}`]);
};

function directive(random: Random): string {
  const name = random.pick([random.pick(LIST_ITEMS[5]!), `X-${random.below(100)}`]);
  const value = JSON.stringify(withVariables(random));
  const answer = `return ${random.pick(words("200 204 301 304 308 444 599"))} ${random.pick(["", value, url(random)])};`;
  return random.pick([
    `${random.pick(words("proxy_set_header add_header"))} ${name} ${value};`,
    `add_header ${name} ${value} always;`,
    `more_${random.pick(["set", "clear"])}_${random.pick(["", "input_"])}headers "${name}: ${value.slice(1)};`,
    `proxy_hide_header ${name};`,
    `rewrite ^(.*)$ ${url(random)}$1 permanent;`,
    `location ${random.pick([`~* ${JSON.stringify(pattern(random))}`, "/a", "= /"])} { ${random.pick([answer, "deny all;"])} }`,
    answer,
  ]);
}

const snippet: Family = (random) => random.some(random.chance(0.05) ? 100 : 2, () => directive(random)).join("\n");
const anything: Family = (random) => text(random, { maxLength: 5000 })!;

const FAMILIES: readonly Family[] = [
  (random) => random.pick([...NUMBERS, ...SIZES]),
  (random) => random.pick(WORDS),
  (random) => `${random.pick([path(random), "a.invalid"])} ${pathAndMore(random)}`,
  withVariables,
  pathAndMore,
  pattern,
  list,
  url,
  anything,
];

/** For the values that must name something, or that few candidates would make use of. */
const OWN_FAMILIES: readonly (readonly [RegExp, Family])[] = [
  [/auth-url$|^mirror-target$/, url],
  [/-snippet$/, snippet],
  [/-secret$|^default-backend$/, (random) => random.pick([...NAMES, ...NAMES, "missing", `0/${NAMES[0]}`])],
  [/(proxy-set|custom|add)-headers$/, (random) => random.pick([HEADER_MAP, `default/${HEADER_MAP}`])],
  [/^server-alias$/, (random) => random.some(20, () => random.pick(["", "*."]) + unresolvable(random)).join()],
  [/^(cors-allow-origin|hide-headers)$/, list],
  [/^limit-(allow|white)list$/, (random) => random.some(3, () => random.pick(LIST_ITEMS.at(-1)!)).join()],
  [/^upstream-hash-by$/, withVariables],
  [/^annotations-risk-level$/, (random) => random.pick(["Low", "High", "Critical"])],
];

const pools = new Map<string, { valid: string[]; malformed: string[] }>();

function poolsOf(name: string, { parser }: Annotation) {
  if (!pools.has(name)) {
    const random = new Random(name);
    const own = OWN_FAMILIES.find(([names]) => names.test(name))?.[1];
    const drawn = (family?: Family) => Array.from({ length: 300 }, () => (family ?? random.pick(FAMILIES))(random));
    const isValid = (value: string) => !!value.trim() && parser.parse(value.trim()) !== undefined;
    const general = [...WORDS, ...NUMBERS, ...drawn()];
    pools.set(name, {
      valid: [...new Set(own ? drawn(own) : general)].filter(isValid),
      // A parser of any text leaves what is malformed to a later step.
      malformed: general.filter((value) => !isValid(value) || !/^\s*(https?|\$scheme):/.test(value)),
    });
  }
  return pools.get(name)!;
}

/** Undefined if the parser reads none of the candidates. */
export function validValue(random: Random, name: string, entry: Annotation): string | undefined {
  const { valid } = poolsOf(name, entry);
  return valid.length > 0 ? random.pick(valid) : undefined;
}

/** Usually one that the parser reads, since a malformed one seldom gets as far as Envoy. */
export function awkwardValue(random: Random, name: string, entry: Annotation): string {
  return random.chance(0.85) ? validValue(random, name, entry)! : random.pick(poolsOf(name, entry).malformed);
}

export function awkwardHeaders(random: Random): Record<string, string> {
  const entry = () => [random.pick([...LIST_ITEMS[5]!, `X-${random.below(100)}`]), withVariables(random)];
  return Object.fromEntries(random.some(random.chance(0.1) ? 200 : 2, entry));
}
