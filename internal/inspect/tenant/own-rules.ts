// Picks a tenant's own rules and filter chains out of the IR, and reduces the trace of a request to what the tenant may
// learn from it. Requests are always traced through the whole IR, so that the answer is true. If one reaches anything but
// a rule of the tenant's, the answer is the same whether another namespace's route takes it or none does.
import { isDeepStrictEqual } from "node:util";
import { onceEach } from "../../collection/once-each.ts";
import type { Target } from "../../ir/backend.ts";
import type { FilterChain, Listener } from "../../ir/gateway.ts";
import { type HttpMatch, type HttpRule, nameOf, type Origin, type VirtualHost } from "../../ir/http.ts";
import { keyIn } from "../../ir/keys.ts";
import { isRoute, keyOf, type RouteKindName } from "../../object/ref.ts";
import { matches } from "../explain/matching.ts";
import { tcpProxyOf } from "../explain/outcomes.ts";
import type { Trace } from "../explain/trace.ts";
import type { Subject } from "../overview/build.ts";
import { parseReceivedKey } from "../received-key.ts";
import type { Snapshot } from "../snapshot.ts";
import { MERGED_INGRESS } from "./merged-ingresses.ts";
import type { Scope } from "./scope.ts";

export class OwnRules {
  /** Returns a host with only the rules that the tenant may see. */
  readonly hostOf = onceEach((host: VirtualHost): VirtualHost => {
    // Where a rule keeps its requests from another namespace's, it has copies that are narrowed to that one's matches.
    const hasCopies = host.rules.some(({ yieldsTo }) => yieldsTo?.some(({ origin }) => this.scope.owns(origin)));
    const rules = host.rules.filter((rule) => this.#isVisible(rule) && (!hasCopies || this.#hasWrittenMatch(rule)));
    return { ...host, rules: rules.map(withoutRivals) };
  });

  constructor(
    private readonly subject: Subject,
    private readonly scope: Scope,
  ) {}

  /** Returns what the tenant may see of a trace through the whole IR. */
  visibleTrace(trace: Trace): Trace {
    const { scope } = this;
    const { listener, request, answer, branches } = trace;
    const chain = trace.chain && visibleChain(this.subject.ir, scope, listener, trace.chain);
    const host = trace.host && scope.seesListener(trace.host.origin) ? this.hostOf(trace.host) : undefined;
    const visible = { listener, request, chain, host, answer };

    if (listener.udpBackend) {
      const backend = this.subject.ir.backends.get(keyIn(listener.gateway, listener.udpBackend));
      if (backend && this.#ownsTarget(backend.target)) return trace;
    } else if (chain && chain.type !== "http") return trace;
    else if (host?.rules.some(({ origin }) => isRoute(origin)) && branches.every(({ rule }) => this.#isVisible(rule))) {
      if (!answer)
        return {
          ...visible,
          branches: branches.map(({ rule, share }) => ({ share, rule: ruleIn(host, rule, trace) })),
        };
      if (answer.status !== 404) return { ...visible, branches: [] };
    }
    return { ...visible, branches: [], answer: { status: "withheld", reason: this.#whyWithheld(trace) } };
  }

  #whyWithheld({ branches }: Trace): string {
    const { scope } = this;
    const own = branches.map(({ rule }) => rule.origin).find((origin) => isRoute(origin) && scope.owns(origin));
    if (!own) return `No route of namespace ${scope.namespace} takes this request.`;
    return this.#isMerged(own) ? MERGED_INGRESS : "The access rules of another namespace apply to this request.";
  }

  /** Whether the rule is the tenant's or a listener's own, and has no part that another tenant wrote. */
  #isVisible({ origin, readAs, policies = [], checks = [] }: HttpRule): boolean {
    const { scope } = this;
    if ((isRoute(origin) && !scope.owns(origin)) || (readAs && !scope.owns(readAs))) return false;
    if (this.#isMerged(origin)) return false;
    return [...policies, ...checks.map(({ policy }) => policy)].every(
      (key) =>
        scope.reliesOn(parseReceivedKey(key).namespace) ||
        this.subject.table.trafficPolicies.get(key)?.metadata.source?.kind === "ProxyConfig",
    );
  }

  #isMerged(origin: Origin): boolean {
    const route = origin.kind === "Ingress" ? this.subject.table.ingressRoutes.get(keyOf(origin)) : undefined;
    return !!route && this.scope.isMerged(route.metadata);
  }

  #hasWrittenMatch({ origin, match }: HttpRule): boolean {
    if (!isRoute(origin)) return true;
    const conditions = ({ path, method, headers = [], queryParams = [], also = [] }: HttpMatch): unknown[] => [
      path,
      method,
      headers,
      queryParams,
      also,
    ];
    const translated = this.subject.routes[origin.kind as RouteKindName].get(keyOf(origin))?.rules ?? [];
    return translated.some((rule) => "match" in rule && isDeepStrictEqual(conditions(rule.match), conditions(match)));
  }

  /** A UDP port does not say which route it serves, so it counts as the tenant's if its backend is. */
  #ownsTarget(target: Target | undefined): boolean {
    if (target?.type === "pool")
      return target.members.every((member) => !member.target || this.#ownsTarget(member.target));
    return !!target && this.scope.owns(target.ref);
  }
}

const withoutRivals = onceEach((rule: HttpRule): HttpRule => (rule.yieldsTo ? { ...rule, yieldsTo: undefined } : rule));

/** Returns the rule that took a request. A copy that the tenant's host lacks gets the match of its original. */
function ruleIn(host: VirtualHost, taken: HttpRule, { request }: Trace): HttpRule {
  const rule = withoutRivals(taken);
  if (host.rules.includes(rule)) return rule;
  const originals = host.rules.filter(({ origin }) => nameOf(origin) === nameOf(rule.origin));
  const { match = { path: { type: "exact", value: request.path } } as const, ranksAs } =
    originals.find((original) => matches(original.match, request)) ?? originals[0] ?? {};
  return { ...rule, match: { ...match, insecure: rule.match.insecure }, ranksAs };
}

/** Returns a filter chain as the tenant may see it, or undefined if it is another tenant's. */
function visibleChain(
  ir: Snapshot["ir"],
  scope: Scope,
  listener: Listener,
  chain: FilterChain,
): FilterChain | undefined {
  if (!scope.seesListener(chain.origin)) {
    // All the HTTP listeners of a port share one chain, which names any one of them.
    const origin = chain.type === "http" && !chain.serverName && scope.listenerOn(listener.gateway, listener.port);
    return origin ? { ...chain, origin } : undefined;
  }
  // A TCP chain is one route's, and has that route's hostname.
  const route = chain.type === "tcp" ? tcpProxyOf({ ir }, { listener, chain })?.origin : undefined;
  return !route || !isRoute(route) || scope.owns(route) ? chain : undefined;
}

/** Returns a port with only the filter chains that the tenant may see. */
export function visibleListener(ir: Snapshot["ir"], scope: Scope, listener: Listener): Listener {
  function visible(chains: readonly FilterChain[]): FilterChain[] {
    return chains
      .flatMap((chain) => visibleChain(ir, scope, listener, chain) ?? [])
      .map((chain) => withoutOthersSecrets(scope, chain));
  }
  const { chains, hostnameChains } = listener;
  return { ...listener, chains: visible(chains), hostnameChains: hostnameChains && visible(hostnameChains) };
}

export function withoutOthersSecrets(scope: Scope, chain: FilterChain): FilterChain {
  const { tls } = chain;
  if (!tls) return chain;
  const certificates = tls.certificates.map((certificate) =>
    scope.reliesOn(parseReceivedKey(certificate.secret).namespace)
      ? certificate
      : { ...certificate, secret: "(another namespace's)" },
  );
  return { ...chain, tls: { ...tls, certificates } };
}
