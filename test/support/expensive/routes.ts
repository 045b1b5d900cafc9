// Expensive shapes made of HTTPRoutes and their TrafficPolicies.
import * as m from "../manifests.ts";
import { htpasswd } from "../policies.ts";
import { fullRules, MAIN, type Shape, site, tenantRoute, times, TO_WEB } from "./shape.ts";

const UUID = [8, 4, 4, 4, 12].map((digits) => `[0-9a-f]{${digits}}`).join("-");
const IP_LIST = { ip: { allow: ["192.0.2.1"] } };

const pattern = (value: string) => ({ type: "RegularExpression", value });
const prefixes = (name: string) => fullRules((index) => m.prefix(`/${name}/things${index}`));
/** A host whose own rule takes every request would need no copies of a hostless route. */
const hosts = (count: number) => times(count, (index) => site(`host${index}`, m.rule("/app", "web")));

/** Policies of 16 targets each, for the routes NAME0, NAME1 and so on. */
function policiesOn(name: string, routes: number, spec: object): m.Manifest[] {
  return times(Math.ceil(routes / 16), (policy) => {
    const targets = times(Math.min(16, routes - 16 * policy), (index) => `HTTPRoute/${name}${16 * policy + index}`);
    return m.trafficPolicy(`tenant/${name}${policy}`, targets, spec);
  });
}

function hostlessPatterns(ending: string): Shape {
  const rules = fullRules((index) => ({ path: pattern(`/things${index}/${ending}`) }));
  return { fault: "limit of 80 MiB", before: () => hosts(200), objects: () => [tenantRoute("hostless", rules)] };
}

function byHeader(index: number): m.Manifest {
  const matches = [{ headers: [{ name: "x-tenant", value: `t${index}` }] }];
  return tenantRoute(`header${index}`, [{ matches, ...TO_WEB }], ["api.test"]);
}

function longHeaders(route: number): object {
  const headers = (action: string) =>
    times(16, (index) => ({ name: `x-${action}-${index}`, value: `${route}-${index}-`.padEnd(4000, "v") }));
  const requestHeaderModifier = { set: headers("set"), add: headers("add") };
  return { filters: [{ type: "RequestHeaderModifier", requestHeaderModifier }] };
}

export const ROUTE_SHAPES: Readonly<Record<string, Shape>> = {
  "exact paths beside protected patterns, 8 full routes of each": {
    objects: () => [
      ...times(8, (route) => {
        const exact = (index: number) => ({ path: { type: "Exact", value: `/v1/pages${route}/${index}` } });
        const loose = (index: number) => ({ path: pattern(`/(v1|v2)/things${128 * route + index}/${UUID}`) });
        return [
          tenantRoute(`exact${route}`, fullRules(exact), ["api.test"]),
          tenantRoute(`pattern${route}`, fullRules(loose), ["api.test"]),
        ];
      }),
      ...policiesOn("pattern", 8, IP_LIST),
    ],
  },
  "one pattern of 512 long repetitions": {
    fault: "instructions",
    objects: () => [site("pattern", { matches: [{ headers: [{ name: "a", ...pattern(".{1,999}".repeat(512)) }] }] })],
  },
  "200 hosts and a hostless route of long patterns": hostlessPatterns("[a-zA-Z0-9_-]{1,255}"),
  "200 hosts and a hostless route of UUID patterns": hostlessPatterns(UUID),
  "200 hosts and a hostless route of prefixes": {
    fault: "limit of 80 MiB",
    before: () => hosts(200),
    objects: () => [tenantRoute("hostless", prefixes("a"))],
  },
  "500 hosts that take every path, and 3 hostless routes of prefixes": {
    before: () => times(500, (index) => site(`host${index}`)),
    objects: () => times(3, (index) => tenantRoute(`hostless${index}`, prefixes(`a${index}`))),
  },
  "500 hosts and 3 hostless routes of prefixes": {
    fault: "limit of 80 MiB",
    before: () => hosts(500),
    objects: () => times(3, (index) => tenantRoute(`hostless${index}`, prefixes(`a${index}`))),
  },
  "200 hosts and a hostless route with compression": {
    fault: "limit of 80 MiB",
    before: () => hosts(200),
    objects: () => [tenantRoute("hostless0", prefixes("a")), ...policiesOn("hostless", 1, { compression: {} })],
  },
  "14 full routes with 256 KiB of headers each": {
    fault: "limit of 128 MiB",
    objects: () =>
      times(14, (route) => {
        const rules = fullRules((index) => m.prefix(`/things${index}`), longHeaders(route));
        return tenantRoute(`headers${route}`, rules, [`headers${route}.test`]);
      }),
  },
  "100 policies that name one Secret of 22,000 users": {
    objects: () => [
      m.opaqueSecret("tenant/users", { auth: times(22_000, (index) => htpasswd(`user${index}`, "a")).join("\n") }),
      ...times(100, (index) => [
        site(`login${index}`),
        m.trafficPolicy(`tenant/login${index}`, `HTTPRoute/login${index}`, {
          basicAuth: { secretRef: { name: "users" } },
        }),
      ]),
    ],
  },
  "1,500 routes whose Service loses and regains its port": {
    objects: () => hosts(1500),
    edit: (turn) => [m.service("tenant/web", { port: turn % 2 === 0 ? 81 : 80 })],
  },
  "1,500 hosts whose hostless route keeps changing": {
    objects: () => hosts(1500),
    edit: (turn) => [
      tenantRoute("hostless", [{ matches: times(20, (index) => m.prefix(`/turn${turn}/${index}`)), ...TO_WEB }]),
    ],
  },
  "3,000 protected routes that differ by a header": {
    objects: () => [...times(3000, byHeader), ...policiesOn("header", 3000, IP_LIST)],
    edit: (turn) => [byHeader(3000 + turn)],
  },
  "1,568 hostnames under another namespace's older hostless route": {
    before: () => [m.route("bystander/hostless", prefixes("a"), { parentRefs: [MAIN] })],
    objects: () =>
      times(98, (route) => {
        const hostnames = times(16, (index) => `host${route}-${index}.test`);
        return tenantRoute(`hosts${route}`, [m.rule("/app", "web")], hostnames);
      }),
  },
  "one route of 8 hostnames and 2,048 patterns": {
    fault: "limit of 128 MiB",
    objects: () => {
      const rules = fullRules((match) => ({
        headers: times(16, (index) => ({ name: `h${index}`, ...pattern(`${match}x${index}[a-zA-Z0-9_-]{1,400}`) })),
      }));
      const hostnames = times(8, (index) => `host${index}.test`);
      return [tenantRoute("patterns", rules, hostnames)];
    },
  },
};
