// Finds the hostnames and ports that each route, Ingress and ListenerSet would use on the Gateways that have rules of
// ownership. It reads the objects as they are written, since their translation depends on the outcome.
import { uniqBy } from "es-toolkit";
import type { HTTPRouteMatch } from "../../../api/gateway/types.ts";
import type { Collection } from "../../collection/collection.ts";
import { derive, type Read } from "../../collection/derive.ts";
import { asSources, expand, type Sources } from "../../collection/expand.ts";
import type { Index } from "../../collection/index.ts";
import { ACME_PREFIX } from "../../ir/http.ts";
import { keyInGateway } from "../../ir/keys.ts";
import { keyOf, refTo } from "../../object/ref.ts";
import { GATEWAY_GROUP, type ObjectMeta, type Resource } from "../../table/resources.ts";
import type { ProvidedTable } from "../../table/table.ts";
import { allowsNamespace } from "../gateway/allowed-namespaces.ts";
import { outsideLimits } from "../gateway/listener-set-limits.ts";
import {
  type GatewayOrSet,
  type ListenerRef,
  type Parent,
  parentListenerOf,
  parentOf,
  type RouteKindsByProtocol,
  transportOf,
  usesTls,
} from "../gateway/listeners.ts";
import { intersect } from "../host/hostnames.ts";
import { type AttachmentSpec, attachToParents, listenersOf } from "../route/attachment.ts";
import type { DefaultGateway } from "../route/default-gateways.ts";
import type { OwnershipRules } from "./rules.ts";

/** One thing that can have an owner on a Gateway, and who wants it. */
export interface Use {
  readonly gateway: string;
  /** A hostname, which may be a wildcard, or a port's name such as "port:TCP/8443". */
  readonly name: string;
  readonly isPort?: boolean;
  /** Set for a listener's hostname, to which no delegation gives a right. */
  readonly isListener?: boolean;
  /** A namespace. For a port that all namespaces can share by hostname, it is the protocol: HTTP or TLS. */
  readonly claimant: string;
}

/** An object with all that it would use. */
export interface User {
  readonly metadata: ObjectMeta;
  readonly uses: readonly Use[];
}

/** What counts here of a route of any kind. An Ingress is given in this form too. */
export type WrittenRoute = Resource<
  AttachmentSpec & { readonly rules?: readonly { readonly name?: string; readonly matches?: readonly object[] }[] }
>;

export interface UseInputs {
  readonly table: ProvidedTable;
  readonly rules: Collection<OwnershipRules>;
  readonly defaultGateways: Index<DefaultGateway>;
  readonly routeKinds: RouteKindsByProtocol;
  readonly ingresses: Collection<WrittenRoute>;
}

function hasHostnames({ protocol }: ListenerRef): boolean {
  return protocol !== "TCP" && protocol !== "UDP";
}

/** What a route uses by one of its hostnames on one listener. A TCP or UDP listener has no hostnames, so it is the port. */
export function useByRoute(listener: ListenerRef, hostname: string, namespace: string): Use | undefined {
  const { gateway, protocol, port } = listener;
  if (!hasHostnames(listener))
    return { gateway, name: `routes:${protocol}/${port}`, isPort: true, claimant: namespace };
  const name = intersect(hostname, listener.hostname);
  return name ? { gateway, name, claimant: namespace } : undefined;
}

/** What a listener of a ListenerSet uses: its hostname, and its port for its protocol. */
export function usesByListener(listener: ListenerRef): Use[] {
  const { gateway, hostname, port, origin } = listener;
  const ofPort = { gateway, name: `port:${transportOf(listener)}/${port}`, isPort: true };
  if (!hasHostnames(listener)) return [{ ...ofPort, claimant: origin.namespace }];
  return [
    { gateway, name: hostname, isListener: true, claimant: origin.namespace },
    { ...ofPort, claimant: usesTls(listener) ? "TLS" : "HTTP" },
  ];
}

/** Returns the users, in a collection for each kind. */
export function userCollections({ table, rules, defaultGateways, routeKinds, ingresses }: UseInputs): Sources<User> {
  const gateways = derive("ownedGateways", table.gateways, ({ metadata, spec }, read, key) => {
    const gateway = { metadata, gateway: key, gatewayNamespace: metadata.namespace, listeners: spec.listeners };
    return read.get(rules, key) && { ...gateway, kind: "Gateway" as const, allowedListeners: spec.allowedListeners };
  });
  const sets = derive("ownedListenerSets", table.listenerSets, ({ metadata, spec }, read): GatewayOrSet | undefined => {
    const { group, kind, namespace = metadata.namespace, name } = spec.parentRef;
    const gateway = keyOf({ namespace, name });
    const allowed = group === GATEWAY_GROUP && kind === "Gateway" && read.get(gateways, gateway)?.allowedListeners;
    if (!allowed || !allowsNamespace(table, read, allowed.namespaces, namespace, metadata.namespace)) return undefined;
    return { kind: "ListenerSet", metadata, gateway, gatewayNamespace: namespace, listeners: spec.listeners };
  });
  const parents = expand<GatewayOrSet, Parent>(
    "ownedParents",
    [gateways, sets],
    (object) => [parentOf(object, routeKinds)],
    ({ title }) => title,
  );

  const ofSets = derive("ListenerSetUses", sets, (set, read): User => {
    const { metadata, gatewayNamespace } = set;
    const gatewayListeners = read.get(gateways, set.gateway)?.listeners ?? [];
    const uses = set.listeners.flatMap((spec, index) => {
      const listener = parentListenerOf(set, spec, routeKinds);
      if (outsideLimits({ ...listener, index }, read.get(rules, set.gateway)?.listenerLimits)) return [];
      const isGatewaysPort = gatewayListeners.some(
        ({ port, protocol }) => port === spec.port && (protocol === "UDP") === (spec.protocol === "UDP"),
      );
      // The Gateway's own listeners, and its namespace's, are there for all the namespaces that they allow.
      return usesByListener(listener).filter(({ isPort }) =>
        isPort ? !isGatewaysPort : metadata.namespace !== gatewayNamespace,
      );
    });
    return { metadata, uses };
  });

  function routeUser(kind: string, { metadata, spec }: WrittenRoute, read: Read): User | undefined {
    const route = refTo(kind, metadata);
    const { hostnames, attachments } = attachToParents({ table, parents, defaultGateways }, read, route, spec);
    const uses = attachments
      .flatMap(listenersOf)
      .filter(({ gatewayNamespace }) => gatewayNamespace !== route.namespace || !answersChallenges(spec))
      .flatMap((listener) => hostnames.flatMap((hostname) => useByRoute(listener, hostname, route.namespace) ?? []));
    return uses.length > 0 ? { metadata, uses: uniqBy(uses, keyInGateway) } : undefined;
  }
  const { httpRoutes, grpcRoutes, tlsRoutes, tcpRoutes, udpRoutes } = table;
  const routes = {
    HTTPRoute: httpRoutes,
    GRPCRoute: grpcRoutes,
    TLSRoute: tlsRoutes,
    TCPRoute: tcpRoutes,
    UDPRoute: udpRoutes,
    Ingress: ingresses,
  };
  return asSources([
    ofSets,
    ...Object.entries<Collection<WrittenRoute>>(routes).map(([kind, objects]) =>
      derive(`${kind}Uses`, objects, (route, read) => routeUser(kind, route, read)),
    ),
  ]);
}

/** cert-manager makes such a route for each hostname in the Gateway's own certificates, which is no claim to that hostname. */
function answersChallenges({ rules = [] }: WrittenRoute["spec"]): boolean {
  const paths = rules.flatMap(({ matches = [] }) =>
    matches.map((match) => (match as HTTPRouteMatch).path?.value ?? ""),
  );
  return paths.length > 0 && paths.every((path) => path.startsWith(ACME_PREFIX));
}
