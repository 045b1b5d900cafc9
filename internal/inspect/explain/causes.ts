// Tells `postern explain` which annotations of an Ingress, and which keys of the controller's ConfigMap, are behind what a
// request meets. The table of annotations says which field of a TrafficPolicy each one is translated to.
import { groupBy } from "../../collection/group-by.ts";
import type { HttpRule } from "../../ir/http.ts";
import { keyOf, refTo, titleOf } from "../../object/ref.ts";
import { type ConfigMapData, type Ingress, NGINX_PREFIX } from "../../table/ingress.ts";
import type { Table } from "../../table/table.ts";
import type { Annotation } from "../../translator/ingress/annotations/definition.ts";
import { ANNOTATIONS } from "../../translator/ingress/annotations/table.ts";
import type { CONFIG_KEYS } from "../../translator/ingress/config-map.ts";
import { originAsWritten, sourceOf } from "../ingress-names.ts";
import { valuesIn } from "../snapshot.ts";

/** Some annotations or keys of one object that have one effect. Their values are left out, since a snippet may hold a secret. */
export interface Cause {
  /** The field of a TrafficPolicy that would do the same, or "route" for the fields of an HTTPRoute. */
  readonly effect: string;
  /** As in "Ingress shop/web" or "ConfigMap ingress-nginx/settings". */
  readonly source: string;
  readonly names: readonly string[];
}

/** The effects of those keys of the ConfigMap that are not the default of an annotation. */
const EFFECTS_OF_KEYS: { readonly [Key in keyof typeof CONFIG_KEYS]?: string } = {
  hsts: "hsts",
  "hsts-max-age": "hsts",
  "hsts-include-subdomains": "hsts",
  "hsts-preload": "hsts",
  "http-redirect-code": "httpsRedirect",
  "limit-req-status-code": "rateLimits",
  "block-cidrs": "ip",
  "add-headers": "responseHeaders",
  "hide-headers": "responseHeaders",
  "proxy-set-headers": "requestHeaders",
  "retry-non-idempotent": "retry",
  "use-gzip": "compression",
  "enable-brotli": "compression",
};

const BY_NAME = Object.entries<Annotation>(ANNOTATIONS);

interface Named {
  readonly name: string;
  readonly effect: string;
  readonly source: string;
}

/** Returns nothing for a rule that was not made from an Ingress. */
export function causesOf(table: Table, rule: HttpRule): Cause[] {
  const source = sourceOf(table, rule.origin);
  if (!source) return [];
  const ingress = source.kind === "Ingress" ? table.ingresses.get(keyOf(source)) : undefined;
  const effects = effectsOn(table, rule);
  const own = ingress ? annotationsOf(ingress) : [];
  const named = [
    ...own,
    ...(ingress ? ofOtherIngresses(table, ingress, rule, own, effects) : []),
    ...configKeysOf(table, rule, own),
  ].filter(({ effect }) => effects.has(effect));
  return Array.from(groupBy(named, (each) => `${each.effect} ${each.source}`).values(), (group) => {
    const { effect, source: title } = group[0] as Named;
    return { effect, source: title, names: group.map(({ name }) => name) };
  });
}

/** Returns the fields of the rule's generated policies, and those that its route has instead. */
function effectsOn(table: Table, { policies = [], action, match }: HttpRule): Set<string> {
  // The redirect to HTTPS answers before anything else applies.
  if (match.insecure) return new Set(["httpsRedirect"]);
  const fields = policies
    .flatMap((key) => table.trafficPolicies.get(key) ?? [])
    .flatMap(({ metadata, spec }) => (metadata.source ? Object.keys(spec) : []));
  return new Set([
    "route",
    ...fields,
    ...("path" in action && action.path ? ["rewrite"] : []),
    ...(action.type === "forward" && action.hostname ? ["backendHost"] : []),
    ...(fields.includes("unverifiedTLS") || fields.includes("backendTLS") ? ["backendProtocol"] : []),
  ]);
}

function annotationsOf({ metadata, annotations }: Ingress): Named[] {
  const source = titleOf(refTo("Ingress", metadata));
  return BY_NAME.flatMap(([name, { becomes: effect }]) =>
    effect && annotations[NGINX_PREFIX + name]?.trim() ? { name, effect, source } : [],
  );
}

/** Finds what other Ingresses of the host do to this one's path: be its canary, ask for certificates, or make it a pattern. */
function ofOtherIngresses(
  table: Table,
  ingress: Ingress,
  { origin, match, ranksAs = match }: HttpRule,
  own: readonly Named[],
  effects: ReadonlySet<string>,
): Named[] {
  const { hostnames = [""], rules = [] } = table.ingressRoutes.get(keyOf(origin))?.spec ?? {};
  const { section } = originAsWritten(table, origin);
  const backendsByName = rules.flatMap(({ backendRefs = [] }) => backendRefs.map(({ name }) => name));
  const hasOwn = (names: readonly string[]): boolean => own.some(({ name }) => names.includes(name));
  const patternNames = ["use-regex", "rewrite-target"];

  return valuesIn(table.ingresses).flatMap((other) => {
    const onHost = other.rules.filter(({ host }) => hostnames.includes(host));
    if (other === ingress || onHost.length === 0 || !table.ingressRoutes.get(keyOf(other.metadata))) return [];
    const sharesPath = onHost.some(({ paths }) =>
      paths.some(({ path, backend }) => section === `path ${path}` && backendsByName.includes(backend?.service ?? "")),
    );
    return annotationsOf(other).flatMap((named) => {
      if (named.name.startsWith("canary")) return sharesPath ? named : [];
      if (patternNames.includes(named.name))
        return ranksAs.path.type === "regex" && !hasOwn(patternNames) ? { ...named, effect: "route" } : [];
      const isOfHost =
        named.effect === "clientCertificate" && effects.has(named.effect) && !hasOwn(["auth-tls-secret"]);
      return isOfHost ? named : [];
    });
  });
}

/** Returns the keys of the controller's ConfigMap, but for the defaults that the Ingress overrides. */
function configKeysOf(table: Table, { origin }: HttpRule, own: readonly Named[]): Named[] {
  const source = sourceOf(table, origin);
  const className = source && table.ingresses.get(keyOf(source))?.className;
  const parents = table.ingressRoutes.get(keyOf(origin))?.spec.parentRefs?.map(keyOf) ?? [];
  const configMapRef = valuesIn(table.proxyConfigs).find(
    ({ spec: { ingress, gateways = [] } }) =>
      ingress &&
      ingress.className === (className ?? ingress.className) &&
      gateways.some((gateway) => parents.includes(keyOf(gateway))),
  )?.spec.ingress?.configMapRef;
  if (!configMapRef) return [];
  const data: ConfigMapData = table.configMapData.get(keyOf(configMapRef)) ?? {};
  const defaults = BY_NAME.filter(([name]) => !own.some((each) => each.name === name)).map(
    ([, { configKey, becomes }]) => [configKey, becomes] as const,
  );
  return [...defaults, ...Object.entries(EFFECTS_OF_KEYS)].flatMap(([name, effect]) =>
    name && effect && data[name]?.trim() ? { name, effect, source: titleOf(refTo("ConfigMap", configMapRef)) } : [],
  );
}
