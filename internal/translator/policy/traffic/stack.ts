// Envoy uses only the most specific settings of a filter, so each rule's whole policy is worked out here.
import type { GatewayListener } from "../../../../api/gateway/types.ts";
import type { Backend } from "../../../ir/backend.ts";
import { MAX_CHECKS, takesCredentials } from "../../../ir/checkpoint.ts";
import type { GatewayWide, Shaping } from "../../../ir/shaping.ts";
import { Problem, unsupported } from "../../conditions.ts";
import { followedBy } from "../../http/header-modifier.ts";
import type { Guard } from "./checkpoints.ts";
import type { Layer, Layers } from "./layers.ts";
import type { PolicySettings } from "./policy.ts";

/** An incomplete policy is applied without its broken setting. The others close their targets. */
export type PolicyFault = "Invalid" | "Pending" | "Incomplete";

/** A policy's `httpsRedirect: { enabled: false }` that has no effect, since a wider policy asks for credentials. */
export interface KeptRedirect {
  readonly policy: string;
  readonly wider: string;
}

/** All that applies at one place: a Gateway, a listener, a route or a rule. */
export interface Stack {
  /** Widest first. */
  readonly policies: readonly { readonly key: string; readonly fault?: PolicyFault }[];
  readonly guards: readonly Guard[];
  /** Those that `skipInheritedAccess` took away. */
  readonly lifted?: readonly Guard[];
  /**
   * Headers that a client may not send: those that a broken `requestHeaders` was to replace, and the identity headers of
   * the checks on the route's other rules and listeners.
   */
  readonly reserved?: readonly string[];
  /** Set if the listener has ExternalAuth filters. They vouch for these headers. */
  readonly vouchedByListener?: readonly string[];
  readonly settings: PolicySettings;
  readonly keptRedirects?: readonly KeptRedirect[];
  /** Those that `settings` need. */
  readonly backends: readonly Backend[];
  /** Why no rule under it can be served. */
  readonly refusal?: Problem;
  /** The same, for HTTP and gRPC alone. */
  readonly httpRefusal?: Problem;
  readonly gatewayWide?: GatewayWide;
}

const TOO_MANY = unsupported(
  `A rule under more than ${MAX_CHECKS} TrafficPolicies with access rules or rate limits`,
  "Merge some of them.",
);

export const NOTHING: Stack = { policies: [], guards: [], settings: {}, backends: [] };

/** What the policies on a whole Gateway come to. */
export function gatewayStack(layer: Layer | undefined): Stack | undefined {
  const stack = stacked(undefined, layer);
  if (!stack) return undefined;
  return { ...stack, gatewayWide: { checks: stack.guards.map(({ check }) => check), ...shapingOf(stack.settings) } };
}

export function shapingOf({ maxRequestSize, compression, errorPages }: PolicySettings): Shaping {
  return { maxRequestBytes: maxRequestSize, compression, errorPages };
}

/** Access rules add up, and so do changes to headers. Of any other setting, the narrower policy's wins. */
export function stacked(above: Stack | undefined, layer: Layer | undefined): Stack | undefined {
  if (!layer) return above;
  const wider = above ?? NOTHING;
  const lifted = wider.guards.filter(({ exemptNamespaces }) => exemptNamespaces.includes(layer.skipsAs ?? ""));
  const kept = wider.guards.filter((guard) => !lifted.includes(guard));
  const secured = kept.find(({ check }) => check.httpsOnly)?.check.policy;
  const keptRedirect = secured && layer.redirectDisabledBy && { policy: layer.redirectDisabledBy, wider: secured };
  const { httpsRedirect = wider.settings.httpsRedirect } = keptRedirect ? wider.settings : layer.settings;
  const guards = [...new Map([...kept, ...layer.guards].map((guard) => [guard.check.name, guard])).values()].map(
    // A route that asks for credentials of its own may still do without a wider policy's redirect.
    (guard) => ((guard.ofRoute ? layer.settings.httpsRedirect : httpsRedirect) ? overHttps(guard) : guard),
  );
  const namespace = `${layer.policies[0]?.key.split("/")[0]}/`;
  const isTenant = !!wider.vouchedByListener || kept.some(({ check }) => !check.policy.startsWith(namespace));
  return {
    policies: [...wider.policies, ...layer.policies],
    guards: guards.slice(0, MAX_CHECKS),
    lifted: [...(wider.lifted ?? []), ...lifted],
    reserved: [...(wider.reserved ?? []), ...(layer.reserved ?? [])],
    vouchedByListener: wider.vouchedByListener,
    settings: {
      ...wider.settings,
      ...layer.settings,
      httpsRedirect,
      errorPages:
        layer.settings.errorPages?.map((page) => (isTenant ? { ...page, behindChecks: true } : page)) ??
        wider.settings.errorPages,
      timeouts: { ...wider.settings.timeouts, ...layer.settings.timeouts },
      requestHeaders: followedBy(wider.settings.requestHeaders, layer.settings.requestHeaders),
      responseHeaders: followedBy(wider.settings.responseHeaders, layer.settings.responseHeaders),
    },
    keptRedirects: keptRedirect ? [...(wider.keptRedirects ?? []), keptRedirect] : wider.keptRedirects,
    backends: [...wider.backends, ...layer.backends],
    refusal: wider.refusal ?? layer.refusal ?? (guards.length > MAX_CHECKS ? TOO_MANY : undefined),
    httpRefusal: wider.httpRefusal ?? layer.httpRefusal,
    gatewayWide: wider.gatewayWide,
  };
}

function overHttps(guard: Guard): Guard {
  return takesCredentials(guard.check.kinds) ? { ...guard, check: { ...guard.check, httpsOnly: true } } : guard;
}

export function listenerStack(
  above: Stack | undefined,
  layer: Layer | undefined,
  { filters }: GatewayListener,
): Stack | undefined {
  const stack = stacked(above, layer);
  if (!filters?.requests?.length) return stack;
  const headers = filters.requests.flatMap(({ externalAuth }) => externalAuth?.http?.allowedResponseHeaders ?? []);
  return { ...(stack ?? NOTHING), vouchedByListener: headers.map((name) => name.toLowerCase()) };
}

/** What applies to every rule of a route, under one of the stacks that it has `inherited` from its listeners. */
export function routeStack(
  above: Stack | undefined,
  inherited: readonly (Stack | undefined)[],
  layers: Layers | undefined,
): Stack | undefined {
  const stack = stacked(above, layers?.get(""));
  const ofRules = [...(layers ?? [])].flatMap(([rule, layer]) => (rule ? layer : []));
  const reserved = [...ofRules, ...inherited.filter((each) => each !== above)]
    .flatMap((each) => each?.guards ?? [])
    .flatMap(({ check }) => check.identityHeaders)
    // These two carry credentials as well.
    .filter((name) => name !== "authorization" && name !== "cookie");
  return reserved.length > 0 ? { ...(stack ?? NOTHING), reserved: [...(stack?.reserved ?? []), ...reserved] } : stack;
}

/** The identity headers that are set before a rule's own filters run. */
export function vouchedUnder(stack: Stack | undefined): string[] {
  return [...(stack?.vouchedByListener ?? []), ...(stack?.guards ?? []).flatMap(({ check }) => check.identityHeaders)];
}

/** What a proxy must have for HTTP under this stack. */
export function backendsUnder(stack: Stack | undefined): Backend[] {
  return stack ? [...stack.guards.flatMap(({ backends }) => backends), ...stack.backends] : [];
}
