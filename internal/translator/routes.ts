// The path that every route kind takes: parents, hostnames, backends and status. A kind brings only its rules.
import type { Collection } from "../collection/collection.ts";
import { derive, type Read } from "../collection/derive.ts";
import type { Index } from "../collection/index.ts";
import type { Backend } from "../ir/backend.ts";
import { keyIn } from "../ir/gateway.ts";
import { ruleNames } from "../ir/http.ts";
import { GATEWAY_GROUP, keyOf, type ObjectMeta, type Resource, titleOf } from "../table/resources.ts";
import { attach, type ParentRef } from "./attachment.ts";
import type { BackendInputs } from "./backends.ts";
import { tooManyVariants } from "./budget/variants.ts";
import { Problem } from "./conditions.ts";
import { type DefaultGateway, parentRefsOf } from "./default-gateways.ts";
import { ANY_HOST, isWildcard } from "./hostnames.ts";
import type { TrustedHeader } from "./http/identity-headers.ts";
import type { Parent, ParentListener, Place } from "./listeners.ts";
import type { Layers } from "./policy/traffic/layers.ts";
import { type KeptRedirect, routeStack, stacked } from "./policy/traffic/stack.ts";
import { parentStatus, type RouteStatus } from "./route-status.ts";
import { isValid, type RouteKind, type TranslatedRule, translateRule } from "./rules.ts";

export interface RouteSpec<SpecRule> {
  readonly parentRefs?: readonly ParentRef[];
  readonly useDefaultGateways?: string;
  readonly hostnames?: readonly string[];
  readonly rules?: readonly (SpecRule & { readonly name?: string })[];
}

/** A route's rules under one listener's policies. */
export interface Served<Rule> {
  readonly rules: readonly Rule[];
  readonly backends: readonly Backend[];
}

export interface RefusedOn<Rule> {
  readonly listener: ParentListener;
  /** They answer 500 for its matches. Empty if there was no room for these either. */
  readonly rules: readonly Rule[];
  /** False if some requests that it would have kept out meet none of those rules. */
  readonly keepsMatches?: boolean;
  /** Whether it would have kept some requests out. */
  readonly isProtected: boolean;
}

/** A route with at least one parent of ours. */
export interface Route<Rule> extends Served<Rule> {
  readonly kind: string;
  readonly metadata: ObjectMeta;
  readonly hostnames: readonly string[];
  readonly listeners: readonly ParentListener[];
  /** The listeners on which its namespace's budget had no room for it. */
  readonly refusedOn?: readonly RefusedOn<Rule>[];
  /** It has a wildcard or no hostname, and some TrafficPolicy of its namespace is for a route, this one or not. */
  readonly besideRoutePolicies?: boolean;
  /** By Gateway and listener, if its listeners differ in their policies. */
  readonly variants?: ReadonlyMap<string, Served<Rule>>;
  /** False when every rule was refused. Such a route still holds its matches, but is not counted as attached. */
  readonly valid: boolean;
  readonly status: RouteStatus;
  /** For the status of the policies concerned. */
  readonly keptRedirects?: readonly KeptRedirect[];
  readonly trustedHeaders?: readonly TrustedHeader[];
  /** For each of the status's parents, the Gateway that it attached the route to. */
  readonly gateways: readonly (string | undefined)[];
}

export function servedOn<Rule>(route: Route<Rule>, { gateway, id }: Place): Served<Rule> {
  return route.variants?.get(keyIn(gateway, id)) ?? route;
}

export function idOf({ kind, metadata }: Route<unknown>): string {
  return `${kind}/${keyOf(metadata)}`;
}

export interface RouteInputs extends BackendInputs {
  readonly parents: Collection<Parent>;
  readonly defaultGateways: Index<DefaultGateway>;
  readonly policyLayers: Collection<Layers>;
  readonly namespacesWithRoutePolicies: Collection<string>;
}

export function routeCollection<SpecRule, Rule>(
  inputs: RouteInputs,
  source: Collection<Resource<RouteSpec<SpecRule>>>,
  kind: RouteKind<SpecRule, Rule>,
): Collection<Route<Rule>> {
  const failed = refusing(
    kind,
    (field) => new Problem("InternalError", `Postern failed on ${field}. Its log has the cause; please report it.`),
  );
  return derive(
    `translated${kind.name}s`,
    source,
    (route, read) => translateRoute(inputs, read, kind, route),
    (route, read) => translateRoute(inputs, read, failed, route),
  );
}

/** The same kind, with every rule refused. */
function refusing<SpecRule, Rule>(
  kind: RouteKind<SpecRule, Rule>,
  problemAt: (field: string) => Problem,
): RouteKind<SpecRule, Rule> {
  return { ...kind, translateRule: (_, context) => context.refuse(problemAt(context.field)) ?? [] };
}

function translateRoute<SpecRule, Rule>(
  inputs: RouteInputs,
  read: Read,
  kind: RouteKind<SpecRule, Rule>,
  { metadata, spec }: Resource<RouteSpec<SpecRule>>,
): Route<Rule> | undefined {
  const { table, parents } = inputs;
  const hostnames = spec.hostnames?.length ? [...new Set(spec.hostnames)] : [ANY_HOST];
  const applicant = { kind: kind.name, namespace: metadata.namespace, hostnames };

  const attachments = parentRefsOf(inputs.defaultGateways, read, metadata, spec).flatMap((ref) => {
    if (ref.group !== GATEWAY_GROUP) return [];
    const parent = read.get(
      parents,
      titleOf(ref.kind, { namespace: ref.namespace ?? metadata.namespace, name: ref.name }),
    );
    return parent ? [{ ref, result: attach(table, read, applicant, ref, parent) }] : [];
  });
  if (attachments.length === 0) return undefined;

  const listeners = [...new Set(attachments.flatMap(({ result }) => (result instanceof Problem ? [] : result)))];
  const layers = read.get(inputs.policyLayers, titleOf(kind.name, metadata));
  const strays = [...(layers ?? [])].filter(([name]) => name && !spec.rules?.some((rule) => rule.name === name));
  // Any rule may be the one that a policy named before. These go last, so that no rule can skip them.
  const protections = strays.flatMap(([, layer]) => layer.protections ?? []);
  // Listeners that have the same policies share one translation, and most have none.
  const stacks = [...new Set(listeners.length > 0 ? listeners.map(({ policy }) => policy) : [undefined])];
  const excess = tooManyVariants(spec, stacks.length);
  const inherited = excess ? [undefined] : stacks;
  const translator = excess ? refusing(kind, () => excess) : kind;
  const names = ruleNames(spec.rules);
  const variants = inherited.map((above) => {
    const ofRoute = routeStack(above, inherited, layers);
    return (spec.rules ?? []).map((rule, index) =>
      translateRule(inputs, read, translator, rule, {
        origin: { kind: kind.name, object: keyOf(metadata), section: names[index] as string },
        field: `spec.rules[${index}]`,
        policy: protections.reduce(stacked, rule.name ? stacked(ofRoute, layers?.get(rule.name)) : ofRoute),
      }),
    );
  });
  const [first = { rules: [], backends: [] }, ...others] = variants.map((translated): Served<Rule> => ({
    rules: translated.flatMap(({ rules }) => rules),
    backends: [...new Set(translated.flatMap(({ backends }) => backends))],
  }));
  const translatedFor = (some: readonly ParentListener[]): TranslatedRule<Rule>[] =>
    variants
      .filter((_, index) => excess || some.length === 0 || some.some(({ policy }) => policy === inherited[index]))
      .flat();
  const keptRedirects = new Set(variants.flat().flatMap(({ policy }) => policy?.keptRedirects ?? []));
  const trustedHeaders = variants.flat().flatMap((each) => each.trustedHeaders);

  return {
    kind: kind.name,
    metadata,
    hostnames,
    listeners,
    ...first,
    besideRoutePolicies:
      hostnames.some(isWildcard) && read.get(inputs.namespacesWithRoutePolicies, metadata.namespace) ? true : undefined,
    variants:
      others.length > 0
        ? new Map(
            listeners.map((each) => [
              keyIn(each.gateway, each.id),
              others[inherited.indexOf(each.policy) - 1] ?? first,
            ]),
          )
        : undefined,
    valid: isValid(variants.flat()),
    keptRedirects: keptRedirects.size > 0 ? [...keptRedirects] : undefined,
    trustedHeaders: trustedHeaders.length > 0 ? trustedHeaders : undefined,
    gateways: attachments.map(({ result }) => (result instanceof Problem ? undefined : result[0]?.gateway)),
    status: {
      parents: attachments.map(({ ref, result }) =>
        result instanceof Problem
          ? parentStatus(metadata, ref, translatedFor([]), strays, result)
          : parentStatus(metadata, ref, translatedFor(result), strays),
      ),
    },
  };
}
