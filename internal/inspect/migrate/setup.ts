// Makes the objects with which Postern would take the place of one ingress-nginx controller: a ProxyConfig with `ingress`, and
// a Gateway if there is none. `postern migrate` assumes them where the input lacks them, and prints them with `--setup`.
import { keyOf, type NamespacedName } from "../../object/ref.ts";
import { GATEWAY_GROUP } from "../../table/resources.ts";
import { type KnownObject, manifest, nameOf } from "./objects.ts";
import type { OldController } from "./old-controller.ts";

export interface SetupOptions {
  /** The Gateway that is to serve the Ingresses. It need not exist. */
  readonly gateway?: NamespacedName;
  /** A lone Gateway among files is meant for the Ingresses. One in a cluster may be any team's. */
  readonly isFromCluster: boolean;
  readonly operatorNamespace: string;
  readonly gatewayClassName: string;
}

export function setupObjects(
  { ingress, defaultCertificate }: OldController,
  objects: readonly KnownObject[],
  { gateway: named, isFromCluster, operatorNamespace, gatewayClassName }: SetupOptions,
): KnownObject[] {
  const existing = objects.filter(
    ({ kind, spec }) =>
      kind === "Gateway" && (spec as { gatewayClassName: string }).gatewayClassName === gatewayClassName,
  );
  const [only] = existing.length === 1 && !isFromCluster ? existing : [];
  const gateway = named ?? (only ? nameOf(only) : { namespace: operatorNamespace, name: ingress.className });
  const proxyConfig = manifest(
    "ProxyConfig",
    { namespace: operatorNamespace, name: `ingress-${ingress.className}` },
    { gateways: [gateway], ingress },
  );
  const exists = objects.some(({ kind, metadata }) => kind === "Gateway" && keyOf(metadata) === keyOf(gateway));
  if (exists) return [proxyConfig];

  const certificate = defaultCertificate ?? { namespace: gateway.namespace, name: "default-certificate" };
  const isElsewhere = certificate.namespace !== gateway.namespace;
  const fromAll = { namespaces: { from: "All" } };
  const tls = { certificateRefs: [isElsewhere ? certificate : { name: certificate.name }] };
  const spec = {
    gatewayClassName,
    allowedListeners: fromAll,
    listeners: [
      { name: "http", protocol: "HTTP", port: 80, allowedRoutes: fromAll },
      { name: "https", protocol: "HTTPS", port: 443, allowedRoutes: fromAll, tls },
    ],
  };
  const grant = manifest(
    "ReferenceGrant",
    { namespace: certificate.namespace, name: `${gateway.name}-default-certificate` },
    {
      from: [{ group: GATEWAY_GROUP, kind: "Gateway", namespace: gateway.namespace }],
      to: [{ group: "", kind: "Secret", name: certificate.name }],
    },
  );
  return [...(isElsewhere ? [grant] : []), manifest("Gateway", gateway, spec), proxyConfig];
}
