// Groups the drafts of one Ingress into HTTPRoutes and TrafficPolicies, and makes the ListenerSets and routes of its streams.
// Postern serves these objects, and `postern migrate` prints them, so the two cannot disagree. They differ only in their
// names, and in whether the controller's defaults are written into each policy.
import { chunk, omit, pick } from "es-toolkit";
import type { HTTPRouteRule, ListenerSetSpec } from "../../../api/gateway/types.ts";
import { ACCESS_FIELDS } from "../../../api/v1alpha1/traffic-policy/access.ts";
import { groupBy } from "../../collection/group-by.ts";
import type { NamespacedName } from "../../object/ref.ts";
import { GATEWAY_GROUP, type HTTPRoute, type StreamRoute, type TrafficPolicy } from "../../table/resources.ts";
import type { Conversion } from "./conversion.ts";
import { type Draft, type PolicySpec, type StreamDraft, withoutUndefined } from "./drafts.ts";
import { followedBy } from "./policy/headers.ts";

/** The most rules and hostnames of an HTTPRoute, and the most targets of a TrafficPolicy. */
const MAX_ITEMS = 16;

interface SpecsByKind {
  readonly HTTPRoute: HTTPRoute["spec"];
  readonly TrafficPolicy: TrafficPolicy["spec"];
  readonly ListenerSet: ListenerSetSpec;
  readonly TLSRoute: StreamRoute["spec"];
  readonly TCPRoute: StreamRoute["spec"];
  readonly UDPRoute: StreamRoute["spec"];
}

export type ObjectKind = keyof SpecsByKind;

/** An object whose spec has all its defaults, as the table would have it. */
export type ConvertedObject = {
  [Kind in ObjectKind]: NamespacedName & { readonly kind: Kind; readonly spec: SpecsByKind[Kind] };
}[ObjectKind];

export interface ObjectOptions {
  readonly gateways: readonly NamespacedName[];
  /** The controller's defaults, and whether each policy must repeat them because no policy on the Gateway has them. */
  readonly defaults: PolicySpec;
  readonly repeatsDefaults: boolean;
  /** Names an object. The suffix is empty for the first route and its policy, and differs among the objects of one kind. */
  nameOf(kind: ObjectKind, namespace: string, suffix: string): string;
}

/** The fields that belong in one policy with the access rules. */
const ACCESS = [...Object.keys(ACCESS_FIELDS), "satisfy", "statusCodes"] as (keyof PolicySpec)[];

/** One HTTPRoute, with the settings of all its rules. */
interface RouteDraft extends Draft {
  readonly suffix: string;
}

export function objectsOf(
  { metadata: { namespace }, drafts, streams }: Conversion,
  options: ObjectOptions,
): ConvertedObject[] {
  const { gateways, nameOf } = options;
  const routes = groupIntoRoutes(drafts);
  const parentRefs = gateways.map((gateway) => ({ group: GATEWAY_GROUP, kind: "Gateway", ...gateway }));
  const routeNames = new Map(routes.map((route) => [route, nameOf("HTTPRoute", namespace, route.suffix)]));
  const routeObjects = routes.map((route): ConvertedObject => ({
    kind: "HTTPRoute",
    namespace,
    name: routeNames.get(route) as string,
    spec: {
      parentRefs,
      ...(route.hostnames.length > 0 && { hostnames: [...route.hostnames] }),
      rules: [...route.rules],
    },
  }));
  const policies = groupIntoPolicies(routes, options).map(({ suffix, targets, spec }): ConvertedObject => ({
    kind: "TrafficPolicy",
    namespace,
    name: nameOf("TrafficPolicy", namespace, suffix),
    spec: {
      targetRefs: targets.map((route) => ({
        group: GATEWAY_GROUP,
        kind: "HTTPRoute",
        name: routeNames.get(route) as string,
      })),
      ...spec,
    },
  }));
  return [...policies, ...routeObjects, ...streams.flatMap((stream) => streamObjects(stream, options))];
}

/** Returns a function that makes each text distinct, by a number after any that it has seen before. */
function numbering(): (text: string) => string {
  const counts = new Map<string, number>();
  return (text) => {
    const count = (counts.get(text) ?? 0) + 1;
    counts.set(text, count);
    return count === 1 ? text : [text, count].filter(Boolean).join("-");
  };
}

/** Rules with the same settings share a route, and so do hostnames that then have the same rules. */
function groupIntoRoutes(drafts: readonly Draft[]): RouteDraft[] {
  const forEachHost = [
    ...groupBy(drafts, ({ hostnames, policy }) => JSON.stringify([hostnames, policy])).values(),
  ].flatMap((group) => packRules(group).map((rules) => ({ ...(group[0] as Draft), rules })));
  const shared = [
    ...groupBy(forEachHost, ({ hostnames, rules, policy }) =>
      JSON.stringify([hostnames.length === 0, rules, policy]),
    ).values(),
  ];
  const routes = shared.flatMap((group) => {
    const hostnames = [...new Set(group.flatMap((each) => each.hostnames))];
    return (hostnames.length > 0 ? chunk(hostnames, MAX_ITEMS) : [[]]).map((some) => ({
      ...(group[0] as Draft),
      hostnames: some,
    }));
  });
  const numbered = numbering();
  return routes
    .toSorted((a, b) => Number(a.purpose !== "paths") - Number(b.purpose !== "paths"))
    .map((route, index) => ({
      ...route,
      suffix: numbered(index === 0 || route.purpose === "paths" ? "" : route.purpose),
    }));
}

/** Divides rules among routes. Of two patterns of one length nginx tries first the one that sorts last, and so does this order. */
function packRules(drafts: readonly Draft[]): HTTPRouteRule[][] {
  const patternOf = ({ rules }: Draft): string =>
    rules[0]?.matches?.[0]?.path.type === "RegularExpression" ? rules[0].matches[0].path.value : "";
  const packed: HTTPRouteRule[][] = [];
  for (const { rules } of drafts.toSorted(
    (a, b) => Number(patternOf(a) < patternOf(b)) - Number(patternOf(a) > patternOf(b)),
  )) {
    const last = packed.at(-1);
    if (last && last.length + rules.length <= MAX_ITEMS) last.push(...rules);
    else packed.push([...rules]);
  }
  return packed;
}

interface PolicyDraft {
  readonly suffix: string;
  readonly targets: readonly RouteDraft[];
  readonly spec: PolicySpec;
}

/**
 * Routes with the same access rules share one policy for those, so that a rate limit counts across them all. The same goes
 * for the other settings. Two policies with the same targets become one.
 */
function groupIntoPolicies(routes: readonly RouteDraft[], options: ObjectOptions): PolicyDraft[] {
  const parts = routes.flatMap((route) => splitSettings(route.policy, options).map((spec) => ({ route, spec })));
  const bySpec = [...groupBy(parts, ({ spec }) => JSON.stringify(spec)).values()].flatMap((group) =>
    chunk(group, MAX_ITEMS).map((some) => ({ targets: some.map(({ route }) => route), spec: some[0]?.spec })),
  );
  const numbered = numbering();
  return [...groupBy(bySpec, ({ targets }) => targets.map(({ suffix }) => suffix).join()).values()].map((group) => {
    const targets = group[0]?.targets ?? [];
    const isSharedAccess =
      targets.length > 1 && group.length === 1 && hasAccessRules(group[0]?.spec ?? {}) && bySpec.length > 1;
    const suffix = numbered(isSharedAccess ? "access" : (targets[0]?.suffix ?? ""));
    return { suffix, targets, spec: Object.assign({}, ...group.map(({ spec }) => spec)) as PolicySpec };
  });
}

export function hasAccessRules(spec: PolicySpec): boolean {
  return Object.keys(spec).some((field) => field in ACCESS_FIELDS);
}

/** Returns a route's access rules and its other settings, each if it has any. */
function splitSettings(own: PolicySpec, { defaults, repeatsDefaults }: ObjectOptions): PolicySpec[] {
  const whole = repeatsDefaults ? withDefaults(own, defaults) : own;
  if (!hasAccessRules(whole)) return Object.keys(whole).length > 0 ? [whole] : [];
  // The status of a policy whose Secret is missing comes from that policy itself.
  const readsSecret = whole.basicAuth ?? whole.forwardAuth;
  const access = { ...pick(whole, ACCESS), ...(readsSecret && { statusCodes: defaults.statusCodes }) };
  return [access, omit(whole, ACCESS)].filter((spec) => Object.keys(spec).length > 0);
}

function withDefaults(own: PolicySpec, defaults: PolicySpec): PolicySpec {
  const requestHeaders = followedBy(defaults.requestHeaders, own.requestHeaders);
  const responseHeaders = followedBy(defaults.responseHeaders, own.responseHeaders);
  return withoutUndefined({ ...defaults, ...own, requestHeaders, responseHeaders });
}

function streamObjects(
  { protocol, port, hostname, backend, policy }: StreamDraft,
  { gateways, nameOf }: ObjectOptions,
): ConvertedObject[] {
  const { namespace } = backend;
  const kind = `${protocol}Route` as const;
  const suffix = hostname?.replace("*", "wildcard") ?? `${protocol.toLowerCase()}-${port}`;
  const listener = {
    name: protocol.toLowerCase(),
    protocol,
    port,
    ...(hostname && { hostname, tls: { mode: "Passthrough" as const } }),
    allowedRoutes: { namespaces: { from: "Same" as const } },
  };
  const sets = gateways.map((gateway, index): ConvertedObject => ({
    kind: "ListenerSet",
    namespace,
    name: nameOf("ListenerSet", namespace, index === 0 ? suffix : `${suffix}-${index + 1}`),
    spec: { parentRef: { group: GATEWAY_GROUP, kind: "Gateway", ...gateway }, listeners: [listener] },
  }));
  const name = nameOf(kind, namespace, suffix);
  const spec = {
    parentRefs: sets.map((set) => ({ group: GATEWAY_GROUP, kind: "ListenerSet", name: set.name })),
    ...(hostname && { hostnames: [hostname] }),
    rules: [{ backendRefs: [{ group: "", kind: "Service", name: backend.name, port: backend.port, weight: 1 }] }],
  };
  const policies: ConvertedObject[] = hasAccessRules(policy)
    ? [
        {
          kind: "TrafficPolicy",
          namespace,
          name: nameOf("TrafficPolicy", namespace, suffix),
          spec: { targetRefs: [{ group: GATEWAY_GROUP, kind, name }], ...policy },
        },
      ]
    : [];
  return [...policies, ...sets, { kind, namespace, name, spec }];
}
