// The backends through which proxies reach the policy service: one to check the passwords that Envoy cannot, and one to
// count for shared rate limits. Each refuses all traffic until `withServiceAddress` adds the service's certificate.
// Commands that only read files leave them so.
import type { Backend } from "../../ir/backend.ts";
import {
  POLICY_SERVICE_BACKEND,
  POLICY_SERVICE_NAME,
  POLICY_SERVICE_PORT,
  type PolicyServiceAddress,
} from "../../ir/policy-service.ts";
import { LIMIT_SERVICE_BACKEND, LIMIT_SERVICE_NAME } from "../../ir/shared-limits.ts";

export function policyServiceBackend(namespace: string): Backend {
  const target = serviceTarget(namespace, POLICY_SERVICE_NAME);
  return { name: POLICY_SERVICE_BACKEND, protocol: "http1", target, tls: "refused" };
}

export function limitServiceBackend(namespace: string): Backend {
  const target = serviceTarget(namespace, LIMIT_SERVICE_NAME);
  return { name: LIMIT_SERVICE_BACKEND, protocol: "h2c", target, tls: "refused" };
}

function serviceTarget(namespace: string, name: string): Backend["target"] {
  const ref = { kind: "Service", namespace, name };
  return { type: "dns", ref, hostname: `${name}.${namespace}.svc`, port: POLICY_SERVICE_PORT };
}

/** Whether it is one of those two backends. */
export function leadsToPolicyService({ name }: Backend): boolean {
  return name === POLICY_SERVICE_BACKEND || name === LIMIT_SERVICE_BACKEND;
}

/** Points such a backend at the running service. */
export function withServiceAddress<B extends Backend>(backend: B, { passwords, limits }: PolicyServiceAddress): B {
  const address = backend.name === LIMIT_SERVICE_BACKEND ? limits : passwords;
  if ("socket" in address) return { ...backend, socket: address.socket, tls: undefined };
  const { hostname, port } = address;
  const tls = address.tls && {
    serverName: address.tls.serverName,
    bundle: { name: POLICY_SERVICE_BACKEND, pems: [address.tls.ca] },
    names: [{ type: "dns", value: address.tls.serverName }],
  };
  return { ...backend, target: { ...backend.target, hostname, port }, tls };
}
