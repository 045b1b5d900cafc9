// From a backendRef to a backend. This never reads endpoints, so pod churn reruns no route.
import type { HTTPRouteBackendRef as BackendRef } from "../../api/gateway/types.ts";
import type { Collection } from "../collection/collection.ts";
import type { Read } from "../collection/derive.ts";
import { type Backend, type BackendTls, withoutDots } from "../ir/backend.ts";
import { EXPERIMENTAL_GROUP, keyOf, type Service, titleOf } from "../table/resources.ts";
import type { Table } from "../table/table.ts";
import { Problem } from "./conditions.ts";
import { udpAddress } from "./endpoints.ts";
import { checkGrant, type Referrer } from "./grants.ts";
import { onceEach } from "./once-each.ts";
import type { Policies } from "./policy/policies.ts";
import type { XBackendTraffic } from "./policy/xbackend-traffic.ts";
import { findPort, hasPortNamed, listPorts } from "./service-ports.ts";
import { EXTERNAL_REMEDY, type Settings } from "./settings.ts";
import type { CheckedXBackend } from "./xbackends.ts";

export type { BackendRef };

export interface BackendInputs {
  readonly table: Table;
  readonly settings: Settings;
  readonly xBackends: Collection<CheckedXBackend>;
  readonly tlsPolicies: Policies<BackendTls>;
  readonly xBackendTraffic: Policies<XBackendTraffic>;
}

type Protocol = Backend["protocol"];

/** Speaking plain HTTP to these would send in the clear what was meant to be encrypted. */
const TLS_APP_PROTOCOLS = ["https", "kubernetes.io/wss"];

const NOT_FOUND = new Problem("BackendNotFound", "which does not exist. Create it, or correct the name.");
const WRONG_PROTOCOL = new Problem(
  "UnsupportedProtocol",
  "whose protocol cannot be spoken from here. Use another backend.",
);

const isHttp = (protocol: Protocol): boolean => protocol === "http1" || protocol === "h2c";

export function resolveBackend(
  inputs: BackendInputs,
  read: Read,
  from: Referrer & { readonly protocol: Protocol; readonly unverifiedTls?: boolean },
  { group, kind, namespace = from.namespace, name, port }: BackendRef,
  field: string,
): Backend | Problem {
  const isService = group === "" && kind === "Service";
  if (!isService && (group !== EXPERIMENTAL_GROUP || kind !== "XBackend")) {
    return new Problem(
      "InvalidKind",
      `${field} names kind ${kind} of group "${group}". Name a Service or an XBackend.`,
    );
  }
  const denied = checkGrant(inputs.table, read, from, { group, kind, namespace, name }, field);
  if (denied) return denied;

  const key = keyOf({ namespace, name });
  const object = titleOf(kind, { namespace, name });
  const spoken = from.protocol === "auth" ? "http1" : from.protocol;
  const unverified = !!from.unverifiedTls && spoken !== "udp";
  const found = isService
    ? ofService(inputs, read, key, port, spoken, unverified)
    : ofXBackend(inputs, read, key, spoken);
  if (found instanceof Problem) return new Problem(found.reason, `${field} names ${object}, ${found.message}`);
  const backend: Backend =
    from.protocol === "auth"
      ? { ...found, name: `${found.name}/auth`, protocol: found.protocol === "h2c" ? "auth-h2c" : "auth" }
      : unverified && !found.tls
        ? { ...found, name: `${found.name}/unverified`, tls: "unverified" }
        : found;
  const traffic = inputs.xBackendTraffic.valueFor(read, { object });
  if (!traffic || traffic instanceof Problem) return backend;
  const { retryBudget, session } = traffic;
  return { ...(retryBudget ? leavingRetries(backend) : backend), retryBudget, session: backend.session ?? session };
}

/** For a rule with retries of its own. A backend with a budget leaves them to every rule, so that it has just one budget. */
export function leavingRetries(backend: Backend): Backend {
  return backend.leavesRetries ? backend : { ...backend, name: `${backend.name}/retried`, leavesRetries: true };
}

export function refusedTls(field: string): Problem {
  const message = `${field} names a backend whose BackendTLSPolicy is invalid, or names a port that the Service lacks. Correct what that policy's status names.`;
  return new Problem("InvalidBackendTLSPolicy", message);
}

function ofService(
  { table, settings, tlsPolicies }: BackendInputs,
  read: Read,
  service: string,
  port: number | undefined,
  spoken: Protocol,
  unverified: boolean,
): Backend | Problem {
  const found = read.get(table.services, service);
  if (!found) return NOT_FOUND;
  const transport = spoken === "udp" ? "UDP" : "TCP";
  const servicePort = findPort(found, transport, port);
  if (!servicePort) {
    return new Problem(
      "BackendNotFound",
      `which has no ${transport} port ${port} (it has ${listPorts(found)[transport]}). Add that port, or use another.`,
    );
  }

  const { name: portName, targetPort, appProtocol = "" } = servicePort;
  const object = `Service ${service}`;
  const tls = spoken === "udp" ? undefined : tlsPolicyFor(tlsPolicies, read, object, found, portName);
  if (!tls && !unverified && isHttp(spoken) && TLS_APP_PROTOCOLS.includes(appProtocol.toLowerCase())) {
    return new Problem(
      "UnsupportedProtocol",
      `whose port ${port} has appProtocol ${appProtocol}. Give it a BackendTLSPolicy, or use a port without TLS.`,
    );
  }
  if (spoken === "h2c" && appProtocol.startsWith("kubernetes.io/ws")) return WRONG_PROTOCOL;
  const protocol = spoken === "http1" && appProtocol === "kubernetes.io/h2c" ? "h2c" : spoken;
  const name = [service, port, ...(protocol === "http1" ? [] : [protocol])].join("/");

  const { externalName: hostname } = found;
  if (hostname === undefined)
    return { name, protocol, tls, target: { type: "service", object, service, port: servicePort.port, portName } };
  if (!settings.externalBackends)
    return new Problem("UnsupportedValue", `which is of type ExternalName. ${EXTERNAL_REMEDY}`);
  if (spoken === "udp" && !udpAddress(hostname)) {
    return new Problem(
      "UnsupportedValue",
      "whose externalName cannot be resolved for UDP. Use localhost or an IP address.",
    );
  }
  return {
    name: `${name}/dns`,
    protocol,
    tls,
    target: { type: "dns", object, hostname, port: typeof targetPort === "number" ? targetPort : servicePort.port },
  };
}

const namesNoPort = onceEach((sections: ReadonlyMap<string, unknown>) =>
  onceEach((service: Service) => [...sections.keys()].some((section) => !hasPortNamed(service, section))),
);

/** A policy whose sectionName names no port may have been meant for any, so those with no other policy are refused. */
function tlsPolicyFor(
  policies: Policies<BackendTls>,
  read: Read,
  object: string,
  service: Service,
  portName: string | undefined,
): Backend["tls"] {
  const policy = policies.valueFor(read, { object, section: portName });
  if (policy) return policy instanceof Problem ? "refused" : policy;
  const sections = read.get(policies.winners, object);
  return sections && namesNoPort(sections)(service) ? "refused" : undefined;
}

function ofXBackend(
  { xBackends, tlsPolicies }: BackendInputs,
  read: Read,
  key: string,
  spoken: Protocol,
): Backend | Problem {
  const value = read.get(xBackends, key)?.value;
  if (!value) return NOT_FOUND;
  if (value instanceof Problem) return new Problem("InvalidBackend", `which cannot be used: ${value.message}`);
  // A stream is passed on as bytes, whatever they are. Only a request needs the backend to speak HTTP.
  const protocol = isHttp(spoken) ? (value.protocol ?? spoken) : spoken;
  if (spoken === "udp" || isHttp(spoken) !== isHttp(protocol) || (spoken === "h2c" && protocol === "http1"))
    return WRONG_PROTOCOL;
  const tls = tlsPolicies.valueFor(read, { object: `XBackend ${key}` }) ? "refused" : value.tls;
  return { ...value, name: `${withoutDots(key)}/0/${protocol}-xbackend-${value.target.type}`, protocol, tls };
}
