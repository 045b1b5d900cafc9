// What the translation of one Ingress can look up.
import type { Read } from "../../collection/derive.ts";
import { keyOf, type NamespacedName } from "../../object/ref.ts";
import type { IngressBackend } from "../../table/ingress.ts";
import type { ProvidedTable } from "../../table/table.ts";
import type { AnnotationName, AnnotationValues } from "./annotations/table.ts";
import type { IngressController } from "./controller.ts";
import type { Findings } from "./findings.ts";
import type { ParsedIngress } from "./parsed-ingress.ts";
import type { KnownVariables } from "./variables.ts";

/** A port of a Service, as a backendRef names it. */
export interface ServiceRef {
  readonly group: "";
  readonly kind: "Service";
  readonly namespace?: string;
  readonly name: string;
  readonly port: number;
}

export interface IngressContext {
  readonly table: ProvidedTable;
  readonly read: Read;
  readonly controller: IngressController;
  readonly ingress: ParsedIngress;
  /** The Ingress's annotations, and the ConfigMap's defaults for those that it lacks. */
  readonly values: AnnotationValues;
  readonly findings: Findings;
  /**
   * Returns the Service that serves a plain path of a host on the same Gateway, by an Ingress or an HTTPRoute. One in another
   * namespace counts only on this Ingress's own hosts, unless the ConfigMap allows references across namespaces.
   */
  serviceBehind(hostname: string, path: string): (NamespacedName & Pick<IngressBackend, "port">) | undefined;
  /** Notes that a port's number could not be found, because its Service is missing. */
  noteMissingService(service: NamespacedName): void;
}

/**
 * Returns the backendRef for a port, which may be a name, a number, or the number of the pods' own port. With no port, it is
 * the Service's first. Undefined if the number is not known.
 */
export function serviceRef(
  {
    table,
    read,
    ingress,
    noteMissingService,
  }: Pick<IngressContext, "table" | "read" | "noteMissingService"> & { readonly ingress?: ParsedIngress },
  { namespace, name }: NamespacedName,
  wanted?: number | string,
): ServiceRef | undefined {
  const service = read.get(table.services, keyOf({ namespace, name }));
  const ports = service?.ports ?? [];
  const found =
    ports.find((each) => wanted === undefined || each.port === wanted || each.name === wanted) ??
    ports.find(({ targetPort }) => targetPort === wanted);
  const port = found?.port ?? (typeof wanted === "number" ? wanted : undefined);
  if (!port && !service) noteMissingService({ namespace, name });
  if (!port) return undefined;
  return { group: "", kind: "Service", ...(namespace !== ingress?.metadata.namespace && { namespace }), name, port };
}

/**
 * Resolves an annotation that names a Secret or a ConfigMap. One in another namespace closes the paths, unless the
 * controller's ConfigMap allows that.
 */
export function namedObject(
  { ingress, controller, findings }: IngressContext,
  annotation: AnnotationName,
  text: string,
): NamespacedName | undefined {
  const [name = "", namespace = ingress.metadata.namespace] = text.split("/").reverse();
  if (namespace === ingress.metadata.namespace || controller.config["allow-cross-namespace-resources"])
    return { namespace, name };
  findings.close(annotation, `names ${text}, in another namespace. Copy it to this one.`);
  return undefined;
}

/** Writes a reference as a policy in the Ingress's namespace has it. */
export function localRef(
  { ingress }: IngressContext,
  { namespace, name }: NamespacedName,
): { name: string; namespace?: string } {
  return namespace === ingress.metadata.namespace ? { name } : { namespace, name };
}

/** The variables that ingress-nginx sets for each path. */
export function knownVariables(
  { namespace, name }: NamespacedName,
  path = "/",
  backend?: IngressBackend,
): KnownVariables {
  return new Map([
    ["namespace", namespace],
    ["ingress_name", name],
    ["location_path", path],
    ["service_name", backend?.service ?? ""],
    ["service_port", String(backend?.port ?? "")],
  ]);
}

/** Returns the Service that a URL's host names in the cluster's DNS, such as web.shop.svc.cluster.local. */
export function serviceInDns({ table, read }: IngressContext, host: string): NamespacedName | undefined {
  const [, name, namespace, suffix] =
    /^([a-z][a-z0-9-]*)\.([a-z0-9-]+)(\.svc(?:\.cluster\.local\.?)?)?$/.exec(host) ?? [];
  if (!name || !namespace) return undefined;
  return suffix || read.get(table.services, keyOf({ namespace, name })) ? { namespace, name } : undefined;
}
