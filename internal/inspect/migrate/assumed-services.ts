// Makes up the Services that Ingresses name and the files lack. Without them every path would answer 503 before and after
// the conversion, and the proof would show nothing.
import { keyOf, type NamespacedName } from "../../object/ref.ts";
import { trimIngress } from "../../table/ingress.ts";
import { type KnownObject, manifest } from "./objects.ts";

/** A Service of which some port is given by name is not made up, since that port's number cannot be known. */
export function assumedServices(objects: readonly KnownObject[]): KnownObject[] {
  const existing = new Set(objects.filter(({ kind }) => kind === "Service").map(({ metadata }) => keyOf(metadata)));
  const missing = new Map<string, NamespacedName & { readonly ports: Set<number | string> }>();
  for (const object of objects.filter(({ kind }) => kind === "Ingress")) {
    const { metadata, defaultBackend, rules } = trimIngress(object);
    for (const backend of [defaultBackend, ...rules.flatMap(({ paths }) => paths.map((path) => path.backend))]) {
      const service = { namespace: metadata.namespace, name: backend?.service ?? "" };
      if (!backend || existing.has(keyOf(service))) continue;
      const entry = missing.get(keyOf(service)) ?? { ...service, ports: new Set() };
      missing.set(keyOf(service), entry);
      entry.ports.add(backend.port);
    }
  }
  return [...missing.values()]
    .filter(({ ports }) => [...ports].every((port) => typeof port === "number"))
    .map(({ ports, ...service }) =>
      manifest("Service", service, {
        ports: [...ports].map((port) => ({ name: `port-${port}`, port, protocol: "TCP" })),
      }),
    );
}
