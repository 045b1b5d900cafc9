// Short ways to write the objects of several namespaces that share the Gateway "default/main".
import { explain } from "../../internal/inspect/explain/explain.ts";
import { FROM_ALL } from "./ingresses.ts";
import * as m from "./manifests.ts";
import type { TestPipeline } from "./pipeline.ts";

export const MAIN = { namespace: "default", name: "main" };

export const withMetadata = (object: m.Manifest, metadata: object): m.Manifest => ({
  ...object,
  metadata: { ...object.metadata, ...metadata },
});

export const since = (year: number, object: m.Manifest) =>
  withMetadata(object, { creationTimestamp: `${year}-01-01T00:00:00Z` });

export const delegating = (annotation: string, object: m.Manifest) =>
  withMetadata(object, { annotations: { "postern.dev/delegate": annotation } });

/** An HTTPRoute that sends a path of its hostnames to the Service "web" of its namespace. */
export const site = (key: string, hostnames: string | string[] | undefined, path = "/", spec: object = {}) =>
  m.route(key, [m.rule(path, "web")], { parentRefs: [MAIN], hostnames: hostnames && [hostnames].flat(), ...spec });

export const streamRoute = (kind: string, key: string, spec: object = {}) =>
  m.object(kind, key, { parentRefs: [MAIN], rules: [{ backendRefs: [{ name: "web", port: 80 }] }], ...spec });

export const listenerSet = (key: string, ...listeners: object[]) =>
  m.object("ListenerSet", key, { parentRef: MAIN, listeners });

export const onSet = (name: string) => ({ parentRefs: [{ kind: "ListenerSet", name }] });

/** The Gateway, with the settings in a ProxyConfig of its own. */
export const sharedGateway = (listeners: object[], config: object) => [
  m.gatewayClass("postern"),
  m.proxyConfig("shared", config),
  m.gateway(
    "main",
    listeners.map((listener) => ({ ...listener, ...FROM_ALL })),
    { allowedListeners: { namespaces: { from: "All" } }, infrastructure: m.parametersRef("shared") },
  ),
];

export const listed = (owners: Record<string, string>, ownership = "Listed") => ({
  ownership,
  owners: Object.entries(owners).map(([hostname, name]) => ({ hostnames: [hostname], namespaces: { names: [name] } })),
});

/** The namespace whose backend gets a request, or else the status of the answer. */
export function whoGets(pipeline: TestPipeline, url: string): string | number | undefined {
  const [{ rule, outcomes }] = explain(pipeline, { url });
  return outcomes[0]?.status ?? rule?.object.split("/")[0];
}
