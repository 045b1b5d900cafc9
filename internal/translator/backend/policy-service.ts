// The backend through which proxies reach the policy service, which checks the passwords that Envoy cannot.
import type { Backend } from "../../ir/backend.ts";
import {
  POLICY_SERVICE_BACKEND,
  POLICY_SERVICE_NAME,
  POLICY_SERVICE_PORT,
  type PolicyServiceAddress,
} from "../../ir/policy-service.ts";

/**
 * Returns the backend without the service's certificate. It refuses all traffic until `withServiceAddress` adds that.
 * Commands that only read files leave it so.
 */
export function policyServiceBackend(namespace: string): Backend {
  const ref = { kind: "Service", namespace, name: POLICY_SERVICE_NAME };
  const target = {
    type: "dns",
    ref,
    hostname: `${POLICY_SERVICE_NAME}.${namespace}.svc`,
    port: POLICY_SERVICE_PORT,
  } as const;
  return { name: POLICY_SERVICE_BACKEND, protocol: "http1", target, tls: "refused" };
}

/** Points that backend at the running service. */
export function withServiceAddress<B extends Backend>(backend: B, address: PolicyServiceAddress): B {
  if ("socket" in address) return { ...backend, socket: address.socket, tls: undefined };
  const { hostname, port, certificate } = address;
  const bundle = certificate && { name: POLICY_SERVICE_BACKEND, pems: [certificate] };
  const tls = bundle ? { serverName: hostname, bundle, names: [{ type: "dns", value: hostname }] } : undefined;
  return { ...backend, target: { ...backend.target, hostname, port }, tls };
}
