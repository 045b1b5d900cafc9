// Seeded Gateways, routes and requests. Everything is drawn from a few short lists, so that rules overlap and tie, and
// each request is made to fit one match and then, often, changed a little.
import {
  attaches,
  type Listener,
  listenerFor,
  type Match,
  type Request,
  type Route,
  type Rule,
  type Scenario,
  type ValueMatch,
} from "./reference.ts";

export const NAMESPACES = ["default", "a", "a-b"];
/** Each needs a backend of its own to be told apart. */
const TLS_ROUTES = 16;
const HTTP_ROUTES = 70;
/** The first half is for HTTP, and the rest for HTTPS and TLS. */
export const PORTS = 6;

const HOSTNAMES = ["*.test", "*.a.test", "*.b.a.test", "a.test", "b.a.test", "c.b.a.test", "ba.test", "a.example"];
const HOSTS = [...HOSTNAMES.map((each) => each.replace("*", "x")), "y.x.a.test", "test", "xa.test", "other.example"];
const NAMES = ["r", "r-1", "r.1", "r1", "r10", "r2", "ra", "r-b", "s", "0"];
const METHODS = ["GET", "POST", "HEAD", "OPTIONS", "DELETE"];
const PATHS = ["/", "/a", "/a/", "/ab", "/A", "/a/b", "/a/b/", "/a/b/c", "/a.b", "/~a", "/%7Ea", "/p.S"];
const PATH_ENDS = ["/", "/b", "b", "/x/y", ";x", "%2Fb", "/..", "/.", "//b", "/x/../b", "/x/%2e%2E", "//../b"];
const HEADER_NAMES = ["x-a", "X-A", "x-b", "X-B", "version", "x_a"];
const PARAMETER_NAMES = ["q", "Q", "qq", "r", "a+b", "a%20b"];
const VALUES = ["1", "2", "12", "a", "A", "1,2", "a.b", "a%20b", "a+b", "%31", "a=b"];
const SERVICES = ["p.S", "p.Svc", "pxS", "a"];
const CALLS = ["Get", "GetAll", "get", "b"];

// Each pattern, with values that it matches or nearly matches.
type Patterns = Readonly<Record<string, readonly string[]>>;
const PATH_PATTERNS: Patterns = {
  "/a.*": ["/a", "/ab/c"],
  "/a/.": ["/a/b", "/a/bc"],
  "/a/[^/]+": ["/a/b", "/a/b/c"],
  "/a|/ab": ["/a", "/ab", "/abc"],
  "^/a/b$": ["/a/b"],
  "(?i)/a/B": ["/A/b"],
  a: ["/a"],
};
const VALUE_PATTERNS: Patterns = {
  "[0-9]+": ["1", "12", "1a"],
  ".*": ["", "a"],
  "1|a": ["1", "a", "12"],
  "1,.": ["1,2"],
};
const SERVICE_PATTERNS: Patterns = {
  "p.S": ["p.S", "pxS"],
  "p\\..*": ["p.S", "p.Svc"],
  "a|p\\.S": ["a", "p.S"],
  "^p\\.Svc$": ["p.Svc"],
  "(?i)P\\.s": ["p.S"],
};
const CALL_PATTERNS: Patterns = { "Get.*": ["Get", "GetAll"], "b|Get": ["b", "Get"], "^Get$": ["Get"], ".+": ["b"] };
const BAD_PATTERNS = ["*a", "a[", "(a"];

/** The same seed gives the same scenario and requests, whatever the ports are. */
export function generate(seed: number, ports: readonly number[]): { scenario: Scenario; nextRequest(): Request } {
  const random = dice(seed);
  const listeners = ports.flatMap((port, index) => drawListeners(random, port, index));
  const scenario = { listeners, routes: drawRoutes(random, listeners) };
  return { scenario, nextRequest: () => drawRequest(random, scenario) };
}

export function dice(seed: number) {
  let state = seed;
  function next(): number {
    state = (state + 0x9e3779b9) | 0;
    let bits = Math.imul(state ^ (state >>> 16), 0x85ebca6b);
    bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
    return ((bits ^ (bits >>> 16)) >>> 0) / 2 ** 32;
  }
  const pick = <T>(items: readonly T[]): T => items[Math.floor(next() * items.length)]!;
  return {
    pick,
    chance: (probability: number) => next() < probability,
    /** As many different items as one of `counts` says. */
    some<T>(items: readonly T[], counts: readonly number[]): T[] {
      const left = [...items];
      const length = Math.min(pick(counts), left.length);
      return Array.from({ length }, () => left.splice(Math.floor(next() * left.length), 1)[0]!);
    },
  };
}

type Dice = ReturnType<typeof dice>;

function drawListeners({ pick, chance, some }: Dice, port: number, portIndex: number): Listener[] {
  const hostnames = some([undefined, ...HOSTNAMES], [1, 2, 3, 4, 5]);
  const protocols = ([["HTTPS"], ["TLS"], ["HTTPS", "TLS"]] as const)[portIndex - PORTS / 2] ?? (["HTTP"] as const);
  // The API server admits two listeners with one hostname only if their protocols differ.
  const conflict = protocols.length > 1 && hostnames.length > 1 && chance(0.3);
  return [
    ...hostnames.map((hostname, index) => ({ hostname, protocol: conflict && index === 0 ? "TLS" : pick(protocols) })),
    ...(conflict ? [{ hostname: hostnames[0], protocol: "HTTPS" } as const] : []),
  ].map(({ hostname, protocol }, index) => ({
    name: `l${portIndex}-${index}`,
    port,
    protocol,
    hostname,
    passthrough: protocol === "TLS" && chance(0.5),
    from: chance(0.85) ? "All" : "Same",
    kinds: protocol !== "TLS" && chance(0.1) ? [pick(["HTTPRoute", "GRPCRoute"] as const)] : undefined,
  }));
}

function drawRoutes(random: Dice, listeners: readonly Listener[]): Route[] {
  const { pick, chance, some } = random;
  const routes = new Map<string, Route>();
  const drawn: Record<string, Match[]> = { HTTPRoute: [{}], GRPCRoute: [{}] };

  /** Often an earlier match with one part changed, so that the two differ in a single criterion. */
  function match(kind: Route["kind"]): Match {
    const fresh = kind === "GRPCRoute" ? drawGrpcMatch(random) : drawHttpMatch(random);
    const part = pick(Object.keys(fresh) as (keyof Match)[]);
    const result = chance(0.5) ? fresh : { ...pick(drawn[kind]!.slice(-12)), [part]: fresh[part] };
    drawn[kind]!.push(result);
    return result;
  }

  for (let index = 0; index < TLS_ROUTES + HTTP_ROUTES; index++) {
    const kind = index < TLS_ROUTES ? "TLSRoute" : chance(0.3) ? "GRPCRoute" : "HTTPRoute";
    const [namespace, name] = [pick(NAMESPACES), pick(NAMES) + pick(["", "", "x", "-x"])];
    const rules: Rule[] =
      kind === "TLSRoute"
        ? [{ id: `tls-${index}`, matches: [], fault: chance(0.1) ? "missing backend" : undefined }]
        : Array.from({ length: pick([1, 2, 3, 4]) }, (_, rule) => ({
            id: `${kind}/${namespace}/${name}/${rule}`,
            matches: Array.from({ length: chance(0.04) ? 0 : pick([1, 1, 2, 3]) }, () => match(kind)),
            fault: chance(0.08) ? pick(["unknown filter", "missing backend"] as const) : undefined,
          }));
    const suitable = listeners.filter(({ protocol }) => (protocol === "TLS") === (kind === "TLSRoute") || chance(0.1));
    const parents = pick([
      [{}],
      [{ port: pick(suitable).port }],
      some(suitable, [1, 2, 3]).map((each) => ({ sectionName: each.name })),
      [{ sectionName: pick(suitable).name, port: pick(suitable).port }],
    ]);
    const hostnames = some(HOSTNAMES, kind === "TLSRoute" ? [1, 2, 3] : [0, 1, 1, 2, 3]);
    const year = pick([2020, 2021]);
    routes.set(`${kind}/${namespace}/${name}`, { kind, namespace, name, year, parents, hostnames, rules });
  }
  return [...routes.values()];
}

const drawPattern = ({ pick, chance }: Dice, patterns: Patterns) =>
  pick(chance(0.06) ? BAD_PATTERNS : Object.keys(patterns));

function drawValues(random: Dice, names: readonly string[]): ValueMatch[] {
  return random.some(names, [0, 0, 0, 1, 1, 2, 3]).map((name) => ({
    name,
    ...(random.chance(0.25)
      ? { type: "RegularExpression", value: drawPattern(random, VALUE_PATTERNS) }
      : { type: "Exact", value: random.pick(VALUES) }),
  }));
}

function drawHttpMatch(random: Dice): Match {
  const { pick, chance } = random;
  const type = pick(["PathPrefix", "PathPrefix", "PathPrefix", "Exact", "RegularExpression"] as const);
  const host: ValueMatch[] = chance(0.03) ? [{ name: "Host", type: "Exact", value: pick(HOSTS) }] : [];
  return {
    path: { type, value: type === "RegularExpression" ? drawPattern(random, PATH_PATTERNS) : pick(PATHS) },
    method: chance(0.3) ? pick(METHODS) : undefined,
    headers: [...drawValues(random, HEADER_NAMES), ...host],
    queryParams: drawValues(random, PARAMETER_NAMES),
  };
}

function drawGrpcMatch(random: Dice): Match {
  const { pick, chance } = random;
  const type = chance(0.3) ? "RegularExpression" : "Exact";
  const service = type === "Exact" ? pick(SERVICES) : drawPattern(random, SERVICE_PATTERNS);
  const method = type === "Exact" ? pick(CALLS) : drawPattern(random, CALL_PATTERNS);
  return {
    call: pick([{ type, service, method }, { type, service }, { type, method }, undefined] as const),
    headers: drawValues(random, HEADER_NAMES),
  };
}

function drawRequest({ pick, chance, some }: Dice, { listeners, routes }: Scenario): Request {
  const listener = pick(listeners);
  const attached = routes.filter((each) => attaches(each, listener));
  const fits = (pattern = "*", name: string) => name.endsWith(pattern.replace("*", ""));
  const hostsOf = ({ hostnames }: Route) =>
    HOSTS.filter((name) => fits(listener.hostname, name) && (!hostnames[0] || hostnames.some((h) => fits(h, name))));
  const reachable = attached.filter((each) => hostsOf(each).length > 0);
  const route = pick(reachable.length > 0 && chance(0.9) ? reachable : routes);
  const match = pick(pick(route.rules).matches) ?? {};

  const name = (chance(0.92) && pick(hostsOf(route))) || pick(HOSTS);
  const anyCase = (text: string) => (chance(0.1) ? text.toUpperCase() : text);
  const sni = listener.protocol === "HTTP" ? undefined : chance(0.85) ? anyCase(name) : pick(["", ...HOSTS]);
  const isStream = listenerFor(listeners, listener.port, sni ?? name)?.protocol === "TLS";
  const grpc = !isStream && chance(route.kind === "GRPCRoute" ? 0.9 : 0.1);

  const example = (type: string | undefined, value: string | undefined, patterns: Patterns, any: string[]) =>
    value === undefined || chance(0.08)
      ? pick(any)
      : type === "RegularExpression"
        ? pick(patterns[value] ?? any)
        : value;
  function pairs(wanted: readonly ValueMatch[] = [], names: readonly string[]): [string, string][] {
    const fitting = wanted
      .filter(() => chance(0.95))
      .map(({ type, name: key, value }): [string, string] => [key, example(type, value, VALUE_PATTERNS, VALUES)]);
    const others = some(names, [0, 0, 1, 2]).map((key): [string, string] => [key, pick(VALUES)]);
    return chance(0.8) ? [...fitting, ...others] : [...others, ...fitting];
  }

  const { call, path } = match;
  const callPath = `/${example(call?.type, call?.service, SERVICE_PATTERNS, SERVICES)}/${example(call?.type, call?.method, CALL_PATTERNS, CALLS)}`;
  const plainPath =
    (chance(0.05) ? pick(["/", "/.", "/x/.."]) : "") +
    example(path?.type, path?.value, PATH_PATTERNS, PATHS) +
    (chance(0.3) ? pick(PATH_ENDS) : "");
  const query = pairs(match.queryParams, PARAMETER_NAMES).map(([key, value]) => (value ? `${key}=${value}` : key));

  const headers: Record<string, string[]> = {};
  for (const [key, value] of pairs(match.headers, HEADER_NAMES)) {
    if (key !== "Host") (headers[key.toLowerCase()] ??= []).push(...(chance(0.5) ? value.split(",") : [value]));
  }
  if (grpc) headers["content-type"] = [pick(["application/grpc", "application/grpc+proto"])];
  else if (route.kind === "GRPCRoute") headers["content-type"] = [pick(["application/grpc-web", "application/json"])];

  return {
    port: listener.port,
    sni,
    http2: grpc || (!isStream && chance(0.3)),
    method: grpc ? "POST" : (chance(0.9) && match.method) || pick(METHODS),
    host: anyCase(name) + (chance(0.15) ? pick([":80", ":8443"]) : ""),
    target: (grpc || route.kind === "GRPCRoute" ? callPath : plainPath) + (query[0] ? `?${query.join("&")}` : ""),
    headers,
  };
}
