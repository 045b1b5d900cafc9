// Resolves a backendRef that names a Service. The Service's port decides the protocol, by its `appProtocol`, and a
// BackendTLSPolicy decides on TLS. An ExternalName Service becomes a backend that Envoy finds by DNS.
import type { Read } from "../../../collection/derive.ts";
import { onceEach } from "../../../collection/once-each.ts";
import { type Backend, typeInName } from "../../../ir/backend.ts";
import { Problem } from "../../../object/problem.ts";
import { keyOf, type ObjectRef, titleOf } from "../../../object/ref.ts";
import type { Service } from "../../../table/resources.ts";
import { udpAddress } from "../endpoints.ts";
import { findPort, hasPortNamed, listPorts } from "../service-ports.ts";
import {
  type BackendInputs,
  type BackendKind,
  backendNotFound,
  type BackendRequest,
  isHttp,
  unusableBackend,
  wrongProtocol,
} from "./kind.ts";

/** The backend kind for Services. */
export const SERVICE: BackendKind = {
  group: "",
  kind: "Service",
  nameWithArticle: "a Service",
  resolve: resolveService,
};

/** The appProtocols that mean TLS. Plain HTTP to such a port would send in the clear what was meant to be encrypted. */
const TLS_APP_PROTOCOLS = ["https", "kubernetes.io/wss", "wss", "grpcs"];

/** The appProtocols that mean HTTP/2, with or without TLS. Kubernetes defines the first, and charts write the others. */
const HTTP2_APP_PROTOCOLS = ["kubernetes.io/h2c", "h2c", "h2", "http2", "grpc", "grpcs"];

function resolveService(inputs: BackendInputs, read: Read, request: BackendRequest): Backend | Problem {
  const { ref, port, protocol: requested } = request;
  const key = keyOf(ref);
  const service = read.get(inputs.table.services, key);
  if (!service) return backendNotFound(request);

  const transport = requested === "udp" ? "UDP" : "TCP";
  const servicePort = findPort(service, transport, port);
  if (!servicePort) {
    const clause = `which has no ${transport} port ${port} (it has ${listPorts(service)[transport]}). Add that port, or use another.`;
    return unusableBackend(request, "BackendNotFound", clause);
  }

  const { name: portName, targetPort, appProtocol = "" } = servicePort;
  const tls = requested === "udp" ? undefined : tlsForPort(inputs, read, ref, service, portName);
  const sendsPlainHttp = isHttp(requested) && !tls && !request.unverifiedTls;
  if (sendsPlainHttp && TLS_APP_PROTOCOLS.includes(appProtocol.toLowerCase())) {
    const clause = `whose port ${port} has appProtocol ${appProtocol}. Give it a BackendTLSPolicy, or use a port without TLS.`;
    return unusableBackend(request, "UnsupportedProtocol", clause);
  }
  // A port for WebSockets speaks HTTP/1.1, so it cannot serve a reference that needs HTTP/2, such as a GRPCRoute's.
  if (requested === "h2c" && appProtocol.startsWith("kubernetes.io/ws")) return wrongProtocol(request);
  const switchesToHttp2 = requested === "http1" && HTTP2_APP_PROTOCOLS.includes(appProtocol.toLowerCase());
  const protocol = switchesToHttp2 ? "h2c" : requested;

  // The name is that of Envoy's cluster, such as "default/web/80" or "default/web/80/h2c".
  const baseName = [key, port].join("/");
  const name = protocol === "http1" ? baseName : [baseName, protocol].join("/");
  if (request.useClusterIP && service.clusterIP && requested !== "udp") {
    const target = { type: "dns", ref, hostname: service.clusterIP, port: servicePort.port } as const;
    return { name: `${name}/cluster-ip`, baseName, protocol, tls, target };
  }
  const hostname = service.externalName;
  if (hostname === undefined) {
    const target = { type: "service", ref, service: key, port: servicePort.port, portName } as const;
    return { name, baseName, protocol, tls, target };
  }

  const host = { hostname, port: typeof targetPort === "number" ? targetPort : servicePort.port };
  const verdict = inputs.externalHosts.check(read, { list: "backends", namespace: ref.namespace ?? "", ...host });
  if (verdict.refusal !== undefined)
    return unusableBackend(request, "UnsupportedValue", `which is of type ExternalName. ${verdict.refusal}`);
  if (requested === "udp" && !udpAddress(hostname)) {
    const clause = "whose externalName cannot be resolved for UDP. Use localhost or an IP address.";
    return unusableBackend(request, "UnsupportedValue", clause);
  }
  const target = { type: "dns", ref, ...host, ...verdict } as const;
  return { name: `${name}/${typeInName(target)}`, baseName, protocol, tls, target };
}

/**
 * Whether one of the policies on a Service has a sectionName that is none of its ports. `onceEach` memoizes the answer
 * by the identity of both arguments.
 */
const namesMissingPort = onceEach((policiesBySection: ReadonlyMap<string, unknown>) =>
  onceEach((service: Service) => [...policiesBySection.keys()].some((section) => !hasPortNamed(service, section))),
);

/**
 * Returns the TLS settings of the BackendTLSPolicy for one port, or "refused" if the port must get no traffic. That is
 * so if its policy is invalid. It is also so if it has none, and another policy's sectionName names no port: that
 * policy may have been meant for this port, which must then not be reached in the clear.
 */
function tlsForPort(
  { tlsPolicies }: BackendInputs,
  read: Read,
  ref: ObjectRef,
  service: Service,
  portName: string | undefined,
): Backend["tls"] {
  const policy = tlsPolicies.valueFor(read, { ...ref, section: portName });
  if (policy instanceof Problem) return "refused";
  if (policy) return policy;
  // `winners` has the policy that is in force on each section of the Service, once conflicts are settled.
  const policiesBySection = read.get(tlsPolicies.winners, titleOf(ref));
  return policiesBySection && namesMissingPort(policiesBySection)(service) ? "refused" : undefined;
}
