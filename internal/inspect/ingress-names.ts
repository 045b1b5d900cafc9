// Names what Postern made from an Ingress in the terms of that Ingress. The generated routes and policies, such as
// `web@unmatched`, are in no file and no cluster, so no command shows their names.
import type { Collection } from "../collection/collection.ts";
import type { Origin } from "../ir/http.ts";
import { describePrintedOrigin, printedOrigin } from "../ir/printed.ts";
import { keyOf, type ObjectRef, titleOf } from "../object/ref.ts";
import type { Ingress } from "../table/ingress.ts";
import type { HTTPRoute, Resource } from "../table/resources.ts";
import { routesByKind, type Table } from "../table/table.ts";
import { trimSlash } from "../translator/route/http/matches.ts";

/** For a generated object, returns the Ingress that it was made from, or the ProxyConfig that asks for Ingresses. */
export function sourceOf(table: Table, ref: ObjectRef): ObjectRef | undefined {
  const collections: Partial<Record<string, Collection<Resource<unknown>>>> = {
    ...routesByKind(table),
    ListenerSet: table.listenerSets,
    TrafficPolicy: table.trafficPolicies,
  };
  return collections[ref.kind]?.get(keyOf(ref))?.metadata.source;
}

/** Returns the title of the TrafficPolicy with this key, or that of its source. */
export function titleOfPolicy(table: Table, key: string): string {
  const source = table.trafficPolicies.get(key)?.metadata.source;
  return source ? titleOf(source) : `TrafficPolicy ${key}`;
}

/** Returns the origin itself, or for a generated object its source, with a section such as "path /api". */
export function originAsWritten(table: Table, origin: Origin): Origin {
  const source = sourceOf(table, origin);
  return source ? { ...source, section: sectionIn(table, source, origin) } : origin;
}

/** Returns what the overview and live traffic call a rule of `originAsWritten`: its name or index, or an Ingress's path. */
export function ruleNameOf({ section }: Origin): string {
  return section.replace(/^path /, "");
}

/** Returns text such as "HTTPRoute shop/web, rule 0" or "Ingress shop/web, path /api". */
export function describeAsWritten(table: Table, origin: Origin): string {
  return describePrintedOrigin(printedOrigin(originAsWritten(table, origin)));
}

/** Completes a sentence about an Ingress that no controller serves. */
export function whyNotServed(table: Table, ref: ObjectRef): string {
  const className = table.ingresses.get(keyOf(ref))?.className;
  return className
    ? `none of the operator's ProxyConfigs has its class, ${className}, in spec.ingress.`
    : "it names no class, and no class that Postern serves is the default.";
}

function sectionIn(table: Table, source: ObjectRef, origin: Origin): string {
  const ingress = source.kind === "Ingress" ? table.ingresses.get(keyOf(source)) : undefined;
  if (origin.kind !== "Ingress") return ingress ? "ssl-passthrough" : "TCP and UDP services";
  const route = table.ingressRoutes.get(keyOf(origin));
  if (!ingress || !route) return "default server for Ingresses";
  // Generated rules have no names, so a section is an index.
  const { value = "/" } = route.spec.rules?.[Number(origin.section)]?.matches?.[0]?.path ?? {};
  const written = writtenPath(ingress, route, value);
  if (written) return `path ${written}`;
  if (value !== "/") return `path ${value}`;
  return ingress.defaultBackend ? "defaultBackend" : "unmatched paths";
}

/** Finds the path of an Ingress that translator/ingress/paths.ts turned into this value of a match. */
function writtenPath({ rules }: Ingress, { spec: { hostnames } }: HTTPRoute, value: string): string | undefined {
  const paths = rules
    .filter(({ host }) => (hostnames ? hostnames.includes(host) : !host))
    .flatMap((rule) => rule.paths.map(({ path }) => path));
  const forms = (path: string): string[] => [
    trimSlash(path),
    encodeURI(Buffer.from(trimSlash(path)).toString()),
    ...[path, `${trimSlash(path)}/`, `(?:${path})`].map((pattern) => `(?i)${pattern}.*`),
  ];
  return paths.find((path) => path === value) ?? paths.find((path) => forms(path).includes(value));
}
