// What the expensive shapes share: one Gateway that all namespaces may use, a tenant who loads it, and a bystander.
import * as m from "../manifests.ts";

/** Valid objects of the namespace "tenant" that could cost the controller or the proxy far more than their size. */
export interface Shape {
  /** What is there before they arrive, in any namespace. All of it must still be accepted afterwards. */
  before?(): m.Manifest[];
  objects(): m.Manifest[];
  /** Part of the message in the status of some of them, such as the limit that it names. Unset if all are served. */
  readonly fault?: string;
  /** What the tenant goes on changing. Each turn is one change. */
  edit?(turn: number): m.Manifest[];
}

/** Tests that open these run in a network namespace of their own. */
export const PORTS = { http: 18_080, https: 18_443, tls: 18_444, spare: 20_000 };
export const BYSTANDER = "bystander.test";

export const OPEN = { allowedRoutes: { namespaces: { from: "All" } } };
export const MAIN = { namespace: "default", name: "main" };
export const TO_WEB = { backendRefs: [{ name: "web", port: 80 }] };

export function times<T>(count: number, make: (index: number) => T | T[]): T[] {
  return Array.from({ length: count }, (_, index) => make(index)).flat() as T[];
}

export function sharedGateway(backend: m.Target): m.Manifest[] {
  const listeners = [
    m.http(PORTS.http, OPEN),
    { name: "tls", protocol: "TLS", port: PORTS.tls, tls: { mode: "Passthrough" }, ...OPEN },
  ];
  return [
    m.gatewayClass("postern"),
    m.gateway("main", listeners, { allowedListeners: { namespaces: { from: "All" } } }),
    ...["tenant", "bystander"].flatMap((name) => [m.namespace(name), ...m.backedService(`${name}/web`, backend)]),
    bystanderRoute(0),
  ];
}

/** Its responses have the number of the edit in `x-edit`. */
export function bystanderRoute(edit: number): m.Manifest {
  const set = [{ name: "x-edit", value: String(edit) }];
  const filters = [{ type: "ResponseHeaderModifier", responseHeaderModifier: { set } }];
  return m.route("bystander/web", [m.rule("/", "web", { filters })], { parentRefs: [MAIN], hostnames: [BYSTANDER] });
}

export function tenantRoute(name: string, rules: object[], hostnames?: string[], spec: object = {}): m.Manifest {
  return m.route(`tenant/${name}`, rules, { parentRefs: [MAIN], hostnames, ...spec });
}

/** A route of one rule for the host NAME.test. */
export function site(name: string, rule: object = TO_WEB): m.Manifest {
  return tenantRoute(name, [rule], [`${name}.test`]);
}

/** Two rules of 64 matches, which is as many matches as a route may have. */
export function fullRules(match: (index: number) => object, rest: object = {}): object[] {
  return times(2, (rule) => ({ matches: times(64, (index) => match(64 * rule + index)), ...TO_WEB, ...rest }));
}
