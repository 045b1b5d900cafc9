// Which rule takes a request, from the Gateway API's comments and, where they leave a choice, docs/behaviour.md.
// It is a second opinion on the translator, so it shares no code with it, and tries every rule for every request.

export interface Listener {
  readonly name: string;
  readonly protocol: "HTTP" | "HTTPS" | "TLS";
  readonly port: number;
  readonly hostname?: string;
  readonly passthrough?: boolean;
  readonly from: "Same" | "All";
  readonly kinds?: readonly Route["kind"][];
}

type Comparison = "Exact" | "RegularExpression";

export interface ValueMatch {
  readonly type: Comparison;
  readonly name: string;
  readonly value: string;
}

export interface Match {
  readonly path?: { readonly type: Comparison | "PathPrefix"; readonly value: string };
  readonly method?: string;
  readonly call?: { readonly type: Comparison; readonly service?: string; readonly method?: string };
  readonly headers?: readonly ValueMatch[];
  readonly queryParams?: readonly ValueMatch[];
}

export interface Rule {
  readonly id: string;
  readonly matches: readonly Match[];
  readonly fault?: "unknown filter" | "missing backend";
}

export interface Route {
  readonly kind: "HTTPRoute" | "GRPCRoute" | "TLSRoute";
  readonly namespace: string;
  readonly name: string;
  readonly year: number;
  readonly parents: readonly { readonly sectionName?: string; readonly port?: number }[];
  readonly hostnames: readonly string[];
  readonly rules: readonly Rule[];
}

/** One Gateway in the namespace "default", and its routes. */
export interface Scenario {
  readonly listeners: readonly Listener[];
  readonly routes: readonly Route[];
}

export interface Request {
  readonly port: number;
  /** Undefined without TLS, and empty for TLS without SNI. */
  readonly sni?: string;
  readonly http2: boolean;
  readonly method: string;
  readonly host: string;
  /** The path and query. */
  readonly target: string;
  /** By lower-case name, a value for each time that it is sent. */
  readonly headers: Readonly<Record<string, readonly string[]>>;
}

export interface Decision {
  /** A rule's id, a status, or "closed". */
  readonly answer: string | number;
  /** Why. If several rules match, the criterion that set the first apart from the second. */
  readonly reason: string;
}

/** Criteria in order of precedence. The lower value wins. */
type Rank = readonly (readonly [criterion: string, value: number | string])[];

const difference = (a: Rank, b: Rank) => a.findIndex(([, value], index) => value !== b[index]![1]);

function ranked<T extends { rank: Rank }>(candidates: T[]): T[] {
  return candidates.toSorted((a, b) => {
    const index = difference(a.rank, b.rank);
    return index < 0 ? 0 : a.rank[index]![1] < b.rank[index]![1] ? -1 : 1;
  });
}

/** The empty pattern covers every name. */
const covers = (pattern: string, name: string) =>
  pattern === "" || (pattern.startsWith("*") ? name.endsWith(pattern.slice(1)) : name === pattern);

const hostnameRank = (pattern: string): Rank => [
  ["exact hostname", pattern.startsWith("*") ? 0 : -pattern.length],
  ["longer hostname", -pattern.length],
];

function mostSpecific<T>(items: readonly T[], pattern: (item: T) => string, name: string): T | undefined {
  const covering = items.filter((item) => covers(pattern(item), name));
  return ranked(covering.map((item) => ({ item, rank: hostnameRank(pattern(item)) })))[0]?.item;
}

/** Listeners that cannot be told apart are not served, but keep their hostname. */
export const distinct = (listeners: readonly Listener[]) =>
  listeners.filter((a) => !listeners.some((b) => a !== b && a.port === b.port && a.hostname === b.hostname));

export function listenerFor(listeners: readonly Listener[], port: number, name: string): Listener | undefined {
  const onPort = listeners.filter((each) => each.port === port);
  return mostSpecific(onPort, (each) => each.hostname ?? "", name.toLowerCase());
}

/** Hostnames are left out: a name that both the listener and the route cover shows that they intersect. */
export const attaches = (route: Route, listener: Listener) =>
  (route.kind === "TLSRoute") === (listener.protocol === "TLS") &&
  (listener.kinds?.includes(route.kind) ?? true) &&
  (listener.from === "All" || route.namespace === "default") &&
  route.parents.some(
    ({ sectionName = listener.name, port = listener.port }) => sectionName === listener.name && port === listener.port,
  );

/** For the part of RE2 that JavaScript shares, and a leading (?i). */
function compile(pattern: string): RegExp | undefined {
  try {
    return new RegExp(`^(?:${pattern.replace(/^\(\?i\)/, "")})$`, pattern.startsWith("(?i)") ? "i" : "");
  } catch {
    return undefined;
  }
}

const holds = (type: Comparison, wanted: string, actual: string | undefined) =>
  actual !== undefined && (type === "Exact" ? actual === wanted : (compile(wanted)?.test(actual) ?? false));

const headersOf = ({ headers = [] }: Match) =>
  headers.filter((each) => each === headers.find(({ name }) => name.toLowerCase() === each.name.toLowerCase()));

function hasBadPattern(match: Match): boolean {
  const { path, call, queryParams = [] } = match;
  const callParts = [call?.service, call?.method].map((value = "") => ({ type: call?.type, value }));
  return [path, ...callParts, ...headersOf(match), ...queryParams].some(
    (each) => each?.type === "RegularExpression" && !compile(each.value),
  );
}

const decodeUnreserved = (path: string) =>
  path.replace(/%([0-9a-f]{2})/gi, (escape, hex: string) => {
    const character = String.fromCharCode(Number.parseInt(hex, 16));
    return /[\w.~-]/.test(character) ? character : escape;
  });

const normalise = (path: string) => new URL(`http://host${decodeUnreserved(path)}`).pathname;

const segments = (path: string) => path.replace(/\/$/, "").split("/");

const isGrpcWeb = ({ headers }: Request) => headers["content-type"]?.[0] === "application/grpc-web";

export const isGrpc = ({ headers }: Request) => /^application\/grpc($|\+)/.test(headers["content-type"]?.[0] ?? "");

function matches(match: Match, request: Request): boolean {
  const [, rawPath = "", query = ""] = /^([^?]*)\??(.*)$/.exec(request.target)!;
  const path = normalise(rawPath);
  const [, service, method] = path.split("/");
  // Any one line of a repeated header may match, but only the first of a repeated query parameter.
  const header = (name: string) =>
    name === "host" ? [request.host] : name.includes("_") ? [] : (request.headers[name] ?? []);
  const parameter = (name: string) =>
    query
      .split("&")
      .find((pair) => pair.split("=")[0] === name)
      ?.slice(name.length + 1);

  const { path: { type, value } = { type: "PathPrefix", value: "/" }, call } = match;
  return (
    (type === "PathPrefix"
      ? segments(decodeUnreserved(value)).every((segment, index) => segment === path.split("/")[index])
      : holds(type, type === "Exact" ? decodeUnreserved(value) : value, path)) &&
    (match.method ?? request.method) === request.method &&
    (!call?.service || holds(call.type, call.service, service)) &&
    (!call?.method || holds(call.type, call.method, method)) &&
    headersOf(match).every((each) =>
      header(each.name.toLowerCase()).some((sent) => holds(each.type, each.value, sent)),
    ) &&
    (match.queryParams ?? []).every((each) => holds(each.type, each.value, parameter(each.name)))
  );
}

function matchRank(kind: Route["kind"], match: Match): Rank {
  if (kind === "GRPCRoute") {
    return [
      ["longer gRPC service", -(match.call?.service?.length ?? 0)],
      ["longer gRPC method", -(match.call?.method?.length ?? 0)],
      ["more gRPC headers", -headersOf(match).length],
    ];
  }
  const { type, value } = match.path ?? { type: "PathPrefix", value: "/" };
  return [
    ["exact path", type === "Exact" ? 0 : 1],
    ["longer pattern", type === "RegularExpression" ? -value.length : 0],
    ["longer prefix", type === "PathPrefix" ? -segments(decodeUnreserved(value)).join("/").length : 0],
    ["method", match.method ? 0 : 1],
    ["more headers", -headersOf(match).length],
    ["more query parameters", -(match.queryParams?.length ?? 0)],
  ];
}

function candidates(route: Route, name: string, request: Request) {
  const hostname = mostSpecific(route.hostnames.length > 0 ? route.hostnames : [""], (each) => each, name);
  if (hostname === undefined || (route.kind === "GRPCRoute" && !isGrpc(request) && !isGrpcWeb(request))) return [];
  return route.rules.flatMap((rule, index) =>
    (rule.matches.length > 0 ? rule.matches : [{}])
      .filter((match) => matches(match, request) && !hasBadPattern(match))
      .map((match) => {
        const rank: Rank = [
          ...hostnameRank(hostname),
          ["HTTPRoute keeps gRPC-Web", route.kind === "GRPCRoute" && isGrpcWeb(request) ? 1 : 0],
          ["GRPCRoute first", route.kind === "GRPCRoute" ? 0 : 1],
          ...matchRank(route.kind, match),
          ["older route", route.year],
          ["route's name", `${route.namespace}/${route.name}`],
          ["earlier rule", index],
        ];
        return { route, rule, rank };
      }),
  );
}

export function decide(scenario: Scenario, request: Request): Decision {
  const { port, sni } = request;
  const { listeners } = scenario;
  const served = distinct(listeners);
  const host = request.host.toLowerCase().replace(/:\d+$/, "");

  const listener = listenerFor(listeners, port, sni ?? host);
  if (!listener) return sni === undefined ? { answer: 404, reason: "no listener" } : closed("no listener for the SNI");
  if (!served.includes(listener)) return closed("listeners conflict");
  if (listener.protocol === "HTTPS") {
    const alike = listeners.filter((each) => each.protocol === "HTTPS" || !served.includes(each));
    if (!listenerFor(alike, port, host)) return { answer: 404, reason: "no listener for the Host" };
    if (listenerFor(listeners, port, host) !== listener) return { answer: 421, reason: "misdirected" };
  }

  const isStream = listener.protocol === "TLS";
  const attached = scenario.routes.filter((route) => attaches(route, listener));
  const [first, ...rest] = ranked(
    attached.flatMap((route) => candidates(route, isStream ? sni!.toLowerCase() : host, request)),
  );
  if (!first) return isStream ? closed("no TLSRoute") : { answer: 404, reason: "no rule" };

  const { route, rule, rank } = first;
  const fault = rule.matches.some(hasBadPattern) ? "bad pattern" : rule.fault;
  if (fault && isStream) return closed(`TLSRoute: ${fault}`);
  if (fault)
    return route.kind === "GRPCRoute" ? { answer: 503, reason: "unavailable" } : { answer: 500, reason: fault };

  const second = rest.find((each) => each.rule !== rule);
  const criterion = second ? rank[difference(rank, second.rank)]![0] : "only match";
  return { answer: rule.id, reason: isStream ? `TLSRoute: ${criterion}` : criterion };
}

const closed = (reason: string): Decision => ({ answer: "closed", reason });
