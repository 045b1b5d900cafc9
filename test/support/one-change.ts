// Large configurations, each with several single changes, for measuring what `postern diff` costs.
import * as m from "./manifests.ts";

/** Some manifests, and for each kind of change the same manifests after it. */
interface Changes {
  readonly before: m.Manifest[];
  readonly after: Record<string, m.Manifest[]>;
}

/** Makes the route with this number. Another `variant` gives it another path. */
type RouteOf = (index: number, variant: 0 | 1, backend: string) => m.Manifest;

const CHANGED = 7;

function changesAmong(size: number, routeOf: RouteOf): Changes {
  const indexes = Array.from({ length: size }, (_, index) => index);
  const routes = indexes.map((index) => routeOf(index, 0, `s${index}`));
  const others = [m.gateway("main", [m.http(80)]), ...indexes.map((index) => m.service(`s${index}`))];
  const before = [...others, ...routes];
  const staffOnly = (target: string): m.Manifest => m.trafficPolicy("staff", target, { ip: { allow: ["10.0.0.0/8"] } });
  return {
    before,
    after: {
      "a backend switched": [...others, ...routes.with(CHANGED, routeOf(CHANGED, 0, "s0"))],
      "a route added": [...before, routeOf(size, 0, "s0")],
      "a route added for all hosts and paths": [...before, m.route("rest", [m.rule("/", "s0")])],
      "a path edited": [...others, ...routes.with(CHANGED, routeOf(CHANGED, 1, `s${CHANGED}`))],
      "a policy added to a route": [...before, staffOnly(`HTTPRoute/r${CHANGED}`)],
      "a policy added to the Gateway": [...before, staffOnly("Gateway/main")],
    },
  };
}

/** Each route has a hostname and a Service of its own. */
function amongHosts(size: number): Changes {
  return changesAmong(size, (index, variant, backend) =>
    m.route(`r${index}`, [m.rule(variant ? "/api" : "/app", backend)], { hostnames: [`r${index}.test`] }),
  );
}

/** All routes are on one host. Each has a Service of its own, and a regular expression that begins with `startOf`. */
function amongPatterns(size: number, startOf: (index: number) => string): Changes {
  return changesAmong(size, (index, variant, backend) => {
    const value = `${startOf(index)}/${variant ? "[0-9a-z]+" : "[0-9a-f]{8}"}(/.*)?`;
    const matches = [{ path: { type: "RegularExpression", value } }];
    return m.route(`r${index}`, [m.rule("", backend, { matches })], { hostnames: ["a.test"] });
  });
}

/** Each shape, at any number of routes. Patterns that begin with `.*` cost the most: any of them could match any path. */
export const SHAPES = {
  hosts: amongHosts,
  patterns: (size: number): Changes => amongPatterns(size, (index) => `/(v1|v2)/things${index}`),
  "patterns that begin with .*": (size: number): Changes => amongPatterns(size, (index) => `.*/things${index}`),
};
