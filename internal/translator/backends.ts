import type { HTTPRouteBackendRef as BackendRef } from "../../api/gateway/types.ts";
import type { Read } from "../collection/derive.ts";
import type { Backend } from "../ir/backend.ts";
import { keyOf, type ServicePort } from "../table/resources.ts";
import type { Table } from "../table/table.ts";
import { Problem } from "./conditions.ts";
import { udpAddress } from "./endpoints.ts";
import { checkGrant, type Referrer } from "./grants.ts";
import type { Settings } from "./settings.ts";
import type { Policies } from "./tls/backend-policy.ts";

export type { BackendRef };

export interface BackendInputs {
  readonly table: Table;
  readonly policies: Policies;
  readonly settings: Settings;
}

/** Speaking plain HTTP to these would send in the clear what was meant to be encrypted. */
const TLS_APP_PROTOCOLS = ["https", "kubernetes.io/wss"];

/** Reads the Service but never its endpoints, so pod churn reruns no route. */
export function resolveBackend(
  { table, policies, settings }: BackendInputs,
  read: Read,
  from: Referrer & Pick<Backend, "protocol">,
  { group, kind, namespace = from.namespace, name, port }: BackendRef,
  field: string,
): Backend | Problem {
  if (group !== "" || kind !== "Service") {
    return new Problem("InvalidKind", `${field} names kind ${kind} of group "${group}". Name a Service.`);
  }
  const denied = checkGrant(table, read, from, { group, kind, namespace, name }, field);
  if (denied) return denied;

  const key = keyOf({ namespace, name });
  const refuse = (reason: string, why: string): Problem => new Problem(reason, `${field} names Service ${key}, ${why}`);
  const service = read.get(table.services, key);
  if (!service) return refuse("BackendNotFound", "which does not exist. Create it, or correct the name.");

  const transport = from.protocol === "udp" ? "UDP" : "TCP";
  const ports = service.ports.filter(({ protocol }) => protocol === transport);
  const servicePort = ports.find((each) => each.port === port);
  if (!servicePort) {
    const known = ports.map((each) => each.port).join(", ") || "none";
    return refuse(
      "BackendNotFound",
      `which has no ${transport} port ${port} (it has ${known}). Add that port, or use another.`,
    );
  }
  const isHttp = from.protocol === "http1" || from.protocol === "h2c";
  if (
    isHttp &&
    TLS_APP_PROTOCOLS.includes(servicePort.appProtocol?.toLowerCase() ?? "") &&
    read.count(policies.byService, key) === 0
  ) {
    return refuse(
      "UnsupportedProtocol",
      `whose port ${port} has appProtocol ${servicePort.appProtocol}. Give it a BackendTLSPolicy, or use a port without TLS.`,
    );
  }
  if (service.externalName !== undefined && !settings.externalNames) {
    return refuse("UnsupportedValue", "which is of type ExternalName. In a cluster, use a Service that has endpoints.");
  }
  if (transport === "UDP" && service.externalName !== undefined && !udpAddress(service.externalName)) {
    return refuse("UnsupportedValue", "whose externalName cannot be resolved for UDP. Use localhost or an IP address.");
  }
  return backendOf(key, servicePort, from.protocol, service.externalName);
}

function backendOf(
  service: string,
  { name: portName, port, targetPort, appProtocol }: ServicePort,
  spoken: Backend["protocol"],
  hostname?: string,
): Backend {
  const protocol = spoken === "http1" && appProtocol === "kubernetes.io/h2c" ? "h2c" : spoken;
  const name = [service, port, ...(protocol === "http1" ? [] : [protocol])].join("/");
  if (hostname === undefined) return { name, protocol, target: { type: "service", service, portName } };
  const target = {
    type: "dns",
    service,
    portName,
    hostname,
    port: typeof targetPort === "number" ? targetPort : port,
  } as const;
  return { name: `${name}/dns`, protocol, target };
}
