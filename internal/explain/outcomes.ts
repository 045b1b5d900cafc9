// Where a request ends up, once a rule has it and its checks are passed.
import type { Backend, Target } from "../ir/backend.ts";
import { keyIn } from "../ir/gateway.ts";
import type { HttpRule, Origin, Respond, Share } from "../ir/http.ts";
import type { TcpProxy } from "../ir/stream.ts";
import { NOWHERE } from "../translator/endpoints.ts";
import { matches } from "./matching.ts";
import type { Answer } from "./reception.ts";
import { forwarded, type Forwarded, locationOf } from "./rewriting.ts";
import type { Trace } from "./trace.ts";
import { complaintsAbout, type World } from "./world.ts";
import type { Request } from "./request.ts";

export interface Outcome extends Partial<Answer> {
  /** Of the requests like this one. */
  readonly percent: number;
  /** Of a redirect. */
  readonly location?: string;
  /** With a `status` too if it cannot take the request. */
  readonly backend?: Destination;
  readonly forwarded?: Forwarded;
}

export interface Destination {
  /** As in "Service default/web, port 80". */
  readonly name: string;
  readonly weight: number;
  readonly tls: boolean;
  /** Those that get traffic. For an external backend, its name. */
  readonly endpoints: readonly string[];
}

export function outcomesOf(world: World, trace: Trace): Outcome[] {
  const { listener, chain, answer, branches } = trace;
  if (answer) return [{ percent: 100, ...answer }];
  if (chain?.type === "http")
    return branches.flatMap(({ rule, share }) =>
      ofRule(world, trace, rule).map((each) => ({ ...each, percent: rounded(each.percent * share) })),
    );
  const shares = chain ? (tcpProxyOf(world, trace)?.shares ?? []) : [{ backend: listener.udpBackend, weight: 1 }];
  const outcomes = ofShares(world, trace, shares, tcpProxyOf(world, trace)?.origin, "closed");
  return outcomes.map((each) => ({
    ...each,
    percent: rounded(each.percent),
    ...(each.status && { status: "closed" }),
  }));
}

export function tcpProxyOf(
  { ir }: World,
  { listener, chain }: Pick<Trace, "listener" | "chain">,
): TcpProxy | undefined {
  return chain && ir.tcpProxies.get(keyIn(listener.gateway, chain.name));
}

function ofRule(world: World, trace: Trace, rule: HttpRule): Outcome[] {
  const { request, listener } = trace;
  const { action, origin, match } = rule;
  if (action.type === "redirect") {
    const reason = match.insecure ? "A TrafficPolicy redirects this host to HTTPS." : "The rule redirects.";
    return [{ percent: 100, status: action.status, reason, location: locationOf(rule, action, request) }];
  }
  if (action.type === "respond")
    return [
      {
        percent: 100,
        status: action.status,
        reason: action.why ? WHY[action.why] : faultOf(world, origin, listener.gateway),
      },
    ];
  if (action.type === "disown") return [];
  if (answersPreflight(rule, request))
    return [{ percent: 100, status: 200, reason: "The proxy answers a CORS preflight itself." }];
  return ofShares(world, trace, action.shares, origin, match.grpc ? 503 : 500).map((each) =>
    each.status ? each : { ...each, forwarded: forwarded(rule, action, request) },
  );
}

export function answersPreflight({ cors, action }: HttpRule, request: Request): boolean {
  return (
    !!cors && action.type === "forward" && matches({ path: { type: "prefix", value: "" }, preflight: true }, request)
  );
}

const WHY: Readonly<Record<NonNullable<Respond["why"]>, string>> = {
  fixed: "A TrafficPolicy gives a fixed response.",
  "ambiguous-path":
    "A backend could read the request as one for a protected rule, whose checks it would not have passed. Send it without escapes, dot segments or a change of case.",
  login: "The path is part of a TrafficPolicy's login.",
  "lost-guard":
    "Another route of this namespace kept requests out, and its Gateway has no room for it. Its status says more.",
  "not-copied":
    "This route keeps requests out, and its namespace has no room to copy it into this hostname. Its status says more.",
  unguardable:
    "This rule's namespace has no room for the rules that would keep a stricter rule's requests from it. Its route's status says more.",
};

function faultOf(world: World, origin: Origin | undefined, gateway: string): string {
  if (!origin?.kind.endsWith("Route")) return "No route is attached for this.";
  return complaintsAbout(world, origin, gateway).join(" ") || "The rule has no backend with a weight above 0.";
}

function ofShares(
  world: World,
  { listener: { gateway } }: Trace,
  shares: readonly Share[],
  origin: Origin | undefined,
  ifInvalid: Answer["status"],
): Outcome[] {
  const total = shares.reduce((sum, { weight }) => sum + weight, 0);
  if (total === 0) return [{ percent: 100, status: ifInvalid, reason: faultOf(world, origin, gateway) }];
  return shares.map(({ backend: name = "", weight }) => {
    const percent = (100 * weight) / total;
    const found = world.ir.backends.get(keyIn(gateway, name));
    if (!found) return { percent, status: ifInvalid, reason: faultOf(world, origin, gateway) };
    const backend = {
      name: describeTarget(found.target),
      weight,
      tls: !!found.tls,
      endpoints: endpointsOf(world, found),
    };
    if (found.tls === "refused") {
      const reason =
        "Its BackendTLSPolicy, or the Gateway's client certificate, cannot be used. Their status says why.";
      return { percent, backend, status: 503, reason };
    }
    return backend.endpoints.length > 0
      ? { percent, backend }
      : { percent, backend, status: 503, reason: "It has no ready endpoints." };
  });
}

export function nameOfBackend({ ir }: World, gateway: string, name: string): string {
  const backend = ir.backends.get(keyIn(gateway, name));
  return backend ? describeTarget(backend.target) : name;
}

export function describeTarget(target: Target): string {
  if (target.type !== "pool") return "port" in target ? `${target.object}, port ${target.port}` : target.object;
  const members = target.members.map(
    (member) => `${member.target ? describeTarget(member.target) : "an invalid backend"} (weight ${member.weight})`,
  );
  return members.join(" or ") || "no backend";
}

function endpointsOf({ ir }: World, { name, target }: Backend): string[] {
  const all =
    target.type === "dns"
      ? [{ address: target.hostname, port: target.port }]
      : (ir.endpoints.get(name)?.addresses ?? []);
  return all
    .filter(({ address, port }) => address !== NOWHERE.address || port !== NOWHERE.port)
    .map(({ address, port }) => `${address.includes(":") ? `[${address}]` : address}:${port}`);
}

function rounded(percent: number): number {
  return Number(percent.toFixed(4));
}
