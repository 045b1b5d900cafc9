// Says which of a Gateway's ports its pods and its Service publish. Envoy keeps two ports in each pod for itself.
import type { Gateway, Port } from "../../ir/gateway.ts";
import { HEALTH_PORT, METRICS_PORT } from "../../xds/encode/pod-resources.ts";

/** Whether this is the port of the health check or of the metrics, which no listener can have. */
export function isReservedPort({ transport, port }: Port): boolean {
  return transport === "TCP" && (port === HEALTH_PORT || port === METRICS_PORT);
}

/**
 * Lists the ports to publish. That includes ports whose listeners still lack a certificate, so that the certificate's
 * arrival changes neither the load balancer nor the pods.
 */
export function listenerPorts({ ports }: Gateway): { name: string; port: number; protocol: string }[] {
  return ports
    .filter((port) => !isReservedPort(port))
    .map(({ name, port, transport }) => ({ name, port, protocol: transport }));
}
