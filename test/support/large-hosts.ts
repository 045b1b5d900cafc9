// Hosts with many rules of mixed access, each in a route of its own.
import * as m from "./manifests.ts";

const UUID = "[0-9a-f]{8}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{12}";
const METHODS = ["GET", "POST", "PUT", "DELETE"];

export const pattern = (value: string) => ({ path: { type: "RegularExpression", value } });

/** The match of tenant `n`, by what tells the tenants apart. */
export const TENANT_MATCHES = {
  path: (n: number) => m.prefix(`/t${n}`),
  header: (n: number) => ({ headers: [{ name: "x-tenant", value: `t${n}` }] }),
  query: (n: number) => ({ queryParams: [{ name: "tenant", value: `t${n}` }] }),
  method: (n: number) => ({ ...m.prefix(`/t${n >> 2}`), method: METHODS[n % 4] }),
  pattern: (n: number) => pattern(`/(v1|v2)/things${n}/${UUID}`),
  "header pattern": (n: number) => ({ headers: [{ name: "x-tenant", type: "RegularExpression", value: `t${n}-.*` }] }),
  "path and header": (n: number) => ({
    ...m.prefix(`/p${n % 50}`),
    headers: [{ name: "x-tenant", value: `t${Math.floor(n / 50)}` }],
  }),
};

/** On the host a.test of the Gateway default/main, to the Service "web" of the route's namespace. */
export function routeWith(key: string, matches: readonly object[], spec: object = {}): m.Manifest {
  const rules = [{ matches, backendRefs: [{ name: "web", port: 80 }] }];
  return m.route(key, rules, { parentRefs: [{ name: "main", namespace: "default" }], hostnames: ["a.test"], ...spec });
}

/** Routes t0, t1 and so on, with a policy for each 16 of them. `accessOf` gets the policy's number. */
export function tenants(
  count: number,
  matchOf: (n: number) => object,
  { namespace = "default", accessOf = (_: number): object => ({ ip: { allow: ["192.0.2.1"] } }) } = {},
): m.Manifest[] {
  const routes = Array.from({ length: count }, (_, n) => routeWith(`${namespace}/t${n}`, [matchOf(n)]));
  const policies = Array.from({ length: Math.ceil(count / 16) }, (_, n) => {
    const targets = routes.slice(16 * n, 16 * n + 16).map(({ metadata }) => `HTTPRoute/${metadata.name}`);
    return m.trafficPolicy(`${namespace}/p${n}`, targets, accessOf(n));
  });
  return [...routes, ...policies];
}
