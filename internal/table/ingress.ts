// What the table keeps of an Ingress and an IngressClass, and the functions that trim them to that.
import type { V1Ingress, V1IngressBackend } from "@kubernetes/client-node";
import { pickBy } from "es-toolkit";
import type { KubeObject } from "../kube/object.ts";
import type { ObjectRef } from "../object/ref.ts";
import type { CertificateOffer, ObjectMeta } from "./resources.ts";
import { trimToSpec } from "./trim/custom-resources.ts";

/** Begins the names of ingress-nginx's annotations. */
export const NGINX_PREFIX = "nginx.ingress.kubernetes.io/";

/**
 * Lists annotations that Postern does not serve, and that the Ingress's owner accepts losing. They then close no path.
 */
export const WAIVE_ANNOTATION = "postern.dev/waive";

const CLASS_ANNOTATION = "kubernetes.io/ingress.class";

/**
 * Matches the annotations that Postern reads, and those of cert-manager and external-dns, which `postern migrate`
 * carries over.
 */
const KEPT_ANNOTATION =
  /^(nginx\.ingress\.kubernetes\.io\/|postern\.dev\/waive$|(acme\.)?cert-manager\.io\/|external-dns\.alpha\.kubernetes\.io\/|kubernetes\.io\/tls-acme$)/;

/** A Service's port, by its number or its name. */
export interface IngressBackend {
  readonly service: string;
  readonly port: number | string;
}

/** One entry of a rule's `http.paths`. */
export interface IngressPath {
  readonly path: string;
  /** ingress-nginx treats ImplementationSpecific as Prefix. */
  readonly isExact: boolean;
  /** Left out for a `resource` backend. */
  readonly backend?: IngressBackend;
}

export interface Ingress {
  readonly metadata: ObjectMeta;
  /** From `spec.ingressClassName`, or else from the older annotation. */
  readonly className?: string;
  readonly annotations: Readonly<Record<string, string>>;
  readonly defaultBackend?: IngressBackend;
  /** `host` is empty for a rule that has none. */
  readonly rules: readonly { readonly host: string; readonly paths: readonly IngressPath[] }[];
  readonly tls: readonly { readonly hosts: readonly string[]; readonly secretName?: string }[];
}

export interface IngressClass {
  readonly isDefault: boolean;
}

/** A certificate that an Ingress offers for a hostname. */
export interface IngressCertificate extends CertificateOffer {
  readonly secretRef: ObjectRef;
}

export function trimIngress(object: KubeObject): Ingress {
  const { annotations = {} } = object.metadata;
  const { ingressClassName, defaultBackend, rules = [], tls = [] } = (object as Pick<V1Ingress, "spec">).spec ?? {};
  return {
    metadata: trimToSpec(object).metadata,
    className: ingressClassName ?? annotations[CLASS_ANNOTATION],
    annotations: pickBy(annotations, (_, name) => KEPT_ANNOTATION.test(name)) as Record<string, string>,
    defaultBackend: trimBackend(defaultBackend),
    rules: rules.map(({ host = "", http }) => ({
      host,
      paths: (http?.paths ?? []).map(({ path, pathType, backend }) => ({
        path: path || "/",
        isExact: pathType === "Exact",
        backend: trimBackend(backend),
      })),
    })),
    tls: tls.map(({ hosts = [], secretName }) => ({ hosts, secretName })),
  };
}

function trimBackend({ service }: V1IngressBackend = {}): IngressBackend | undefined {
  const port = service?.port?.number || service?.port?.name;
  return service && port ? { service: service.name, port } : undefined;
}

export function trimIngressClass({ metadata }: KubeObject): IngressClass {
  return { isDefault: metadata.annotations?.["ingressclass.kubernetes.io/is-default-class"] === "true" };
}

/** A ConfigMap's whole `data`. */
export type ConfigMapData = Readonly<Record<string, string>>;

/** Larger ConfigMaps hold dashboards and the like, and no settings for Ingresses. */
const MAX_DATA_LENGTH = 64 * 1024;

/** Keeps the data of a ConfigMap that is small enough to hold the settings of ingress-nginx, or a list of headers. */
export function trimConfigMapData(object: KubeObject): ConfigMapData | undefined {
  const { data = {} } = object as { data?: ConfigMapData };
  const length = Object.values(data ?? {}).reduce((sum, value) => sum + value.length, 0);
  return length <= MAX_DATA_LENGTH ? (data ?? {}) : undefined;
}
