// Runs the policy service inside Postern's own process, for Envoys on the same machine.
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import type { AddressInfo } from "node:net";
import type { Input } from "../collection/input.ts";
import { POLICY_SERVICE_KEY, type PolicyServiceAddress } from "../ir/policy-service.ts";
import { createPolicyServer } from "../policy-service/server.ts";

const LOOPBACK = "127.0.0.1";

/** Starts it on a free port, and tells the translator where. Returns the function that stops it. */
export async function startLocalPolicyService(address: Input<PolicyServiceAddress>): Promise<() => void> {
  const token = randomBytes(32).toString("hex");
  const server = createPolicyServer(token);
  await once(server.listen(0, LOOPBACK), "listening");
  address.set(POLICY_SERVICE_KEY, { hostname: LOOPBACK, port: (server.address() as AddressInfo).port, token });
  return () => server.close().closeAllConnections();
}
