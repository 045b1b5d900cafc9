// Between them, these have every field of the released TrafficPolicy and ProxyConfig.
import { createHash, type KeyObject } from "node:crypto";
import { NODE_IP } from "../../support/cluster.ts";
import { jwksOf } from "../../support/issuers.ts";
import * as m from "../../support/manifests.ts";

export const PASSWORD = "ann:a-password";
export const API_KEY = "a-key-for-this-test";
export const TOKEN_ISSUER = "https://tokens.test";

export interface Surroundings {
  readonly namespace: string;
  /** Signs the tokens of TOKEN_ISSUER and of `discoveredIssuer`. */
  readonly key: KeyObject;
  /** Postern asks it for its endpoints. */
  readonly discoveredIssuer: string;
  /** The OpenID Connect provider behind the Service "provider". */
  readonly provider: { readonly url: string; readonly clientSecret: string };
}

const backendRef = (namespace: string, name: string) => ({ group: "", kind: "Service", namespace, name, port: 80 });

/** Short, but long enough for kube-proxy to notice on a busy machine. */
export const DRAIN = { delaySeconds: 5, timeSeconds: 5 };

/** For the Gateway "main". It has the fields that only the operator may set. */
export const operatorConfig = (namespace: string) =>
  m.proxyConfig(`postern-system/${namespace}`, {
    gateways: [{ namespace, name: "main" }],
    replicas: 1,
    disruptionBudget: { minAvailable: 1 },
    resources: { requests: { cpu: "10m" }, limits: { memory: "512Mi" } },
    scheduling: {
      nodeSelector: { "kubernetes.io/os": "linux" },
      tolerations: [{ key: "edge", operator: "Exists" }],
      affinity: {
        nodeAffinity: {
          preferredDuringSchedulingIgnoredDuringExecution: [
            { weight: 1, preference: { matchExpressions: [{ key: "edge", operator: "Exists" }] } },
          ],
        },
      },
      topologySpreadConstraints: [
        { topologyKey: "kubernetes.io/hostname", maxSkew: 1, whenUnsatisfiable: "ScheduleAnyway" },
      ],
      priorityClassName: "system-cluster-critical",
    },
    service: {
      name: "front",
      type: "LoadBalancer",
      annotations: { "example.com/internal": "true" },
      loadBalancerClass: "example.com/lab",
      loadBalancerSourceRanges: ["10.0.0.0/8"],
      nodePorts: [{ port: 80, nodePort: 30079 }],
      externalTrafficPolicy: "Cluster",
      ipFamilies: ["IPv4"],
      ipFamilyPolicy: "SingleStack",
    },
    addresses: ["edge.test"],
    drain: DRAIN,
    clientAddress: { trustedRanges: ["192.0.2.0/24"], proxyProtocol: { mode: "Optional", from: ["10.0.0.0/8"] } },
    tls: { minVersion: "TLSv1.2", maxVersion: "TLSv1.3", ciphers: ["ECDHE-ECDSA-AES128-GCM-SHA256"] },
    limits: { connections: 1000, requestHeadersKiB: 64, requestHeaderCount: 120, concurrentStreams: 200 },
    timeouts: {
      handshake: "20s",
      requestHeaders: "20s",
      requestIdle: "4m",
      connectionIdle: "30m",
      connectionAge: "2h",
      tcpIdle: "30m",
    },
    http: {
      escapedSlashes: "Reject",
      underscoreHeaders: "Reject",
      http10: { enabled: true, defaultHost: "open.test" },
      upgrades: ["SPDY/3.1"],
    },
    accessLog: {
      enabled: true,
      extraFields: ["tls_version"],
      omitFields: ["user_agent"],
      requestHeaders: ["X-Tenant"],
      responseHeaders: ["X-Cache"],
      otlp: { backendRef: backendRef(namespace, "collector") },
    },
    metrics: { perRoute: true },
    image: "docker.io/envoyproxy/envoy:distroless-v1.40.2",
    hostPorts: false,
    podPatch: { metadata: { annotations: { patched: "yes" } } },
  });

/** The fields that those above exclude. */
export const tenantConfig = (name: string) =>
  m.proxyConfig(name, {
    autoscaling: { minReplicas: 1, maxReplicas: 1, targetCPUUtilizationPercentage: 80 },
    disruptionBudget: { maxUnavailable: 1 },
    clientAddress: { trustedHops: 1 },
    limits: { requestHeadersKiB: 8 },
  });

/** By name. Each is for the rule "all" of the HTTPRoute with that name. */
function policySpecs({ namespace, key, discoveredIssuer, provider }: Surroundings): Record<string, object> {
  const jwt = { issuer: TOKEN_ISSUER, audiences: ["api"] };
  const claims = {
    requiredClaims: [{ name: "groups", values: ["staff"] }],
    claimHeaders: [{ claim: "sub", header: "X-Subject" }],
  };
  const client = { clientID: "app", clientSecretRef: { namespace, name: "credentials" } };
  const headers = {
    set: [
      { name: "X-Set", value: "a" },
      { name: "X-Set-Host", from: "Host" },
    ],
    add: [
      { name: "X-Added", value: "b" },
      { name: "X-Added-Id", from: "RequestID" },
    ],
    remove: ["X-Removed"],
  };
  return {
    password: {
      ip: { allow: ["10.0.0.0/8"], deny: ["10.1.0.0/16"] },
      rateLimits: [{ requests: 10_000, per: "Second", header: "X-Tenant" }],
      basicAuth: { secretRef: { namespace, name: "credentials" }, realm: "Staff", identityHeader: "X-User" },
      exemptPaths: ["/healthz"],
      exemptNamespaces: ["status"],
      loadBalancing: { consistentHash: { header: "X-Tenant" } },
    },
    key: {
      apiKeys: { secretRef: { namespace, name: "credentials" }, header: "X-Key", identityHeader: "X-Client" },
      loadBalancing: { consistentHash: { cookie: "tenant" } },
    },
    forward: {
      forwardAuth: {
        backendRef: backendRef(namespace, "auth"),
        path: "/auth",
        signInURL: "https://sign-in.test/",
        identityHeaders: ["X-Account"],
      },
      loadBalancing: { consistentHash: { queryParam: "tenant" } },
    },
    "inline-keys": { jwt: { ...jwt, ...claims, jwks: jwksOf(key), header: "X-Token", cookie: "token" } },
    "stored-keys": { jwt: { ...jwt, jwksRef: { kind: "Secret", namespace, name: "credentials" } } },
    "fetched-keys": { jwt: { ...jwt, jwksURL: "http://tokens.test/keys", backendRef: backendRef(namespace, "auth") } },
    "discovered-keys": { jwt: { ...jwt, issuer: discoveredIssuer } },
    "discovered-login": { oidc: { ...client, ...claims, issuer: discoveredIssuer } },
    login: {
      oidc: {
        ...client,
        ...claims,
        issuer: provider.url,
        scopes: ["email"],
        callbackPath: "/back",
        logoutPath: "/out",
        cookieDomain: "login.test",
        forwardAccessToken: true,
        authorizationURL: `${provider.url}/auth`,
        tokenURL: `${provider.url}/token`,
        endSessionURL: `${provider.url}/session/end`,
        jwksURL: `${provider.url}/jwks`,
        backendRef: backendRef(namespace, "provider"),
      },
    },
    shaped: {
      skipInheritedAccess: true,
      maxRequestSize: "1Mi",
      compression: { enabled: true, encodings: ["gzip"], contentTypes: ["text/html"] },
      rewrite: { pattern: "^/(.*)", replacement: "/v1/$1" },
      errorPages: [
        { codes: [404], body: "Not here.", contentType: "text/plain" },
        { codes: [503], backendRef: backendRef(namespace, "app"), path: "/sorry" },
      ],
      httpsRedirect: { enabled: true, statusCode: 301, port: 8443 },
      requestHeaders: headers,
      responseHeaders: headers,
      timeouts: { idle: "1m", connect: "10s", keepAlive: "2s" },
      loadBalancing: { cookieAffinity: { name: "affinity", lifetime: "1h" } },
      healthCheck: {
        enabled: true,
        path: "/healthz",
        host: "app.test",
        interval: "5s",
        timeout: "5s",
        unhealthyThreshold: 3,
        healthyThreshold: 1,
      },
      outlierEjection: { enabled: true, consecutiveErrors: 10, duration: "10s", maxPercent: 30 },
      connectionLimits: { maxConnections: 500, maxPendingRequests: 500, maxRequests: 500 },
      preferZone: true,
    },
    answered: {
      respond: { statusCode: 418, body: "Closed today.", contentType: "text/plain" },
      loadBalancing: { algorithm: "RoundRobin" },
      unverifiedTLS: true,
    },
  };
}

/** A route for NAME.test and its policy, for each of the specs, and what they refer to. */
export function guardedRoutes(surroundings: Surroundings): m.Manifest[] {
  const [user, password = ""] = PASSWORD.split(":");
  return [
    m.opaqueSecret("credentials", {
      auth: `${user}:{SHA}${createHash("sha1").update(password).digest("base64")}`,
      "api-keys": `acme:${API_KEY}`,
      "client-secret": surroundings.provider.clientSecret,
      "jwks.json": jwksOf(surroundings.key),
    }),
    ...m.backedService("collector", { address: NODE_IP, port: 4317 }),
    m.manifest("gateway.networking.k8s.io/v1", "ReferenceGrant", "collector", {
      spec: {
        from: [{ group: "postern.dev", kind: "ProxyConfig", namespace: "postern-system" }],
        to: [{ group: "", kind: "Service" }],
      },
    }),
    ...Object.entries(policySpecs(surroundings)).flatMap(([name, spec]) => [
      m.route(name, [m.rule("/", "app", { name: "all" })], { hostnames: [`${name}.test`] }),
      m.trafficPolicy(name, [], {
        targetRefs: [{ group: "gateway.networking.k8s.io", kind: "HTTPRoute", name, sectionName: "all" }],
        ...spec,
      }),
    ]),
  ];
}
