// Expensive shapes in which many small objects multiply one large one, or each other.
import { rootCertificates } from "node:tls";
import { EXPERIMENTAL_GROUP, GATEWAY_GROUP } from "../../../internal/table/resources.ts";
import { selfSigned } from "../certificates.ts";
import * as m from "../manifests.ts";
import { htpasswd } from "../policies.ts";
import { MAIN, OPEN, PORTS, type Shape, site, tenantRoute, times, TO_WEB } from "./shape.ts";

const PAIR = await selfSigned("*.test");
const MANY_NAMES = await selfSigned(times(5000, (index) => `name${index}.test`));
/** About 200 KiB. */
const ROOTS = rootCertificates.join("\n");

const toService = (name: string, port = 80) => ({ backendRefs: [{ name, port }] });
const sixteen = (first: number, ref: (index: number) => object) => ({
  backendRefs: times(16, (index) => ref(first + index)),
});

function listenerSets(count: number, listener: (index: number) => object, each = 64): m.Manifest[] {
  return times(count, (set) => {
    const listeners = times(each, (index) => ({ ...OPEN, ...listener(each * set + index), name: `l${index}` }));
    return m.object("ListenerSet", `tenant/set${set}`, { parentRef: MAIN, listeners });
  });
}

const onSets = (count: number) => ({ parentRefs: times(count, (set) => ({ kind: "ListenerSet", name: `set${set}` })) });
const secure = (secrets: string[]) => (index: number) =>
  m.https(PORTS.https, secrets, { hostname: `host${index}.test` });

function tlsPolicy(name: string, service: string, authorities: string[]): m.Manifest {
  return m.object("BackendTLSPolicy", `tenant/${name}`, {
    targetRefs: [{ group: "", kind: "Service", name: service }],
    validation: {
      hostname: "a.test",
      caCertificateRefs: authorities.map((each) => ({ group: "", kind: "ConfigMap", name: each })),
    },
  });
}

/** A thousand endpoints, of which the first moves with each `turn`. Nothing listens on their port. */
function fullSlice(index: number, turn = 0): m.Manifest {
  const endpoints = times(1000, (each) => ({
    addresses: [`198.18.${4 * index + (each >> 8)}.${each & 255}`],
    conditions: { ready: each > 0 || turn % 2 === 0 },
  }));
  return { ...m.slice("tenant/large", { address: "198.18.0.0", port: 9 }, {}, `-${index}`), endpoints };
}

function variantsOfService(count: number, slices: number, settings: (index: number) => object): Shape {
  return {
    fault: "120,000 endpoints",
    objects: () => [
      m.service("tenant/large"),
      ...times(slices, (index) => fullSlice(index)),
      ...times(count, (index) => [
        site(`variant${index}`, toService("large")),
        m.trafficPolicy(`tenant/variant${index}`, `HTTPRoute/variant${index}`, settings(index)),
      ]),
    ],
    edit: (turn) => [fullSlice(0, turn + 1)],
  };
}

function grant(index: number): m.Manifest {
  return m.object("ReferenceGrant", `default/grant${index}`, {
    from: times(16, (each) => ({
      group: GATEWAY_GROUP,
      kind: "HTTPRoute",
      namespace: each < 15 ? `n${each}` : "tenant",
    })),
    to: times(16, (each) => ({ group: "", kind: "Service", name: `s${index}-${each}` })),
  });
}

function tlsRoutes(count: number, hostnames: (route: number) => string[], spec: object = {}): m.Manifest[] {
  return times(count, (route) =>
    m.object("TLSRoute", `tenant/tls${route}`, {
      parentRefs: [MAIN],
      hostnames: hostnames(route),
      rules: [TO_WEB],
      ...spec,
    }),
  );
}

const serverNames = (route: number) => times(1024, (index) => `host${route}-${index}.test`);

function vouchingFor(headers: string[]): object {
  const externalAuth = {
    protocol: "HTTP",
    backendRef: { name: "auth", port: 80 },
    http: { allowedResponseHeaders: headers },
  };
  return { ...TO_WEB, filters: [{ type: "ExternalAuth", externalAuth }] };
}

export const PRODUCT_SHAPES: Readonly<Record<string, Shape>> = {
  "1,000 backends with TLS that name one large CA bundle": {
    fault: "limit of 128 MiB",
    objects: () => [
      m.authority("tenant/roots", ROOTS),
      ...times(1000, (index) => [
        m.service(`tenant/s${index}`),
        tlsPolicy(`s${index}`, `s${index}`, ["roots"]),
        site(`tls${index}`, toService(`s${index}`)),
      ]),
    ],
  },
  "2,000 BackendTLSPolicies on one Service": {
    fault: "is older and has the same target",
    objects: () => [
      m.authority("tenant/roots", ROOTS),
      site("web"),
      ...times(2000, (index) =>
        tlsPolicy(
          `p${index}`,
          "web",
          times(8, () => "roots"),
        ),
      ),
    ],
    edit: (turn) => [tlsPolicy(`new${turn}`, "web", ["roots"])],
  },
  "2,000 TrafficPolicies on one route": {
    fault: "512 older",
    objects: () => [
      site("web"),
      ...times(2000, (index) => m.trafficPolicy(`tenant/p${index}`, "HTTPRoute/web", { maxRequestSize: index + 1 })),
    ],
    edit: (turn) => [m.trafficPolicy(`tenant/new${turn}`, "HTTPRoute/web", { compression: {} })],
  },
  "2,000 IP lists for rules that a route lacks": {
    fault: "more than 512",
    objects: () => [
      tenantRoute(
        "web",
        times(16, (index) => m.rule(`/${index}`, "web")),
        ["web.test"],
      ),
      ...times(2000, (index) =>
        m.trafficPolicy(`tenant/p${index}`, `HTTPRoute/web/rule${index}`, { ip: { allow: ["192.0.2.1"] } }),
      ),
    ],
  },
  "1,000 full ReferenceGrants and 8,000 references": {
    fault: "Create a ReferenceGrant",
    before: () => times(1000, grant),
    objects: () =>
      times(500, (route) =>
        site(
          `far${route}`,
          sixteen(16 * route, (index) => ({ namespace: "default", name: `other${index}`, port: 80 })),
        ),
      ),
  },
  "8,000 references to ports that a Service of 10,000 lacks": {
    fault: "has no TCP port",
    objects: () => [
      m.manifest("v1", "Service", "tenant/ports", {
        spec: { clusterIP: "None", ports: times(10_000, (index) => ({ name: `p${index}`, port: index + 1 })) },
      }),
      ...times(500, (route) =>
        site(
          `ports${route}`,
          sixteen(20_000, (port) => ({ name: "ports", port })),
        ),
      ),
    ],
  },
  "500 settings on a Service of 5,000 endpoints": variantsOfService(500, 5, (index) => ({
    connectionLimits: { maxConnections: index + 1 },
  })),
  "100 health checks of 1,000 endpoints, every 100 ms": variantsOfService(100, 1, (index) => ({
    healthCheck: { interval: "100ms", unhealthyThreshold: index + 1 },
  })),
  "500 XBackends that select among 2,000 Pods": {
    objects: () => [
      ...times(500, (index) => [
        m.experimental("XBackend", `tenant/x${index}`, {
          type: "EndpointSelector",
          endpointSelector: { matchLabels: { team: "a", app: `app${index}` } },
          port: { number: 9 },
        }),
        site(`pods${index}`, { backendRefs: [{ group: EXPERIMENTAL_GROUP, kind: "XBackend", name: `x${index}` }] }),
      ]),
      ...times(2000, (index) => pod(index)),
    ],
    edit: (turn) => [pod(2000 + turn)],
  },
  "100 ListenerSets of 64 HTTPS listeners": {
    fault: "2,000 listeners",
    objects: () => [m.secret("tenant/tls", PAIR), ...listenerSets(100, secure(["tls"]))],
  },
  "300 ListenerSets of 64 HTTP listeners": {
    fault: "2,000 listeners",
    objects: () => listenerSets(300, (index) => m.http(PORTS.http, { hostname: `host${index}.test` })),
  },
  "50 ListenerSets of 64 ports": {
    fault: "limit of 128 MiB",
    objects: () => listenerSets(50, (index) => m.http(PORTS.spare + index)),
  },
  "128 listeners with 64 certificates each": {
    fault: "limit of 128 MiB",
    objects: () => {
      const names = times(64, (index) => `tls${index}`);
      return [...names.map((name) => m.secret(`tenant/${name}`, PAIR)), ...listenerSets(2, secure(names))];
    },
  },
  "640 listeners that name one chain of 200 KiB": {
    fault: "limit of 128 MiB",
    objects: () => [m.secret("tenant/tls", { ...PAIR, cert: PAIR.cert + ROOTS }), ...listenerSets(10, secure(["tls"]))],
  },
  "300 redirecting routes under a certificate of 5,000 names": {
    objects: () => [
      m.secret("tenant/tls", MANY_NAMES),
      ...listenerSets(1, (index) => (index ? m.http(PORTS.spare) : m.https(PORTS.https, ["tls"])), 2),
      m.trafficPolicy("tenant/redirect", "ListenerSet/set0", { httpsRedirect: {} }),
      ...times(300, (index) => tenantRoute(`r${index}`, [m.rule(`/${index}`, "web")], undefined, onSets(1))),
    ],
  },
  "1,000 redirecting ListenerSets with a route each": {
    objects: () => [
      m.secret("tenant/tls", PAIR),
      ...listenerSets(
        1000,
        (index) => {
          const hostname = `host${index >> 1}.test`;
          return index % 2 ? m.http(PORTS.http, { hostname }) : m.https(PORTS.https, ["tls"], { hostname });
        },
        2,
      ),
      ...times(1000, (index) => [
        m.trafficPolicy(`tenant/set${index}`, `ListenerSet/set${index}`, { httpsRedirect: {} }),
        tenantRoute(`r${index}`, [TO_WEB], undefined, { parentRefs: [{ kind: "ListenerSet", name: `set${index}` }] }),
      ]),
    ],
  },
  "100 routes on 2,048 listeners each": {
    fault: "limit of 128 MiB",
    objects: () => [
      ...listenerSets(32, (index) => m.http(PORTS.http, { hostname: `host${index}.test` })),
      ...times(100, (index) => tenantRoute(`r${index}`, [m.rule(`/${index}`, "web")], undefined, onSets(32))),
    ],
  },
  "one route on 2,048 listeners with a policy each": {
    fault: "limit of 128 MiB",
    objects: () => [
      ...listenerSets(32, (index) => m.http(PORTS.http, { hostname: `host${index}.test` })),
      ...times(128, (policy) => {
        const targets = times(16, (index) => `ListenerSet/set${policy >> 2}/l${16 * (policy % 4) + index}`);
        return m.trafficPolicy(`tenant/p${policy}`, targets, { maxRequestSize: policy + 1 });
      }),
      tenantRoute(
        "wide",
        times(16, (rule) => ({ matches: times(8, (index) => m.prefix(`/${rule}/${index}`)), ...TO_WEB })),
        undefined,
        onSets(32),
      ),
    ],
  },
  "1,000 routes under a selector of 50,000 values": {
    objects: () => {
      const matchExpressions = [{ key: "team", operator: "NotIn", values: times(50_000, (index) => `v${index}`) }];
      const allowedRoutes = { namespaces: { from: "Selector", selector: { matchExpressions } } };
      return [
        ...listenerSets(1, () => m.http(PORTS.spare, { allowedRoutes }), 1),
        ...times(1000, (index) => tenantRoute(`r${index}`, [TO_WEB], [`host${index}.test`], onSets(1))),
      ];
    },
  },
  "30 TLSRoutes of 1,024 hostnames": {
    fault: "limit of 128 MiB",
    objects: () => tlsRoutes(30, serverNames),
  },
  "one TLSRoute of 1,024 hostnames on 256 ports": {
    fault: "limit of 128 MiB",
    objects: () => [
      ...listenerSets(4, (index) => ({ protocol: "TLS", port: PORTS.spare + index, tls: { mode: "Passthrough" } })),
      ...tlsRoutes(1, serverNames, onSets(4)),
    ],
  },
  "one TLSRoute of 1,024 hostnames and 2,048 address ranges": {
    fault: "limit of 128 MiB",
    objects: () => {
      const ranges = (first: number) => times(1024, (index) => `10.${first}.${index >> 8}.${index & 255}`);
      const policy = m.trafficPolicy("tenant/ip", "TLSRoute/tls0", { ip: { allow: ranges(0), deny: ranges(1) } });
      return [policy, ...tlsRoutes(1, serverNames)];
    },
  },
  "1,000 HTTPS hosts and 640 ports that redirect to them": {
    fault: "limit of 4 ports",
    objects: () => [
      m.secret("tenant/tls", PAIR),
      ...listenerSets(10, (index) => (index ? m.http(PORTS.spare + index) : m.https(PORTS.https, ["tls"]))),
      m.trafficPolicy(
        "tenant/redirect",
        times(10, (set) => `ListenerSet/set${set}`),
        { httpsRedirect: {} },
      ),
      ...times(1000, (index) => {
        const parentRefs = [{ kind: "ListenerSet", name: "set0", sectionName: "l0" }];
        return tenantRoute(`r${index}`, [TO_WEB], [`host${index}.test`], { parentRefs });
      }),
    ],
  },
  "2,048 TLS hostnames under 1,000 wildcard routes": {
    fault: "limit of 64 TLSRoutes",
    objects: () => tlsRoutes(1002, (route) => (route < 2 ? serverNames(route) : ["*.test"])),
  },
  "4,000 hostnames of 120 labels": {
    fault: "limit of 128 MiB",
    objects: () =>
      times(250, (route) => {
        const hostnames = times(16, (index) => `${"a.".repeat(118)}r${route}-${index}.test`);
        return tenantRoute(`deep${route}`, [m.rule("/app", "web")], hostnames);
      }),
  },
  "200 protected hostless routes that leave 500 hosts": {
    objects: () => [
      ...times(500, (index) => site(`host${index}`, m.rule("/app", "web"))),
      ...times(200, (index) => [
        tenantRoute(`gone${index}`, [m.rule(`/app/${index}`, "web")]),
        m.trafficPolicy(`tenant/gone${index}`, `HTTPRoute/gone${index}`, { ip: { allow: ["192.0.2.1"] } }),
      ]),
    ],
    edit: () =>
      times(200, (index) => tenantRoute(`gone${index}`, [TO_WEB], undefined, { parentRefs: [{ name: "none" }] })),
  },
  "500 policies that each vouch for a header to one auth server": {
    fault: "256 identity headers",
    objects: () => [
      m.service("tenant/auth"),
      m.opaqueSecret("tenant/users", { auth: htpasswd("a", "b") }),
      ...times(500, (index) => {
        const basicAuth = { secretRef: { name: "users" }, identityHeader: `x-user-${index}` };
        const forwardAuth = { backendRef: { name: "auth", port: 80 } };
        return [
          m.service(`tenant/s${index}`),
          site(`auth${index}`, toService(`s${index}`)),
          m.trafficPolicy(`tenant/auth${index}`, `HTTPRoute/auth${index}`, { basicAuth, forwardAuth }),
        ];
      }),
    ],
  },
  "500 routes that each vouch for 64 headers to one Service": {
    fault: "256 identity headers",
    objects: () => [
      m.service("tenant/auth"),
      ...times(500, (route) => site(`auth${route}`, vouchingFor(times(64, (index) => `x-user-${route}-${index}`)))),
    ],
  },
};

function pod(index: number): m.Manifest {
  const body = {
    spec: { containers: [{ name: "app", image: "app" }] },
    status: { podIP: `198.18.${index >> 8}.${index & 255}`, conditions: [{ type: "Ready", status: "True" }] },
  };
  return m.manifest("v1", "Pod", `tenant/pod${index}`, body, { labels: { team: "a", app: `app${index % 500}` } });
}
