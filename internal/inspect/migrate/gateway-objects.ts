// The operator's part of a conversion: what ingress-nginx's ConfigMap becomes, and the change that lets a Gateway take the
// ListenerSets with the certificates.
import { isDeepStrictEqual } from "node:util";
import { omit } from "es-toolkit";
import type { GatewaySpec, ListenerSetSpec } from "../../../api/gateway/types.ts";
import { keyOf, type NamespacedName } from "../../object/ref.ts";
import type { KindName } from "../../table/kinds.ts";
import type { TrafficPolicy } from "../../table/resources.ts";
import { clientSettings } from "../../translator/ingress/config-map.ts";
import type { IngressController } from "../../translator/ingress/controller.ts";
import type { IngressStage } from "../../translator/ingress/stage.ts";
import { valuesIn } from "../snapshot.ts";
import { type KnownObject, manifest, nameOf, SOURCE_ANNOTATION } from "./objects.ts";
import { tidy } from "./tidy.ts";

/** Makes an object, with this name if that is free. */
type Write = (kind: KindName, name: NamespacedName, spec: unknown) => KnownObject;

/**
 * Decides where the controller's defaults go. They go in a policy on the Gateway, unless that would change routes that are
 * there already. Each converted route then repeats them. Without `write`, only a policy that exists can have them.
 */
export function placeDefaults(
  { gateways, defaults, spec: { className } }: IngressController,
  objects: readonly KnownObject[],
  { controllers }: IngressStage,
  write: Write | undefined,
): { readonly policies: KnownObject[]; readonly areShared: boolean } {
  const hasThem = (gateway: NamespacedName): boolean =>
    objects.some(
      (object) =>
        isPolicyOn(gateway, object) &&
        isDeepStrictEqual(tidy(omit(object.spec as TrafficPolicy["spec"], ["targetRefs"]), ""), tidy(defaults, "")),
    );
  const servesOtherClass = (gateway: NamespacedName): boolean =>
    valuesIn(controllers).some(
      (other) => other.spec.className !== className && other.gateways.some((each) => keyOf(each) === keyOf(gateway)),
    );
  const isFree = (gateway: NamespacedName): boolean =>
    !servesOtherClass(gateway) &&
    !objects.some(
      (object) =>
        !object.metadata.annotations?.[SOURCE_ANNOTATION] &&
        (isPolicyOn(gateway, object) || isRouteOf(gateway, object)),
    );

  const areShared = gateways.every((gateway) => hasThem(gateway) || (!!write && isFree(gateway)));
  const policies =
    areShared && write
      ? gateways
          .filter((gateway) => isFree(gateway))
          .map(({ namespace, name }) =>
            write(
              "TrafficPolicy",
              { namespace, name: `${name}-defaults` },
              { targetRefs: [{ kind: "Gateway", name }], ...defaults },
            ),
          )
      : [];
  return { policies, areShared };
}

function isPolicyOn(gateway: NamespacedName, { kind, metadata, spec }: KnownObject): boolean {
  if (kind !== "TrafficPolicy" || metadata.namespace !== gateway.namespace) return false;
  return (spec as TrafficPolicy["spec"]).targetRefs.some(
    (ref) => ref.kind === "Gateway" && ref.name === gateway.name && !ref.sectionName,
  );
}

/** A ListenerSet counts too, since a policy on the Gateway applies to its routes. */
function isRouteOf(gateway: NamespacedName, { kind, metadata, spec }: KnownObject): boolean {
  if (!kind.endsWith("Route") && kind !== "ListenerSet") return false;
  const { parentRef, parentRefs = parentRef ? [parentRef] : [] } = spec as {
    parentRef?: ParentRef;
    parentRefs?: ParentRef[];
  };
  return parentRefs.some((ref) => keyOf({ namespace: metadata.namespace, ...ref }) === keyOf(gateway));
}

type ParentRef = ListenerSetSpec["parentRef"];

/** Returns the ProxyConfig with the ConfigMap's settings for connections. */
export function clientsConfig(
  { metadata: { namespace }, gateways, config, spec }: IngressController,
  write: Write,
): KnownObject {
  return write(
    "ProxyConfig",
    { namespace, name: `${spec.className}-clients` },
    { gateways, ...clientSettings(config) },
  );
}

/**
 * Returns each Gateway that takes no ListenerSet and is to get some. It then takes them from the namespaces from which its
 * HTTPS listener takes routes, since an Ingress there could add a certificate before.
 */
export function allowingListenerSets(
  objects: readonly KnownObject[],
  converted: readonly KnownObject[],
): KnownObject[] {
  const sets = converted.filter(({ kind }) => kind === "ListenerSet");
  return objects
    .filter(({ kind }) => kind === "Gateway")
    .flatMap((gateway) => {
      const { allowedListeners, ...spec } = gateway.spec as GatewaySpec;
      const isClosed = (allowedListeners?.namespaces?.from ?? "None") === "None";
      if (!isClosed || !sets.some((set) => isRouteOf(nameOf(gateway), set))) return [];
      const listener = spec.listeners.find(({ protocol }) => protocol === "HTTPS") ?? spec.listeners[0];
      const changed = { ...spec, allowedListeners: { namespaces: listener?.allowedRoutes.namespaces } };
      const { labels, annotations = {} } = gateway.metadata;
      const kept = omit(annotations, ["kubectl.kubernetes.io/last-applied-configuration"]);
      const object = manifest("Gateway", nameOf(gateway), tidy(changed, nameOf(gateway).namespace), kept);
      return [{ ...object, metadata: { ...object.metadata, labels } }];
    });
}
