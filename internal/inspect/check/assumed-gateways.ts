// Lets `postern check` check routes whose Gateway is not in the files. A route without a parent is not translated, so
// this makes up a Gateway for each parent that is named, and attaches the routes to those. The provider is the
// translator's store of objects: `put` adds or replaces one, and `table` reads them.
import type { Input } from "../../collection/input.ts";
import { keyOf, type NamespacedName, titleOf } from "../../object/ref.ts";
import type { Provider } from "../../provider/provider.ts";
import { GATEWAY_GROUP } from "../../table/resources.ts";
import type { AnyRoute } from "../../table/table.ts";
import type { ParentRef } from "../../translator/route/attachment.ts";
import { valuesIn } from "../snapshot.ts";

const PROTOCOLS = { HTTPRoute: "HTTP", GRPCRoute: "HTTP", TLSRoute: "TLS", TCPRoute: "TCP", UDPRoute: "UDP" } as const;
type GatewayApiKind = keyof typeof PROTOCOLS;

/** Adds the Gateways to the provider, and rewrites the routes' `parentRefs` there. Returns a sentence for each parent. */
export function assumeGateways(provider: Provider): string[] {
  const [firstClass] = provider.table.gatewayClasses.entries();
  const gatewayClassName = firstClass?.[0];
  const missingParents = new Set<string>();
  for (const kind of Object.keys(PROTOCOLS) as GatewayApiKind[]) {
    const routes = provider.inputs[kind] as Input<AnyRoute>;
    for (const route of valuesIn(routes)) {
      const { metadata, spec } = route;
      const parentRefs = spec.parentRefs?.map((ref) => {
        if (ref.group !== GATEWAY_GROUP) return ref;
        const { namespace = metadata.namespace } = ref;
        missingParents.add(titleOf({ kind: ref.kind, namespace, name: ref.name }));
        const gateway: NamespacedName = { namespace, name: assumedName(kind, ref) };
        provider.put("Gateway", { metadata: gateway, spec: { gatewayClassName, listeners: [listenerFor(kind)] } });
        return { group: GATEWAY_GROUP, kind: "Gateway", ...gateway };
      });
      routes.set(keyOf(metadata), { ...route, spec: { ...spec, parentRefs } });
    }
  }
  return [...missingParents]
    .sort()
    .map(
      (parent) =>
        `${parent} is not in the files, so it is assumed to take its routes. To check that too, add it, or --cluster.`,
    );
}

/**
 * Returns the name of the made-up Gateway for a parentRef. Routes that name different listeners must not seem to
 * compete, so each listener gets a Gateway of its own.
 */
function assumedName(kind: GatewayApiKind, { name, sectionName, port }: ParentRef): string {
  const protocol = PROTOCOLS[kind] === "HTTP" ? undefined : PROTOCOLS[kind];
  return ["assumed", name, sectionName, port, protocol].filter(Boolean).join("-").toLowerCase();
}

/** Returns a listener that takes every route of this kind. */
function listenerFor(kind: GatewayApiKind): object {
  const protocol = PROTOCOLS[kind];
  return {
    name: "any",
    protocol,
    port: protocol === "HTTP" ? 80 : 443,
    allowedRoutes: { namespaces: { from: "All" } },
    tls: kind === "TLSRoute" ? { mode: "Passthrough" } : undefined,
  };
}
