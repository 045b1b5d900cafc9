// What the schemas cannot say: how a reference comes to resolve, and what the API server checks in code.
import { TrafficPolicySpec } from "../../../api/v1alpha1/traffic-policy.ts";
import { REQUEST_VALUES } from "../../../internal/ir/template.ts";
import { EXPERIMENTAL_GROUP, GATEWAY_GROUP, POSTERN_GROUP } from "../../../internal/table/resources.ts";
import { awkwardCredentials, awkwardJwks, inBase64 } from "./credentials.ts";
import { awkwardPair, PAIRS } from "./pem.ts";
import type { Random } from "./random.ts";
import { ADDRESSES, draw, type Family, IPV4, IPV6, path, pattern, token, unresolvable } from "./text.ts";
import type { Hint } from "./values.ts";

/** Each scene starts with a sound object of each of these names, for every kind that can be referred to. */
export const NAMES = ["constructor", "s".repeat(63)];
export const NAMESPACES = ["default", "0"];
/** Nothing but a policy refers to a route, so it can have any name. */
export const ROUTE_NAMES = [
  "0",
  "a.b",
  "a-b",
  "a.b.c",
  "route",
  "constructor",
  "r".repeat(253),
  `${"a.".repeat(126)}a`,
];
export const POLICY_SETTINGS = Object.keys(TrafficPolicySpec["properties"]).filter((name) => name !== "targetRefs");
/** Sound routes for policies to aim at. Their rules have the `NAMES`. */
export const GUARDED = ["guarded-1", "guarded-2", "guarded-3"];
export const ZONE = "a";
export const LABELS = { constructor: "a.b" };

export type Ports = Readonly<Record<"HTTP" | "HTTPS" | "TLS" | "TCP" | "UDP", number>>;

type Suggest = Hint[1];

const usually =
  (suggest: Suggest, probability = 0.9): Suggest =>
  (random, limits) =>
    random.chance(probability) ? suggest(random, limits) : undefined;
const oneOf =
  (...choices: unknown[]): Suggest =>
  (random) =>
    random.pick(choices);
const from =
  (family: Family): Suggest =>
  (random, limits) =>
    draw(random, family, limits);

function ref(random: Random, ...kinds: (readonly [group: string, kind: string])[]) {
  const [group, kind] = random.pick(kinds);
  const namespace = kind !== "ClusterTrustBundle" && random.chance(0.1) ? random.pick(NAMESPACES) : undefined;
  const port = kind === "Service" ? 80 : undefined;
  return { group, kind, namespace, name: random.pick(NAMES), port, sectionName: undefined };
}

const SERVICE = ["", "Service"] as const;
const X_BACKEND = [EXPERIMENTAL_GROUP, "XBackend"] as const;
const MAIN = { group: GATEWAY_GROUP, kind: "Gateway", namespace: "default", name: "main" };
const WHOLE = { sectionName: undefined, port: undefined };

function listener(random: Random, ports: readonly Ports[]) {
  const protocol = random.pick(["HTTP", "HTTPS", "HTTPS", "TLS", "TCP", "UDP"] as const);
  const portOf = random.chance(0.9) ? protocol : random.pick(["HTTP", "HTTPS", "TCP"] as const);
  const mode = protocol === "TLS" && random.chance(0.5) ? "Passthrough" : "Terminate";
  const certificateRefs = random.some(3, () => ({ name: random.pick(NAMES) }));
  return {
    protocol,
    port: random.pick(ports)[portOf],
    tls: protocol === "HTTPS" || protocol === "TLS" ? { mode, certificateRefs } : undefined,
    ...(random.chance(0.7) && { allowedRoutes: { namespaces: { from: "All" } } }),
  };
}

function slice(random: Random) {
  const [addressType, pool] = random.pick([
    ["IPv4", IPV4],
    ["IPv4", IPV4],
    ["IPv6", IPV6],
    ["FQDN", ["a.invalid"]],
  ] as const);
  const flag = () => random.pick([true, true, false, undefined]);
  const endpoints = random.some(6, () => ({
    addresses: [random.pick<string>(pool)],
    conditions: { ready: flag(), serving: flag(), terminating: flag() },
    hints: random.chance(0.8) ? { forZones: [{ name: random.pick([ZONE, "b"]) }] } : undefined,
  }));
  return { addressType, endpoints };
}

function servicePorts(random: Random) {
  const appProtocol = random.pick([undefined, "kubernetes.io/h2c", "kubernetes.io/ws", "HTTPS", "constructor"]);
  const targetPort = random.pick([1, 65_535, "constructor"]);
  return [
    { name: "tcp", port: 80, protocol: "TCP", appProtocol, targetPort },
    {
      name: random.pick(["udp", ...NAMES]),
      port: random.pick([80, 80, 65_535]),
      protocol: random.pick(["UDP", "SCTP"]),
      targetPort,
    },
  ];
}

function service(random: Random) {
  const name = random.chance(0.5) ? unresolvable(random) : random.pick(["192.0.2.10", "localhost"]);
  const externalName = random.chance(0.5) ? name + random.pick(["", "."]) : undefined;
  return { type: externalName ? "ExternalName" : "ClusterIP", externalName, ports: servicePorts(random) };
}

function secret(random: Random) {
  const { cert, key } = awkwardPair(random);
  const data = inBase64({ "tls.crt": cert, "tls.key": key, ...awkwardCredentials(random) });
  return { type: random.pick(["Opaque", "kubernetes.io/tls"]), data, stringData: undefined };
}

function policyTarget(random: Random) {
  const [kind, name, sectionName] = random.pick([
    ["Gateway", "main"],
    ["Gateway", "main", `shared-${random.pick(["http", "https", "tls", "tcp", "udp"])}`],
    ["ListenerSet", random.pick(NAMES)],
    [`${random.pick(["HTTP", "HTTP", "GRPC", "TLS", "TCP", "UDP"])}Route`, random.pick(ROUTE_NAMES)],
    ["HTTPRoute", random.pick(GUARDED)],
    ["HTTPRoute", random.pick(GUARDED)],
    ["HTTPRoute", random.pick(GUARDED), random.pick(NAMES)],
  ]);
  return { kind, name, sectionName };
}

function url(random: Random): string {
  const port = random.pick(["", "", ":1", ":65535"]);
  const rest = random.pick(["", path(random), `${path(random)}?${token(random).replaceAll("#", "")}`]);
  return `${random.pick(["http", "https"])}://${unresolvable(random)}${port}${rest}`;
}

const TEMPLATE_PARTS = [...REQUEST_VALUES.map((name) => `{${name}}`), "{Header:a}", "{{", "}", '"', "\\", "]]", "é"];
const template: Family = (random) =>
  random.some(3, () => (random.chance(0.5) ? token(random) : random.pick(TEMPLATE_PARTS))).join("");

/** One access rule that cannot be used keeps all its policy's others from Envoy, so these seldom miss. */
const POLICY_HINTS: Hint[] = [
  [
    /^TrafficPolicy\.spec$/,
    (random) => {
      const left = POLICY_SETTINGS.filter(() => random.chance(0.45));
      // Every route has the `LABELS`, the bystander too, so few policies select.
      const targets = random.chance(0.9) && {
        targetRefs: random.some(3, () => policyTarget(random)),
        targetSelectors: undefined,
      };
      return { ...Object.fromEntries(left.map((name) => [name, undefined])), ...targets };
    },
  ],
  [/^TrafficPolicy\.spec\.targetRefs\[]$/, usually(policyTarget)],
  // Nobody here asks an issuer for its endpoints.
  [
    /\.jwt$/,
    usually((random) => ({
      allowAnyAudience: true,
      ...random.pick([
        { jwksURL: url(random) },
        { jwks: awkwardJwks(random) },
        { jwksRef: { name: random.pick(NAMES) } },
      ]),
    })),
  ],
  [
    /\.oidc$/,
    usually((random) => ({
      allowAnyAccount: true,
      authorizationURL: url(random),
      tokenURL: url(random),
      jwksURL: url(random),
    })),
  ],
  [/\.(issuer|\w+URL|forwardAuth\.url)$/, url],
  [/^TrafficPolicy\..*\.(template|signInLocation|respond\.location|backendHost|to)$/, usually(from(template), 0.95)],
  [/\.cors\.allowOrigins\[]$/, usually(oneOf("*", "http://a", "https://*.a.invalid:65535"), 0.95)],
  [/\.subjectPattern$/, usually(oneOf("CN=a", "(?i)é|]]"), 0.5)],
  [/\.caRef$/, usually((random) => ({ name: random.pick(NAMES), namespace: undefined }), 0.97)],
  [
    /^TrafficPolicy\..*\.(headers|successHeaders|set|add)\[]\.name$/,
    usually(oneOf("a", "X-A", "0", "-", "cookie"), 0.8),
  ],
  [/\.clientCertificate\.headers\.\w+$/, usually((random) => `x-${random.below(50)}`)],
  [
    /\.(secretRef|clientSecretRef|jwksRef|backendTLS\.clientCertificateRef)$/,
    usually((random) => ({ name: random.pick(NAMES), namespace: undefined }), 0.97),
  ],
  [
    /\.(ip\.\w+|exempt)\[]$/,
    usually(
      (random) =>
        random.pick([...IPV4, ...IPV6, "0.0.0.0", "::", "127.0.0.1"]) +
        random.pick(["", "/0", "/032", `/${random.below(33)}`]),
      0.98,
    ),
  ],
  [
    /\.(requiredClaims\[]\.name|claim)$/,
    usually((random) => random.some(2, () => token(random).replaceAll(".", "é")).join(".")),
  ],
  [
    /^TrafficPolicy\..*[hH]eader(s\[])?$(?<!claimHeaders\[])/,
    usually(
      oneOf("a", "X-A", "0", "-", "constructor", "authorization", "cookie", "x-forwarded-for", "x-forwarded-proto"),
    ),
  ],
  [/\.exemptNamespaces\[]$/, usually(oneOf(...NAMESPACES))],
  [/\.(skipInheritedAccess|preferZone|unverifiedTLS)$/, usually(() => true)],
  [/\.(healthCheck|outlierEjection)\.enabled$/, usually(() => true, 0.5)],
  [
    /\.(healthCheck\.(interval|timeout)|outlierEjection\.duration|timeouts\.connect)$/,
    usually(oneOf("1s", "1s1ms", "10s"), 0.8),
  ],
  [/\.maxRequestSize$/, oneOf(-1, 0, 1, 2 ** 31 - 1, "0", "1k", "999999999Gi")],
  [/\.rewrite\.pattern$/, (random) => (random.chance(0.5) ? pattern(random) : "(.*)")],
  [/\.rewrite\.replacement$/, usually(from(path))],
];

/** A Gateway's own listeners keep off the `shared` ports, since its owner may spoil any listener of its own. */
export function hintsFor(shared: Ports, spare: Ports): Hint[] {
  const aSet = (random: Random) => ({ ...MAIN, kind: "ListenerSet", name: random.pick(NAMES) });
  return [
    ...POLICY_HINTS,
    [/\.externalHostname\.hostname$/, unresolvable],
    [/^GatewayClass\.spec\.controllerName$/, () => "postern.dev/gateway-controller"],
    [/^Gateway\.spec$/, () => ({ gatewayClassName: "postern", allowedListeners: { namespaces: { from: "All" } } })],
    [
      /^Gateway\.spec\.addresses\[]$/,
      (random) => random.pick([{ type: "IPAddress", value: random.pick(ADDRESSES) }, { type: "Hostname" }]),
    ],
    [/^Gateway\.spec\.listeners\[]$/, usually((random) => listener(random, [spare]))],
    [/^ListenerSet\.spec\.listeners\[]$/, usually((random) => listener(random, [shared, spare]))],
    [/^\w+Route\.spec$/, usually((random) => ({ parentRefs: [random.chance(0.8) ? MAIN : aSet(random)] }), 0.8)],
    [/\.parentRef(s\[])?$/, usually((random) => ({ ...MAIN, ...(random.chance(0.7) && WHOLE) }))],
    [/\.backendRef(s\[])?$/, usually((random) => ref(random, SERVICE, SERVICE, X_BACKEND))],
    [/Backend\w+Policy\.spec\.targetRefs\[]$/, usually((random) => ref(random, SERVICE, SERVICE, X_BACKEND))],
    [/\.targetRef(s\[])?$/, usually(() => ({ ...MAIN, ...WHOLE }))],
    [
      /\.caCertificateRefs\[]$/,
      usually((random) => ref(random, ["", "ConfigMap"], ["certificates.k8s.io", "ClusterTrustBundle"])),
    ],
    [/ertificateRef(s\[])?$/, usually((random) => ref(random, ["", "Secret"]))],
    [
      /\.parametersRef$/,
      usually((random) => ({ ...ref(random, [POSTERN_GROUP, "ProxyConfig"]), namespace: "default" })),
    ],
    [
      /^ProxyConfig\.spec$/,
      usually(() => ({ gateways: [{ namespace: "default", name: "main" }], ingress: undefined })),
    ],
    [/\.externalHosts\.\w+\[]\.hosts\[]$/, usually(() => "*")],
    [/^ProxyConfig\.spec\.metrics$/, usually(() => ({ perRoute: true }))],
    [
      /\.(trustedRanges|proxyProtocol\.from)\[]$/,
      (random) => random.pick(ADDRESSES) + random.pick(["", "/0", "/9", "/32"]),
    ],
    // The bystander's client must still get in: it sends no PROXY header, and may be slow.
    [
      /\.proxyProtocol$/,
      (random) => ({
        mode: random.pick(["Off", "Optional"]),
        from: random.pick([undefined, ["127.0.0.1/8", "127.0.0.2/8", "::/0"]]),
      }),
    ],
    [/^ProxyConfig\.spec\.limits\.connections$/, oneOf(0, 1000, 10_000_000)],
    // The operator could leave no room for the bystander.
    [/^ProxyConfig\.spec\.budget\.(overrides\[]\.)?(routes|listeners|endpoints|\w+MiB)$/, oneOf(1000, 65_536)],
    [/^ProxyConfig\.spec\.timeouts\./, oneOf("0s", "1m1ms", "99999h".repeat(4))],
    [
      /^ReferenceGrant\.spec\.from\[]$/,
      usually((random) => ({ ...MAIN, kind: "HTTPRoute", namespace: random.pick(NAMESPACES) })),
    ],
    [/^ReferenceGrant\.spec\.to\[]$/, usually((random) => ref(random, SERVICE, X_BACKEND))],
    [/\.endpointSelector\.matchLabels$/, usually(() => LABELS)],

    // Postern refuses most other values of these, and a rule that is refused sends little to Envoy.
    [/^BackendTLSPolicy\.spec$/, usually(() => ({ options: undefined }))],
    [/\.wellKnownCACertificates$/, usually(() => "System")],
    [/\.tracing$/, usually(() => ({ mode: "Enabled" }))],
    [/\.tracing\.provider\.headers\[]\.name$/, usually(oneOf("a", "X.b_c", "0", "te", "content-type", "__proto__"))],
    [/\.attributeKey$/, usually(oneOf("url.path", "client.address"))],
    [/\.(remove|allowed\w*Headers)\[]$/, usually(from(token))],
    [/\.(replaceFullPath|replacePrefixMatch|cookie\.path)$/, usually(from(path))],
    [/\.matches\[]\.path\.value$/, usually((random, limits) => draw(random, random.pick([path, pattern]), limits))],
    [/\.matches\[]\..*(value|service|method\.method)$/, usually(from(pattern), 0.5)],

    [/^Service\.spec$/, service],
    [/^EndpointSlice$/, slice],
    [
      /^EndpointSlice\.ports$/,
      (random) =>
        ["tcp", "udp"].map((name) => ({ name, port: random.pick([undefined, -1, 0, 1, 80, 65_535, 65_536]) })),
    ],
    [/^Secret$/, secret],
    [/^ConfigMap$/, (random) => ({ data: { "ca.crt": awkwardPair(random).cert, "jwks.json": awkwardJwks(random) } })],
    [
      /^ClusterTrustBundle\.spec\.trustBundle$/,
      (random) =>
        PAIRS.slice(random.below(PAIRS.length))
          .map(({ cert }) => cert)
          .join(""),
    ],
    [/^Pod\.status\.podIP$/, oneOf(...ADDRESSES)],
  ];
}
