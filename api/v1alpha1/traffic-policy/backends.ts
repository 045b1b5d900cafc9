// The schema of the fields of a TrafficPolicy that say how proxies reach backends: timeouts, load balancing, health
// checks and limits. If several policies above a route rule set one field, the most specific policy wins. The helpers
// are in ../schema.ts: a `section` is an object of optional fields, and bare numbers bound a value or a text's length.
import {
  atMostOne,
  choice,
  duration,
  headerName,
  integer,
  kindRef,
  secretRef,
  section,
  text,
  toggle,
} from "../schema.ts";

export const BACKEND_FIELDS = {
  timeouts: section("Timeouts, each inherited separately.", {
    request: duration(
      "How long a backend may take, from the end of the request to the end of its response, with all retries. It is for rules whose own timeouts do not limit that. The default, 0s, means no limit.",
    ),
    idle: duration(
      "How long a request or a TCP connection may pass no data. The default is the ProxyConfig's: 5m, or 1h for TCP. 0s means no limit.",
    ),
    connect: duration("How long connecting to a backend may take. The default is 5s."),
    keepAlive: duration(
      "How long an unused connection to a backend is kept. The default is 4s. Keep it below the backend's own. 0s means no limit.",
    ),
  }),
  loadBalancing: section(
    "How an endpoint is chosen. Set one field.",
    {
      algorithm: choice("The default is LeastRequest.", ["LeastRequest", "RoundRobin"]),
      consistentHash: section(
        "Sends equal values to one endpoint, and moves few of them when endpoints change. With no field, and for TCP, the value is the client's address.",
        {
          header: headerName("Hashes this header."),
          cookie: text("Hashes this cookie.", 256, "^[A-Za-z0-9._-]+$"),
          queryParam: text("Hashes this query parameter.", 256, "^[!-~]+$"),
          uri: toggle("Hashes the path with the query."),
        },
        atMostOne("header", "cookie", "queryParam", "uri"),
      ),
      cookieAffinity: section("Keeps each client on its endpoint, by a cookie that the proxy sets.", {
        name: text("The cookie's name. By default each rule has its own.", 128, "^[A-Za-z0-9._-]+$"),
        lifetime: duration("How long the cookie lasts. By default, until the browser closes."),
        path: text("The cookie's Path. The default is /.", 1024, "^/[!-:<-~]*$"),
        domain: text("The cookie's Domain.", 253, "^[A-Za-z0-9._-]+$"),
        sameSite: choice("The cookie's SameSite.", ["Strict", "Lax", "None"]),
        secure: toggle("Marks the cookie Secure over plain HTTP too."),
      }),
    },
    atMostOne("algorithm", "consistentHash", "cookieAffinity"),
  ),
  healthCheck: section("Has each proxy probe each endpoint, and use only those that pass. If none does, it uses all.", {
    enabled: toggle("False turns off an inherited setting."),
    path: text("The path that must answer 2xx. Without one, and for TCP, a probe only connects.", 1024, "^/[!-~]*$"),
    host: text(
      "The probe's Host. The default is the BackendTLSPolicy's hostname, or else NAME.NAMESPACE.svc.",
      253,
      "^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$",
    ),
    interval: duration("The time between probes, at least 100ms. The default is 5s."),
    timeout: duration("How long a probe may take, at most 10s. The default is 2s."),
    unhealthyThreshold: integer("Failed probes in a row that remove an endpoint. The default is 3.", 1, 100),
    healthyThreshold: integer("Passed probes that bring it back. The default is 1.", 1, 100),
  }),
  outlierEjection: section("Ejects an endpoint for a while when its requests keep failing.", {
    enabled: toggle("False turns off an inherited setting."),
    consecutiveErrors: integer(
      "5xx answers or failed connections in a row that eject an endpoint. The default is 5.",
      1,
      1000,
    ),
    duration: duration(
      "How long a first ejection lasts, at least 1s. It grows with each repeat, up to tenfold. The default is 30s.",
    ),
    maxPercent: integer("The largest share of the endpoints that may be ejected. The default is 50.", 1, 100),
  }),
  connectionLimits: section(
    "Limits for each backend and proxy. Past them a request gets 503. The default of each is 1,000,000.",
    {
      maxConnections: integer(
        "Open connections. Further requests wait for one, and further TCP connections are closed.",
        1,
        1_000_000,
      ),
      maxPendingRequests: integer("Requests that wait for a connection.", 1, 1_000_000),
      maxRequests: integer("Requests under way.", 1, 1_000_000),
    },
  ),
  preferZone: toggle("Has each proxy use the endpoints whose EndpointSlice hint names its zone, while there are any."),
  unverifiedTLS: toggle(
    "Uses TLS to backends that have no BackendTLSPolicy, and accepts any certificate. The operator must allow it.",
  ),
  backendTLS: section(
    "Uses TLS to backends that have no BackendTLSPolicy, with these settings.",
    {
      serverName: text("The name to send in SNI, which the backend's certificate must have.", 253, "^[A-Za-z0-9._-]+$"),
      caRef: kindRef(
        "An object whose key ca.crt holds the CAs to trust. Without it, any certificate is accepted, which the operator must allow.",
        ["ConfigMap", "Secret"],
      ),
      clientCertificateRef: secretRef("A TLS Secret with the certificate to show to the backend."),
    },
    { "!has(self.caRef) || has(self.serverName)": "caRef needs a serverName" },
  ),
  backendProtocol: choice("HTTP2 speaks HTTP/2 to Services, whatever their appProtocol. The default is Auto.", [
    "Auto",
    "HTTP2",
  ]),
  useClusterIP: toggle(
    "Sends traffic to a Service's cluster IP, and not to its endpoints, as some service meshes need.",
  ),
};

/** The fields above that fail closed: while one is invalid, the policy's targets refuse traffic. */
export const CLOSING_BACKEND_FIELDS = ["unverifiedTLS", "backendTLS"] as const;
