// The backends that each Gateway needs, with the TLS that a policy asks for.
import type { Collection } from "../collection/collection.ts";
import { derive } from "../collection/derive.ts";
import { expand } from "../collection/expand.ts";
import type { Backend, GatewayBackend } from "../ir/backend.ts";
import { keyInGateway } from "../ir/gateway.ts";
import { allListeners, type CheckedGateway } from "./gateways.ts";
import type { Route } from "./routes.ts";
import { backendsOf } from "./stream/forwarding.ts";
import type { Stream } from "./stream/streams.ts";
import { type Policies, policyFor } from "./tls/backend-policy.ts";

export function backendCollection(
  gateways: Collection<CheckedGateway>,
  policies: Policies,
  streams: Collection<Stream>,
  httpRoutes: readonly Collection<Route<unknown>>[],
): Collection<GatewayBackend> {
  const of = (gateway: string, backends: readonly Backend[]): GatewayBackend[] =>
    backends.map((backend) => ({ gateway, ...backend }));
  const named = expand<CheckedGateway | Stream | Route<unknown>, GatewayBackend>(
    "namedBackends",
    [gateways, streams, ...httpRoutes],
    (each) => {
      if ("sets" in each) return allListeners(each).flatMap(({ gateway, backends }) => of(gateway, backends));
      if ("shares" in each) return of(each.listener.gateway, backendsOf(each));
      return each.listeners.flatMap(({ gateway }) => of(gateway, each.backends));
    },
    keyInGateway,
  );
  const clientCertificates = derive("clientCertificates", gateways, ({ clientCertificate }) => clientCertificate);

  return derive("backends", named, (backend, read): GatewayBackend => {
    const { gateway, protocol, target } = backend;
    const policy = target.type === "pool" || protocol === "passthrough" ? undefined : policyFor(policies, read, target);
    if (!policy) return backend;
    const clientCertificate = read.get(clientCertificates, gateway);
    // A backend that was to see a client certificate must not be reached without it.
    if (!policy.tls || typeof clientCertificate === "object") return { ...backend, tls: "refused" };
    return { ...backend, tls: { ...policy.tls, clientCertificate } };
  });
}
