// The translator's stage for Ingresses. It turns each into the routes and policies that would do the same, and adds
// those to the table. The later stages serve them as they serve any others, so nothing else knows what ingress-nginx does.
//
//   controller.ts ─► parsed-ingress.ts ─► owned-ingress.ts ─► hosts.ts, servers.ts ─► conversion.ts ─► objects.ts
//
// With no ProxyConfig that has `ingress`, every collection here is empty.
import type { Collection } from "../../collection/collection.ts";
import { derive } from "../../collection/derive.ts";
import { expand } from "../../collection/expand.ts";
import { Index } from "../../collection/index.ts";
import { keyIn } from "../../ir/keys.ts";
import { keyOf, refTo } from "../../object/ref.ts";
import type { IngressCertificate } from "../../table/ingress.ts";
import { GATEWAY_GROUP, type ObjectMeta, type ProxyConfig, type Resource } from "../../table/resources.ts";
import type { ProvidedTable, Table } from "../../table/table.ts";
import type { Ownership } from "../ownership/ownership.ts";
import { clientSettings } from "./config-map.ts";
import type { IngressController } from "./controller.ts";
import { type Conversion, convertController, convertIngress } from "./conversion.ts";
import { IngressHosts } from "./hosts.ts";
import { type ConvertedObject, type ObjectKind, objectsOf } from "./objects.ts";
import { HostRights, withOwnedHosts } from "./owned-ingress.ts";
import type { ParsedIngresses } from "./parsed-ingress.ts";

/** An object that was made from an Ingress, as the table has it. */
type Generated = Resource<unknown> & { readonly kind: ObjectKind };

/** What an Ingress, or a controller, is served as. */
export interface ServedIngress extends Conversion {
  readonly objects: readonly Generated[];
  readonly offers: readonly IngressCertificate[];
}

export interface IngressStage {
  /** The table, with the objects that were made from Ingresses. */
  readonly table: Table;
  /** By the name of the class. */
  readonly controllers: Collection<IngressController>;
  /** By the key of the first route that each gives. For an Ingress, that is its own key. */
  readonly served: Collection<ServedIngress>;
}

export function ingressStage(
  provided: ProvidedTable,
  { controllers, parsed: asWritten }: ParsedIngresses,
  ownership: Ownership,
): IngressStage {
  const parsed = derive("ownedIngresses", asWritten, (ingress, read) => {
    const controller = controllers.find(read, ingress.className) as IngressController;
    return withOwnedHosts(ingress, new HostRights(ownership, read, controller));
  });
  const hosts = new IngressHosts(provided, parsed, ownership);
  const ofIngresses = derive(
    "convertedIngresses",
    parsed,
    (ingress, read) => {
      const controller = controllers.find(read, ingress.className) as IngressController;
      return serve(convertIngress(provided, read, hosts, controller, ingress), controller);
    },
    // If that throws, the Ingress's paths are closed, so that their requests reach no other route.
    (ingress, read) => {
      const controller = controllers.find(read, ingress.className) as IngressController;
      return serve(
        convertIngress(provided, read, hosts, controller, { ...ingress, values: {}, isClosed: true }),
        controller,
      );
    },
  );
  const ofControllers = derive("convertedIngressControllers", controllers.all, (controller, read) =>
    serve(convertController(provided, read, controller), controller),
  );
  const served = expand("servedIngresses", [ofIngresses, ofControllers], (each) => [each], keyOfObject);

  /** Returns the objects of one kind that were made from Ingresses, together with the table's own. */
  function withGenerated<T extends Resource<unknown>>(kind: ObjectKind, ...own: Collection<T>[]): Collection<T> {
    const objectsIn = (source: ServedIngress | T): T[] =>
      "objects" in source ? (source.objects.filter((object) => object.kind === kind) as unknown as T[]) : [source];
    return expand<ServedIngress | T, T>(`${kind}sWithIngresses`, [served, ...own], objectsIn, keyOfObject);
  }

  const ofConfigMaps = derive("ingressProxyConfigs", controllers.all, proxyConfigOf);
  const proxyConfigs = expand(
    "proxyConfigsWithIngresses",
    [provided.proxyConfigs, ofConfigMaps],
    (config) => [config],
    keyOfObject,
  );
  const table: Table = {
    ...provided,
    proxyConfigs,
    proxyConfigsByNamespace: new Index(proxyConfigs, ({ metadata }) => metadata.namespace),
    trafficPolicies: withGenerated("TrafficPolicy", provided.trafficPolicies),
    listenerSets: withGenerated("ListenerSet", provided.listenerSets),
    tlsRoutes: withGenerated("TLSRoute", provided.tlsRoutes),
    tcpRoutes: withGenerated("TCPRoute", provided.tcpRoutes),
    udpRoutes: withGenerated("UDPRoute", provided.udpRoutes),
    ingressRoutes: withGenerated("HTTPRoute"),
    ingressCertificates: expand(
      "ingressCertificates",
      [served],
      ({ offers }) => offers,
      ({ gateway, hostname, metadata, secret }) => keyIn(gateway, hostname, keyOf(metadata), secret),
    ),
  };
  return { table, controllers: controllers.all, served };
}

function keyOfObject({ metadata }: { readonly metadata: ObjectMeta }): string {
  return keyOf(metadata);
}

/** No Kubernetes name has an @, so these names are no real object's. Only the first route, which is of the kind Ingress, has none. */
function serve(conversion: Conversion, { gateways, defaults }: IngressController): ServedIngress {
  const { source, certificates } = conversion;
  const metadata = { ...conversion.metadata, source };
  const nameOf = (kind: ObjectKind, _: string, suffix: string): string =>
    kind === "HTTPRoute" && !suffix ? metadata.name : `${metadata.name}@${suffix || "ingress"}`;
  const converted = objectsOf(conversion, { gateways, defaults, repeatsDefaults: true, nameOf });
  // An Ingress with no rules of its own, such as a canary, still has a route, which carries its status.
  const parentRefs = gateways.map((gateway) => ({ group: GATEWAY_GROUP, kind: "Gateway", ...gateway }));
  const empty: ConvertedObject[] =
    conversion.drafts.length > 0
      ? []
      : [{ kind: "HTTPRoute", namespace: metadata.namespace, name: metadata.name, spec: { parentRefs, rules: [] } }];

  const objects = [...converted, ...empty].map(({ kind, namespace, name, spec }) => {
    // The ports of the operator's maps are no tenant's to take.
    const createdAt = source.kind === "ProxyConfig" && kind !== "HTTPRoute" ? 0 : metadata.createdAt;
    return {
      kind,
      metadata: { ...metadata, namespace, name, createdAt },
      spec: "targetRefs" in spec ? targetingIngress(spec) : spec,
    };
  });
  const offers = gateways.flatMap((gateway) =>
    certificates.map(({ hostname, secretName }): IngressCertificate => {
      const secretRef = refTo("Secret", { namespace: metadata.namespace, name: secretName });
      return { metadata, gateway: keyOf(gateway), hostname, secret: keyOf(secretRef), secretRef };
    }),
  );
  return { ...conversion, objects, offers };
}

function targetingIngress<Spec extends { readonly targetRefs: readonly { readonly kind: string }[] }>(
  spec: Spec,
): Spec {
  return {
    ...spec,
    targetRefs: spec.targetRefs.map((ref) => (ref.kind === "HTTPRoute" ? { ...ref, kind: "Ingress" } : ref)),
  };
}

/** Returns the ConfigMap's settings for connections as an override. It counts as the newest, so the operator's own win. */
function proxyConfigOf({ metadata, gateways, config }: IngressController): ProxyConfig {
  const source = refTo("ProxyConfig", metadata);
  return {
    metadata: { ...metadata, name: `${metadata.name}@ingress`, createdAt: Number.MAX_SAFE_INTEGER, source },
    spec: { gateways: [...gateways], ...clientSettings(config) },
  };
}
