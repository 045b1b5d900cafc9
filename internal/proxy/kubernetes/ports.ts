import type { Gateway, Port } from "../../ir/gateway.ts";
import { HEALTH_PORT, METRICS_PORT } from "../../xds/build/pod-resources.ts";

export function isProxysOwn({ transport, port }: Port): boolean {
  return transport === "TCP" && (port === HEALTH_PORT || port === METRICS_PORT);
}

/** Includes those that wait for a certificate, so that its arrival changes neither the load balancer nor the pods. */
export function listenerPorts({ ports }: Gateway): { name: string; port: number; protocol: string }[] {
  return ports
    .filter((each) => !isProxysOwn(each))
    .map(({ name, port, transport }) => ({ name, port, protocol: transport }));
}
